"""The tables and relationships of one semantic model."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..bi import sql
from .tmdl import NAME, Item, unquoted

_COLUMN = re.compile(rf"({NAME}|[^.]+)\.(.+)")


@dataclass(eq=False)
class Table:
    name: str
    id: str
    # A table may be spread over files.
    parts: list[Item] = field(default_factory=list)
    # By their names in lower case.
    columns: dict[str, Item] = field(default_factory=dict)
    # In a composite model, the table of another model that it shows.
    remote: str = ""

    @property
    def alias(self) -> str:
        return sql.quoted(self.name)

    @property
    def entry(self) -> str:
        return f"{sql.table(self.id)} AS {self.alias}"

    def all(self, kind: str) -> list[Item]:
        return [child for part in self.parts for child in part.all(kind)]


class End(NamedTuple):
    table: Table
    column: str

    @property
    def id(self) -> str:
        return f"{self.table.id}.{self.column}"

    @property
    def sql(self) -> str:
        return f"{self.table.alias}.{sql.quoted(self.column)}"


class Model:
    def __init__(self, name: str, documents: list[Item], others: Collection[str]) -> None:
        """`others` are the names of the repository's models, in lower case."""
        self.name = name
        self.others = others
        self._items = [item for document in documents for item in _objects(document)]
        self.tables: dict[str, Table] = {}
        for item in self.all("table"):
            table = self.tables.setdefault(item.name.lower(), Table(item.name, self.id(item.name)))
            table.parts.append(item)
            table.columns |= {column.name.lower(): column for column in item.all("column")}
        # `ref table` only orders the tables that other files define.
        for table in self.tables.values():
            table.parts.sort(key=lambda part: (not part.all("partition"), not part.children))
        self.measures = {m.name.lower(): t for t in self.tables.values() for m in t.all("measure")}
        self.functions = {item.name.lower(): item for item in self.all("function")}
        self.relationships = [
            (item, self._end(item, "fromcolumn"), self._end(item, "tocolumn"))
            for item in self.all("relationship")
        ]

    def all(self, kind: str) -> list[Item]:
        return [item for item in self._items if item.kind == kind]

    def id(self, name: str) -> str:
        return relation_id(self.name, name)

    def _end(self, relationship: Item, key: str) -> End | None:
        found = _COLUMN.fullmatch(relationship.properties.get(key, ""))
        table = self.tables.get(unquoted(found[1]).lower()) if found else None
        return End(table, unquoted(found[2]).lower()) if found and table else None

    def joined(self, tables: Iterable[Table], first: Table | None = None) -> str:
        """Return a FROM that joins `tables` along the active relationships between them."""
        wanted = sorted(tables, key=lambda table: (table is not first, table.id))
        entries: dict[Table, str] = {}
        for table in wanted:
            if table in entries:
                continue
            for near, far in self._path(entries, table):
                entries[far.table] = f" LEFT JOIN {far.table.entry} ON {near.sql} = {far.sql}"
            entries.setdefault(table, ", " * bool(entries) + table.entry)
        return "".join(entries.values())

    def _path(self, starts: Iterable[Table], goal: Table) -> list[tuple[End, End]]:
        links = [
            pair
            for item, one, other in self.relationships
            if one and other and item.flag("isactive", default=True)
            for pair in ((one, other), (other, one))
        ]
        paths: dict[Table, list[tuple[End, End]]] = {table: [] for table in starts}
        pending = list(paths)
        for table in pending:
            for near, far in links:
                if near.table is table and far.table not in paths:
                    paths[far.table] = [*paths[table], (near, far)]
                    pending.append(far.table)
        return paths.get(goal, [])


def relation_id(model: str, name: str) -> str:
    return ".".join(["powerbi", *(part.lower().replace(".", "_") for part in (model, name))])


def _objects(item: Item) -> Iterator[Item]:
    """A model's objects may also be written inside `model`, `database` or a script's command."""
    for child in item.children:
        if child.kind in ("model", "database", "createorreplace"):
            yield from _objects(child)
        else:
            yield child
