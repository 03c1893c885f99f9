"""What a node shows of its value without being run: whether it is fixed, its kind, its NULLs."""

from __future__ import annotations

import re
from enum import Enum, auto

from sqlglot import exp

from ..formula import branches_of, leaf_of

TEXT_LITERALS = (exp.RawString, exp.National)
RANKINGS = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist, exp.Ntile)


class Kind(Enum):
    TIME = auto()
    TEXT = auto()
    NUMBER = auto()


_KINDS_OF_TYPES = {
    Kind.TIME: re.compile(r"(SMALL)?DATE(TIME\w*|32)?|TIMESTAMP\w*"),
    Kind.TEXT: re.compile(r"N?(VAR)?CHAR\w*|TEXT|STRING"),
    Kind.NUMBER: re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER|\d*)|DECIMAL|NUMERIC|DOUBLE|FLOAT"),
}
_TIMES = (
    *(exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentDatetime, exp.Date, exp.LastDay),
    *(exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc, exp.StrToDate, exp.StrToTime),
    *(exp.DateAdd, exp.DateSub, exp.DatetimeAdd, exp.DatetimeSub, exp.TsOrDsAdd),
    *(exp.TimestampAdd, exp.TimestampSub, exp.TsOrDsToDate, exp.DateFromParts),
)
_TEXTS = (*TEXT_LITERALS, exp.Lower, exp.Upper, exp.Trim, exp.Concat, exp.Left, exp.Right)
_NUMBERS = (exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Count, exp.Length)
_LIKE_AN_OPERAND = (exp.Coalesce, exp.Greatest, exp.Least, exp.Min, exp.Max)
_LIKE_ITS_FIRST = (exp.Window, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.Nullif)
# Enough for real formulas, and it keeps a long chain from costing the square of its length.
_NODES_ASKED = 24

_NEVER_MISSING = (exp.Is, exp.NullSafeEQ, exp.NullSafeNEQ, exp.EqualNull, exp.Exists)
_CLOCKS = (exp.CurrentDate, exp.CurrentTimestamp)
_MISSING_ONLY_WITH_AN_OPERAND = (
    *(exp.And, exp.Or, exp.Not, exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.In),
    *(exp.Between, exp.Like, exp.ILike, exp.Add, exp.Sub, exp.Mul, exp.Neg, exp.Abs, exp.DPipe),
    *(exp.Lower, exp.Upper, exp.Length),
)


def unwrapped(node: exp.Expr) -> exp.Expr:
    """`node` without its brackets and alias."""
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node


def is_null(node: exp.Expr) -> bool:
    """Whether `node` is NULL, of whatever type."""
    node = unwrapped(node)
    while isinstance(node, exp.Cast):
        node = unwrapped(node.this)
    return isinstance(node, exp.Null)


def is_constant(node: exp.Expr) -> bool:
    """Whether `node` is a value written out, other than NULL."""
    node = unwrapped(node)
    while type(node) in (exp.Cast, exp.Neg):
        node = unwrapped(node.this)
    return isinstance(node, (exp.Literal, exp.Boolean, *TEXT_LITERALS))


def number_text(node: exp.Expr) -> str | None:
    """The number that `node` writes out, with its sign."""
    node, sign = unwrapped(node), ""
    if isinstance(node, exp.Neg):
        node, sign = unwrapped(node.this), "-"
    return sign + node.name if isinstance(node, exp.Literal) and not node.is_string else None


def is_nonzero(node: exp.Expr) -> bool:
    """Whether `node` writes out a number other than 0."""
    return bool(re.match(r"[-0.]*[1-9]", number_text(node) or ""))


def shows_fraction(node: exp.Expr) -> bool:
    """Whether the formula itself shows that `node` is not of a whole-number type."""
    pending = [node]
    for _ in range(_NODES_ASKED):
        if not pending:
            break
        node = unwrapped(pending.pop())
        if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.REAL_TYPES):
            return True
        if "." in (number_text(node) or ""):
            return True
        if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
            pending += (node.this, node.expression)
        elif isinstance(node, exp.Sum | exp.Nullif | exp.Neg | exp.Abs):
            pending.append(node.this)
    return False


def kind_of(node: exp.Expr) -> Kind | None:
    """The kind of value that `node` gives, when that is plain to see."""
    pending = [node]
    for _ in range(_NODES_ASKED):
        if not pending:
            break
        node = unwrapped(pending.pop(0))
        if kind := _own_kind(node):
            return kind
        pending += _operands_of_the_same_kind(node)
    return None


def is_time(node: exp.Expr) -> bool:
    """Whether `node` is plainly a date or a time, so that "later" suits it better than "more"."""
    written = node.is_string and re.match(r"\d{4}-\d\d-\d\d", node.name)
    return bool(written) or kind_of(node) is Kind.TIME


def _own_kind(node: exp.Expr) -> Kind | None:
    if leaf := leaf_of(node):
        return None if leaf.field else _kind_of_type(leaf.type)
    if isinstance(node, exp.Cast):
        return _kind_of_type(node.to.this.name if isinstance(node.to.this, Enum) else "")
    if isinstance(node, exp.Literal):
        return Kind.TEXT if node.is_string else Kind.NUMBER
    for classes, kind in ((_TIMES, Kind.TIME), (_TEXTS, Kind.TEXT), (_NUMBERS, Kind.NUMBER)):
        if isinstance(node, classes):
            return kind
    return None


def _kind_of_type(name: str) -> Kind | None:
    word = re.split(r"[ (]", name.upper())[0]
    return next((kind for kind, names in _KINDS_OF_TYPES.items() if names.fullmatch(word)), None)


def _operands_of_the_same_kind(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, _LIKE_AN_OPERAND):
        return [node.this, *node.expressions]
    if isinstance(node, exp.Case):
        return _results(node)
    if isinstance(node, (*_LIKE_ITS_FIRST, exp.Add)):
        return [node.this]
    if isinstance(node, exp.Sub) and isinstance(unwrapped(node.expression), exp.Interval):
        return [node.this]
    return union[1] if (union := branches_of(node)) else []


def _results(case: exp.Case) -> list[exp.Expr]:
    return [*(arm.args["true"] for arm in case.args["ifs"]), case.args.get("default") or exp.Null()]


def can_be_missing(node: exp.Expr, outer_joined: bool) -> bool:
    """Whether `node` may be NULL. Even a count may be, once an outer join has passed it on."""
    pending = [node]
    while pending:
        node = unwrapped(pending.pop())
        if is_constant(node) or isinstance(node, (*_NEVER_MISSING, *_CLOCKS)):
            continue
        if isinstance(node, _MISSING_ONLY_WITH_AN_OPERAND):
            pending += node.iter_expressions()
        elif isinstance(node, exp.Coalesce):
            pending.append([node.this, *node.expressions][-1])
        elif isinstance(node, exp.Case):
            pending += _results(node)
        elif type(node) in (exp.Cast, exp.Window, exp.Filter):
            pending.append(node.this)
        elif outer_joined or not isinstance(node, (exp.Count, *RANKINGS)):
            return True
    return False
