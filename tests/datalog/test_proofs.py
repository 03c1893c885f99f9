"""--why on a program's own rules."""

import pytest
from datalog.generator import generate
from datalog.helpers import no_build, proofs
from datalog.oracle import ENGINES
from konstruct.datalog.adhoc import run

pytestmark = pytest.mark.parametrize("engine", ENGINES)

ROADS = """road("a", "b").
road("b", "c").
road("c", "a").
road("c", "d").
road("a", "c").
"""


@pytest.mark.parametrize("step", ["road", "way"], ids=["linear", "non-linear"])
def test_recursion_gives_the_shortest_chain_despite_a_cycle(engine, step):
    program = f"{ROADS}way(x, y) :- road(x, y).\nway(x, z) :- way(x, y), {step}(y, z)."
    assert proofs(program, engine)["a", "d"] == [
        'way("a", "d")  (<query>:7)',
        '  road("a", "c")  (<query>:5)',
        '  road("c", "d")  (<query>:4)',
    ]


def test_negations_wildcards_and_the_alternative_that_held(engine):
    program = f'{ROADS}end(x) :- road(_, x), (road(x, "z"); !road(x, _)).'
    assert proofs(program, engine) == {
        ("d",): [
            'end("d")  (<query>:6)',
            '  road("c", "d")  (<query>:4)',
            '  there is no road("d", _)',
        ]
    }


def test_an_aggregate_shows_what_it_folded(engine):
    program = """n(range(1, 9)).
        q(rows, top, none) :- rows = count : n(_), top = max x : n(x), none = count : n(0)."""
    assert proofs(program, engine)[8, 8, 0] == [
        "q(8, 8, 0)  (<query>:2)",
        "  the count over n is 8, from these and 3 more",
        *(f"    n({x})  (<query>:1)" for x in range(1, 6)),
        "  the max over n is 8",
        "    n(8)  (<query>:1)",
        "  the count over n is 0",
    ]


def test_an_input_row_has_its_line_and_a_doc_comment_its_words(engine, tmp_path):
    (tmp_path / "owns.facts").write_text("ann\tsales\nbo\thr\n")
    program = """/** `person` owns `area`. More. */
        .decl owns(person: symbol, area: symbol) .input owns
        q(p) :- owns(p, "hr")."""
    assert proofs(program, engine, fact_folder=tmp_path)["bo",][1:] == [
        f"  bo owns hr  ({tmp_path / 'owns.facts'}:2)"
    ]


def test_a_long_chain_is_no_deeper_than_a_short_one(engine):
    program = """next(x, x + 1) :- x = range(0, 1200).
        at(0).
        at(y) :- at(x), next(x, y).
        q() :- at(1200)."""
    assert proofs(program, engine)[()][2:] == [
        "    at(0)  (<query>:2)",
        *(f"    next({x}, {x + 1})  (<query>:1)" for x in range(1200)),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_every_step_of_a_generated_programs_proofs_is_true_and_placed(engine, seed):
    tables = run(generate(seed), no_build, engine, proofs=3).tables
    steps = [step for t in tables.values() for p in t.proofs.values() for _, step in p.steps()]
    assert any(step.kind == "rule" for step in steps)
    for step in (step for step in steps if step.kind != "aggregate"):
        holds = any(
            all(wanted in (None, value) for wanted, value in zip(step.row, row, strict=True))
            for row in tables[step.relation].rows
        )
        assert holds == (step.kind != "absent")
        assert step.line or not holds
