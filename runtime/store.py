"""A build's tables."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

import duckdb

from .datalog.engines.tables import listed
from .datalog.questions import Questions
from .names import Names

FORMAT_VERSION = 1


def is_damage(error: Exception) -> bool:
    return isinstance(error, duckdb.Error) and "Corrupt database file" in str(error)


def note_damage(path: Path) -> None:
    import logging

    logging.getLogger("konstruct").warning(f"{path} is damaged or changed, so it is made again.")


class Store:
    # DuckDB shares one instance among a process's connections to a path, so all of them have to
    # close before a newer file at that path can be opened.
    _open: ClassVar[WeakSet[Store]] = WeakSet()

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path | None = None) -> None:
        self.connection = connection
        self.path = path
        self.closed = False
        # What `verify` found, for a store in memory. One on disk has verify.json beside it.
        self.verified: list[Any] = []
        self._open.add(self)

    @classmethod
    def open(cls, path: Path, content: str) -> Store | None:
        """Return the store at `path`, or None if it is missing, damaged or has other `content`."""
        try:
            store = cls(duckdb.connect(path, read_only=True), path)
        except duckdb.Error:
            return None
        with suppress(duckdb.Error):
            if store.about.get("content") == content:
                return store
        store.close()
        return None

    @classmethod
    def close_all(cls, path: Path) -> None:
        for store in list(cls._open):
            if store.path == path:
                store.close()

    def close(self) -> None:
        self.closed = True
        self.connection.close()

    @cached_property
    def about(self) -> dict[str, str]:
        return dict(self.rows("SELECT key, value FROM konstruct_build"))

    def rows(self, query: str, *lists: Sequence[str]) -> list[tuple[Any, ...]]:
        """Run `query`, in which each `?` stands for a list of texts."""
        first, *rest = query.split("?")
        for values, following in zip(lists, rest, strict=True):
            first += listed(values) + following
        return self.connection.execute(first).fetchall()

    def values(self, query: str, *lists: Sequence[str]) -> list[Any]:
        return [row[0] for row in self.rows(query, *lists)]

    def ask(self, query: str, **inputs: Sequence[tuple[str, ...]]) -> dict[str, list[Any]]:
        """Run one of the shipped queries."""
        return self._questions.ask(query, inputs)

    @cached_property
    def _questions(self) -> Questions:
        return Questions(self.connection, set(self.about["empty_tables"].split()))

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kind of each node that is not a column."""
        query = """
            SELECT id, kind FROM relation UNION ALL SELECT test, 'test' FROM data_test
            UNION ALL SELECT id, 'task' FROM task"""
        return dict(self.rows(query))

    def supplied(self, relation: str) -> Sequence[tuple[Any, ...]]:
        """Return the rows of a library relation that is tagged `@supplied`."""
        from .terms.supplied import rows

        return rows(self, relation)

    @cached_property
    def names(self) -> Names:
        return Names(self)

    def resolve(self, name: str, want: str = "any") -> str:
        """Return the id that `name` means. `want` is "column", "relation" or "any"."""
        return self.names.resolve(name, want)

    def short(self, id: str) -> str:
        return self.names.short(id)
