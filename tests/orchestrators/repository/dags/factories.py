from datetime import datetime

from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from common import settings
from common.compat import EmptyOperator, TaskGroup
from common.operators import Rebuild
from common.settings import Layer, Step

STEPS = [Step("a"), Step("b", after=["a"]), Step("c", ["a", "b"])]


class TeamDag(DAG):
    def __init__(self, name, **kwargs):
        super().__init__(f"team_{name}", start_date=datetime(2024, 1, 1), schedule=None, **kwargs)


def make_dag(region, tables, paused=False):
    with TeamDag(region) as dag:
        previous = None
        for table in tables:
            current = Rebuild(table=table, schema=f"{settings.SCHEMA}_{region}")
            if previous:
                previous >> current
            previous = current
        if not paused:
            previous >> EmptyOperator(task_id="announce")
    return dag


for region, options in settings.REGIONS.items():
    globals()[region] = make_dag(region, **options)

with TeamDag("layers"):
    for layer in Layer:
        with TaskGroup(layer.value):
            tasks = {
                step.name: SQLExecuteQueryOperator(
                    task_id=step.task_id,
                    conn_id="depot",
                    sql="sql/copy.sql",
                    params={"layer": layer, "table": step.name},
                )
                for step in STEPS
            }
            for step in STEPS:
                [tasks[name] for name in step.after] >> tasks[step.name]
