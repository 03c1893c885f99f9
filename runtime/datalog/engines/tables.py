"""Relations as DuckDB tables. Columns are reached by position, whatever their names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import msgspec
from duckdb import DuckDBPyConnection

from ..errors import DatalogError
from ..language.syntax import FLOAT, NUMBER, SYMBOL, Declaration, Row, Value

SQL_TYPES = {SYMBOL: "VARCHAR", NUMBER: "BIGINT", FLOAT: "DOUBLE"}
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {SYMBOL: (str,), NUMBER: (int,), FLOAT: (int, float)}
# Up to this many rows, literals are quicker than JSON. Up to this many bytes, it needs no file.
_FEW_ROWS = 200
_FEW_BYTES = 20_000
_FEW_VALUES = 4

# The SQL name of the table or view that holds each relation.
Tables = Mapping[str, str]

_serial = count()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Value) -> str:
    if isinstance(value, str):
        text = "'" + value.replace("'", "''") + "'"
        return "(" + text.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else text
    return f"'{value!r}'::DOUBLE" if isinstance(value, float) else f"({value:d})::BIGINT"


def scratch_name(relation: str) -> str:
    """A new name for a temporary table. SQL ignores case, and Datalog does not."""
    return quoted(f"{relation}#{next(_serial)}")


def column_types(declaration: Declaration) -> list[str]:
    """A relation without attributes has one column all the same, which holds 1."""
    return [SQL_TYPES[attribute.kind] for attribute in declaration.attributes] or ["BIGINT"]


def positions(declaration: Declaration) -> list[str]:
    return [f"c{position}" for position in range(len(declaration.attributes) or 1)]


def aliased(table: str, declaration: Declaration, alias: str = "t") -> str:
    """`table` for a FROM clause, with columns c0, c1 and so on."""
    return f"{table} AS {alias}({', '.join(positions(declaration))})"


def no_rows(declaration: Declaration) -> str:
    return f"SELECT {', '.join(f'NULL::{each}' for each in column_types(declaration))} WHERE false"


def literal_rows(declaration: Declaration, rows: Iterable[Row]) -> str:
    values = ", ".join(f"({', '.join(map(literal, row or (1,)))})" for row in rows)
    if not values:
        return no_rows(declaration)
    table = aliased(f"(VALUES {values})", declaration)
    return f"SELECT {_cast(declaration, positions(declaration))} FROM {table}"


def _cast(declaration: Declaration, values: Sequence[str]) -> str:
    return ", ".join(map("{}::{}".format, values, column_types(declaration)))


def _typed_fields(declaration: Declaration) -> str:
    """The attributes, from a list of texts called `row`."""
    places = range(1, len(declaration.attributes) + 1)
    return _cast(declaration, [f"coalesce(row[{place}], error('null'))" for place in places])


def listed(texts: Iterable[str]) -> str:
    """The right side of an IN. Binding a parameter would make DuckDB import pandas."""
    values = list(texts)
    if 0 < len(values) <= _FEW_VALUES:
        return f"({', '.join(map(literal, values))})"
    return unnested(values)


def unnested(texts: Sequence[str]) -> str:
    encoded = literal(msgspec.json.encode(texts).decode())
    return f"""(SELECT unnest(from_json({encoded}, '["VARCHAR"]')))"""


@contextmanager
def selecting(declaration: Declaration, rows: Sequence[Row]) -> Iterator[str]:
    """A query that gives each of `rows` once, for as long as the context lasts."""
    arity = len(declaration.attributes)
    if set(map(len, rows)) - {arity}:
        raise _misfit(declaration, next(row for row in rows if len(row) != arity))
    if len(rows) <= _FEW_ROWS or not arity:
        refuse_misfits(declaration, rows)
        yield literal_rows(declaration, dict.fromkeys(rows))
        return

    import duckdb

    try:
        with unpacking(declaration, [msgspec.json.Encoder().encode_lines(rows)]) as query:
            yield query
    except (duckdb.Error, TypeError, UnicodeError):
        refuse_misfits(declaration, rows)
        raise


@contextmanager
def unpacking(declaration: Declaration, pieces: Sequence[bytes]) -> Iterator[str]:
    """The same, of rows that are lines of JSON."""
    size = sum(map(len, pieces))
    select = f"SELECT DISTINCT {_typed_fields(declaration)} FROM"
    if not size:
        yield no_rows(declaration)
    elif size <= _FEW_BYTES:
        rows = b"".join(pieces).rstrip().replace(b"\n", b",").decode()
        lists = f"""from_json({literal(f"[{rows}]")}, '[["VARCHAR"]]')"""
        yield f"{select} (SELECT unnest({lists}) AS row)"
    else:
        import tempfile

        with tempfile.TemporaryDirectory(prefix="konstruct-") as folder:
            path = Path(folder, "rows.json")
            with path.open("wb") as file:
                file.writelines(pieces)
            yield (
                f"{select} read_json({literal(str(path))}, format = 'newline_delimited', "
                "records = false, columns = {row: 'VARCHAR[]'}, "
                f"maximum_object_size = {min(size + 1024, 2**26)})"
            )


def refuse_misfits(declaration: Declaration, rows: Iterable[Row]) -> None:
    for row in rows:
        if len(row) != len(declaration.attributes):
            raise _misfit(declaration, row)
        for value, attribute in zip(row, declaration.attributes, strict=True):
            if not isinstance(value, _PYTHON_TYPES[attribute.kind]):
                raise _misfit(declaration, row)
            if isinstance(value, str) and value.encode(errors="replace").decode() != value:
                raise DatalogError(f"A row of `{declaration.name}` is not valid text: {row!r}")


def _misfit(declaration: Declaration, row: Row) -> DatalogError:
    attributes = ", ".join(f"{each.name}: {each.kind}" for each in declaration.attributes)
    return DatalogError(f"The row {row!r} does not fit `{declaration.name}({attributes})`.")


def create_scratch(
    connection: DuckDBPyConnection, declaration: Declaration, query: str, name: str = ""
) -> str:
    """Keep the rows of `query` in a new temporary table, and return its name."""
    name = name or scratch_name(declaration.name)
    connection.execute(f"CREATE TEMP TABLE {name}({', '.join(positions(declaration))}) AS {query}")
    return name


def load_scratch(
    connection: DuckDBPyConnection, declaration: Declaration, rows: Sequence[Row], name: str = ""
) -> str:
    with selecting(declaration, rows) as query:
        return create_scratch(connection, declaration, query, name)


def sorted_rows(connection: DuckDBPyConnection, declaration: Declaration, table: str) -> list[Row]:
    rows = connection.execute(f"FROM {table} ORDER BY ALL").fetchall()
    return rows if declaration.attributes else [() for _ in rows]
