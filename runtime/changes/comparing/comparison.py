"""Compares every relation whose facts differ, each after those that it reads."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..meaning.algebra import Translation
from ..meaning.definitions import MAX_SCOPES, Definition, define
from ..meaning.differences import Difference, differ
from ..meaning.ordering import final_order, is_same_order
from ..meaning.statements import Statements
from ..meaning.terms import Terms
from ..versions.sides import Side
from . import seeds
from .doubts import Doubts
from .matching import match_relations, stand_ins


@dataclass
class Outcome:
    """What happened to one relation. An id is None on the side that lacks it."""

    old: str | None
    new: str | None
    difference: Difference
    # The rows differ only by joins that can neither repeat nor drop one.
    is_harmless: bool = False
    # A seed's rows in words, before and after.
    sizes: tuple[str, str] | None = None


class Comparison:
    """`only` narrows it to some relations of the head, and to some columns of each.

    `expected` are renames that are known beforehand.
    """

    def __init__(
        self,
        base: Side,
        head: Side,
        only: Mapping[str, Collection[str]] | None = None,
        expected: Mapping[tuple[str, str], str] | None = None,
    ) -> None:
        self.base, self.head, self.only = base, head, only
        self.matched = match_relations(base, head)
        self.doubts = Doubts(base, head, self.matched)
        self.outcomes: list[Outcome] = []
        # From a relation and a column of the base, to the column's name in the head.
        self.renamed = dict(expected or {})
        self._removed: set[tuple[str, str]] = set()
        lost = {
            id
            for id in base.places
            if head.kinds.get(id, "source") == "source" and id not in head.places
        }
        # What a reference to a relation that is gone resolves to.
        self.orphans = stand_ins(base, head, lost)
        if not self.doubts.is_total:
            self._compare_all()

    def in_head(self, column: str) -> str:
        """Return the id that a column of the base has in the head."""
        relation, name = self.base.store.names.split(column)
        return f"{self.matched.get(relation, relation)}.{self.renamed.get((relation, name), name)}"

    def _compare_all(self) -> None:
        base, head, opaque = self.base, self.head, self.doubts.opaque
        former = {new: old for old, new in self.matched.items()}
        # What reads a relation that was not analysed differs in what is known, not in what it says.
        clouded = {id for id in opaque if id in self.doubts.found or id not in self.matched}
        clouded |= {
            orphan for id, orphan in self.orphans.items() if base.file(id) in self.doubts.broken
        }
        for new in _in_order(head.made, head.upstream):
            old = former.get(new)
            is_clouded = not clouded.isdisjoint(head.upstream[new])
            if new in opaque or (self.only is not None and new not in self.only):
                continue
            if old is None:
                self.outcomes.append(Outcome(None, new, Difference(added=list(head.columns[new]))))
            elif is_clouded and not self.doubts.differs(head.file(new)):
                clouded.add(new)
            elif outcome := self._compare(old, new):
                self._record(outcome, is_clouded or new in self.doubts.holed)
        for old in sorted(base.made - self.matched.keys() - opaque) if self.only is None else ():
            self.outcomes.append(Outcome(old, None, Difference(removed=list(base.columns[old]))))

    def _record(self, outcome: Outcome, is_holed: bool) -> None:
        old, found = outcome.old or "", outcome.difference
        if is_holed and outcome.new and (found.removed or "*" in found.added):
            self.doubts.add(outcome.new, "its columns are no longer all known")
            found.removed, found.added = [], [name for name in found.added if name != "*"]
        self.renamed |= {(old, was): now for was, now in found.renamed.items()}
        self._removed |= {(old, name) for name in found.removed}
        if outcome.old != outcome.new or found != Difference():
            self.outcomes.append(outcome)

    @cached_property
    def _differing(self) -> dict[str, str]:
        base, head = self.base, self.head
        return {
            old: new
            for old, new in self.matched.items()
            if (old != new or base.digests.get(old) != head.digests.get(new))
            and (self.only is None or new in self.only)
        }

    @cached_property
    def statements(self) -> tuple[Statements, Statements]:
        pairs = self._differing
        return Statements(self.base.store, pairs), Statements(self.head.store, pairs.values())

    def _compare(self, old: str, new: str) -> Outcome | None:
        if self.base.kinds[old] == self.head.kinds[new] == "seed":
            return self._compare_seed(old, new)
        if old not in self._differing:
            return None
        only = None if self.only is None else self.only[new]
        definitions = self._definitions(old, new)
        found = differ(*definitions, only)
        if found.renamed and old in self.base.upstream[old]:
            # An incremental model reads its own columns, under their new names.
            self.renamed |= {(old, was): now for was, now in found.renamed.items()}
            found = differ(*self._definitions(old, new), only)
        if found.size and any(s.kind == "union" for s in self.statements[1].reached(new)):
            spread = differ(*self._definitions(old, new, spreads=True), only)
            found = min(found, spread, key=lambda difference: difference.size)
        found.order = self._order(old, new, found.renamed)
        is_harmless = False
        if found.rows:
            was = [
                name
                for name in definitions[0].columns
                if name not in found.removed and (only is None or name in only)
            ]
            now = [
                name
                for name in definitions[1].columns
                if name not in found.added and (only is None or name in only)
            ]
            unused = (
                _unused_joins(self.statements[0], old, was),
                _unused_joins(self.statements[1], new, now),
            )
            if any(unused):
                rest = differ(*self._definitions(old, new, unused), now)
                is_harmless = not (rest.rows or rest.displaced)
        self._add_declared(old, new, definitions, found)
        return Outcome(old, new, found, is_harmless)

    def _order(self, old: str, new: str, renamed: dict[str, str]) -> tuple[str, str] | None:
        columns = self.base.columns[old], self.head.columns[new]
        was, now = map(final_order, self.statements, (old, new), columns)
        if was == now:
            return None
        reads = self.base.upstream[old]
        upstream = {name: to for (id, name), to in self.renamed.items() if id in reads}
        return None if is_same_order(was, now, upstream | renamed) else (was, now)

    def _definitions(
        self,
        old: str,
        new: str,
        left_out: tuple[frozenset[str], frozenset[str]] = (frozenset(), frozenset()),
        spreads: bool = False,
    ) -> tuple[Definition, Definition]:
        before, after = self.statements
        shares = any(
            statements.size(root) > MAX_SCOPES
            for statements, relation in ((before, old), (after, new))
            for root in statements.results(relation)
        )
        reads = set(self.head.upstream[new])
        unbound = {
            read.target.rpartition(".")[2]
            for scope in after.reached(new)
            for expression in (*scope.projections, *scope.clauses)
            for found in expression.operands.values()
            for read in found
            if read.kind == "unbound"
        }

        def relation_name(relation: str) -> str:
            orphan = self.orphans.get(relation)
            return orphan if orphan and orphan in reads else self.matched.get(relation, relation)

        def column_name(relation: str, name: str) -> str:
            # A query that still names a lost column has not changed: it is broken.
            key = relation, name
            if name in unbound and (key in self.renamed or key in self._removed):
                return ""
            return name if self.orphans.get(relation) in reads else self.renamed.get(key, name)

        was = Translation(before, Terms(), relation_name, column_name, shares, spreads, left_out[0])
        now = Translation(after, Terms(), str, lambda _, name: name, shares, spreads, left_out[1])
        return define(was, old), define(now, new)

    def _add_declared(
        self, old: str, new: str, definitions: tuple[Definition, Definition], found: Difference
    ) -> None:
        """Add what CREATE TABLE says of columns, whether or not a query fills them."""
        was = self.base.columns[old] if old in self.base.defined else definitions[0].columns
        now = self.head.columns[new] if new in self.head.defined else definitions[1].columns
        if old not in self.base.defined and new not in self.head.defined:
            return
        is_wanted = (lambda _: True) if self.only is None else self.only[new].__contains__
        kept = {name for name in was if name in now}
        for before, after in list(found.renamed.items()):
            if before in kept or after in kept:
                found.changed += [name for name in (before, after) if name in kept]
                del found.renamed[before]
        found.changed += [name for name in (*found.added, *found.removed) if name in kept]
        found.added = [
            n for n in now if n not in kept and n not in found.renamed.values() and is_wanted(n)
        ]
        found.removed = [n for n in was if n not in kept and n not in found.renamed]
        types = self.base.columns[old], self.head.columns[new]
        found.changed += [
            name
            for name in now
            if name in kept
            and is_wanted(name)
            and name not in found.changed
            and types[0][name]
            and types[1][name]
            and types[0][name].lower() != types[1][name].lower()
        ]
        if len(found.added) == len(found.removed) == 1 and not definitions[1].columns:
            (before,), (after,) = found.removed, found.added
            if (list(was).index(before), was[before]) == (list(now).index(after), now[after]):
                found.renamed, found.added, found.removed = {before: after}, [], []

    def _compare_seed(self, old: str, new: str) -> Outcome | None:
        sides = (self.base, old), (self.head, new)
        texts = [side.text(side.file(id)) or "" for side, id in sides]
        if texts[0] == texts[1]:
            return Outcome(old, new, Difference())
        query = "SELECT value FROM configured WHERE name = 'delimiter' AND node IN ?"
        delimiters = [
            json.loads(next(iter(side.store.values(query, [id])), '","')) for side, id in sides
        ]
        before, after = map(seeds.sheet, texts, delimiters)
        gaps = [gap for side, id in sides for gap in side.gaps if gap.relation == id]
        if gaps or not (before and after):
            self.doubts.add(
                new, f"the seed could not be read: {gaps[0].reason if gaps else 'it is not CSV'}"
            )
            return None
        found, *sizes = seeds.differ(before, after)
        if self.only is not None:
            found = replace(found, added=[name for name in found.added if name in self.only[new]])
        return Outcome(old, new, found, sizes=(sizes[0], sizes[1]))


def _unused_joins(statements: Statements, relation: str, names: list[str]) -> frozenset[str]:
    needed = {entry for name in names for entry in statements.needed[f"{relation}.{name}"]}
    entries = (entry for scope in statements.reached(relation) for entry in scope.entries)
    return (
        frozenset(
            e.id for e in entries if statements.marks(e.id, "harmless") and e.id not in needed
        )
        if names
        else frozenset()
    )


def _in_order(relations: set[str], upstream: Mapping[str, list[str]]) -> list[str]:
    """Return each relation after those that it reads. A cycle is cut where it closes."""
    seen: set[str] = set()
    order = []

    def visit(relation: str) -> None:
        if relation in relations and relation not in seen:
            seen.add(relation)
            for read in upstream[relation]:
                visit(read)
            order.append(relation)

    for relation in sorted(relations):
        visit(relation)
    return order
