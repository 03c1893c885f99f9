"""Each folder of cases/ is a project for the check of its name.

A comment such as `-- error: words` marks each line that must have a finding or a doubt with those
words. Any other line is a near miss, and must have none.
"""

import re
import shutil
from pathlib import Path

import duckdb
import pytest
from konstruct import Project
from konstruct.checks import catalog
from support import ROOT

CASES = Path(__file__).with_name("cases")
NAMES = sorted(folder.name for folder in CASES.iterdir())
MARK = re.compile(r"(?:--|#) (error|warning|inconclusive): (.*)")


@pytest.fixture(scope="module")
def verdict_of(tmp_path_factory):
    root, verdicts = shutil.copytree(CASES, tmp_path_factory.mktemp("checks") / "cases"), {}

    def verdict(name, engine="duckdb"):
        if (name, engine) not in verdicts:
            verdicts[name, engine] = Project(root / name, engine=engine).check(only=name)
        return verdicts[name, engine]

    return verdict


def marks(folder):
    return {
        (path.relative_to(folder).as_posix(), number, mark[1]): mark[2]
        for path in folder.rglob("*.*")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (mark := MARK.search(line))
    }


@pytest.mark.parametrize("name", NAMES)
def test_the_marked_lines_are_reported_and_no_others(verdict_of, name):
    verdict, expected = verdict_of(name), marks(CASES / name)
    reported = [((f.file, f.line, f.level), f.message) for f in verdict.findings]
    reported += [((d.file, d.line, "inconclusive"), d.message) for d in verdict.inconclusive]
    assert sorted(place for place, _ in reported) == sorted(expected)
    assert [(p, message) for p, message in reported if expected[p] not in message] == []
    assert not verdict.passed
    for finding in verdict.findings:
        assert finding.proof
        assert all(step.file and step.line for step in finding.proof)


@pytest.mark.skipif(not shutil.which("souffle"), reason="Soufflé is not on PATH")
@pytest.mark.parametrize("name", NAMES)
def test_both_engines_give_the_same_verdict(verdict_of, name):
    assert verdict_of(name, "souffle") == verdict_of(name)


def test_fan_out_is_reported_where_the_data_shows_it(verdict_of):
    """Every view's column `amount` should add up to the amount of all orders, which is 30."""
    database = duckdb.connect()
    for script in ("tables", "inflated", "harmless"):
        database.execute((CASES / f"fan-out/{script}.sql").read_text())
    database.execute("""
        insert into customers values (1, 'Ada', 'NO');
        insert into orders values (1, 1, 'paid', 10), (2, 1, 'paid', 20);
        insert into items values (1, 1, 'tea', 1, 5), (1, 2, 'jam', 1, 5), (2, 1, 'tea', 4, 5);
        insert into notes values (1, 'a'), (1, 'b'), (2, 'c');
    """)
    views = database.execute(
        "select view_name from duckdb_views() where not internal and sql ilike '%) as amount%'"
    ).fetchall()
    totals = {
        view: database.execute(f"select sum(amount) from {view}").fetchone() for (view,) in views
    }
    reported = {finding.row["relation"] for finding in verdict_of("fan-out").findings}
    assert len(totals) > 12
    assert {view for view, total in totals.items() if total != (30,)} == reported & totals.keys()


def test_a_leak_is_proved_hop_by_hop(verdict_of):
    (leak,) = (f for f in verdict_of("sensitive-flow").findings if "leaks.lowered" in f.message)
    assert [(step.text, step.file, step.line) for step in leak.proof] == [
        ("users.email is marked sensitive", "models/schema.yml", 8),
        ("users.email is copied into people.email", "models/people.sql", 2),
        ("people.email is computed into leaks.lowered", "models/public/leaks.sql", 2),
    ]


def test_an_inflated_total_is_traced_to_the_join_in_another_model(verdict_of):
    (total,) = (f for f in verdict_of("fan-out").findings if "two_models_later" in f.message)
    assert [(step.text, step.line) for step in total.proof][1:] == [
        ("two_models_later takes rows from renamed_lines", 34),
        ("renamed_lines takes rows from order_lines", 26),
        ("rows of orders meet rows of items, by JOIN ON i.order_id = o.id", 23),
        ("items has a row for each line, which the join does not match on", 3),
    ]


@pytest.mark.parametrize("check", catalog.shipped().values(), ids=lambda check: check.name)
def test_a_shipped_check_has_its_header_and_its_documentation(check):
    assert check.header["name"] == check.name
    assert check.header["question"].endswith("?")
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    assert [word for word in (check.name, *check.keys) if f"`{word}`" not in manual] == []


def test_the_causes_that_checks_name_are_those_that_extractors_record():
    extractors = "".join(path.read_text() for path in ROOT.glob("extract/**/*.py"))
    titles = re.findall(r'Cause\(\s*"([^"]+)"', extractors)
    rules = "".join(path.read_text() for path in ROOT.glob("[qr]u*/checks/*.dl"))
    named = re.findall(r'(?:about_columns\(|cause !?= |warning\([^()"]*)"([^"]+)"', rules)
    assert len(named) > 5
    assert set(named) <= set(titles)


def test_an_unproved_join_names_the_columns_that_need_a_unique_test(verdict_of):
    (total,) = (f for f in verdict_of("fan-out").findings if "unknown_key" in f.message)
    assert "notes is not known to be unique in order_id," in total.proof[-1].text
