"""Derived tables: those written in SQL, and native ones, which query an explore."""

from collections.abc import Iterator

from sqlglot import exp

from ..bi import sql
from ..bi.sql import Text
from ..sql.printing import printed, printer
from . import causes
from .context import Context, substituted
from .explores import Explore
from .formulas import of_expression
from .model import Merged
from .syntax import Block, Value
from .tables import derived_id, views_around, with_tables


def queries(context: Context, view: Merged, table: Block) -> Iterator[tuple[Text, str]]:
    """Yield each query that can fill the derived table of `view`, with its file."""
    if source := table.first("explore_source"):
        yield _native(context, source), source.file
        return
    process = table.first("create_process")
    steps = process.lists.get("sql_step", []) if process else table.lists.get("sql_create", [])
    written = [table.values["sql"]] if "sql" in table.values else steps
    if not written:
        context.gap(table, causes.NOT_FOLLOWED, f"the derived table of {view.name} has no SQL")
    columns: list[str] = []
    for value in written:
        for rendered in context.render(value, views_around(context, view)):
            for text in with_tables(context, view, rendered):
                query = _without_references(context, view, value, text)
                if value in steps:
                    query, columns = _step(context, view, value, query, columns)
                if query:
                    yield Text().add(query, value.line, runs_on=True), value.file


def _without_references(context: Context, view: Merged, value: Value, text: str) -> str:
    def replacement(alias: str, name: str) -> str:
        if not context.is_input(views_around(context, view)(alias), name):
            written = ".".join(filter(None, [alias, name]))
            context.gap(value, causes.NOT_FOLLOWED, f"${{{written}}} in a derived table")
        return f"LOOKER_PARAMETER('{name}')"

    return substituted(text, replacement).rstrip().rstrip(";")


def _step(
    context: Context, view: Merged, value: Value, text: str, columns: list[str]
) -> tuple[str, list[str]]:
    """Return the query by which a step fills the view's table, and the table's columns so far."""
    tree, own = sql.parsed(text, context.dialect), derived_id(view).split(".", 2)[-1]
    target = tree.this.find(exp.Table) if isinstance(tree, exp.Create | exp.Insert) else None
    if isinstance(tree, str) or not target or target.name.lower() != own:
        reason = f"a step that builds {view.name} is not a query for it"
        context.gap(value, causes.NOT_FOLLOWED, reason)
        return "", columns
    entries = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
    listed = [e.name for e in entries if isinstance(e, exp.ColumnDef | exp.Identifier)]
    if isinstance(tree, exp.Create):
        columns = listed or getattr(tree.expression, "named_selects", [])
    if not tree.expression:
        return "", columns
    query = printed(tree.expression, printer(context.dialect))
    # An INSERT fills columns by position.
    names = listed or (columns if isinstance(tree, exp.Insert) else [])
    if names and "*" not in names:
        query = f"SELECT * FROM ({query}) AS step({', '.join(map(context.quoted, names))})"
    return query, columns


def _native(context: Context, source: Block) -> Text:
    merged = context.model.find("explore", Value(source.name, source.file, source.line))
    explore, quoted = Explore(context, merged), context.quoted

    def column(alias: str, name: str) -> str:
        return f"explore.{quoted(explore.column('.'.join(filter(None, [alias, name]))))}"

    def line(place: Block | Value) -> int:
        return place.line if place.file == source.file else source.line

    items, keys = [], []
    for block in source.all("column"):
        alias, _, name = block.text("field", block.name).lower().rpartition(".")
        items.append((f"{column(alias, name)} AS {quoted(block.name)}", line(block)))
        found = context.fields(explore.view(alias)).get(name)
        if found and found[0].kind != "measure":
            keys.append(column(alias, name))
    derived = [
        (f"{text}\nAS {quoted(block.name)}", line(block))
        for block in source.all("derived_column")
        if "sql" in block.values
        for text in context.render(block.values["sql"], explore.view)[:1]
    ]
    tests = [(context.test(explore.view, name, value), value) for name, value in source.filters]
    for bound in source.all("bind_filters"):
        if target := bound.values.get("to_field"):
            tests.append((f"MATCHES_FILTER(${{{target.text}}}, 'bound filter')", target))
    if custom := source.values.get("expression_custom_filter"):
        tests.append((of_expression(custom.text), custom))

    text = Text()
    if derived:
        text.add("SELECT *", source.line)
        for item, at in derived:
            text.add(f", {item}", at)
        text.add("FROM (", source.line)
    text.add("SELECT", source.line)
    for number, (item, at) in enumerate(items):
        text.add(", " * bool(number) + item, at)
    text.add(f"FROM {context.relation(merged)} AS explore", source.line)
    for number, (test, value) in enumerate(found for found in tests if found[0]):
        text.add(f"{'AND' if number else 'WHERE'} {substituted(test, column)}", line(value))
    if keys:
        text.add(f"GROUP BY {', '.join(keys)}", source.line)
    if derived:
        text.add(") AS explore", source.line)
    return text
