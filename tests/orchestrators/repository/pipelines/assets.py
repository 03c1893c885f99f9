from pathlib import Path

import dagster as dg
from dagster_dbt import DagsterDbtTranslator, dbt_assets, get_asset_key_for_model
from dagster_duckdb import DuckDBResource

MANIFEST = Path(__file__).parent.parent / "warehouse" / "target" / "manifest.json"


class Translator(DagsterDbtTranslator):
    def get_asset_key(self, dbt_resource_props):
        key = super().get_asset_key(dbt_resource_props)
        return key if dbt_resource_props["resource_type"] == "source" else key.with_prefix("dbt")

    def get_group_name(self, dbt_resource_props):
        return dbt_resource_props["fqn"][1] if len(dbt_resource_props["fqn"]) > 2 else "other"


@dbt_assets(manifest=MANIFEST, exclude="taxes", dagster_dbt_translator=Translator())
def depot(context):
    yield from ()


@dg.asset(key_prefix="landing", group_name="ingest", deps=[dg.AssetKey("outside")])
def people(context: dg.AssetExecutionContext):
    return None


@dg.multi_asset(
    outs={"orders": dg.AssetOut(key_prefix=["app"]), "log": dg.AssetOut(key="order_log")},
    ins={"who": dg.AssetIn(key=["landing", "people"])},
    internal_asset_deps={"orders": {dg.AssetKey(["landing", "people"])}, "log": set()},
    can_subset=True,
    group_name="ingest",
)
def extract(who):
    return None, None


@dg.asset(deps=[get_asset_key_for_model([depot], "revenue")], tags={"tier": "gold"})
def top_buyers(database: DuckDBResource):
    with database.get_connection() as connection:
        connection.execute(
            "CREATE TABLE top_buyers AS SELECT person_id FROM revenue WHERE total > 100"
        )


@dg.asset(name="mailing", ins={"people": dg.AssetIn(key_prefix="landing")})
def send(top_buyers, people):
    return None


@dg.multi_asset(
    specs=[dg.AssetSpec("left", deps=[send]), dg.AssetSpec("right", deps=["left"])], can_subset=True
)
def pair():
    yield from ()


def make_export(name, source):
    @dg.asset(key=["exports", name], deps=[source], group_name="exports")
    def export():
        return None

    return export


exports = [make_export(name, source) for name, source in {"a": "left", "b": top_buyers}.items()]


@dg.op
def double(value):
    return value


@dg.graph_asset
def doubled(order_log):
    return double(double(order_log))
