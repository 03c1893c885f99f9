"""Nodes that pick one of several values: CASE, IF, DECODE and the branches of a UNION."""

from __future__ import annotations

from sqlglot import exp

from ...formula import branches_of, unnested_of
from ..phrases import Operand, Phrase, Piece, Shape, joined
from ..slots import is_short
from ..values import is_constant, is_null, unwrapped

Arm = tuple[list[Piece], exp.Expr]


def case(node: exp.Expr, dialect: str) -> Phrase | None:
    """r1 if c1, else r2 if c2, else r3"""
    arms = [node] if isinstance(node, exp.If) else node.args["ifs"]
    otherwise = node.args.get("false" if isinstance(node, exp.If) else "default")
    if isinstance(node, exp.If) or not node.this:
        tests: list[Arm] = [([Operand(arm.this, Shape.TESTS)], arm.args["true"]) for arm in arms]
        return _first_that_holds([], tests, otherwise)
    if any(is_null(arm.this) for arm in arms):
        return None
    opening, subject = _subject(node.this)
    equalities = [(_equal(subject, arm.this), arm.args["true"]) for arm in arms]
    return _first_that_holds(opening, equalities, otherwise)


def decode(node: exp.Expr, dialect: str) -> Phrase | None:
    """Like a CASE, but NULL matches NULL."""
    compared, *rest = node.expressions
    opening, subject = _subject(compared)
    arms: list[Arm] = []
    for wanted, result in zip(rest[::2], rest[1::2], strict=False):
        test: list[Piece] = [subject, " is ", Operand(wanted)]
        if is_null(wanted):
            test = [subject, " has no value"]
        elif not is_constant(wanted):
            test = [subject, " is the same as ", Operand(wanted), " (no value counts as a value)"]
        arms.append((test, result))
    return _first_that_holds(opening, arms, rest[-1] if len(rest) % 2 else None)


def composed(node: exp.Expr, dialect: str) -> Phrase | None:
    """The nodes that composing a formula adds."""
    if (array := unnested_of(node)) is not None:
        return Phrase(Shape.PREFIXED, ["an element of ", Operand(array)])
    kind, nodes = _all_branches(node)
    which = "the other" if len(nodes) == 2 else "another"
    link = {"UNION": f" or, in {which} branch, ", "INTERSECT": f" and equally, in {which} branch, "}
    if kind not in link:
        return None
    return Phrase(Shape.CLAUSE, joined(([Operand(branch)] for branch in nodes), link[kind]))


def _all_branches(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    """The branches of a UNION of UNIONs are one list of alternatives."""
    kind, _ = branches_of(node) or ("", [])
    found, pending = [], [node]
    while pending:
        branch = unwrapped(pending.pop())
        if (inner := branches_of(branch)) and inner[0] == kind:
            pending += reversed(inner[1])
        else:
            found.append(branch)
    return kind, found


def _subject(node: exp.Expr) -> tuple[list[Piece], Piece]:
    """What opens a choice on the value of `node`, and what each arm then calls it."""
    return ([], Operand(node)) if is_short(node) else (["depending on ", Operand(node), ": "], "it")


def _equal(subject: Piece, wanted: exp.Expr) -> list[Piece]:
    if is_constant(wanted):
        return [subject, " is ", Operand(wanted)]
    return [subject, " and ", Operand(wanted), " both have values and are equal"]


def _first_that_holds(opening: list[Piece], arms: list[Arm], otherwise: exp.Expr | None) -> Phrase:
    pieces = list(opening)
    for test, result in arms:
        pieces += (Operand(result, Shape.COMMA_FREE), " if ", *test, ", else ")
    pieces.append(Operand(otherwise, Shape.COMMA_FREE) if otherwise else "no value")
    return Phrase(Shape.CLAUSE, pieces)
