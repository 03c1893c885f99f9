"""Real dbt is the oracle: it builds tests/dbt/shop, which uses most of what dbt offers."""

import json
import os
import shutil
import subprocess
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from konstruct import Project

DBT = shutil.which("dbt")
pytestmark = pytest.mark.skipif(DBT is None, reason="dbt, with dbt-duckdb, is not on PATH")

SHOP = Path(__file__).parent / "shop"
SOURCE = (
    "create schema if not exists landing; create table if not exists landing.contact"
    "(id integer, full_name varchar, email varchar, is_test boolean, joined_on date)"
)
# A hook makes the source table, so that only dbt's own DuckDB writes the database.
HOOK = f'\non-run-start: ["{SOURCE}"]\n'
# Starting dbt and writing its log cost more than its work, so both commands share a quiet process.
RUN_DBT = """
import gc, shutil
gc.disable()
from dbt.cli.main import dbtRunner

def dbt(command):
    quiet = "--no-version-check --log-level error --log-level-file none"
    done = dbtRunner().invoke(f"{command} --exclude resource_type:test {quiet}".split())
    assert done.success, done.exception

dbt("build")
shutil.copy("target/manifest.json", "target/first.json")
dbt("docs generate")
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The shop as dbt leaves it, and the manifests of its first and of a later run."""
    root = Path(shutil.copytree(SHOP, tmp_path_factory.mktemp("dbt") / "shop"))
    with (root / "project/dbt_project.yml").open("a") as file:
        file.write(HOOK)
    shutil.copytree(root / "money", root / "project/dbt_packages/money")
    environment = os.environ | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}
    command = [Path(DBT).resolve().with_name("python3"), "-c", RUN_DBT]
    subprocess.run(command, cwd=root / "project", env=environment, check=True)
    manifests = (root / f"project/target/{name}.json" for name in ("first", "manifest"))
    return root, *(json.loads(file.read_text()) for file in manifests)


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """The shop as it is cloned."""
    return Project(shutil.copytree(SHOP, tmp_path_factory.mktemp("clone") / "shop"))


def edges(project):
    return set(map(tuple, project.edges().values))


def name_of(node):
    return f"{node['database']}.{node['schema']}.{node['alias']}"


def as_plain_sql(manifests):
    """Write dbt's own SQL as a script, in which an ephemeral model is a view."""
    nodes = manifests[-1]["nodes"]
    statements = [
        "create table store.landing.contact" + SOURCE.partition("contact")[2],
        *(
            f"create table store.analytics.{seed.stem} ("
            + ", ".join(f"{name} text" for name in seed.read_text().split()[0].split(","))
            + ")"
            for seed in (SHOP / "project/seeds").iterdir()
        ),
    ]
    for id in TopologicalSorter(manifests[-1]["parent_map"]).static_order():
        node = nodes.get(id)
        if not id.startswith("model.") or node["language"] != "sql":
            continue
        texts = [m["nodes"][id].get("compiled_code") for m in manifests]
        for at, sql in enumerate(dict.fromkeys(filter(None, texts))):
            for inlined in reversed(node["extra_ctes"]):
                parent = nodes[inlined["id"]]
                # The CTE stays, unread: dbt's text is changed as little as it can be.
                sql = sql.replace(inlined["sql"], f" unread_{parent['name']} as (select 1)")
                sql = sql.replace(f"__dbt__cte__{parent['name']}", name_of(parent))
            is_later = at and node["config"]["materialized"] == "incremental"
            verb = "insert into {} by name" if is_later else "create or replace view {} as"
            statements.append(f"{verb.format(name_of(node))} {sql}\n")
    return ";\n".join(statements)


def test_our_rendering_has_the_lineage_of_dbts_own_sql(built, ours):
    _, first, later = built
    expected = edges(Project.from_sql(as_plain_sql([first, later]), dialect="duckdb"))
    found = {edge for edge in edges(ours) if not edge[2].endswith("_history")}
    assert len(expected) > 60
    assert found == expected


def test_our_relations_and_columns_are_those_that_dbt_built(built, ours):
    catalog = json.loads((built[0] / "project/target/catalog.json").read_text())
    expected = {
        "{database}.{schema}.{name}".format(**entry["metadata"]): set(entry["columns"])
        for entry in (*catalog["nodes"].values(), *catalog["sources"].values())
    }
    found = ours.table("column").groupby("relation").name.agg(set).to_dict()
    del expected["store.analytics.scores"]  # Python
    for ephemeral in ("recent_orders", "priced_orders"):
        del found[f"store.staging_zone.{ephemeral}"]
    assert found == expected


def test_our_dependencies_are_dbts(built, ours):
    manifest = built[2]
    names = {id: name_of(node) for id, node in manifest["nodes"].items()}
    names |= dict.fromkeys(manifest["sources"], "store.landing.contact")
    names |= dict.fromkeys(manifest["exposures"], "exposure.weekly_sales")
    expected = {
        (names[id], names[parent])
        for id, parents in manifest["parent_map"].items()
        for parent in parents
        if not id.startswith("test.")
    }
    found = ours.table("depends_on")
    assert set(zip(found.relation, found.upstream, strict=True)) == expected


def test_a_real_manifest_is_current_and_gives_the_same_lineage(built, ours):
    project = Project(built[0])
    models = project.table("dbt_model").set_index("model")
    assert set(models.stale) == {""}
    assert models.sql["store.marts_zone.channel_totals"] == "compiled"
    assert models.sql["store.staging_zone.priced_orders"] == "compiled"
    assert edges(project) == edges(ours)


def test_a_real_manifest_alone_gives_the_same_lineage(built, ours, tmp_path):
    (alone := tmp_path / "alone").mkdir()
    for name in ("manifest.json", "catalog.json"):
        shutil.copy(built[0] / "project/target" / name, alone)
    assert edges(Project(alone)) == edges(ours)
