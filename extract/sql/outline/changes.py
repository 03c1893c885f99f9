"""INSERT, UPDATE, DELETE and MERGE."""

from collections import defaultdict

from sqlglot import exp

from ..script.families import family
from .context import Context, Unsupported, alias_columns, children, lower_names
from .expressions import expression, items
from .listings import listings
from .model import (
    Assignment,
    Entry,
    Item,
    Joined,
    Name,
    Query,
    Select,
    Source,
    Star,
    Statement,
    Table,
)
from .predicates import predicate
from .queries import query, with_ctes
from .sources import sources

MAX_ASSIGNED_NODES = 5000


def change(context: Context, node: exp.Expr, line: int) -> list[Statement]:
    """Return the statements that `node` amounts to."""
    if isinstance(node, exp.MultitableInserts):
        return [s for single in _single_inserts(node) for s in change(context, single, line)]
    if isinstance(node, exp.Insert):
        upsert = _upsert(context, node)
        return [
            _insert(context, node, line),
            *([_changed(context, upsert, line)] if upsert else []),
        ]
    return [_changed(context, single, line) for single in _single_changes(context, node)]


def _single_changes(context: Context, node: exp.Expr) -> list[exp.Expr]:
    """Spell MySQL's UPDATE or DELETE of several tables as one for each."""
    if family(context.dialect) != "mysql" or isinstance(node, exp.Merge):
        return [node]
    if isinstance(node, exp.Update) and not node.this.args.get("joins"):
        _assign_in_turn(node.expressions)
        return [node]
    key = "tables" if isinstance(node, exp.Delete) else "expressions"
    by_table = defaultdict(list)
    for entry in children(node, key):
        column = entry.find(exp.Column)
        by_table[column.table if column else entry.name].append(entry)
    singles = [node.copy() for _ in by_table]
    for single, entries in zip(singles, by_table.values(), strict=True):
        single.set(key, [entry.copy() for entry in entries])
    return singles or [node]


def _assign_in_turn(entries: list[exp.Expr]) -> None:
    """In MySQL an entry of a SET list reads the new values of those before it."""
    assigned: dict[str, exp.Expr] = {}
    for entry in (entry for entry in entries if isinstance(entry, exp.EQ)):
        for column in list(entry.expression.find_all(exp.Column)):
            if column.name.lower() in assigned and column.parent_select is None:
                column.replace(exp.paren(assigned[column.name.lower()]))
                if sum(1 for _ in entry.walk()) > MAX_ASSIGNED_NODES:
                    raise Unsupported("the entries of a SET list build on each other too often")
        assigned[entry.this.name.lower()] = entry.expression


def returning(context: Context, node: exp.Expr) -> Query:
    """Outline a data-changing CTE, and return the rows that it hands back."""
    line = context.line(node)
    clause = node.args.get("returning")
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    others = [*children(node, "using")] if isinstance(node, exp.Delete) else []
    others += [source.this] if (source := node.args.get("from_")) else []
    rows = exp.Select(
        expressions=[entry.copy() for entry in clause.expressions] if clause else [],
        from_=exp.From(this=table.copy()),
        joins=[exp.Join(this=other.copy()) for other in others],
        where=where.copy() if (where := node.args.get("where")) else None,
    )
    context.side_effects += change(context, node, line)
    return query(context, rows)


def _insert(context: Context, node: exp.Insert, line: int) -> Statement:
    target = node.this
    statement = Statement(line, "insert", by_name=bool(node.args.get("by_name")))
    if isinstance(target, exp.Schema):
        statement.columns, target = lower_names(target.expressions), target.this
    elif isinstance(target, exp.Table):
        statement.columns = alias_columns(target)
    if isinstance(target, exp.Directory):
        statement.target = target.name.lower()
    else:
        statement.target = context.relation(target)
    for part in children(target.args.get("partition") or node.args.get("partition") or exp.Null()):
        if isinstance(part, exp.EQ):
            statement.static_partitions[part.this.name.lower()] = context.sql(part.expression)
        else:
            statement.dynamic_partitions += (part.name.lower(),)
    if rows := node.expression or node.args.get("source"):
        if isinstance(rows, exp.Values) and rows.expressions[0].find(exp.Select) is None:
            statement.constants = True
        statement.query = with_ctes(context, node, lambda: query(context, rows), returning)
    return statement


