"""Binds every statement of a repository, reusing what the last build's store still holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..facts import Part
from ..inputs import DeferredModel, Inputs, Relations, Script
from ..work.memo import Advance, Memo
from ..work.workers import Workers
from .binder.graph import Recorder, StarReading, id_prefix
from .binder.statements import Writer, star_warning
from .catalog import Catalog
from .causes import UNKNOWN_COLUMNS
from .linking.functions import Functions
from .linking.heads import Heads, Placed, outlining, unpacked
from .linking.isolation import (
    BYTES_PER_MILLISECOND,
    Effects,
    Task,
    bind_isolated,
    decode_effects,
    key_of,
    shape_of,
    task_for,
)
from .linking.naming import Names
from .linking.ordering import Unit, waves
from .outline.model import Problem
from .script.results import FUNCTION_BODY

Progress = Callable[[str, int, int], None]
# A statement's own facts are None when the store has them already.
Bound = tuple[Effects, dict[str, bytes] | None]


class Analysis:
    def __init__(self, inputs: Inputs, progress: Progress) -> None:
        self.inputs = inputs
        self.facts = inputs.facts
        self.memo = Memo(inputs.cache, inputs.kept)
        self.progress = progress
        self.catalog = Catalog(inputs.tables)
        self._numbers: Counter[str] = Counter()
        self._unread: list[tuple[Script, Problem]] = []
        # Writers whose stars may yet pass on more columns.
        self._open: list[Writer] = []
        self._stars: list[tuple[Placed, StarReading]] = []
        placed = list(self._place(inputs.scripts, partial(progress, "Parsing")))
        unread = (problem.target for _, problem in self._unread if problem.target.endswith("()"))
        self.functions = Functions(placed, unread)
        self.placed = self.functions.linked(placed)
        declared = {str(row[0]) for row in self.facts.rows["declared"]}
        self.names = Names(declared | self.catalog.declared.keys(), self.placed, self.facts)

    def run(self) -> None:
        units: list[Unit] = [*self.placed, *self.inputs.deferred]
        done = 0
        with Workers(bind_isolated) as workers:
            for wave in waves(units, self.names):
                self._bind_wave(wave, workers)
                self.progress("Binding", done := done + len(wave), len(units))
        for writer in self._open:
            writer.pass_on_seen_columns()
        self._bind_closing()
        for writer in self._open:
            writer.warn_of_stars()
            self._finish(writer.recorder)
        for item, star in self._stars:
            if reason := star_warning(star, is_passing=False):
                line = item.script.line(star.line)
                self.facts.gap(item.script.file, line, UNKNOWN_COLUMNS, reason, item.target)
        self._record_problems()
        self.catalog.record(self.facts)

    def _place(
        self, scripts: Sequence[Script], advance: Advance = lambda *_: None
    ) -> Iterator[Placed]:
        outlines = self.memo.results(list(map(outlining, scripts)), Heads, advance)
        for script, found in zip(scripts, outlines, strict=True):
            self._unread += [(script, problem) for problem in found.problems]
            for statement in found.statements:
                place = f"{script.file or 'sql'}:{script.line(statement.line)}"
                self._numbers[place] += 1
                number = self._numbers[place]
                yield Placed(place if number == 1 else f"{place}#{number}", script, statement)

    def _bind_wave(self, wave: list[Unit], workers: Workers) -> None:
        items = [unit for unit in wave if isinstance(unit, Placed)]
        deferred = [unit for unit in wave if isinstance(unit, DeferredModel)]
        scripts = [s for model in deferred for s in model.render(self.catalog.table, self.facts)]
        for item in self.functions.linked(self._place(scripts)) if scripts else ():
            item.target = item.script.target
            items.append(item)
        tasks = [task_for(item, self.names, self.catalog) for item in items]
        ready = self._isolated(items, tasks, workers)
        is_disturbed = False
        for item, task in zip(items, tasks, strict=True):
            self._record_script(item)
            # An earlier statement of the wave may have told more about an input's columns.
            if is_disturbed and (task := task_for(item, self.names, self.catalog)):
                ready |= {} if task.key in ready else self._isolated([item], [task], workers)
            effects, rows = ready[task.key] if task else (Effects(), None)
            if effects.key:
                self._apply(item, effects)
                self._add_part(item.id, effects.key, rows)
            else:
                self._bind_in_place(item)
            is_disturbed |= bool(effects.seen or not effects.key or not item.script.is_model)

    def _bind_closing(self) -> None:
        declared = self.facts.rows["declared"]
        built = {str(row[0]) for row in declared if row[1] not in ("source", "table")}
        queries = [item for item in self.placed if item.statement.tables]
        built |= {item.target for item in queries if item.statement.action == "create"}
        written = {item.target for item in queries if item.statement.action in ("insert", "merge")}
        relations = Relations(self.catalog.relations, built, written, self.catalog.columns)
        for close in self.inputs.closing:
            for item in self._place(close(relations)):
                item.target = item.script.target
                self._record_script(item)
                self._bind_in_place(item)

    def _isolated(
        self, items: list[Placed], tasks: Sequence[Task | None], workers: Workers
    ) -> dict[str, Bound]:
        found: dict[str, Bound] = {}
        missing = {}
        for item, task in zip(items, tasks, strict=True):
            if task:
                effects = self.memo.recall(task.key, decode_effects)
                if effects and (not effects.key or effects.key in self.inputs.stored):
                    found[task.key] = effects, None
                else:
                    missing[task.key] = task.setting, bytes(item.statement.packed)
        milliseconds = sum(len(packed) for _, packed in missing.values()) / BYTES_PER_MILLISECOND
        made = workers.map(list(missing.values()), milliseconds)
        for key, (encoded, rows) in zip(missing, made, strict=True):
            self.memo.keep(key, encoded)
            found[key] = decode_effects(encoded), rows
        return found

    def _apply(self, item: Placed, effects: Effects) -> None:
        file, shape = item.script.file, self.catalog.shape
        for relation, name, certain in effects.seen:
            shape(relation, file).see(name, certain)
        for relation, line, guessed in effects.stars:
            self._stars.append((item, StarReading(relation, shape(relation, file), line, guessed)))
        for relation, rows in effects.shared.items():
            self.facts.rows[relation] += rows
        if effects.made:
            self.catalog.replace(item.target, file, shape_of(effects.made))

    def _bind_in_place(self, item: Placed) -> None:
        resolve = partial(self.names.resolve, item.script.temp_scope)
        recorder = Recorder(item.id, item.script, self.facts, self.catalog, resolve)
        recorder.functions = item.functions
        writer = Writer(recorder, unpacked(item.statement.packed), item.target)
        writer.bind()
        if writer.open_scope:
            self._open.append(writer)
        else:
            self._stars += [(item, star) for star in recorder.star_readings]
            self._finish(recorder)

    def _finish(self, recorder: Recorder) -> None:
        rows = recorder.own.packed()
        recorder.own.rows.clear()
        self._add_part(recorder.id, key_of(rows), rows)

    def _add_part(self, statement: str, key: str, rows: dict[str, bytes] | None) -> None:
        new = None if key in self.inputs.stored else rows
        self.inputs.parts.append(Part(statement, id_prefix(statement), key, new))

    def _record_script(self, item: Placed) -> None:
        script, statement = item.script, item.statement
        line = script.line(statement.line)
        if item.target and statement.action == "create" and not script.is_model:
            kind = "view" if statement.kind == "function" else statement.kind
            self.facts.add("declared", item.target, kind, script.file, line)
        called = {id for name in statement.calls for id in self.functions.called(name)}
        for id in sorted(called & self.functions.unread):
            reason = f"{id} reads tables, and is traced to its arguments only"
            self.facts.gap(script.file, line, FUNCTION_BODY, reason, item.target)
        for task in script.tasks:
            self.facts.add("executes", task, item.id)
        if statement.routine:
            self.facts.add("in_routine", item.id, statement.routine)
        for cause, reason in script.doubts:
            self.facts.gap(script.file, line, cause, reason, item.target)

    def _record_problems(self) -> None:
        for script, problem in self._unread:
            line = script.line(problem.line)
            written = "" if problem.target in self.functions.unread else problem.target
            target = (
                script.target if script.is_model else self.names.resolve(script.temp_scope, written)
            )
            self.facts.gap(script.file, line, problem.cause, problem.reason, target)
            if target and not script.is_model:
                self.facts.add("attempted", target, script.file, line)
                for task in script.tasks:
                    self.facts.add("task_names", task, "writes", target)
        namesakes = defaultdict(list)
        texts = [(script.file, script.sql) for script, _ in self._unread]
        texts += self.inputs.partly_read.items()
        for relation in self.catalog.relations if texts else ():
            namesakes[relation.rpartition(".")[2]].append(relation)
        for file, sql in dict.fromkeys(texts):
            # "" records that the file was searched, even if it names no relation.
            for word in {"", *re.findall(r"[\w#$]+", sql.lower())}:
                for relation in namesakes.get(word, ()) if word else [""]:
                    self.facts.add("may_touch", file, relation)
