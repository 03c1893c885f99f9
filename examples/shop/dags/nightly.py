"""Build the dbt project, then rank its customers."""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("nightly", schedule="@daily"):
    seed = BashOperator(task_id="seed", bash_command="dbt seed")
    build_marts = BashOperator(task_id="build_marts", bash_command="dbt run --select +marts")
    rank_customers = SQLExecuteQueryOperator(
        task_id="rank_customers",
        conn_id="shop",
        sql="sql/customer_tiers.sql",
        params={"gold_from": 50},
    )

    seed >> build_marts >> rank_customers
