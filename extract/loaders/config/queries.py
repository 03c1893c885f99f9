"""SQL that a loader's configuration holds, put in the one dialect that its statements have."""

import re

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from ...orchestrators.sql_text import without_secrets
from ...sql.printing import printed, printer
from ..syncs import Name, Sync

_DIALECTS = {
    "postgres|pg_|^pg$|aurora": "postgres",
    "mysql|maria": "mysql",
    "sqlserver|mssql|sql_server|azure_?sql": "tsql",
    "oracle": "oracle",
    **{name: name for name in ("snowflake", "bigquery", "redshift", "duckdb", "sqlite")},
    **{name: name for name in ("databricks", "clickhouse", "trino")},
}
_SECRET_FUNCTION = re.compile("crypt|hash|hmac|md5|sha", re.IGNORECASE)


def dialect_of(connection: str) -> str:
    return next((d for words, d in _DIALECTS.items() if re.search(words, connection.lower())), "")


def expression(sql: str, dialect: str) -> str | None:
    tree = _parse(f"SELECT {sql}", dialect)
    if not isinstance(tree, exp.Select) or len(tree.expressions) != 1 or tree.find(exp.From):
        return None
    return None if tree.expressions[0].alias else _written(tree.expressions[0])


def query(sql: str, dialect: str, sync: Sync) -> str | None:
    """Return the query with each table named as one of the source system's."""
    if not isinstance(tree := _parse(sql, dialect), exp.Query):
        return None
    own = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for table in list(tree.find_all(exp.Table)):
        if table.name and (table.db or table.name.lower() not in own):
            system, *_, name = parts = sync.source_id(Name("", table.db, table.name)).split(".")
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            names = [system, parts[1], name] if len(parts) > 2 else [None, system, name]
            for key, part in zip(("catalog", "db", "this"), names, strict=True):
                table.set(key, exp.to_identifier(part, quoted=True))
    for column in tree.find_all(exp.Column):
        column.set("db", None)
    return _written(tree)


def outputs(written: str) -> list[str]:
    """Return the names that a result of `query` gives its columns."""
    tree = _parse(written, "duckdb")
    return (
        [n for n in tree.named_selects if n not in ("", "*")] if isinstance(tree, exp.Query) else []
    )


def _parse(sql: str, dialect: str) -> exp.Expr | None:
    try:
        return parse_one(without_secrets(sql.rstrip("; \n")), dialect=dialect)
    except (SqlglotError, RecursionError):
        return None


def _written(tree: exp.Expr) -> str:
    """A string that goes into a hash or a cipher is a salt or a key."""
    for function in tree.find_all(exp.Func):
        name = function.name if isinstance(function, exp.Anonymous) else function.key
        for constant in function.find_all(exp.Literal) if _SECRET_FUNCTION.search(name) else ():
            if constant.is_string and len(constant.name) > 1:
                constant.set("this", "***")
    return printed(tree, printer("duckdb"))
