"""Conversions, and the names of types."""

from __future__ import annotations

from sqlglot import exp

from ..literals import in_quotes
from ..phrases import Operand, Phrase, Shape
from ..rules import has_only
from ..values import Kind, is_null, kind_of, unwrapped
from .dialects import SPARK, TSQL

_TYPES = {
    **dict.fromkeys(("TEXT", "VARCHAR", "NVARCHAR"), "text"),
    **dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT"), "a whole number"),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMPNTZ", "DATETIME", "DATETIME2"), "a timestamp"),
    "TIMESTAMPTZ": "a timestamp with a time zone",
    "TIMESTAMPLTZ": "a timestamp in the local time zone",
    "DATE": "a date",
    "TIME": "a time of day",
    "INTERVAL": "a length of time",
    "BOOLEAN": "a true-or-false value",
    "DECIMAL": "a decimal",
    "DOUBLE": "a floating-point number",
    "FLOAT": "a floating-point number of type FLOAT",
    "JSON": "JSON",
}
_SIZED_TYPES = {
    ("DECIMAL", 1): "a decimal of {} digits with 0 after the point",
    ("DECIMAL", 2): "a decimal of {} digits with {} after the point",
    ("VARCHAR", 1): "text of at most {} characters",
    ("NVARCHAR", 1): "text of at most {} characters",
    ("TEXT", 1): "text of at most {} characters",
    ("CHAR", 1): "text of {} characters",
}
_ONE_SIZE_OF_INTEGER = ("bigquery", "snowflake")
_DROP_FRACTIONS = (*TSQL, *SPARK, "hive", "sqlite", "clickhouse")


def cast(node: exp.Expr, dialect: str) -> Phrase | None:
    """x as a date"""
    converts = isinstance(node, exp.Convert)
    operand, to = (node.expression, node.this) if converts else (node.this, node.args["to"])
    if not isinstance(to, exp.DataType):
        return None
    if is_null(operand):
        return Phrase(Shape.ATOM, ["no value"])
    lenient = isinstance(node, exp.TryCast) or bool(node.args.get("safe"))
    operand = unwrapped(operand)
    # Macros often convert to the same type twice, which changes nothing.
    while type(operand) is exp.Cast and operand.to == to and has_only(operand, "this", "to"):
        if lenient:
            break
        operand = unwrapped(operand.this)
    name = _type_name(to, dialect)
    written = operand.is_string and operand.name.isprintable()
    if written and name == "text":
        return Phrase(Shape.ATOM, [in_quotes(operand.name)])
    if written and name in ("a date", "a timestamp") and not lenient:
        return Phrase(Shape.ATOM, [f"the {name[2:]} {in_quotes(operand.name)}"])
    whole = name == "a whole number"
    if whole and lenient and not to.is_type("bigint") and dialect not in _ONE_SIZE_OF_INTEGER:
        # Only here does the size show: what overflows has no value.
        name += f" of type {to.sql(dialect, comments=False)}"
    if whole and dialect in _DROP_FRACTIONS and kind_of(operand) is not Kind.TEXT:
        name += " (dropping any fraction)"
    if lenient:
        name += ", or no value when it cannot be converted"
    shape = Shape.CLAUSE if "," in name else Shape.OPERATION
    return Phrase(shape, [Operand(operand, Shape.ATOM), f" as {name}"])


def _type_name(to: exp.DataType, dialect: str) -> str:
    kind = to.this.name if isinstance(to.this, exp.DType) else ""
    sizes = [size.name for size in to.expressions]
    if has_only(to, "this", "expressions", "nullable"):
        if kind in _TYPES and sizes in ([], ["MAX"], ["max"]):
            return _TYPES[kind]
        plain = all(size.name.isdigit() and has_only(size, "this") for size in to.expressions)
        if plain and (kind, len(sizes)) in _SIZED_TYPES:
            return _SIZED_TYPES[kind, len(sizes)].format(*sizes)
    return f"a value of type {to.sql(dialect, comments=False)}"
