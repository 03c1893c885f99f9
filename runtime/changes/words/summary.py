"""The words that the terminal and the pull request comment share."""

from collections import Counter

from ...text import counted
from ..results import NOT_SHOWN, Change, ChangedTerm, Diff, SettingChange


def verdict(diff: Diff) -> tuple[str, str]:
    """Return the verdict in a word or two, and what it rests on."""
    if diff.verdict == "unchanged":
        return (
            "No change",
            "every column, condition and setting that could be analysed is as it was.",
        )
    kinds = Counter(c.change for c in diff.changes if c.column and not c.with_relation)
    breaking = len(broken(diff))
    rows = len({change.relation for change in diff.changes if change.change == "rows"})
    wholes = {(c.relation, c.change) for c in diff.changes if c.with_relation or not c.column}
    whole = Counter(kind for _, kind in wholes if kind != "rows")
    parts = [f"{counted(breaking, 'name')} gone but still read"] * bool(breaking)
    missing = sum(len(change.missing) for change in diff.changes)
    parts += [f"{counted(missing, 'read')} of what does not exist"] * bool(missing)
    approved = sum(term.status == "approved" for term in diff.terms)
    parts += [f"{counted(approved, 'approved term')} changed"] * bool(approved)
    parts += [f"{counted(len(diff.unknown), 'thing')} could not be compared"] * bool(diff.unknown)
    parts += [
        f"{counted(kinds[kind], 'column')} {kind}"
        for kind in ("changed", "removed", "renamed", "added")
        if kinds[kind]
    ]
    parts += [f"{counted(count, 'relation')} {kind}" for kind, count in sorted(whole.items())]
    parts += [f"rows changed in {counted(rows, 'relation')}"] * bool(rows)
    parts += [f"{counted(len(diff.settings), 'setting')} changed"] * bool(diff.settings)
    return diff.verdict.capitalize(), f"{', '.join(parts)}."


def broken(diff: Diff) -> list[Change]:
    """Return a change for each name that is gone but still read. A lost relation is one name."""
    breaking = (change for change in diff.changes if change.readers)
    return list({c.relation if c.with_relation else c.name: c for c in breaking}.values())


def title(change: Change) -> str:
    if change.change == "renamed":
        return f"renamed from {change.was}"
    return "rows changed" if change.change == "rows" else change.change


def together(changes: list[Change]) -> tuple[str, str, list[str]]:
    """Of columns added to or removed from one relation: its name, what happened, and theirs."""
    first = changes[0]
    names = [(change.column or "")[len(first.relation) + 1 :] for change in changes]
    columns = counted(len(names), "column")
    what = f"{first.change}, with {columns}" if first.with_relation else f"{columns} {first.change}"
    return first.name.removesuffix(f".{names[0]}"), what, names


def term(changed: ChangedTerm) -> str:
    how = "its formula changes" if changed.via == "value" else "the rows that it counts can change"
    return f"{changed.status}: {how}" if changed.status else how


def setting(change: SettingChange) -> str:
    """Say what happened, without the values."""
    verb = "added" if change.was is None else "removed" if change.now is None else "changed"
    return f"{change.setting or change.kind} {verb}"


def has_values(change: SettingChange) -> bool:
    is_bare = {change.was, change.now} <= {
        None,
        "no options",
        NOT_SHOWN,
    } or change.setting == "listed"
    return not is_bare and (bool(change.setting) or None not in (change.was, change.now))


def coverage(diff: Diff) -> str:
    complete, partial, none = (diff.coverage[degree] for degree in ("complete", "partial", "none"))
    models = counted(complete + partial + none, "model")
    return f"Coverage of {models}: {complete:,} complete, {partial:,} partial, {none:,} none."


def sides(diff: Diff) -> str:
    return f"{diff.head[:10] if diff.head else 'the working tree'} with {diff.base[:10]}"
