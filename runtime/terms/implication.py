"""Whether one SQL condition guarantees another. It errs towards no."""

import operator
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from sqlglot import exp

from ..extraction import canonical
from ..formula import leaf_of

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
}
_MIRRORS = {"lt": "gt", "lte": "gte", "gt": "lt", "gte": "lte"}
_OPPOSITES = {"lt": "gte", "lte": "gt", "gt": "lte", "gte": "lt", "eq": "neq", "neq": "eq"}
_OPPOSITES |= {"null": "not null", "not null": "null"}
Value = Decimal | str | bool


class _Test(NamedTuple):
    """`subject` equals `value` or not, compares so with it, or is null or not."""

    subject: str
    kind: str
    value: Value | None = None


class _Both(NamedTuple):
    # Whether all of the parts hold, or any.
    is_all: bool
    parts: list["_Test | _Both"]


def implies(given: exp.Expr, wanted: exp.Expr) -> bool:
    return _follows(_read(given, False), _read(wanted, False))


def _follows(given: _Test | _Both, wanted: _Test | _Both) -> bool:
    if isinstance(wanted, _Both) and wanted.is_all:
        return all(_follows(given, part) for part in wanted.parts)
    if isinstance(given, _Both) and not given.is_all:
        return all(_follows(part, wanted) for part in given.parts)
    if isinstance(given, _Test) and isinstance(wanted, _Test):
        return _narrower(given, wanted)
    if isinstance(given, _Both) and any(_follows(part, wanted) for part in given.parts):
        return True
    return isinstance(wanted, _Both) and any(_follows(given, part) for part in wanted.parts)


def _narrower(given: _Test, wanted: _Test) -> bool:
    if given.subject != wanted.subject:
        return False
    if given.kind == wanted.kind and given.value is wanted.value:
        return True
    if wanted.kind == "not null":
        return given.kind != "null"
    own, bound = given.value, wanted.value
    if own is None or type(own) is not type(bound):
        return False
    if (given.kind, own) == (wanted.kind, bound):
        return True
    if given.kind == "eq" and wanted.kind in ("eq", "neq"):
        return (own == bound) == (wanted.kind == "eq")
    # The order of texts depends on the collation, but not for dates written as ISO has them.
    if isinstance(own, str) and not all(
        str(v)[:4].isdigit() and len(str(v)) == 10 for v in (own, bound)
    ):
        return False
    if given.kind == "eq":
        return _TESTS[wanted.kind](own, bound)
    if given.kind in _TESTS and wanted.kind == "neq":
        return not _TESTS[given.kind](bound, own)
    is_same_side = given.kind in _TESTS and given.kind[:2] == wanted.kind[:2]
    return is_same_side and (
        _TESTS[wanted.kind](own, bound) or (own == bound and len(given.kind) == 2)
    )


def _read(node: exp.Expr, is_negated: bool) -> _Test | _Both:
    """Return a condition with each NOT pushed down, which holds with NULLs too."""
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if node.args.get("negate"):
        node, is_negated = node.copy(), not is_negated
        node.set("negate", None)
    if isinstance(node, exp.Not):
        return _read(node.this, not is_negated)
    if isinstance(node, exp.And | exp.Or):
        parts = [_read(part, is_negated) for part in node.flatten()]
        return _Both(isinstance(node, exp.And) != is_negated, parts)
    tests = list(_tests(node)) or [_Test(_form(node), "eq", True)]
    if is_negated:
        tests = [_negated(test) for test in tests]
    is_all = isinstance(node, exp.Between) != is_negated
    return tests[0] if len(tests) == 1 else _Both(is_all, list(tests))


def _negated(test: _Test) -> _Test:
    if test.kind == "eq" and isinstance(test.value, bool):
        return test._replace(value=not test.value)
    return test._replace(kind=_OPPOSITES[test.kind])


def _tests(node: exp.Expr) -> Iterator[_Test]:
    """Yield the comparisons with constants that `node` is: alternatives, unless it is BETWEEN."""
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        yield _Test(_form(node.this), "null")
    elif isinstance(node, exp.In) and node.expressions:
        if None not in (values := [_value(each) for each in node.expressions]):
            yield from (_test(node.this, "eq", value) for value in values)
    elif isinstance(node, exp.Between) and not node.args.get("symmetric"):
        if None not in (ends := [_value(node.args[end]) for end in ("low", "high")]):
            yield from (_test(node.this, "gte", ends[0]), _test(node.this, "lte", ends[1]))
    elif isinstance(node, exp.EQ | exp.NEQ | exp.LT | exp.LTE | exp.GT | exp.GTE):
        subject, constant, kind = node.this, node.expression, node.key
        if _value(constant) is None:
            subject, constant, kind = constant, subject, _MIRRORS.get(kind, kind)
        if (value := _value(constant)) is not None:
            test = _test(subject, kind if kind in _TESTS else "eq", value)
            yield _negated(test) if kind == "neq" else test


def _test(subject: exp.Expr, kind: str, value: Any) -> _Test:
    return _Test(_form(subject), kind, value)


def _value(node: exp.Expr) -> Value | None:
    if isinstance(node, exp.Boolean):
        return bool(node.this)
    if isinstance(node, exp.Cast) and node.to.is_type("date") and node.this.is_string:
        node = node.this
    if node.is_string:
        return node.name
    try:
        return Decimal(node.sql()) if node.is_number else None
    except InvalidOperation:
        return None


def _form(node: exp.Expr) -> str:
    """Return a text that is the same however `node` is spelled, and through whichever reading."""

    def plain(part: exp.Expr) -> exp.Expr:
        leaf = leaf_of(part)
        return exp.column(f"{leaf.relation}.{leaf.column}.{leaf.field}") if leaf else part

    return canonical.spelled(canonical.form_of(node.transform(plain), ""), str)
