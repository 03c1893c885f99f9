from konstruct import Project
from support import write

DAGS = """from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.providers.postgres.operators.postgres import PostgresOperator
from outside import gate

def pair(table):
    return (
        PostgresOperator(task_id="write", sql=f"CREATE TABLE {table} AS SELECT a FROM src"),
        PostgresOperator(task_id="read", sql=f"CREATE TABLE {table}_2 AS SELECT a FROM {table}"),
    )

with DAG("apart"):
    pair("apart")
with DAG("backwards"):
    write, read = pair("backwards")
    read >> write
with DAG("ordered"):
    write, read = pair("ordered")
    write >> EmptyOperator(task_id="between") >> read
    read >> PostgresOperator(task_id="tidy", sql="DROP TABLE ordered")
with DAG("another"):
    PostgresOperator(task_id="read", sql="CREATE TABLE another AS SELECT a FROM ordered")
with DAG("unsure"):
    write, read = pair("unsure")
    write >> gate.override(task_id="gate")() >> read
"""


def test_only_a_reader_that_does_not_wait_is_found(tmp_path):
    verdict = Project(write(tmp_path, {"dags.py": DAGS})).check(only="task-order")
    message = "{0}.read reads {0}, and nothing makes it wait for {0}.write, which writes it"
    assert [(f.message, f.file, f.line) for f in verdict.findings] == [
        (message.format(dag), "dags.py", 9) for dag in ("apart", "backwards")
    ]
    assert "`gate` is ordered like a task" in str(verdict.to_dict())
