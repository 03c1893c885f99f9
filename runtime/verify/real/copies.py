"""Copies a warehouse's rows into DuckDB."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...extraction import Client, Stored, Wanted
from ..bench import Bench
from ..duckdb_bench import DuckDBBench, Sandbox, quoted
from ..queries import Query, copy_name
from ..translation import for_duckdb

# A model that is not stored is calculated from samples, and a join may multiply those.
MAX_CALCULATED = 100_000


class DuckDBCopies:
    """Copies from the DuckDB files that the sandbox has attached."""

    def __init__(self, client: Client, sandbox: Sandbox, now: datetime, seed: int) -> None:
        self._client, self._sandbox, self._now, self._seed = client, sandbox, now, seed

    def close(self) -> None:
        self._sandbox.close()

    def copy(self, relation: str, stored: Stored, limit: int, wanted: Wanted, more: bool) -> int:
        """Copy rows that have the `wanted` values, or add `more` that do not. Return how many."""
        table = copy_name(relation)
        source = self._source(stored, limit, wanted, not more)
        start = f"INSERT INTO {table}" if more else f"CREATE OR REPLACE TABLE {table} AS"
        return int(self._sandbox.run(f"{start} {source}")[0][0])

    def _source(self, stored: Stored, limit: int, wanted: Wanted, matching: bool) -> str:
        return self._client.sample_query("*", stored, limit, wanted, matching)

    def calculate(self, relation: str, query: Query) -> None:
        sql = for_duckdb(query.tree, query.dialect, self._now)
        self._sandbox.columns(sql)
        self._sandbox.run(
            f"CREATE TABLE {copy_name(relation)} AS FROM ({sql}) LIMIT {MAX_CALCULATED}"
        )

    def values(self, relation: str, column: str) -> list[str]:
        name = quoted(column)
        query = f"SELECT DISTINCT {name}::VARCHAR FROM {copy_name(relation)} WHERE {name} NOT NULL"
        return [value for (value,) in self._sandbox.run(query)]

    def bench(self, query: Query) -> Bench:
        tables = {relation: copy_name(relation) for relation in query.reads}
        return DuckDBBench(self._sandbox, query, tables, self._now, self._seed)


class RemoteCopies(DuckDBCopies):
    def _source(self, stored: Stored, limit: int, wanted: Wanted, matching: bool) -> str:
        kinds = [_local_type(kind, self._client.dialect) for kind in stored.columns.values()]
        rows = [
            [_plain(value, kind) for value, kind in zip(row, kinds, strict=True)]
            for row in self._client.sample(stored, limit, wanted, matching)
        ]
        types = {name: kind.sql("duckdb") for name, kind in zip(stored.columns, kinds, strict=True)}
        self._sandbox.fill("konstruct_arrivals", types, rows)
        return "FROM konstruct_arrivals"


def _local_type(written: str, dialect: str) -> exp.DataType:
    try:
        return _local(exp.DataType.build(written, dialect=dialect))
    except (SqlglotError, ValueError):
        return exp.DataType.build("text")


def _local(kind: exp.Expr | None) -> exp.DataType:
    """Return the nearest type that DuckDB has."""
    build = exp.DataType.build
    if not isinstance(kind, exp.DataType):
        return build("text")
    parts = kind.expressions
    if kind.is_type("struct") and parts:
        fields = [
            exp.ColumnDef(
                this=exp.to_identifier(
                    part.name if isinstance(part, exp.ColumnDef) else f"field{at}", True
                ),
                kind=_local(part.args.get("kind", part)),
            )
            for at, part in enumerate(parts)
        ]
        return exp.DataType(this=kind.this, expressions=fields, nested=True)
    if kind.is_type("array") or (kind.is_type("map") and parts):
        inner = [_local(part) for part in parts] or [build("json")]
        return exp.DataType(this=kind.this, expressions=inner, nested=True)
    if kind.is_type("decimal") and len(parts) == 2 and int(parts[0].name) <= 38:
        return build("bigint") if parts[1].name == "0" and parts[0].name == "38" else kind
    for local, members in (
        ("boolean", ["boolean"]),
        ("bigint", exp.DataType.INTEGER_TYPES),
        ("double", exp.DataType.NUMERIC_TYPES),
        ("date", ["date"]),
        ("time", ["time", "timetz"]),
        ("timestamp", exp.DataType.TEMPORAL_TYPES),
        ("json", ["json", "jsonb", "variant", "object", "struct", "map"]),
    ):
        if kind.is_type(*members):
            return build(local)
    return build("text")


def _plain(value: Any, kind: exp.DataType) -> Any:
    """Return a client's value as JSON can hold it."""
    if isinstance(value, str) and kind.is_type("json", "array", "struct", "map"):
        try:
            return json.loads(value)
        except ValueError:
            return value
    if value is None or isinstance(value, bytes | bytearray):
        return value.hex() if value is not None else None
    parts: Sequence[Any] = kind.expressions
    if kind.is_type("struct"):
        items = [value.get(part.name) for part in parts] if isinstance(value, Mapping) else value
        return {
            part.name: _plain(item, part.kind) for part, item in zip(parts, items, strict=False)
        }
    if kind.is_type("array"):
        return [_plain(item, parts[0]) for item in value]
    if kind.is_type("map"):
        return {str(key): _plain(item, parts[1]) for key, item in dict(value).items()}
    return value
