"""Compares two versions of a seed's data."""

import csv
import io
from collections import Counter
from dataclasses import dataclass, field

from ...text import counted
from ..meaning.differences import Difference


@dataclass
class Sheet:
    columns: dict[str, list[str]] = field(default_factory=dict)
    size: int = 0

    def rows(self, names: list[str]) -> Counter[tuple[str, ...]]:
        return Counter(zip(*(self.columns[name] for name in names), strict=True))


def sheet(text: str, delimiter: str) -> Sheet | None:
    try:
        header, *rows = filter(None, csv.reader(io.StringIO(text), delimiter=delimiter))
    except (csv.Error, TypeError, ValueError):
        return None
    columns = {
        name.strip().lower(): [row[at] if at < len(row) else "" for row in rows]
        for at, name in enumerate(header)
        if name.strip()
    }
    return Sheet(columns, len(rows))


def differ(old: Sheet, new: Sheet) -> tuple[Difference, str, str]:
    """Return how the seed differs, and its rows in words, before and after. Order is no change."""
    found = Difference(added=[name for name in new.columns if name not in old.columns])
    was = [name for name in old.columns if name in new.columns]
    now = list(was)
    for name in (name for name in old.columns if name not in new.columns):
        twins = (n for n in found.added if old.rows([*was, name]) == new.rows([*now, n]))
        if twin := next(twins, None):
            found.renamed[name] = twin
            found.added.remove(twin)
            was, now = [*was, name], [*now, twin]
        else:
            found.removed.append(name)
    before, after = old.rows(was), new.rows(now)
    found.rows = before != after or old.size != new.size
    return found, _worded(old, before - after, "gone"), _worded(new, after - before, "new")


def _worded(found: Sheet, own: Counter[tuple[str, ...]], word: str) -> str:
    """A seed may hold personal data, so none of it is quoted."""
    size = counted(found.size, "row")
    return f"{size}, {own.total():,} of them {word}" if own else size
