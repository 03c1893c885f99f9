"""PIVOT, UNPIVOT and MATCH_RECOGNIZE, each as the SELECT that it stands for."""

from itertools import product

from sqlglot import exp

from ..causes import UNKNOWN_COLUMNS
from ..templates import BRANCHES
from .context import Context, Unsupported, children, lower_names
from .expressions import bare, expression, items, star
from .model import Item, Listing, Select, Source, Star
from .predicates import predicate


def pivot_statement(node: exp.Pivot) -> tuple[exp.Expr, exp.Pivot]:
    """Spell DuckDB's `PIVOT t ON ... USING ...` in the standard way."""
    if not node.args.get("unpivot"):
        fields = [on if isinstance(on, exp.In) else exp.In(this=on) for on in node.expressions]
        aggregates = children(node, "using") or [exp.Count(this=exp.Star())]
        return node.this, exp.Pivot(
            expressions=aggregates, fields=fields, group=node.args.get("group")
        )
    into = node.args.get("into")
    name, values = (into.this, into.expressions) if into else (exp.column("name"), [])
    values = values or [exp.column("value")]
    field = exp.In(this=name, expressions=node.expressions)
    return node.this, exp.Pivot(expressions=values, fields=[field], unpivot=True)


def pivoted(context: Context, sources: list[Source], pivot: exp.Expr) -> Select:
    line = context.line(pivot)
    if pivot.args.get("unpivot"):
        return _unpivoted(context, sources, pivot, line)
    fields = children(pivot, "fields")
    used = [c for part in (*pivot.expressions, *(f.this for f in fields)) for c in _columns(part)]
    select = Select(line, sources, listings=[Listing("GROUP BY", "", "", line, all=True)])
    if group := pivot.args.get("group"):
        select.items = [item for key in group.expressions for item in items(context, key)]
    else:
        select.items = [Star(excluded=lower_names(used), line=line)]
    if any(not f.expressions or f.find(exp.PivotAny, exp.Select) for f in fields):
        context.problem(line, UNKNOWN_COLUMNS, "a PIVOT takes its columns' names from the data")
        value = exp.Anonymous(this="PIVOT", expressions=[a.unalias() for a in pivot.expressions])
        value.set("expressions", [*value.expressions, *(field.this for field in fields)])
        select.items.append(Star(of=expression(context, value), line=line))
        return select
    given = iter(lower_names(children(pivot, "columns")))
    for values in product(*(field.expressions for field in fields)):
        tests = [
            exp.EQ(this=field.this.copy(), expression=_constant(value.unalias()))
            for field, value in zip(fields, values, strict=True)
        ]
        for aggregate in pivot.expressions:
            where = exp.Where(this=exp.and_(*tests))
            chosen = exp.Filter(this=aggregate.unalias().copy(), expression=where)
            words = [*(value.alias_or_name for value in values), aggregate.alias]
            name = next(given, "_".join(filter(None, words)).lower())
            if context.dialect == "bigquery" and name[:1].isdigit() and not _is_text(values[0]):
                name = f"_{name}"
            select.items.append(Item(expression(context, chosen), name))
    return select


def _is_text(value: exp.Expr) -> bool:
    """BigQuery puts `_` before a number or a date, and takes an alias or a string as it is."""
    return bool(value.alias or value.is_string)


def _columns(node: exp.Expr) -> list[exp.Expr]:
    return [node] if isinstance(node, exp.Identifier) else list(node.find_all(exp.Column))


def _constant(value: exp.Expr) -> exp.Expr:
    """T-SQL and DuckDB write a PIVOT's values as names."""
    is_name = isinstance(value, exp.Column | exp.Identifier)
    return exp.Literal.string(value.name) if is_name else value.copy()


def _members(node: exp.Expr) -> list[exp.Expr]:
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node.unnest()]


def _branches(values: list[exp.Expr]) -> exp.Expr:
    return exp.Anonymous(this=BRANCHES, expressions=[value.copy() for value in values])


def _unpivoted(context: Context, sources: list[Source], pivot: exp.Expr, line: int) -> Select:
    field = children(pivot, "fields")[0]
    names = lower_names([name for part in pivot.expressions for name in _members(part)])
    groups = [_members(entry.unalias()) for entry in field.expressions]
    if not groups or any(len(group) != len(names) for group in groups):
        raise Unsupported("the lists of an UNPIVOT differ in length")
    labels = [
        exp.Literal.string(entry.alias or "_".join(column.name for column in group))
        for entry, group in zip(field.expressions, groups, strict=True)
    ]
    values = [_branches([group[n] for group in groups]) for n in range(len(names))]
    kept = Star(excluded=lower_names([c for v in values for c in _columns(v)]), line=line)
    if chosen := values[0].find(exp.Columns):
        chosen.set("unpack", True)
        kept.excluded = ()
        kept.without = star(context, chosen.copy())
    select = Select(line, sources, multiplies=True)
    if not pivot.args.get("include_nulls"):
        tests = [value.is_(exp.null()).not_() for value in values]
        select.predicates = [predicate(context, "WHERE", exp.or_(*tests))]
    label = Item(expression(context, _branches(list(labels))), _members(field.this)[0].name.lower())
    filled = [Item(expression(context, v), name) for v, name in zip(values, names, strict=True)]
    values_first = pivot.args.get("value_columns_first")
    select.items = [kept, *([*filled, label] if values_first else [label, *filled])]
    return select


def matched(context: Context, sources: list[Source], match: exp.Expr) -> Select:
    line = context.line(match)
    for column in match.find_all(exp.Column):
        column.set("table", None)  # A pattern variable, not a table.
    keys = children(match, "partition_by")
    order = match.args.get("order")
    deciding = [
        *keys,
        *(key.this for key in (order.expressions if order else ())),
        *(definition.this for definition in children(match, "define")),
    ]
    select = Select(line, sources, multiplies=True)
    if match.text("rows").upper().startswith("ALL"):
        select.items.append(Star(line=line))
    else:
        select.items += [Item(bare(name, line), name) for name in lower_names(keys)]
    for measure in children(match, "measures"):
        select.items += items(context, measure.this)
    for item in select.items:
        if isinstance(item, Item):
            item.expr.aggregates = False  # They are taken over each match.
    if deciding:
        test = exp.Tuple(expressions=[part.copy() for part in deciding])
        select.predicates = [predicate(context, "MATCH_RECOGNIZE", test)]
    return select
