"""The text of a template, as its interpolations and its `if` and `for` directives."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARKUP = re.compile(r"(\$\$\{|%%\{)|([$%])\{(~?)((?:[^{}]|\{[^{}]*\})*?)(~?)\}")


class Piece(NamedTuple):
    # text, value, if or for.
    kind: str
    # The text, the expression, or what follows the keyword.
    code: str
    body: tuple["Piece", ...] = ()
    otherwise: tuple["Piece", ...] = ()


def pieces(text: str) -> tuple[Piece, ...]:
    """Raise ValueError if the directives do not pair up."""
    return _until(_tokens(text), ("",))[0]


def _tokens(text: str) -> Iterator[Piece]:
    at, strips = 0, False
    for found in _MARKUP.finditer(text):
        escaped, sign, before, code, after = found.groups()
        plain = text[at : found.start()]
        plain = plain.lstrip() if strips else plain
        yield Piece("text", plain.rstrip() if before else plain)
        if escaped or sign == "$":
            yield Piece("text", escaped[1:]) if escaped else Piece("value", code)
        else:
            keyword, *rest = code.split(maxsplit=1)
            yield Piece(keyword, "".join(rest))
        at, strips = found.end(), bool(after)
    yield Piece("text", text[at:].lstrip() if strips else text[at:])
    yield Piece("", "")


def _until(tokens: Iterator[Piece], ends: tuple[str, ...]) -> tuple[tuple[Piece, ...], str]:
    found: list[Piece] = []
    for token in tokens:
        if token.kind in ends:
            return tuple(found), token.kind
        if token.kind in ("if", "for"):
            body, end = _until(tokens, ("else", "endif") if token.kind == "if" else ("endfor",))
            otherwise = _until(tokens, ("endif",))[0] if end == "else" else ()
            token = Piece(token.kind, token.code, body, otherwise)
        elif token.kind not in ("text", "value"):
            break
        found.append(token)
    raise ValueError("a directive is not closed")
