"""Binds every statement of a repository, each after those that give its inputs their columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..inputs import DeferredModel, Inputs, Script
from ..memo import Advance, Job, Memo, fingerprint
from .binder.graph import Recorder
from .binder.statements import Writer
from .catalog import Catalog
from .causes import UNSUPPORTED
from .naming import Names, Placed
from .outline import outline
from .outline.model import Outline, Problem

Unit = Placed | DeferredModel
Progress = Callable[[str, int, int], None]
CHARACTERS_PER_MILLISECOND = 1000
_SHAPING = ("create", "alter", "insert")


class Analysis:
    def __init__(self, inputs: Inputs, progress: Progress) -> None:
        self.facts = inputs.facts
        self.memo = Memo(inputs.cache, inputs.kept)
        self.progress = progress
        self.deferred = inputs.deferred
        self.catalog = Catalog(inputs.tables)
        self._numbers: Counter[str] = Counter()
        self._unread: list[tuple[Script, Problem]] = []
        # Writers whose stars may yet pass on more columns.
        self._open: list[Writer] = []
        self.placed = list(self._place(inputs.scripts, partial(progress, "Parsing")))
        declared = {
            str(row[0]) for row in self.facts.rows["declared"]
        } | self.catalog.declared.keys()
        self.names = Names(declared, self.placed, self.facts)

    def run(self) -> None:
        units: list[Unit] = [*self.placed, *self.deferred]
        for done, unit in enumerate(self._in_order(units), 1):
            if isinstance(unit, Placed):
                self._bind(unit)
            else:
                for item in self._place(unit.render(self.catalog.table, self.facts)):
                    item.target = item.script.target
                    self._bind(item)
            self.progress("Binding", done, len(units))
        for writer in self._open:
            writer.pass_on_seen_columns()
        for writer in self._open:
            writer.warn_of_stars()
        self._record_problems()
        self.catalog.record(self.facts)

    def _place(
        self, scripts: Sequence[Script], advance: Advance = lambda *_: None
    ) -> Iterator[Placed]:
        outlines = self.memo.results([_outlining(script) for script in scripts], Outline, advance)
        for script, found in zip(scripts, outlines, strict=True):
            self._unread += [(script, problem) for problem in found.problems]
            for statement in found.statements:
                place = f"{script.file or 'sql'}:{script.line(statement.line)}"
                self._numbers[place] += 1
                number = self._numbers[place]
                yield Placed(place if number == 1 else f"{place}#{number}", script, statement)

    def _record_problems(self) -> None:
        for script, problem in self._unread:
            line = script.line(problem.line)
            target = (
                script.target
                if script.is_model
                else self.names.resolve(script.temp_scope, problem.target)
            )
            self.facts.gap(script.file, line, problem.cause, problem.reason, target)
            if target and not script.is_model:
                self.facts.add("attempted", target, script.file, line)
                for task in script.tasks:
                    self.facts.add("task_names", task, "writes", target)
        namesakes = defaultdict(list)
        for relation in self.catalog.relations if self._unread else ():
            namesakes[relation.rpartition(".")[2]].append(relation)
        for file, sql in dict.fromkeys((script.file, script.sql) for script, _ in self._unread):
            # "" records that the file was searched, even if it names no relation.
            for word in {"", *re.findall(r"[\w#$]+", sql.lower())}:
                for relation in namesakes.get(word, ()) if word else [""]:
                    self.facts.add("may_touch", file, relation)

    def _bind(self, item: Placed) -> None:
        script, statement = item.script, item.statement
        resolve = partial(self.names.resolve, script.temp_scope)
        recorder = Recorder(item.id, script, self.facts, self.catalog, resolve)
        line = script.line(statement.line)
        if item.target and statement.action == "create" and not script.is_model:
            self.facts.add("declared", item.target, statement.kind, script.file, line)
        writer = Writer(recorder, statement, item.target)
        for task in script.tasks:
            self.facts.add("executes", task, item.id)
        if statement.routine:
            self.facts.add("in_routine", item.id, statement.routine)
        for cause, reason in script.doubts:
            recorder.gap(statement.line, cause, reason)
        try:
            writer.bind()
        except RecursionError:
            recorder.gap(statement.line, UNSUPPORTED, "a column is passed through too many queries")
        if recorder.star_readings or writer.open_scope:
            self._open.append(writer)

    def _in_order(self, units: list[Unit]) -> Iterator[Unit]:
        """Yield each unit after those that it needs. A cycle is cut where it closes."""
        needs = self._needs(units)
        seen: set[int] = set()
        for first in range(len(units)):
            path = [] if first in seen else [(first, iter(needs[first]))]
            seen.add(first)
            while path:
                current, waiting = path[-1]
                if (following := next((n for n in waiting if n not in seen), None)) is None:
                    yield units[current]
                    path.pop()
                else:
                    seen.add(following)
                    path.append((following, iter(needs[following])))

    def _needs(self, units: list[Unit]) -> list[list[int]]:
        shapers = defaultdict(list)
        for at, unit in enumerate(units):
            if isinstance(unit, DeferredModel) or unit.statement.action in _SHAPING:
                shapers[unit.target].append(at)
        # The last statement of a file to name each relation.
        latest: dict[tuple[str, str], int] = {}
        needs: list[list[int]] = []
        for at, unit in enumerate(units):
            if isinstance(unit, DeferredModel):
                needs.append([n for name in sorted(unit.needs) for n in shapers[name]])
                continue
            file, found = unit.script.temp_scope, []
            reads = [self.names.resolve(file, name) for name in unit.statement.tables]
            for relation in filter(None, dict.fromkeys([*reads, unit.target])):
                key = file, relation
                if key in latest:
                    found.append(latest[key])
                elif relation != unit.target:
                    found += shapers[relation]
                elif unit.statement.action != "create":
                    found += [n for n in shapers[relation] if _defines(units[n])]
                latest[key] = at
            needs.append(found)
        return needs


def _defines(unit: Unit) -> bool:
    return isinstance(unit, DeferredModel) or unit.statement.action in ("create", "alter")


def _outlining(script: Script) -> Job:
    arguments = script.sql, script.dialect, script.is_model
    milliseconds = len(script.sql) / CHARACTERS_PER_MILLISECOND
    return Job(fingerprint("outline", *arguments), milliseconds, partial(outline, *arguments))
