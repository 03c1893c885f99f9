"""Turns one plain statement into trees, repairing it where the parser needs that."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from .blocks import Statement
from .boundaries import unmarked_end
from .families import family
from .kinds import dynamically_written_name, is_dynamic, is_harmless, written_name
from .placeholders import fill, restore_values
from .repairs import repairs
from .results import DYNAMIC, PAST_LIMIT, SYNTAX, TEMPLATE, NotFollowed, Parsed, Unparsed
from .rewrites import name_trigger_rows, rewrite
from .tokens import Kind, Tokens, render
from .trees import parse_tree

_STATEMENTS = (
    exp.Query,
    exp.Values,
    exp.Pivot,
    exp.Create,
    exp.Insert,
    exp.MultitableInserts,
    exp.Update,
    exp.Delete,
    exp.Merge,
    exp.TruncateTable,
    exp.Drop,
    exp.Alter,
    exp.Use,
    exp.Copy,
    exp.LoadData,
    exp.Cache,
)
# Grammars to try when a dialect's own fails. Each quotes names and strings as the dialect does.
_NEIGHBOURS = {
    "": ("postgres", "snowflake", "databricks", "mysql", "tsql", "bigquery", "oracle", "duckdb"),
    "athena": ("trino", "hive"),
    "hive": ("databricks",),
    "spark": ("databricks",),
    "redshift": ("postgres",),
    "postgres": ("redshift",),
}


def _attempts(tokens: Tokens, dialect: str) -> Iterator[tuple[Tokens, str]]:
    yield tokens, dialect
    repaired = []
    for version in repairs(tokens, dialect):
        repaired.append(version)
        yield version, dialect
    for neighbour in _NEIGHBOURS.get(dialect, ()):
        for version in (tokens, *repaired[:1]):
            yield version, neighbour


def _tree(tokens: Tokens, dialect: str, line: int) -> exp.Expr:
    errors = []
    for version, grammar in _attempts(tokens, dialect):
        filled = fill(version, grammar)
        try:
            tree = parse_tree(render(filled, line), grammar)
        except NotFollowed as error:
            if error.cause is PAST_LIMIT:
                raise
            errors.append(error)
            continue
        if isinstance(tree, _STATEMENTS):
            if any(token.kind is Kind.PLACEHOLDER for token in filled):
                restore_values(tree)
            if any(token.word[:1] == "@" for token in filled) and family(dialect) in ("tsql", ""):
                _name_table_variables(tree)
            return tree
        errors.append(NotFollowed(SYNTAX, "this is not a statement that the parser knows"))
    raise next((error for error in errors if error.line), errors[0])


def _name_table_variables(tree: exp.Expr) -> None:
    for table in tree.find_all(exp.Table):
        if isinstance(table.this, exp.Parameter):
            table.set("this", exp.Identifier(this=f"@{table.this.name}", quoted=False))


def _unmarked_statements(tokens: Tokens) -> Iterator[Tokens]:
    start = 0
    while start < len(tokens):
        end = max(unmarked_end(tokens, start, reserved=False), start + 1)
        yield tokens[start:end]
        start = end


def _gap(tokens: Tokens, line: int, error: NotFollowed) -> Unparsed:
    cause, reason = error.cause, error.reason
    if error.line > 1:
        reason += f" on line {line + error.line - 1}"
    if cause is SYNTAX and (name := next((t for t in tokens if t.kind is Kind.PLACEHOLDER), None)):
        cause, reason = TEMPLATE, f"{reason}; a placeholder such as {name.text} may stand for SQL"
    return Unparsed(line, cause, reason, written_name(tokens))


def parse_statement(
    statement: Statement, dialect: str, may_split: bool = True
) -> Iterator[Parsed | Unparsed]:
    piece, routine, kin = statement.piece, statement.routine, family(dialect)
    tokens = piece.tokens
    if not tokens:
        return
    line = next((token.line for token in tokens if token.line), routine.line)
    if unclosed := next((token for token in tokens if token.kind is Kind.UNCLOSED), None):
        what = "comment" if unclosed.text == "/*" else "quote"
        reason = f"a {what} that opens on line {unclosed.line} is never closed"
        yield Unparsed(line, SYNTAX, reason, written_name(tokens))
        return
    if is_dynamic(tokens, kin):
        reason = f"{tokens[0].word} runs SQL that is put together at run time"
        yield Unparsed(line, DYNAMIC, reason, dynamically_written_name(tokens))
        return
    if kin == "tsql" and routine.subject:
        tokens = name_trigger_rows(tokens, routine.subject)
    try:
        plain = rewrite(tokens, dialect)
        if plain is None:
            plain = [] if is_harmless(tokens, kin) else [tokens]
        trees = [_tree(version, dialect, line) for version in plain]
        failure = None
    except NotFollowed as error:
        trees, failure = [], error
    # A missing semicolon must not let one statement hide the next.
    if may_split and not trees and (failure is None or failure.cause is SYNTAX):
        parts = list(_unmarked_statements(tokens))
        if len(parts) > 1 and tokens[0].word not in ("EXPLAIN", "DESCRIBE", "DESC"):
            for part in parts:
                each = replace(statement, piece=replace(piece, tokens=part))
                yield from parse_statement(each, dialect, may_split=False)
            return
    if failure:
        yield _gap(tokens, line, failure)
    columns = routine.columns if piece.returns else ()
    for tree in trees:
        yield Parsed(
            tree,
            line,
            line - 1,
            statement.variables,
            routine.name,
            piece.returns,
            columns,
            piece.sets,
        )
