"""The headers of procedures, functions, triggers and tasks."""

from dataclasses import dataclass, field

from .boundaries import semicolon
from .tokens import (
    Kind,
    Token,
    Tokens,
    at,
    find,
    holds,
    inside,
    items,
    keywords,
    match,
    name_at,
    name_end,
    outermost,
    skip,
    sql,
    string_value,
    unwrapped,
)

_KINDS = keywords("PROCEDURE PROC FUNCTION TRIGGER PACKAGE TASK EVENT MACRO PIPE RULE ALERT")
_MODIFIERS = (
    "OR|REPLACE|ALTER|TEMP|TEMPORARY|SECURE|EDITIONABLE|NONEDITIONABLE|CONSTRAINT|AGGREGATE"
    "|EXTERNAL|PUBLIC|PRIVATE*"
)
_BODY_STARTS = keywords(
    "BEGIN DECLARE RETURN SELECT INSERT UPDATE DELETE MERGE WITH SET IF CALL REPLACE TRUNCATE"
)
_NEXT_STATEMENT = keywords("SELECT INSERT UPDATE DELETE MERGE CREATE ALTER DROP")
_SQL_LANGUAGES = ("", "sql", "plpgsql")
_NO_VALUE = keywords("VOID TRIGGER EVENT_TRIGGER")


@dataclass
class Routine:
    kind: str = ""
    name: str = ""
    line: int = 0
    parameters: list[str] = field(default_factory=list)
    language: str = ""
    returns_rows: bool = False
    returns_value: bool = False
    returns_trigger: bool = False
    columns: tuple[str, ...] = ()
    # T-SQL's RETURNS @rows TABLE (...), from the variable on.
    result_table: Tokens = field(default_factory=list)
    # The table that a trigger watches.
    subject: Tokens = field(default_factory=list)
    # The body, where it is given as a string.
    quoted_body: Token | None = None
    has_body: bool = False
    # The body is a list of statements in parentheses, as in a Teradata macro.
    listed_body: bool = False
    # The index at which the body starts or, if it is quoted or absent, the statement ends.
    end: int = 0

    @property
    def is_sql(self) -> bool:
        return self.language in _SQL_LANGUAGES


def _kind_index(tokens: Tokens, start: int) -> int | None:
    index = skip(tokens, _MODIFIERS, match(tokens, "CREATE|ALTER|REPLACE", start) or start)
    if match(tokens, "DEFINER =", index):
        return find(tokens, "PROCEDURE|FUNCTION|TRIGGER|EVENT", index)
    index += bool(match(tokens, "TABLE FUNCTION", index))
    if match(tokens, "TYPE BODY", index):
        return index
    return index if at(tokens, index).word in _KINDS else None


def _read_parameters(routine: Routine, parameters: Tokens) -> None:
    outputs = []
    for parameter in items(parameters):
        name = name_at(parameter, skip(parameter, "IN|OUT|INOUT|VARIADIC*"))
        routine.parameters.append(name)
        if parameter[0].word in ("OUT", "INOUT"):
            outputs.append(name)
    routine.columns = tuple(outputs)


def _read_result(routine: Routine, tokens: Tokens, index: int) -> None:
    """Read what follows RETURNS."""
    if match(tokens, "NULL ON", index):
        return
    if at(tokens, index).word[:1] == "@":
        routine.result_table = tokens[index : skip(tokens, "_ TABLE ()", index)]
    elif match(tokens, "TABLE (", index):
        routine.columns = tuple(name_at(column, 0) for column in items(inside(tokens, index + 1)))
    elif match(tokens, "TABLE <", index):
        fields = tokens[index + 2 : find(tokens, "AS|OPTIONS", index)]
        routine.columns = tuple(name_at(column, 0) for column in items(fields[:-1]))
    word = at(tokens, index).word
    routine.returns_rows |= word in ("TABLE", "SETOF") or bool(routine.result_table)
    routine.returns_value = word not in _NO_VALUE
    routine.returns_trigger = word == "TRIGGER"


def _body_start(routine: Routine, tokens: Tokens, index: int, kin: str) -> int | None:
    """Return where an unquoted body starts, if the token at `index` marks it."""
    word, before = tokens[index].word, tokens[index - 1].word
    if word in ("AS", "IS"):
        parameter_type = before[:1] == "@"
        aliased = routine.kind == "TRIGGER" and before in ("NEW", "OLD", "TABLE", "ROW")
        if parameter_type or aliased or before in ("EXECUTE", "EXEC"):
            return None
        return None if routine.kind in ("RULE", "ALERT") else index + 1
    if routine.kind in ("EVENT", "RULE", "ALERT"):
        return match(tokens, "DO|THEN ALSO|INSTEAD?", index) or None
    if routine.kind in ("TASK", "PIPE") or word not in _BODY_STARTS:
        return None
    if word in ("BEGIN", "DECLARE"):
        return index
    if routine.kind == "TRIGGER":
        return index if before == "ROW" else None
    if word == "RETURN":
        return None if kin == "oracle" else index
    return index if kin in ("mysql", "") and word != "WITH" and before != "CHARACTER" else None


