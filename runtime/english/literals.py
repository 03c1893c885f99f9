"""Values that are written out."""

from __future__ import annotations

from itertools import groupby

from sqlglot import exp

from .phrases import Phrase, Piece, Shape, joined
from .values import number_text

_INVISIBLE = {"\n": "line break", "\t": "tab", "\r": "carriage return"}


def in_quotes(text: str) -> str:
    """`text` as SQL writes it, so that it cannot pass for the grammar's own words."""
    return "'" + text.replace("'", "''") + "'"


def literal(node: exp.Expr, dialect: str) -> Phrase | None:
    """A number, or text with its invisible characters spelled out."""
    if (number := number_text(node)) is not None:
        return Phrase(Shape.ATOM, [number])
    if isinstance(node, exp.Neg):
        return None
    runs: list[list[Piece]] = []
    for invisible, run in groupby(node.name, lambda sign: "" if sign.isprintable() else sign):
        text = "".join(run)
        runs.append([_spelled(invisible, len(text)) if invisible else in_quotes(text)])
    shape = Shape.FOLLOWED if len(runs) > 1 else Shape.ATOM
    return Phrase(shape, joined(runs, " followed by ") or ["''"])


def _spelled(character: str, count: int) -> str:
    name = _INVISIBLE.get(character, f"U+{ord(character):04X} character")
    return f"a {name}" if count == 1 else f"{count} {name}s"
