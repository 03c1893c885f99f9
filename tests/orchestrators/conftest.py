import pytest
from konstruct import Project
from orchestrators import oracle


@pytest.fixture(scope="session")
def depot(tmp_path_factory):
    """The repository that the oracles are asked about, with a task for each dbt selection."""
    root = oracle.copy(tmp_path_factory.mktemp("depot"))
    (root / "selecting.py").write_text(
        "from airflow import DAG\n"
        "from airflow.operators.bash import BashOperator\n"
        "with DAG('selecting'):\n"
        f"    for at, words in enumerate({list(oracle.recorded('dbt'))!r}):\n"
        "        BashOperator(task_id=f'{at}', bash_command=f'dbt build {words}')\n"
    )
    return Project(root)
