"""Fills the `{slots}` of a rule's wording."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from sqlglot import Dialect, exp
from sqlglot.time import format_time

from .literals import in_quotes
from .phrases import Operand, Phrase, Piece, Shape, bracketed_list, joined, series
from .rules import SLOT, Captures, has_only
from .units import unit_name
from .values import number_text, unwrapped

_NODES_WORTH_REPEATING = 8


@dataclass(frozen=True)
class Slot:
    """The nodes that one `{name:style=option}` stands for."""

    nodes: list[exp.Expr]
    option: str
    dialect: str

    @property
    def node(self) -> exp.Expr:
        return self.nodes[0]


def fill(
    wording: str, captures: Captures, dialect: str, shape: Shape | None, is_test: bool
) -> Phrase | None:
    """`wording` with its slots filled, or None when a slot has no words for its node."""
    pieces: list[Piece] = []
    end = 0
    for slot in SLOT.finditer(wording):
        pieces.append(wording[end : slot.start()])
        end = slot.end()
        # In "the sum of x as a date", the date could be x or the sum.
        leads = slot.start() == 0 and not is_test and not wording.startswith(",", end)
        nodes = [node for name in slot[1].split("+") for node in captures[name]]
        style = STYLES[slot[2] or ("tight" if leads else "operand")]
        filled = style(Slot(nodes, slot[3] or "", dialect))
        if filled is None:
            return None
        pieces += filled
    return Phrase(shape or _shape_of(wording, is_test), [*pieces, wording[end:]])


@cache
def _shape_of(wording: str, is_test: bool) -> Shape:
    outline = re.sub(r" \([^()]*\)", "", SLOT.sub("@", wording))
    if is_test:
        return Shape.WORDY_TEST if re.search(r",| and |(?<! at) or ", outline) else Shape.TEST
    if "," in outline or ":values}" in wording:
        return Shape.CLAUSE
    if "@" not in outline:
        return Shape.ATOM
    prefixed = re.fullmatch("the [^@]*@", outline) and re.search(r"\{\w+\}$", wording)
    return Shape.PREFIXED if prefixed else Shape.OPERATION


def is_short(node: exp.Expr) -> bool:
    """Whether `node` can be said twice. Repeating long ones doubles a sentence at each level."""
    inner = node.walk(prune=lambda part: isinstance(part, exp.Column | exp.DataType))
    parts = list(islice((p for p in inner if type(p) is not exp.Paren), _NODES_WORTH_REPEATING + 1))
    wordy = (exp.Window, exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Query, exp.Anonymous)
    return len(parts) <= _NODES_WORTH_REPEATING and not any(isinstance(p, wordy) for p in parts)


def counted(number: exp.Expr, noun: str, plural: str = "") -> list[Piece]:
    """1 row, 2 rows, [n] rows"""
    one = number_text(number) in ("1", "-1")
    return [Operand(number, Shape.ATOM), f" {noun}" if one else f" {plural or noun + 's'}"]


def ordering(keys: Sequence[exp.Expr]) -> list[Piece] | None:
    """ordered by a ascending (no value last), then by b descending (no value first)"""
    worded: list[list[Piece]] = []
    for key in keys:
        if not isinstance(key, exp.Ordered) or not has_only(key, "this", "desc", "nulls_first"):
            return None
        direction = "descending" if key.args.get("desc") else "ascending"
        place = "first" if key.args.get("nulls_first") else "last"
        worded.append([Operand(key.this), f" {direction} (no value {place})"])
    return ["ordered by ", *joined(worded, ", then by ")]


def _bare(shapes: Shape) -> Callable[[Slot], list[Piece]]:
    return lambda slot: [Operand(slot.node, shapes)]


def _again(slot: Slot) -> list[Piece]:
    return [Operand(slot.node)] if is_short(slot.node) else [slot.option]


def _chain(slot: Slot) -> list[Piece]:
    first, *rest = slot.nodes
    operands = [
        Operand(first, Shape.ATOM | Shape.FOLLOWED),
        *(Operand(n, Shape.ATOM) for n in rest),
    ]
    return joined(([operand] for operand in operands), " followed by ")


def _separated(slot: Slot) -> list[Piece]:
    separator, *items = slot.nodes
    return [*bracketed_list(items), " joined with ", Operand(separator), " between them"]


def _values(slot: Slot) -> list[Piece] | None:
    """What an aggregate collects, with its DISTINCT and ORDER BY."""
    node = slot.node
    order: list[Piece] = []
    if isinstance(node, exp.Order):
        keys = ordering(node.expressions)
        if keys is None or not node.this or not has_only(node, "this", "expressions"):
            return None
        node, order = node.this, [", ", *keys]
    if isinstance(node, exp.Distinct) and has_only(node, "expressions"):
        return ["the distinct values of ", *series(node.expressions), *order]
    if isinstance(node, exp.Distinct | exp.Limit | exp.HavingMax | exp.Star):
        return None
    return ["the values of ", Operand(node), *order]


def _unit(slot: Slot) -> list[Piece] | None:
    name = unit_name(slot.node, plural=slot.option == "plural")
    return [name] if name else None


def _span(slot: Slot) -> list[Piece] | None:
    """3 days, or ([n] days)"""
    amount, unit = slot.nodes
    singular, plural = unit_name(unit), unit_name(unit, plural=True)
    if not singular or not plural:
        return None
    if (number := written_amount(amount)) is not None:
        number = number.lstrip("-") if slot.option == "unsigned" else number
        return [f"{number} {singular if number in ('1', '-1') else plural}"]
    words = counted(amount, singular, plural)
    return words if slot.option == "bare" else ["(", *words, ")"]


def written_amount(node: exp.Expr) -> str | None:
    """The number that an interval's amount writes out. Parsers turn it into text."""
    node = unwrapped(node)
    text = node.name if node.is_string else number_text(node)
    return text if text and re.fullmatch(r"-?\d+(\.\d+)?", text) else None


