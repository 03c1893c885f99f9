"""`konstruct datalog`."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from konstruct.cli import konstruct as main
from konstruct.cli.datalog import datalog

QUERY = 'pii(c) :- flows("users.email", c).'


@pytest.fixture
def konstruct(crm):
    def invoke(*arguments, folder=crm, status=0, stdin=None):
        command = ["-C", str(folder), "datalog", *map(str, arguments)]
        result = CliRunner().invoke(main, command, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return invoke


def test_text_has_short_names_and_the_other_formats_ids(konstruct):
    assert konstruct(QUERY).splitlines()[2:] == [
        "contacts.address",
        "mailing.recipient",
        "",
        "pii: 2 rows",
    ]
    assert (
        konstruct(QUERY, "--format", "csv") == "c\nmart.contacts.address\nmart.mailing.recipient\n"
    )
    assert json.loads(konstruct(QUERY, "--json")) == {
        "pii": [{"c": "mart.contacts.address"}, {"c": "mart.mailing.recipient"}]
    }


def test_a_program_of_its_own_needs_no_build(konstruct, tmp_path):
    (tmp_path / "p.dl").write_text(".decl n(x: number) .input n\nq(x * 2) :- n(x).")
    (tmp_path / "n.facts").write_text("1\n2\n")
    konstruct("-f", tmp_path / "p.dl", "-F", tmp_path, "-D", tmp_path / "out", folder=tmp_path)
    assert (tmp_path / "out/q.csv").read_text() == "2\n4\n"
    assert not (tmp_path / "konstruct-out").exists()


def test_standard_input_and_output(konstruct):
    printed = konstruct("-f", "-", "-D", "-", stdin='q(1, "a").')
    assert printed.splitlines()[1:] == ["q", "column1\tcolumn2", "=" * 15, "1\ta", "=" * 15]


def test_text_stays_text_in_a_terminal_and_a_spreadsheet(konstruct):
    assert "a\\nb\\x07" in konstruct('q("a\\nb\\a").')
    assert not konstruct('q("=1+1").', "--format", "csv").splitlines()[1].startswith("=")


def test_why_in_text_and_json(konstruct):
    text = konstruct(QUERY, "--why", "--proofs", "1")
    assert "(contacts.sql:5)" in text
    assert "the first 1" in text
    steps = json.loads(konstruct(QUERY, "--why", "--json"))["pii"][1]["@why"]
    assert [(step["file"], step["line"]) for step in steps if step["kind"] == "fact"] == [
        ("contacts.sql", 5),
        ("mailing.sql", 3),
    ]


def test_schema_needs_no_build(konstruct, tmp_path):
    assert "flows(source: Column, target: Column)" in konstruct("--schema", folder=tmp_path)
    listed = {each["name"]: each for each in json.loads(konstruct("--schema", "--json"))}
    assert listed["edge"]["stable"]
    assert "filter" in listed["edge"]["meaning"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give one of"),
        (["checks.dl"], "-f checks.dl"),
        (["-f", "absent.dl"], "Cannot read"),
        ([QUERY, "--why", "--format", "csv"], "text or JSON"),
        ([QUERY.replace("email", "emial")], "^^^^^^^^^^^^^"),
        (["n(0). n(x + 1) :- n(x).", "--timeout", "0.2"], "time limit"),
    ],
)
def test_what_cannot_run_exits_with_2(konstruct, arguments, cause):
    assert cause in konstruct(*arguments, status=2)


def test_every_option_is_documented():
    page = (Path(__file__).parents[2] / "docs/datalog.md").read_text(encoding="utf-8")
    for option in (each for each in datalog.params if each.name not in ("program", "late_folder")):
        assert any(re.search(rf"`{flag}[ `]", page) for flag in option.opts), option.name
