"""SQLMesh's model and audit files, said as plain SQL."""

from ...inputs import UNKNOWN_MACRO
from .boundaries import semicolon
from .lexer import lex
from .placeholders import readable
from .results import TEMPLATE, Unparsed
from .tokens import Kind, Tokens, at, inside, items, match, sql
from .variables import is_query


def is_sqlmesh(tokens: Tokens) -> bool:
    return bool(match(tokens, "MODEL|AUDIT ( _"))


def plain_script(text: str, dialect: str) -> tuple[Tokens, list[Unparsed]]:
    """Return the file with its query as a CREATE of the model, and the macros that it calls."""
    tokens = lex(text.replace("@{", "{"), dialect)[0]
    plain: Tokens = []
    gaps: list[Unparsed] = []
    header = tokens[:1]
    start = 0
    while start < len(tokens):
        end = semicolon(tokens, start)
        statement, start = tokens[start:end], end + 1
        if is_sqlmesh(statement):
            header = statement
        elif not (is_query(statement) and header[0].word == "AUDIT"):
            plain += sql("% ;", _plain_statement(statement, header, gaps))
    return plain, gaps


def _setting(header: Tokens, key: str) -> Tokens:
    return next((item[1:] for item in items(inside(header, 1)) if item[0].word == key), [])


def _plain_statement(statement: Tokens, header: Tokens, gaps: list[Unparsed]) -> Tokens:
    name = _filled(_setting(header, "NAME")) if is_query(statement) else []
    target = "".join(token.text.strip('"`') for token in name).lower()
    for index, token in enumerate(statement):
        if token.word[:1] == "@" and at(statement, index + 1).word == "(":
            reason = f"the SQLMesh macro {token.text} is not expanded"
            gaps.append(Unparsed(token.line, TEMPLATE, reason, target))
    if at(statement, 0).word[:1] == "@":
        return []
    if not name:
        return _filled(statement)
    kind = "VIEW" if at(_setting(header, "KIND"), 0).word in ("", "VIEW", "EMBEDDED") else "TABLE"
    unplaced = [token._replace(line=0) for token in name]
    return sql(f"CREATE {kind} % AS %", unplaced, _filled(statement))


def _filled(tokens: Tokens) -> Tokens:
    """Make a placeholder of each `@name`, and a plain call of each macro."""
    filled: Tokens = []
    for index, token in enumerate(tokens):
        following = at(tokens, index + 1)
        if token.kind is Kind.WORD and token.word[0] == "@" and following.word == "(":
            token = token._replace(text=f"{UNKNOWN_MACRO}{token.text[1:]}", word="MACRO_CALL")
        elif token.kind is Kind.WORD and token.word[0] == "@":
            token = token._replace(kind=Kind.PLACEHOLDER, text=readable(token.text), word="")
        filled.append(token)
    return filled
