"""A table in M. Its source's columns are not known, so it puts out those that are asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...bi.sql import Text, quoted, table, tidy


@dataclass(eq=False)
class Query:
    """The steps behind one partition or shared query."""

    id: str
    file: str
    line: int
    steps: list[Step] = field(default_factory=list)

    def unused_name(self, label: str) -> str:
        taken = {step.name for step in self.steps}
        names = (quoted(f"{label} {n}" if n > 1 else label) for n in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)

    def text(self) -> Text:
        """Return the WITH clause. Call it only once every column has been asked for."""
        text = Text()
        for at, step in enumerate(self.steps):
            text.add(f"{',' if at else 'WITH'} {step.name} AS ({tidy(step.sql())})", step.line)
        return text


class Merge(NamedTuple):
    """A column of nested tables, as Table.NestedJoin adds it."""

    right: Step
    keys: list[tuple[str, str]]
    keyword: str
    # The step that added the column, and the one before it.
    step: Step
    left: Step


class Step:
    """One CTE. A column is its `own`, or else passes through from one of its `parents`."""

    def __init__(self, query: Query, label: str, line: int, parents: Iterable[Step] = ()) -> None:
        self.name = query.unused_name(label)
        self.line = line
        self.parents = list(parents)
        self.source = ", ".join(parent.name for parent in self.parents)
        # What follows FROM, such as a WHERE clause.
        self.tail = ""
        self.is_distinct = False
        # A test that names the row at hand of another step, and so cannot be in a CTE.
        self.correlation = ""
        # It is typed into the query with no rows, as a stand-in for missing data is.
        self.is_empty = False
        self.own: dict[str, str] = {}
        self.hidden: set[str] = set()
        # Gives the SQL of a column that nothing else does.
        self.fallback: Callable[[str], str] | None = None
        # The names of the columns that `fallback` gives start with this.
        self.prefix = ""
        # The columns that the rows are sorted by.
        self.order: list[str] = []
        self.merges: dict[str, Merge] = {
            n: m for parent in self.parents for n, m in parent.merges.items()
        }
        # A star over it can give columns that no step names.
        self.is_stored: bool = any(parent.is_stored for parent in self.parents)
        self._passed: dict[str, str] = {}
        self._aliases: dict[str, str] = {}
        self._has_star = False
        query.steps.append(self)

    def subquery(self, value: str, *tests: str) -> str:
        where = " AND ".join(filter(None, [self.correlation, *tests]))
        return f"(SELECT {value} FROM {self.name}{f' WHERE {where}' * bool(where)})"

    def has(self, name: str) -> bool | None:
        """Return None when that depends on the columns of a source."""
        if name in self.own or name in self._passed:
            return True
        if name in self.hidden:
            return False
        answers = {parent.has(name) for parent in self.parents}
        if self.fallback and name.startswith(self.prefix):
            answers.add(None)
        return True if True in answers else None if None in answers else False

    @property
    def is_open(self) -> bool:
        return bool(self.fallback) or any(parent.is_open for parent in self.parents)

    @property
    def names(self) -> list[str]:
        """Return the columns that it surely has."""
        passed = (n for parent in self.parents for n in parent.names if n not in self.hidden)
        return list(dict.fromkeys([*passed, *self._passed, *self.own]))

    def ref(self, name: str) -> str:
        """Return SQL that reads the column `name`. If there is none, the binder says so."""
        if not isinstance(name, str):
            raise TypeError(name)
        if name not in self.own and name not in self._passed and self.has(name) is not False:
            self._passed[name] = self._pass(name)
        return f"{self.name}.{self.alias(name)}"

    def _pass(self, name: str) -> str:
        sure = [parent for parent in self.parents if parent.has(name)]
        likely = sure or [parent for parent in self.parents if parent.has(name) is None]
        if self.fallback and not sure:
            return self.fallback(name)
        # A table whose names all have a prefix is the likelier one for a name that has it.
        likely = [parent for parent in likely if parent.prefix] or likely
        if len(likely) == 1 or sure:
            return likely[0].ref(name)
        for parent in likely:
            parent.expose()
        return quoted(name)

    def alias(self, name: str) -> str:
        """Names in M differ by case, and those in SQL do not."""
        if name not in self._aliases:
            alias = name
            while quoted(alias) in self._aliases.values():
                alias += "_"
            self._aliases[name] = quoted(alias)
        return self._aliases[name]

    def expose(self) -> None:
        """Put out every column, for a reader that cannot tell which it needs."""
        if not self._has_star:
            self._has_star = True
            for name in self.names:
                self.ref(name)
            for parent in self.parents:
                parent.expose()

    def _stars(self) -> list[str]:
        shown = {*self.hidden, *self.own, *self._passed}
        return [
            _star(parent.name, [parent.alias(n) for n in parent.names if n in shown])
            for parent in self.parents
            if parent.is_open
        ]

    def sql(self) -> str:
        columns = self._passed | self.own
        items = [f"{sql} AS {self.alias(name)}" for name, sql in columns.items()]
        items += self._stars() if self._has_star else []
        head = "SELECT DISTINCT" if self.is_distinct else "SELECT"
        source = f" FROM {self.source}" * bool(self.source)
        return f"{head} {', '.join(items or ['1 AS row_marker'])}{source} {self.tail}"


def _star(owner: str, left_out: list[str]) -> str:
    return f"{owner}.*" + f" EXCEPT ({', '.join(left_out)})" * bool(left_out)


class Source(Step):
    """A stored relation, which may have any column."""

    def __init__(self, query: Query, label: str, line: int, relation: str) -> None:
        super().__init__(query, label, line)
        self.source = f"{relation} AS stored"
        self.is_stored = True
        self.fallback = lambda name: f"stored.{quoted(name)}"

    def _stars(self) -> list[str]:
        return [_star("stored", list(dict.fromkeys(map(quoted, self._passed))))]


class Shared(Step):
    """The result of another query, which is a relation of its own."""

    def __init__(self, query: Query, label: str, line: int, other: Query, result: Step) -> None:
        super().__init__(query, label, line, [result])
        self.source = f"{table(other.id)} AS {result.name}"
        self.merges = {}


class Appended(Step):
    """The rows of several tables, whose columns are matched by name."""

    def _pass(self, name: str) -> str:
        for parent in self.parents:
            has = parent.has(name)
            if has is None and parent.is_stored:
                parent.expose()
            elif has is not False:
                parent.ref(name)
        return ""

    def alias(self, name: str) -> str:
        return quoted(name)

    def sql(self) -> str:
        return " UNION ALL BY NAME ".join(f"SELECT * FROM {p.name}" for p in self.parents)
