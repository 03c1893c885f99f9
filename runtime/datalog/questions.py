"""Ask a store the shipped queries, in process."""

from collections.abc import Collection
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from .engines.embedded import Plan
from .engines.tables import load_scratch, quoted, sorted_rows
from .evaluation import Inputs, lazy_relations, refuse_unknown_inputs, stored_tables
from .language.strata import able_to_fire, needed_for
from .language.syntax import Program, Row
from .library import query


class _Prepared(NamedTuple):
    inputs: list[str]
    plan: Plan
    # The outputs that can have rows.
    outputs: list[str]


class Questions:
    """A rule costs milliseconds even on no rows, so those that need an `empty` table are left out.

    `connection` may be read-only.
    """

    def __init__(self, connection: DuckDBPyConnection, empty: Collection[str] = ()) -> None:
        self._connection = connection
        self._empty = empty
        self._prepared: dict[tuple[str, ...], _Prepared] = {}

    def ask(self, name: str, inputs: Inputs) -> dict[str, list[Row]]:
        """The sorted rows of each `.output` of queries/`name`.dl."""
        # A cursor has its own temporary tables, which go when it closes.
        with self._connection.cursor() as cursor:
            program = query(cursor, name)
            refuse_unknown_inputs(program, inputs)
            given = [each for each in program.input_names if inputs.get(each)]
            if (key := (name, *given)) not in self._prepared:
                self._prepared[key] = self._prepare(program, given)
            needed, plan, outputs = self._prepared[key]
            for each in needed:
                load_scratch(cursor, program.relations[each], inputs.get(each, ()), _given(each))
            for step in plan.steps:
                plan.run(cursor, step)
            return {each: [] for each in program.output_names} | {
                each: sorted_rows(cursor, program.relations[each], plan.tables[each])
                for each in outputs
            }

    def _prepare(self, program: Program, given: list[str]) -> _Prepared:
        stored = stored_tables(program)
        filled = [*given, *(name for name in stored if name not in self._empty)]
        program = able_to_fire(program, filled)
        possible = {*filled, *(rule.head.relation for rule in program.rules)}
        outputs = [name for name in program.output_names if name in possible]
        program = needed_for(program, outputs)
        tables = stored | {name: _given(name) for name in program.input_names}
        plan = Plan(program, tables, lazy_relations(program, outputs))
        return _Prepared(program.input_names, plan, outputs)


def _given(relation: str) -> str:
    return quoted(f"{relation}#given")
