"""What is inferred, and what is said of a wrong program."""

import pytest
from datalog.helpers import failure, no_build, only_table, rows
from datalog.oracle import ENGINES
from konstruct.datalog.adhoc import run

# A program with `»` before the character that the caret must point at, and a part of the message.
MISTAKES = [
    ("q(x) :- n(x)»", "ends with `.`"),
    ("q(x) :- n(x) »n(x).", "Expected `,` or `.`"),
    ("q(x) :- n(x»", "ends too soon"),
    ("q(x) :- n(x), x = »'a'.", "double quotes"),
    ('q(x) :- n(x), x = »"a.', "no closing quote"),
    ("q(x) :- n(x), x =»= 1.", "Write `=`"),
    ("q(x) :- n(x) »and n(x).", "Write `,`"),
    ("q(x) :- n(x), »not n(x).", "Write `!`"),
    ("q(»count) :- n(count).", "keyword"),
    ("q(y) :- n(x), y = »upper(x).", "not a functor"),
    ("q(x) :- flows(»users.email, x).", "double quotes"),
    ("».ouput n", "Did you mean `.output`"),
    ('»#include "a.dl"', "no preprocessor"),
    ('q(»"\\d").', "Unknown escape"),
    ("q(x) :- »n(x, 1).", "takes 1 argument, not 2"),
    ("q(x) :- »edge(x, _).", "`edge(source, target, kind)` takes 3 arguments, not 2"),
    ("q(x) :- »flow(x, _).", "Did you mean `flows`"),
    ("q(x) :- n(x). .output »qq", "Unknown relation `qq`"),
    (".decl q(x: »Colum)\n.output q", "Did you mean `Column`?"),
    (".decl q(x: »string)\n.output q", "Text is `symbol`"),
    (".decl q(x: number)\n.decl »q(x: number)", "already declared"),
    ('q(1) :- n(»"a").', "is a symbol, but `column1` of `n` is a number"),
    ("q(x) :- n(x), column(»x, _, _).", "`x` is a number, but `id` of `column` is a Column"),
    (
        "q(r) :- relation(r, _), flows(»r, _).",
        "`r` is a Relation, but `source` of `flows` is a Column",
    ),
    ("q(strlen(»x)) :- n(x).", "`to_string` converts it"),
    ("q(m) :- m = mean »x : n(x).", "float"),
    ('q(»substr("a", 1)).', "takes 3 arguments, not 2"),
    ('q(1).\nq(»"a").', "Type error"),
    ("q(»9223372036854775808).", "64-bit"),
    ("q(»y) :- n(x).", "Unbound variable `y`"),
    ("q(x) :- n(x), !n(»y).", "Unbound variable `y`"),
    ("q(x) :- n(»x + 1).", "Unbound variable `x`"),
    ("q(x) :- n(x); n(»x * 2).", "Unbound variable `x`"),
    ("q(»alice).", 'write "alice" in double quotes'),
    ("q(x, c) :- c = count : n(»x).", "bind it with an atom outside the aggregate"),
    ("q(»_) :- n(_).", "`_` has no value"),
    ("p(x) :- n(x), !»q(x).\nq(x) :- p(x).", "Negation in a cycle: p → q → p"),
    ("q(c) :- n(c), c = count : »q(_).", "Aggregation in a cycle"),
    ("»q(x) :- q(x), n(x).", "can never hold a row"),
    ('»tag("a", "b").', "is a library relation"),
    ('q(a) :- edge(a, _, »"coppy").', "one of copy, modify"),
    ('q(a) :- edge(a, _, k), k != »"coppy".', "one of copy, modify"),
    ('q(1) :- match(»"*_id", "a").', "not a regular expression"),
    ("q(c) :- c = »count : { n(1); n(2) }.", "cannot hold `;`"),
    ('.include »"absent.dl"', "Cannot read"),
    (".type »A = A\nq(1).", "defined by itself"),
]


@pytest.mark.parametrize(("marked", "cause"), MISTAKES)
def test_a_mistake_is_named_and_pointed_at(marked, cause):
    before = f"n(1).\n{marked}".partition("»")[0]
    program = f"n(1).\n{marked}".replace("»", "")
    line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1

    heading, source, carets = str(failure(program)).split("\n")

    assert heading.startswith(f"<query>:{line}:{column}: ")
    assert cause in heading
    assert source == "  " + program.split("\n")[line - 1]
    assert carets.index("^") == column + 1


@pytest.mark.parametrize("program", ["", "// nothing", "q(" + "-(" * 3000 + "x" + ")" * 3001 + "."])
def test_an_empty_or_bottomless_program_gets_a_short_message(program):
    assert len(str(failure(program))) < 200


@pytest.mark.parametrize("engine", ENGINES)
def test_declarations_are_inferred_through_recursion(engine):
    program = """
        far(to, cost + 0.5, cat(route, to)) :- far(from, cost, route), road(from, to).
        far("a", 0, "a").
        road("a", "b").
    """
    table = only_table(run(program, no_build, engine))
    assert table.columns == ["to", "column2", "column3"]
    assert table.kinds == ["symbol", "float", "symbol"]
    assert table.rows == [("a", 0.0, "a"), ("b", 0.5, "ab")]


def test_outputs_replace_the_last_rule():
    answer = run("a(1). b(x) :- a(x). c(x) :- a(x). .output b, a", no_build, "duckdb")
    assert list(answer.tables) == ["b", "a"]


@pytest.mark.parametrize(
    "program",
    [
        ".decl edge(a: number, b: number, c: number) edge(1, 2, 3). q(a) :- edge(a, _, _).",
        "edge(1, 2). q(a) :- edge(a, _).",
        "result(1). q(a) :- result(a).",
        ".type Column <: number\n.decl q(c: Column) q(1).",
    ],
)
def test_a_programs_own_names_hide_the_librarys(program):
    assert rows(program) == [(1,)]


def test_includes_are_relative_to_their_file_and_may_be_read_once(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a.dl").write_text('.once\n.include "b.dl"\n.decl a(x: number)\na(1).')
    (tmp_path / "parts/b.dl").write_text('.once\n.include "a.dl"\nb(x + 1) :- a(x).')
    main = tmp_path / "main.dl"
    main.write_bytes(
        b'\xef\xbb\xbf.include "../rules/library.dl"\r\n.include "parts/a.dl"\r\n'
        b'.include "parts/a.dl"\r\nq(x) :- b(x). // done'
    )
    assert rows(main) == [(2,)]


def test_a_file_that_includes_itself_is_refused(tmp_path):
    (tmp_path / "a.dl").write_text('.include "a.dl"')
    assert "includes itself" in str(failure(tmp_path / "a.dl"))


def test_thousands_of_facts_and_rules_run():
    facts = " ".join(f"n({i})." for i in range(3000))
    alternatives = "; ".join(f"x = {i * 20}" for i in range(120))
    assert rows(f"{facts} q(x) :- n(x), ({alternatives}).") == [(i * 20,) for i in range(120)]
