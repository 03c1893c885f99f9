"""Print how much of each repository's dbt models has column lineage, as a Markdown table.

    python benchmarks/dbt_coverage.py REPOSITORY... [--causes]

Each repository is built where it is. Only SQL models count.
"""

import argparse
from pathlib import Path

from konstruct import Project
from konstruct.extract.sql.causes import UNKNOWN_COLUMNS


def measure(root: Path, show_causes: bool) -> str:
    project = Project(root)
    properties, coverage, warnings = map(project.table, ("property", "coverage", "warning"))
    python = properties.node[(properties.name == "language") & (properties.value == "python")]
    models = set(project.table("dbt_model").model) - set(python)
    warnings = warnings[warnings.relation.isin(models)]
    with_lineage = models & set(coverage.relation[coverage.lineage != "none"])
    traced = with_lineage - set(warnings.relation[warnings.cause != UNKNOWN_COLUMNS.title])
    complete = models & set(coverage.relation[coverage.lineage == "complete"])
    shares = [f"{len(some) / max(1, len(models)):.1%}" for some in (with_lineage, traced, complete)]
    adapters = ", ".join(sorted(set(project.table("dbt_project").adapter)))
    row = f"| {root.resolve().name} | {adapters} | {len(models):,} | {' | '.join(shares)} |"
    causes = warnings.groupby("cause").relation.nunique().sort_values(ascending=False)
    return row + "".join(
        f"\n    {count:5} {cause}" for cause, count in causes.items() if show_causes
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--causes", action="store_true", help="count the models with each gap")
    arguments = parser.parse_args()
    print("| Repository | Adapter | SQL models | With lineage | Traced | Complete |")
    print("|---|---|--:|--:|--:|--:|")
    for root in arguments.repositories:
        print(measure(root, arguments.causes), flush=True)


if __name__ == "__main__":
    main()
