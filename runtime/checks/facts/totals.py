"""Each SUM, COUNT and AVG, with what it does to each operand. A build records whole expressions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from sqlglot import exp

from ...datalog.language.syntax import Row
from ...explain.trees import filled, text
from ...store import Store

_FUNCTIONS = {exp.Sum: "SUM", exp.Avg: "AVG", exp.Count: "COUNT", exp.CountIf: "COUNT"}
_MAX_TEXT = 80
_EXPRESSIONS = r"""
    SELECT e.id, template, dialect
    FROM (SELECT id, scope, template FROM projection UNION SELECT id, scope, template FROM clause) e
    JOIN scope s ON s.id = e.scope JOIN statement ON statement.id = s.statement
    WHERE regexp_matches(template, '\b(sum|avg|count)\w*\(', 'i')
"""
_NAMES = """
    SELECT expression, operand, name FROM column_read JOIN has_column USING ("column")
    WHERE expression IN ?
    UNION
    SELECT expression, operand, name FROM projection_read JOIN projection p ON p.id = projection
    WHERE expression IN ? ORDER BY ALL
"""


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    expressions = store.rows(_EXPRESSIONS)
    ids = [id for id, _, _ in expressions]
    names = {(id, operand): name for id, operand, name in store.rows(_NAMES, ids, ids)}

    def operand(id: str, number: int) -> list[exp.Expr]:
        column = exp.column(names.get((id, number)) or "…", quoted=False)
        column.meta["operand"] = number
        return [column]

    rows: dict[str, list[Row]] = {"total_call": [], "total_operand": [], "total_text": []}
    for id, template, dialect in expressions:
        tree = filled(template, dialect, partial(operand, id))
        for index, node in enumerate(tree.find_all(*_FUNCTIONS, bfs=False)):
            if node.find(exp.Distinct):
                continue
            call = f"{id}#{index}"
            whole = node.parent if isinstance(node.parent, exp.Filter) else node
            is_over = isinstance(whole.parent, exp.Window) and whole.arg_key == "this"
            keys = whole.parent.args.get("partition_by") if whole.parent and is_over else None
            roles = [*_roles(whole), *((n, "partition") for key in keys or () for n in _bare(key))]
            rows["total_call"].append((call, id, _FUNCTIONS[type(node)], int(is_over)))
            rows["total_operand"] += [(call, number, role) for number, role in roles]
            rows["total_text"].append((call, _shortened(text(whole, dialect))))
    return rows


def _roles(node: exp.Expr, role: str = "value") -> Iterator[tuple[int, str]]:
    """A `test` only chooses among rows or values."""
    yield from ((number, role) for number in _bare(node))
    for child in node.iter_expressions():
        chooses = isinstance(node, exp.If | exp.Case | exp.CountIf) and child.arg_key == "this"
        is_test = chooses or isinstance(child, exp.Where | exp.Predicate)
        yield from _roles(child, "test" if is_test else role)


def _bare(node: exp.Expr) -> list[int]:
    number = node.meta_get("operand") if isinstance(node, exp.Column) else None
    return [number] if number else []


def _shortened(sql: str) -> str:
    return sql if len(sql) <= _MAX_TEXT else f"{sql[: _MAX_TEXT - 2]}…)"
