"""Runs queries on PostgreSQL itself, in a read-only transaction that is rolled back.

A sample travels with each query, as a CTE of constants, so not even a temporary table is written.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import psycopg
from sqlglot import exp

from ...extraction import Stored, Wanted, printing
from ..bench import Bench, CannotRun, Change, Groups, TooSlow, Way
from ..duckdb_bench import literal, quoted
from ..queries import Query, copy_name
from .copies import MAX_CALCULATED

# Other volatile functions may write, read files, or reach other sessions and servers.
_HARMLESS = re.compile(
    r"random(_normal)?|clock_timestamp|timeofday|gen_random_uuid|uuid_generate_v\d\w*"
)
# These run a query that they are given as text, or read a table by its name.
_INDIRECT = re.compile(r"\w+_to_xml\w*|crosstab\d?|connectby|dblink\w*")
# The start of a type's name; a near and a far value of `{}`; and a value in place of NULL.
_SHIFTS = (
    (r".*\[\]$", "{0} || {0}", "{0}[2:]", "{}"),
    (r"smallint|integer|bigint|numeric|real|double", "{0} + 1", "-{0} - 1000", "1"),
    (r"date|timestamp", "{0} + interval '25:01:01'", "{0} - interval '400 days'", "2020-01-02"),
    (r"time|interval", "{0} + interval '1:01:01'", "{0} + interval '7:01:01'", "01:02:03"),
    (r"boolean", "NOT {0}", "NOT {0}", "true"),
    (r"uuid", "md5({0}::text)", "md5({0}::text)", "0" * 32),
    (r"text|character", "{0} || '1'", "'1' || {0}", "1"),
)


@dataclass
class _Copy:
    types: dict[str, str]
    # Each value as PostgreSQL prints it.
    rows: list[Sequence[str | None]]


class PostgresCopies:
    def __init__(self, client: Any, seconds: float, seed: int) -> None:
        self._client, self._seconds, self._seed = client, seconds, seed
        self._copies: dict[str, _Copy] = {}
        client.set("statement_timeout", str(int(seconds * 1000) + 1))
        client.set("jit", "off")

    def close(self) -> None:
        self._copies.clear()

    def copy(self, relation: str, stored: Stored, limit: int, wanted: Wanted, more: bool) -> int:
        columns = ", ".join(f"{quoted(name)}::text" for name in stored.columns)
        _, rows = self.run(self._client.sample_query(columns, stored, limit, wanted, not more))
        earlier = self._copies[relation].rows if more else []
        self._copies[relation] = _Copy(stored.columns, earlier + rows)
        return len(rows)

    def calculate(self, relation: str, query: Query) -> None:
        sql = self.checked(query)
        types = self.outputs(query, sql)
        texts = ", ".join(f"{quoted(name)}::text" for name, _ in types)
        selection = f"SELECT {texts} FROM ({sql}) AS q LIMIT {MAX_CALCULATED}"
        self._copies[relation] = _Copy(dict(types), self.run(self.inputs(query) + selection)[1])

    def values(self, relation: str, column: str) -> list[str]:
        copy = self._copies[relation]
        places = [at for at, name in enumerate(copy.types) if name.lower() == column]
        return [value for row in copy.rows for at in places if (value := row[at]) is not None]

    def bench(self, query: Query) -> Bench:
        inputs = {r: [name.lower() for name in self._copies[r].types] for r in query.reads}
        return _Bench(self, query, inputs)

    def checked(self, query: Query) -> str:
        """Return the query's SQL, unless it calls a function that may do more than read."""
        sql = printing.printed(query.tree, printing.printer("postgres"))
        names = {name.lower() for name in re.findall(r'(\w+)"?\s*\(', sql)}
        names |= {call.name.lower() for call in query.tree.find_all(exp.Anonymous)}
        _, volatile = self.run(
            "SELECT lower(proname) FROM pg_proc WHERE provolatile = 'v' AND prorettype <> "
            f"'tsm_handler'::regtype AND lower(proname) = ANY ({_array(sorted(names))})"
        )
        for name in sorted({*(name for (name,) in volatile), *filter(_INDIRECT.fullmatch, names)}):
            if not _HARMLESS.fullmatch(name):
                raise CannotRun(f"it calls {name}(), which may write or reach files or the network")
        return sql

    def outputs(self, query: Query, sql: str) -> list[tuple[str, str]]:
        columns, _ = self.run(f"{self.inputs(query)} SELECT * FROM ({sql}) AS q LIMIT 0")
        kinds = ", ".join(f"format_type({column.type_code}, NULL)" for column in columns)
        types = self.run(f"SELECT {kinds}")[1][0]
        return [(column.name, kind) for column, kind in zip(columns, types, strict=True)]

    def inputs(self, query: Query, changes: Sequence[Change] = (), order: int = 0) -> str:
        ctes = []
        for relation in query.reads:
            copy = self._copies[relation]
            ways = {change.column: change.way for change in changes if change.relation == relation}
            items, arrays = [], []
            for at, (name, kind) in enumerate(copy.types.items()):
                way, values = ways.get(name.lower()), [row[at] for row in copy.rows]
                values = _shuffled(values, self._seed) if way is Way.SHUFFLE else values
                arrays.append(_array(_ordered(values, order)))
                items.append(
                    f"({_changed(f'(c{at}::{kind})', kind, way)})::{kind} AS {quoted(name)}"
                )
            names = ", ".join(f"c{at}" for at in range(len(arrays)))
            source = f"unnest({', '.join(arrays)}) AS s({names})"
            ctes.append(
                f"{copy_name(relation)} AS MATERIALIZED (SELECT {', '.join(items)} FROM {source})"
            )
        return f"WITH {', '.join(ctes)} " if ctes else ""

    def run(self, sql: str) -> tuple[list[psycopg.Column], list[Any]]:
        try:
            columns, rows = self._client.result(sql)
        except psycopg.errors.QueryCanceled:
            raise TooSlow(f"it ran past the time limit of {self._seconds:g} s") from None
        except psycopg.Error as error:
            # Only errors of syntax and of access are sure to quote no value.
            is_plain = (error.sqlstate or "").startswith(("42", "0A", "25"))
            reason = error.diag.message_primary if is_plain else type(error).__name__
            reason = self._client.connection.describe(Exception(reason))
            raise CannotRun(f"PostgreSQL cannot run it: {reason}") from None
        return columns, rows


