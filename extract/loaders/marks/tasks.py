"""Sync tasks for the tables that no configuration accounts for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from ...inputs import Inputs, Relations, Script
from ..linking.matching import Tables
from ..syncs import Name, dotted, literal, quoted, slug
from ..tools.airbyte.raw import PAYLOAD, raw_names
from .signatures import Marks, is_mark, marking, named_by, owns

_REVERSE_URL = re.compile(r"//(?:[\w-]+\.)*(?:(hightouch)\.(?:com|io)|get(census)\.com)(?:/|$)")


class MarkedTables:
    def __init__(self, inputs: Inputs, relations: Relations, taken: Collection[str]) -> None:
        self._inputs = inputs
        self._facts = inputs.facts
        self._relations = relations
        self._tasks = set(taken)
        rows = inputs.facts.rows
        self._places = {str(id): (str(f), int(n)) for id, _, f, n in rows.get("declared", ())}
        self._settings = {
            (str(id), name): str(value)
            for id, name, value in rows.get("property", ())
            if name in ("loader", "url")
        }
        self._stored = {id: s for w in inputs.warehouses for id, s in w.relations.items()}
        self._beside = defaultdict(set)
        self._known = {*relations.ids, *self._stored}
        for id in self._known:
            owner, _, table = id.rpartition(".")
            self._beside[owner].add(table)

    def record(self, configured: Collection[str]) -> list[Script]:
        relations = self._relations
        scripts: list[Script] = []
        for id in sorted(self._known):
            if id in configured or id in relations.built or id in relations.written:
                continue
            name = Name.of(id)
            if id not in relations.ids:
                self._record_unread(id, name)
            elif marks := self._marks(id, name):
                task = self._task(marks, name.schema, id)
                is_read = marks.is_reverse and not owns(marks, name.schema, name.table)
                self._facts.add("task_names", task, "reads" if is_read else "writes", id)
                if not is_read and (id, "loader") not in self._settings:
                    self._facts.add("property", id, "loader", marks.tool)
                if marks.tool == "airbyte":
                    scripts += self._from_raw_table(id, name, task)
        self._record_reverse_reads()
        return scripts

    def tool_of(self, id: str) -> str:
        marks = self._marks(id, Name.of(id))
        return marks.tool if marks else ""

    def _marks(self, id: str, name: Name) -> Marks | None:
        if stated := named_by(self._settings.get((id, "loader"), "")):
            return stated
        if id in self._stored and self._stored[id].is_view and not name.schema.startswith("census"):
            return None
        beside = self._beside[id.rpartition(".")[0]]
        return marking(name.schema, name.table, set(self._relations.columns(id)), beside)

    def _record_unread(self, id: str, name: Name) -> None:
        """Some loaders show only in tables of their own, which no SQL reads."""
        marks = marking(name.schema, name.table, (), ())
        if marks and (marks.is_reverse or marks.tool == "dms"):
            self._facts.add("declared", id, "source", f"warehouse:{id}", 1)
            self._facts.add("task_names", self._task(marks, name.schema, id), "writes", id)

    def _task(self, marks: Marks, schema: str, id: str) -> str:
        name = "sync" if marks.is_reverse else slug(schema) or "sync"
        task = f"{marks.tool}.{name}"
        if task not in self._tasks:
            self._tasks.add(task)
            place = self._place(id)
            kind = "reverse sync" if marks.is_reverse else "sync"
            self._facts.add("declared_task", task, marks.tool, kind, *place)
        return task

    def _place(self, id: str) -> tuple[str, int]:
        if id in self._places or id in self._stored:
            return self._places.get(id, (f"warehouse:{id}", 1))
        table = id.rpartition(".")[2]
        for script in self._inputs.scripts:
            if (at := script.sql.lower().find(table)) >= 0:
                return script.file, script.line(script.sql.count("\n", 0, at) + 1)
        return "", 1

    def _from_raw_table(self, id: str, name: Name, task: str) -> Iterator[Script]:
        """Airbyte makes each column of a final table from the payload of its raw table."""
        raws = (".".join(filter(None, raw)) for raw in raw_names(name))
        columns = [c for c in self._relations.columns(id) if not is_mark(c) and c != "*"]
        if (raw := next((raw for raw in raws if raw in self._known), None)) and columns:
            items = ", ".join(f"{PAYLOAD} ->> {literal(column)}" for column in columns)
            names = ", ".join(map(quoted, columns))
            sql = f"INSERT INTO {dotted(id)} ({names}) SELECT {items} FROM {dotted(raw)}"
            file, line = self._place(id)
            yield Script(file, sql, "duckdb", id, lines=[line], tasks=(task,))

    def _record_reverse_reads(self) -> None:
        """What Census and Hightouch send on: an exposure at their address, or a logged model."""
        for (id, name), url in self._settings.items():
            if name == "url" and (found := _REVERSE_URL.search(url.lower())):
                task = self._task(_marks_of(found[1] or found[2]), "", id)
                for user, upstream, *_ in list(self._facts.rows["depends_on"]):
                    if user == id:
                        self._facts.add("task_names", task, "reads", upstream)
        models = {
            row.get("model_name", "")
            for warehouse in self._inputs.warehouses
            for table, rows in warehouse.records.items()
            for row in (rows if table.endswith(".hightouch_audit.sync_runs") else ())
        }
        tables = Tables(self._relations.ids if models else ())
        for model in sorted(models):
            if len(ids := tables.find(Name.of(model)).ids) == 1:
                task = self._task(_marks_of("hightouch"), "", ids[0])
                self._facts.add("task_names", task, "reads", ids[0])


def _marks_of(tool: str) -> Marks:
    marks = named_by(tool)
    assert marks
    return marks
