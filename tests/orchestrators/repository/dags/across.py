from datetime import datetime

from airflow import DAG
from common.compat import Asset, EmptyOperator, ExternalTaskSensor, TriggerDagRunOperator

START = datetime(2024, 1, 1)
STOCK = Asset("s3://depot/stock")

with DAG("producer", start_date=START, schedule="@daily"):
    made = EmptyOperator(task_id="make", outlets=[STOCK])
    made >> TriggerDagRunOperator(task_id="kick", trigger_dag_id="triggered")

with DAG("triggered", start_date=START, schedule=None):
    EmptyOperator(task_id="first") >> EmptyOperator(task_id="second")

with DAG("consumer", start_date=START, schedule=[STOCK]):
    EmptyOperator(task_id="use")

with DAG("sensing", start_date=START, schedule="@daily"):
    ExternalTaskSensor(task_id="one", external_dag_id="triggered", external_task_id="first")
    ExternalTaskSensor(task_id="all", external_dag_id="triggered")
