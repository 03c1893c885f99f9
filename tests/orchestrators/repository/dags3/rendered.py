"""What only the newer oracle has: Cosmos, gusty and `@asset`."""

from datetime import datetime
from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, asset
from cosmos import DbtDag, DbtTaskGroup, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.constants import TestBehavior
from gusty import create_dag

HERE = Path(__file__).resolve().parent
WAREHOUSE = HERE.parent / "warehouse"
DBT = {
    "project_config": ProjectConfig(WAREHOUSE, install_dbt_deps=False),
    "profile_config": ProfileConfig("depot", "dev", WAREHOUSE / "profiles.yml"),
}

whole = DbtDag(dag_id="cosmos_whole", start_date=datetime(2024, 1, 1), **DBT)

with DAG("cosmos_groups"):
    staging = RenderConfig(select=["tag:hourly"], test_behavior=TestBehavior.BUILD)
    marts = RenderConfig(
        select=["path:models/marts"], exclude=["taxes"], test_behavior=TestBehavior.AFTER_ALL
    )
    (
        EmptyOperator(task_id="start")
        >> DbtTaskGroup(group_id="staging", render_config=staging, **DBT)
        >> DbtTaskGroup(group_id="marts", render_config=marts, **DBT)
        >> EmptyOperator(task_id="end")
    )

made_by_gusty = create_dag(str(HERE / "made_by_gusty"))


@asset(schedule="@daily")
def weather():
    return None
