"""From SQL text to outlines. Nothing here looks beyond the one text."""

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..causes import UNSUPPORTED
from ..script import Parsed, Unparsed, parse_model, parse_script
from . import definitions, details
from .changes import change, returning
from .context import Context, Unsupported
from .model import Outline, Problem, Statement
from .queries import query, rows_of, with_ctes

_CHANGES = (exp.Insert, exp.MultitableInserts, exp.Update, exp.Delete, exp.Merge)


def outline(sql: str, dialect: str, is_model: bool, temps: tuple[str, ...] = ()) -> Outline:
    context = Context(dialect, query)
    context.temps.update(temps)
    statements: list[Statement] = []
    for found in [parse_model(sql, dialect)] if is_model else parse_script(sql, dialect):
        if isinstance(found, Unparsed):
            context.problems.append(Problem(found.line, found.cause, found.reason, found.target))
            continue
        context.begin(found.line, found.line_offset, found.variables)
        earlier = len(context.problems)
        try:
            detail = details.of_statement(context, found.tree)
            made = _statements(context, found)
            for statement in made:
                statement.detail = detail
        except (Unsupported, SqlglotError) as error:
            made = _give_up(context, found, str(error))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            # The parser accepts more shapes than any dialect does. One costs only its statement.
            made = _give_up(context, found, f"this form of {found.tree.key.upper()} is not known")
        for statement in (*context.side_effects, *made):
            statement.tables, statement.routine = list(context.tables), found.routine
            statement.calls, statement.spellings = list(context.calls), list(context.spellings)
            statements.append(statement)
        if made:
            made[0].problems = context.problems[earlier:]
            del context.problems[earlier:]
    return Outline(statements, context.problems)


def _give_up(context: Context, found: Parsed, reason: str) -> list[Statement]:
    table = None if isinstance(found.tree, exp.Query) else found.tree.find(exp.Table)
    target = exp.table_name(table).lower() if table else ""
    context.problems.append(Problem(found.line, UNSUPPORTED, reason.partition("\n")[0], target))
    context.side_effects = []
    return []


def _statements(context: Context, found: Parsed) -> list[Statement]:
    node, line = found.tree, found.line
    if isinstance(node, _CHANGES):
        return change(context, node, line)
    if isinstance(node, exp.Create):
        return definitions.create(context, node, line)
    if isinstance(node, exp.Alter):
        return definitions.alter(context, node, line)
    if isinstance(node, exp.Drop | exp.TruncateTable):
        return definitions.removal(context, node, line)
    if isinstance(node, exp.Copy | exp.LoadData):
        return definitions.load(context, node, line)
    if isinstance(node, exp.Use):
        _use(context, node)
        return []
    if isinstance(node, exp.Cache):
        rows = node.expression and query(context, node.expression)
        name = definitions.temp_name(context, node.this) if rows else ""
        return [Statement(line, "create", name, "temp", rows)] if rows else []
    return [_query(context, found)]


def _query(context: Context, found: Parsed) -> Statement:
    node = found.tree
    statement = Statement(found.line, "create", kind="query")
    first = node
    while isinstance(first, exp.SetOperation | exp.Subquery):
        first = first.this
    if found.sets:
        statement.kind = ""
    elif (into := first.args.get("into")) and isinstance(into.this, exp.Table):
        is_temp = into.args.get("temporary")
        name = definitions.temp_name(context, into.this) if is_temp else context.relation(into.this)
        statement.target, statement.kind = name, "temp" if is_temp or name[0] == "#" else "table"
    elif found.is_scalar:
        statement.target, statement.kind = f"{found.routine}()", "function"
        statement.columns = found.returned_columns or ("value",)
    elif found.returns:
        statement.target, statement.kind = found.routine, "view"
        statement.columns = found.returned_columns
    statement.query = with_ctes(context, node, lambda: rows_of(context, node), returning)
    context.queried_variables.update(found.sets)
    return statement


def _use(context: Context, node: exp.Use) -> None:
    kind, parts = node.text("kind").upper(), context.parts(node.this)
    if kind not in ("", "DATABASE", "CATALOG", "SCHEMA"):
        return
    if len(parts) > 1:
        context.database, context.schema = parts[-2:]
    elif kind == "CATALOG" or (kind != "SCHEMA" and context.rules.uses_database):
        context.database, context.schema = parts[0], ""
    else:
        context.schema = parts[0]
