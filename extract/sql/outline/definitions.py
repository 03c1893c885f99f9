"""CREATE, ALTER, DROP and the statements that load or empty a table."""

from collections import Counter

from sqlglot import exp

from ..causes import SAME_BUT_FOR_CASE
from .changes import returning
from .context import Context, children, lower_names
from .expressions import bare, expression
from .model import Assignment, Definition, Entry, Item, Select, Source, Star, Statement, Table
from .queries import query, with_ctes

_RELATIONS = ("TABLE", "VIEW")
_TEMPORARY = (exp.TemporaryProperty, exp.VolatileProperty)


def temp_name(context: Context, table: exp.Expr) -> str:
    parts = context.parts(table)
    if len(parts) == 1:
        context.temps.add(parts[0])
    return context.relation(table)


def create(context: Context, node: exp.Create, line: int) -> list[Statement]:
    kind = node.text("kind").upper()
    if kind.endswith("INDEX"):
        return _index(context, node, line)
    if not kind.endswith(_RELATIONS):
        return []
    properties = children(node.args.get("properties") or exp.Null())
    is_temp = any(isinstance(found, _TEMPORARY) for found in properties)
    name = temp_name(context, node.this) if is_temp else context.relation(node.this)
    statement = Statement(line, "create", name, "view" if "VIEW" in kind else "table")
    if is_temp or name[0] in "#@":
        statement.kind = "temp"
    entries = children(node.this) if isinstance(node.this, exp.Schema) else []
    definition = statement.definition = Definition()
    for entry in [*entries, *properties]:
        _define(context, definition, entry)
    names = Counter(entry.name.lower() for entry in entries if isinstance(entry, exp.ColumnDef))
    for column in (column for column, count in names.items() if count > 1):
        context.problem(line, SAME_BUT_FOR_CASE, f"two columns are called {column}")
    if clone := node.args.get("clone"):
        statement.query = _copy_of(context, clone.this, line)
    elif rows := node.expression:
        statement.query = with_ctes(context, node, lambda: query(context, rows), returning)
        statement.columns = tuple(definition.columns) if entries else ()
    if to := next((p for p in properties if isinstance(p, exp.ToTableProperty)), None):
        # A ClickHouse view that feeds a table matches columns by name.
        target = context.relation(to.this)
        return [Statement(line, "insert", target, query=statement.query, by_name=True)]
    return [statement, *_computed_columns(context, name, entries, line)]


def _computed_columns(
    context: Context, table: str, entries: list[exp.Expr], line: int
) -> list[Statement]:
    """Spell generated columns as an UPDATE of their own table."""
    assignment = Assignment([])
    for entry in entries:
        found = entry.find(exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint)
        is_computed = isinstance(found, exp.ComputedColumnConstraint)
        if found and (value := found.this if is_computed else found.args.get("expression")):
            assignment.columns += (entry.name.lower(),)
            assignment.items.append(Item(expression(context, value), ""))
    return _own_update(table, assignment, line)


def _own_update(table: str, assignment: Assignment, line: int) -> list[Statement]:
    """Return the UPDATE that fills some columns of `table` from others."""
    rows = Select(line, [Source(Table(table, stored=True, changed=True), line)])
    update = Statement(line, "update", table, query=rows, assignments=[assignment])
    return [update] if assignment.items else []


def _copy_of(context: Context, table: exp.Expr, line: int) -> Select:
    name = context.relation(table)
    context.tables[name] = None
    return Select(line, [Source(Table(name, stored=True), line)], [Star(line=line)])


def _key_names(nodes: list[exp.Expr]) -> tuple[str, ...]:
    return lower_names([node.this if isinstance(node, exp.Ordered) else node for node in nodes])


