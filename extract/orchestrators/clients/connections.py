"""What the name and the arguments of an operator or a client say of its database."""

import re
from typing import Any

from ...python.text import is_known_text
from ...python.values import Call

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


def dialect_of(words: str) -> str:
    """Return the dialect that the name of an operator, a client or a connection gives away."""
    return next((name for pattern, name in _DIALECTS if re.search(pattern, words.lower())), "")


def connection_of(arguments: dict[str, Any], dialect: str = "") -> str:
    """Return the id of the connection that an operator or a hook of `dialect` takes."""
    ids = {
        str(k): v for k, v in arguments.items() if str(k).endswith("conn_id") and is_known_text(v)
    }
    if dialect == "bigquery":
        return str(ids.get("gcp_conn_id") or ids.get("bigquery_conn_id") or "")
    keys = [key for key in ids if dialect and dialect_of(key) == dialect]
    keys += ["conn_id", *(key for key in ids if not (dialect and dialect_of(key)))]
    return next((str(ids[key]) for key in keys if key in ids), "")


def connection_made_by(call: Call) -> str:
    """A hook takes its connection's id first."""
    first = call.args[0] if call.args else None
    is_id = is_known_text(first) and re.fullmatch(r"[\w.-]+", str(first))
    return connection_of(call.kwargs) or (str(first) if is_id else "")
