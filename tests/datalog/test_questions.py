"""A question leaves out the rules that cannot fire. Its answer is that of the whole program."""

from pathlib import Path

import pytest
from datalog.oracle import needs_souffle
from konstruct import Project
from konstruct.datalog.engines.tables import sorted_rows
from konstruct.datalog.evaluation import evaluate
from konstruct.datalog.library import query
from support import example

QUERIES = sorted(path.stem for path in (Path(__file__).parents[2] / "queries").glob("*.dl"))
ROWS_BY_TYPES = {
    ("Column",): 'SELECT id FROM "column"',
    ("Relation",): "SELECT id FROM relation",
    ("Node",): 'SELECT id FROM relation UNION SELECT id FROM "column"',
    ("Touched",): "SELECT statement FROM writes",
    ("symbol",): 'SELECT name FROM "column"',
    ("Column", "symbol"): 'SELECT id, name FROM "column"',
    ("Relation", "symbol"): 'SELECT relation, name FROM "column"',
    ("Node", "Node"): "SELECT source, target FROM edge",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Project(example(tmp_path_factory.mktemp("asked")), engine="duckdb")._store()


@pytest.mark.parametrize("engine", ["duckdb", pytest.param("souffle", marks=needs_souffle)])
def test_each_shipped_query_answers_as_its_whole_program_does(shop, engine):
    answered = []
    for name in QUERIES:
        with shop.connection.cursor() as cursor:
            program = query(cursor, name)
            inputs = {}
            for at, relation in enumerate(program.input_names):
                types = tuple(each.type for each in program.relations[relation].attributes)
                rows = (
                    sorted(set(shop.rows(ROWS_BY_TYPES[types]))) if types in ROWS_BY_TYPES else []
                )
                inputs[relation] = rows[at % 2 :: 2]
            tables = evaluate(cursor, program, inputs, program.output_names, engine)
            whole = {
                each: sorted_rows(cursor, program.relations[each], tables[each])
                for each in program.output_names
            }
        assert shop.ask(name, **inputs) == whole, name
        answered += [name] * any(whole.values())
    assert {"trace", "impact", "explain", "consequences"} <= set(answered)
