"""Turns one plain statement into trees, repairing it where the parser needs that."""

from collections.abc import Iterator

from sqlglot import exp

from .blocks import Statement
from .boundaries import unmarked_end
from .families import family
from .kinds import dynamically_written_name, is_dynamic, is_harmless, written_name
from .placeholders import drop_clauses, fill, restore_values
from .repairs import repairs
from .results import (
    FUNCTION_BODY,
    PAST_LIMIT,
    SYNTAX,
    TEMPLATE,
    UNSUPPORTED,
    NotFollowed,
    Parsed,
    Unparsed,
    known_at_run_time,
)
from .rewrites import rewrite, without_traps
from .tokens import Kind, Token, Tokens, holds, match, name_at, render
from .trees import parse_tree
from .tsql import (
    name_table_variables,
    name_trigger_rows,
    output_as_insert,
    output_target,
    split_output,
    without_variable_copies,
)
from .variables import is_query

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
    neighbours = _NEIGHBOURS.get(dialect, ())
    for grammar in (dialect, *neighbours):
        yield tokens, grammar
    for version in repairs(tokens, dialect):
        for grammar in (dialect, *neighbours):
            yield version, grammar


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
                name_table_variables(tree)
            return tree
        errors.append(NotFollowed(SYNTAX, "this is not a statement that the parser knows"))
    raise next((error for error in errors if error.line), errors[0])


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


def _trees(tokens: Tokens, dialect: str, line: int) -> list[exp.Expr]:
    if unclosed := next((token for token in tokens if token.kind is Kind.UNCLOSED), None):
        what = "comment" if unclosed.text == "/*" else "quote"
        raise NotFollowed(SYNTAX, f"a {what} that opens on line {unclosed.line} is never closed")
    tokens = without_traps(tokens, dialect)
    plain = rewrite(tokens, dialect)
    if plain is None:
        plain = [] if is_harmless(tokens, family(dialect)) else [tokens]
    return [_tree(version, dialect, line) for version in plain]


def _results(
    tokens: Tokens, statement: Statement, dialect: str, may_split: bool = False
) -> Iterator[Parsed | Unparsed]:
    piece, routine = statement.piece, statement.routine
    line = next((token.line for token in tokens if token.line), routine.line)
    if is_dynamic(tokens, family(dialect)):
        yield known_at_run_time(line, "the SQL that runs here", dynamically_written_name(tokens))
        return
    try:
        trees = _trees(tokens, dialect, line)
    except NotFollowed as error:
        parts = list(_unmarked_statements(tokens)) if may_split and error.cause is SYNTAX else []
        if len(parts) > 1:
            yield from _without_semicolons(parts, statement, dialect, _gap(tokens, line, error))
        else:
            yield _gap(tokens, line, error)
        return
    templated = any(token.kind is Kind.PLACEHOLDER for token in tokens)
    for tree in trees:
        for name in drop_clauses(tree) if templated else ():
            reason = f"{name} seems to stand for a clause, which is not followed"
            yield Unparsed(line, TEMPLATE, reason, written_name(tokens))
        yield Parsed(
            tree,
            line,
            line_offset=line - 1,
            variables=statement.variables,
            routine=routine.name,
            returns=piece.returns,
            is_scalar=piece.returns and routine.returns_value,
            returned_columns=routine.columns if piece.returns else (),
            sets=piece.sets,
        )


def _without_semicolons(
    parts: list[Tokens], statement: Statement, dialect: str, gap: Unparsed
) -> Iterator[Parsed | Unparsed]:
    """Read apart the statements that failed as one."""
    first = list(_results(parts[0], statement, dialect))
    broken = any(isinstance(item, Unparsed) for item in first)
    yield from [gap] if broken else first
    for part in parts[1:]:
        # A query after a broken statement may be its tail, and no statement of its own.
        if not (broken and is_query(part)):
            yield from _results(part, statement, dialect)


def parse_statement(statement: Statement, dialect: str) -> Iterator[Parsed | Unparsed]:
    tokens, routine = statement.piece.tokens, statement.routine
    if not tokens:
        return
    results = _parse(statement, dialect)
    if statement.is_dynamic and any(map(_is_unknown, tokens)):
        yield from _partly_known(tokens, list(results), routine.line)
        return
    for found in results:
        if isinstance(found, Unparsed) and statement.piece.returns and routine.returns_value:
            reason = f"the value that {routine.name} returns is not traced: {found.reason}"
            target = f"{routine.name}()" if holds(tokens, ("FROM",)) else ""
            found = Unparsed(routine.line, FUNCTION_BODY, reason, target)
        yield found


def _is_unknown(token: Token) -> bool:
    return token.kind in (Kind.PLACEHOLDER, Kind.QUOTED) and "{" in token.text


def _partly_known(
    tokens: Tokens, results: list[Parsed | Unparsed], line: int
) -> Iterator[Parsed | Unparsed]:
    """Keep what says something of a table that is named in full. The rest is one gap."""
    is_open = any(map(_is_unknown, tokens[:2])) and tokens[0].word not in ("ANALYZE", "VACUUM")
    if not (results or is_open or match(tokens, "ALTER TABLE <name> <name> $")):
        return
    target = written_name(tokens)
    line = next((token.line for token in tokens if token.line), line)
    kept = [
        found
        for found in results
        if isinstance(found, Parsed) and not isinstance(found.tree, exp.Alter)
        if any("{" not in exp.table_name(table) for table in _stored_tables(found.tree))
    ]
    yield known_at_run_time(line, "part of this SQL", target if kept or "{" not in target else "")
    yield from kept


def _stored_tables(tree: exp.Expr) -> Iterator[exp.Table]:
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    return (t for t in tree.find_all(exp.Table) if t.name and (t.db or t.name.lower() not in ctes))


def _parse(statement: Statement, dialect: str) -> Iterator[Parsed | Unparsed]:
    tokens = statement.piece.tokens
    if family(dialect) != "tsql":
        yield from _results(tokens, statement, dialect, may_split=True)
        return
    if statement.routine.subject:
        tokens = name_trigger_rows(tokens, statement.routine.subject)
    tokens, output = split_output(without_variable_copies(tokens))
    yield from _results(tokens, statement, dialect)
    if output and (insert := output_as_insert(tokens, output)):
        yield from _results(insert, statement, dialect)
    elif output:
        reason = "OUTPUT ... INTO is not followed where the statement reads other tables"
        yield Unparsed(output[0].line, UNSUPPORTED, reason, name_at(output_target(output), 0))
