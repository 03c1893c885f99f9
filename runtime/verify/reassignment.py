"""Finds outputs whose values stay the same as a whole but change rows, as ROW_NUMBER's do."""

from collections.abc import Sequence
from itertools import compress

from .bench import REORDERINGS, Bench, Change, Groups, Way


def regrouped(bench: Bench, changes: Sequence[Change], groups: Groups) -> list[bool]:
    """Say of each group of outputs whether `changes` alter the rows that it makes up."""
    before, after = bench.measure((), 0, groups), bench.measure(changes, 0, groups)
    return [one != other for one, other in zip(before[1:], after[1:], strict=True)]


def reassigned(bench: Bench, change: Change, anchors: list[int], others: list[int]) -> list[int]:
    """Return the `others` that leave their rows. A row is known by its `anchors`."""
    if not (anchors and others):
        return []
    is_lost, *differs = regrouped(bench, [change], [anchors, *([*anchors, at] for at in others)])
    return [] if is_lost else list(compress(others, differs))


def has_ties(bench: Bench, change: Change, group: list[int]) -> bool:
    """Say whether the rows of `group` differ when the inputs are merely stored in another order."""
    # A sort on the changed column can hide that, until NULLs make all its rows tie.
    return any(
        len({bench.measure(changes, order, [group])[1] for order in range(REORDERINGS + 1)}) > 1
        for changes in ((), (change,), (change._replace(way=Way.NULL),))
    )
