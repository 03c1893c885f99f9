"""The same names in Airflow 2 and 3."""

try:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import Asset, Label, TaskGroup, chain, chain_linear, cross_downstream
except ImportError:
    from airflow.datasets import Dataset as Asset
    from airflow.models.baseoperator import chain, chain_linear, cross_downstream
    from airflow.operators.bash import BashOperator
    from airflow.operators.empty import EmptyOperator
    from airflow.operators.python import PythonOperator
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sensors.external_task import ExternalTaskSensor
    from airflow.utils.edgemodifier import Label
    from airflow.utils.task_group import TaskGroup

__all__ = [
    "Asset", "BashOperator", "EmptyOperator", "ExternalTaskSensor", "Label", "PythonOperator",
    "TaskGroup", "TriggerDagRunOperator", "chain", "chain_linear", "cross_downstream",
]  # fmt: skip
