"""A condition, with what it plainly says of its operands."""

from collections.abc import Iterator

from sqlglot import exp

from ..templates import operand_number
from .context import Context
from .expressions import Outliner, row_number_keys
from .model import Predicate, Subquery

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.ILike)
# NULL in, NULL out.
_STRICT = (
    *(exp.Paren, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Cast, exp.Abs),
    *(exp.Lower, exp.Upper, exp.Trim, exp.Length, exp.Round, exp.Date, exp.Year, exp.Month),
    *(exp.DateTrunc, exp.TimestampTrunc, exp.Extract, exp.Substring),
)
_UNSTEADY = (exp.Rand, exp.Uuid, exp.Window, exp.Any, exp.All)


def predicate(context: Context, keyword: str, node: exp.Expr) -> Predicate:
    line = context.line(node)
    sql = context.sql(node, copy=True)
    first_rows = [
        keys
        for conjunct in _joined(node, exp.And)
        if (first := _at_most_one(conjunct)) is not None
        and (keys := row_number_keys(context, first)) is not None
    ]
    marked = node.find_all(exp.Column) if "(+)" in sql else ()
    optional = [column.table.lower() for column in marked if column.args.get("join_mark")]
    outliner = Outliner(context, node, line)
    found = Predicate(keyword, outliner.expr, sql, first_rows=first_rows, optional=optional)
    for conjunct in _joined(outliner.tree, exp.And):
        if number := _operand(_at_most_one(conjunct)):
            found.at_most_one.append(number)
        if isinstance(conjunct, exp.EQ):
            _note_equality(found, conjunct.this, conjunct.expression)
            _note_equality(found, conjunct.expression, conjunct.this)
        elif number := _operand(conjunct.this if isinstance(conjunct, exp.Not) else conjunct):
            found.equalities.append((number, [], False))
    found.rejects_null = [] if optional else sorted(_rejects_null(outliner.tree))
    outliner.finish()
    return found


def _joined(node: exp.Expr, connector: type[exp.Connector]) -> Iterator[exp.Expr]:
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.Paren):
            pending.append(node.this)
        elif isinstance(node, connector):
            pending += [node.args["expression"], node.args["this"]]
        else:
            yield node


def _operand(node: exp.Expr | None) -> int:
    while isinstance(node, exp.Paren):
        node = node.this
    return operand_number(node.name) if isinstance(node, exp.Column) else 0


def _note_equality(found: Predicate, side: exp.Expr, other: exp.Expr) -> None:
    number = _operand(side)
    if not number or other.find(*_UNSTEADY):
        return
    others = [n for column in other.find_all(exp.Column) if (n := _operand(column))]
    if not any(isinstance(found.expr.operands[n - 1], Subquery) for n in others):
        found.equalities.append((number, others, bool(_operand(other))))


def _at_most_one(test: exp.Expr) -> exp.Expr | None:
    """Return `x` of `x = 1`, `x <= 1` or `x < 2`, either way round."""
    for kind, side, limit_side, limit in (
        (exp.EQ, "this", "expression", "1"),
        (exp.EQ, "expression", "this", "1"),
        (exp.LTE, "this", "expression", "1"),
        (exp.GTE, "expression", "this", "1"),
        (exp.LT, "this", "expression", "2"),
        (exp.GT, "expression", "this", "2"),
    ):
        if isinstance(test, kind):
            bound = test.args[limit_side]
            if isinstance(bound, exp.Literal) and bound.is_int and bound.name == limit:
                tested: exp.Expr = test.args[side].unnest()
                return tested
    return None


def _rejects_null(test: exp.Expr) -> set[int]:
    if isinstance(test, (exp.And, exp.Paren)):
        return set().union(*map(_rejects_null, _joined(test, exp.And)))
    if isinstance(test, exp.Or):
        return set.intersection(*map(_rejects_null, _joined(test, exp.Or)))
    negated = isinstance(test, exp.Not)
    if negated:
        test = test.this.unnest()
    if isinstance(test, exp.Is):
        negated ^= bool(test.args.get("negate"))
        return _strict_in(test.this) if negated == isinstance(test.expression, exp.Null) else set()
    if isinstance(test, _COMPARISONS):
        quantified = isinstance(test.expression, (exp.All, exp.Any))
        return set() if quantified else _strict_in(test.this) | _strict_in(test.expression)
    if isinstance(test, (exp.In, exp.Between)):
        # NULL NOT IN (no rows) is true.
        return set() if negated and test.args.get("query") else _strict_in(test.this)
    return _strict_in(test)


def _strict_in(node: exp.Expr) -> set[int]:
    return {
        number
        for part in node.walk(prune=lambda part: not isinstance(part, _STRICT))
        if isinstance(part, exp.Column) and (number := _operand(part))
    }