def _upsert(context: Context, node: exp.Insert) -> exp.Update | None:
    """Spell ON CONFLICT DO UPDATE, or ON DUPLICATE KEY UPDATE, as an UPDATE from the new rows."""
    conflict = node.args.get("conflict")
    if not conflict or not conflict.expressions or not node.expression:
        return None
    conflict, rows = conflict.copy(), node.expression.copy()
    table = (node.this.this if isinstance(node.this, exp.Schema) else node.this).copy()
    own, new = table.alias_or_name, rows.alias if isinstance(rows, exp.Values) else ""
    new = new or "excluded"
    inner = {t.alias_or_name.lower() for t in rows.find_all(exp.Table, exp.Subquery)} - {
        own.lower()
    }
    for column in list(conflict.find_all(exp.Column)):
        if column.table.lower() in inner and isinstance(rows, exp.Select):
            # MySQL lets the update read the tables of the SELECT.
            name = f"{column.table}.{column.name}"
            rows.append("expressions", exp.alias_(column.copy(), name, quoted=True))
            column.replace(exp.column(name, new, quoted=True))
        elif not column.table and column.parent_select is None:
            column.set("table", exp.to_identifier(own))
    for call in list(conflict.find_all(exp.Anonymous)):
        if call.name.upper() == "VALUES":
            call.replace(exp.column(call.expressions[0].name, new))
    listed = [exp.to_identifier(c.name) for c in children(node.this)]
    alias = exp.TableAlias(this=exp.to_identifier(new), columns=listed)
    keys = [
        key for part in children(conflict, "conflict_keys") for key in part.find_all(exp.Column)
    ]
    tests = [exp.column(key.name, own).eq(exp.column(key.name, new)) for key in keys]
    join = exp.Join(
        this=exp.Subquery(this=rows, alias=alias), on=exp.and_(*tests) if tests else None
    )
    table.set("joins", [join])
    update = exp.Update(
        this=table, expressions=conflict.expressions, where=conflict.args.get("where")
    )
    update.set("with_", ctes.copy() if (ctes := node.args.get("with_")) else None)
    read = [column for column in update.find_all(exp.Column) if column.table.lower() == new.lower()]
    update.meta["proposed"] = tuple(sorted(set(lower_names(read))))
    return update


def _single_inserts(node: exp.MultitableInserts) -> list[exp.Expr]:
    """Spell each target of a multi-table INSERT as an INSERT of its own."""
    source = node.args["source"]
    if isinstance(source, exp.Select | exp.SetOperation):
        source = exp.Subquery(this=source)
    inserts = []
    passed: list[exp.Expr] = []
    test: exp.Expr | None = None
    for entry in node.expressions:
        insert = entry.this if isinstance(entry, exp.ConditionalInsert) else entry
        if entry.args.get("else_"):
            test = exp.and_(*map(_fails, passed)) if passed else None
        elif isinstance(entry, exp.ConditionalInsert) and entry.expression:
            earlier = passed if node.text("kind").upper() == "FIRST" else []
            test = exp.and_(*map(_fails, earlier), entry.expression)
            passed.append(entry.expression)
        rows = insert.expression
        if not isinstance(rows, exp.Select):
            rows = exp.Select(expressions=rows.expressions[0].expressions if rows else [exp.Star()])
            rows.set("where", exp.Where(this=test.copy()) if test else None)
        rows.set("from_", exp.From(this=source.copy()))
        insert.set("expression", rows)
        insert.set("with_", ctes.copy() if (ctes := node.args.get("with_")) else None)
        inserts.append(insert)
    return inserts


def _fails(test: exp.Expr) -> exp.Expr:
    return exp.Coalesce(this=test.copy(), expressions=[exp.false()]).not_()


def _changed(context: Context, node: exp.Expr, line: int) -> Statement:
    statement = Statement(line, node.key)
    outline = _merge if isinstance(node, exp.Merge) else _update_or_delete
    statement.query = with_ctes(context, node, lambda: outline(context, node, statement), returning)
    return statement


def _mark_target(context: Context, statement: Statement, source: Source) -> dict[str, str]:
    """Find the table that changes, which T-SQL and Oracle may do through a CTE or subquery.

    Return the names that its columns have there, where those differ.
    """
    body = source.body
    if isinstance(body, Table) and body.stored:
        body.changed = True
        statement.target = body.name
        return {}
    # Without those after it, a CTE that is named like its table cannot lead to itself.
    ctes = context.ctes
    if isinstance(body, Table):
        at = max(at for at, (name, _) in enumerate(ctes) if name == body.name)
        rows, context.ctes = ctes[at][1], ctes[:at]
    else:
        rows = body if isinstance(body, Select) else None
    if not isinstance(rows, Select) or len(rows.sources) != 1:
        raise Unsupported(f"the {statement.action.upper()} changes a query over several tables")
    inner = _mark_target(context, statement, rows.sources[0])
    context.ctes = ctes
    passed = (item for item in rows.items if isinstance(item, Item) and not item.expr.template)
    own = {i.name: name.parts[-1] for i in passed if isinstance(name := i.expr.operands[0], Name)}
    return inner | {alias: inner.get(name, name) for alias, name in own.items()}


