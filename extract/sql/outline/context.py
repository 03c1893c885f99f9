"""What outlining one script has to remember."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from sqlglot import exp

from ...facts import Cause
from ..dialects import exact_name, minds_case, name_rules
from ..printing import printed, printer
from .model import Problem, Query, Statement


class Unsupported(Exception):
    """The statement parses, but has a form that is not followed."""


_printer = cache(printer)


def children(node: exp.Expr, key: str = "expressions") -> list[Any]:
    return node.args.get(key) or []


def lower_names(nodes: list[Any]) -> tuple[str, ...]:
    return tuple(node.name.lower() for node in nodes)


def alias_columns(node: exp.Expr) -> tuple[str, ...]:
    return tuple(map(str.lower, node.alias_column_names))


class Context:
    def __init__(self, dialect: str, query: Callable[[Context, exp.Expr], Query]) -> None:
        self.dialect = dialect
        self.rules = name_rules(dialect)
        # Expressions and sources hold queries, and queries hold them.
        self._query = query
        self.problems: list[Problem] = []
        self.database = ""
        self.schema = ""
        self.temps: set[str] = set()
        self.queried_variables: set[str] = set()
        self.begin(1, 0, frozenset())

    def begin(self, line: int, offset: int, variables: frozenset[str]) -> None:
        """Start on a statement."""
        self.last_line = line
        self.offset = offset
        self.variables = variables
        # The CTEs in sight, innermost last. One that is still being outlined has no query yet.
        self.ctes: list[tuple[str, Query | None]] = []
        self.tables: dict[str, None] = {}
        self.calls: dict[str, None] = {}
        self.spellings: dict[tuple[str, str], None] = {}
        self.windows: dict[str, exp.Expr] = {}
        # The statements that a WITH clause runs on the side.
        self.side_effects: list[Statement] = []

    def query(self, node: exp.Expr) -> Query:
        return self._query(self, node)

    def sql(self, node: exp.Expr, copy: bool = False) -> str:
        return printed(node, _printer(self.dialect), copy)

    def line(self, node: exp.Expr) -> int:
        """Return the line of the first word of `node` that has one, or else the last one seen."""
        line = node.meta_get("line")
        first: Any = node
        while line is None and isinstance(first := next(iter(first.args.values()), 0), exp.Expr):
            line = first.meta_get("line")
        for part in node.dfs() if line is None else ():
            if line := part.meta_get("line"):
                break
        if line is not None:
            self.last_line = line + self.offset
        return self.last_line

    def problem(self, line: int, cause: Cause, reason: str) -> None:
        self.problems.append(Problem(line, cause, reason))

    def relation(self, table: exp.Expr) -> str:
        name = self.qualified(self.parts(table))
        self.note_spelling(name, table)
        return name

    def note_spelling(self, name: str, table: exp.Expr) -> None:
        table = table.this if isinstance(table, exp.Schema) else table
        if not (minds_case(self.dialect) and isinstance(table, exp.Table)) or "{" in name:
            return
        parts = [table.args["db"], table.this] if table.db else [table.this]
        if all(isinstance(part, exp.Identifier) for part in parts):
            exact = (exact_name(self.dialect, part.name, part.quoted) for part in parts)
            self.spellings[name, ".".join(exact)] = None

    def qualified(self, written: list[str]) -> str:
        """Return the name of a stored relation, with what USE has said."""
        parts = list(written)
        if len(parts) == 1 and (parts[0] in self.temps or parts[0][0] in "#@"):
            return parts[0]
        if len(parts) == 1 and self.schema:
            parts.insert(0, self.schema)
        elif len(parts) == 1 and self.database and self.rules.default_schema:
            parts.insert(0, self.rules.default_schema)
        if len(parts) == 2 and self.database:
            parts.insert(0, self.database)
        return ".".join(parts)

    def parts(self, table: exp.Expr) -> list[str]:
        if isinstance(table, exp.Schema):
            table = table.this
        if not isinstance(table, (exp.Table, exp.Column)):
            return self._part(table)
        parts = []
        for node in map(table.args.get, ("catalog", "db", "table", "this")):
            if node is not None:
                parts += self._part(node)
        if len(parts) == 2 and table.args.get("catalog") and not table.args.get("db"):
            parts.insert(1, "")
        if "" in parts:
            parts = [part or self.rules.default_schema for part in parts]
        if not parts or not parts[-1]:
            raise Unsupported("a table has no name")
        # Every spelling of a T-SQL temp table is in tempdb.
        return parts[-1:] if parts[-1].startswith("#") else list(filter(None, parts))

    def _part(self, node: exp.Expr | str) -> list[str]:
        if isinstance(node, str):
            return [node.lower()]
        if isinstance(node, exp.Identifier):
            marks = "##" if node.args.get("global_") else "#" * bool(node.args.get("temporary"))
            return [marks + node.name.lower()]
        if isinstance(node, exp.Dot):
            return self._part(node.this) + self._part(node.expression)
        if isinstance(node, exp.DynamicIdentifier):
            return self._part(node.this)
        if isinstance(node, exp.Literal):
            return [part.strip('"`') for part in node.name.lower().split(".")]
        if isinstance(node, exp.Anonymous):
            return [node.name.lower()]
        return [self.sql(node, copy=True).lower()]
