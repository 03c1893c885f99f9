"""Statements that sqlglot has no tree for, or a wrong one, said in statements that it has."""

import re
from collections.abc import Callable

from .definitions import plain_alter, plain_create
from .families import family
from .kinds import object_index
from .lexer import lex
from .results import UNSUPPORTED, NotFollowed
from .tokens import (
    Kind,
    Tokens,
    at,
    dotted,
    find,
    inside,
    items,
    listed,
    match,
    name_at,
    name_end,
    skip,
    sql,
    string_value,
)

# None leaves the statement as it is; an empty list passes over it.
Rewritten = list[Tokens] | None

_SYSTEM_SCHEMAS = ("$user", "pg_catalog", "pg_temp", "default")
_STREAM_COLUMNS = "NULL AS METADATA$ACTION , NULL AS METADATA$ISUPDATE , NULL AS METADATA$ROW_ID"


def _name(tokens: Tokens, start: int) -> Tokens:
    return tokens[start : name_end(tokens, start)]


def _within(tokens: Tokens, index: int, dialect: str) -> Tokens:
    """Return the SQL that the string at `index` holds."""
    text = string_value(tokens[index]).replace("\\'", "'")
    return [token for token in lex(text, dialect, tokens[index].line)[0] if token.word != ";"]


def _load(table: Tokens) -> Rewritten:
    return [sql("LOAD DATA INPATH '' INTO TABLE %", table)] if table else None


def _alter(tokens: Tokens, dialect: str) -> Rewritten:
    if end := match(tokens, "ALTER SESSION SET CURRENT_SCHEMA ="):
        return [sql("USE SCHEMA %", _name(tokens, end))]
    if match(tokens, "ALTER SCHEMA _ TRANSFER"):
        table = _name(tokens, skip(tokens, "OBJECT ::", 4))
        moved = sql("ALTER TABLE % RENAME TO %", table, tokens[2:3] + dotted(table[-1:]))
        return [] if match(tokens, "_ ::", 4) and tokens[4].word != "OBJECT" else [moved]
    if match(tokens, "ALTER SCHEMA|DATABASE IF? EXISTS? <name> SWAP|RENAME"):
        raise NotFollowed(UNSUPPORTED, "tables are not followed when their schema changes name")
    kind = object_index(tokens)
    if kind is None or tokens[kind].word not in ("TABLE", "VIEW"):
        return None
    return plain_alter(tokens, kind, dialect, family(dialect))


def _create(tokens: Tokens, dialect: str) -> Rewritten:
    kind = object_index(tokens)
    if kind is None:
        return None
    word = tokens[kind].word
    name = _name(tokens, skip(tokens, "IF NOT EXISTS", kind + 1))
    if word == "SYNONYM" and (target := find(tokens, "FOR")):
        source = tokens[target + 1 :]
        same = name_at(source, 0).rpartition(".")[2] == name_at(name, 0)
        return [] if same else [sql("CREATE VIEW % AS SELECT * FROM %", name, source)]
    if word == "STREAM" and (on := find(tokens, "ON EXTERNAL|DYNAMIC? TABLE|VIEW")):
        source = _name(tokens, skip(tokens, "ON EXTERNAL|DYNAMIC? _", on))
        return [sql(f"CREATE VIEW % AS SELECT * , {_STREAM_COLUMNS} FROM %", name, source)]
    if word == "TABLE" and match(tokens, "AS <name> WITH|ENGINE|$", kind + 1 + len(name)):
        plain = plain_create(tokens, dialect)  # a copy of a table, in Teradata and ClickHouse
        return [plain] if plain else None
    if word == "INDEX" and tokens[1].word == "UNIQUE":
        return _unique_index(tokens)
    if word in ("SCHEMA", "DATABASE") and find(tokens, "CLONE"):
        raise NotFollowed(UNSUPPORTED, f"the tables of a cloned {word.lower()} are not followed")
    if word == "FLOW" and (body := find(tokens, "AS INSERT|AUTO|APPLY")):
        return rewrite(tokens[body + 1 :], dialect) or [tokens[body + 1 :]]
    if word in ("MODEL", "DICTIONARY", "FLOW"):
        raise NotFollowed(UNSUPPORTED, f"CREATE {word} is not followed")
    return None


def _unique_index(tokens: Tokens) -> Rewritten:
    on, opening = find(tokens, "ON"), find(tokens, "(")
    if on is None or opening is None:
        return None
    columns = items(inside(tokens, opening))
    # An index on some rows, or on an expression, gives no key.
    if find(tokens, "WHERE") or not all(match(column, "_ <name>* $") for column in columns):
        return []
    table = _name(tokens, skip(tokens, "ON ONLY?", on))
    return [sql("CREATE UNIQUE INDEX i ON % ( % )", table, listed([c[:1] for c in columns]))]


def _delete(tokens: Tokens, dialect: str) -> Rewritten:
    plain = find(tokens, "FROM") is not None or match(tokens, "DELETE TOP")
    return None if plain else [sql("DELETE FROM %", tokens[1:])]


