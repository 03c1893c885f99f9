"""How each dialect looks names up."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache


@dataclass(frozen=True)
class NameRules:
    # Where an alias of the select list can be used, and where it even hides a column.
    aliases_in: frozenset[str] = frozenset({"GROUP BY", "HAVING", "QUALIFY", "ORDER BY"})
    aliases_first_in: frozenset[str] = frozenset()
    # `a.b` may be field `b` of column `a`.
    dotted_fields: bool = False
    # A table's alias, used as a value, is its whole row.
    whole_rows: bool = False
    # An output that is a call with no alias is named after the function.
    names_calls: bool = False
    # A CTE can read itself without the word RECURSIVE.
    implicit_recursion: bool = False
    # `USE x` names a database that holds schemas, not a schema.
    uses_database: bool = False
    default_schema: str = ""
    # Bare words that are values, unless a table is known to have such a column.
    pseudo_columns: frozenset[str] = frozenset()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STANDARD = NameRules()
_LATERAL = _STANDARD.aliases_in | {"SELECT"}
_EVERYWHERE = _LATERAL | {"WHERE"}
_SESSION = "current_user session_user system_user current_role current_schema current_catalog "
_CLOCK = "current_date current_time current_timestamp localtime localtimestamp "
PSEUDO_COLUMNS = _words(_SESSION + _CLOCK + "default")

_POSTGRES = NameRules(
    whole_rows=True, names_calls=True, default_schema="public", pseudo_columns=_words("user")
)
_SPARK = NameRules(aliases_in=_LATERAL, dotted_fields=True, default_schema="default")
_TRINO = NameRules(aliases_in=frozenset({"ORDER BY"}), dotted_fields=True)
_MYSQL = NameRules(pseudo_columns=_words("utc_date utc_time utc_timestamp"))
_TSQL = NameRules(
    aliases_in=frozenset({"ORDER BY"}),
    implicit_recursion=True,
    uses_database=True,
    default_schema="dbo",
    pseudo_columns=_words("user $action"),
)
_RULES = {
    "": NameRules(aliases_in=_EVERYWHERE, dotted_fields=True, uses_database=True),
    "athena": _TRINO,
    "bigquery": NameRules(
        aliases_first_in=_STANDARD.aliases_in,
        dotted_fields=True,
        whole_rows=True,
        pseudo_columns=_words("_table_suffix _partitiontime _partitiondate _file_name"),
    ),
    "clickhouse": NameRules(
        aliases_in=_EVERYWHERE,
        aliases_first_in=_EVERYWHERE,
        dotted_fields=True,
        default_schema="default",
    ),
    "databricks": _SPARK,
    "doris": replace(_MYSQL, dotted_fields=True),
    "dremio": NameRules(aliases_in=_EVERYWHERE, dotted_fields=True),
    "duckdb": NameRules(
        aliases_in=_EVERYWHERE,
        dotted_fields=True,
        whole_rows=True,
        default_schema="main",
        pseudo_columns=_words("rowid"),
    ),
    "dune": _TRINO,
    "exasol": NameRules(pseudo_columns=_words("sysdate systimestamp level rownum rowid user")),
    "fabric": _TSQL,
    "hive": NameRules(dotted_fields=True, default_schema="default"),
    "materialize": _POSTGRES,
    "mysql": _MYSQL,
    "oracle": NameRules(
        implicit_recursion=True,
        pseudo_columns=_words(
            "level rownum rowid user uid sysdate systimestamp ora_rowscn "
            "connect_by_isleaf connect_by_iscycle sessiontimezone dbtimezone"
        ),
    ),
    "postgres": _POSTGRES,
    "presto": _TRINO,
    "redshift": NameRules(
        aliases_in=_EVERYWHERE,
        dotted_fields=True,
        names_calls=True,
        default_schema="public",
        pseudo_columns=_words("sysdate user current_user_id"),
    ),
    "risingwave": _POSTGRES,
    "singlestore": _MYSQL,
    "snowflake": NameRules(
        aliases_in=_EVERYWHERE,
        implicit_recursion=True,
        uses_database=True,
        default_schema="public",
    ),
    "spark": _SPARK,
    "spark2": replace(_SPARK, aliases_in=_STANDARD.aliases_in),
    "sqlite": NameRules(
        aliases_in=_STANDARD.aliases_in | {"WHERE"},
        implicit_recursion=True,
        default_schema="main",
        pseudo_columns=_words("rowid"),
    ),
    "starrocks": replace(_MYSQL, dotted_fields=True),
    "teradata": NameRules(aliases_in=_EVERYWHERE, pseudo_columns=_words("user")),
    "trino": _TRINO,
    "tsql": _TSQL,
}
DEFAULT_SCHEMAS = frozenset(rules.default_schema for rules in _RULES.values()) - {""}


@cache
def name_rules(dialect: str) -> NameRules:
    rules = _RULES.get(dialect, _STANDARD)
    return replace(rules, pseudo_columns=rules.pseudo_columns | PSEUDO_COLUMNS)


# What a dialect does with a table's name that is not quoted, where case can tell two apart.
_FOLDS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("postgres", "materialize", "risingwave"), str.lower),
    **dict.fromkeys(("snowflake", "oracle", "exasol"), str.upper),
    **dict.fromkeys(("bigquery", "clickhouse", "mysql"), str),
}


def minds_case(dialect: str) -> bool:
    return dialect in _FOLDS


def exact_name(dialect: str, name: str, is_quoted: bool) -> str:
    """Return a name as a dialect that minds case stores it."""
    return name if is_quoted else _FOLDS[dialect](name)
