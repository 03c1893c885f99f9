"""What the name and the arguments of an operator or a client say of its database."""

import re
from typing import Any, NamedTuple

from sqlglot import exp

from ...python.text import is_known_text, shown
from ...python.values import Call, Unknown

_DIALECTS = (
    ("redshift", "redshift"),
    ("postgres|psycopg|asyncpg|pg8000", "postgres"),
    ("snowflake|snowpark", "snowflake"),
    ("bigquery|gbq", "bigquery"),
    ("databricks", "databricks"),
    ("duckdb|motherduck", "duckdb"),
    ("mysql|mariadb", "mysql"),
    ("mssql|sqlserver|synapse", "tsql"),
    ("clickhouse", "clickhouse"),
    *((name, name) for name in ("oracle", "sqlite", "trino", "presto", "athena", "teradata")),
    *((name, name) for name in ("exasol", "druid", "spark")),
    ("(?<!arc)hive", "hive"),
)
_SCHEMA_IS_DATABASE = ("postgres", "redshift", "tsql")
_DATABASE_IS_SCHEMA = ("mysql", "hive", "spark", "databricks", "athena", "clickhouse", "teradata")
_KEYS = {
    "catalog": ("catalog",),
    "database": ("database", "dbname"),
    "schema": ("schema",),
}


class Connection(NamedTuple):
    """An Airflow connection's id, and the arguments that say where bare names are looked up."""

    id: str = ""
    catalog: str = ""
    database: str = ""
    schema: str = ""

    def preamble(self, dialect: str) -> str:
        """Return the USE statements that have the effect of those arguments."""
        database, schema = self.catalog or self.database, self.schema
        if dialect in _SCHEMA_IS_DATABASE:
            database, schema = database or schema, ""
        elif dialect in _DATABASE_IS_SCHEMA:
            database, schema = self.catalog, schema or self.database
        elif dialect in ("duckdb", "sqlite", "oracle"):
            return ""  # Their database is a file or a service.
        if "{" in schema:
            return ""
        if "{" in database:
            database = ""
        if database and not schema and dialect not in (*_SCHEMA_IS_DATABASE, "bigquery"):
            schema = "{schema}"  # The connection, which is not in the repository, has it.
        return "".join(
            f"USE {kind} {exp.to_identifier(name, quoted=True).sql(dialect)}; "
            for kind, name in {"CATALOG": database, "SCHEMA": schema}.items()
            if name
        )


NO_CONNECTION = Connection()


def dialect_of(words: str) -> str:
    """Return the dialect that the name of an operator, a client or a connection gives away."""
    return next((name for pattern, name in _DIALECTS if re.search(pattern, words.lower())), "")


def id_in(arguments: dict[str, Any], dialect: str = "") -> str:
    """Return the id of the connection that an operator or a hook of `dialect` takes."""
    ids = {
        str(k): v for k, v in arguments.items() if str(k).endswith("conn_id") and is_known_text(v)
    }
    if dialect == "bigquery":
        return str(ids.get("gcp_conn_id") or ids.get("bigquery_conn_id") or "")
    keys = [key for key in ids if dialect and dialect_of(key) == dialect]
    keys += ["conn_id", *(key for key in ids if not (dialect and dialect_of(key)))]
    return next((str(ids[key]) for key in keys if key in ids), "")


def connection_with(id: str, arguments: dict[str, Any]) -> Connection:
    def name(keys: tuple[str, ...]) -> str:
        value = next((arguments[key] for key in keys if arguments.get(key) is not None), "")
        is_name = isinstance(value, str | Unknown) and not re.search(r"[/:]|\.\w", str(value))
        return shown(str(value)).strip('"`') if is_name else ""

    return Connection(id, **{field: name(keys) for field, keys in _KEYS.items()})


def connection_made_by(calls: list[Call]) -> Connection:
    """`calls` led to a client, latest first. A hook takes its connection's id first."""

    def id_of(call: Call) -> str:
        first = call.args[0] if call.args else None
        is_id = is_known_text(first) and re.fullmatch(r"[\w.-]+", str(first))
        return id_in(call.kwargs) or (str(first) if is_id else "")

    arguments = {key: value for call in reversed(calls) for key, value in call.kwargs.items()}
    return connection_with(next(filter(None, map(id_of, calls)), ""), arguments)
