"""M's functions that append and merge tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...bi.sql import quoted
from ..causes import NOT_FOLLOWED, Problem
from .steps import Appended, Merge, Step
from .tables import NAMES, select_columns, with_columns
from .values import Group, Value, entries, sql_of, texts

if TYPE_CHECKING:
    from .evaluator import Evaluator

# In the order of JoinKind's numbers.
_JOINS = {
    "JoinKind.Inner": "JOIN",
    "JoinKind.LeftOuter": "LEFT JOIN",
    "JoinKind.RightOuter": "RIGHT JOIN",
    "JoinKind.FullOuter": "FULL JOIN",
    "JoinKind.LeftAnti": "ANTI JOIN",
    "JoinKind.RightAnti": "RIGHT JOIN",
    "JoinKind.LeftSemi": "SEMI JOIN",
    "JoinKind.RightSemi": "JOIN",
}


def combine(m: Evaluator, tables: Value, names: Value = None) -> Step:
    if not isinstance(tables, list) or not tables:
        raise Problem(NOT_FOLLOWED, "its tables are known only when the data is refreshed")
    step = m.step(*map(m.table, tables), kind=Appended)
    return select_columns(m, step, names) if isinstance(names, list) else step


def _join_keyword(kind: Value, default: str) -> str:
    if kind is None:
        return default
    return list(_JOINS.values())[kind] if isinstance(kind, int) else _JOINS[kind.name]


def _on(left: Step, right: Step, keys: list[tuple[str, str]], keyword: str) -> str:
    tests = " AND ".join(f"{left.ref(a)} = {right.ref(b)}" for a, b in keys)
    return f"{left.name} {keyword} {right.name} ON {tests or 'TRUE'}"


def _sides(
    m: Evaluator, left: Step, keys: Value, other: Value, others: Value
) -> tuple[Step, list[tuple[str, str]]]:
    # A step of its own gives each side another name, even where a table is merged with itself.
    right = m.table(other)
    right = m.step(right) if right is left else right
    return right, list(zip(texts(keys, NAMES), texts(others, NAMES), strict=True))


def join(
    m: Evaluator,
    left: Step,
    keys: Value,
    other: Value,
    others: Value,
    kind: Value = None,
    *_: Value,
) -> Step:
    right, pairs = _sides(m, left, keys, other, others)
    keyword = _join_keyword(kind, "JOIN")
    step = m.step(left) if keyword in ("ANTI JOIN", "SEMI JOIN") else m.step(left, right)
    step.source = _on(left, right, pairs, keyword)
    return step


def nested_join(
    m: Evaluator,
    left: Step,
    keys: Value,
    other: Value,
    others: Value,
    name: str,
    kind: Value = None,
    *_: Value,
) -> Step:
    right, pairs = _sides(m, left, keys, other, others)
    keyword = _join_keyword(kind, "LEFT JOIN")
    matched = " AND ".join(f"{left.ref(a)} = {right.ref(b)}" for a, b in pairs)
    step = with_columns(
        m, left, {name: f"(SELECT COUNT(*) FROM {right.name} WHERE {matched or 'TRUE'})"}
    )
    if keyword != "LEFT JOIN":
        # The rows are not multiplied until the column is expanded.
        step.source = _on(left, right, pairs, "SEMI JOIN" if keyword == "JOIN" else keyword)
    step.merges[name] = Merge(right, pairs, keyword, step, left)
    return step


def _merged(m: Evaluator, table: Step, name: str) -> tuple[Step, Step]:
    """Return a step that joins the nested tables of the column `name`, and their side of it."""
    merge = table.merges[name]
    left = merge.left if table is merge.step else table
    keyword = merge.keyword
    if keyword in ("ANTI JOIN", "SEMI JOIN") or left is not merge.left:
        left, keyword = table, "LEFT JOIN"
    step = m.step(left)
    step.source = _on(left, merge.right, merge.keys, keyword)
    step.hidden = {name} if left is table else set()
    step.merges.pop(name, None)
    return step, merge.right


def expand(m: Evaluator, table: Step, name: str, names: Value, new: Value = None) -> Step:
    old = texts(names, NAMES)
    if name in table.merges:
        step, right = _merged(m, table, name)
        values = [right.ref(field) for field in old]
    else:
        step = m.step(table)
        step.hidden = {name}
        values = [f"({table.ref(name)}).{quoted(field)}" for field in old]
    step.own = dict(zip(old if new is None else texts(new, NAMES), values, strict=True))
    return step


def aggregate_table_column(m: Evaluator, table: Step, name: str, totals: Value) -> Step:
    merge, columns = table.merges[name], {}
    matched = " AND ".join(f"{table.ref(a)} = {merge.right.ref(b)}" for a, b in merge.keys)
    for column, function, new in entries(totals, NAMES):
        total = sql_of(m.call(function, [m.field(Group(merge.right), column)]))
        columns[new] = f"(SELECT {total} FROM {merge.right.name} WHERE {matched})"
    step = with_columns(m, table, columns)
    step.hidden = {name}
    return step
