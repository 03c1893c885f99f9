"""Checks that a repository writes in Datalog."""

import re

import pytest
from konstruct import KonstructError, Project
from support import write


def findings(project, folder, program):
    verdict = project.check(write(folder, {"mine.dl": program}) / "mine.dl")
    return [(each.message, each.file, each.line) for each in verdict.findings]


def test_a_finding_is_placed_at_the_last_thing_that_a_query_does(shop, tmp_path):
    program = 'leak(c) :- flows("stg_customers.email", c), column(c, r, _), relation(r, "view").'
    assert findings(shop, tmp_path, program) == [
        ('leak("ad_audience.email_hash")', "reports/ad_audience.sql", 2)
    ]


def test_a_check_words_and_places_its_own_findings(shop, tmp_path):
    program = """
        /** @says `model` has a `kind` test */
        .decl tested(model: Relation, kind: symbol, file: File, line: number)
        tested(r, kind, file, line) :- data_test(_, kind, c, file, line), column(c, r, "revenue").
    """
    assert findings(shop, tmp_path, program) == [
        ("orders has a not_null test", "models/schema.yml", 19)
    ]


def test_with_no_output_every_rule_is_checked_and_not_just_the_last(shop, tmp_path):
    program = """
        first(r) :- relation(r, "view"), contains("audience", r).
        last(r) :- relation(r, "temp").
    """
    assert findings(shop, tmp_path, program) == [
        ('first("ad_audience")', "reports/ad_audience.sql", 1)
    ]


def test_a_word_that_is_simply_absent_passes(shop, tmp_path):
    assert findings(shop, tmp_path, 'bad(r) :- condition(r, "FULL JOIN ON", _).') == []


def test_a_list_of_names_may_have_blank_lines_and_spaces(shop, tmp_path):
    write(tmp_path, {"listed.facts": "orders \r\n\r\n  \r\nraw_orders\r\n"})
    program = '.decl listed(r: Relation) .input listed\nbad(r) :- listed(r), !relation(r, "model").'
    assert [message for message, _, _ in findings(shop, tmp_path, program)] == ['bad("raw_orders")']


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ('bad(c) :- flows("customers.emial", c).', "Did you mean customers.email?"),
        ('bad(c) :- tag(c, "PII").', "Did you mean `pii`?"),
        ('bad(c) :- data_test(_, "uniqe", c, _, _).', "Did you mean `unique`?"),
        ("bad(r) :- flow(r, _).", "Did you mean `flows`"),
        (".decl bad(r: Relation) .output bad\nbadd(r) :- relation(r, _).", "Did you mean `bad`?"),
        (".decl bad(r: Relation) .output bad", "could never fail"),
        ('ok("orders"). okk("customers").\nbad(r) :- ok(r), feeds(r, r).', "Did you mean `ok`?"),
        (
            ".decl listed(r: symbol) .input listed\nbad(r) :- listed(r), feeds(r, _).",
            "listed.facts:2",
        ),
        ("// Nothing yet.", "has no rule"),
    ],
)
def test_a_slip_is_an_error_and_never_a_pass(shop, tmp_path, program, message):
    write(tmp_path, {"listed.facts": "orders\ncustommers\n"})
    with pytest.raises(KonstructError, match=re.escape(message)):
        findings(shop, tmp_path, program)


def test_only_a_gap_that_could_hide_a_row_makes_a_check_inconclusive(tmp_path):
    programs = {
        "below": 'bad(c) :- flows("people.email", c).',
        "between": 'bad() :- flows("users.email", "export.contact").',
        "above": 'bad(c) :- affects(c, "export.contact"), column(c, "sales", _).',
        "anywhere": "bad(r) :- feeds(r, r).",
        "no_such_tag": 'bad(r) :- tag(r, "retired").',
        "elsewhere": 'bad(c) :- flows("totals.amount", c).',
        "elsewhere_above": 'bad(c) :- flows(c, "totals.amount"), column(c, "users", _).',
        "declared": 'bad(r) :- relation(r, "snapshot").',
    }
    files = {
        "tables.sql": "create table people as select email from users;\n"
        "create table export as select contact from middle;\n"
        "create table totals as select sum(amount) as amount from sales;",
        "middle.sql": "create table middle as select email as contact from people where (((;",
    } | {f"checks/{name}.dl": program for name, program in programs.items()}
    project = Project(write(tmp_path, files), engine="duckdb")
    verdict = project.check()
    assert verdict.passed
    assert {check.name for check in verdict.checks if check.status != "passed"} == {
        "below",
        "between",
        "above",
        "anywhere",
        "no_such_tag",
    }
    assert not project.check(only="below", strict=True).passed
    assert project.check(only="elsewhere", strict=True).passed


def test_sql_in_memory_is_checked_without_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"checks/broken.dl": "oops", "konstruct-baseline.json": "x"}))
    project = Project.from_sql("select a.x from a left join b on a.x = b.x where b.y = 1")
    assert [f.line for f in project.check(only="nullified-outer-join").findings] == [1]
    assert project.check().checks == []
