"""What wordings are made of, and which of them need brackets where."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Flag, auto

from sqlglot import exp

from ..formula import Leaf


class Shape(Flag):
    """How tightly a wording holds together. A place in a sentence accepts some shapes bare."""

    ATOM = auto()  # [amount], 100, the current date
    PREFIXED = auto()  # the sum of x
    PLUS = auto()  # a plus b minus c
    TIMES = auto()  # a times b times c
    FOLLOWED = auto()  # a followed by b
    OPERATION = auto()  # a divided by b
    CLAUSE = auto()  # a if c, else b: it has a comma of its own
    TEST = auto()  # a is 1
    WORDY_TEST = auto()  # a is between 1 and 2: it has an "and" or an "or" of its own
    AND = auto()
    OR = auto()

    OPERAND = ATOM | PREFIXED
    COMMA_FREE = OPERAND | PLUS | TIMES | FOLLOWED | OPERATION
    VALUES = COMMA_FREE | CLAUSE
    TESTS = TEST | WORDY_TEST | AND | OR


@dataclass(frozen=True)
class Operand:
    """A node still to be worded, in brackets unless its shape is one of `bare`.

    The place wants a test when `bare` holds shapes of tests, and a value otherwise.
    """

    node: exp.Expr
    bare: Shape = Shape.OPERAND


@dataclass(frozen=True)
class Quoted:
    """A node that is shown as SQL."""

    node: exp.Expr


Piece = str | Operand | Quoted | Leaf


@dataclass(frozen=True)
class Phrase:
    """The wording of one node, with its operands left open."""

    shape: Shape
    pieces: list[Piece]


def joined(items: Iterable[list[Piece]], separator: str, last: str | None = None) -> list[Piece]:
    """`items` with `separator` between them, or `last` before the final one."""
    pieces: list[Piece] = []
    listed = list(items)
    for position, item in enumerate(listed):
        if position:
            pieces.append(last if last and position == len(listed) - 1 else separator)
        pieces += item
    return pieces


def series(nodes: Iterable[exp.Expr], bare: Shape = Shape.OPERAND) -> list[Piece]:
    """a, b and c"""
    return joined(([Operand(node, bare)] for node in nodes), ", ", " and ")


def bracketed_list(nodes: Iterable[exp.Expr]) -> list[Piece]:
    """(a, b, c)"""
    return ["(", *joined(([Operand(node, Shape.COMMA_FREE)] for node in nodes), ", "), ")"]


def ordinal(number: int) -> str:
    """first, second, ... tenth, 11th, ... 21st"""
    if 1 <= number <= len(_ORDINALS):
        return _ORDINALS[number - 1]
    teen = number % 100 in (11, 12, 13)
    return f"{number}{'th' if teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


_ORDINALS = (
    *("first", "second", "third", "fourth", "fifth"),
    *("sixth", "seventh", "eighth", "ninth", "tenth"),
)
