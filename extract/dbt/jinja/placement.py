"""Writes each unknown call in the form that its place in the SQL needs."""

import re

from ...inputs import UNKNOWN_MACRO
from .templates import Piece
from .unknown import END, START

_TOKEN = re.compile(
    rf"(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|{START}[^{START}{END}]*{END}"
    r"""|'[^']*'|"[^"]*"|`[^`]*`|\w+|::|\S""",
    re.DOTALL,
)
_UNKNOWN = f"{UNKNOWN_MACRO}query()"
_HOLE = re.compile(
    r"--[^\n]*|'[^']*'"
    r"|(?P<query>\b(?:as|from|join)\s*\((?=\s*\)))"
    r"|(?P<case>\bcase(?=\s+(?:else|end)\b))"
    r"|(?P<value>(?:,|\bselect)(?=\s*(?:,|as\s+(?!struct|value)))"
    r"|\b(?:select(?=\s+from\b)|in\s*\((?=\s*\))))",
    re.IGNORECASE,
)
_FILLERS = {
    "query": f"select * from {_UNKNOWN}",
    "case": f" when {_UNKNOWN} then null",
    "value": f" {_UNKNOWN}",
}
_SET_OPERATORS = {"union", "intersect", "except"}
_BEFORE_OPERAND = {
    *("select", "distinct", "all", "where", "having", "qualify", "on", "by", "and", "or", "not"),
    *("case", "when", "then", "else", "in", "is", "like", "ilike", "between", "from", "join"),
    *("limit", "interval", "zone"),
    *"(,=<>+-*/%|&[^~:",
}
_AFTER_SELECT_ITEM = {",", "from", "as", ")", "end", "and", "or", "is", "in", "not", "over"}
_AFTER_SELECT_ITEM |= {"like", "ilike", "between", "at", "filter", "union"}


def place_unknown_calls(pieces: list[Piece]) -> list[Piece] | None:
    """Return the pieces as plain SQL, or None when an unknown call is the whole query."""
    sql = "".join(piece.text for piece in pieces)
    if START not in sql:
        return pieces
    tokens = [token for token in _TOKEN.finditer(sql) if not token["comment"]]
    if all(token[0][0] in (START, ";") for token in tokens) and tokens:
        return None
    texts = [token[0] for token in tokens]
    before = ["", "", ""]
    forms = {}
    for at, token in enumerate(tokens):
        text = token[0]
        if text[0] == START and len(text) > 1:
            after = [following.lower() for following in texts[at + 1 : at + 3]] + ["", ""]
            text = forms[token.start()] = _form(text[1:-1], before, after)
            before += [")"] if text else []
        else:
            before.append(text.lower())
    placed, offset = [], 0
    for piece in pieces:
        text = re.sub(
            f"{START}([^{START}{END}]*){END}",
            # One that has no form is inside a string or a comment.
            lambda call, at=offset: forms.get(at + call.start(), call[1].partition("(")[0]),  # type: ignore[misc]
            piece.text,
        )
        placed.append(piece._replace(text=text.replace(START, "").replace(END, "")))
        offset += len(piece.text)
    return placed


def fill_empty_loops(sql: str) -> str:
    """Mend the holes that a loop over the rows of a query that was not run leaves in SQL."""
    return _HOLE.sub(lambda hole: hole[0] + _FILLERS.get(hole.lastgroup or "", ""), sql)


def _form(call: str, before: list[str], after: list[str]) -> str:
    previous, following = before[-1], after[0]
    name = call.partition("(")[0]
    ends_query = following in ("", ")", ";", *_SET_OPERATORS)
    follows_operator = previous in _SET_OPERATORS or (
        previous in ("all", "distinct") and before[-2] in _SET_OPERATORS
    )
    opens_query = previous == "(" and before[-2] in ("as", "from", "join")
    if ends_query and (follows_operator or opens_query or not previous):
        return f"select * from {name}()"
    if previous in ("from", "join") and before[-2] != "distinct" and before[-3] != "(":
        return f"{name}()"
    if previous == "with" or (previous == "," and after[1] != "as" and following == "select"):
        return f"{name} as (select 1)" + ("" if following in (",", "select") else ",")
    if previous in ("as", "::", ".") or following == ".":
        return name
    if previous not in _BEFORE_OPERAND or opens_query or follows_operator:
        return ""  # A clause, or further items that bring their own commas.
    if previous == "*" and before[-2] in ("select", ",", "."):
        return ""
    # A macro that ends in a comma comes straight before the next item.
    is_item = previous in (",", "select") and following not in _AFTER_SELECT_ITEM
    if is_item and following[:1].isalpha() and after[1] in ("as", ".", "("):
        return f"{call},"
    return call
