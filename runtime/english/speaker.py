"""Turns nodes into text by the grammar, without recursion: a formula may be very deep."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from sqlglot import exp

from ..extraction import printing
from ..formula import Leaf, leaf_of
from .grammar import GRAMMAR
from .names import ColumnsOf, Names
from .phrases import Operand, Phrase, Piece, Quoted, Shape
from .rules import Rule
from .slots import fill
from .values import Kind, kind_of, unwrapped


class Speaker:
    """Words the trees of one explanation, whose columns share one set of names."""

    def __init__(
        self, trees: Iterable[exp.Expr], dialect: str, named: Iterable[Leaf], columns_of: ColumnsOf
    ) -> None:
        self._dialect = dialect
        self._dialects: dict[int, str] = {}
        self.verbatim: dict[str, None] = {}
        """What has been quoted as SQL so far, in order."""
        leaves = list(named)
        pending = [(tree, dialect) for tree in trees]
        while pending:
            node, inherited = pending.pop()
            if id(node) in self._dialects:
                continue
            own = self._dialects[id(node)] = node.meta_get("dialect", inherited) or ""
            if leaf := leaf_of(node):
                leaves.append(leaf)
            elif not isinstance(node, exp.Query):
                pending += ((child, own) for child in node.iter_expressions())
        self.names = Names(leaves, columns_of)

    def say(self, pieces: Sequence[Piece]) -> str:
        """The text of `pieces`, with every operand worded in its turn."""
        text: list[str] = []
        pending = list(reversed(pieces))
        while pending:
            piece = pending.pop()
            if isinstance(piece, str):
                text.append(piece)
            elif isinstance(piece, Leaf):
                text.append(self.names.use(piece))
            elif isinstance(piece, Quoted):
                text.append(self._quote(piece.node))
            else:
                pending += reversed(self._placed(piece))
        return "".join(text)

    def phrase(self, node: exp.Expr) -> Phrase:
        """The wording of `node` itself, with its operands left open."""
        node = unwrapped(node)
        if leaf := leaf_of(node):
            return Phrase(Shape.ATOM, [leaf])
        inner, nots = node, 0
        while isinstance(inner, exp.Not):
            inner, nots = unwrapped(inner.this), nots + 1
        nots += bool(inner.args.get("negate"))
        dialect = self._dialect_of(inner)
        for rule in _rules_by_class().get(type(inner), ()):
            captures = rule.match(inner, dialect) if rule.negated or not nots else None
            if captures is None:
                continue
            wording = rule.negated if rule.negated and nots % 2 else rule.wording
            if isinstance(wording, str):
                phrase = fill(wording, captures, dialect, rule.shape, rule.is_test)
            else:
                phrase = wording(inner, dialect)
            if phrase:
                return phrase
        if nots == 1 and (leaf_of(inner) or isinstance(inner, exp.Coalesce)):
            # NOT also takes numbers, and text in some dialects, so its SQL stays beside the words.
            return Phrase(Shape.TEST, [Operand(inner), " is false (", Quoted(node), ")"])
        if isinstance(node, exp.Predicate | exp.Not | exp.Connector):
            return Phrase(Shape.TEST, [Quoted(node), " holds"])
        return Phrase(Shape.ATOM, [Quoted(node)])

    def _placed(self, operand: Operand) -> list[Piece]:
        phrase = self.phrase(operand.node)
        if operand.bare & Shape.TESTS:
            if phrase.shape not in Shape.TESTS:
                return _as_test(unwrapped(operand.node))
        elif phrase.shape in Shape.TESTS:
            return ["(whether ", *phrase.pieces, ")"]
        return phrase.pieces if phrase.shape in operand.bare else ["(", *phrase.pieces, ")"]

    def _dialect_of(self, node: exp.Expr) -> str:
        return self._dialects.get(id(node), self._dialect)

    def _quote(self, node: exp.Expr) -> str:
        sql = printing.printed(node, printing.printer(self._dialect_of(node)))
        self.verbatim[sql] = None
        # As in Markdown, a fence is longer than any run of backticks inside it.
        longest = max(map(len, re.findall("`+", sql)), default=0)
        fence, gap = "`" * (longest + 1), " " if longest else ""
        return f"{fence}{gap}{sql}{gap}{fence}"


def _as_test(node: exp.Expr) -> list[Piece]:
    """A value where a test is expected."""
    if isinstance(node, exp.Boolean):
        return ["the test always holds" if node.this else "the test never holds"]
    is_number = kind_of(node) is Kind.NUMBER
    return [Operand(node), " has a value other than 0" if is_number else " is true"]


@cache
def _rules_by_class() -> dict[type[exp.Expr], list[Rule]]:
    rules: dict[type[exp.Expr], list[Rule]] = defaultdict(list)
    for rule in GRAMMAR:
        rules[type(rule.tree)].append(rule)
    return rules
