"""Decides which reading in one version of a query is which in the other.

Any pairing is safe: terms that agree under it do mean the same. A poor one can only make a
refactor look like a change, or blame more columns than it must.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from .terms import Numbers, Term, within

# Past this many ties broken one by one, the rest are broken at once.
MAX_TIES = 24

Labels = dict[Term, Hashable]


def pair_readings(wholes: tuple[Term, Term], attempts: Iterable[tuple[Term, Term]]) -> Labels:
    """Label the readings in `wholes` so that the first of the `attempts` that can agree does."""
    pairing = _Pairing(wholes)
    if any(len(found) > 1 for side in pairing.classes({}).values() for found in side):
        next((roots for roots in attempts if pairing.match(roots)), None)
        pairing.pair_rest(pairing.classes({}).values())
    return pairing.labels


class _Pairing:
    def __init__(self, wholes: tuple[Term, Term]) -> None:
        self.terms = [within(whole) for whole in wholes]
        self.readings = [[t for t in terms if t.source is not None] for terms in self.terms]
        self.labels: Labels = {}
        self.numbers = Numbers()

    def classes(self, colours: Labels) -> dict[Hashable, tuple[list[Term], list[Term]]]:
        """Return the readings that have no partner yet and look alike, on each side."""
        found: dict[Hashable, tuple[list[Term], list[Term]]] = defaultdict(lambda: ([], []))
        for side, readings in enumerate(self.readings):
            for term in readings:
                if term not in self.labels and (not colours or term in colours):
                    found[term.source, colours.get(term)][side].append(term)
        return found

    def match(self, roots: tuple[Term, Term]) -> bool:
        """Pair the readings under `roots` so that the two agree, if they can."""
        sides = [within(root) for root in roots]
        colours: Labels | None = {t: 0 for side in sides for t in side if t.source is not None}
        for attempt in range(MAX_TIES):
            if not (colours := self._refined(sides, colours or {})):
                return False
            classes = list(self.classes(colours).values())
            if any(len(old) != len(new) for old, new in classes):
                return False
            tied = [(old, new) for old, new in classes if len(old) > 1]
            if not tied or attempt == MAX_TIES - 1:
                self.pair_rest(classes)
                break
            chosen = self._ranked(*tied[0])[0]
            colours |= dict.fromkeys(chosen, self.numbers["chosen", attempt])
        return True

    def _refined(self, sides: list[list[Term]], colours: Labels) -> Labels | None:
        """Tell readings apart by where they occur. Return None if the two sides come to differ."""
        while True:
            upward = [self.numbers.of(terms, colours) for terms in sides]
            if upward[0][sides[0][-1]] != upward[1][sides[1][-1]]:
                return None
            finer: Labels = {}
            for terms, numbers in zip(sides, upward, strict=True):
                places: defaultdict[Term, list[tuple[int, int]]] = defaultdict(list)
                for term in reversed(terms):
                    own = self.numbers[numbers[term], tuple(sorted(places[term]))]
                    for slot, part in _slots(term):
                        places[part].append((own, slot))
                    if term.source is not None:
                        finer[term] = own
            if len(set(finer.values())) == len(set(colours.values())):
                return finer
            colours = finer

    def pair_rest(self, classes: Iterable[tuple[list[Term], list[Term]]]) -> None:
        for old, new in list(classes):
            for one, other in self._ranked(old, new):
                if one not in self.labels and other not in self.labels:
                    self.labels[one] = self.labels[other] = one.serial
            self.labels |= {term: term.serial for term in (*old, *new) if term not in self.labels}

    def _ranked(self, old: Sequence[Term], new: Sequence[Term]) -> list[tuple[Term, Term]]:
        """Return every pair, the most alike first, and else in the order of writing."""
        pairs = [(one, other) for one in old for other in new]
        if len(pairs) < 2:
            return pairs
        uses = {term: self._uses(term) for term in (*old, *new)}
        # What is said of all of them tells nothing.
        spread = Counter(use for found in uses.values() for use in found)
        return sorted(
            pairs, key=lambda p: -sum(1 / spread[use] for use in sorted(uses[p[0]] & uses[p[1]]))
        )

    @cached_property
    def _users(self) -> dict[Term, list[tuple[Term, int]]]:
        users = defaultdict(list)
        for terms in self.terms:
            numbers = self.numbers.of(terms, {}, exact=False)
            for term in terms:
                for slot, part in _slots(term):
                    if slot >= -1 or term.name in ("branch", "of"):
                        use = self.numbers["use", numbers[term], slot, numbers[part]]
                        users[part].append((term, use))
        return users

    def _uses(self, start: Term) -> set[int]:
        """Return all that is said of a reading, with readings known by their source alone."""
        found, seen, pending = set(), {start}, [start]
        while pending:
            for user, use in self._users[pending.pop()]:
                found.add(use)
                if user not in seen:
                    seen.add(user)
                    pending.append(user)
        return found


def _slots(term: Term) -> list[tuple[int, Term]]:
    slots = [(-1 if term.is_unordered else at, part) for at, part in enumerate(term.arguments)]
    return [*slots, (-2, term.over)] if term.over else slots
