"""Evaluates the M of one partition or shared query."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from ...bi import sql
from ...facts import Cause
from .. import causes
from ..causes import Problem
from ..syntax import Node
from . import connectors, library, scalars
from .steps import Query, Shared, Source, Step
from .values import (
    Builtin,
    Catalog,
    Closure,
    ColumnList,
    Failure,
    Group,
    Location,
    Lookup,
    Row,
    Scope,
    Sql,
    Type,
    Value,
    sql_of,
    texts,
)

if TYPE_CHECKING:
    from .queries import Queries

MAX_CALL_DEPTH = 40
MAX_EVALUATIONS = 200_000
_WORDS = {"true": True, "false": False, "null": None}
# M that is not valid gives a table function arguments of the wrong kind or number.
_MISUSES = (TypeError, ValueError, KeyError, IndexError, AttributeError)


class Evaluator:
    def __init__(self, queries: Queries, query: Query, label: str) -> None:
        self._queries = queries
        self.query = query
        # The name of the step at hand, and its line in the query's file.
        self._label = label
        self._line = query.line
        self._shared: dict[str, Value] = {}
        self._sources: dict[Catalog | Location, Step] = {}
        # The steps whose rows the functions at hand were given.
        self.rows: list[Step] = []
        self._depth = 0
        self._count = 0

    def gap(self, reason: str, cause: Cause = causes.NOT_FOLLOWED) -> None:
        self._queries.output.gap(self.query.file, self._line, cause, reason, self.query.id)

    def step(self, *parents: Step, kind: type[Step] = Step) -> Step:
        if any(parent.correlation for parent in parents):
            self.gap("a filter that differs from row to row is not followed past a further step")
        return kind(self.query, self._label, self._line, parents)

    @contextmanager
    def _at(self, line: int | None, label: str) -> Iterator[None]:
        before = self._line, self._label
        self._line, self._label = line or self._line, label
        try:
            yield
        finally:
            self._line, self._label = before

    def evaluate(self, node: Node, scope: Scope) -> Value:
        self._count += 1
        if self._count > MAX_EVALUATIONS:
            raise RecursionError
        args = node.args
        match node.kind:
            case "text":
                return node.text
            case "number":
                return (
                    int(node.text)
                    if node.text.isdigit() and len(node.text) < 30
                    else Sql(node.text)
                )
            case "name":
                return self._name(node.text, scope)
            case "type":
                return Type(node.text, tuple(column.text for column in args))
            case "list":
                return [self.evaluate(element, scope) for element in args]
            case "let":
                return self.evaluate(args[-1], _inner(scope, args[:-1]))
            case "record":
                inner = _inner(scope, args)
                return {field.text: self._name(field.text, inner) for field in args}
            case "function":
                return Closure(node, scope)
            case "error":
                return Failure()
            case "if":
                return self._if(node, scope)
        values = [self.evaluate(argument, scope) for argument in args]
        line = scope.start + node.line if scope.file == self.query.file else None
        with self._at(line, self._label):
            return self._operation(node, values)

    def _operation(self, node: Node, values: list[Value]) -> Value:
        first = values[0]
        match node.kind:
            case "call":
                return self.call(first, values[1:])
            case "field":
                return self.field(first, node.text)
            case "item":
                return self._item(first, values[1])
            case "unary":
                if node.text == "not" and isinstance(first, bool):
                    return not first
                return Sql(f"({node.text.upper()} {sql_of(first)})")
            case "try":
                if len(values) == 1 or self._is_table(first) or self.is_source(first):
                    return self._either(values)
                return (
                    first
                    if isinstance(first, str)
                    else Sql(sql.call("M_IFERROR", map(sql_of, values)))
                )
        if node.text == "&" and self._is_table(first):
            return self.call(Builtin("Table.Combine"), [values])
        if node.text in ("=", "<>") and None in values and any(map(self.is_source, values)):
            return node.text == "<>"
        return scalars.binary(node.text, *values)

    def _name(self, name: str, start: Scope) -> Value:
        scope: Scope | None = start
        while scope:
            if name in scope.waiting:
                # While it is being evaluated, the name means an outer one.
                node = scope.waiting.pop(name)
                with self._at(None, name):
                    scope.values[name] = self.evaluate(node, scope)
            if name in scope.values:
                return scope.values[name]
            scope = scope.outer
        if name in _WORDS:
            return _WORDS[name]
        if name not in self._shared and name in self._queries.definitions:
            self._shared[name] = Failure()
            with self._at(None, name):
                self._shared[name] = self._shared_value(name)
        if name in self._shared:
            return self._shared[name]
        if name in self._queries.data_sources:
            return self._queries.data_sources[name]
        if "." not in name and not name.startswith("#"):
            self.gap(f"no step or query is called {name}", causes.UNDEFINED)
        return Builtin(name)

    def _shared_value(self, name: str) -> Value:
        if found := self._queries.table(name):
            return Shared(self.query, name, self._line, *found)
        return self._queries.evaluate(self._queries.definitions[name], self)

    def _if(self, node: Node, scope: Scope) -> Value:
        test = self.evaluate(node.args[0], scope)
        if isinstance(test, bool):
            return self.evaluate(node.args[1 if test else 2], scope)
        one, other = (self.evaluate(branch, scope) for branch in node.args[1:])
        if any(self._is_table(value) or self.is_source(value) for value in (one, other)):
            return self._either([one, other])
        otherwise = sql_of(other)
        rest = otherwise[5:] if otherwise.startswith("CASE WHEN") else f"ELSE {otherwise} END"
        return Sql(f"CASE WHEN {sql_of(test)} THEN {sql_of(one)} {rest}")

    def _either(self, values: list[Value]) -> Value:
        """Which of the values it is shows only at a refresh, so the rows may be any one's."""
        found = [value for value in values if not isinstance(value, Failure | None)]
        found = [v for v in found if not (isinstance(v, Step) and v.is_empty)] or found
        if len(found) < 2 or found[0] == found[1]:
            return found[0] if found else None
        return self.call(Builtin("Table.Combine"), [found])

    def field(self, owner: Value, name: str) -> Value:
        match owner:
            case dict() if name in owner:
                return owner[name]
            case Row(step):
                if name in step.merges:
                    self.gap(f"the merged tables in {name} are read without being expanded")
                return Sql(step.ref(name))
            case Group(step, test):
                value = f"CASE WHEN {test} THEN {step.ref(name)} END" if test else step.ref(name)
                return Sql(value, scalars.GROUPED)
            case Lookup(step, key):
                tests = [f"{step.ref(column)} = {sql_of(value)}" for column, value in key.items()]
                found = step.subquery(step.ref(name), *tests)
                return Sql(found if tests else f"{found[:-1]} LIMIT 1)")
            case Location():
                return owner
            case Catalog() if name in ("Data", "Content", "Items"):
                return owner
        if self._is_table(owner):
            return ColumnList(self.table(owner), name)
        return Sql(f"({sql_of(owner)}).{sql.quoted(name)}")

    def _item(self, owner: Value, key: Value) -> Value:
        if isinstance(owner, list) and isinstance(key, int) and key < len(owner):
            return owner[key]
        if isinstance(owner, Location) and isinstance(key, dict):
            names = [key[k] for k in ("Name", "Item", "Id") if isinstance(key.get(k), str)]
            return Location(posixpath.normpath("/".join([owner.path, *names])).lower())
        if isinstance(owner, Location):
            return owner
        if isinstance(owner, Catalog) and isinstance(key, dict) and not owner.is_table:
            try:
                return connectors.navigate(owner, key)
            except Problem as problem:
                return self._unknown(str(problem))
        if isinstance(owner, Step | Catalog):
            return Lookup(self.table(owner), key if isinstance(key, dict) else {})
        return Sql(f"M_ITEM({sql_of(owner)}, {sql_of(key)})")

    def call(self, function: Value, arguments: list[Value]) -> Value:
        if isinstance(function, Closure):
            return self._invoke(function, arguments)
        if isinstance(function, Catalog) and function.is_table:
            # A function that is stored in the database is a source, as a view there is.
            read = sql.columns_in(sql_of(arguments))
            return Sql(sql.call("M_APPLY", read)) if read else function
        if isinstance(function, Catalog) and arguments:  # as Databricks.Query gives
            return self.native(function, arguments[0])
        if not isinstance(function, Builtin):
            return Sql(sql.call("M_APPLY", map(sql_of, [function, *arguments])))
        try:
            return self._builtin(function.name, arguments)
        except Problem as problem:
            reason = f"{function.name}: {problem}"
        except _MISUSES:
            reason = f"{function.name} has arguments that are not followed"
        return self._instead(function.name, arguments, reason)

    def _invoke(self, function: Closure, arguments: list[Value]) -> Value:
        *parameters, body = function.node.args
        names = [parameter.text for parameter in parameters]
        scope = replace(
            function.scope, outer=function.scope, waiting={}, values=dict.fromkeys(names)
        )
        scope.values |= zip(names, arguments, strict=False)
        self._depth += 1
        outer, self.rows = self.rows, self.rows + [a.step for a in arguments if isinstance(a, Row)]
        try:
            if self._depth > MAX_CALL_DEPTH:
                raise RecursionError
            return self.evaluate(body, scope)
        finally:
            self._depth -= 1
            self.rows = outer

    def _builtin(self, name: str, arguments: list[Value]) -> Value:
        first = arguments[0] if arguments else None
        if isinstance(first, Group):
            return self._of_group(name, first, arguments[1:])
        if name == "Table.Combine" and isinstance(first, Catalog) and not first.is_table:
            return first  # The cubes of a model are listed so.
        if name in library.STEPS and not isinstance(first, Sql):
            return library.STEPS[name](self, self.table(first), *arguments[1:])
        if name in library.MAKERS:
            return library.MAKERS[name](self, *arguments)
        if name == "Value.NativeQuery":
            return self.native(first, arguments[1])
        if connectors.fetches(name):
            if read := sql.columns_in(sql_of(arguments)):
                return Sql(sql.call(name.replace(".", "_"), read))
            place, query = connectors.connect(name, arguments)
            return place if query is None else self.native(place, query)
        if name == "Table.HasColumns" and (self._is_table(first) or self.is_source(first)):
            return self._has_columns(self.table(first), arguments[1])
        if isinstance(first, Location):
            return first  # It is parsed as CSV, a workbook or JSON, or buffered.
        if name == "Table.ColumnNames" and isinstance(first, Step) and not first.is_open:
            return first.names
        if name == "Table.IsEmpty" and self._is_table(first):
            return Sql(f"({self.table(first).subquery('COUNT(*)')} = 0)")
        if name == "Table.Column":
            return self.field(first, arguments[1])
        if name == "Table.RowCount" and self._is_table(first):
            return Sql(self.table(first).subquery("COUNT(*)"))
        if name in ("Record.Field", "Record.FieldOrDefault") and isinstance(arguments[1], str):
            return self.field(first, arguments[1])
        if name == "List.Transform" and isinstance(first, list):
            return [self.call(arguments[1], [element]) for element in first]
        if name == "List.Accumulate" and isinstance(first, list):
            return reduce(lambda *both: self.call(arguments[2], list(both)), first, arguments[1])
        if name == "List.Accumulate" and self._is_table(arguments[1]):
            reason = f"{name}: its list is known only when the data is refreshed"
            return self._instead(name, arguments[1:], reason)
        if name == "Table.ColumnNames":
            return Sql("Table_ColumnNames()")
        if self._is_table(first) or name.startswith("Table.From"):
            raise Problem(causes.NOT_FOLLOWED, "this function is not known")
        return scalars.function(name, [self._applied(argument) for argument in arguments])

    def _has_columns(self, table: Step, names: Value) -> Value:
        if table.is_open or isinstance(names, Sql):
            return Sql(sql.call("Table_HasColumns", [sql_of(names)]))
        return all(map(table.has, texts(names, "the names of its columns")))

    def _applied(self, argument: Value) -> Value:
        """A function that another is given counts by the columns that its body reads."""
        if not isinstance(argument, Closure):
            return argument
        return self.call(argument, [Sql("M_EACH()")] * (len(argument.node.args) - 1))

    def _of_group(self, name: str, group: Group, arguments: list[Value]) -> Value:
        if name == "Table.RowCount":
            return Sql(f"COUNT(CASE WHEN {group.test} THEN 1 END)" if group.test else "COUNT(*)")
        if name == "Table.SelectRows":
            test = sql_of(self.call(arguments[0], [Row(group.step)]))
            return Group(group.step, " AND ".join(filter(None, [group.test, test])))
        return scalars.function(name, [group, *map(self._applied, arguments)])

    def _instead(self, name: str, arguments: list[Value], reason: str) -> Value:
        """Return what stands for the result of a function that is not followed."""
        first = arguments[0] if arguments else None
        if not (self._is_table(first) or isinstance(first, Location)):
            return self._unknown(reason)
        self.gap(f"{reason}; its columns are taken to pass through")
        table = self.table(first)
        step = self.step(table)
        step.fallback = lambda column: table.ref(column) if table.is_open else "M_UNKNOWN()"
        return step

    def _unknown(self, reason: str, cause: Cause = causes.NOT_FOLLOWED) -> Step:
        self.gap(reason, cause)
        step = self.step()
        step.fallback = lambda _: "M_UNKNOWN()"
        return step

    def native(self, catalog: Value, query: Value) -> Step:
        if not isinstance(catalog, Catalog):
            return self._unknown("a native query is run on something that is not known")
        text = query.outline if isinstance(query, Sql) else query
        if not isinstance(text, str):
            return self._unknown("a native query is known only when the data is refreshed")
        text, catalog = connectors.as_sql(text.replace("\r\n", "\n").replace("\r", "\n"), catalog)
        if catalog.dialect is None:
            reason = f"the query that {catalog.connector} is given is not in a known dialect of SQL"
            return self._unknown(reason, causes.NOT_SQL)
        if isinstance(query, Sql):
            self.gap("a part of a native query is known only when the data is refreshed")
        if re.match(r"(?i)\s*(exec(ute)?|call)\s", text):
            return self._unknown("the rows that a stored procedure returns are not followed")
        text = connectors.in_database(text, catalog)
        if whole := connectors.whole_table(text, catalog):
            return self.table(whole)
        id = self._queries.native(self.query, self._line, text, catalog.dialect)
        return Source(self.query, self._label, self._line, sql.table(id))

    def table(self, value: Value) -> Step:
        if isinstance(value, Step):
            return value
        if isinstance(value, str | int | list):  # A parameter or list can be loaded as a table.
            step = self.step()
            step.fallback = lambda _: sql_of(value)
            return step
        if not isinstance(value, Location | Catalog):
            return self._unknown("this is used as a table, but is not known to be one")
        if value not in self._sources:
            if isinstance(value, Location):
                self._queries.output.add("alias", value.path, value.path.rpartition("/")[2])
                relation, label = sql.quoted(value.path), "file"
            elif value.is_table:
                relation, label = ".".join(map(sql.quoted, value.parts[-3:])), value.parts[-1]
            else:
                return self._unknown(f"no table of {value.connector} is chosen by its name")
            self._sources[value] = Source(self.query, f"{label} source", self._line, relation)
        return self._sources[value]

    def all_names(self, table: Step) -> list[str]:
        if table.is_open:
            raise Problem(causes.NOT_FOLLOWED, "it works on every column, and not all are known")
        return table.names

    @staticmethod
    def spelling(table: Step, name: str) -> str:
        """Return how `table` spells `name`, which may differ by case."""
        others = (known for known in table.names if known.lower() == name.lower())
        return name if table.has(name) else next(others, name)

    @staticmethod
    def is_function(value: Value) -> bool:
        return isinstance(value, Closure)

    @staticmethod
    def is_source(value: Value) -> bool:
        return isinstance(value, Catalog | Location)

    @staticmethod
    def is_constant(value: Value) -> bool:
        return isinstance(value, Sql) and not sql.columns_in(value.text)

    @staticmethod
    def _is_table(value: Value) -> bool:
        return isinstance(value, Step | Catalog)


def _inner(scope: Scope, bindings: tuple[Node, ...]) -> Scope:
    return Scope(scope, scope.file, scope.start, {}, {b.text: b.args[0] for b in bindings})
