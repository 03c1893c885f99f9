"""Queries over the library, on the repository in crm/."""

import pytest
from datalog.helpers import failure, only_table, proofs, rows
from datalog.oracle import ENGINES, needs_souffle
from konstruct import Project
from konstruct.datalog.adhoc import Limits, job, run
from konstruct.datalog.library import library_with_places

ADDRESS, RECIPIENT = "mart.contacts.address", "mart.mailing.recipient"
REACHED = [(ADDRESS,), (RECIPIENT,)]
each_engine = pytest.mark.parametrize("engine", ENGINES)

# Each says "what users.email flows to", with the name reaching `flows` in another way.
WAYS_TO_NAME = [
    'q(c) :- flows("{}", c).',
    'q(c) :- flows(s, c), s = "{}".',
    'q(c) :- flows(s, c), t = s, "{}" = t.',
    'secret("{}"). q(c) :- secret(s), flows(s, c).',
    '.decl secret(s: symbol) secret("{}"). q(c) :- secret(s), flows(s, c).',
    'a("{}", 1). b(x) :- a(x, _). q(c) :- b(s), flows(s, c).',
    'secret(s) :- s = "{}". q(c) :- secret(s), flows(t, c), t = s.',
    '.decl reach(s: symbol, c: symbol) reach(s, c) :- flows(s, c). q(c) :- reach("{}", c).',
    'q(c) :- column(c, _, _), 1 = count : {{ flows("{}", c) }}.',
]


@pytest.mark.parametrize("template", WAYS_TO_NAME)
def test_a_short_name_resolves_and_a_misspelt_one_is_an_error(store, template):
    assert rows(template.format("Users.Email"), store=store) == REACHED
    error = failure(template.format("users.emial"), store=store)
    assert "users.email" in error.cause
    assert error.place.text[error.place.column - 1 :].startswith('"users.emial"')


def test_a_name_must_be_unambiguous_and_of_the_right_kind(store):
    assert "orders.id" in failure('q(c) :- flows("id", c).', store=store).cause
    assert failure('q(c) :- flows("raw.users", c).', store=store).place
    assert rows('q(n) :- column(_, "volume", n).', store=store) == [("letters",)]


def test_a_label_stored_beside_names_stays_text(store):
    program = """
        origin(c, s) :- flows(s, c).
        origin(c, "none") :- column(c, "volume", _), !flows(_, c).
        q(c) :- origin(c, "none")."""
    assert rows(program, store=store) == [("mart.volume.letters",)]


def test_names_in_an_input_file_resolve(store, tmp_path):
    (tmp_path / "secret.facts").write_text("users.email\nusers.gone\n")
    program = ".decl secret(s: {}) .input secret\nq(c) :- secret(s), flows(s, c)."

    answer = run(program.format("symbol"), store, "duckdb", fact_folder=tmp_path)
    assert only_table(answer).rows == REACHED
    assert "secret.facts:2" in answer.notes[0]
    assert "secret.facts:2" in str(
        failure(program.format("Column"), store=store, fact_folder=tmp_path)
    )


def test_a_word_that_no_row_has_gets_a_note(store):
    (note,) = run('q(c) :- column(c, _, "adress").', store, "duckdb").notes
    assert "Did you mean `address`?" in note
    assert run('q(c) :- column(c, _, "address").', store, "duckdb").notes == []


def test_hiding_a_relation_leaves_the_library_rules_that_use_it_intact(store):
    program = '.decl hop(n: number) hop(1). q(c) :- hop(1), flows("users.email", c).'
    assert rows(program, store=store) == REACHED


BOUND = [
    'q(c) :- R(c, "recipient").',
    'q(a, b) :- column(a, "users", _), R(a, b), R(b, "recipient").',
    'q(c) :- column(c, "mailing", _), !R("users.email", c).',
    "q(c) :- column(c, _, _), !R(c, _).",
    "q(c, n) :- column(c, _, _), n = count : R(_, c).",
    'q(n) :- n = count : { column(a, "orders", _), R(a, b) }.',
    'q("users.id"). q(b) :- q(a), (R(a, b); R(b, a)).',
    'q("users.id"). q(b) :- q(a), edge(a, b, _), !R(b, "recipient").',
    'p(c) :- R("users.email", c). q(a, b) :- column(a, _, _), !p(a), R(a, b).',
]


@each_engine
@pytest.mark.parametrize("closure", ["flows", "affects"])
@pytest.mark.parametrize("template", BOUND)
def test_a_bound_closure_equals_the_whole_one(store, engine, closure, template, monkeypatch):
    program = template.replace("R(", f"{closure}(")
    seeded = rows(program, engine, store)
    monkeypatch.setattr(job, "seed_closures", lambda program: program)
    assert seeded == rows(program, "duckdb", store)
    assert seeded