def _update_or_delete(context: Context, node: exp.Expr, statement: Statement) -> Select:
    listed = children(node, "tables")
    first = node.this or listed[0]
    others = [source.this] if (source := node.args.get("from_")) else children(node, "using")
    further = [found for other in others for found in _listed(context, other)]
    named = listed[0] if listed else first
    wanted = "" if named.alias else context.parts(named)[-1]
    # T-SQL and MySQL name the target again in the FROM, often by its alias.
    target = _find(further, wanted) if context.dialect not in ("postgres", "duckdb") else None
    if target is None:
        own = sources(context, first, [])
        set_owners = [
            e.this.table.lower() for e in node.expressions if isinstance(e.this, exp.Column)
        ]
        owner = next(filter(None, set_owners), "") if len(own) > 1 else ""
        target = _find(own, owner or wanted) or own[0]
        further = [*own, *further]
    further[0].role = "from"
    further[-1].proposed = node.meta_get("proposed")
    renamed = _mark_target(context, statement, target)
    select = Select(statement.line, further, listings=listings(context, node))
    if node.expressions:
        assignment = _assignment(context, node.expressions, target.alias)
        assignment.columns = tuple(renamed.get(name, name) for name in assignment.columns)
        statement.assignments = [assignment]
    if where := node.args.get("where"):
        select.predicates = [predicate(context, f"{node.key.upper()} WHERE", where.this)]
    return select


def _listed(context: Context, node: exp.Expr) -> list[Source]:
    found = sources(context, node, [])
    found[0].role = "cross"
    return found


def _find(found: list[Source], name: str) -> Source | None:
    by_alias = (source for source in found if source.alias == name)
    by_name = (
        source
        for source in found
        if isinstance(source.body, Table) and source.body.name.rpartition(".")[2] == name
    )
    return next(by_alias, None) or next(by_name, None) if name else None


def _assignment(context: Context, entries: list[exp.Expr], alias: str) -> Assignment:
    """Outline a SET list."""
    assignment = Assignment([])
    # Postgres allows no table before a SET list's column, so a dot there leads to a field.
    has_fields = context.rules.dotted_fields or context.dialect == "postgres"
    for entry in entries:
        if not isinstance(entry, exp.EQ):
            raise Unsupported("a SET entry is not `column = value`")
        left, right = entry.this, entry.expression
        columns = left.expressions if isinstance(left, exp.Tuple) else [left.unnest()]
        for index, column in enumerate(columns):
            if isinstance(column, exp.Parameter):
                continue
            named = column if isinstance(column, exp.Identifier) else column.find(exp.Column)
            parts = context.parts(named or column)
            is_field = len(parts) > 1 and alias not in parts[:-1] and has_fields
            name = parts[parts.index(alias) + 1] if alias in parts[:-1] else parts[-1 - is_field]
            value = _nth_value(right, index) if isinstance(left, exp.Tuple) else right
            if isinstance(column, exp.Bracket):
                value = exp.Anonymous(this="WITH_ELEMENT", expressions=[column.copy(), value])
            assignment.columns += (name,)
            assignment.items.append(Item(expression(context, value), ""))
    return assignment


def _nth_value(row: exp.Expr, index: int) -> exp.Expr:
    row = row.unnest().copy()
    if isinstance(row, exp.Select) and index < len(row.expressions):
        row.set("expressions", [row.expressions[index]])
        return row.subquery(copy=False)
    if isinstance(row, exp.Tuple | exp.Anonymous) and index < len(row.expressions):
        value: exp.Expr = row.expressions[index]
        return value
    raise Unsupported("a SET list takes its values from something other than a row or a SELECT")


def _merge(context: Context, node: exp.Expr, statement: Statement) -> Select:
    target = sources(
        context, node.this.this if isinstance(node.this, exp.Schema) else node.this, []
    )[0]
    _mark_target(context, statement, target)
    incoming = _listed(context, node.args["using"])
    last = incoming[-1] if len(incoming) == 1 else Source(Joined(incoming), statement.line)
    last.role, last.keyword = "inner", "MERGE ON"
    last.using = lower_names(children(node, "using_cond"))
    if on := node.args.get("on"):
        last.on = predicate(context, last.keyword, on)
    select = Select(statement.line, [target, last])
    everything: list[Entry] = [Star(line=statement.line)]
    for when in node.args["whens"].expressions:
        then = when.args["then"]
        keyword = "WHEN MATCHED" if when.args.get("matched") else "WHEN NOT MATCHED"
        keyword += " BY SOURCE" * bool(when.args.get("source"))
        for test in filter(None, (when.args.get("condition"), then.args.get("where"))):
            test = test.this if isinstance(test, exp.Where) else test
            select.predicates.append(predicate(context, keyword, test))
        if isinstance(then, exp.Update):
            entries = then.args.get("expressions")
            if isinstance(entries, list) and entries and not entries[0].is_star:
                statement.assignments.append(_assignment(context, entries, target.alias))
            else:
                statement.assignments.append(Assignment(everything, by_name=True, inserts=True))
        elif isinstance(then, exp.Insert):
            columns = lower_names(children(then.this)) if then.this else ()
            given = children(then.expression or exp.Null())
            values: list[Entry] = [item for value in given for item in items(context, value)]
            by_name = not values and isinstance(then.this, exp.Star)
            statement.assignments.append(Assignment(values or everything, columns, by_name, True))
    return select
