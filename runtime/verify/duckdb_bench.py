"""Runs queries in a DuckDB of their own, which can reach no file and no network."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
from duckdb.sqltypes import DuckDBPyType
from sqlglot import exp

from .bench import CannotRun, Change, Groups, TooSlow, Way
from .queries import Query
from .translation import for_duckdb

MEMORY_LIMIT = "1GB"
_VOLATILE = re.compile(r"\b(random|uuid\w*|gen_random_uuid|now|today|\w*sample)\b", re.I)
_NUMBER = re.compile(r"u?(tiny|small|big|huge)?int(eger)?|decimal|float|double")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class DoesNotBind(CannotRun):
    """DuckDB rejects the query before it reads any row."""

    def __init__(self, detail: Mapping[str, Any]) -> None:
        self.message = str(detail.get("exception_message", ""))
        self.position = int(detail.get("position", -1))
        self.is_about_types = detail.get("exception_type") not in ("Parser", "Catalog")
        first = re.split(r"\n|\. You might", re.sub(r"^\w+ Error: ", "", self.message))[0]
        super().__init__(f"DuckDB cannot run it: {first[:200].rstrip('.!')}")


class Sandbox:
    def __init__(self, seconds: float, attached: Mapping[str, Path] | None = None) -> None:
        self._seconds = seconds
        self._connection = duckdb.connect(
            config={
                # With one thread, the same rows in the same order give the same result.
                "threads": 1,
                "memory_limit": MEMORY_LIMIT,
                "temp_directory": "",
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        self._connection.execute("SET errors_as_json = true")
        for name, path in (attached or {}).items():
            self.run(f"ATTACH {literal(str(path))} AS {quoted(name)} (READ_ONLY, TYPE duckdb)")
        # A model may call the macros that its database holds.
        path_list = ",".join(["memory.main", *(f"{quoted(name)}.main" for name in attached or ())])
        self.run(f"""
            SET search_path = {literal(path_list)}; SET TimeZone = 'UTC';
            SET scalar_subquery_error_on_multiple_rows = false;
            SET allowed_configs = ['max_execution_time'];
            SET python_enable_replacements = false; SET enable_progress_bar = false;
            SET enable_external_access = false; SET lock_configuration = true""")
        self.limit(seconds)

    def limit(self, seconds: float) -> None:
        """Set how long each query may take."""
        self._seconds = seconds
        self.run(f"SET max_execution_time = {int(seconds * 1000) + 1}")

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            return self._connection.execute(sql).fetchall()
        except duckdb.Error as error:
            raise self._failure(error) from None

    def columns(self, query: str) -> list[tuple[str, DuckDBPyType]]:
        """Return the outputs of `query`, which must be one SELECT, without running it."""
        try:
            found = self._connection.extract_statements(query)
            if [statement.type for statement in found] != [duckdb.StatementType.SELECT]:
                raise CannotRun("it is not a single reading query")
            relation = self._connection.sql(query)
            return list(zip(relation.columns, relation.types, strict=True))
        except duckdb.PermissionException as error:
            raise self._failure(error) from None
        except duckdb.Error as error:
            raise DoesNotBind(_detail(error)) from None

    def fill(self, table: str, types: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> None:
        """Create `table` from values that JSON can hold. One that does not fit becomes NULL."""
        records = json.dumps([dict(enumerate(row)) for row in rows], default=str)
        structure = json.dumps([dict(enumerate(types.values()))])
        items = ", ".join(f'r."{at}" AS {quoted(name)}' for at, name in enumerate(types))
        self.run(
            f"CREATE OR REPLACE TABLE {table} AS SELECT {items} "
            f"FROM (SELECT unnest(from_json({literal(records)}, {literal(structure)})) AS r)"
        )

    def _failure(self, error: duckdb.Error) -> CannotRun:
        if isinstance(error, duckdb.InterruptException):
            return TooSlow(f"it ran past the time limit of {self._seconds:g} s")
        if isinstance(error, duckdb.OutOfMemoryException):
            return TooSlow(f"it needs more than the memory limit of {MEMORY_LIMIT}")
        if isinstance(error, duckdb.PermissionException):
            return CannotRun("it reaches for a file or the network")
        if isinstance(error, duckdb.BinderException | duckdb.CatalogException):
            return DoesNotBind(_detail(error))
        # The message may quote a value.
        kind = _detail(error).get("exception_type", "unknown")
        return CannotRun(f"it fails on the rows, with DuckDB's {kind} Error")


def _detail(error: duckdb.Error) -> dict[str, Any]:
    text = str(error)
    try:
        return dict(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except ValueError:
        return {"exception_message": text, "exception_type": text.partition(" Error")[0]}


class DuckDBBench:
    def __init__(
        self, sandbox: Sandbox, query: Query, tables: Mapping[str, str], now: datetime, seed: int
    ) -> None:
        if any(
            not pivot.unpivot and _is_dynamic(pivot) for pivot in query.tree.find_all(exp.Pivot)
        ):
            raise CannotRun("the data decides which columns its PIVOT has")
        self._sandbox, self._tables, self._seed = sandbox, tables, seed
        sql = for_duckdb(query.tree, query.dialect, now)
        outputs = sandbox.columns(sql)
        self.outputs = [name.lower() for name, _ in outputs]
        self.is_volatile = bool(_VOLATILE.search(sql))
        self.has_windows = bool(query.tree.find(exp.Window))
        self._types = {
            relation: {name.lower(): kind for name, kind in sandbox.columns(f"FROM {table}")}
            for relation, table in tables.items()
        }
        self.inputs = {relation: list(types) for relation, types in self._types.items()}
        self._rows = f"({sql}) AS q({', '.join(f'c{at}' for at in range(len(outputs)))})"
        # The order of a sum changes a float's last digits.
        self._values = [
            f"printf('%.8g', c{at})" if kind.id in ("float", "double") else f"c{at}"
            for at, (_, kind) in enumerate(outputs)
        ]

    def measure(
        self, changes: Sequence[Change] = (), order: int = 0, groups: Groups = ()
    ) -> Sequence[object]:
        by_relation = defaultdict(list)
        for change in changes:
            by_relation[change.relation].append(change)
        steps = ["BEGIN", *(self._update(*item) for item in by_relation.items())]
        for table in self._tables.values() if order else ():
            place = "-rowid" if order == 1 else f"hash(rowid + {order} * 7919)"
            steps.append(f"CREATE OR REPLACE TABLE {table} AS FROM {table} ORDER BY {place}")
        hashed = [", ".join(self._values[at] for at in group) for group in groups] or self._values
        hashes = "".join(f", sum(hash({values}))" for values in hashed)
        steps.append(f"SELECT count(*){hashes} FROM {self._rows}")
        try:
            return self._sandbox.run(";".join(steps))[0]
        finally:
            self._sandbox.run("ROLLBACK")

    def repeats(self, outputs: Sequence[int]) -> bool:
        known = " AND ".join(f"c{at} IS NOT NULL" for at in outputs) or "true"
        key = ", ".join(f"c{at}" for at in outputs)
        query = f"SELECT 1 FROM {self._rows} WHERE {known} GROUP BY ({key}) HAVING count(*) > 1"
        return bool(self._sandbox.run(f"{query} LIMIT 1"))

    def _update(self, relation: str, changes: list[Change]) -> str:
        table, values = self._tables[relation], []
        for _, column, way in changes:
            name, kind = quoted(column), self._types[relation][column]
            if way is Way.NULL:
                value = "NULL"
            elif way is Way.SHUFFLE:
                value = f"other.{name}"
            else:
                value = _shifted(f"own.{name}", kind, way is Way.FAR_SHIFT)
            values.append(f"{name} = {value}")
        update = f"UPDATE {table} AS own SET {', '.join(values)}"
        if all(change.way is not Way.SHUFFLE for change in changes):
            return update
        # Each row takes the value of its successor in a random cycle, so none keeps its own.
        cycle = f"OVER (ORDER BY hash(xor(rowid, {self._seed % 2**31})))"
        taker = f"coalesce(lag(rowid) {cycle}, last_value(rowid) {cycle[:-1]} {_WHOLE}))"
        others = f"(SELECT *, {taker} AS konstruct_taker FROM {table}) AS other"
        return f"{update} FROM {others} WHERE own.rowid = other.konstruct_taker"


_WHOLE = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"


def _is_dynamic(pivot: exp.Pivot) -> bool:
    fields = pivot.args.get("fields") or pivot.expressions
    return not all(isinstance(field, exp.In) and field.expressions for field in fields)


def _shifted(value: str, kind: DuckDBPyType, far: bool, depth: int = 0) -> str:
    """Return SQL for another value of the same type."""
    children: list[Any] = kind.children if kind.id in ("list", "struct", "map") else []
    item = f"item{depth}"
    if kind.id == "list":
        inner = _shifted(item, children[0][1], far, depth + 1)
        return f"list_transform(coalesce({value}, [NULL]), lambda {item}: {inner})"
    if kind.id == "struct":
        fields = (
            f"{literal(name)}: {_shifted(f'({value}).{quoted(name)}', child, far, depth)}"
            for name, child in children
        )
        return f"{{{', '.join(fields)}}}"
    if kind.id == "map":
        inner = _shifted(item, children[1][1], far, depth + 1)
        items = f"list_transform(map_values({value}), lambda {item}: {inner})"
        return f"map(map_keys({value}), {items})"
    if str(kind) == "JSON":
        # Text and numbers change, and keys do not.
        scalar = r"""'(:\s*"?-?|\["?)([1-9a-zA-Z])'"""
        return f"TRY_CAST(regexp_replace({value}::VARCHAR, {scalar}, '\\11\\2', 'g') AS JSON)"
    if _NUMBER.fullmatch(kind.id):
        other, filler = f"{value} * -100 - 1000" if far else f"{value} + 1", "1"
    elif kind.id == "date" or kind.id.startswith("timestamp"):
        step = "-400 days" if far else "1 day 01:01:01"
        other, filler = f"{value} + INTERVAL '{step}'", "'2020-01-02'"
    elif kind.id.startswith("time") or kind.id == "interval":
        other, filler = f"{value} + INTERVAL '{7 if far else 1}:01:01'", "'01:02:03'"
    elif kind.id == "boolean":
        other, filler = f"NOT {value}", str(not far)
    elif kind.id == "uuid":
        other, filler = f"md5({value}::VARCHAR)", "md5('')"
    elif kind.id == "enum":
        labels = f"enum_range({value})"
        other = f"{labels}[list_position({labels}, {value}::VARCHAR) % len({labels}) + 1]"
        filler = f"enum_first({value})"
    else:
        other, filler = f"'1' || {value}::VARCHAR" if far else f"{value}::VARCHAR || '1'", "'1'"
    return f"coalesce(TRY(CAST({other} AS {kind})), TRY_CAST({filler} AS {kind}))"
