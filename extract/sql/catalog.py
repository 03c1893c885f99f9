"""Which columns each relation has: the one thing that extractors conclude across files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from ..facts import Facts
from ..inputs import Table

STAR = "*"
# A struct's fields, each with its own; None where they are not known.
Fields = dict[str, "Fields | None"]


class Chance(IntEnum):
    """How likely a relation is to have a column that is not among its known ones."""

    NONE = 0
    SLIM = 1  # Its columns look fully listed, but nothing vouches for the list.
    SOME = 2  # Some of its columns are known.
    ANY = 3  # None is.
    SEEN = 4  # A query reads that very column from it.


@dataclass(eq=False)
class Shape:
    """A relation's columns at one point of a script."""

    columns: dict[str, str] = field(default_factory=dict)
    others: Chance = Chance.ANY
    # The names come from the queries that fill it, so their order is not the table's.
    guessed: bool = False
    fields: dict[str, Fields] = field(default_factory=dict)
    # Further columns that queries read, and whether one of them did so beyond doubt.
    seen: dict[str, bool] = field(default_factory=dict)
    # Each gives a newly seen column its lineage, through a star that fills the relation.
    stars: list[Callable[[str], None]] = field(default_factory=list)
    # The columns that its query builds as maps.
    maps: list[str] = field(default_factory=list)

    @property
    def has_order(self) -> bool:
        """Whether values can be matched to its columns by position."""
        return self.others <= Chance.SLIM and not self.guessed

    def see(self, name: str, certain: bool) -> None:
        is_new = name not in self.seen
        self.seen[name] = certain or self.seen.get(name, False)
        for fill in self.stars if is_new and name != STAR else ():
            fill(name)


class Catalog:
    def __init__(self, tables: list[Table]) -> None:
        self.declared: dict[str, Table] = {}
        for table in tables:
            known = self.declared.get(table.id)
            if known is None or (table.complete, len(table.columns)) > (
                known.complete,
                len(known.columns),
            ):
                self.declared[table.id] = table
        # Every shape that a relation has had; the last is the current one.
        self._history: dict[str, list[Shape]] = {}
        # A script sees what it created itself, even if another script creates the same relation.
        self._own: dict[tuple[str, str], Shape] = {}

    def shape(self, relation: str, file: str = "") -> Shape:
        if own := self._own.get((file, relation)):
            return own
        if relation not in self._history:
            self._history[relation] = [self._declared_shape(relation)]
        return self._history[relation][-1]

    def replace(self, relation: str, file: str, shape: Shape) -> None:
        self._history.setdefault(relation, []).append(shape)
        self._own[file, relation] = shape

    @property
    def relations(self) -> set[str]:
        return self._history.keys() | self.declared.keys()

    def table(self, relation: str) -> Table:
        shape = self.shape(relation)
        return Table(relation, dict(shape.columns), shape.others == Chance.NONE)

    def columns(self, relation: str) -> list[str]:
        shape = self.shape(relation)
        return list(dict.fromkeys([*shape.columns, *sorted(shape.seen)]))

    def _declared_shape(self, relation: str) -> Shape:
        table = self.declared.get(relation)
        if table is None or not table.columns:
            return Shape()
        if table.complete:
            return Shape(dict(table.columns), Chance.NONE)
        return Shape(
            dict(table.columns), Chance.SLIM if all(table.columns.values()) else Chance.SOME
        )

    def record(self, facts: Facts) -> None:
        for relation in self.declared:
            self.shape(relation)
        for relation, shapes in self._history.items():
            declared = self.declared.get(relation)
            types = declared.columns if declared else {}
            columns: dict[str, str] = {}
            for shape in reversed(shapes):
                for name in (*shape.columns, *sorted(shape.seen, key=lambda n: (n == STAR, n))):
                    columns[name] = columns.get(name) or shape.columns.get(name, "")
            facts.rows["has_column"] += [
                (f"{relation}.{name}", relation, name, position, stated or types.get(name, ""))
                for position, (name, stated) in enumerate(columns.items(), 1)
            ]
