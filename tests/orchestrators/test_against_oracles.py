"""Our graphs equal those of Airflow, Dagster and dbt, whose answers `oracle.py` has recorded."""

from collections import defaultdict

import pytest
from orchestrators import oracle


def graphs(project, tool):
    """Return `{dag: {task: its upstream tasks in that DAG}}`."""
    dags = project.table("dag")
    found = {id: {} for id in dags[dags.tool == tool].id}
    for task in project.tasks():
        if task.dag in found:
            prefix = f"{task.dag}."
            upstream = [id.removeprefix(prefix) for id in task.follows if id.startswith(prefix)]
            found[task.dag][task.name.removeprefix(prefix)] = upstream
    return found


@pytest.mark.parametrize("name", oracle.NAMES)
def test_recorded_answer_is_the_tools_own(name, tmp_path):
    if not oracle.interpreter(name):
        pytest.skip(f"{name.upper()}_PYTHON is not set")
    assert oracle.ask(name, tmp_path) == oracle.recorded(name)


def test_dags_equal_those_of_airflow_3(depot):
    ours = graphs(depot, "airflow")
    del ours["selecting"]
    assert ours == oracle.recorded("airflow3")


def test_dags_equal_those_of_airflow_2(depot):
    dags = depot.table("dag")
    shared = set(dags[dags.file.str.startswith("dags/")].id)
    ours = {id: graph for id, graph in graphs(depot, "airflow").items() if id in shared}
    assert ours == oracle.recorded("airflow2")


def test_assets_equal_those_of_dagster(depot):
    ours = {
        task.name.removeprefix("assets."): [id.removeprefix("assets.") for id in task.follows]
        for task in depot.tasks()
        if task.dag == "assets"
    }
    assert ours == oracle.recorded("dagster")["assets"]


def test_jobs_equal_those_of_dagster(depot):
    theirs, selected = oracle.recorded("dagster"), defaultdict(list)
    for job, task in depot.table("job_asset").values:
        selected[job].append(task.removeprefix("assets."))
    assert selected == theirs["asset_jobs"]
    assert graphs(depot, "dagster") == theirs["op_jobs"] | {job: {} for job in selected}


def test_schedules_and_sensors_equal_those_of_dagster(depot):
    jobs, started, crons = graphs(depot, "dagster"), defaultdict(list), {}
    for job, kind, name in depot.table("started_by").values:
        if kind == "cron":
            crons[job] = name
        elif job in jobs:
            started[name].append(job)
    theirs = oracle.recorded("dagster")
    assert (started, crons) == (theirs["starters"], theirs["crons"])


def test_selections_equal_those_of_dbt_ls(depot):
    runs, theirs = {task.name: task.runs for task in depot.tasks()}, oracle.recorded("dbt")
    ours = {
        words: sorted(id.rpartition(".")[2] for id in runs[f"selecting.{at}"])
        for at, words in enumerate(theirs)
    }
    assert ours == theirs


def test_triggers_sensors_and_assets_order_tasks_across_dags(depot):
    tasks = {task.name: task for task in depot.tasks()}
    assert tasks["triggered.first"].follows == ["producer.kick"]
    assert tasks["consumer.use"].follows == ["producer.make"]
    assert tasks["consumer.use"].started_by == ["asset s3://depot/stock"]
    assert tasks["sensing.one"].follows == ["triggered.first"]
    assert tasks["sensing.all"].follows == ["triggered.second"]


def test_nothing_in_the_fixtures_is_left_unfollowed(depot):
    assert depot.gaps() == []
