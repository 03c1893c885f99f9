"""Simpler versions of a statement that did not parse, with the same lineage."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from .definitions import plain_create
from .families import family, grammar, in_quotes
from .tokens import (
    Kind,
    Tokens,
    at,
    find,
    group_end,
    holds,
    inside,
    items,
    listed,
    match,
    name_end,
    outermost,
    skip,
    sql,
    words,
)

_HINTS = (
    "NOLOCK|READUNCOMMITTED|READCOMMITTED|READPAST|TABLOCK|TABLOCKX|HOLDLOCK|UPDLOCK|ROWLOCK|XLOCK"
    "|PAGLOCK|SERIALIZABLE|NOEXPAND|FORCESEEK|FORCESCAN|SNAPSHOT|INDEX|KEEPIDENTITY"
)
_COLUMN_PHRASES = "TITLE|FORMAT|CASESPECIFIC|CS|UPPERCASE"
# Clauses that say how a statement runs, not what it reads or writes: a pattern, and what takes
# its place. Steps in front of `>` must be there and are kept.
_CLAUSES = (
    ("OPTION ()", ""),
    (f"WITH ( {_HINTS} {_HINTS}|,|=|()|<name>* )", ""),
    (f"( {_HINTS} )", ""),
    ("WITH > XMLNAMESPACES () ,", ""),
    ("WITH XMLNAMESPACES ()", ""),
    ("FROM > ::", ""),
    ("> =", ">="),
    ("< =", "<="),
    ("< >", "<>"),
    ("! =", "!="),
    ("SELECT > SQL_CACHE|SQL_NO_CACHE", ""),
    ("NULL|ERROR|EMPTY ON ERROR|EMPTY", ""),
    ("DEFAULT _ ON ERROR|EMPTY", ""),
    ("PARTITION () > IF NOT EXISTS", ""),
    ("DIRECTORY <text>? > USING _ OPTIONS? ()?", ""),
    ("FOR SYSTEM_TIME ALL", ""),
    ("INNER|LEFT|RIGHT|FULL|OUTER > LOOP|HASH|MERGE|REMOTE JOIN", "JOIN"),
    ("UPDATE|DELETE|INSERT|MERGE > TOP () PERCENT?", ""),
    ("INSERT|UPDATE|DELETE > LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE QUICK|IGNORE*", ""),
    ("UPDATE > OR REPLACE|IGNORE|ABORT|FAIL|ROLLBACK", ""),
    ("MERGE > WITH SCHEMA EVOLUTION", ""),
    ("OVERRIDING SYSTEM|USER VALUE", ""),
    ("WHERE CURRENT OF _", ""),
    ("LOG ERRORS ...", ""),
    ("LOCK IN SHARE MODE", ""),
    ("WITH UR|CS|RS|RR $", ""),
    ("WITH CASCADED|LOCAL? CHECK OPTION", ""),
    ("WITH READ ONLY", ""),
    ("FOR READ|FETCH ONLY", ""),
    ("FOR BROWSE", ""),
    ("FROM|JOIN|UPDATE|INTO|USING > ONLY", ""),
    ("ORDER > SIBLINGS", ""),
    ("OPERATOR ( PG_CATALOG . = )", "="),
    ("(|, > VARIADIC", ""),
    ("COLLATE <name>|<text>", ""),
    ("AT LOCAL", ""),
    (f"( {_COLUMN_PHRASES} <text>? ,? {_COLUMN_PHRASES}? <text>? )", ""),
    ("( NOT CASESPECIFIC|CS )", ""),
    ("LOCKING|LOCK ROW FOR? ACCESS|READ", ""),
    ("LOCKING|LOCK TABLE|VIEW? <name> FOR ACCESS|READ", ""),
    ("SEARCH DEPTH|BREADTH FIRST BY _ ,? SET _", ""),
    (", FROM", "FROM"),
)


@cache
def _clauses_by_first_word() -> dict[str, list[tuple[str, str, str]]]:
    clauses = defaultdict(list)
    for pattern, replacement in _CLAUSES:
        kept, _, cut = pattern.rpartition(" > ")
        for word in pattern.split()[0].split("|"):
            clauses[word].append((kept, cut, replacement))
    return dict(clauses)


def _without_clauses(tokens: Tokens) -> Tokens:
    kept: Tokens = []
    index = 0
    while index < len(tokens):
        for before, cut, replacement in _clauses_by_first_word().get(tokens[index].word, ()):
            start = skip(tokens, before, index)
            if (start > index or not before) and (end := match(tokens, cut, start)):
                kept += tokens[index:start] + words(replacement)
                index = end
                break
        else:
            kept.append(tokens[index])
            index += 1
    return kept


def _assignments(tokens: Tokens) -> Tokens:
    """Spell out `SET a += b`."""
    if (start := find(tokens, "SET")) is None:
        return tokens
    for index in reversed(list(outermost(tokens, start))):
        if tokens[index].word in ("SET", ",") and (
            end := match(tokens, "_ <name> +|-|*|/|%|&|^ =", index)
        ):
            column = tokens[index + 1 : end - 2]
            stop = find(tokens, ",|FROM|WHERE|OUTPUT|WHEN", end) or len(tokens)
            value = sql("= % % ( % )", column, tokens[end - 2 : end - 1], tokens[end:stop])
            tokens = tokens[: end - 2] + value + tokens[stop:]
    return tokens


def _insert_forms(tokens: Tokens) -> Tokens:
    if not match(tokens, "INSERT"):
        return tokens
    target = skip(tokens, "INSERT OVERWRITE? INTO? TABLE?")
    after = name_end(tokens, target)
    # PL/SQL and Teradata: a record, or values without the keyword.
    if end := match(tokens, "VALUES <name> ()? $", after):
        return sql("% ( % )", tokens[: after + 1], tokens[after + 1 : end])
    if match(tokens, "() $", after):
        return sql("% VALUES %", tokens[:after], tokens[after:])
    if at(tokens, values := skip(tokens, "()", after)).word == "VALUE":
        return sql("% VALUES %", tokens[:values], tokens[values + 1 :])
    if match(tokens, "FORMAT _", values):
        return sql("LOAD DATA INPATH '' INTO TABLE %", tokens[target:after])
    return tokens


def _before_conflict(tokens: Tokens) -> Tokens:
    """Close the query in front of ON CONFLICT, which would pass for a join's condition."""
    for index, token in enumerate(tokens if holds(tokens, ("CONFLICT",)) else ()):
        if token.word == "INSERT" and (conflict := find(tokens, "ON CONFLICT", index)):
            query = find(tokens, "SELECT|WITH", index)
            if query and query < conflict:
                return sql("% ( % ) %", tokens[:query], tokens[query:conflict], tokens[conflict:])
    return tokens


