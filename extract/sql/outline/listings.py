"""GROUP BY, DISTINCT, LIMIT and samples."""

from sqlglot import exp

from ..templates import placeholder
from .context import Context, children
from .expressions import expression
from .model import Expr, Listing

_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets)


def listings(context: Context, node: exp.Expr) -> list[Listing]:
    """Return the clauses of a query that choose rows by a list of terms."""
    args = node.args
    found = []
    if group := args.get("group"):
        found.append(_group(context, group))
    distinct = args.get("distinct")
    if isinstance(distinct, exp.Distinct):
        found.append(_distinct(context, distinct, args.get("order")))
    if args.get("limit") or args.get("offset"):
        found.append(_limit(context, node))
    if args.get("sample"):
        found.append(sample(context, args["sample"]))
    return found


def sample(context: Context, node: exp.Expr) -> Listing:
    return Listing("SAMPLE", "SELECT 1", context.sql(node), context.line(node))


def _terms(context: Context, nodes: list[exp.Expr]) -> list[Expr | int]:
    """Outline `nodes`, and leave placeholders in their place."""
    terms: list[Expr | int] = []
    for number, node in enumerate(nodes, 1):
        node.replace(exp.column(placeholder(number)))
        is_ordinal = isinstance(node, exp.Literal) and node.is_int
        terms.append(int(node.name) if is_ordinal else expression(context, node))
    return terms


def _keys(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, (exp.Group, exp.Tuple, exp.Paren, *_GROUPINGS)):
        return [key for part in node.iter_expressions() for key in _keys(part)]
    return [node.this if isinstance(node, exp.Alias) else node]


def _selecting(**clauses: exp.Expr | None) -> exp.Select:
    return exp.Select(expressions=[exp.Literal.number(1)], **clauses)


def _group(context: Context, group: exp.Group) -> Listing:
    line = context.line(group)
    sql = context.sql(group, copy=True).removeprefix("GROUP BY").strip()
    keys = _keys(group)
    if group.args.get("all") and not keys:
        return Listing("GROUP BY", "", sql, line, all=True)
    has_sets = bool(group.find(*_GROUPINGS) or group.args.get("totals"))
    terms = _terms(context, keys)
    template = context.sql(_selecting(group=group))
    unique = None if has_sets else len(terms)
    return Listing("GROUP BY", template, sql, line, terms, unique=unique, multiplies=has_sets)


def _orders_by_all(order: exp.Expr | None) -> bool:
    first = order.expressions[0].this if order else None
    return isinstance(first, exp.Var) and first.name.upper() == "ALL"


def _order_keys(order: exp.Expr | None) -> list[exp.Expr]:
    return [key.this for key in order.expressions] if order and not _orders_by_all(order) else []


def _distinct(context: Context, distinct: exp.Distinct, order: exp.Expr | None) -> Listing:
    line = context.line(distinct)
    if not (on := distinct.args.get("on")):
        return Listing("DISTINCT", "", "", line, all=True)
    order = order.copy() if order else None
    sql = " ".join(context.sql(part, copy=True) for part in (on, order) if part)
    keys = exp.Tuple(expressions=_keys(on)).expressions
    holder = exp.Select(expressions=keys, order=order)
    terms = _terms(context, [*holder.expressions, *_order_keys(order)])
    template = context.sql(holder)
    return Listing("DISTINCT ON", template, sql, line, terms, _orders_by_all(order), len(keys))


def _limit(context: Context, node: exp.Expr) -> Listing:
    order, limit, offset = (node.args.get(key) for key in ("order", "limit", "offset"))
    if not order and (sort := node.args.get("sort")):  # Hive's SORT BY
        order = exp.Order(expressions=sort.expressions)
    line = context.line(limit or offset or node)
    holder = _selecting(order=order, limit=limit, offset=offset)
    count = limit and (limit.args.get("count") or limit.args.get("expression"))
    options = limit and limit.args.get("limit_options")
    is_plain = not (options and (options.args.get("percent") or options.args.get("with_ties")))
    by = children(limit) if limit else []
    is_one = isinstance(count, exp.Literal) and count.name == "1" and is_plain
    sql = " ".join(context.sql(part, copy=True) for part in (limit, offset, order) if part)
    computed = [count] if count and count.find(exp.Select) else []
    terms = _terms(context, [*by, *_order_keys(order), *computed])
    unique = len(by) if is_one else None
    template = context.sql(holder)
    sql = sql.removeprefix("LIMIT ")
    return Listing("LIMIT", template, sql, line, terms, _orders_by_all(order), unique)