def _define(context: Context, definition: Definition, entry: exp.Expr, column: str = "") -> None:
    """Add what one entry of a table's definition says. `column` is the one it is attached to."""
    own = (column,) if column else ()
    if isinstance(entry, exp.Identifier):
        definition.columns[entry.name.lower()] = ""
    elif isinstance(entry, exp.ColumnDef):
        name, kind = entry.name.lower(), entry.args.get("kind")
        definition.columns[name] = context.sql(kind) if kind else ""
        for constraint in children(entry, "constraints"):
            _define(context, definition, constraint.args.get("kind") or constraint, name)
    elif isinstance(entry, exp.Constraint | exp.AddConstraint):
        for part in entry.expressions:
            _define(context, definition, part)
    elif isinstance(entry, exp.PrimaryKey | exp.PrimaryKeyColumnConstraint):
        listed = entry.expressions or _clustered_columns(entry)
        # ClickHouse's primary key only sorts.
        if (names := own or _key_names(listed)) and context.dialect != "clickhouse":
            definition.keys.append(("the primary key on {}", names))
    elif isinstance(entry, exp.UniqueColumnConstraint):
        if names := own or _key_names(children(entry.this or exp.Null())):
            definition.keys.append(("the unique constraint on {}", names))
    elif isinstance(entry, exp.ForeignKey | exp.Reference):
        reference = entry if isinstance(entry, exp.Reference) else entry.args.get("reference")
        if reference:
            parent = context.relation(reference.this)
            pairs = zip(
                own or lower_names(entry.expressions),
                lower_names(children(reference.this)),
                strict=False,
            )
            definition.references += [(name, parent, other) for name, other in pairs]
    elif isinstance(entry, exp.PartitionedByProperty) and isinstance(entry.this, exp.Schema):
        for part in entry.this.expressions:
            if isinstance(part, exp.ColumnDef):
                _define(context, definition, part)
    elif isinstance(entry, exp.LikeProperty | exp.PartitionedOfProperty | exp.InheritsProperty):
        inherits = isinstance(entry, exp.InheritsProperty)
        for table in entry.expressions if inherits else [entry.this]:
            name = context.relation(table)
            context.tables[name] = None
            definition.like.append((name, 0 if inherits else len(definition.columns)))


def _clustered_columns(key: exp.Expr) -> list[exp.Expr]:
    """T-SQL's `PRIMARY KEY CLUSTERED (a)` is parsed as two constraints."""
    kinds = (exp.ClusteredColumnConstraint, exp.NonClusteredColumnConstraint)
    found = key.parent.find(*kinds) if key.parent else None
    return children(found, "this") if found else []


def _index(context: Context, node: exp.Create, line: int) -> list[Statement]:
    table, options = node.this.args.get("table"), node.this.args.get("params")
    if not (node.args.get("unique") and table and options) or options.args.get("where"):
        return []
    keys = [
        key.this if isinstance(key, exp.Ordered) else key for key in children(options, "columns")
    ]
    if not keys or not all(isinstance(key, exp.Column) for key in keys):
        return []
    definition = Definition(keys=[("the unique index on {}", lower_names(keys))])
    return [Statement(line, "alter", context.relation(table), definition=definition)]


def alter(context: Context, node: exp.Alter, line: int) -> list[Statement]:
    if not node.text("kind").upper().endswith(_RELATIONS):
        return []
    name = context.relation(node.this)
    definition = Definition()
    for action in children(node, "actions"):
        if isinstance(action, exp.AlterRename):
            new = context.parts(action.this)
            # The new name stays in the table's schema.
            target = ".".join([*name.split(".")[: -len(new)], *new])
            return [Statement(line, "create", target, query=_copy_of(context, node.this, line))]
        if isinstance(action, exp.SwapTable):
            other = context.relation(action.this)
            return [
                Statement(
                    line, "insert", target, query=_copy_of(context, source, line), by_name=True
                )
                for target, source in ((name, action.this), (other, node.this))
            ]
        if isinstance(action, exp.Query):
            return [Statement(line, "create", name, "view", query(context, action))]
        if isinstance(action, exp.RenameColumn):
            definition.renamed[action.this.name.lower()] = action.args["to"].name.lower()
        elif isinstance(action, exp.Drop) and action.text("kind").upper() == "COLUMN":
            definition.dropped += lower_names(children(action, "tables"))
        else:
            for entry in action.expressions if isinstance(action, exp.Schema) else [action]:
                _define(context, definition, entry)
    altered = Statement(line, "alter", name, definition=definition)
    values: list[Entry] = [Item(bare(old, line), "") for old in definition.renamed]
    return [
        *_own_update(name, Assignment(values, tuple(definition.renamed.values())), line),
        altered,
    ]


def removal(context: Context, node: exp.Drop | exp.TruncateTable, line: int) -> list[Statement]:
    if isinstance(node, exp.TruncateTable):
        tables = [] if node.args.get("is_database") else node.expressions
        return [Statement(line, "delete", context.relation(table)) for table in tables]
    tables = children(node, "tables") if node.text("kind").upper().endswith(_RELATIONS) else []
    return [Statement(line, "drop", context.relation(table)) for table in tables]


def load(context: Context, node: exp.Copy | exp.LoadData, line: int) -> list[Statement]:
    """Return COPY, BULK INSERT or LOAD DATA. Files are outside the graph."""
    table = node.this
    if isinstance(node, exp.Copy) and not node.args.get("kind"):
        source = table.this if isinstance(table, exp.Schema) else table
        return [Statement(line, "create", kind="", query=query(context, source))]
    statement = Statement(line, "insert", context.relation(table))
    statement.columns = lower_names(children(table)) if isinstance(table, exp.Schema) else ()
    origin = next(iter(children(node, "files")), None)
    if isinstance(origin, exp.Subquery | exp.Select):
        statement.query = query(context, origin)
    return [statement]
