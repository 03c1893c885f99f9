"""The entries of a FROM clause, and how they are joined."""

from sqlglot import exp

from . import details
from .context import Context, alias_columns, children, lower_names
from .functions import array_element, table_function
from .model import Function, Joined, Query, Select, Source, Star, Table
from .predicates import predicate
from .reshaping import pivoted

_NAMES = (exp.Identifier, exp.Dot, exp.DynamicIdentifier, exp.Var, exp.Literal)
_VARIABLES = (exp.Parameter, exp.Placeholder)


def sources(context: Context, first: exp.Expr, joins: list[exp.Expr]) -> list[Source]:
    return _with_joins(context, _entry(context, first), joins)


def _with_joins(context: Context, found: list[Source], joins: list[exp.Expr]) -> list[Source]:
    for join in joins:
        if isinstance(join, exp.Lateral):
            found.append(_joined(context, _entry(context, join), exp.Join()))
        elif join.text("kind").upper() == "ARRAY":
            found += [array_element(context, array) for array in (join.this, *join.expressions)]
            found[-1].detail = details.of_join(join)
        else:
            found.append(_joined(context, _entry(context, join.this), join))
        for pivot in children(join, "pivots"):
            found = [_pivot_source(context, found, pivot)]
    return found


def _joined(context: Context, entries: list[Source], join: exp.Expr) -> Source:
    source = entries[0] if len(entries) == 1 else Source(Joined(entries), entries[0].line)
    side, kind, method = (join.text(key).upper() for key in ("side", "kind", "method"))
    on = join.args.get("on")
    if match := join.args.get("match_condition"):
        # Snowflake's ASOF keeps the rows that have no match.
        on, side = exp.and_(on, match, copy=False), "LEFT"
    source.using = lower_names(children(join, "using"))
    source.natural = method == "NATURAL"
    source.detail = f"{details.of_join(join)} {source.detail}".strip()
    words = [kind if kind in ("SEMI", "ANTI") else side, "JOIN ON"]
    source.keyword = " ".join(filter(None, ["ASOF" * (method == "ASOF"), *words]))
    if on is not None:
        source.on = predicate(context, source.keyword, on)
    if kind in ("SEMI", "ANTI"):
        source.role = kind.lower()
    elif side or method == "POSITIONAL":
        source.role = side.lower() or "full"
    elif source.role == "from":
        source.role = "inner" if on or source.using or source.natural else "cross"
    if isinstance(source.body, Function) and source.role in ("cross", "left", "inner"):
        source.role = "unnest"
    return source


def _entry(context: Context, node: exp.Expr) -> list[Source]:
    """Return one entry, and those that the parser hung on it."""
    if isinstance(node, exp.Final):
        found = _entry(context, node.this)
        found[0].detail = f"FINAL {found[0].detail}".strip()
        return found
    joins = [*children(node, "laterals"), *children(node, "joins")]
    pivots = children(node, "pivots")
    line = context.line(node)
    if not (found := _bracketed(context, node, line)):
        detail = details.of_entry(context, node)
        found = [_source(context, node, line)]
        found[0].detail = detail
    for pivot in pivots:
        found = [_pivot_source(context, found, pivot)]
    return _with_joins(context, found, joins)


def _pivot_source(context: Context, found: list[Source], pivot: exp.Expr) -> Source:
    alias = pivot.alias.lower() or found[0].alias
    return Source(pivoted(context, found, pivot), found[0].line, alias, alias_columns(pivot))


def _bracketed(context: Context, node: exp.Expr, line: int) -> list[Source]:
    """Return the entries of `(a JOIN b)`, or none if `node` is something else."""
    if not isinstance(node, exp.Subquery) or not _holds_entries(node):
        return []
    inner = _entry(context, node.this)
    if not node.alias:
        return inner
    rows = Select(line, inner, [Star(line=line)])
    return [Source(rows, line, node.alias.lower(), alias_columns(node))]


def _holds_entries(node: exp.Expr) -> bool:
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return bool(inner.alias or inner.args.get("joins")) or _holds_entries(inner)
    return isinstance(inner, (exp.Table, exp.Unnest, exp.Lateral, exp.TableFromRows))


def _source(context: Context, node: exp.Expr, line: int) -> Source:
    if isinstance(node, (exp.Alias, exp.AtIndex, exp.Column)) or (
        isinstance(node, exp.Pivot) and isinstance(node.this, (exp.Alias, exp.AtIndex))
    ):
        return array_element(context, node)
    alias, columns = node.alias.lower(), alias_columns(node)
    inner = node.this if isinstance(node, (exp.Lateral, exp.Table, exp.TableFromRows)) else node
    body: Table | Function | Query
    if isinstance(inner, (exp.Subquery, exp.Values, exp.Select, exp.SetOperation)):
        alias = alias or inner.alias.lower()
        columns = columns or alias_columns(inner)
        body = context.query(inner)
    elif _is_named(node, inner):
        parts = context.parts(node if isinstance(node, exp.Table) else inner)
        alias, body = alias or parts[-1], _table(context, parts, line)
        if isinstance(body, Table) and body.stored:
            context.note_spelling(body.name, node)
    else:
        return table_function(context, node, line)
    # DuckDB needs no LATERAL keyword.
    lateral = isinstance(node, exp.Lateral) or context.dialect == "duckdb"
    role = "left" if node.args.get("cross_apply") is False else "from"
    return Source(body, line, alias, columns, role, lateral=lateral)


def _is_named(node: exp.Expr, inner: exp.Expr | None) -> bool:
    if isinstance(inner, exp.Dot):
        return isinstance(inner.expression, exp.Identifier)
    return isinstance(node, (exp.Table, exp.TableFromRows)) and isinstance(
        inner, _NAMES + _VARIABLES
    )


def _table(context: Context, parts: list[str], line: int) -> Table | Select:
    if len(parts) == 1 and any(name == parts[0] for name, _ in context.ctes):
        return Table(parts[0])
    if parts[-1] == "dual" and parts[:-1] in ([], ["sys"]):
        return Select(line)
    name = context.qualified(parts)
    context.tables[name] = None
    return Table(name, stored=True)
