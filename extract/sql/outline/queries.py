"""SELECT, set operations, VALUES and WITH."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from . import details
from .context import Context, Unsupported, alias_columns, children, lower_names
from .expressions import constant, expression, items, plain_name
from .functions import generated_columns
from .listings import listings, sample
from .model import Cte, Entry, Item, Query, Select, SetOperation, Source, Star, With
from .predicates import predicate
from .reshaping import matched, pivot_statement, pivoted
from .sources import sources

# Rows of constants past this many are summed up as one.
MAX_LISTED_ROWS = 20
_FILTERS = {"prewhere": "PREWHERE", "where": "WHERE", "having": "HAVING", "qualify": "QUALIFY"}
_DML = (exp.Insert, exp.Update, exp.Delete, exp.Merge)

# Outlines a data-changing CTE, and returns the rows that it hands back.
Returning = Callable[[Context, exp.Expr], Query]


def query(context: Context, node: exp.Expr) -> Query:
    return with_ctes(context, node, lambda: rows_of(context, node))


def with_ctes(
    context: Context, node: exp.Expr, body: Callable[[], Query], returning: Returning | None = None
) -> Query:
    """Return `body()` under the WITH clause of `node`."""
    clause = node.args.get("with_")
    if not clause:
        return body()
    node.set("with_", None)
    outer = len(context.ctes)
    may_recurse = bool(clause.args.get("recursive")) or context.rules.implicit_recursion
    ctes: list[Cte] = []
    named = []
    for cte in _in_reading_order(clause):
        name = cte.alias.lower()
        if cte.args.get("scalar"):
            named.append(Item(expression(context, cte.this), name))
            continue
        recursive = may_recurse and _reads_itself(cte.this, name)
        if recursive:
            context.ctes.append((name, None))
        if not isinstance(cte.this, _DML):
            inner = query(context, cte.this)
        elif returning:
            inner = returning(context, cte.this)
        else:
            raise Unsupported("a CTE changes data inside a subquery")
        _give_ctes(context, ctes)
        ctes.append(Cte(name, inner, lower_names(cte.args["alias"].columns), recursive))
        context.ctes.append((name, inner))
    result = body()
    del context.ctes[outer:]
    for part in [result, *(cte.query for cte in ctes)] if named else ():
        _give_named(part, named)
    return With(ctes, result)


def _in_reading_order(clause: exp.With) -> list[exp.CTE]:
    """Under WITH RECURSIVE, a CTE may read one that is written after it."""
    if not clause.args.get("recursive"):
        return list(clause.expressions)
    by_name = {cte.alias.lower(): cte for cte in clause.expressions}
    reads = {
        name: {t.name.lower() for t in cte.find_all(exp.Table) if not t.db}
        & by_name.keys() - {name}
        for name, cte in by_name.items()
    }
    try:
        order = TopologicalSorter({name: sorted(read) for name, read in reads.items()})
        return [by_name[name] for name in order.static_order()]
    except CycleError:
        return list(clause.expressions)


def _give_ctes(context: Context, ctes: list[Cte]) -> None:
    """Let the statement of a data-changing CTE see the CTEs before it."""
    for statement in context.side_effects:
        if statement.query and ctes:
            statement.query = With(list(ctes), statement.query)


def _give_named(part: Query, named: list[Item]) -> None:
    if isinstance(part, Select):
        part.named = [*named, *part.named]
    else:
        for inner in part.branches if isinstance(part, SetOperation) else [part.body]:
            _give_named(inner, named)


def _reads_itself(node: exp.Expr, name: str) -> bool:
    node = node.unnest()
    return isinstance(node, exp.Union) and any(
        not table.db and table.name.lower() == name for table in node.expression.find_all(exp.Table)
    )


def rows_of(context: Context, node: exp.Expr) -> Query:
    if isinstance(node, exp.Select):
        return _select(context, node)
    line = context.line(node)
    inner: Query
    if isinstance(node, exp.SetOperation):
        inner = _set_operation(context, node, line)
    elif isinstance(node, exp.Values):
        inner = _values(context, node, line)
    elif isinstance(node, exp.Subquery | exp.Paren):
        inner = query(context, node.this)
    elif isinstance(node, exp.Pivot):
        table, pivot = pivot_statement(node)
        inner = pivoted(context, sources(context, table, []), pivot)
    elif isinstance(node, exp.Table):
        return Select(line, sources(context, node, []), [Star(line=line)])
    else:
        raise Unsupported(f"{node.key.upper()} is used as a query")
    if after := [] if isinstance(node, exp.Pivot) else listings(context, node):
        return Select(line, [Source(inner, line)], [Star(line=line)], listings=after)
    return inner


def _select(context: Context, node: exp.Select) -> Select:
    args = node.args
    select = Select(context.line(node), details=details.of_select(context, node))
    outer_windows = context.windows
    context.windows = {window.name.lower(): window for window in children(node, "windows")}
    if source := args.get("from_"):
        joins = [*children(node, "laterals"), *children(node, "joins")]
        if args.get("laterals") and args.get("joins"):
            joins.sort(key=context.line)
        select.sources = sources(context, source.this, joins)
    for pivot in children(node, "pivots"):
        select.sources = [_derived(pivoted(context, select.sources, pivot), pivot)]
    if match := args.get("match"):
        select.sources = [_derived(matched(context, select.sources, match), match)]
    is_row = args.get("kind") == "VALUE" and not node.meta_get("is_operand")
    for entry in node.expressions:
        if is_row and not entry.is_star:  # BigQuery's SELECT AS VALUE
            select.items.append(Star(of=expression(context, entry.unalias()), line=select.line))
        elif plain := plain_name(context, entry):
            select.items.append(plain)
        else:
            select.items += generated_columns(context, entry) or items(context, entry)
    for item in select.items:
        if isinstance(item, Star):
            item.excluded += lower_names(children(node, "exclude"))
    select.predicates = [
        predicate(context, keyword, args[key].this)
        for key, keyword in _FILTERS.items()
        if args.get(key)
    ]
    if connect := args.get("connect"):
        select.multiplies = True
        for key, keyword in (("start", "START WITH"), ("connect", "CONNECT BY")):
            if test := connect.args.get(key):
                select.predicates.append(predicate(context, keyword, test))
    select.listings += listings(context, node)
    if source and (table_sample := source.this.args.get("sample")):
        select.listings.append(sample(context, table_sample))
    context.windows = outer_windows
    return select


def _derived(inner: Select, node: exp.Expr) -> Source:
    return Source(inner, inner.line, node.alias.lower(), alias_columns(node))


def _form(node: exp.Expr) -> tuple[str, bool, str]:
    by_name = ""
    if node.args.get("by_name"):
        by_name = (node.text("side") or node.text("kind")).lower()
        by_name = by_name if by_name in ("left", "inner") else "full"
    return node.key, bool(node.args.get("distinct")), by_name


def _set_operation(context: Context, node: exp.SetOperation, line: int) -> SetOperation:
    form = kind, distinct, by_name = _form(node)
    later = [node.expression]
    first = node.this
    while isinstance(first, exp.SetOperation) and _form(first) == form and not _has_clauses(first):
        later.append(first.expression)
        first = first.this
    branches = [query(context, branch) for branch in (first, *reversed(later))]
    return SetOperation(line, kind, branches, distinct, by_name)


def _has_clauses(node: exp.Expr) -> bool:
    return any(node.args.get(key) for key in ("with_", "limit", "offset"))


def _values(context: Context, node: exp.Values, line: int) -> Query:
    branches: list[Query] = []
    left_out: list[str] = []
    values: list[exp.Expr] = []
    for row in node.expressions:
        values = row.expressions if isinstance(row, exp.Tuple) else [row]
        if (
            len(values) == 1
            and isinstance(values[0], exp.Anonymous)
            and values[0].name.lower() == "row"
        ):
            values = values[0].expressions
        if len(branches) >= MAX_LISTED_ROWS and not row.find(exp.Column, exp.Select):
            left_out.append(context.sql(row))
            continue
        entries: list[Entry] = [
            Item(expression(context, value.unalias()), value.alias.lower() or name)
            for name, value in zip(_value_names(context, len(values)), values, strict=True)
        ]
        branches.append(Select(context.last_line, [], entries))
    if left_out:
        rest = Item(constant(f"MORE_VALUES({len(left_out)})", line), "")
        rows = [("rows", details.digest(" ".join(sorted(left_out))))]
        branches.append(Select(line, [], [rest] * len(values), details=rows))
    return branches[0] if len(branches) == 1 else SetOperation(line, "union", branches)


def _value_names(context: Context, count: int) -> list[str]:
    """Return the names that the dialect gives to the columns of VALUES."""
    prefix, first = {
        "duckdb": ("col", 0),
        "mysql": ("column_", 0),
        "databricks": ("col", 1),
        "spark": ("col", 1),
    }.get(context.dialect, ("column", 1))
    return [f"{prefix}{first + index}" for index in range(count)]
