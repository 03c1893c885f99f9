"""One of the two versions that are compared: its files, and its build."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from ...answers import listing
from ...results import Gap
from ...store import Store

# What a relation's statements say, less where they say it.
_DIGESTS = """
    WITH scoped AS (SELECT s.id, relation, kind FROM scope s JOIN writes USING (statement)),
    entered AS (SELECT entry AS id, relation, hash(entry, i.scope, position, role) AS own
        FROM scope_input i JOIN scoped s ON s.id = i.scope),
    said AS (
        SELECT p.id, relation, hash(p.id, p.scope, name, template) AS own
        FROM projection p JOIN scoped s ON s.id = p.scope
        UNION ALL SELECT c.id, relation, hash(c.id, c.scope, keyword, position, template, sql)
        FROM clause c JOIN scoped s ON s.id = c.scope
        UNION ALL FROM entered
        UNION ALL SELECT id, relation, hash(id, kind) FROM scoped
        UNION ALL SELECT id, relation, hash(id, action, dialect)
        FROM statement s JOIN writes w ON w.statement = s.id),
    linked(id, own) AS (
        SELECT expression, hash(expression, operand, entry, "column") FROM column_read
        UNION ALL SELECT expression, hash(t) FROM projection_read t
        UNION ALL SELECT expression, hash(t) FROM subquery t
        UNION ALL SELECT expression, hash(t) FROM unbound t
        UNION ALL SELECT entry, hash(t) FROM scan t
        UNION ALL SELECT entry, hash(t) FROM nests t
        UNION ALL SELECT scope, hash(t) FROM assigns t
        UNION ALL SELECT part, hash(t) FROM detail t)
    SELECT relation, sum(own) FROM (
        SELECT relation, own FROM said
        UNION ALL SELECT relation, linked.own FROM linked JOIN said USING (id)
        UNION ALL SELECT relation, hash(name, type) FROM has_column
    ) GROUP BY relation"""


class Side:
    def __init__(
        self, root: Path, store: Store, absent: Collection[str] = (), failure: str = ""
    ) -> None:
        self.root = root
        self.store = store
        self.absent = absent
        # Why it could not be built.
        self.failure = failure
        # The files of business terms that were left out, each with its first mistake.
        self.mistakes: dict[str, str] = {}

    def content(self, file: str) -> bytes | None:
        try:
            return (self.root / file).read_bytes()
        except OSError:
            return None

    def text(self, file: str) -> str | None:
        if (data := self.content(file)) is None:
            return None
        text = data.decode(json.detect_encoding(data), errors="replace")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def grouped(self, query: str) -> defaultdict[str, list[str]]:
        found = defaultdict(list)
        for key, value in self.store.rows(query):
            found[key].append(value)
        return found

    @cached_property
    def kinds(self) -> dict[str, str]:
        return dict(self.store.rows("SELECT id, kind FROM relation"))

    @cached_property
    def made(self) -> set[str]:
        """The relations that the repository itself makes or fills."""
        return {id for id, kind in self.kinds.items() if kind not in ("source", "exposure")}

    @cached_property
    def places(self) -> dict[str, tuple[str, int]]:
        return listing.places(self.store, list(self.kinds))

    def file(self, relation: str) -> str:
        return self.places.get(relation, ("", 0))[0]

    @cached_property
    def lineage(self) -> dict[str, str]:
        return dict(self.store.rows("SELECT relation, lineage FROM coverage"))

    @cached_property
    def digests(self) -> dict[str, int]:
        return dict(self.store.rows(_DIGESTS))

    @cached_property
    def columns(self) -> defaultdict[str, dict[str, str]]:
        """Each relation's columns, in order, with their types."""
        found: defaultdict[str, dict[str, str]] = defaultdict(dict)
        query = "SELECT relation, name, type FROM has_column ORDER BY relation, position"
        for relation, name, kind in self.store.rows(query):
            found[relation][name] = kind
        return found

    @cached_property
    def upstream(self) -> defaultdict[str, list[str]]:
        return self.grouped("SELECT relation, upstream FROM feeds ORDER BY ALL")

    @cached_property
    def aliases(self) -> defaultdict[str, list[str]]:
        return self.grouped("SELECT relation, name FROM alias ORDER BY length(name), name")

    @cached_property
    def texts(self) -> dict[str, tuple[str, str]]:
        """For each dbt model, digests of its SQL and of what could not be rendered."""
        return {model: (sql, rest) for model, sql, rest in self.store.rows("FROM model_text")}

    @cached_property
    def defined(self) -> set[str]:
        """The tables whose columns a CREATE TABLE lists."""
        query = """SELECT relation FROM writes w JOIN statement s ON s.id = w.statement
            WHERE action = 'create' AND s.id NOT IN (SELECT statement FROM result)"""
        return set(self.store.values(query))

    @cached_property
    def gaps(self) -> list[Gap]:
        return listing.gaps(self.store)