@pytest.mark.parametrize("body", ['flows("t0.c0", c)', 'flows(c, "t1.c0")', 'affects("t0.c0", c)'])
def test_a_bound_closure_fits_where_the_whole_one_does_not(body, long_chain):
    limits = Limits(megabytes=60)
    assert rows(f"q(c) :- {body}.", store=long_chain, limits=limits)
    whole = f"q(n) :- n = count : {body.partition('(')[0]}(_, _)."
    assert "memory limit" in str(failure(whole, store=long_chain, limits=limits))


@pytest.fixture(scope="module")
def long_chain():
    """Fully connected layers, whose closure is far larger than their edges."""
    names = [f"c{i}" for i in range(40)]
    mixed = ", ".join(
        f"{a} + {b} AS {a}" for a, b in zip(names, names[1:] + names[:1], strict=True)
    )
    sql = "".join(f"CREATE VIEW t{i + 1} AS SELECT {mixed} FROM t{i};" for i in range(50))
    return Project.from_sql(sql)._store


@each_engine
@pytest.mark.parametrize("body", ['flows("users.email", c)', 'flows(c, "recipient")'])
def test_a_flow_is_proved_hop_by_hop_from_source_to_target(store, engine, body):
    found = proofs(f"q(c) :- {body}.", engine, store)
    assert [line.strip() for line in max(found.values(), key=len)[2:]] == [
        "users.email is computed into contacts.address  (contacts.sql:5)",
        "contacts.address is renamed into mailing.recipient  (mailing.sql:3)",
    ]


@each_engine
def test_an_effect_on_rows_is_proved_down_to_a_count(store, engine):
    (lines,) = proofs('q() :- affects("users.country", "letters").', engine, store).values()
    assert [line.strip() for line in lines[2:]] == [
        "users.country decides rows of contacts, in its WHERE  (contacts.sql:7)",
        "mailing takes rows from contacts  (mailing.sql:5)",
        "volume takes rows from mailing  (mailing.sql:9)",
        "volume has the column letters  (mailing.sql:9)",
    ]


@pytest.mark.parametrize(
    "relation",
    [
        "relation(a, b)",
        "column(a, b, c)",
        "reads(a, b)",
        "writes(a, b)",
        "edge(a, b, c)",
        "reading(a, b, c)",
        "condition(a, b, c)",
        "grain(a, b, c)",
        "influence(a, b, c, d)",
        "value_edge(a, b, c, d, e, f)",
    ],
)
def test_every_row_of_a_stable_relation_has_a_file_and_line(store, relation):
    program = f"q({relation.partition('(')[2]} :- {relation}."
    table = only_table(run(program, store, "duckdb", proofs=None))
    assert table.rows
    for proof in table.proofs.values():
        (fact,) = proof.because
        assert fact.file.endswith(".sql") and fact.line, fact.text


@needs_souffle
def test_the_rest_of_souffles_language_can_use_the_library(store):
    program = """.type Pair = [c: Column, n: number]
        .decl q(p: Pair) .output q
        q([c, 1]) :- flows("{}", c)."""
    expected = [(f'["{column}", 1]',) for (column,) in REACHED]
    assert rows(program.format("users.email"), "souffle", store) == expected
    assert "users.email" in str(failure(program.format("users.emial"), "souffle", store))


def test_an_aggregate_over_a_derived_relation_counts_each_row_once():
    # Two fields of one column give two rows of `value_edge`, and one of `edge`.
    sql = "CREATE VIEW v AS SELECT t.s.a + t.s.b AS c FROM t"
    store = Project.from_sql(sql, dialect="duckdb")._store
    program = "q(count : value_edge(_, _, _, _, _, _), count : edge(_, _, _))."
    assert rows(program, store=store) == [(2, 1)]
    assert rows(".output edge", store=store) == [("t.s", "v.c", "modify")]


def test_project_gives_a_data_frame(crm):
    frame = Project(crm).datalog("q(c, n) :- column(c, _, _), n = count : flows(_, c), n > 1.")
    assert frame.to_dict("list") == {"c": [RECIPIENT], "n": [2]}
    assert frame["n"].dtype == "int64"


def test_an_answer_over_a_build_with_gaps_says_so():
    project = Project.from_sql("CREATE VIEW v AS SELECT a FROM t; CREATE VIEW w AS SELECT FROM (;")
    with pytest.warns(UserWarning, match="Rows may be missing"):
        project.datalog('q(c) :- flows("t.a", c).')


def test_every_stable_relation_has_words_and_a_place_for_proofs():
    relations = library_with_places().relations
    stable = {name for name, each in relations.items() if "public" in each.tags}
    worded = {name for name in stable if "says" in getattr(relations.get(f"{name}_at"), "tags", ())}
    # The closures are proved hop by hop.
    assert stable - worded == {"affects", "flows"}
