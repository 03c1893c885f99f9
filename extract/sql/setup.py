"""The parts of a script that shape its statements from outside them."""

import re

_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|[\w@]+|:=|\S)""", re.DOTALL)
_SETS = re.compile(r"(set|declare|let|call|exec(ute)?|use) |\S+ (\S+ )?:= ")
_DEFINES = re.compile(r"create (or replace )?(temp(orary)? )?(function|macro) ")
_CONTROLS = ("if", "elsif", "elseif", "while", "for")
_QUERIES = ("select", "with", "insert", "update", "delete", "merge", "create", "drop", "truncate")


def script_setup(text: str) -> list[str]:
    """Return a script's assignments, calls, conditions and functions, whatever their layout."""
    tokens = [t if t[0] == "'" else t.lower() for t in _TOKEN.findall(text) if t]
    found = []
    statement: list[str] = []
    for token in (*tokens, ";"):
        is_heading = bool(statement) and statement[0] in _CONTROLS
        # T-SQL needs no semicolon after an assignment, nor THEN after a condition.
        is_short = is_heading or statement[:1] in (["set"], ["declare"])
        starts_query = (
            is_short and token in _QUERIES and statement.count("(") == statement.count(")")
        )
        if (
            token not in (";", "go", "begin")
            and not starts_query
            and not (is_heading and token in ("then", "loop"))
        ):
            statement.append(token)
            continue
        written = " ".join(statement)
        if is_heading or _SETS.match(written) or _DEFINES.match(written):
            found.append(written)
        statement = [token] * starts_query
    return found
