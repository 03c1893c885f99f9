import dagster as dg
from dagster import AssetSelection
from dagster_dbt import build_dbt_asset_selection
from dagster_duckdb import DuckDBResource

from . import assets, jobs, loaded

SELECTIONS = {
    "everything": None,
    "by_group": AssetSelection.groups("ingest", "staging"),
    "below": AssetSelection.assets(assets.top_buyers).downstream(),
    "just_above": AssetSelection.assets("mailing").upstream(depth=1, include_self=False),
    "mixed": (AssetSelection.key_prefixes("dbt") & AssetSelection.groups("marts"))
    | (AssetSelection.groups("exports") - AssetSelection.assets(["exports", "a"])),
    "by_tag": AssetSelection.tag("tier", "gold"),
    "listed": [assets.people, assets.doubled],
    "stars": ["*top_buyers", "left+"],
    "worded": '+key:"top_buyers" and not group:ingest',
    "of_dbt": build_dbt_asset_selection([assets.depot], dbt_select="tag:nightly"),
}
asset_jobs = {name: dg.define_asset_job(name, chosen) for name, chosen in SELECTIONS.items()}


@dg.schedule(cron_schedule="0 0 * * *", job=jobs.nested)
def midnight():
    return {}


@dg.sensor(jobs=[jobs.fanned, asset_jobs["below"]])
def on_file():
    yield dg.RunRequest(job_name="fanned")


defs = dg.Definitions(
    assets=[
        *dg.load_assets_from_modules([assets]),
        *dg.load_assets_from_package_module(loaded, key_prefix="met", group_name="weather"),
    ],
    jobs=[jobs.nested, jobs.fanned, *asset_jobs.values()],
    schedules=[midnight, dg.ScheduleDefinition(job=asset_jobs["mixed"], cron_schedule="@daily")],
    sensors=[on_file],
    resources={"database": DuckDBResource(database="depot.duckdb")},
)