def _drop(tokens: Tokens, dialect: str) -> Rewritten:
    kind = object_index(tokens)
    if (
        kind is None
        or not match(tokens, "TABLE|VIEW", kind)
        or match(tokens, "DROP TABLE FUNCTION")
    ):
        return None
    start = skip(tokens, "IF EXISTS", kind + 1)
    names = [_name(item, 0) for item in items(tokens[start:])]
    return [sql("DROP % %", tokens[kind:start], name) for name in names]


def _rename(tokens: Tokens, dialect: str) -> Rewritten:
    if match(tokens, "RENAME USER|DATABASE _ TO"):
        return []
    renames = []
    for item in items(tokens[skip(tokens, "RENAME TABLE|TABLES|VIEW|OBJECT? ::?") :]):
        if not (end := match(item, "<name> TO|AS")):
            return None
        renames.append(sql("ALTER TABLE % RENAME TO %", item[: end - 1], _name(item, end)))
    return renames


def _exchange(tokens: Tokens, dialect: str) -> Rewritten:
    if end := match(tokens, "EXCHANGE TABLES <name> AND"):
        return [sql("ALTER TABLE % SWAP WITH %", _name(tokens, 2), _name(tokens, end))]
    return None


def _execute(tokens: Tokens, dialect: str) -> Rewritten:
    if not name_at(tokens, skip(tokens, "EXEC|EXECUTE?")).endswith("sp_rename"):
        return None
    texts = [index for index, token in enumerate(tokens) if token.kind is Kind.STRING]
    kind = string_value(tokens[texts[2]]).upper() if len(texts) > 2 else "OBJECT"
    if len(texts) < 2:
        raise NotFollowed(UNSUPPORTED, "sp_rename is given names that are not spelled out")
    old, new = (_within(tokens, index, dialect) for index in texts[:2])
    if kind == "COLUMN":
        return [sql("ALTER TABLE % RENAME COLUMN % TO %", old[:-2], old[-1:], new)]
    return [sql("ALTER TABLE % RENAME TO %", old, new)] if kind == "OBJECT" else []


def _replace(tokens: Tokens, dialect: str) -> Rewritten:
    if match(tokens, "REPLACE RECURSIVE? VIEW|TABLE <name>"):
        return [sql("CREATE OR %", tokens)]
    return [sql("INSERT INTO %", tokens[skip(tokens, "_ LOW_PRIORITY|DELAYED? INTO?") :])]


def _set(tokens: Tokens, dialect: str) -> Rewritten:
    start = skip(tokens, "SET SESSION|LOCAL? _ TO|=?")
    kind = "CATALOG" if at(tokens, 1).word == "CATALOG" else "SCHEMA"
    for item in items(tokens[start:]):
        names = items(_within(item, 0, dialect)) if item[0].kind is Kind.STRING else [item]
        for name in names:
            if name_at(name, 0) not in _SYSTEM_SCHEMAS:
                return [sql(f"USE {kind} %", name)]
    return []


def _use(tokens: Tokens, dialect: str) -> Rewritten:
    if match(tokens, "DATABASE <name> $"):  # Teradata
        return [sql("USE %", tokens[1:])]
    return [sql("USE SCHEMA %", tokens[2:])] if match(tokens, "USE NAMESPACE _") else None


def _bulk_load(tokens: Tokens, dialect: str) -> Rewritten:
    if end := match(tokens, "BULK INSERT") or match(tokens, "IMPORT INTO"):
        return _load(_name(tokens, end))
    if match(tokens, "IMPORT FOREIGN|DATABASE"):
        return []
    if match(tokens, "LOAD DATA|XML") and (into := find(tokens, "INTO|OVERWRITE")):
        return _load(_name(tokens, skip(tokens, "OVERWRITE? INTO? TEMP? TABLE?", into)))
    return None


def _export(tokens: Tokens, dialect: str) -> Rewritten:
    if match(tokens, "UNLOAD ( <text> )"):
        return [_within(tokens, 2, dialect)]
    if match(tokens, "UNLOAD ("):
        return [inside(tokens, 1)]
    if match(tokens, "EXPORT DATA") and (query := find(tokens, "AS")):
        return [tokens[query + 1 :]]
    return [] if match(tokens, "EXPORT DATABASE|MODEL|TABLE") else None


def _apply_changes(tokens: Tokens, dialect: str) -> Rewritten:
    if not (end := match(tokens, "APPLY|AUTO CHANGES|CDC INTO <name> FROM")):
        return None
    source = _name(tokens, skip(tokens, "STREAM (?", end))
    outputs = sql("*")
    if columns := find(tokens, "COLUMNS"):
        outputs = tokens[columns + 1 : find(tokens, "STORED|TRACK", columns)]
    return [sql("INSERT INTO % BY NAME SELECT % FROM %", _name(tokens, 3), outputs, source)]


def _locking(tokens: Tokens, dialect: str) -> Rewritten:
    statement = find(tokens, "SELECT|SEL|INSERT|UPDATE|DELETE|MERGE|WITH")
    return [tokens[statement:]] if statement and family(dialect) == "teradata" else None


