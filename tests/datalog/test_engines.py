"""Both engines against real Soufflé: live when it is on PATH, and always against its records."""

import json

import pytest
from datalog.generator import generate
from datalog.helpers import failure, no_build, rows
from datalog.oracle import (
    ENGINES,
    GENERATED,
    PROGRAMS,
    SEEDS,
    digest,
    listing_of,
    needs_souffle,
    souffle_answer,
)
from konstruct.datalog import DatalogError, choose_engine
from konstruct.datalog.adhoc import run
from konstruct.datalog.errors import NeedsSouffle

each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
AWKWARD = [
    "",
    " ",
    "a\tb",
    '"',
    '""',
    '\\"',
    "\\",
    "a\r\nb",
    "\r",
    "\n\n",
    "é€😀",
    "'",
    "a,b",
    "NULL",
]


def our_answer(program, engine, folder):
    run(program, no_build, engine, output_folder=folder)
    return listing_of(folder)


def recorded(program):
    return program.with_suffix(".expected").read_bytes().decode()


@each_program
@pytest.mark.parametrize("engine", ENGINES)
def test_program_gives_the_recorded_answer(program, engine, tmp_path):
    assert our_answer(program, engine, tmp_path) == recorded(program)


@needs_souffle
@each_program
def test_the_record_is_what_souffle_says(program):
    assert souffle_answer(program.read_text(encoding="utf-8")) == recorded(program)


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_program_gives_the_recorded_answer(seed, tmp_path):
    program = generate(seed)
    expected = json.loads(GENERATED.read_text())[digest(program)]
    assert digest(our_answer(program, "duckdb", tmp_path)) == expected, program


@needs_souffle
@pytest.mark.parametrize("seed", range(60, 66))
@pytest.mark.parametrize("engine", ENGINES)
def test_generated_program_agrees_with_souffle(seed, engine, tmp_path):
    program = generate(seed)
    assert our_answer(program, engine, tmp_path) == souffle_answer(program), program


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("copies", [1, 20], ids=["as literals", "in bulk"])
def test_awkward_text_survives(engine, copies):
    given = [(text, n) for text in [*AWKWARD, "\0"] for n in range(copies)]
    program = """
        .decl t(s: symbol, n: number) .input t
        out(cat(s, s), n, strlen(s), count : { t(other, 0), other < s }) :- t(s, n).
    """
    order = sorted({text.encode() for text, _ in given})
    expected = [(s + s, n, len(s.encode()), order.index(s.encode())) for s, n in given]
    assert rows(program, engine, inputs={"t": given + given}) == sorted(expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_lone_empty_text_is_a_row(engine):
    program = ".decl t(s: symbol) .input t\nout(s) :- t(s)."
    assert rows(program, engine, inputs={"t": [("",)]}) == [("",)]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "program",
    [
        "n(0). n(2). q(6 / x) :- n(x).",
        "n(0). n(2). q(x) :- n(x), 6 % x > 7.",
        "n(0). q(s) :- s = sum 6 / x : n(x).",
        "n(0). q(y) :- n(x), y = range(0, 6 / x).",
        'w("x"). q(to_number(w)) :- w(w).',
        'q(substr("é", 0, 1)).',
    ],
)
def test_a_term_without_a_value_is_an_error(program, engine):
    assert isinstance(failure(program, engine), DatalogError)


def test_a_guard_in_another_atom_prevents_a_division_by_zero():
    assert rows("n(0). n(2). safe(2). q(x) :- n(x), safe(x), 6 / x > 1.") == [(2,)]


BEYOND = {
    "records": (".type P = [a: number, b: number] .decl q(p: P) .output q q([1, 2]).", ("[1, 2]",)),
    "data types": (".type T = A {x: number} .decl q(t: T) .output q q($A(1)).", ("$A(1)",)),
    "unsigned": (".decl q(x: unsigned) .output q q(3).", (3,)),
    "unsigned literal": (".decl q(x: number) .output q q(to_number(3u)).", (3,)),
    "eqrel": (".decl q(a: number, b: number) eqrel .output q q(1, 1).", (1, 1)),
    "component": (".comp C { .decl q(x: number) .output q q(1). } .init c = C", (1,)),
    "choice": (".decl q(x: number) choice-domain x .output q q(1).", (1,)),
    "subsumption": (".decl q(x: number) .output q q(1). q(2). q(x) <= q(y) :- x < y.", (2,)),
    "ord": ('.decl q(x: number) .output q q(1) :- ord("a") >= 0.', (1,)),
    "backreference": ('q(1) :- match("(a)\\\\1", "aa").', (1,)),
    "lookahead": ('p("(?=a)a"). q(1) :- p(p), match(p, "a").', (1,)),
    "float range": ("q(x) :- x = range(0.5, 1.0).", (0.5,)),
    "hexadecimal text": ('q(to_number("0x1f")).', (31,)),
}


@pytest.mark.parametrize("feature", BEYOND)
def test_the_embedded_engine_refuses_what_it_cannot_match(feature):
    error = failure(BEYOND[feature][0])
    assert "Soufflé is needed" in str(error)
    assert error.place


@needs_souffle
@pytest.mark.parametrize("feature", BEYOND)
def test_souffle_runs_the_rest_of_its_language(feature):
    program, row = BEYOND[feature]
    assert rows(program, "souffle") == [row]


@needs_souffle
def test_auto_answers_a_program_on_which_souffle_itself_fails():
    program = (
        "e(1, 2). e(2, 3). q(x, n) :- e(a, _), x = a + 1, n = count : { e(b, c), e(c, d), b < x }."
    )
    assert rows(program, "auto") == [(2, 1), (3, 1)]


def test_brackets_in_text_and_comments_are_no_records():
    assert not isinstance(failure('q("[") /* $ */ :- oops'), NeedsSouffle)


def test_without_souffle_auto_is_the_embedded_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose_engine("auto") == "duckdb"
    with pytest.raises(DatalogError, match="not on PATH"):
        choose_engine("souffle")
    with pytest.raises(DatalogError, match="Unknown engine"):
        choose_engine("prolog")


def test_a_souffle_with_32_bit_numbers_is_never_used(monkeypatch, tmp_path):
    narrow = tmp_path / "souffle"
    narrow.write_text("#!/bin/sh\necho 'Version: 2.5'\necho 'Word size: 32 bits'\n")
    narrow.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert rows("q(n) :- n = 2147483647 + 1.", "auto") == [(2147483648,)]
    with pytest.raises(DatalogError, match="64 bits"):
        choose_engine("souffle")
