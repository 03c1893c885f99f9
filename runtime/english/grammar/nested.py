"""Arrays, structs and JSON."""

from __future__ import annotations

from sqlglot import exp

from ...formula import leaf_of
from ..phrases import Operand, Phrase, Shape, ordinal
from ..rules import EITHER, built, test, value
from ..values import unwrapped


def _element(node: exp.Expr, dialect: str) -> Phrase | None:
    """The parser has shifted a written index to count from 0, if it took `this` for an array."""
    index, *others = node.expressions
    if others or not isinstance(index, exp.Literal):
        return None
    array = unwrapped(node.this)
    if index.is_string:
        return Phrase(Shape.PREFIXED, ["the entry ", Operand(index), " of ", Operand(array)])
    leaf = leaf_of(array)
    is_map = leaf is not None and leaf.type.upper().startswith("MAP")
    if is_map or not index.is_int or (node.this.type and not node.this.is_type("array", "unknown")):
        return None
    position = int(index.name) + 1 - (node.args.get("offset") or 0)
    if position < 1:
        return None
    lenient = " (no value when there is none)" if node.args.get("safe") else ""
    return Phrase(Shape.PREFIXED, [f"the {ordinal(position)} element{lenient} of ", Operand(array)])


def _field(node: exp.Expr, dialect: str) -> Phrase | None:
    if isinstance(node.this, exp.Identifier) or not isinstance(node.expression, exp.Identifier):
        return None  # A function called by its schema's name
    name = Operand(exp.Literal.string(node.expression.name))
    return Phrase(Shape.PREFIXED, ["the field ", name, " of ", Operand(node.this)])


RULES = (
    built(exp.Bracket, _element, "this", "expressions", "offset", "safe"),
    built(exp.Dot, _field, "this", "expression"),
    value(exp.Array, "the list {expressions:list}"),
    value(exp.Array, "an empty list"),
    value(exp.Explode, "an element of {this}"),
    value(exp.ArraySize, "the number of elements of {this}"),
    value("ARRAY_SIZE(a, 1)", "the number of elements of {a}"),
    value(exp.ArrayToString, "the elements of {this}, joined with {expression} between them"),
    value(
        exp.ArrayToString,
        "the elements of {this}, joined with {expression} between them,"
        " taking no value as empty text",
        null_is_empty=True,
        null_delim_is_null=True,
    ),
    test(
        exp.ArrayContains,
        "the list {this} includes {expression}",
        ensure_variant=EITHER,
        check_null=EITHER,
    ),
    value(exp.ParseJSON, "{this} read as JSON", is_literal=EITHER),
    value(exp.ParseJSON, "{this} read as JSON, or no value when it is not JSON", safe=True),
    value(exp.JSONFormat, "{this} written as JSON"),
    value(exp.JSONExtract, "the JSON at {expression:path} in {this}"),
    value(exp.JSONBExtract, "the JSON at the path {expression} in {this}"),
    value(exp.JSONExtractScalar, "the text at {expression:path} in {this}"),
    value(
        exp.JSONExtractScalar, "the single value at {expression:path} in {this}", scalar_only=True
    ),
    value(exp.JSONBExtractScalar, "the text at the path {expression} in {this}"),
    value(exp.GetExtract, "the entry {expression} of {this}"),
)
