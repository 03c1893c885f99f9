"""Run a checked program over a store, on either engine."""

from collections.abc import Collection, Mapping, Sequence

from duckdb import DuckDBPyConnection

from .engines import embedded
from .engines.choice import choose_engine
from .engines.tables import Tables, load_scratch, quoted
from .errors import DatalogError
from .language.syntax import Program, Row
from .limits import Limits

Inputs = Mapping[str, Sequence[Row]]


def evaluate(
    connection: DuckDBPyConnection,
    program: Program,
    inputs: Inputs,
    wanted: Collection[str],
    engine: str,
    limits: Limits | None = None,
    derived: Tables | None = None,
) -> dict[str, str]:
    """Derive the `wanted` relations from `inputs`, the stored relations and those already
    `derived`, and say where each is."""
    given = {**stored_tables(program), **(derived or {})}
    refuse_unknown_inputs(program, inputs)
    for name in program.input_names:
        given[name] = load_scratch(connection, program.relations[name], inputs.get(name, ()))
    if choose_engine(engine) == "souffle":
        from .engines import souffle

        return souffle.evaluate(connection, program, given, wanted, limits)
    return embedded.evaluate(connection, program, given, lazy_relations(program, wanted))


def lazy_relations(program: Program, wanted: Collection[str]) -> list[str]:
    return [
        name
        for name, each in program.relations.items()
        if each.in_library and name not in wanted and "costly" not in each.tags
    ]


def stored_tables(program: Program) -> dict[str, str]:
    return {name: quoted(each.table) for name, each in program.relations.items() if each.table}


def refuse_unknown_inputs(program: Program, inputs: Mapping[str, object]) -> None:
    if unknown := sorted(inputs.keys() - set(program.input_names)):
        raise DatalogError(
            f"Rows were given for `{unknown[0]}`, which is not declared as `.input`."
        )
