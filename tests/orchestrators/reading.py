"""Short forms of what a build found, for expected values to be written in."""

from collections import defaultdict


def sources(project):
    """Return `{relation: {column: the columns that its value comes from}}`."""
    found = defaultdict(lambda: defaultdict(set))
    for relation, column, target, name, kind in project.edges().values:
        if kind in ("copy", "modify"):
            found[target][name].add(f"{relation}.{column}")
    return {
        relation: {name: " ".join(sorted(inputs)) for name, inputs in columns.items()}
        for relation, columns in found.items()
    }


def reasons(project, file):
    return [(gap.line, gap.reason) for gap in project.gaps() if gap.file == file]