def read_header(tokens: Tokens, start: int, kin: str) -> Routine | None:
    """Read the header of the routine that is defined at `start`, if one is."""
    index = _kind_index(tokens, start)
    if index is None or (tokens[start].word == "ALTER" and kin != "tsql"):
        return None
    routine = Routine(tokens[index].word, line=tokens[start].line)
    routine.returns_rows = at(tokens, index - 1).word == "TABLE"
    routine.returns_value = routine.kind in ("FUNCTION", "MACRO") and kin != "teradata"
    index = skip(tokens, "IF NOT EXISTS", skip(tokens, "BODY", index + 1))
    routine.name = name_at(tokens, index)
    index = name_end(tokens, index)
    if at(tokens, index).word == "(":
        _read_parameters(routine, inside(tokens, index))
    routine.end = index
    for place in outermost(tokens, index):
        word = tokens[place].word
        if routine.quoted_body and word in _NEXT_STATEMENT:  # the semicolon is missing
            routine.end = place
            break
        routine.end = place + 1
        if word == "RETURNS" and routine.kind == "FUNCTION":
            _read_result(routine, tokens, place + 1)
        elif word == "LANGUAGE":
            routine.language = string_value(at(tokens, place + 1)).strip('"').lower()
        elif word == "ON" and routine.kind == "TRIGGER" and not routine.subject:
            routine.subject = tokens[place + 1 : name_end(tokens, place + 1)]
        elif match(tokens, "AS <text>", place) and kin != "tsql":
            routine.quoted_body = tokens[place + 1]
        elif not routine.quoted_body and (body := _body_start(routine, tokens, place, kin)):
            routine.has_body, routine.end = True, body
            if match(tokens, "EXTERNAL|LANGUAGE", body):
                routine.language = "external"
            elif routine.kind == "MACRO" and match(tokens, "TABLE", body):
                routine.returns_rows, routine.end = True, body + 1
            elif match(tokens, "(", body) and (routine.kind == "RULE" or kin == "teradata"):
                routine.listed_body, routine.end = True, body + 1
            break
    routine.returns_value &= not routine.returns_rows
    return routine


def writes(tokens: Tokens) -> bool:
    return holds(tokens, ("INSERT", "UPDATE", "DELETE", "MERGE"))


def sole_value(routine: Routine, tokens: Tokens, start: int, kin: str) -> tuple[Tokens, int] | None:
    """Return the body at `start` as a query, and its end, if all it does is return one value."""
    begun = match(tokens, "BEGIN ATOMIC?", start)
    first = begun or start
    end = after = semicolon(tokens, first)
    if begun:
        end = find(tokens, "END", first) or end
        after = match(tokens, ";? END", end)
        if not after or not (match(tokens, "RETURN", first) or tokens[first - 1].word == "ATOMIC"):
            return None
        after = skip(tokens, "<name> ;|$", after)
    elif (
        kin in ("tsql", "oracle")
        or match(tokens, "DECLARE|<", first)
        or routine.language == "plpgsql"
        or at(tokens, first - 1).word == "IS"
    ):
        return None
    value = tokens[skip(tokens, "RETURN", first) : end]
    value = unwrapped(value[: find(value, "OPTIONS (")])
    if not value or writes(value) or (routine.quoted_body and not match(tokens, ";* $", after)):
        return None
    return value if match(value, "SELECT|WITH") else sql("SELECT %", value), after


def unused_parameters(routine: Routine, body: Tokens) -> list[str]:
    used = {name_at([token], 0) for token in body}
    return [
        name
        for number, name in enumerate(routine.parameters, 1)
        if used.isdisjoint((name, f"${number}")) and name not in routine.columns
    ]


def id_if_reading(routine: Routine, tokens: Tokens, start: int) -> str:
    """Return a scalar function's id if the body at `start` may read a table."""
    selects = False
    for index in range(start, len(tokens)):
        word = tokens[index].word
        if tokens[index].kind is Kind.BATCH or match(tokens, "CREATE OR|FUNCTION|PROCEDURE", index):
            break
        if word == "EXECUTE" or (word == "FROM" and selects):
            return f"{routine.name}()"
        selects = word == "SELECT" or (selects and word != ";")
    return ""
