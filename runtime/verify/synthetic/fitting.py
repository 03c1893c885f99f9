"""Changes the types that were guessed, until DuckDB accepts the query."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from ..duckdb_bench import DoesNotBind, Sandbox, quoted
from .shapes import Shape, Shapes

MAX_TRIES = 250
MAX_SUSPECTS = 12
_KINDS = ("text", "integer", "timestamp", "boolean", "date", "number")
_OTHERS = [*(Shape(kind, kind) for kind in _KINDS), Shape("list", parts=(("", Shape("text")),))]
_FAMILIES = {"integer": "INT", "number": "DOUBLE", "list": "[]"}

Tables = dict[str, dict[str, Shape]]


class Fitting:
    def __init__(
        self, sandbox: Sandbox, sql: str, tables: Tables, names: Mapping[str, str], shapes: Shapes
    ) -> None:
        self._sandbox, self._sql, self._names, self._shapes = sandbox, sql, names, shapes
        self._tables = tables
        self._created: Tables = {}
        self._tries = 0
        self._brought: set[str] = set()

    def tables(self) -> Tables:
        """Return the columns that the query binds to, with their tables created and empty."""
        first = error = self._error(self._tables)
        seen = set()
        while error:
            seen.add(_place(error))
            for tables in self._alternatives(error):
                other = self._error(tables)
                if other is None or (_place(other) not in seen and self._is_past(other, error)):
                    self._tables, error = tables, other
                    break
            else:
                raise error if not error.is_about_types else first or error
        return self._tables

    def _is_past(self, new: DoesNotBind, old: DoesNotBind) -> bool:
        """A change must mend the old error, and not merely bring on an earlier one."""
        if new.position < 0 or old.position < 0:
            return _place(new)[1] != _place(old)[1]
        return new.position > old.position or not set(_types(new)) & self._brought

    def _error(self, tables: Tables) -> DoesNotBind | None:
        self._tries += 1
        for relation, columns in tables.items():
            if self._created.get(relation) != columns:
                listed = ", ".join(f"{quoted(name)} {shape.sql}" for name, shape in columns.items())
                self._sandbox.run(f"CREATE OR REPLACE TABLE {self._names[relation]} ({listed})")
        self._created = tables
        try:
            self._sandbox.columns(self._sql)
        except DoesNotBind as error:
            return error
        return None

    def _alternatives(self, error: DoesNotBind) -> Iterator[Tables]:
        named = _types(error)
        if not error.is_about_types or not named:
            return
        groups = defaultdict(list)
        for relation, columns in self._tables.items():
            for name, shape in columns.items():
                distance = self._distance(name, error.position)
                if distance is not None and _family(shape) in " ".join(named):
                    is_stated = self._shapes.is_stated(f"{relation}.{name}")
                    group = self._shapes.group(f"{relation}.{name}"), shape.kind
                    groups[group].append((distance + 200 * is_stated, relation, name))
        others = sorted(_OTHERS, key=lambda shape: _family(shape) not in error.message)
        for suspects in sorted(groups.values(), key=min)[:MAX_SUSPECTS]:
            for shape in others:
                tables = {relation: dict(columns) for relation, columns in self._tables.items()}
                for _, relation, name in suspects:
                    tables[relation][name] = shape
                if tables != self._tables and self._tries < MAX_TRIES:
                    self._brought = {shape.sql}
                    yield tables

    def _distance(self, name: str, position: int) -> int | None:
        found = re.finditer(rf"\b{re.escape(name)}\b", self._sql, re.I)
        return min((abs(use.start() - max(position, 0)) for use in found), default=None)


def _family(shape: Shape) -> str:
    return _FAMILIES.get(shape.kind, shape.sql.partition("(")[0])


def _types(error: DoesNotBind) -> list[str]:
    first = error.message.partition("\n")[0]
    return re.findall(
        r"\b(?:\w*INT\w*|DOUBLE|VARCHAR|TIME\w*|DATE|BOOLEAN|JSON|STRUCT)\b|\[\]", first
    )


def _place(error: DoesNotBind) -> tuple[int, str]:
    return error.position, re.sub(r"[A-Z_]{3,}|\[\]|\n.*", "", error.message)
