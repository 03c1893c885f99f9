"""Where the stored columns of a table come from."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..bi import sql
from ..bi.output import Output
from ..bi.sql import Text
from . import causes
from .causes import Problem
from .dax.parser import parse
from .dax.translator import Translator
from .m.evaluator import Evaluator
from .m.queries import Queries
from .m.steps import Query, Step
from .m.values import Catalog, Failure
from .model import Model, Table, relation_id
from .tmdl import Item, unquoted


class Partitions:
    def __init__(self, model: Model, output: Output) -> None:
        self._model = model
        self._output = output
        # In M, the name of a table means the query that fills it.
        own = {
            table.name: source
            for table in model.tables.values()
            for kind, source in _sources(table)[:1]
            if kind == "m"
        }
        shared = {item.name: item for item in model.all("expression")}
        self._queries = Queries(own | shared, model, output)
        self._waiting: list[Callable[[], None]] = []

    def add(self, table: Table) -> None:
        stored = [column for column in table.columns.values() if column.expression is None]
        sources = _sources(table)
        if stored and not sources and not table.all("calculationgroup"):
            self._gap(
                table,
                table.parts[0],
                Problem(causes.NOT_FOLLOWED, f"{table.name} has no partition"),
            )
        for kind, source in sources:
            try:
                if kind == "calculated":
                    self._calculated(table, source, stored)
                elif stored:
                    self._loaded(table, kind, source, stored)
            except Problem as problem:
                self._gap(table, source, problem)
            except RecursionError:
                self._gap(table, source, Problem(causes.NOT_FOLLOWED, "this nests too deeply"))

    def write(self) -> None:
        for write in self._waiting:
            write()
        self._queries.write()

    def _gap(self, table: Table, item: Item, problem: Problem) -> None:
        line = (item.start or item.line) + problem.line
        self._output.gap(item.file, line, problem.cause, str(problem), table.id)

    def _loaded(self, table: Table, kind: str, source: Item, columns: list[Item]) -> None:
        native = source.first("query") or source
        query = Query(table.id, source.file, native.line)
        evaluator = Evaluator(self._queries, query, table.name)
        if kind == "m":
            if isinstance(value := self._queries.evaluate(source, evaluator), Failure):
                return
            step = evaluator.table(value)
        elif kind == "entity":
            step = self._entity(table, source, evaluator)
        elif kind == "query" and native.expression:
            name = unquoted(source.properties.get("datasource", ""))
            catalog = self._queries.data_sources.get(name, Catalog(name, "tsql"))
            step = evaluator.native(catalog, native.expression)
        else:
            raise Problem(causes.NOT_FOLLOWED, f"a partition of the type {kind} is not known")
        names = (column.properties.get("sourcecolumn", column.name) for column in columns)
        values = [step.ref(evaluator.spelling(step, name)) for name in names]

        def write() -> None:
            text = _select(query.text(), source, columns, values).add(
                f"FROM {step.name}", step.line
            )
            self._output.query(table.id, text, source.file, "", appends=True)

        self._waiting.append(write)

    def _entity(self, table: Table, source: Item, evaluator: Evaluator) -> Step:
        """It names a table of the lakehouse, warehouse or other model that an expression opens."""
        if not (entity := source.properties.get("entityname")):
            raise Problem(causes.SYNTAX, "the partition has no entityName")
        opener = unquoted(source.properties.get("expressionsource", ""))
        shared = self._queries.definitions.get(opener)
        place = self._queries.evaluate(shared, evaluator) if shared else None
        catalog = place if isinstance(place, Catalog) else Catalog("Direct Lake", "tsql")
        if catalog.connector.startswith("AnalysisServices."):
            other = next(iter(catalog.parts), opener.removeprefix("DirectQuery to AS - "))
            if other.lower() not in self._model.others:
                evaluator.gap(
                    f"the semantic model {other} is not in the repository", causes.OTHER_MODEL
                )
            table.remote = relation_id(other, entity)
            parts = table.remote.split(".")
        elif schema := source.properties.get("schemaname"):
            parts = [*catalog.parts[:1], schema, entity]
        else:
            # With no schema, the database would be taken for one.
            parts = [entity] if catalog.dialect is not None else [*catalog.parts[:1], entity]
        return evaluator.table(replace(catalog, parts=tuple(parts), is_table=True))

    def _calculated(self, table: Table, source: Item, columns: list[Item]) -> None:
        translator = Translator(self._model, None, lambda p: self._gap(table, source, p))
        rows = translator.rows(parse(source.expression or ""))
        values = []
        for column in columns:
            written = column.properties.get("sourcecolumn", column.name)
            found = re.fullmatch(r"(.*?)\[(.*)\]", written)
            owner, name = (
                (unquoted(found[1]), found[2].replace("]]", "]")) if found else ("", written)
            )
            value = translator.column(rows, owner, name) or translator.column(rows, "", name)
            if not value and not rows.is_open:
                reason = f"{written} is taken to come from the whole expression"
                self._gap(table, source, Problem(causes.NOT_FOLLOWED, reason))
            values.append(value or f"DAX_COLUMN({rows.text}, {sql.literal(name)})")
        if not columns:
            return
        text = _select(Text(), source, columns, values)
        if translator.tables:
            text.add(f"FROM {self._model.joined(translator.tables)}", source.start)
        if rows.tests:
            text.add(f"WHERE {' AND '.join(rows.tests)}", source.start)
        if rows.keys:
            text.add(f"GROUP BY {', '.join(rows.keys)}", source.start)
        self._output.query(table.id, text, source.file, "", appends=True, is_aligned=True)


def _sources(table: Table) -> list[tuple[str, Item]]:
    """Return the type of each partition, and what says where its rows come from."""
    found = [
        ((partition.expression or "m").strip().lower(), partition.first("source") or partition)
        for partition in table.all("partition")
    ]
    # The partitions of an incremental refresh all run the policy's one query.
    found += [
        ("m", source)
        for policy in table.all("refreshpolicy")
        for source in policy.all("sourceexpression")
    ]
    return [
        (kind, source) for kind, source in found if kind not in ("policyrange", "calculationgroup")
    ]


def _select(text: Text, source: Item, columns: list[Item], values: list[str]) -> Text:
    text.add("SELECT", source.line)
    for at, (column, value) in enumerate(zip(columns, values, strict=True)):
        line = column.line if column.file == source.file else source.line
        text.add(f"{', ' * bool(at)}{sql.tidy(value)} AS {sql.quoted(column.name)}", line)
    return text
