"""Dialects that write scripts alike."""

from functools import cache

from sqlglot.dialects.dialect import Dialect

_FAMILIES = {
    "tsql": "tsql",
    "postgres": "postgres",
    "oracle": "oracle",
    "exasol": "oracle",
    "mysql": "mysql",
    "hive": "hive",
}


@cache
def grammar(dialect: str) -> Dialect:
    return Dialect.get_or_raise(dialect or None)


@cache
def family(dialect: str) -> str:
    """Return the dialect that `dialect` descends from: Databricks gives "hive"."""
    lineage = [ancestor.__name__.lower() for ancestor in type(grammar(dialect)).__mro__]
    known = next((_FAMILIES[name] for name in lineage if name in _FAMILIES), lineage[0])
    return "" if known == "dialect" else known


def in_quotes(name: str, dialect: str) -> str:
    """Quote each part of a dotted name."""
    opening, closing = grammar(dialect).IDENTIFIER_START, grammar(dialect).IDENTIFIER_END
    return ".".join(opening + part + closing for part in name.split("."))
