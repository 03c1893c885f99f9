from datetime import datetime

from airflow.decorators import dag, task, task_group
from common.compat import BashOperator, PythonOperator


@task
def shared(value=None):
    return value


@dag(start_date=datetime(2024, 1, 1), schedule=None)
def flow():
    @task(multiple_outputs=True)
    def extract():
        return {"rows": [1, 2], "day": "today"}

    @task(task_id="renamed")
    def transform(rows, options):
        return rows

    @task.branch
    def choose():
        return "shared"

    @task_group
    def publish(rows):
        shared(shared(rows))

    @task_group(group_id="checks")
    def check():
        return shared.override(task_id="last")(shared())

    @task_group
    def each(row):
        shared(row)

    data = extract()
    rows = transform(data["rows"], options={"day": [data["day"]]})
    choose() >> [shared(), shared(), shared.override(task_id="other")(rows)]
    publish(rows) >> publish(data)
    rows >> check()
    each.expand(row=rows)
    mapped = transform.override(task_id="mapped").partial(options=None).expand(rows=rows)
    classic = PythonOperator(task_id="classic", python_callable=print, op_args=[mapped])
    BashOperator.partial(task_id="echo").expand(bash_command=classic.output)


flow()
