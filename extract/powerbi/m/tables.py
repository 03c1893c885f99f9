"""The table functions of M. Each takes the evaluator and then M's own arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...bi.sql import call, literal, quoted
from ...sql.templates import BRANCHES, ELEMENT
from ..causes import NOT_FOLLOWED, Problem
from .scalars import binary, cast
from .steps import Appended, Merge, Step
from .values import Builtin, Group, Row, Sql, Type, Value, entries, sql_of, texts

if TYPE_CHECKING:
    from .evaluator import Evaluator

_NAMES = "the names of its columns"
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


def _present(table: Step, names: list[str], missing: Value) -> list[str]:
    """Return those of `names` to act on. A step fails without a column that it names."""
    if missing is None or missing == Builtin("MissingField.Error"):
        for name in names:
            table.ref(name)
        return names
    return [name for name in names if table.has(name) is not False]


def _only(m: Evaluator, table: Step, columns: dict[str, str]) -> Step:
    step = _with(m, table, columns)
    step.parents = []
    return step


def select_columns(m: Evaluator, table: Step, names: Value, missing: Value = None) -> Step:
    kept = _present(table, texts(names, _NAMES), missing)
    return _only(m, table, {name: table.ref(name) for name in kept if name not in table.merges})


def remove_columns(m: Evaluator, table: Step, names: Value, missing: Value = None) -> Step:
    step = m.step(table)
    step.hidden = set(_present(table, texts(names, _NAMES), missing))
    return step


def reorder_columns(m: Evaluator, table: Step, names: Value, missing: Value = None) -> Step:
    _present(table, _strings(names), missing)
    return table


def rename_columns(m: Evaluator, table: Step, renames: Value, missing: Value = None) -> Step:
    new = {old: texts(name, _NAMES)[0] for old, name in entries(renames, _NAMES)}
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


def _with(m: Evaluator, table: Step, columns: dict[str, str]) -> Step:
    texts(list(columns), _NAMES)
    step = m.step(table)
    step.own = columns
    return step


def add_column(m: Evaluator, table: Step, name: Value, function: Value, *_: Value) -> Step:
    return _with(m, table, {texts(name, _NAMES)[0]: sql_of(m.call(function, [Row(table)]))})


def duplicate_column(m: Evaluator, table: Step, name: Value, new: Value, *_: Value) -> Step:
    return _with(m, table, {texts(new, _NAMES)[0]: table.ref(texts(name, _NAMES)[0])})


def add_index_column(
    m: Evaluator, table: Step, name: Value, first: Value = 0, by: Value = 1, *_: Value
) -> Step:
    number = "ROW_NUMBER() OVER ()"
    if (first, by) != (1, 1):
        number = f"{sql_of(first or 0)} + ({number} - 1) * {sql_of(by or 1)}"
    return _with(m, table, {texts(name, _NAMES)[0]: number})


def transform_column_types(m: Evaluator, table: Step, types: Value, *_: Value) -> Step:
    return _with(m, table, {n: cast(table.ref(n), kind) for n, kind in entries(types, _NAMES)})


def transform_columns(
    m: Evaluator, table: Step, changes: Value, default: Value = None, *_: Value
) -> Step:
    found = entries(changes, _NAMES)
    if default is not None:
        found += [[n, default] for n in m.all_names(table) if n not in {e[0] for e in found}]
    return _with(m, table, {e[0]: sql_of(m.call(e[1], [Sql(table.ref(e[0]))])) for e in found})


def replace_value(
    m: Evaluator, table: Step, old: Value, new: Value, replacer: Value, names: Value
) -> Step:
    old, new = (m.call(v, [Row(table)]) if m.is_function(v) else v for v in (old, new))
    columns = {}
    for name in texts(names, _NAMES):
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
    return _with(m, table, columns)


def replace_error_values(m: Evaluator, table: Step, values: Value) -> Step:
    found = entries(values, _NAMES)
    return _with(m, table, {n: f"M_IFERROR({table.ref(n)}, {sql_of(v)})" for n, v in found})


def _each(function: str) -> Callable[..., Step]:
    def change(m: Evaluator, table: Step, names: Value) -> Step:
        return _with(m, table, {n: f"{function}({table.ref(n)})" for n in texts(names, _NAMES)})

    return change


def split_column(
    m: Evaluator, table: Step, name: str, splitter: Value, names: Value = None, *_: Value
) -> Step:
    if not isinstance(names, list):
        names = [f"{name}.{n + 1}" for n in range(min(names or 2, 1000))]
    whole, how = table.ref(name), sql_of(splitter)
    parts = enumerate(texts(names, _NAMES), 1)
    step = _with(m, table, {new: f"M_SPLIT({whole}, {how}, {at})" for at, new in parts})
    step.hidden = {name}
    return step


def combine_columns(m: Evaluator, table: Step, names: Value, combiner: Value, new: str) -> Step:
    old = texts(names, _NAMES)
    combined = m.call(combiner, [[Sql(table.ref(name)) for name in old]])
    step = _with(m, table, {new: sql_of(combined)})
    step.hidden = set(old)
    return step


def select_rows(m: Evaluator, table: Step, test: Value) -> Step:
    condition = m.call(test, [Row(table)])
    if condition is True:
        return table
    step = m.step(table)
    step.tail = f"WHERE {sql_of(condition)}"
    return step


def _filter(function: str) -> Callable[..., Step]:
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
    columns = {name: table.ref(name) for name in texts(keys, _NAMES)}
    tail = f"GROUP BY {', '.join(columns.values())}" * bool(columns)
    columns |= {e[0]: sql_of(m.call(e[1], [Group(table)])) for e in entries(totals, _NAMES)}
    step = _only(m, table, columns)
    step.tail = tail
    return step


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
    return right, list(zip(texts(keys, _NAMES), texts(others, _NAMES), strict=True))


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
    step = _with(m, left, {name: f"(SELECT COUNT(*) FROM {right.name} WHERE {matched or 'TRUE'})"})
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
    old = texts(names, _NAMES)
    if name in table.merges:
        step, right = _merged(m, table, name)
        values = [right.ref(field) for field in old]
    else:
        step = m.step(table)
        step.hidden = {name}
        values = [f"({table.ref(name)}).{quoted(field)}" for field in old]
    step.own = dict(zip(old if new is None else texts(new, _NAMES), values, strict=True))
    return step


def aggregate_table_column(m: Evaluator, table: Step, name: str, totals: Value) -> Step:
    merge, columns = table.merges[name], {}
    matched = " AND ".join(f"{table.ref(a)} = {merge.right.ref(b)}" for a, b in merge.keys)
    for column, function, new in entries(totals, _NAMES):
        total = sql_of(m.call(function, [m.field(Group(merge.right), column)]))
        columns[new] = f"(SELECT {total} FROM {merge.right.name} WHERE {matched})"
    step = _with(m, table, columns)
    step.hidden = {name}
    return step


def unpivot(m: Evaluator, table: Step, names: Value, attribute: str, value: str) -> Step:
    old = texts(names, _NAMES)
    columns = {
        attribute: call(BRANCHES, map(literal, old)),
        value: call(BRANCHES, map(table.ref, old)),
    }
    step = _with(m, table, columns)
    step.hidden = set(old)
    return step


def unpivot_other_columns(
    m: Evaluator, table: Step, names: Value, attribute: str, value: str
) -> Step:
    kept = texts(names, _NAMES)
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
        step.own = {name: cell(name) for name in texts(names, _NAMES)}
    else:
        step.fallback = cell
        if table.is_open:
            m.gap("a column after Table.Pivot is taken to be a pivoted one, unless a step names it")
    if kept := [name for name in table.names if name not in step.hidden]:
        step.tail = f"GROUP BY {', '.join(map(table.ref, kept))}"
    return step


def entered(m: Evaluator, names: Value, rows: Value = None) -> Step:
    """A table that is typed into the query."""
    step = m.step()
    names = list(names.columns) if isinstance(names, Type) else names
    if not isinstance(names, list):
        step.fallback = lambda _: "ENTERED_DATA()"
        return step
    for at, name in enumerate(texts(names, _NAMES)):
        cells = (
            [row[at] for row in rows if isinstance(row, list) and row[at:]]
            if isinstance(rows, list)
            else []
        )
        step.own[name] = call("ENTERED_DATA", [sql_of(c) for c in cells if isinstance(c, Sql)])
    return step


def from_rows(m: Evaluator, rows: Value, names: Value = None) -> Step:
    return (
        entered(m, names, rows)
        if isinstance(rows, list) or m.is_constant(rows)
        else from_list(m, rows, None, names)
    )


def from_records(m: Evaluator, records: Value, *_: Value) -> Step:
    if isinstance(records, list) and records and all(isinstance(r, dict) for r in records):
        names = list(records[0])
        return entered(m, names, [[record.get(name) for name in names] for record in records])
    return m.table(records)


def from_list(
    m: Evaluator, values: Value, splitter: Value = None, names: Value = None, *_: Value
) -> Step:
    if m.is_source(values):
        raise Problem(NOT_FOLLOWED, "a document is taken apart by position")
    step, element = m.step(), f"{ELEMENT}({sql_of(values)})"
    names = list(names.columns) if isinstance(names, Type) else names
    step.own = dict.fromkeys(
        texts(names if isinstance(names, list) else "Column1", _NAMES), element
    )
    return step


def buffer(m: Evaluator, table: Step, *_: Value) -> Step:
    return table


# The first argument of each is a table.
STEPS: dict[str, Callable[..., Step]] = {
    "Table.AddColumn": add_column,
    "Table.AddIndexColumn": add_index_column,
    "Table.AddJoinColumn": nested_join,
    "Table.AggregateTableColumn": aggregate_table_column,
    "Table.CombineColumns": combine_columns,
    "Table.Distinct": distinct,
    "Table.DuplicateColumn": duplicate_column,
    "Table.ExpandListColumn": _each(ELEMENT),
    "Table.ExpandRecordColumn": expand,
    "Table.ExpandTableColumn": expand,
    "Table.FillDown": _each("FILL_DOWN"),
    "Table.FillUp": _each("FILL_UP"),
    "Table.Group": group,
    "Table.Join": join,
    "Table.NestedJoin": nested_join,
    "Table.Pivot": pivot,
    "Table.PrefixColumns": prefix_columns,
    "Table.RemoveColumns": remove_columns,
    "Table.RenameColumns": rename_columns,
    "Table.ReorderColumns": reorder_columns,
    "Table.ReplaceErrorValues": replace_error_values,
    "Table.ReplaceValue": replace_value,
    "Table.SelectColumns": select_columns,
    "Table.SelectRows": select_rows,
    "Table.Sort": sort,
    "Table.SplitColumn": split_column,
    "Table.TransformColumnNames": transform_column_names,
    "Table.TransformColumnTypes": transform_column_types,
    "Table.TransformColumns": transform_columns,
    "Table.Unpivot": unpivot,
    "Table.UnpivotOtherColumns": unpivot_other_columns,
    **{
        f"Table.{name}": _filter(f"Table_{name}")
        for name in (
            *("FirstN", "LastN", "MaxN", "MinN", "Skip", "Range", "AlternateRows", "RemoveRows"),
            *("RemoveFirstN", "RemoveLastN", "RemoveRowsWithErrors", "SelectRowsWithErrors"),
        )
    },
    **{
        f"Table.{name}": buffer
        for name in ("Buffer", "StopFolding", "PromoteHeaders", "AddKey", "ReverseRows", "Repeat")
    },
}
MAKERS: dict[str, Callable[..., Step]] = {
    "#table": entered,
    "Table.Combine": combine,
    "Table.FromList": from_list,
    "Table.FromRecords": from_records,
    "Table.FromRows": from_rows,
}