def _format(slot: Slot) -> list[Piece] | None:
    """A date format as it was written: the parser has turned it into strftime's codes."""
    if not slot.node.is_string:
        return [Operand(slot.node)]
    dialect = Dialect.get_or_raise(slot.dialect)
    text = format_time(slot.node.name, dialect.INVERSE_TIME_MAPPING, dialect.INVERSE_TIME_TRIE)
    return [in_quotes(text)] if text and text.isprintable() else None


def _like(slot: Slot) -> list[Piece]:
    signs = {"%": "% is any text", "_": "_ is any one character"}
    text = slot.node.name if slot.node.is_string else ""
    like = slot.node.parent
    escaped = "\\" in text or (like is not None and isinstance(like.parent, exp.Escape))
    legend = [] if escaped else [words for sign, words in signs.items() if sign in text]
    return [Operand(slot.node), f" ({', '.join(legend)})" if legend else ""]


def _path(slot: Slot) -> list[Piece] | None:
    if not isinstance(slot.node, exp.JSONPath):
        return [Operand(slot.node)]
    steps: list[str] = []
    for step in slot.node.expressions:
        key = step.this
        if isinstance(step, exp.JSONPathKey) and isinstance(key, str) and key.isprintable():
            steps.append(in_quotes(key))
        elif isinstance(step, exp.JSONPathSubscript) and isinstance(key, int) and key >= 0:
            steps.append(f"element {key + 1}")
        elif not isinstance(step, exp.JSONPathRoot):
            return None
    return [" then ".join(steps) or "the top"] if has_only(slot.node, "expressions") else None


def _any(slot: Slot) -> list[Piece] | None:
    """The list in `LIKE ANY (a, b)`."""
    listed = unwrapped(slot.node.this) if isinstance(slot.node, exp.Any) else None
    return bracketed_list(listed.expressions) if isinstance(listed, exp.Tuple | exp.Array) else None


def _query(slot: Slot) -> list[Piece] | None:
    return [Operand(slot.node)] if isinstance(slot.node, exp.Query) else None


STYLES: dict[str, Callable[[Slot], list[Piece] | None]] = {
    "operand": _bare(Shape.OPERAND),
    "tight": _bare(Shape.ATOM),
    "loose": _bare(Shape.COMMA_FREE),
    "whole": _bare(Shape.VALUES),
    "plus": _bare(Shape.ATOM | Shape.PLUS),
    "times": _bare(Shape.ATOM | Shape.TIMES),
    "test": _bare(Shape.TESTS),
    "inner_test": _bare(Shape.TEST),
    "and": _bare(Shape.TEST | Shape.AND),
    "or": _bare(Shape.TEST | Shape.OR),
    "again": _again,
    "any": _any,
    "chain": _chain,
    "count": lambda slot: counted(slot.node, slot.option),
    "format": _format,
    "like": _like,
    "list": lambda slot: bracketed_list(slot.nodes),
    "path": _path,
    "query": _query,
    "separated": _separated,
    "span": _span,
    "unit": _unit,
    "values": _values,
    "where": lambda slot: [Operand(slot.node.this, Shape.TESTS)],
}
