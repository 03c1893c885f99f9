"""What Dagster's assets and ops run, and one chain through dbt, Airflow and Dagster."""

import pytest
from konstruct import Project
from orchestrators.reading import reasons, sources
from support import example, write

DEFINITIONS = """
import dagster as dg
from dagster_snowflake import SnowflakeResource
from outside import ask

class Warehouse(dg.ConfigurableResource):
    def store(self, table, query):
        import duckdb
        duckdb.connect("shop.duckdb").execute(f"CREATE TABLE {table} AS {query}")

@dg.asset
def perks(warehouse: Warehouse):
    warehouse.store("perks", "SELECT customer_id, tier = 'gold' AS ships_free FROM customer_tiers")

@dg.asset(deps=[perks])
def newsletter():
    ask()

@dg.op
def archive(snowflake: SnowflakeResource):
    with snowflake.get_connection() as connection:
        connection.cursor().execute("CREATE TABLE archive AS SELECT a:b AS b FROM events")

@dg.op(required_resource_keys={"db"})
def by_context(context, start):
    context.resources.db.execute(open(dg.file_relative_path(__file__, "step.sql")).read())

@dg.job
def monthly():
    by_context(archive())

@dg.sensor()
def on_request():
    yield dg.RunRequest(job_name="monthly")

for name in ask():
    dg.asset(name=name)(lambda: None)
"""
INTEGRATIONS = """from dagster_airbyte import load_assets_from_airbyte_instance
from dagster_dbt import DagsterDbtTranslator, dbt_assets
load_assets_from_airbyte_instance(None)
class Translator(DagsterDbtTranslator):
    def get_group_name(self, props):
        return "sold"
    def get_asset_spec(self, manifest, unique_id, project):
        spec = super().get_asset_spec(manifest, unique_id, project)
        kind = self.get_resource_props(manifest, unique_id)["resource_type"]
        key = spec.key.with_prefix([spec.group_name, kind])
        return spec.replace_attributes(key=key).merge_attributes(tags={"a": "b"})
@dbt_assets(manifest="manifest.json", select="stg_orders", dagster_dbt_translator=Translator())
def models(): ...
"""
SLING = """from dagster_sling import DagsterSlingTranslator, sling_assets
class Translator(DagsterSlingTranslator):
    def __init__(self):
        super().__init__(target_prefix="RAW")
STREAMS = {"app.Users": None, "app.old": {"disabled": True}, "app.a": {"object": "crm.b-c"},
    "app.d": {"meta": {"dagster": {"asset_key": "own.key", "deps": "lazy"}}}}
@sling_assets(replication_config={"streams": STREAMS}, dagster_sling_translator=Translator())
def replicate(): ...
"""
PASSING = """from dagster import ResourceParam, job, op
import duckdb
from outside import ask
@op
def stage():
    duckdb.execute("CREATE TABLE staged AS SELECT a FROM src")
    return "staged"
@op
def publish(context, db: ResourceParam[duckdb.DuckDBPyConnection], table):
    db.execute(f"CREATE TABLE published AS SELECT a FROM {table}")
@job
def passing():
    publish(stage())
    for name in ask():
        stage.alias("each")()
"""
COMPONENT = """import dagster as dg
@dg.definitions
def defs():
    return dg.Definitions(assets=[dg.asset(name=NAME)(lambda: None)])
NAME = "lazy"
class Export(dg.Component, dg.Resolvable):
    assets: list[dg.ResolvedAssetSpec]
    @staticmethod
    @dg.template_var
    def folder():
        return lambda name: f"{name}s"
    def build_defs(self, context):
        return dg.Definitions(assets=[dg.multi_asset(specs=self.assets)(lambda: None)])
"""
COMPONENTS = """type: component.Export
attributes:
  assets: [{key: "{{ folder('file') }}/{{ env('REGION', 'eu') }}", deps: [lazy]}]
---
type: dagster_dbt.DbtProjectComponent
attributes:
  project: "{{ project_root }}"
  select: stg_orders
  translation: {key: "{{ node.config.materialized }}/{{ node['name'] }}", key_prefix: yaml}
---
type: dagster_sling.SlingReplicationCollectionComponent
attributes:
  replications: [{path: streams.yml, translation: {key: "sling/{{ stream_definition.name }}"}}]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = example(tmp_path_factory.mktemp("dagster"))
    step = "CREATE TABLE by_context AS SELECT b FROM archive"
    files = {"definitions.py": DEFINITIONS.removeprefix("\n"), "step.sql": step}
    files |= {"passing.py": PASSING, "replicate.py": SLING, "streams.yml": "streams: {a: {}}"}
    files |= {"integrations.py": INTEGRATIONS, "component.py": COMPONENT, "defs.yaml": COMPONENTS}
    return Project(write(root, files))


def test_ops_build_what_their_sql_writes(project):
    tasks, found = {task.name: task for task in project.tasks()}, sources(project)
    assert (tasks["monthly.archive"].runs, found["archive"]) == (["archive"], {"b": "events.a"})
    assert tasks["monthly.by_context"].runs == ["by_context"]
    assert tasks["monthly.archive"].started_by == ["sensor on_request"]


def test_loop_over_unknown_names_counts_once(project):
    assert [line for line, _ in reasons(project, "definitions.py")] == [35, 36]


def test_sling_gives_an_asset_for_each_stream(project):
    assert {t.name: t.follows for t in project.tasks() if t.file == "replicate.py"} == {
        "assets.RAW/app/users": [],
        "assets.RAW/crm/b_c": [],
        "assets.own/key": ["assets.lazy"],
    }


def test_what_an_op_returns_reaches_the_next(project):
    assert sources(project)["published"] == {"a": "staged.a"}


def test_loop_in_a_graph_over_unknown_values_is_a_warning(project):
    assert reasons(project, "passing.py") == [
        (14, "this loop defines tasks for values that are not known, and counts once")
    ]


def test_translator_may_give_the_whole_spec(project):
    (task,) = [task for task in project.tasks() if task.file == "integrations.py"]
    assert (task.name, task.runs) == ("assets.sold/model/stg_orders", ["shop.main.stg_orders"])


def test_assets_that_a_package_loads_are_a_warning(project):
    assert reasons(project, "integrations.py") == [
        (3, "the assets that load_assets_from_airbyte_instance makes are not followed")
    ]


def test_components_and_lazy_definitions_give_assets(project):
    found = {t.name: t.follows for t in project.tasks() if t.file in ("component.py", "defs.yaml")}
    assert found == {
        "assets.lazy": [],
        "assets.files/eu": ["assets.lazy"],
        "assets.yaml/view/stg_orders": [],
        "assets.sling/a": [],
    }
    assert reasons(project, "defs.yaml") == [
        (1, "`REGION` is taken at its default, eu; another value changes the tasks")
    ]


def test_explain_crosses_dagster_airflow_and_dbt(project):
    found = project.explain("perks.ships_free")
    assert found.formula == "customer_tiers.tier = 'gold'"
    assert "WHEN COALESCE(SUM(SUM(raw_order_lines.quantity" in found.composed
    assert [id.rpartition(".")[2] for id in found.sources] == [
        "discount_cents", "quantity", "unit_price_cents",
    ]  # fmt: skip


def test_trace_names_the_task_at_each_step(project):
    nodes = project.trace("perks.ships_free").nodes
    nodes = [node for node in nodes if node.via == "value"]
    assert [node.id for node in nodes if node.kind == "task"] == [
        "assets.perks", "nightly.rank_customers", "nightly.build_marts", "nightly.seed",
    ]  # fmt: skip


def test_impact_names_the_tasks_to_rerun(project):
    nodes = project.impact("orders.revenue").nodes
    assert [node.id for node in nodes if node.kind == "task"] == [
        "nightly.build_marts", "nightly.rank_customers", "assets.perks", "assets.newsletter",
    ]  # fmt: skip
    reached = {node.id.removeprefix("shop.main.") for node in nodes if node.via == "value"}
    assert {"customer_tiers.tier", "perks.ships_free"} <= reached


def test_impact_leaves_out_a_task_that_the_column_does_not_reach(project):
    nodes = project.impact("stg_customers.email").nodes
    assert [node.id for node in nodes if node.kind == "task"] == ["nightly.build_marts"]


def test_asset_that_is_a_dbt_source_fills_it(depot):
    tasks = {task.name: task for task in depot.tasks()}
    assert tasks["assets.landing/people"].runs == ["depot.app.people"]
    assert tasks["assets.top_buyers"].reads == ["depot.main_finance.revenue"]
