"""Loaders that are known from a warehouse, or from a dbt source's `loader:`."""

import duckdb
import pytest
from konstruct.extract.files.workspace import Workspace
from konstruct.extract.loaders.tools.fivetran.lineage import read_lineage
from konstruct.extract.repository import read_repository
from konstruct.extract.settings import Settings
from support import write

# A table, its columns besides `id`, and the loader that they show.
MARKED = [
    ("a.t", "_fivetran_synced", "fivetran"),
    ("b.t", "_airbyte_raw_id _airbyte_meta", "airbyte"),
    ("c.t", "_dlt_id", "dlt"),
    ("d.t", "_sdc_batched_at", "stitch"),
    ("d._sdc_rejected", "reason", "stitch"),
    ("e.t", "_sdc_batched_at _sdc_sync_started_at", "meltano"),
    ("f.t", "_sdc_batched_at", "singer"),
    ("g.t", "_sling_loaded_at", "sling"),
    ("h.awsdms_status", "task_name", "dms"),
    ("h.t", "task_name", None),
    ("i.t", "__hevo__ingested_at", "hevo"),
    ("j.t", "datastream_metadata", "datastream"),
    ("k.t", "_SNOWFLAKE_INSERTED_AT", "openflow"),
    ("l.t", "MTLN_CDC_LAST_CHANGE_TYPE", "matillion"),
    ("m.t", "_rivery_run_id", "rivery"),
    ("n.t", "_polytomic_deleted_at", "polytomic"),
    ("o.t", "_PEERDB_SYNCED_AT", "peerdb"),
    ("p.tracks", "anonymous_id received_at sent_at", "segment"),
    ("q.tracks", "anonymous_id received_at sent_at context_request_ip", "rudderstack"),
    ("r.events", "collector_tstamp derived_tstamp", "snowplow"),
    ("s.mail", "received_at sent_at", None),
]
STATED = {
    "Portable": "portable",
    "SuperMetrics": "supermetrics",
    "Windsor.ai": "windsor",
    "Azure Data Factory": "adf",
    "ADF": "adf",
    "Lakeflow Connect": "lakeflow",
    "AWS-DMS (prod)": "dms",
    "Hevo Data": "hevo",
    "by hand": None,
    "segmentation job": None,
}
OTHERS = """
CREATE SCHEMA census; CREATE TABLE census.sync_log (sync_id INT);
CREATE SCHEMA hightouch_audit;
CREATE TABLE hightouch_audit.sync_runs AS SELECT 'audience' AS model_name, 'hunter2' AS error;
CREATE SCHEMA airbyte_internal; CREATE TABLE airbyte_internal.b_raw__stream_t (_airbyte_data JSON);
CREATE SCHEMA sf; CREATE TABLE sf.account (billing_city TEXT, _fivetran_synced DATE);
CREATE SCHEMA fivetran_metadata; USE fivetran_metadata;
CREATE TABLE table_lineage AS
    FROM (VALUES (1, 11), (2, 12)) t(source_table_id, destination_table_id);
CREATE TABLE column_lineage AS
    FROM (VALUES (5, 15, 1), (5, 15, 2)) t(source_column_id, destination_column_id, created_at);
CREATE TABLE {connection} AS
    SELECT 'c1' AS {connection}_id, 'sales' AS {connection}_name, 'salesforce' AS connector_type_id;
CREATE TABLE source_schema{old} AS SELECT 3 AS id, 'org' AS name;
CREATE TABLE source_table{old} AS
    FROM (VALUES (1, 'Account', 3, 'c1'), (2, 'Away', 3, 'c1'))
    t(id, name, schema_id, {connection}_id);
CREATE TABLE source_column{old} AS SELECT 5 AS id, 'BillingCity' AS name, 1 AS table_id;
CREATE TABLE destination_schema{old} AS SELECT 13 AS id, 'sf' AS name;
CREATE TABLE destination_table{old} AS
    FROM (VALUES (11, 'account', 13), (12, 'away', 13)) t(id, name, schema_id);
CREATE TABLE destination_column{old} AS SELECT 15 AS id, 'billing_city' AS name, 11 AS table_id;
"""
EXPOSURE = """
exposures:
  - name: to_mailer
    type: application
    url: https://app.getcensus.com/syncs/1
    owner: {name: Marketing}
    depends_on: ["ref('leads')"]
"""


