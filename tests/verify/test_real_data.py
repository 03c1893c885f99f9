"""`verify` on a dbt project whose warehouse is a DuckDB file."""

import json
import shutil

import duckdb
import pytest
from konstruct import Project
from konstruct.verify.bench import CannotRun
from konstruct.verify.duckdb_bench import Sandbox
from support import konstruct, write

DATA = """
    CREATE TABLE customers AS SELECT range AS id, 'Private' || range AS name, 'nick' AS nickname,
        {'city': 'Oslo', 'tags': ['a', 'b']} AS home FROM range(5000);
    CREATE TABLE payments AS SELECT range AS id, 4999 - range % 7 AS customer, range * 10 AS cents
        FROM range(40);
    CREATE MACRO in_euros(cents) AS cents / 100;
"""
MODELS = {
    "paid": "{{ config(materialized='ephemeral') }}"
    "SELECT customer, in_euros(cents) AS amount FROM {{ source('raw', 'payments') }}",
    "spending": """SELECT coalesce(c.nickname, c.name) AS called, c.home.city, sum(amount) AS total
        FROM {{ source('raw', 'customers') }} c JOIN {{ ref('paid') }} p ON p.customer = c.id
        GROUP BY c.id, 1, 2""",
    "names": "SELECT coalesce(nickname, name) AS called FROM {{ source('raw', 'customers') }}",
    "failing": "SELECT error(name) AS never FROM {{ source('raw', 'customers') }}",
    "unloaded": "SELECT id FROM {{ source('raw', 'refunds') }}",
}
FORBIDDEN = {
    "deletes": "WITH gone AS (DELETE FROM main.payments RETURNING id) SELECT id FROM gone",
    "drops": "SELECT id FROM main.payments; DROP TABLE main.payments",
    "attaches": "ATTACH 'ROOT/new.duckdb' AS other; SELECT id FROM main.payments",
    "exports": "COPY (SELECT id FROM main.payments) TO 'ROOT/new.csv'",
    "reads": "SELECT content FROM read_text('ROOT/profiles.yml')",
}
PROPERTIES = """
sources: [{name: raw, schema: main, tables: [{name: customers}, {name: payments}, {name: refunds}]}]
models: [{name: names, config: {tags: [people]}, columns: [{name: called, tests: [unique]}]}]
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    with duckdb.connect(root / "shop.duckdb") as connection:
        connection.execute(DATA)
    models = MODELS | {name: sql.replace("ROOT", str(root)) for name, sql in FORBIDDEN.items()}
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop",
        "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
        "models/properties.yml": PROPERTIES,
    }
    return write(root, files | {f"models/{name}.sql": sql for name, sql in models.items()})


@pytest.fixture(scope="module")
def run(root):
    before = (root / "shop.duckdb").read_bytes()
    done = konstruct(root, "verify", "--json")
    assert (root / "shop.duckdb").read_bytes() == before
    return done


def by_name(entries):
    return {entry["model"].rpartition(".")[2]: entry for entry in entries}


def test_every_edge_is_confirmed_on_a_sample_whose_keys_match(run):
    found = json.loads(run.stdout)
    assert by_name(found["models"]).keys() == {"paid", "spending", "names"}
    # 2 into paid; 4 values, 2 joins and 4 groups into spending; 2 into names.
    counts = [found[key] for key in ("claimed", "confirmed", "not_exercised", "unexplained")]
    assert counts == [14, 14, 0, 0]


def test_a_key_that_the_data_breaks_is_a_finding(run):
    names = by_name(json.loads(run.stdout)["models"])["names"]
    assert names["keys"] == [{"columns": ["shop.main.names.called"], "holds": False}]
    assert run.returncode == 1


def test_a_model_that_would_write_attach_or_read_a_file_is_refused(root, run):
    skipped = by_name(json.loads(run.stdout)["skipped"])
    assert skipped.keys() == {*FORBIDDEN, "failing", "unloaded"}
    assert "does not have shop.main.refunds" in skipped["unloaded"]["reason"]
    assert list(root.glob("new.*")) == []


@pytest.mark.parametrize(
    "sql",
    [
        "FROM read_text('ROOT/profiles.yml')",
        "COPY (SELECT 1) TO 'ROOT/new.csv'",
        "ATTACH 'ROOT/new.duckdb'",
        "DELETE FROM shop.payments",
        "SET enable_external_access = true",
    ],
)
def test_the_sandbox_refuses_them_too(root, sql):
    with pytest.raises(CannotRun):
        Sandbox(5, {"shop": root / "shop.duckdb"}).run(sql.replace("ROOT", str(root)))
    assert list(root.glob("new.*")) == []


def test_no_data_value_is_written(root, run):
    report, record = (
        (root / "konstruct-out" / n).read_text() for n in ("VERIFY.md", "verify.json")
    )
    assert "failing: it fails on the rows" in report
    for text in (report, record, run.stdout, run.stderr):
        assert "Private" not in text
        assert "Oslo" not in text


def test_explain_marks_each_step(root, run):
    printed = konstruct(root, "explain", "spending.total").stdout
    assert "  spending.total = SUM(paid.amount)  verified\n" in printed
    assert printed.count("  verified\n") == 2
    assert "Tested on real data." in printed


def test_a_result_lasts_while_formulas_and_conditions_do(root, run, tmp_path):
    copy = shutil.copytree(root, tmp_path / "copy")
    project = Project(copy)

    def marks():
        return [step.verified for step in project.explain("spending.total").steps]

    relaid = "-- Who spent what.\n" + MODELS["spending"].replace(" p ON p.", "\n AS x ON x.")
    write(copy, {"models/spending.sql": relaid})
    assert marks() == ["real", "real"]
    write(copy, {"models/paid.sql": MODELS["paid"].replace("in_euros(cents)", "cents / 10")})
    assert marks() == ["real", None]
    found = project.verify(synthetic=True, select="paid+ tag:people")
    assert by_name(found.to_dict()["models"]).keys() == {"paid", "spending", "names"}
    assert marks() == ["real", "synthetic"]
    write(copy, {"models/spending.sql": MODELS["spending"] + " HAVING count(*) > 1"})
    assert marks() == [None, "synthetic"]
