"""Tells what each of many columns moves, from a few runs that each perturb half of them.

No column's set of runs lies within another's. So an output that moves in exactly one column's runs
is moved by that column, and by none of the others. Eight runs serve seventy columns.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import combinations, count
from math import comb

# Fewer columns than this are as quickly perturbed singly.
MIN_BATCH = 6


def batches(sources: Iterable[str], targets: Mapping[str, Set[str]]) -> list[list[str]]:
    """Group the sources so that no two of a group should move the same output."""
    groups: list[tuple[list[str], set[str]]] = []
    for source in sources:
        own = targets.get(source, set())
        group = next((group for group in groups if group[1].isdisjoint(own)), None)
        if group is None:
            groups.append(group := ([], set()))
        group[0].append(source)
        group[1].update(own)
    return [members for members, _ in groups]


class Screen:
    def __init__(self, sources: Sequence[str]) -> None:
        size = next(n for n in count(2) if comb(n, n // 2) >= len(sources))
        codes = map(frozenset, combinations(range(size), size // 2))
        self._sources = dict(zip(codes, sources, strict=False))
        # The sources that each run perturbs.
        self.runs = [[s for code, s in self._sources.items() if at in code] for at in range(size)]

    def mover(self, runs: Set[int]) -> str | None:
        """Return the one source that moves an output, given the runs in which it moved."""
        return self._sources.get(frozenset(runs))

    def suspects(self, runs: Set[int]) -> list[str]:
        """Return the sources that may have moved it."""
        within = [source for code, source in self._sources.items() if code <= runs]
        return within or [source for code, source in self._sources.items() if code & runs]
