"""Hands the binder what a warehouse knows of the relations that the repository names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..inputs import BI_PROPERTY, Inputs, Script, Table
from ..work.memo import fingerprint
from .connection import Connection
from .metadata import Listing, Stored
from .survey import WORD

_NAME = r"""[\w$."`-]+"""
_READ = re.compile(rf"\b(?:from|join)\s+({_NAME})")
_CREATED = re.compile(
    rf"\bcreate\s[\w\s]{{0,40}}?\b(?:table|view)\s+(?:if\s+not\s+exists\s+)?({_NAME})"
)


@dataclass
class Warehouse:
    connection: Connection
    dialect: str
    # By id.
    relations: dict[str, Stored]
    records: dict[str, list[dict[str, str]]]


class Repository:
    """What the files name and build. SQL is not parsed yet, so this goes by its words."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    @cached_property
    def _kinds(self) -> dict[str, str]:
        rows = self._inputs.facts.rows
        in_bi = {row[0] for row in rows["property"] if row[1] == BI_PROPERTY}
        return {str(row[0]): str(row[1]) for row in rows["declared"] if row[0] not in in_bi}

    @cached_property
    def _sql(self) -> str:
        return "\n".join(script.sql for script in self._inputs.scripts).lower()

    @cached_property
    def words(self) -> set[str]:
        words = set(WORD.findall(" ".join([self._sql, *self._kinds])))
        return words | {part for word in words if "-" in word for part in word.split("-")}

    @cached_property
    def databases(self) -> set[str]:
        names = [*self._kinds, *map(_plain, _READ.findall(self._sql))]
        return {name.partition(".")[0] for name in names if name.count(".") == 2}

    @cached_property
    def _created(self) -> set[str]:
        built = {id for id, kind in self._kinds.items() if kind != "source"}
        return built | set(map(_plain, _CREATED.findall(self._sql)))

    def identify(self, connection: Connection, listing: Listing) -> dict[str, Stored]:
        """Give each relation its id, which is the repository's where that says less."""
        own = listing.database or connection.known_as or ""
        default = str(connection.get("schema", "dataset") or "").lower()
        found = {}
        for stored in listing.relations:
            parts = [stored.database or own, stored.schema, stored.name]
            spellings = _spellings(".".join(filter(None, parts)).lower())
            shorter = (
                []
                if stored.database
                else spellings[1 : None if parts[1].lower() == default else -1]
            )
            found[next((s for s in (spellings[0], *shorter) if s in self._kinds), spellings[0])] = (
                stored
            )
        return found

    def learn(self, warehouse: Warehouse) -> None:
        inputs = self._inputs
        # A seed's file is newer than the table that was loaded from it.
        wanted = {id: s for id, s in self._wanted(warehouse) if self._kinds.get(id) != "seed"}
        if wanted:
            inputs.tables[:] = [table for table in inputs.tables if table.id not in wanted]
        ids = {(s.database, s.schema, s.name): id for id, s in warehouse.relations.items()}
        for id, stored in wanted.items():
            columns = {name.lower(): kind for name, kind in stored.columns.items()}
            inputs.tables.append(Table(id, columns, complete=True))
            if self._is_built(id):
                continue
            file = f"warehouse:{id}"
            if stored.definition and id not in self._kinds:
                inputs.facts.add("declared", id, "view", file, 1)
            if stored.definition:
                inputs.scripts.append(Script(file, stored.definition, warehouse.dialect, id, True))
            for claim, names in stored.keys:
                basis = fingerprint(id, claim, names)
                inputs.facts.add(
                    "declared_key", basis, id, len(names), f"the {claim} on {{}}", file, 1
                )
                for position, name in enumerate(names, 1):
                    inputs.facts.add("declared_key_part", basis, position, f"{id}.{name.lower()}")
            for name, schema, table, other in stored.references:
                if (parent := ids.get((stored.database, schema, table))) in wanted:
                    ends = f"{id}.{name.lower()}", f"{parent}.{other.lower()}"
                    inputs.facts.add("refers_to", *ends, file, 1)

    def _is_built(self, id: str) -> bool:
        return not self._created.isdisjoint(
            _spellings(id)[:1] if id in self._kinds else _spellings(id)
        )

    def _wanted(self, warehouse: Warehouse) -> list[tuple[str, Stored]]:
        """Return the relations that the files name, and those that views among them read."""
        relations = warehouse.relations
        if not relations or warehouse.connection.get("schemas") or not self.words:
            return list(relations.items())
        by_name = defaultdict(list)
        for id, stored in relations.items():
            by_name[stored.name.lower()].append(id)

        def named(sql: str, words: set[str]) -> Iterator[str]:
            read = set(map(_plain, _READ.findall(sql)))
            for name in sorted(words & by_name.keys()):
                ids = by_name[name]
                exact = [id for id in ids if not read.isdisjoint(_spellings(id)[:-1])]
                yield from exact if exact and name not in read else ids

        plain = "\n".join(s.sql for s in self._inputs.scripts if not s.is_model).lower()
        read = set(map(_plain, _READ.findall(self._sql)))
        queue = [
            id
            for id in relations
            if id in self._kinds or id in read or id.partition(".")[2] in read
        ]
        queue += named(plain, set(WORD.findall(plain.replace("-", " "))))
        seen = set()
        while queue:
            if (id := queue.pop()) not in seen:
                seen.add(id)
                sql = "" if self._is_built(id) else relations[id].definition.lower()
                queue += named(sql, set(WORD.findall(sql)))
        return [(id, stored) for id, stored in relations.items() if id in seen]


def _plain(name: str) -> str:
    return re.sub(r'["`]', "", name)


def _spellings(id: str) -> list[str]:
    """Return the ways to write an id, longest first."""
    parts = id.split(".")
    return [".".join(parts[at:]) for at in range(len(parts))]
