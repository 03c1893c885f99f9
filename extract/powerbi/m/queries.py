"""The M queries of one semantic model. One that others read is a relation of its own."""

from functools import cache

from ...bi.output import Output
from ...bi.sql import Text
from .. import causes
from ..causes import Problem
from ..model import Model
from ..tmdl import Item
from .connectors import data_source
from .evaluator import Evaluator
from .parser import parse
from .steps import Query, Step
from .values import Failure, Scope, Value


class Queries:
    """`definitions` holds, by name, each shared expression and the M of each table."""

    def __init__(self, definitions: dict[str, Item], model: Model, output: Output):
        self.definitions = definitions
        self.data_sources = {item.name: data_source(item) for item in model.all("datasource")}
        self.output = output
        self._id = model.id
        self._parse = cache(parse)
        self._tables: dict[str, tuple[Query, Step] | None] = {}
        self._natives: dict[tuple[str, str], str] = {}

    def evaluate(self, item: Item, evaluator: Evaluator) -> Value:
        try:
            tree = self._parse(item.expression or "")
            return evaluator.evaluate(tree, Scope(None, item.file, item.start))
        except Problem as problem:
            line, cause, reason = item.start + problem.line, problem.cause, str(problem)
        except RecursionError:
            line, cause, reason = item.line, causes.NOT_FOLLOWED, "the M repeats or nests too much"
        self.output.gap(item.file, line, cause, reason, evaluator.query.id)
        return Failure()

    def table(self, name: str) -> tuple[Query, Step] | None:
        """Return the shared query `name`, if it gives a table that steps have worked on."""
        if name not in self._tables:
            self._tables[name] = None
            item = self.definitions[name]
            query = Query(self._id(f"{name}__query"), item.file, item.line)
            if isinstance(value := self.evaluate(item, Evaluator(self, query, name)), Step):
                self._tables[name] = query, value
        return self._tables[name]

    def native(self, query: Query, line: int, sql: str, dialect: str) -> str:
        """Return the relation that stands for the result of a native query."""
        if (sql, dialect) not in self._natives:
            base = query.id.removesuffix("__query") + "__sql"
            earlier = sum(id.startswith(base) for id in self._natives.values())
            id = self._natives[sql, dialect] = f"{base}_{earlier + 1}" if earlier else base
            self.output.declare(id, "Power BI native query", query.file, line)
            self.output.query(id, Text().add(sql, line), query.file, dialect, appends=False)
        return self._natives[sql, dialect]

    def write(self) -> None:
        """Write the shared queries, once their readers have asked for their columns."""
        for query, result in filter(None, self._tables.values()):
            self.output.declare(query.id, "Power BI query", query.file, query.line)
            text = query.text().add(f"SELECT * FROM {result.name}", result.line)
            self.output.query(query.id, text, query.file, "", appends=False)