def _delete_forms(tokens: Tokens) -> Tokens:
    """Drop the first FROM of T-SQL's DELETE FROM a FROM a JOIN b."""
    start = find(tokens, "DELETE FROM <name> FROM")
    return tokens if start is None else tokens[: start + 1] + tokens[start + 2 :]


def _merge_forms(tokens: Tokens) -> Tokens:
    """Give the DELETE that Oracle puts after a MERGE's UPDATE a clause of its own."""
    delete = find(tokens, "DELETE WHERE") if match(tokens, "MERGE") else None
    if delete is None:
        return tokens
    end = find(tokens, "WHEN", delete) or len(tokens)
    parts = tokens[:delete], tokens[delete + 2 : end], tokens[end:]
    return sql("% WHEN MATCHED AND % THEN DELETE %", *parts)


def _bare_forms(tokens: Tokens) -> Tokens:
    """Cut a statement whose options are many, and say nothing of lineage, down to its table."""
    if match(tokens, "TRUNCATE"):
        names = items(tokens[skip(tokens, "TRUNCATE TABLE? IF? EXISTS?") :])
        return sql("TRUNCATE TABLE %", listed([name[: name_end(name, 0)] for name in names]))
    if end := match(tokens, "COPY INTO? <name> ()? FROM"):
        if match(tokens, "( SELECT", end):
            return tokens[: group_end(tokens, end)]
        return sql(
            "LOAD DATA INPATH '' INTO TABLE %",
            tokens[skip(tokens, "COPY INTO?") : skip(tokens, "COPY INTO? <name>")],
        )
    if match(tokens, "COPY INTO <name> $|FILE_FORMAT|PATTERN|FILES"):  # from the table's own stage
        return sql("LOAD DATA INPATH '' INTO TABLE %", tokens[2 : name_end(tokens, 2)])
    if match(tokens, "COPY () TO"):
        return inside(tokens, 1)
    if match(tokens, "COPY <name> ()? TO"):
        return sql("COPY % TO 'file'", tokens[1 : skip(tokens, "COPY <name> ()?")])
    return tokens


def _backticks(tokens: Tokens, dialect: str) -> Tokens:
    has_backticks = grammar(dialect).IDENTIFIER_START == "`"
    return [
        token._replace(text=in_quotes(token.text[1:-1], dialect))
        if token.kind is Kind.QUOTED and token.text[0] == "`" and not has_backticks
        else token
        for token in tokens
    ]


def _reserved_fields(tokens: Tokens, dialect: str) -> Tokens:
    """Quote the two keywords that the parser does not take for a name after a dot."""
    return [
        token._replace(kind=Kind.QUOTED, text=in_quotes(token.text, dialect))
        if token.word in ("SELECT", "NOT") and index and tokens[index - 1].text == "."
        else token
        for index, token in enumerate(tokens)
    ]


def repairs(tokens: Tokens, dialect: str) -> Iterator[Tokens]:
    """Yield ever simpler versions of a statement."""
    simpler = _without_clauses(tokens)
    for repair in (_assignments, _insert_forms, _delete_forms, _merge_forms, _before_conflict):
        simpler = repair(simpler)
    simpler = _reserved_fields(simpler, dialect)
    if family(dialect):
        simpler = _backticks(simpler, dialect)
    if simpler != tokens:
        yield simpler
    bare = plain_create(simpler, dialect) if match(simpler, "CREATE") else _bare_forms(simpler)
    if bare and bare != simpler:
        yield bare
