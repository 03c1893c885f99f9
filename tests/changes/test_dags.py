"""Changes to DAGs, and to the SQL inside their tasks."""

from changes.repositories import by_relation, commit, edit
from changes.shop import SHOP, replaced
from konstruct import Project

DAG, RATES, ASSETS = "dags/nightly.py", "dags/rates.py", "assets.py"
FILES = {
    DAG: '''\
from datetime import timedelta
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from rates import RATE

DEFAULTS = {"retries": 1}
with DAG("nightly", schedule="@daily", default_args=DEFAULTS):
    build = BashOperator(task_id="build", bash_command="dbt run --select statuses")
    rank = Sql(task_id="rank", sql=f"""
        create table ranks as select id, points * {RATE} as score from players""")
    tiers = Sql(task_id="tiers", sql="tiers.sql", params={"gold": 50})
    send = BashOperator(task_id="send", bash_command="send --password one")
    wait = BashOperator(task_id="wait", bash_command="true", sla=timedelta(hours=1))
    build >> rank >> tiers
''',
    RATES: "RATE = 2\n",
    "dags/tiers.sql": "create table tiers as select score > {{ params.gold }} as gold from ranks",
}
OTHERS = {
    "dags/models.py": """\
from cosmos import DbtDag, ProjectConfig, RenderConfig
chosen = RenderConfig(select=["statuses"])
DbtDag(dag_id="models", project_config=ProjectConfig("."), render_config=chosen)
""",
    ASSETS: """\
import dagster as dg
@dg.asset
def one(): ...
@dg.asset
def two(): ...
job = dg.define_asset_job("job", selection=["one"])
""",
    "dags/calls.py": """\
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
with DAG("calls"):
    SQLExecuteQueryOperator(task_id="call", sql="call defined_elsewhere(1)")
""",
}


def test_dags_tasks_and_their_sql_are_compared(tmp_path):
    files = SHOP | FILES | OTHERS
    commit(tmp_path, files)
    edited = replaced(
        (RATES, "2", "3"),
        (DAG, '"gold": 50', '"gold": 60'),
        (DAG, "@daily", "@hourly"),
        (DAG, '"retries": 1', '"retries": 2'),
        (DAG, "--select statuses", "--select contacts"),
        (DAG, "password one", "password two"),
        (DAG, 'task_id="wait"', 'task_id="pause"'),
        (DAG, "rank >> tiers", "[rank, tiers]"),
        ("dags/models.py", '"statuses"', '"statuses", "ledger"'),
        (ASSETS, '["one"]', '["one", "two"]'),
        # It has a gap, but only its layout changes.
        ("dags/calls.py", "with DAG", "# Calls.\nwith  DAG"),
        files=files,
    )
    diff = Project(edit(tmp_path, edited)).diff()
    assert by_relation(diff) == {"ranks": {"changed score"}, "tiers": {"changed gold"}}
    hidden = "(not shown)", "(not shown)"
    assert {(s.name, s.setting): (s.was, s.now) for s in diff.settings} == {
        ("nightly", "schedule"): ("@daily", "@hourly"),
        ("nightly", "default_args.retries"): ("1", "2"),
        ("nightly.build", "builds"): ("statuses", "contacts"),
        ("nightly.build", "bash_command"): hidden,
        ("nightly.send", "bash_command"): hidden,
        ("nightly.wait", ""): ("BashOperator", None),
        ("nightly.pause", ""): (None, "BashOperator"),
        ("nightly.tiers", "follows"): ("nightly.rank", "nightly.build"),
        ("models", "builds"): (None, "ledger"),
        ("models", "render_config"): hidden,
        ("job", "materialises"): (None, "assets.two"),
    }
    assert ([task.name for task in diff.tasks], diff.unknown) == (
        ["nightly.rank", "nightly.tiers"],
        [],
    )


def test_history_follows_sql_in_tasks_and_the_constants_that_it_imports(tmp_path):
    files = dict(FILES)
    commit(tmp_path, files, "Start")
    for subject, change in {
        "Raise the rate": (RATES, "2", "3"),
        "Run hourly": (DAG, "@daily", "@hourly"),
        "Raise the bar": (DAG, '"gold": 50', '"gold": 60'),
    }.items():
        files |= replaced(change, files=files)
        commit(tmp_path, files, subject)
    assert [(r.subject, r.now) for r in Project(tmp_path).history("tiers.gold").revisions] == [
        ("Start", "(players.points * 2) > 50"),
        ("Raise the rate", "(players.points * 3) > 50"),
        ("Raise the bar", "(players.points * 3) > 60"),
    ]