def make(root, connection="connection", old=""):
    sources = "".join(
        f"  - {{name: s{at}, loader: '{loader}', tables: [{{name: u}}]}}\n"
        for at, loader in enumerate([*STATED, "Hightouch"])
    )
    tables = [name for name, _, _ in MARKED] + ["sf.account"]
    files = {
        "dbt_project.yml": "name: p\nprofile: p\n",
        "profiles.yml": "p: {target: t, outputs: {t: {type: duckdb, path: wh.duckdb}}}",
        "models/sources.yml": f"sources:\n{sources}{EXPOSURE}",
        "models/audience.sql": "select id, _fivetran_synced from wh.a.t",
        "models/leads.sql": "select id from wh.a.t",
        "reads.sql": "".join(f"select count(*) from wh.{name};\n" for name in tables),
    }
    with duckdb.connect(write(root, files) / "wh.duckdb") as warehouse:
        for name, columns, _ in MARKED:
            warehouse.sql(f"CREATE SCHEMA IF NOT EXISTS {name.split('.')[0]}")
            warehouse.sql(f"CREATE TABLE {name} (id INT, {columns.replace(' ', ' INT, ')} INT)")
        warehouse.sql(OTHERS.format(connection=connection, old=old))
    return root


@pytest.fixture(scope="module")
def marked(load, tmp_path_factory):
    return load(make(tmp_path_factory.mktemp("marks")))


def tasks_of(built, table):
    return {task for task, loaded in built.rows("runs") if loaded == table}


@pytest.mark.parametrize(("table", "_", "tool"), MARKED)
def test_marks_give_a_sync_task(marked, table, _, tool):
    schema = table.split(".")[0]
    assert tasks_of(marked, f"wh.{table}") == ({f"{tool}.{schema}"} if tool else set())


@pytest.mark.parametrize(("at", "tool"), list(enumerate(STATED.values())))
def test_a_source_names_its_loader(marked, at, tool):
    assert tasks_of(marked, f"wh.s{at}.u") == ({f"{tool}.s{at}"} if tool else set())


def test_a_model_that_passes_a_mark_on_is_not_loaded(marked):
    assert not tasks_of(marked, "wh.main.audience")


def test_census_and_hightouch_read_the_warehouse_and_write_only_their_logs(marked):
    reads = {row for row in marked.rows("task_reads") if row[0].endswith(".sync")}
    assert reads == {
        ("census.sync", "wh.main.leads"),
        ("hightouch.sync", "wh.main.audience"),
        ("hightouch.sync", f"wh.s{len(STATED)}.u"),
    }
    assert marked.tables("census.sync") == {"wh.census.sync_log"}
    assert marked.tables("hightouch.sync") == {"wh.hightouch_audit.sync_runs"}
    assert "hightouch.sync" in {node.id for node in marked.project.impact("audience.id").nodes}
    assert "hightouch.sync" not in {node.id for node in marked.project.trace("audience.id").nodes}
    assert b"hunter2" not in marked.outputs()


def test_a_final_table_of_airbyte_comes_from_its_raw_table(marked):
    assert marked.columns("wh.b.t") == {"id": "wh.airbyte_internal.b_raw__stream_t._airbyte_data"}


def test_fivetran_lineage_tables_link_columns(marked):
    assert marked.tables("fivetran.sales") == {"wh.sf.account"}
    assert marked.columns("wh.sf.account") == {
        "billing_city": "fivetran:sales.org.account.billingcity"
    }


def test_fivetran_lineage_tables_under_their_old_names(tmp_path):
    root = make(tmp_path, "connector", "_metadata")
    (warehouse,) = read_repository(Workspace(root), Settings(), {}).warehouses
    (sync,) = read_lineage(warehouse.records)
    found = {str(s.destination): (str(s.source), s.record.fields) for s in sync.streams}
    assert sync.name == "sales"
    assert found["sf.account"] == ("org.account", {"billing_city": '"source"."billingcity"'})