def _prepare(tokens: Tokens, dialect: str) -> Rewritten:
    end = match(tokens, "PREPARE _ ()? AS")
    return [tokens[end:]] if end else []


def _update(tokens: Tokens, dialect: str) -> Rewritten:
    """In Teradata's `UPDATE t FROM u SET`, sqlglot takes SET for an alias unless there is one."""
    sets = find(tokens, "SET") if match(tokens, "UPDATE <name> FROM") else None
    if not (sets and any(match(tokens, "FROM|, <name> SET", index) for index in range(sets))):
        return None
    return [sql("% AS % %", tokens[:sets], tokens[sets - 1 : sets], tokens[sets:])]


def _table(tokens: Tokens, dialect: str) -> Rewritten:
    return [sql("SELECT * FROM %", tokens[1:])]


_BY_FIRST_WORD: dict[str, Callable[[Tokens, str], Rewritten]] = {
    "ALTER": _alter,
    "APPLY": _apply_changes,
    "AUTO": _apply_changes,
    "BULK": _bulk_load,
    "CREATE": _create,
    "DATABASE": _use,
    "DELETE": _delete,
    "DROP": _drop,
    "EXCHANGE": _exchange,
    "EXEC": _execute,
    "EXECUTE": _execute,
    "EXPORT": _export,
    "IMPORT": _bulk_load,
    "LOAD": _bulk_load,
    "LOCK": _locking,
    "LOCKING": _locking,
    "PREPARE": _prepare,
    "RENAME": _rename,
    "REPLACE": _replace,
    "SET": _set,
    "SP_RENAME": _execute,
    "TABLE": _table,
    "UNLOAD": _export,
    "UPDATE": _update,
    "UPSERT": _replace,
    "USE": _use,
}


_HISTORY_OPTIONS = ("SYSTEM_VERSIONING", "DATA_DELETION")
_HAVE_ODD_NUMBERS = ("postgres", "trino", "athena", "sqlite")
_ODD_NUMBER = re.compile(r"\b(\d{1,30}(_\d{1,9}){1,9}|0X[\dA-F]{1,32})\b")


def _without_history_options(tokens: Tokens) -> Tokens:
    """Cut two lists of T-SQL options in which sqlglot loops for ever on a word it does not know."""
    for index in reversed(range(len(tokens))):
        if tokens[index].word in _HISTORY_OPTIONS:
            opening = skip(tokens, "_ =? ON?", index)
            tokens = tokens[:opening] + tokens[skip(tokens, "()", opening) :]
    return tokens


def _without_table_keyword(tokens: Tokens) -> Tokens:
    """Read Exasol's FROM TABLE orders as FROM orders."""
    return [t for i, t in enumerate(tokens) if not match(tokens, "FROM TABLE <name>", i - 1)]


def _without_streams(tokens: Tokens) -> Tokens:
    """Read Databricks' STREAM(orders) and STREAM orders as orders."""
    for index in reversed(range(len(tokens))):
        if tokens[index].word != "STREAM":
            continue
        if end := match(tokens, "FROM|JOIN STREAM ( <name> )", index - 1):
            tokens = sql("% % %", tokens[:index], tokens[index + 2 : end - 1], tokens[end:])
        elif match(tokens, "FROM|JOIN STREAM <name>", index - 1) and not match(
            tokens, "AS|WHERE|JOIN|LEFT|INNER|ON|GROUP|ORDER|LIMIT|UNION", index + 1
        ):
            tokens = tokens[:index] + tokens[index + 1 :]
    return tokens


def _with_plain_numbers(tokens: Tokens) -> Tokens:
    """Spell 1_000 as 1000, and 0x1F as 31."""
    return [
        token._replace(text=str(int(token.text, 16 if "X" in token.word else 10)))
        if token.kind is Kind.WORD and _ODD_NUMBER.fullmatch(token.word)
        else token
        for token in tokens
    ]


def may_hold_traps(text: str, dialect: str) -> bool:
    words = {"databricks": ("STREAM(", "STREAM "), "exasol": ("TABLE",)}.get(dialect, ())
    upper = text.upper()
    if dialect in _HAVE_ODD_NUMBERS and _ODD_NUMBER.search(upper):
        return True
    return any(word in upper for word in (*words, *_HISTORY_OPTIONS))


def without_traps(tokens: Tokens, dialect: str) -> Tokens:
    """Take out what sqlglot would misread rather than refuse."""
    if dialect == "databricks":
        tokens = _without_streams(tokens)
    elif dialect == "exasol":
        tokens = _without_table_keyword(tokens)
    elif dialect in _HAVE_ODD_NUMBERS:
        tokens = _with_plain_numbers(tokens)
    return _without_history_options(tokens)


def rewrite(tokens: Tokens, dialect: str) -> Rewritten:
    rewriter = _BY_FIRST_WORD.get(tokens[0].word)
    return rewriter(tokens, dialect) if rewriter else None
