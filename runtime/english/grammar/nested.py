"""Arrays, structs and JSON."""

from __future__ import annotations

from sqlglot import exp

from ...formula import leaf_of
from ..phrases import Operand, Phrase, Piece, Shape, joined, ordinal
from ..rules import EITHER, Rule, built, test, value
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


def _record(node: exp.Expr, dialect: str) -> Phrase | None:
    fields: list[list[Piece]] = []
    for entry in node.expressions:
        if isinstance(entry, exp.PropertyEQ | exp.Alias):
            is_alias = isinstance(entry, exp.Alias)
            name, held = (entry.alias, entry.this) if is_alias else (entry.name, entry.expression)
            fields.append([Operand(exp.Literal.string(name)), ": ", Operand(held)])
        elif isinstance(entry, exp.Star):
            return None
        else:
            fields.append([Operand(entry)])
    return Phrase(Shape.PREFIXED, ["the record (", *joined(fields, ", "), ")"])


def _series(function: type[exp.Expr], opening: str) -> tuple[Rule, ...]:
    ends = opening + " from {start} to {end}"
    return (
        value(function, ends + " inclusive"),
        value(function, ends + " inclusive in steps of {step}"),
        value(function, ends + " (leaving out the end)", is_end_exclusive=True),
        value(function, ends + " (leaving out the end) in steps of {step}", is_end_exclusive=True),
    )


RULES = (
    built(exp.Struct, _record, "expressions"),
    *_series(exp.GenerateSeries, "the series"),
    *_series(exp.ExplodingGenerateSeries, "an element of the series"),
    *_series(exp.GenerateDateArray, "the series of dates"),
    *_series(exp.GenerateTimestampArray, "the series of timestamps"),
    value("ELEMENT_POSITION(a)", "the position of the row's element in {a}"),
    *(
        value(f"{json}_{function}(a)", wording)
        for json in ("JSON", "JSONB")
        for function, wording in (
            ("ARRAY_ELEMENTS", "an element of the JSON list {a:tight}"),
            ("ARRAY_ELEMENTS_TEXT", "the text of an element of the JSON list {a:tight}"),
            ("ARRAY_LENGTH", "the number of elements of the JSON list {a:tight}"),
        )
    ),
    value(exp.JSONExtractArray, "the JSON list at {expression:path} in {this}"),
    value(exp.JSONValueArray, "the list of texts at {expression:path} in {this}"),
    value(exp.ArrayReverse, "the list {this} in reverse order"),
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
