"""Window functions: the rows they read, their order and their frame."""

from __future__ import annotations

from sqlglot import exp

from ..phrases import Operand, Phrase, Piece, Shape, series
from ..rules import has_only
from ..slots import counted, ordering
from ..values import RANKINGS

_TIED = "this row and the rows tied with it"
_FRAMELESS = (*RANKINGS, exp.Lag, exp.Lead)
_EXCLUSIONS = {
    "": "",
    "NO OTHERS": "",
    "CURRENT ROW": ", leaving out this row",
    "GROUP": f", leaving out {_TIED}",
    "TIES": ", leaving out the other rows tied with this one",
}


def window(node: exp.Expr, dialect: str) -> Phrase | None:
    """the sum of x over the rows with the same a, ordered by b ..., from ... to ..."""
    if node.text("over").upper() != "OVER":
        return None  # Oracle's KEEP
    function = node.this
    while isinstance(function, exp.IgnoreNulls | exp.RespectNulls):
        function = function.this
    frameless = isinstance(function, _FRAMELESS)
    keys, order, spec = (node.args.get(key) for key in ("partition_by", "order", "spec"))
    pieces: list[Piece] = [Operand(node.this, Shape.COMMA_FREE)]
    pieces.append(" among " if frameless or isinstance(function, exp.Count) else " over ")
    pieces += ["the rows with the same ", *series(keys, Shape.ATOM)] if keys else ["all rows"]
    if order:
        ordered = ordering(order.expressions) if has_only(order, "expressions") else None
        if ordered is None:
            return None
        pieces += (", ", *ordered)
    if spec:
        frame = _frame(spec)
        if frame is None:
            return None
        pieces += frame
    elif order and not frameless:
        pieces.append(f", from the first row to {_TIED}")
    return Phrase(Shape.CLAUSE, pieces)


def _frame(spec: exp.Expr) -> list[Piece] | None:
    kind = spec.text("kind").upper()
    start = _bound(kind, spec.args.get("start"), spec.text("start_side"))
    end = _bound(kind, spec.args.get("end") or "CURRENT ROW", spec.text("end_side"))
    exclusion = _EXCLUSIONS.get(spec.text("exclude").upper())
    if start is None or end is None or exclusion is None:
        return None
    return [", from ", *start, " to ", *end, exclusion]


def _bound(kind: str, offset: object, side: str) -> list[Piece] | None:
    before = side.upper() == "PRECEDING"
    if offset == "UNBOUNDED":
        return ["the first row" if before else "the last row"]
    if offset == "CURRENT ROW":
        return ["this row" if kind == "ROWS" else _TIED]
    if not isinstance(offset, exp.Expr) or not side:
        return None
    way = " before" if before else " after"
    frames: dict[str, list[Piece]] = {
        "ROWS": [*counted(offset, "row"), way, " this one"],
        "GROUPS": [*counted(offset, "set"), " of tied rows", way, " this row's"],
        "RANGE": ["the rows whose ordering value is ", Operand(offset), way, " this row's"],
    }
    return frames.get(kind)


def within_group(node: exp.Expr, dialect: str) -> Phrase | None:
    """An aggregate whose WITHIN GROUP gives its values, or their order."""
    function, order = node.this, node.expression
    keys = ordering(order.expressions) if has_only(order, "expressions") else None
    if keys is None:
        return None
    if isinstance(function, exp.ArrayAgg | exp.GroupConcat):
        return Phrase(Shape.CLAUSE, [Operand(function, Shape.VALUES), ", ", *keys])
    key, *others = order.expressions
    if others or key.args.get("desc") or not has_only(function, "this"):
        return None
    if isinstance(function, exp.Mode) and not function.this:
        return Phrase(Shape.PREFIXED, ["the most common value of ", Operand(key.this)])
    if not isinstance(function, exp.PercentileCont | exp.PercentileDisc):
        return None
    interpolated = isinstance(function, exp.PercentileCont)
    if interpolated and function.this == exp.Literal.number("0.5"):
        return Phrase(Shape.PREFIXED, ["the median of ", Operand(key.this)])
    opening = "the interpolated value" if interpolated else "the first value at least"
    way = " of the way up the values of "
    return Phrase(Shape.OPERATION, [f"{opening} ", Operand(function.this), way, Operand(key.this)])
