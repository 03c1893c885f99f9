"""Arithmetic, rounding and the functions of numbers."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from ..literals import literal
from ..phrases import Shape
from ..rules import EITHER, Rule, built, each, some, value
from ..values import is_nonzero, is_time, shows_fraction
from .dialects import MYSQL, POSTGRES, SPARK, TSQL

_DIVIDED = "{this:tight} divided by {expression:tight}"
_WHOLE = ", rounded towards zero when both are whole numbers"
_BY_ZERO = ", with no value where {expression:again=the divisor} is 0"
_REMAINDER = "the remainder of " + _DIVIDED
_nonzero = each(is_nonzero, "expression")
_fraction = some(shows_fraction, "this", "expression")
_dated = some(is_time, "this", "expressions")

_RANDOM_FRACTIONS = (*POSTGRES, *MYSQL, *SPARK, *TSQL, "duckdb", "bigquery", "redshift")
_ZERO_GIVES_NULL = (*MYSQL, *SPARK, "hive", "sqlite")
# sqlglot's `ignore_nulls` is wrong for these.
_EXTREMES_NEED_ALL = ("oracle", "teradata", "hive", "sqlite")


def _extreme(function: type[exp.Expr], of_numbers: str, of_times: str) -> Iterator[Rule]:
    for word, guard in ((of_times, _dated), (of_numbers, None)):
        opening = f"the {word} of {{this+expressions:list}}"
        strict = opening + ", or no value when any of them has none"
        yield value(function, strict, when=guard, dialects=_EXTREMES_NEED_ALL, ignore_nulls=EITHER)
        yield value(function, strict, when=guard)
        yield value(function, opening + " that has a value", when=guard, ignore_nulls=True)


RULES = (
    value("a + b", "{a:plus} plus {b:tight}", Shape.PLUS),
    value("a - b", "{a:plus} minus {b:tight}", Shape.PLUS),
    value("a * b", "{a:times} times {b:tight}", Shape.TIMES),
    value(exp.Div, _DIVIDED),
    value(exp.Div, _DIVIDED, when=_nonzero, safe=True),
    value(exp.Div, _DIVIDED + _BY_ZERO, safe=True),
    value(exp.Div, _DIVIDED, when=_fraction, typed=True),
    value(exp.Div, _DIVIDED + _WHOLE, typed=True),
    value(exp.Div, _DIVIDED + _WHOLE, when=_nonzero, typed=True, safe=True),
    value(exp.Div, _DIVIDED + _WHOLE + _BY_ZERO, typed=True, safe=True),
    value(exp.SafeDivide, _DIVIDED, when=_nonzero),
    value(exp.SafeDivide, _DIVIDED + _BY_ZERO),
    value(exp.IntDiv, _DIVIDED + _WHOLE, dialects=["duckdb"]),
    value(exp.IntDiv, _DIVIDED + ", rounded towards zero", when=_nonzero),
    value(exp.IntDiv, _DIVIDED + ", rounded towards zero" + _BY_ZERO, dialects=_ZERO_GIVES_NULL),
    value(exp.IntDiv, _DIVIDED + ", rounded towards zero"),
    value(exp.Mod, _REMAINDER, when=_nonzero),
    value(exp.Mod, _REMAINDER + _BY_ZERO, dialects=_ZERO_GIVES_NULL),
    value(exp.Mod, _REMAINDER),
    built(exp.Neg, literal, "this"),
    value("-a", "the negative of {a}"),
    value("ABS(a)", "the absolute value of {a}"),
    value("SIGN(a)", "the sign (-1, 0 or 1) of {a}"),
    value("SQRT(a)", "the square root of {a}"),
    value("POWER(a, b)", "{a} to the power of {b:tight}"),
    value("EXP(a)", "e to the power of {a:tight}"),
    value("LN(a)", "the natural logarithm of {a}"),
    value(exp.Log, "the logarithm to base {this} of {expression}"),
    value(
        exp.Log,
        "the logarithm to base 10 of {this}",
        dialects=(*POSTGRES, "redshift", "duckdb", "sqlite", "teradata"),
    ),
    value("PI()", "pi"),
    value("RAND()", "a random number (from 0 to 1)", dialects=_RANDOM_FRACTIONS),
    value("ROUND(a)", "{a} rounded to the nearest whole number"),
    value("ROUND(a, b)", "{a} rounded to {b:count=decimal place}"),
    value("FLOOR(a)", "{a} rounded down to a whole number"),
    value("CEIL(a)", "{a} rounded up to a whole number"),
    value(exp.Floor, "{this} rounded down to {decimals:count=decimal place}"),
    value(exp.Ceil, "{this} rounded up to {decimals:count=decimal place}"),
    value(exp.Trunc, "{this} rounded towards zero to a whole number"),
    value(exp.Trunc, "{this} rounded towards zero to {decimals:count=decimal place}"),
    value(exp.ToNumber, "{this} read as a number in the format {format}"),
    value(exp.ToNumber, "{this} as a decimal of {precision} digits with {scale} after the point"),
    value(
        exp.ToNumber,
        "{this} as a decimal of {precision} digits with {scale} after the point,"
        " or no value when it cannot be converted",
        safe=True,
    ),
    value(
        exp.WidthBucket,
        "the number of the band that {this} falls in,"
        " of {num_buckets:count=equal band} from {min_value} to {max_value}",
    ),
    *_extreme(exp.Greatest, "greatest", "latest"),
    *_extreme(exp.Least, "least", "earliest"),
)
