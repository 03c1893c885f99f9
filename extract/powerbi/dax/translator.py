"""Says which columns a DAX expression reads, and how, by writing it as SQL."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...bi.sql import call, columns_in, literal, quoted
from ...sql.templates import BRANCHES, ELEMENT
from .. import causes
from ..causes import Problem
from ..model import Model, Table
from ..syntax import Node
from .functions import ITERATORS, OPERATORS, function
from .parser import parse_function

# Past this size, a variable stands for the columns that it reads, and is not written out.
MAX_VARIABLE = 4000
MAX_CHARACTERS = 500_000
MAX_CALL_DEPTH = 20
# The rest of the arguments of these are worked out for each row of the first.
_ROW_BY_ROW = re.compile(
    r"\w+X(\.\w+)?|FILTER|(ADD|SELECT)COLUMNS|SUMMARIZE|GROUPBY|GENERATE(ALL)?"
)
_ADDING = ("ADDCOLUMNS", "SELECTCOLUMNS", "SUMMARIZE", "SUMMARIZECOLUMNS", "GROUPBY", "ROW")
_LISTING = ("VALUES", "DISTINCT", "ALL", "ALLSELECTED", "ALLNOBLANKROW", "FILTERS")
_KEEPING = re.compile(
    r"FILTER|CALCULATETABLE|TOPN|SAMPLE|EXCEPT|INTERSECT|RELATEDTABLE|ALLEXCEPT|KEEPFILTERS"
    r"|CROSSJOIN|GENERATE(ALL)?|NATURAL\w+JOIN|WINDOW|OFFSET|INDEX"
)
_MADE = {"CALENDAR": "date", "CALENDARAUTO": "date", "GENERATESERIES": "value"}

# A column of a table expression: the model's table that it comes from, or "", and its name.
Key = tuple[str, str]


@dataclass(frozen=True)
class Rows:
    """A table expression."""

    text: str
    # The SQL of each column; None while it is a model's column that nothing has read.
    columns: dict[Key, str | None] = field(default_factory=dict)
    tests: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    # It is a whole table of the model.
    table: Table | None = None
    # It may have other columns, which are then constants.
    is_open: bool = False


Value = str | Rows


@dataclass(frozen=True)
class _Scope:
    variables: dict[str, Value] = field(default_factory=dict)
    # The tables that are being gone through, innermost first.
    rows: tuple[Rows, ...] = ()
    depth: int = 0


class Translator:
    """`home` is the table of the measure or column. `warn` is told of each unknown name."""

    def __init__(self, model: Model, home: Table | None, warn: Callable[[Problem], None]) -> None:
        self._model = model
        self._home = home
        self._warn = warn
        # The tables that the SQL reads, each under its own name.
        self.tables: dict[Table, None] = {}
        self._made: list[Rows] = []

    def scalar(self, node: Node, in_row: bool = False) -> str:
        rows = (self._whole(self._home),) if in_row and self._home else ()
        return _text(self._value(node, _Scope(rows=rows)))

    def rows(self, node: Node) -> Rows:
        found = self._value(node, _Scope())
        return found if isinstance(found, Rows) else Rows(found)

    def column(self, rows: Rows, owner: str, name: str) -> str | None:
        """Return the SQL of the column `owner[name]` of `rows`."""
        owner, name = owner.lower(), name.lower()
        keys = [key for key in rows.columns if key[1] == name and owner in ("", key[0])]
        return self._cell(rows, keys[-1]) if keys else None

    def _cell(self, rows: Rows, key: Key) -> str:
        return rows.columns[key] or self._read(self._model.tables[key[0]], key[1])

    def _read(self, table: Table, name: str) -> str:
        self.tables[table] = None
        return f"{table.alias}.{quoted(name)}"

    def _whole(self, table: Table) -> Rows:
        columns = dict.fromkeys((table.name.lower(), name) for name in table.columns)
        return Rows(literal(table.name), columns, table=table)

    def _value(self, node: Node, scope: _Scope) -> Value:
        found = self._unchecked(node, scope)
        if len(_text(found)) > MAX_CHARACTERS:
            reason = f"the formula is past the limit of {MAX_CHARACTERS:,} characters"
            raise Problem(causes.NOT_FOLLOWED, reason, node.line)
        return found

    def _unchecked(self, node: Node, scope: _Scope) -> Value:
        match node.kind:
            case "text":
                return literal(node.text)
            case "number":
                return node.text
            case "word" | "table":
                return self._word(node, scope)
            case "column":
                return self._column(node, scope)
            case "let":
                for binding in node.args[:-1]:
                    value = _shortened(binding.text, self._value(binding.args[0], scope))
                    scope = replace(
                        scope, variables=scope.variables | {binding.text.lower(): value}
                    )
                return self._value(node.args[-1], scope)
            case "call":
                return self._call(node, scope)
            case "rows":
                return self._constructor(node, scope)
        values = [_text(self._value(argument, scope)) for argument in node.args]
        if node.kind == "unary":
            return f"({node.text} {values[0]})"
        if node.kind == "row":
            return call("DAX_ROW", values)
        if node.text == "^":
            return call("POWER", values)
        if node.text == "IN" and node.args[1].kind == "rows" and node.args[1].args:
            return f"({values[0]} IN {values[1].removeprefix('DAX_LIST')})"
        if node.text == "IN":
            return call("CONTAINSROW", reversed(values))
        return f"({values[0]} {OPERATORS.get(node.text, node.text)} {values[1]})"

    def _word(self, node: Node, scope: _Scope) -> Value:
        name = node.text.lower()
        if name in scope.variables:
            return scope.variables[name]
        if table := self._model.tables.get(name):
            self.tables[table] = None
            return self._whole(table)
        if node.kind == "table":
            self._warn(Problem(causes.UNDEFINED, f"there is no table {node.text}", node.line))
        # What is left is a keyword, such as YEAR or DESC.
        return name.upper() if name in ("true", "false") else literal(node.text)

    def _column(self, node: Node, scope: _Scope) -> str:
        name, owner = node.text.lower(), node.args[0].text if node.args else ""
        if (measure := self._model.measures.get(name)) and not any(
            self.column(rows, owner, name) for rows in scope.rows if owner or not rows.table
        ):
            named = self._model.tables.get(owner.lower())
            if not (named and name in named.columns):
                return self._read(measure, name)
        for rows in scope.rows:
            if found := self.column(rows, owner, name):
                return found
        if table := self._model.tables.get(owner.lower()):
            return self._read(table, name)
        if not owner:
            for rows in reversed(self._made):
                if ("", name) in rows.columns:
                    return self._cell(rows, ("", name))
            # Where only one table has such a column, DAX lets its name be left out.
            having = [table for table in self._model.tables.values() if name in table.columns]
            if self._home in having or len(having) == 1:
                return self._read(self._home if self._home in having else having[0], name)
            if any(rows.is_open for rows in scope.rows):
                return call("DAX_COLUMN", [literal(node.text)])
        what = f"table {owner}" if owner else f"measure or column [{node.text}]"
        self._warn(Problem(causes.UNDEFINED, f"there is no {what}", node.line))
        return call("DAX_UNKNOWN", [literal(node.text)])

    def _constructor(self, node: Node, scope: _Scope) -> Rows:
        cells = [
            [
                _text(self._value(cell, scope))
                for cell in (row.args if row.kind in ("row", "rows") else (row,))
            ]
            for row in node.args
        ]
        columns = [_either(list(column)) for column in zip(*cells, strict=False)]
        names = ["value"] if len(columns) == 1 else [f"value{n + 1}" for n in range(len(columns))]
        text = call("DAX_LIST", (cell for row in cells for cell in row))
        return Rows(text, {("", n): sql for n, sql in zip(names, columns, strict=True)})

    def _call(self, node: Node, scope: _Scope) -> Value:
        name, values = node.text, []
        for at, argument in enumerate(node.args):
            values.append(value := self._value(argument, scope))
            goes_through = (at == 0 and _ROW_BY_ROW.fullmatch(name)) or (at, name) == (1, "TOPN")
            if isinstance(value, Rows) and goes_through:
                scope = replace(scope, rows=(value, *scope.rows))
        if (defined := self._model.functions.get(name.lower())) and scope.depth < MAX_CALL_DEPTH:
            *parameters, body = parse_function(defined.expression or "").args
            given = {
                p.text.lower(): _shortened(p.text, v)
                for p, v in zip(parameters, values, strict=False)
            }
            return self._value(body, _Scope(given, scope.rows, scope.depth + 1))
        texts = [_text(value) for value in values]
        whole = values[0].table if values and isinstance(values[0], Rows) else None
        if whole and name in ITERATORS and len(values) == 2:
            return f"{ITERATORS[name]}({texts[1]})"
        if name == "COUNTROWS" and self._home and (whole is self._home or not values):
            self.tables[self._home] = None
            return "COUNT(*)"
        text = function(name, texts)
        if rows := self._table(node, values, text):
            self._made.append(rows)
        return rows or text

    def _table(self, node: Node, values: list[Value], text: str) -> Rows | None:
        """Return what a function gives, if that is a table."""
        name, pairs = node.text, list(zip(node.args, values, strict=True))
        tables = [value for value in values if isinstance(value, Rows)]
        tests = tuple(test for rows in tables for test in rows.tests)
        if name in _MADE:
            return Rows(text, {("", _MADE[name]): f"{ELEMENT}({text})"})
        if name == "DATATABLE":
            names = [argument.text.lower() for argument in node.args if argument.kind == "text"]
            return Rows("DATATABLE()", {("", column): "ENTERED_DATA()" for column in names})
        if name == "UNION" and tables:
            cells = [[self._cell(rows, key) for key in rows.columns] for rows in tables]
            merged = [_either(list(column)) for column in zip(*cells, strict=False)]
            return Rows(text, dict(zip(tables[0].columns, merged, strict=False)), tests)
        if name in _ADDING or (name in _LISTING and not tables):
            return self._projected(name, pairs, text, tests)
        if tables and (name in _LISTING or _KEEPING.fullmatch(name)):
            kept = tables if re.search("JOIN|GENERATE", name) else tables[:1]
            columns = {key: sql for rows in kept for key, sql in rows.columns.items()}
            others = [_text(value) for value in values if value not in kept]
            if others:
                tests += (others[0] if name == "FILTER" else function(name, others),)
            is_open = any(rows.is_open for rows in kept)
            return Rows(text, columns, tests, kept[0].keys, is_open=is_open)
        return Rows(text, is_open=True) if name.startswith("INFO.") else None

    def _projected(
        self, name: str, pairs: list[tuple[Node, Value]], text: str, tests: tuple[str, ...]
    ) -> Rows:
        first = pairs[0][1] if pairs else None
        base = first if isinstance(first, Rows) and name != "SUMMARIZECOLUMNS" else Rows("")
        columns = dict(base.columns) if name == "ADDCOLUMNS" else {}
        keys, label = [], None
        for node, value in pairs:
            if label is not None:
                columns["", label], label = _text(value), None
            elif node.kind == "text":
                label = node.text.lower()
            elif node.kind == "column":
                owner = node.args[0].text.lower() if node.args else ""
                columns[owner, node.text.lower()] = _text(value)
                keys.append(_text(value))
        is_grouped = name not in ("ADDCOLUMNS", "SELECTCOLUMNS")
        is_open = base.is_open and name == "ADDCOLUMNS"
        return Rows(text, columns, tests, tuple(keys) if is_grouped else base.keys, is_open=is_open)


def _text(value: Value) -> str:
    return value.text if isinstance(value, Rows) else value


def _either(values: list[str]) -> str:
    distinct = list(dict.fromkeys(values))
    return distinct[0] if len(distinct) == 1 else call(BRANCHES, distinct)


def _shortened(name: str, value: Value) -> Value:
    if len(text := _text(value)) <= MAX_VARIABLE:
        return value
    short = call("VAR_" + re.sub(r"\W", "_", name), columns_in(text))
    return replace(value, text=short) if isinstance(value, Rows) else short
