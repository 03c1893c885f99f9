"""M's functions of one table. Each takes the evaluator and then M's own arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...bi.sql import call, columns_in, literal
from ...sql.templates import BRANCHES
from .scalars import binary, cast
from .steps import Merge, Step
from .values import Builtin, Group, Row, Sql, Value, entries, sql_of, texts

if TYPE_CHECKING:
    from .evaluator import Evaluator

NAMES = "the names of its columns"


def _present(table: Step, names: list[str], missing: Value) -> list[str]:
    """Return those of `names` to act on. A step fails without a column that it names."""
    if missing is None or missing == Builtin("MissingField.Error"):
        for name in names:
            table.ref(name)
        return names
    return [name for name in names if table.has(name) is not False]


def _only(m: Evaluator, table: Step, columns: dict[str, str]) -> Step:
    step = with_columns(m, table, columns)
    step.parents, step.is_stored = [], False
    return step


def select_columns(m: Evaluator, table: Step, names: Value, missing: Value = None) -> Step:
    kept = _present(table, texts(names, NAMES), missing)
    return _only(m, table, {name: table.ref(name) for name in kept if name not in table.merges})


def remove_columns(m: Evaluator, table: Step, names: Value, missing: Value = None) -> Step:
    step = m.step(table)
    step.hidden = set(_present(table, texts(names, NAMES), missing))
    return step


def reorder_columns(m: Evaluator, table: Step, names: Value, missing: Value = None) -> Step:
    _present(table, _strings(names), missing)
    return table


def rename_columns(m: Evaluator, table: Step, renames: Value, missing: Value = None) -> Step:
    new = {old: texts(name, NAMES)[0] for old, name in entries(renames, NAMES)}
    step = m.step(table)
    step.hidden = set(_present(table, list(new), missing))
    step.own = {name: table.ref(old) for old, name in new.items() if old in step.hidden}
    step.merges = {
        new.get(name, name): merge._replace(keys=[(new.get(a, a), b) for a, b in merge.keys])
        for name, merge in table.merges.items()
    }
    return step


def transform_column_names(m: Evaluator, table: Step, function: Value, *_: Value) -> Step:
    if function not in (Builtin("Text.Upper"), Builtin("Text.Lower"), Builtin("Text.Proper")):
        return rename_columns(m, table, [[n, m.call(function, [n])] for n in m.all_names(table)])
    step = m.step(table)
    step.fallback = lambda name: table.ref(m.spelling(table, name))
    return step


def prefix_columns(m: Evaluator, table: Step, prefix: str) -> Step:
    step = _only(m, table, {f"{prefix}.{name}": table.ref(name) for name in table.names})
    if table.is_open:
        step.fallback = lambda name: table.ref(name.removeprefix(f"{prefix}."))
        step.prefix = f"{prefix}."
    return step


def with_columns(m: Evaluator, table: Step, columns: dict[str, str]) -> Step:
    texts(list(columns), NAMES)
    step = m.step(table)
    step.own = columns
    return step


def add_column(m: Evaluator, table: Step, name: Value, function: Value, *_: Value) -> Step:
    return with_columns(m, table, {texts(name, NAMES)[0]: sql_of(m.call(function, [Row(table)]))})


def duplicate_column(m: Evaluator, table: Step, name: Value, new: Value, *_: Value) -> Step:
    return with_columns(m, table, {texts(new, NAMES)[0]: table.ref(texts(name, NAMES)[0])})


def add_index_column(
    m: Evaluator, table: Step, name: Value, first: Value = 0, by: Value = 1, *_: Value
) -> Step:
    number = "ROW_NUMBER() OVER ()"
    if (first, by) != (1, 1):
        number = f"{sql_of(first or 0)} + ({number} - 1) * {sql_of(by or 1)}"
    return with_columns(m, table, {texts(name, NAMES)[0]: number})


def add_rank_column(m: Evaluator, table: Step, name: Value, criteria: Value, *_: Value) -> Step:
    order = ", ".join(
        table.ref(entry[0]) + " DESC" * (Builtin("Order.Descending") in entry)
        for entry in entries([criteria, None] if isinstance(criteria, str) else criteria, NAMES)
    )
    return with_columns(m, table, {texts(name, NAMES)[0]: f"RANK() OVER (ORDER BY {order})"})


def transform_column_types(m: Evaluator, table: Step, types: Value, *_: Value) -> Step:
    return with_columns(
        m, table, {n: cast(table.ref(n), kind) for n, kind in entries(types, NAMES)}
    )


def transform_columns(
    m: Evaluator, table: Step, changes: Value, default: Value = None, *_: Value
) -> Step:
    found = entries(changes, NAMES)
    if default is not None:
        found += [[n, default] for n in m.all_names(table) if n not in {e[0] for e in found}]
    return with_columns(
        m, table, {e[0]: sql_of(m.call(e[1], [Sql(table.ref(e[0]))])) for e in found}
    )


def replace_value(
    m: Evaluator, table: Step, old: Value, new: Value, replacer: Value, names: Value
) -> Step:
    old, new = (m.call(v, [Row(table)]) if m.is_function(v) else v for v in (old, new))
    columns = {}
    for name in texts(names, NAMES):
        own = Sql(table.ref(name))
        if replacer == Builtin("Replacer.ReplaceText"):
            columns[name] = call("REPLACE", map(sql_of, (own, old, new)))
        elif replacer != Builtin("Replacer.ReplaceValue"):
            columns[name] = sql_of(m.call(replacer, [own, old, new]))
        elif old is None:
            columns[name] = f"COALESCE({own.text}, {sql_of(new)})"
        else:
            test = sql_of(binary("=", own, old))
            columns[name] = f"CASE WHEN {test} THEN {sql_of(new)} ELSE {own.text} END"
    return with_columns(m, table, columns)


def replace_error_values(m: Evaluator, table: Step, values: Value) -> Step:
    found = entries(values, NAMES)
    return with_columns(m, table, {n: f"M_IFERROR({table.ref(n)}, {sql_of(v)})" for n, v in found})


def of_each(function: str) -> Callable[..., Step]:
    def change(m: Evaluator, table: Step, names: Value) -> Step:
        return with_columns(
            m, table, {n: f"{function}({table.ref(n)})" for n in texts(names, NAMES)}
        )

    return change


def split_column(
    m: Evaluator, table: Step, name: str, splitter: Value, names: Value = None, *_: Value
) -> Step:
    if not isinstance(names, list):
        names = [f"{name}.{n + 1}" for n in range(min(names or 2, 1000))]
    whole, how = table.ref(name), sql_of(splitter)
    parts = enumerate(texts(names, NAMES), 1)
    step = with_columns(m, table, {new: f"M_SPLIT({whole}, {how}, {at})" for at, new in parts})
    step.hidden = {name}
    return step


def combine_columns(m: Evaluator, table: Step, names: Value, combiner: Value, new: str) -> Step:
    old = texts(names, NAMES)
    combined = m.call(combiner, [[Sql(table.ref(name)) for name in old]])
    step = with_columns(m, table, {new: sql_of(combined)})
    step.hidden = set(old)
    return step


def select_rows(m: Evaluator, table: Step, test: Value) -> Step:
    # Inside another step's function, it may filter that step's own table, and needs another name.
    table = m.step(table) if m.rows else table
    condition = m.call(test, [Row(table)])
    if condition is True:
        return table
    if any(
        read.startswith(f"{row.name}.") for row in m.rows for read in columns_in(sql_of(condition))
    ):
        table.correlation = sql_of(condition)
        return table
    step = m.step(table)
    step.tail = f"WHERE {sql_of(condition)}"
    return step


def keeping(function: str) -> Callable[..., Step]:
    """A step that keeps some rows, by a count, a test or the columns that it names."""

    def keep(m: Evaluator, table: Step, *arguments: Value) -> Step:
        values = [m.call(a, [Row(table)]) if m.is_function(a) else a for a in arguments]
        named = _strings(list(arguments))
        given = [*map(table.ref, named)] or [sql_of(v) for v in values if v is not None]
        step = m.step(table)
        step.tail = f"WHERE {call(function, [*given, *map(table.ref, table.order)])}"
        return step

    return keep


def _strings(value: Value) -> list[str]:
    if isinstance(value, list):
        return [name for entry in value for name in _strings(entry)]
    return [value] if isinstance(value, str) else []


def sort(m: Evaluator, table: Step, criteria: Value) -> Step:
    step = m.step(table)
    step.order = _present(table, _strings(criteria), None)
    return step


def distinct(m: Evaluator, table: Step, names: Value = None) -> Step:
    step = m.step(table)
    if keys := _strings(names):
        window = f"PARTITION BY {', '.join(map(table.ref, keys))}"
        window += f" ORDER BY {', '.join(map(table.ref, table.order))}" * bool(table.order)
        step.tail = f"QUALIFY ROW_NUMBER() OVER ({window}) = 1"
    else:
        step.is_distinct = True
        step.expose()
    return step


def group(m: Evaluator, table: Step, keys: Value, totals: Value, *_: Value) -> Step:
    columns = {name: table.ref(name) for name in texts(keys, NAMES)}
    tail = f"GROUP BY {', '.join(columns.values())}" * bool(columns)
    values = {e[0]: m.call(e[1], [Group(table)]) for e in entries(totals, NAMES)}
    step = _only(m, table, columns | {name: sql_of(value) for name, value in values.items()})
    step.tail = tail
    for name, value in values.items():
        if value == Group(table):  # All of a group's rows are those that have its keys.
            step.merges[name] = Merge(table, [(key, key) for key in columns], "JOIN", step, step)
    return step


def unpivot(m: Evaluator, table: Step, names: Value, attribute: str, value: str) -> Step:
    old = texts(names, NAMES)
    columns = {
        attribute: call(BRANCHES, map(literal, old)),
        value: call(BRANCHES, map(table.ref, old)),
    }
    step = with_columns(m, table, columns)
    step.hidden = set(old)
    return step


def unpivot_other_columns(
    m: Evaluator, table: Step, names: Value, attribute: str, value: str
) -> Step:
    kept = texts(names, NAMES)
    if not table.is_open:
        return unpivot(m, table, [n for n in table.names if n not in kept], attribute, value)
    columns = {name: table.ref(name) for name in kept}
    table.expose()
    others = f"{table.name}.*" + f" EXCEPT ({', '.join(map(table.alias, kept))})" * bool(kept)
    return _only(m, table, columns | {attribute: "M_COLUMN_NAME()", value: f"{BRANCHES}({others})"})


def pivot(
    m: Evaluator, table: Step, names: Value, attribute: str, value: str, total: Value = None
) -> Step:
    label = table.ref(attribute)

    def cell(name: str) -> str:
        chosen = m.field(Group(table, f"{label} = {literal(name)}"), value)
        return sql_of(m.call(total, [chosen])) if total else f"ANY_VALUE({chosen.text})"

    step = m.step(table)
    step.hidden = {attribute, value}
    if isinstance(names, list):
        step.own = {name: cell(name) for name in texts(names, NAMES)}
    else:
        step.fallback = cell
        if table.is_open:
            m.gap("a column after Table.Pivot is taken to be a pivoted one, unless a step names it")
    if kept := [name for name in table.names if name not in step.hidden]:
        step.tail = f"GROUP BY {', '.join(map(table.ref, kept))}"
    return step


def promote_headers(m: Evaluator, table: Step, *_: Value) -> Step:
    """A file's columns go by their headers. Those that a step chose by position have none yet."""
    if table.is_open:
        return table
    m.gap("Table.PromoteHeaders: each column is taken to be any of those before it")
    step = _only(m, table, {})
    step.fallback = lambda _: call(BRANCHES, map(table.ref, table.names))
    return step


def buffer(m: Evaluator, table: Step, *_: Value) -> Step:
    return table
