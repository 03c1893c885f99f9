"""Declared types, and how they overlap."""

from collections.abc import Mapping

from ..errors import DatalogError, NeedsSouffle, did_you_mean
from .syntax import FLOAT, NUMBER, SYMBOL, Place, TypeDeclaration

PRIMITIVES = (SYMBOL, NUMBER, FLOAT)
# Joins the members of a union that was inferred, and so has no name.
UNION = " | "

# The primitives and subtypes that a value may belong to.
Members = frozenset[str]
ANYTHING: Members = frozenset(PRIMITIVES)


class Types:
    def __init__(self, declared: Mapping[str, TypeDeclaration]) -> None:
        self._declared = declared
        self._members = {name: frozenset([name]) for name in PRIMITIVES}
        # Each primitive or subtype, followed by its supertypes.
        self._lineage: dict[str, tuple[str, ...]] = {name: (name,) for name in PRIMITIVES}
        self._resolving: set[str] = set()
        for declaration in declared.values():
            self.members(declaration.name, declaration.place)

    def members(self, name: str, place: Place) -> Members:
        if name not in self._members:
            self._members[name] = self._resolve(name, place)
        return self._members[name]

    def _resolve(self, name: str, place: Place) -> Members:
        if UNION in name:
            return frozenset().union(*(self.members(part, place) for part in name.split(UNION)))
        if name == "unsigned":
            raise NeedsSouffle("unsigned numbers", place)
        if name not in self._declared:
            hint = did_you_mean(name, [*PRIMITIVES, *self._declared])
            raise DatalogError(
                f"Unknown type `{name}`.{hint or ' Text is `symbol`; an integer is `number`.'}",
                place,
            )
        declaration = self._declared[name]
        if name in self._resolving:
            raise DatalogError(f"The type `{name}` is defined by itself.", declaration.place)
        self._resolving.add(name)
        members = self.members(UNION.join(declaration.parts), declaration.place)
        if len(self.kinds(members)) > 1:
            kinds = " and ".join(sorted(self.kinds(members)))
            raise DatalogError(f"The union `{name}` mixes {kinds}.", declaration.place)
        if not declaration.is_subtype:
            return members
        if len(members) > 1:
            raise DatalogError(f"`{name}` cannot be a subtype of a union.", declaration.place)
        self._lineage[name] = (name, *self._lineage[min(members)])
        return frozenset([name])

    def kinds(self, members: Members) -> Members:
        return frozenset(self._lineage[member][-1] for member in members)

    def supertypes(self, member: str) -> tuple[str, ...]:
        return self._lineage[member]

    def meet(self, first: Members, second: Members) -> Members:
        """What a value can be when it is both."""
        if first == second:
            return first
        return frozenset(
            member
            for mine, others in ((first, second), (second, first))
            for member in mine
            if not others.isdisjoint(self._lineage[member])
        )
