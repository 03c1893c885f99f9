"""A build's tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

import duckdb
import msgspec

from . import datalog
from .names import Names

FORMAT_VERSION = 1


class Store:
    # DuckDB shares one instance among a process's connections to a path, so all of them have to
    # close before a newer file at that path can be opened.
    _open: ClassVar[WeakSet[Store]] = WeakSet()

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path | None = None) -> None:
        self.connection = connection
        self.path = path
        self.closed = False
        self._open.add(self)

    @classmethod
    def open(cls, path: Path) -> Store | None:
        """Return the store at `path`, or None if it is missing, damaged or of another format."""
        try:
            store = cls(duckdb.connect(path, read_only=True), path)
        except duckdb.Error:
            return None
        try:
            if store.about["format_version"] == str(FORMAT_VERSION):
                return store
        except (duckdb.Error, KeyError):
            pass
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

    def fill(self, facts: Mapping[str, Sequence[Any]], engine: str, about: dict[str, str]) -> None:
        datalog.load_facts(self.connection, facts)
        datalog.derive(self.connection, engine)
        about = {"format_version": str(FORMAT_VERSION), **about}
        self.connection.execute(
            "CREATE TABLE konstruct_build AS SELECT key, value ->> '$' AS value "
            f"FROM json_each({_json(about)});"
            "COMMENT ON TABLE konstruct_build IS 'The format version, and how this was built.'"
        )

    @cached_property
    def about(self) -> dict[str, str]:
        return dict(self.rows("SELECT key, value FROM konstruct_build"))

    def rows(self, query: str, *lists: Sequence[str]) -> list[tuple[Any, ...]]:
        """Run `query`, in which each `?` stands for a list of texts."""
        # Binding a parameter makes DuckDB import pandas, which costs more than most answers.
        first, *rest = query.split("?")
        for values, following in zip(lists, rest, strict=True):
            first += f"(SELECT unnest(from_json({_json(values)}, '[\"VARCHAR\"]'))){following}"
        return self.connection.execute(first).fetchall()

    def values(self, query: str, *lists: Sequence[str]) -> list[Any]:
        return [row[0] for row in self.rows(query, *lists)]

    def ask(self, query: str, **inputs: Sequence[tuple[str, ...]]) -> dict[str, list[Any]]:
        """Run one of the shipped queries."""
        return datalog.ask(self.connection, query, inputs)

    @cached_property
    def names(self) -> Names:
        return Names(self)

    def resolve(self, name: str, want: str = "any") -> str:
        """Return the id that `name` means. `want` is "column", "relation" or "any"."""
        return self.names.resolve(name, want)

    def short(self, id: str) -> str:
        return self.names.short(id)


def _json(value: object) -> str:
    text = msgspec.json.encode(value).decode().replace("'", "''")
    return f"'{text}'"
