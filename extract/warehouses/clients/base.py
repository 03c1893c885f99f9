"""What every client does, mostly through SQL's information schema."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any

from ..connection import KINDS, Connection
from ..metadata import Stored

# By schema and name.
Relations = Mapping[tuple[str, str], Stored]
# The values that each of some columns should have one of.
Wanted = Mapping[str, Sequence[int | str]]
# Past this many changed tables, their schemas are read whole.
MAX_NAMED = 500


class Client:
    # Reading every schema costs no more than choosing among them.
    is_cheap = False
    # The real name of the connection's own database.
    database = ""
    # A connection of Python's database API.
    session: Any
    # The DuckDB files that it has attached, by name.
    files: Mapping[str, Path] = {}

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.dialect = KINDS[connection.kind]
        # Around a part that may be refused. A survey makes that a warning.
        self.tolerant: Callable[[str], AbstractContextManager[None]] = lambda _: nullcontext()
        self.open()

    def open(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self.session.close()

    def rows(self, sql: str) -> list[Sequence[Any]]:
        with closing(self.session.cursor()) as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())

    def other_databases(self, names: Sequence[str]) -> list[str]:
        """Return those of these lower-case names that it can read, spelled as it does."""
        return []

    def schemas(self, database: str) -> list[str]:
        query = f"SELECT schema_name FROM {self.name(database)}.information_schema.schemata"
        return [name for (name,) in self.rows(query)]

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        """Return each table and view, with only its name and version."""
        raise NotImplementedError

    def describe(self, database: str, relations: Relations) -> None:
        """Give `relations` their columns, keys and definitions."""
        raise NotImplementedError

    def sample(
        self, stored: Stored, limit: int, wanted: Wanted, matching: bool
    ) -> list[Sequence[Any]]:
        """Return rows that have the `wanted` values, or else rows that do not."""
        columns = ", ".join(map(self.name, stored.columns))
        return self.rows(self.sample_query(columns, stored, limit, wanted, matching))

    def sample_query(
        self, columns: str, stored: Stored, limit: int, wanted: Wanted, matching: bool
    ) -> str:
        table = self.name(stored.database or self.database, stored.schema, stored.name)
        test = " AND ".join(f"{self.name(c)} IN ({self.listed(v)})" for c, v in wanted.items())
        where = f" WHERE {test}" if matching else f" WHERE NOT COALESCE({test}, FALSE)"
        return f"SELECT {columns} FROM {table}{where * bool(wanted)} LIMIT {limit}"

    def name(self, *parts: str) -> str:
        from sqlglot import exp

        return ".".join(exp.to_identifier(part, quoted=True).sql(self.dialect) for part in parts)

    def listed(self, values: Iterable[int | str]) -> str:
        from sqlglot import exp

        return ", ".join(exp.convert(value).sql(self.dialect) for value in values)

    def among(self, relations: Relations, prefix: str = "") -> str:
        """Return a test on an information schema's rows that all of `relations` pass."""
        schemas, names = (sorted(set(part)) for part in zip(*relations, strict=True))
        test = f"{prefix}table_schema IN ({self.listed(schemas)})"
        if len(names) > MAX_NAMED:
            return test
        return f"{test} AND {prefix}table_name IN ({self.listed(names)})"


def add_columns(relations: Relations, rows: Iterable[Sequence[Any]]) -> None:
    for schema, table, name, kind in rows:
        if stored := relations.get((schema, table)):
            stored.columns[name] = kind


def add_keys(relations: Relations, rows: Iterable[Sequence[Any]]) -> None:
    """Each row is a schema, a table, a constraint's name and type, and one of its columns."""
    keys = defaultdict(list)
    for schema, table, constraint, kind, column in rows:
        keys[schema, table, constraint, kind].append(column)
    claims = {"PRIMARY KEY": "primary key", "UNIQUE": "unique constraint"}
    for (schema, table, _, kind), columns in keys.items():
        if (stored := relations.get((schema, table))) and kind in claims:
            stored.keys.append((claims[kind], columns))


def add_references(relations: Relations, rows: Iterable[Sequence[Any]]) -> None:
    for schema, table, column, other_schema, other_table, other_column in rows:
        if stored := relations.get((schema, table)):
            stored.references.append((column, other_schema, other_table, other_column))


def add_definitions(relations: Relations, rows: Iterable[Sequence[Any]], dialect: str) -> None:
    for schema, table, text in rows:
        if text and (stored := relations.get((schema, table))):
            stored.definition = _view_query(text, stored, dialect)


def _view_query(text: str, stored: Stored, dialect: str) -> str:
    """Return the query of a view, with outputs that have the view's own names."""
    from sqlglot import exp, parse_one
    from sqlglot.errors import SqlglotError

    from ...sql.printing import printed, printer

    try:
        tree = parse_one(text, dialect=dialect)
    except (SqlglotError, RecursionError):
        return text  # The build reports it as a gap.
    query = tree.expression if isinstance(tree, exp.Create) else tree
    if not isinstance(query, exp.Query):
        return text
    sql = text.rstrip().rstrip(";") if query is tree else printed(query, printer(dialect))
    names = [exp.to_identifier(name, quoted=True).sql(dialect) for name in stored.columns]
    own = [name.lower() for name in query.named_selects]
    if query.is_star or not names or own == [name.lower() for name in stored.columns]:
        return sql
    return f"SELECT * FROM ({sql}\n) AS v({', '.join(names)})"
