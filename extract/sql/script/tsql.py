"""T-SQL's names for things that are not stored tables: @rows, `inserted` and `deleted`."""

from sqlglot import exp

from .tokens import Tokens, at, find, keywords, match, name_at, name_end, outermost, skip, sql

_CHANGED_ROWS = ("inserted", "deleted")
_AFTER_TABLE = keywords(
    "WHERE JOIN INNER LEFT RIGHT FULL CROSS OUTER ON GROUP ORDER UNION EXCEPT INTERSECT WITH FOR"
)


def name_table_variables(tree: exp.Expr) -> None:
    """Give a table variable the name `@rows`, as a temporary table has `#rows`."""
    for table in tree.find_all(exp.Table):
        if isinstance(table.this, exp.Parameter):
            name = exp.Identifier(this=f"@{table.this.name}", quoted=False)
            table.set("this", name.update_positions(table.this.this))


def name_trigger_rows(tokens: Tokens, table: Tokens) -> Tokens:
    """Read `inserted` and `deleted` as the table that the trigger is on."""
    named: Tokens = []
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1).word, at(tokens, index + 1).word
        is_table = before in ("FROM", "JOIN", "USING", ",") and after != "."
        if is_table and name_at([token], 0) in _CHANGED_ROWS:
            named += sql("%", [part._replace(line=token.line) for part in table])
            if after in _AFTER_TABLE or not match(tokens, "<name>", index + 1):
                named += sql("AS %", [token])
        else:
            named.append(token)
    return named


def without_variable_copies(tokens: Tokens) -> Tokens:
    """Read UPDATE's `SET @total = total = x` as `SET total = x`."""
    if not match(tokens, "UPDATE|WITH"):
        return tokens
    for index in reversed(list(outermost(tokens))):
        if at(tokens, index + 1).word[:1] == "@" and match(tokens, "SET|, _ = <name> =", index):
            tokens = tokens[: index + 1] + tokens[index + 3 :]
    return tokens


def split_output(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """Return a statement without its OUTPUT clauses, and the clause that has an INTO."""
    into: Tokens = []
    verb = find(tokens, "INSERT|UPDATE|DELETE|MERGE")
    while verb is not None and (start := find(tokens, "OUTPUT", verb)):
        if not match(tokens, "OUTPUT INSERTED|DELETED|$ACTION", start) and not match(
            tokens, "OUTPUT _ .|(", start
        ):
            break  # a column or a table that is called output
        end = find(tokens, "OUTPUT|FROM|WHERE|VALUES|SELECT|DEFAULT|OPTION|EXEC", start + 1)
        clause = tokens[start:end]
        into = clause if find(clause, "INTO") else into
        tokens = tokens[:start] + tokens[start + len(clause) :]
    return tokens, into


def output_target(clause: Tokens) -> Tokens:
    return clause[(find(clause, "INTO") or 0) + 1 :]


def output_as_insert(statement: Tokens, clause: Tokens) -> Tokens | None:
    """Say OUTPUT ... INTO as an INSERT from the changed table, if it reads that table alone."""
    outputs = clause[1 : find(clause, "INTO")]
    owners = {name_at([outputs[i - 1]], 0) for i, token in enumerate(outputs) if token.word == "."}
    start = skip(statement, "INSERT|UPDATE|DELETE|MERGE TOP? ()? INTO|FROM?")
    end = name_end(statement, start)
    aliased = match(statement, "UPDATE|DELETE") and find(statement, "FROM", end)
    if not start or aliased or not owners <= set(_CHANGED_ROWS):
        return None
    table = [token._replace(line=0) for token in statement[start:end]]
    target = [token._replace(line=0) for token in output_target(clause)]
    values = [
        token._replace(text="NULL")
        if token.word == "$ACTION"
        else token._replace(text="changed")
        if name_at([token], 0) in _CHANGED_ROWS
        else token
        for token in outputs
    ]
    return sql("INSERT INTO % SELECT % FROM % AS changed", target, values, table)
