"""A diff as a pull request comment."""

import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import groupby

from ...text import counted
from ..results import Affected, Change, Diff
from . import summary
from .contrast import around_difference

# GitHub refuses a comment of more than 65,536 characters.
MAX_SECTION = 9000
MAX_SQL = 1500
MAX_SELECT = 8000


def comment(diff: Diff) -> str:
    word, why = summary.verdict(diff)
    broken = summary.broken(diff)
    # What is cut from a long comment is what matters least.
    changes = sorted(diff.changes, key=lambda change: change.change == "added")
    blocks = [
        f"### {word}: {why}",
        _cut([*map(_broken, broken), *_missing(diff.changes)]),
        _folded(
            "Could not be compared", [f"- {_code(u.name)}: {_code(u.reason)}" for u in diff.unknown]
        ),
        _folded("Changes", list(_changes(changes)), len(changes), limit=3 * MAX_SECTION),
        _folded(
            "Business terms",
            [f"- {_code(t.name)}, {summary.term(t)}" for t in diff.terms],
            limit=MAX_SQL,
        ),
        _folded("Settings", [_setting(diff, at) for at in range(len(diff.settings))]),
        _folded(
            "Downstream", [_affected(node) for node in diff.downstream], limit=MAX_SECTION // 3
        ),
        _folded(
            "Dashboards and other exposures",
            [f"- {_code(n.name)}" for n in diff.exposures],
            limit=MAX_SQL,
        ),
        _folded("Tasks", [f"- {_code(node.name)}" for node in diff.tasks], limit=MAX_SQL),
        _select(diff.select),
        f"<sub>Compared {summary.sides(diff)}. {summary.coverage(diff)}"
        + f" {counted(len(diff.gaps), 'gap')} could hide more effects." * bool(diff.gaps)
        + "</sub>",
    ]
    return "\n\n".join(filter(None, blocks))


def _fence(text: str, least: int) -> str:
    return "`" * max(
        least, *(len(run) + 1 for run in re.findall("`+", f"{text}`" * ("`" in text)) or [""])
    )


def _code(text: str) -> str:
    """Return `text` as a code span, in which nothing is markup, a link or a mention."""
    text = " ".join(text.split())
    text = text if len(text) <= 300 else f"{text[:300]}…"
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}"


def _block(language: str, lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    return f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}"


def _cut(items: Iterable[str], limit: int = MAX_SECTION // 2) -> str:
    listed = list(items)
    kept: list[str] = []
    for item in listed:
        if (limit := limit - len(item) - 1) < 0:
            kept.append(
                f"\nAnd {len(listed) - len(kept):,} more: `konstruct diff --all` lists them."
            )
            break
        kept.append(item)
    return "\n".join(kept)


def _folded(title: str, items: list[str], count: int = 0, limit: int = MAX_SECTION // 2) -> str:
    if not items:
        return ""
    opening = f"<details><summary>{title} ({count or len(items):,})</summary>"
    return f"{opening}\n\n{_cut(items, limit)}\n\n</details>"


def _broken(change: Change) -> str:
    places = ", ".join(_code(f"{place.file}:{place.line}") for place in change.readers[:5])
    more = f" and {len(change.readers) - 5:,} more" * (len(change.readers) > 5)
    what = (
        f"was renamed from {_code(change.was or '')}, which"
        if change.change == "renamed"
        else "was removed, but"
    )
    name = summary.together([change])[0] if change.with_relation else change.name
    return f"- {_code(name)} {what} is still read at {places}{more}"


def _missing(changes: list[Change]) -> Iterator[str]:
    for change in changes:
        for place in change.missing:
            at = _code(f"{place.file}:{place.line}")
            yield f"- {_code(change.name)} cannot be built: {_code(place.reason)}, at {at}"


def _changes(changes: list[Change]) -> Iterator[str]:
    for (_, kind), run in groupby(changes, key=lambda change: (change.relation, change.change)):
        listed = list(run)
        if kind in ("added", "removed") and len(listed) > 3:
            relation, what, names = summary.together(listed)
            yield f"{_code(relation)} {what}: {_code(', '.join(names))}\n"
            continue
        for change in listed:
            if kind == "renamed":
                yield f"{_code(change.name)} renamed from {_code(change.was or '')}\n"
                continue
            pair = change.was, change.now
            is_long = any(len(sql or "") > MAX_SQL for sql in pair)
            sides = zip("-+", around_difference(*pair) if is_long else pair, strict=True)
            lines = [f"{sign} {line}" for sign, sql in sides for line in _short(sql).splitlines()]
            english = (("Was", change.was_english), ("Now", change.now_english))
            said = "".join(f"\n{label}: {_code(text)}\n" for label, text in english if text)
            note = f": {_code(change.note)}" if change.note else ""
            block = _block("diff", lines) if lines else ""
            yield f"{_code(change.name)} {summary.title(change)}{note}\n{block}\n{said}"


def _short(sql: str | None) -> str:
    return sql[:MAX_SQL] + "…" * (len(sql) > MAX_SQL) if sql else ""


def _setting(diff: Diff, at: int) -> str:
    change = diff.settings[at]
    values = " → ".join(
        _code(value) for value in around_difference(change.was, change.now) if value
    )
    return (
        f"- {_code(change.name)}: {_code(summary.setting(change))}"
        + f": {values}" * summary.has_values(change)
    )


def _affected(node: Affected) -> str:
    return f"- {_code(node.name)}" + " (rows, and so any column)" * (node.via == "rows")


def _select(select: str) -> str:
    if len(select) > MAX_SELECT:
        return "The dbt selection is too long to show: it is `select` in `konstruct diff --json`."
    return _block("sh", [f"dbt build --select {shlex.quote(select)}"]) if select else ""
