"""`konstruct check`: what it runs, what it prints, how it exits, and the baseline."""

import json

import pytest
from click.testing import CliRunner
from konstruct.cli import konstruct
from support import write

FILTERED = """\
create view {name} as
select c.id from customers c left join orders o on o.customer_id = c.id
where o.note = '100% {{0}}\n::error::[x](y)';
"""
FILES = {
    "sql/a b,c.sql": FILTERED.format(name="paid"),
    "checks/no-views.dl": "/** @level warning */\n.decl view(r: Relation, s: Statement)\n"
    'view(r, s) :- relation(r, "view"), writes(s, r).',
    "checks/no-seeds.dl": '.include "shared/seeds.dl"\nbad(r) :- is_seed(r).',
    "checks/shared/seeds.dl": 'is_seed(r) :- relation(r, "seed").\nunused(r) :- relation(r, _).',
    "konstruct.toml": 'engine = "duckdb"\n[checks]\nnullified-outer-join = true\nfan-out = false\n',
}


def check(folder, *arguments):
    return CliRunner().invoke(konstruct, ["-C", folder, "check", *arguments])


def answer(folder, *arguments):
    return json.loads(check(folder, "--json", *arguments).stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A project that is a folder in its checkout."""
    top = tmp_path_factory.mktemp("checkout")
    (top / ".git").mkdir()
    return write(top / "warehouse", FILES)


def test_it_runs_the_repositorys_files_and_what_is_switched_on(folder):
    found = answer(folder)
    assert [(each["name"], each["status"]) for each in found["checks"]] == [
        ("nullified-outer-join", "failed"),
        ("no-seeds", "passed"),
        ("no-views", "failed"),
    ]
    assert [(f["check"], f["level"], f["file"], f["line"]) for f in found["findings"]] == [
        ("no-views", "warning", "sql/a b,c.sql", 1),
        ("nullified-outer-join", "error", "sql/a b,c.sql", 3),
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--only", "no-seeds"], 0, "Passed: 1 check, 0 findings."),
        (["checks/no-views.dl"], 1, 'sql/a b,c.sql:1: warning: view("paid"'),
        (["--only", "no-views", "--fail-on", "error"], 0, "Passed: 1 check, 1 finding."),
        (["--only", "sensitive-flow"], 0, "no column is marked sensitive"),
        (
            ["--only", "sensitive-flow", "--strict"],
            1,
            "Failed: 1 check, 0 findings, 1 inconclusive",
        ),
        (["--only", "fanout"], 2, "Did you mean 'fan-out'?"),
        (["--only", "grain"], 2, "[[checks.grain]] with `relation` and `columns`"),
        (["fan-out"], 2, "write --only fan-out"),
        (["checks/nothing.dl"], 2, "Cannot read"),
        (["--baseline", "nothing.json"], 2, "nothing.json cannot be read"),
        (["--baseline", "konstruct.toml"], 2, "is not a baseline"),
        (["--list"], 0, "no-seeds"),
    ],
)
def test_exit_status(folder, arguments, status, words):
    result = check(folder, *arguments)
    assert (result.exit_code, words in result.output) == (status, True), result.output


def test_a_proof_repeats_neither_the_message_nor_the_file(folder):
    finding, *proof = check(folder, "--only", "no-views").stdout.split("\n\n")[0].splitlines()
    assert finding.startswith('sql/a b,c.sql:1: warning: view("paid"')
    assert [step for step in proof if "view(" in step or "c.sql:" in step] == []
    assert proof[-1].endswith("  (line 1)")


def test_nothing_to_run_is_said_and_is_an_error_under_strict(tmp_path):
    result = check(tmp_path)
    assert (result.exit_code, "Nothing was checked" in result.stderr) == (0, True)
    assert check(tmp_path, "--strict").exit_code == 2


def test_an_annotation_is_one_line_with_a_path_from_the_top_of_the_checkout(folder):
    result = check(folder, "--only", "nullified-outer-join", "--format", "github")
    annotation, summary = result.stdout.splitlines()
    assert annotation.startswith(
        "::error file=warehouse/sql/a b%2Cc.sql,line=3,title=nullified-outer-join::in paid, the"
    )
    assert "%0AWHERE o.note = '100%25 {0}" in annotation
    assert (result.exit_code, summary) == (1, "Failed: 1 check, 1 finding.")


def test_sarif_has_rules_results_proofs_and_doubts(folder):
    arguments = ["--only", "sensitive-flow", "--only", "nullified-outer-join", "--format", "sarif"]
    log = json.loads(check(folder, *arguments).stdout)
    (run,) = log["runs"]
    (result,) = run["results"]
    assert log["version"] == "2.1.0"
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "warehouse/sql/a%20b%2Cc.sql", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 3},
    }
    join, condition = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert join["location"]["physicalLocation"]["region"] == {"startLine": 2}
    assert "{{0}} ::error::[x] (y)" in condition["location"]["message"]["text"]
    (doubt,) = run["invocations"][0]["toolExecutionNotifications"]
    assert doubt["associatedRule"]["id"] == "sensitive-flow"


def test_a_baseline_accepts_old_findings_wherever_their_lines_move(tmp_path):
    write(tmp_path, FILES)
    assert check(tmp_path, "--update-baseline").exit_code == 0
    path = tmp_path / "konstruct-baseline.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))

    write(tmp_path, {"sql/a b,c.sql": FILTERED.format(name="newer") + FILES["sql/a b,c.sql"]})
    found = answer(tmp_path)
    assert ([f["line"] for f in found["findings"]], found["baselined"]) == ([1, 3], 2)
    assert len(answer(tmp_path, "--only", "no-views", "--no-baseline")["findings"]) == 2

    # An update for one check leaves the entries of the others as they are.
    assert check(tmp_path, "--only", "no-views", "--update-baseline").exit_code == 0
    entries = [entry["check"] for entry in json.loads(path.read_text())["findings"]]
    assert entries == ["no-views", "no-views", "nullified-outer-join"]

    write(tmp_path, {"sql/a b,c.sql": "create table paid as select 1 as id;"})
    result = check(tmp_path)
    assert (result.exit_code, "3 accepted findings went away" in result.stdout) == (0, True)