class _Bench:
    def __init__(self, copies: PostgresCopies, query: Query, inputs: dict[str, list[str]]) -> None:
        self._copies, self._query, self.inputs = copies, query, inputs
        sql = copies.checked(query)
        outputs = copies.outputs(query, sql)
        self.outputs = [name.lower() for name, _ in outputs]
        self.is_volatile = bool(_HARMLESS.search(sql.lower()))
        self._rows = f"({sql}) AS q({', '.join(f'c{at}' for at in range(len(outputs)))})"
        self.has_windows = bool(query.tree.find(exp.Window))
        self._values = [
            f"to_char(c{at}, '9.9999EEEE')"
            if kind == "real"
            else f"to_char(c{at}, '9.9999999EEEE')"
            if kind == "double precision"
            else f"c{at}"
            for at, (_, kind) in enumerate(outputs)
        ]

    def measure(
        self, changes: Sequence[Change] = (), order: int = 0, groups: Groups = ()
    ) -> Sequence[object]:
        hashed = [", ".join(self._values[at] for at in group) for group in groups] or self._values
        hashes = "".join(f', sum(hashtextextended(ROW({v})::text COLLATE "C", 0))' for v in hashed)
        inputs = self._copies.inputs(self._query, changes, order)
        return list(self._copies.run(f"{inputs}SELECT count(*){hashes} FROM {self._rows}")[1][0])

    def repeats(self, outputs: Sequence[int]) -> bool:
        known = " AND ".join(f"c{at} IS NOT NULL" for at in outputs) or "true"
        key = ", ".join(f"c{at}" for at in outputs)
        query = f"SELECT 1 FROM {self._rows} WHERE {known} GROUP BY ({key}) HAVING count(*) > 1"
        return bool(self._copies.run(f"{self._copies.inputs(self._query)}{query} LIMIT 1")[1])


def _array(values: Sequence[str | None]) -> str:
    return f"ARRAY[{', '.join('NULL' if v is None else literal(v) for v in values)}]::text[]"


def _shuffled(values: list[str | None], seed: int) -> list[str | None]:
    """Give each row the value of its successor in a random cycle."""
    cycle = Random(f"cycle {seed}").sample(range(len(values)), len(values))
    taken = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))
    return [values[taken[at]] for at in range(len(values))]


def _ordered(items: list[Any], order: int) -> list[Any]:
    return Random(order).sample(items, len(items)) if order > 1 else items[:: -1 if order else 1]


def _changed(value: str, kind: str, way: Way | None) -> str:
    if way is Way.NULL:
        return "NULL"
    for form, near, far, filler in _SHIFTS if way in (Way.SHIFT, Way.FAR_SHIFT) else ():
        if re.match(form, kind):
            other = (near if way is Way.SHIFT else far).format(value)
            return f"coalesce(({other})::{kind}, '{filler}')"
    return value
