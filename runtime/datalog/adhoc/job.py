"""One run of a checked program: resolve its names, derive its rows, and prove them."""

from collections.abc import Collection

from duckdb import DuckDBPyConnection
from msgspec.structs import replace

from ..engines.tables import load_scratch, sorted_rows
from ..errors import DatalogError
from ..evaluation import Inputs, evaluate
from ..language.checker import HIDDEN
from ..language.strata import needed_for
from ..language.syntax import Program, Row, Value
from ..limits import Limits
from . import assertions, vocabulary
from .answers import Answer, Table
from .files import Given
from .names import Names
from .proofs import Prover
from .seeding import seed_closures
from .tracing import Tracer, need

# What one value of an answer costs in Python, roughly.
_BYTES_PER_VALUE = 100


class Job:
    """Each step fills in a part of `answer`."""

    def __init__(
        self,
        connection: DuckDBPyConnection,
        program: Program,
        given: dict[str, list[Given]],
        answer: Answer,
        engine: str,
        limits: Limits,
    ) -> None:
        self._connection = connection
        self._answer = answer
        self._engine = engine
        self._limits = limits
        self._tables: dict[str, str] = {}
        self._names = Names(program)
        self._program = program
        self._given = given

    def resolve_names(self, strict: bool) -> None:
        answer, names = self._answer, self._names
        if not answer.store:
            return
        answer.unmatched = vocabulary.unmatched_words(self._connection, self._program, names)
        answer.notes += map(str, answer.unmatched)
        self._program = names.resolve_rules(answer.store)
        unknown: list[str] = []
        self._given = {
            name: names.resolve_rows(answer.store, name, rows, unknown)
            for name, rows in self._given.items()
        }
        if strict:
            vocabulary.refuse_misspelt(answer.unmatched)
            if unknown:
                raise DatalogError(unknown[0])
        answer.notes += unknown
        answer.names = frozenset(names.resolved)

    def find_anchors(self) -> None:
        def seeds(relation: str) -> frozenset[str]:
            rows = self._derive(self._program, [relation], {})[relation]
            return frozenset(str(seed) for (seed,) in rows)

        self._answer.anchors = assertions.anchors(self._program, self._names, seeds)

    def evaluate(self) -> None:
        if self._answer.store:
            self._program = seed_closures(self._program)
        outputs = self._program.output_names
        rows = self._derive(self._program, outputs, {})
        for name in outputs:
            each = self._program.relations[name]
            self._answer.tables[name] = Table(
                name,
                each.columns,
                [attribute.kind for attribute in each.attributes],
                rows[name],
                each.doc,
                each.tags,
                each.place.file,
                each.place.line,
                frozenset(i for i in range(len(each.columns)) if self._is_name(name, i)),
            )

    def prove(self, how_many: int | None, outputs: Collection[str] | None = None) -> None:
        tables = self._answer.tables
        chosen = tables if outputs is None else outputs
        goals = {name: rows for name in chosen if (rows := tables[name].rows[:how_many])}
        if not goals:
            return
        tracer = Tracer(self._program, goals)
        added = tracer.additions
        traced = replace(
            added,
            rules=self._program.rules + added.rules,
            inputs=self._program.inputs + added.inputs,
        )
        wanted = [*(each.relation for each in tracer.recorders), *tracer.locators.values()]
        recorded = self._derive(traced, wanted, {need(name): rows for name, rows in goals.items()})
        prover = Prover(self._program, tracer, recorded, self._given, self._show)
        for name, rows in goals.items():
            self._answer.tables[name].proofs = {row: prover.prove(name, row) for row in rows}

    def _is_name(self, relation: str, index: int) -> bool:
        return bool(self._answer.store) and self._names.holds_name(relation, index)

    def _show(self, relation: str, index: int, value: Value) -> str:
        store = self._answer.store
        if store and isinstance(value, str) and self._names.holds_name(relation, index):
            return store.short(value)
        return str(value)

    def _derive(
        self, program: Program, wanted: Collection[str], more: Inputs
    ) -> dict[str, list[Row]]:
        """The rows of the `wanted` relations. What an earlier call left in tables is reused."""
        done = self._tables
        program = replace(
            program,
            rules=[rule for rule in program.rules if rule.head.relation not in done],
            inputs=[each for each in program.inputs if each.relation not in done],
        )
        program = needed_for(program, wanted)
        for name, each in program.relations.items():
            is_supplied = each.in_library and "supplied" in each.tags and name not in done
            if is_supplied and (store := self._answer.store):
                rows = store.supplied(name.removeprefix(HIDDEN))
                done[name] = load_scratch(self._connection, each, rows)
        inputs = {name: [each.row for each in rows] for name, rows in self._given.items()} | {
            **more
        }
        inputs = {name: inputs[name] for name in program.input_names}
        tables = evaluate(
            self._connection, program, inputs, wanted, self._engine, self._limits, done
        )
        self._tables = {**done, **tables}
        values = 0
        for name in wanted:
            ((count,),) = self._connection.execute(
                f"SELECT count(*) FROM {tables[name]}"
            ).fetchall()
            values += count * len(program.relations[name].attributes)
        if values * _BYTES_PER_VALUE > self._limits.megabytes * 10**6:
            raise self._limits.out_of_memory()
        return {n: sorted_rows(self._connection, program.relations[n], tables[n]) for n in wanted}
