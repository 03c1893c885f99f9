"""Real dbt is the oracle: it builds the project before and after."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from changes.repositories import commit, edit
from changes.shop import SHOP, replaced
from konstruct import Project

DBT = shutil.which("dbt")
pytestmark = pytest.mark.skipif(DBT is None, reason="dbt, with dbt-duckdb, is not on PATH")

# dbt's own DuckDB writes out each table, so that no other version has to open its file.
DUMP = """
{% macro dump() %}{% for result in results if result.node.resource_type in ('model', 'seed') %}
copy {{ result.node.relation_name }} to 'target/{{ result.node.name }}.json';
{% endfor %}{% endmacro %}"""
FILES = SHOP | {
    "dbt_project.yml": SHOP["dbt_project.yml"] + 'on-run-end: ["{{ dump() }}"]\n',
    "macros/dump.sql": DUMP,
    "models/tiers.sql": "select id, id % 2 as tier from {{ ref('stg_customers') }}",
    "models/tier_sizes.sql": "select count(*) as n from {{ ref('tiers') }}",
    "models/names.sql": "select name from {{ ref('stg_customers') }}",
}


def dbt_build(root, *arguments):
    """Return the rows of each table that dbt built."""
    shutil.rmtree(root / "target", ignore_errors=True)
    environment = os.environ | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}
    command = [DBT, "build", "--full-refresh", "--no-version-check", *arguments]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
    results = json.loads((root / "target/run_results.json").read_text())["results"]
    names = [
        r["unique_id"].split(".")[2] for r in results if r["unique_id"][:4] in ("mode", "seed")
    ]
    lines = {name: Path(root, f"target/{name}.json").read_text().splitlines() for name in names}
    return {
        name: sorted(json.dumps(json.loads(line), sort_keys=True) for line in rows)
        for name, rows in lines.items()
    }


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("dbt")
    commit(root, FILES)
    return root, dbt_build(root)


def test_the_selection_is_exactly_the_models_whose_data_changed(built, tmp_path):
    root, before = shutil.copytree(built[0], tmp_path / "selected"), built[1]
    files = replaced(
        ("macros/money.sql", "100", "10"),
        ("models/stg_customers.sql", "lower(", "upper("),
        ("models/tiers.sql", "}}", "}} where id > 1"),
        ("models/statuses.sql", "select distinct status", "select distinct s.status"),
        ("models/statuses.sql", "}}", "}} as s"),
        files=FILES,
    )
    select = Project(edit(root, files)).diff().select
    selected = dbt_build(root, "--select", select)
    after = dbt_build(edit(shutil.copytree(built[0], tmp_path / "whole"), files))
    changed = {name: rows for name, rows in after.items() if rows != before[name]}
    assert {"tier_sizes", "spending", "contacts"} < changed.keys()
    assert {"names", "statuses"} < after.keys() - changed.keys()
    assert selected == changed


def test_a_renamed_project_still_builds_and_gives_the_same_data(built, tmp_path):
    root, before = shutil.copytree(built[0], tmp_path / "renamed"), built[1]
    shutil.rmtree(root / "target")
    project = Project(root)
    for column, name in (("stg_orders.amount", "usd"), ("stg_orders.order_id", "order_key")):
        assert project.rename(column, name, write=True).obstacles == []
    after = dbt_build(root)
    assert json.loads(after.pop("stg_orders")[0]).keys() == {
        "order_key",
        "customer",
        "usd",
        "status",
    }
    assert after == {name: rows for name, rows in before.items() if name != "stg_orders"}
