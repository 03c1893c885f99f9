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

FILES = SHOP | {
    "models/tiers.sql": "select id, id % 2 as tier from {{ ref('stg_customers') }}",
    "models/tier_sizes.sql": "select count(*) as n from {{ ref('tiers') }}",
    "models/names.sql": "select name from {{ ref('stg_customers') }}",
}
EDITS = replaced(
    ("macros/money.sql", "100", "10"),
    ("models/stg_customers.sql", "lower(", "upper("),
    ("models/tiers.sql", "}}", "}} where id > 1"),
    ("models/statuses.sql", "select distinct status", "select distinct s.status"),
    ("models/statuses.sql", "}}", "}} as s"),
    files=FILES,
)


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Each table's rows: at first; of the selection after the edits; and of all after a rename."""
    top = tmp_path_factory.mktemp("dbt")
    commit(top / "first", FILES)
    project = Project(edit(shutil.copytree(top / "first", top / "renamed"), EDITS))
    select = project.diff().select
    assert project.rename("stg_orders.order_id", "order_key", write=True).obstacles == []
    edit(top / "edited", FILES | EDITS)
    commands = {"first": ["build"], "edited": ["run", "--select", select], "renamed": ["build"]}
    python, script = Path(DBT).resolve().with_name("python"), Path(__file__).with_name("run_dbt.py")
    environment = os.environ | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}
    done = subprocess.run(
        [python, "-P", script, json.dumps(commands)], cwd=top, env=environment, capture_output=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return json.loads((top / "tables.json").read_text())


def under_old_names(tables):
    old = {"order_key": "order_id"}
    rows = [{old.get(name, name): row[name] for name in row} for row in tables["stg_orders"]]
    return tables | {"stg_orders": rows}


def test_the_selection_is_exactly_the_models_whose_data_changed(builds):
    after = under_old_names(builds["renamed"])
    changed = {name for name, rows in after.items() if rows != builds["first"][name]}
    assert {"tier_sizes", "spending", "contacts"} < changed
    assert {"names", "statuses"} < after.keys() - changed
    assert builds["edited"].keys() == changed


def test_a_renamed_project_still_builds_and_gives_the_same_data(builds):
    assert "order_id" not in builds["renamed"]["stg_orders"][0]
    assert under_old_names(builds["renamed"]) == builds["first"] | builds["edited"]
