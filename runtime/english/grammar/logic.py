"""Tests, choices, conversions and values that are written out."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from ..literals import literal
from ..phrases import Shape
from ..rules import EITHER, Captures, Guard, Rule, built, each, some, test, value
from ..values import is_constant, is_null, is_time
from .casts import cast
from .choices import case, composed, decode
from .dialects import POSTGRES

_EQUAL = "{a} and {b} both have values and are equal"
_UNEQUAL = "{a} and {b} both have values and differ"
_SAME = "{this} is the same as {expression} (no value counts as a value)"
_NOT_SAME = "{this} differs from {expression} (no value counts as a value)"
_AMONG = "{this} is one of {expressions:list}"
_NOT_AMONG = "{this} has a value that is not one of {expressions:list}"


def _usable(captures: Captures) -> bool:
    """A comparison with NULL looks as if it tests for no value, and does not. It is quoted."""
    operands = (node for nodes in captures.values() for node in nodes)
    return not any(is_null(node) or _is_quantifier(node) for node in operands)


def _is_quantifier(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.upper() in ("ALL", "ANY", "SOME")


def _fixed(*names: str) -> Guard:
    return lambda captures: _usable(captures) and each(is_constant, *names)(captures)


def _in_time(guard: Guard) -> Guard:
    dated = some(is_time, "a", "b")
    return lambda captures: guard(captures) and dated(captures)


def _equality(sign: str, equal: bool) -> Iterator[Rule]:
    for wording, negated, guard in (
        ("{a} is {b}", "{a} has a value other than {b}", _fixed("b")),
        ("{b} is {a}", "{b} has a value other than {a}", _fixed("a")),
        (_EQUAL, _UNEQUAL, _usable),
    ):
        wordings = (wording, negated) if equal else (negated, wording)
        yield test(f"a {sign} b", *wordings, when=guard)


def _order(sign: str, of_numbers: str, of_times: str) -> Iterator[Rule]:
    for words, fixed, usable in (
        (of_times, _in_time(_fixed("b")), _in_time(_usable)),
        (of_numbers, _fixed("b"), _usable),
    ):
        wording = f"{{a}} is {words} {{b}}"
        one = f"{{a}} has a value that is not {words} {{b}}"
        both = f"{{a}} and {{b}} both have values and the first is not {words} the second"
        yield test(f"a {sign} b", wording, one, when=fixed)
        yield test(f"a {sign} b", wording, both, when=usable)


RULES = (
    built(exp.Literal, literal, "this", "is_string"),
    built(exp.RawString, literal, "this"),
    built(exp.National, literal, "this"),
    Rule(exp.ByteString, literal, dialects=(*POSTGRES, "duckdb"), flags={"this": EITHER}),  # E'\n'
    value("NULL", "no value"),
    value("TRUE", "true"),
    value("FALSE", "false"),
    test("a AND b", "{a:and} and {b:and}", shape=Shape.AND),
    test("a OR b", "{a:or} or {b:or}", shape=Shape.OR),
    test("a IS NULL", "{a} has no value", "{a} has a value"),
    test("a IS TRUE", "{a} is known to be true", "{a} is false or has no value"),
    test("a IS FALSE", "{a} is known to be false", "{a} is true or has no value"),
    test(exp.NullSafeEQ, _SAME, _NOT_SAME),
    test(exp.EqualNull, _SAME, _NOT_SAME),
    test(exp.NullSafeNEQ, _NOT_SAME, _SAME),
    test("a = ANY (b)", "{a} is one of the values of {b}"),
    *_equality("=", equal=True),
    *_equality("<>", equal=False),
    *_order("<", "less than", "before"),
    *_order("<=", "at most", "at or before"),
    *_order(">", "greater than", "after"),
    *_order(">=", "at least", "at or after"),
    test(
        "a BETWEEN b AND c",
        "{a} is between {b} and {c} inclusive",
        "{a} has a value that is not between {b} and {c} inclusive",
        when=_fixed("b", "c"),
    ),
    test(
        "a BETWEEN b AND c",
        "{a} is between {b} and {c} inclusive",
        "{a} has a value that is below {b} or above {c}",
        when=_usable,
    ),
    test(exp.In, _AMONG, _NOT_AMONG, when=_fixed("expressions")),
    test(exp.In, _AMONG, _NOT_AMONG + " and all of those have values", when=_usable),
    test(
        exp.In,
        "{this} is one of the values of {query:query}",
        "every row of {query:query} has a value and {this} has a different one",
    ),
    test("a IN UNNEST(b)", "{a} is one of the values of {b}"),
    test(exp.Exists, "{this:query} returns a row", "{this:query} returns no row"),
    built(exp.Case, case, "this", "ifs", "default"),
    built(exp.If, case, "this", "true", "false"),
    built(exp.DecodeCase, decode, "expressions"),
    built(exp.Anonymous, composed, "this", "expressions"),
    value("COALESCE(a, b)", "{a}, or {b} when {a:again=the former} has no value"),
    value(exp.Coalesce, "the first of {this+expressions:list} that has a value"),
    value("NVL2(a, b, c)", "{b:loose} if {a} has a value, else {c:loose}"),
    value("NULLIF(a, b)", "{a}, or no value when {a:again=that} is {b}", when=_fixed("b")),
    value("NULLIF(a, b)", "{a}, or no value when {a:again=that} equals {b}", when=_usable),
    built(exp.Cast, cast, "this", "to"),
    built(exp.TryCast, cast, "this", "to"),
    built(exp.Convert, cast, "this", "expression", "safe"),
)
