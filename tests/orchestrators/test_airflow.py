"""What Airflow's tasks run."""

import pytest
from konstruct import Project
from orchestrators.reading import reasons, sources
from support import write

SQL = '''
from airflow import DAG
from airflow.decorators import task
from airflow.models import BaseOperator, Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Run
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator
from airflow.providers.google.cloud.operators.bigquery import BigQueryCreateTableOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator
from jinja2 import Environment, FileSystemLoader, Template
from queries import IMPORTED, Tables
from vendor.operators import WarehouseOperator

class Copy(BaseOperator):
    template_fields = ("table",)
    def __init__(self, table, **kwargs):
        super().__init__(**kwargs)
        self.table = table
    def execute(self, context):
        PostgresHook("pg").run(f"CREATE TABLE {self.table} AS SELECT a FROM src")

def by_cursor(table, ds):
    with PostgresHook("pg").get_conn() as connection, connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} (a) SELECT a FROM src WHERE d = %s", [ds])

with DAG("d", template_searchpath="/opt/airflow/include", params={"to": "from_file"},
         default_args={"conn_id": "pg"}, user_defined_macros={"named": lambda n: "by_" + n}):
    Run(task_id="imported", sql=IMPORTED)
    Run(task_id="attribute", sql="CREATE TABLE %s AS SELECT a FROM src" % Tables.TARGET)
    Run(task_id="from_file", sql="copy.sql")
    Run(task_id="own_params", sql="copy.sql", params={"to": "own_params"})
    Run(task_id="listed", sql=["DROP TABLE listed", "CREATE TABLE listed AS SELECT a FROM src"])
    Run(task_id="by_macro", sql="CREATE TABLE {{ named('macro') }} AS SELECT a FROM src")
    Run(task_id="dated", sql="""
        CREATE TABLE dated AS SELECT a FROM src
        WHERE d BETWEEN '{{ macros.ds_add(ds, -7) }}' AND {{ data_interval_end.int_timestamp }}
    """)
    Run(task_id="filtered",
        sql=f"CREATE TABLE filtered AS SELECT a FROM src WHERE n > {Variable.get('n')}")
    WarehouseOperator(task_id="vendor", sql="CREATE TABLE vendor AS SELECT a FROM src")
    Copy(task_id="subclass", table="{{ task.task_id }}")
    PythonOperator(task_id="by_cursor", python_callable=by_cursor, op_kwargs={"table": "by_cursor"})
    BashOperator(task_id="by_psql",
        bash_command='psql -c "CREATE TABLE by_psql AS SELECT a FROM src"')
    BigQueryInsertJobOperator(task_id="by_job", configuration={"query": {
        "query": "{% include 'select.sql' %}",
        "destinationTable": {"tableId": "by_job"},
    }})
    @task
    def by_hook():
        PostgresHook(postgres_conn_id="pg").run("CREATE TABLE by_hook AS SELECT a FROM src")
    by_hook()
    Run.partial(task_id="mapped").expand(
        sql=[f"CREATE TABLE m{n} AS SELECT a FROM src" for n in (1, 2)])
    SnowflakeOperator(task_id="snow", conn_id="x",
        sql="CREATE TABLE snow AS SELECT a:b AS a FROM src")
    Run(task_id="tsql", conn_id="legacy", sql="SELECT TOP 1 [a] INTO tsql FROM src")
    Run(task_id="by_jinja",
        sql=Template("CREATE TABLE by_jinja AS SELECT {{ c|join }} FROM src").render(c=["a"]))
    template = Environment(loader=FileSystemLoader("include")).get_template("copy.sql")
    Run(task_id="by_loader", sql=template.render({"params": {"to": "by_loader"}}))
    BigQueryCreateTableOperator(
        task_id="view", table_id="view", table_resource={"view": {"query": "SELECT a FROM src"}})
    BashOperator(task_id="by_script", bash_command="python /opt/airflow/scripts/load.py")
    BashOperator(task_id="by_bq",
        bash_command="bq query --destination_table=by_bq < /opt/airflow/include/select.sql")
    @task
    def by_client():
        from google.cloud import bigquery
        config = bigquery.QueryJobConfig(write_disposition=bigquery.WriteDisposition.WRITE_APPEND)
        config.destination = bigquery.TableReference.from_string("by_client")
        bigquery.Client().query("SELECT a FROM src", job_config=config).result()
    by_client()
    Run(task_id="routine", sql="SELECT etl.nightly('{{ ds }}')")
'''
ROUTINES = """
CREATE FUNCTION etl.nightly(day date) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO etl.log (a) SELECT a FROM src;
    PERFORM etl.inner_step();
END $$;
ALTER FUNCTION etl.nightly(date) OWNER TO loader;
CREATE FUNCTION etl.inner_step() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM etl.old;
    REFRESH MATERIALIZED VIEW etl.totals;
END $$;
CREATE FUNCTION etl.unused() RETURNS void LANGUAGE sql AS $$ DELETE FROM etl.other $$;
CREATE MATERIALIZED VIEW etl.totals AS SELECT sum(a) AS total FROM etl.log;
"""
UNSURE = """from airflow import DAG
from airflow.providers.postgres.operators.postgres import PostgresOperator as Run
from outside import ask
with DAG("unsure"):
    for table in ask():
        Run(task_id=f"copy_{table}", sql=f"CREATE TABLE copy_of_{table} AS SELECT a FROM src")
    Run(task_id="unknown", sql=ask())
    Run(task_id="missing", sql="missing.sql")
    Run(task_id="undefined", sql="CALL other.nightly()")
    Run(task_id="clause", sql=f"CREATE TABLE clause AS SELECT a FROM src WHERE {ask()}")
    Run(task_id="table", sql=f"TRUNCATE TABLE mart.{ask()}")
    Run(task_id="probe", sql=f"SELECT * FROM {ask()}.etl.log LIMIT 1;")
    Run.partial(task_id="mapped").expand(sql=ask())
    for name in "abc":
        Run(task_id=f"{name}_{ask()}", sql="SELECT 1")
"""
ALCHEMY = """import sqlalchemy as sa
from airflow.decorators import dag, task
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column
class Visit(DeclarativeBase):
    __tablename__, __table_args__ = "visit", {"schema": "web"}
    id = mapped_column(sa.Integer)
    page = sa.Column("url", sa.Text)
@dag
def alchemy():
    @task
    def load(rows=None):
        Session().execute(sa.Table("old", sa.MetaData(schema="web")).delete())
        Session().execute(sa.insert(Visit).values(rows))
        Session().execute(sa.insert(Visit).from_select(["id"], rows))
    load()
alchemy()
"""
DBT = """from airflow import DAG
from airflow.operators.bash import BashOperator as Bash
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Pod
from cosmos.operators import DbtRunLocalOperator
with DAG("dbt", params={"which": "two"}):
    Bash(task_id="state", bash_command="dbt run -s one state:modified+")
    Bash(task_id="result", bash_command="dbt build -s result:error")
    Bash(task_id="fresher", bash_command="dbt build -s source_status:fresher+")
    Bash(task_id="shell",
        bash_command="cd /opt/dbt && dbt deps; dbt --no-use-colors run -t prod -m one")
    Bash(task_id="templated", bash_command="dbt run --select={{ params.which }} --vars '{a: 1}'")
    Bash(task_id="script", bash_command="run.sh")
    Bash(task_id="test", bash_command="dbt test -s one")
    Pod(task_id="pod", cmds=["dbt"], arguments=["run", "--exclude", "one"])
    Pod(task_id="pod_shell", cmds=["bash", "-cx"], arguments=["dbt run -s +two"])
    DbtRunLocalOperator(task_id="cosmos", project_dir="/opt/dbt", select=["one+"])
"""
VARIABLES = """import os
from airflow import DAG
from airflow.models import Variable
from airflow.providers.postgres.operators.postgres import PostgresOperator as Run
SCHEMA = os.getenv("SCHEMA", "Dev").lower()
OWNER, ROWS = os.getenv("OWNER", "nobody"), int(Variable.get("rows", default_var=10))
with DAG("variables", schedule=os.getenv("CRON", "@daily"), default_args={"owner": OWNER}):
    Run(task_id="named", sql=f"CREATE TABLE {SCHEMA}.named AS SELECT a FROM src LIMIT {ROWS}")
    if Variable.get("stage", "test") == "prod":
        Run(task_id="publish", sql="CREATE TABLE published AS SELECT a FROM src")
    Run(task_id="jinja", sql="TRUNCATE {{ var.value.get('area', 'north') }}.by_jinja")
    for table in Variable.get("tables", ["other"], deserialize_json=True):
        Run(task_id=table, sql=f"TRUNCATE {os.environ['MART']}.{table}")
    Run(task_id="stated", sql="TRUNCATE {{ var.value.MART }}.{{ var.json.tables[0] }}_old")
"""
NAMES = """import os
from airflow import DAG
from airflow.decorators import task
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Run
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator as Job
from airflow.providers.mysql.operators.mysql import MySqlOperator
from airflow.providers.snowflake.hooks.snowflake import SnowflakeHook
from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator as Snow
from outside import ask
COPY, PROJECT = "CREATE TABLE copy AS SELECT a FROM stock", os.environ["PROJECT"]
with DAG("names"):
    Snow(task_id="both", sql=COPY, database="D1", schema="S1")
    class Own(Snow):
        def __init__(self, schema, **kwargs):
            super().__init__(schema="s0", **kwargs)
    Own(task_id="subclass", sql=COPY, database="d0", schema="not this")
    Snow(task_id="no_schema", sql=COPY, database="d2")
    Snow(task_id="no_database", sql=COPY, database=ask(), schema="s3")
    Run(task_id="hook_params", conn_id="snowflake", sql=COPY, database="d4",
        hook_params={"schema": "s4"})
    Run(task_id="postgres", conn_id="pg", sql=COPY, database="d5")
    MySqlOperator(task_id="mysql", sql=COPY, database="s6")
    Job(task_id="dataset", configuration={"query": {
        "query": COPY, "defaultDataset": {"projectId": "d-7", "datasetId": "s7"}}})
    Job(task_id="project", project_id="d9", configuration={"query": {
        "query": "CREATE TABLE s9.copy AS SELECT a FROM s9.stock"}})
    @task
    def hook():
        SnowflakeHook(database="d8", schema="s8").run(COPY)
    hook()
    @task
    def client(session):
        from google.cloud import bigquery
        client = bigquery.Client()
        client.load_table_from_uri("gs://a", client.dataset("shop").table("orders"))
        session.query(ask().max("a"))
    client()
    from airflow.providers.google.cloud.hooks.dataproc import DataProcJobBuilder
    from airflow.operators.subdag import SubDagOperator
    DataProcJobBuilder(task_id="builder")
    SubDagOperator(task_id="inner", subdag=(inner := DAG("names.inner")))
    SubDagOperator(task_id="first", dag=inner)
    for id, table in {"open": f"{PROJECT}.shop.orders", "part": f"acme-{PROJECT}.shop.lines",
                      "vague": f"{PROJECT}.{ask()}.lines", "other": "rival.shop.refunds"}.items():
        Job(task_id=id, configuration={"query": {"query": f"SELECT a FROM `{table}`"}})
"""
SYNCS = """from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.providers.airbyte.operators.airbyte import AirbyteTriggerSyncOperator as Airbyte
from fivetran_provider_async.operators import FivetranOperator as Fivetran
with DAG("syncs"):
    Airbyte(task_id="by_id", connection_id="c-1")
    Airbyte(task_id="load_crm", connection_id="c-2")
    Airbyte(task_id="elsewhere", connection_id="c-3")
    Fivetran(task_id="by_name", connector_name="ads", destination_name="warehouse")
    Fivetran(task_id="load_ads", connector_id="odd_words")
    BashOperator(task_id="sling", bash_command="sling run -r /opt/airflow/loaders/desk.yaml")
    BashOperator(task_id="meltano", bash_command="meltano run tap-hr target-postgres")
    BashOperator(task_id="job", bash_command="meltano run nightly")
"""
MELTANO = """plugins:
  extractors: [{name: tap-hr, select: [staff.*]}]
  loaders: [{name: target-postgres, config: {default_target_schema: hr}}]
"""
CONNECTION = """{"connectionId": "c-1", "name": "crm", "sourceId": "s", "destinationId": "d",
  "namespaceDefinition": "custom_format", "namespaceFormat": "crm",
  "configurations": {"streams": [{"name": "leads"}]}}"""
FILES = {
    "dags/syncs.py": SYNCS,
    "loaders/meltano.yml": MELTANO,
    "loaders/crm.json": CONNECTION,
    "loaders/desk.yaml": "source: pg\ntarget: wh\nstreams: {public.cases: {object: desk.cases}}",
    "dbt/models/ads.yml": "sources: [{name: ads, loader: fivetran, database: raw, "
    "tables: [{name: clicks}]}]",
    "konstruct.toml": '[connections]\npg = "postgres"\nlegacy = "tsql"\n'
    """[variables]\nMART = "mart"\ntables = '["x", "y"]'\n""",
    "dags/variables.py": VARIABLES,
    "dags/names.py": NAMES,
    "dbt/models/sources.yml": "sources: [{name: shop, database: acme-eu, tables: "
    "[{name: orders}, {name: lines}, {name: refunds}]}]",
    "dags/sql.py": SQL,
    "dags/unsure.py": UNSURE,
    "dags/alchemy.py": ALCHEMY,
    "dags/dbt.py": DBT,
    "dags/run.sh": "set -e\nMODEL=two\ndbt run \\\n  --select $MODEL\n",
    "dags/queries.py": "IMPORTED = 'CREATE TABLE imported AS SELECT a FROM src'\n"
    "class Tables:\n    TARGET: str = 'attribute'\n",
    "dags/.airflowignore": "old\n",
    "dags/old/retired.py": "from airflow import DAG\nDAG('retired')\n",
    "include/copy.sql": "-- Copies.\nCREATE TABLE {{ params.to }} AS\nSELECT\n  a\nFROM src\n",
    "include/select.sql": "SELECT a FROM `src`",
    "scripts/load.py": "import psycopg2\nif __name__ == '__main__':\n"
    "    psycopg2.connect().cursor().execute(open('load.sql').read())\n",
    "scripts/load.sql": "CREATE TABLE by_script AS SELECT a FROM src",
    "routines.sql": ROUTINES,
    "dbt/dbt_project.yml": "name: p\n",
    "dbt/models/one.sql": "select 1 as a",
    "dbt/models/two.sql": "select a from {{ ref('one') }}",
    "dbt/models/tests.yml": "models: [{name: one, columns: [{name: a, tests: [unique]}]}]",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(write(tmp_path_factory.mktemp("airflow"), FILES))


@pytest.fixture(scope="module")
def tasks(project):
    return {task.name: task for task in project.tasks()}


def test_each_way_to_send_sql_gives_lineage_and_a_builder(project, tasks):
    names = [
        name[2:] for name in tasks if name[:2] == "d." and name[2:] not in ("mapped", "routine")
    ]
    found = sources(project)
    assert len(names) == 22
    assert {name: tasks[f"d.{name}"].runs for name in names} == {name: [name] for name in names}
    assert {name: found.get(name) for name in names} == {name: {"a": "src.a"} for name in names}
    assert tasks["d.mapped"].runs == ["m1", "m2"]
    assert reasons(project, "dags/sql.py") == []


def test_lineage_points_into_the_sql_file(project):
    (hop,) = project.path("src.a", "from_file.a").hops
    assert (hop.file, hop.line) == ("include/copy.sql", 4)


def test_dialect_is_the_operators_or_the_connections(project):
    statements = project.table("statement").merge(
        project.table("writes"), left_on="id", right_on="statement"
    )
    dialects = dict(zip(statements.relation, statements.dialect, strict=True))
    assert [dialects[name] for name in ("snow", "by_job", "tsql", "imported", "by_hook")] == [
        "snowflake", "bigquery", "tsql", "postgres", "postgres",
    ]  # fmt: skip


def test_task_builds_what_its_routine_and_those_it_calls_write(tasks):
    assert tasks["d.routine"].runs == ["etl.log", "etl.old", "etl.totals"]


def test_sqlalchemy_statement_writes_its_table(project, tasks):
    assert tasks["alchemy.load"].runs == ["web.old", "web.visit"]
    assert [column.name for column in project.describe("web.visit").columns] == ["id", "url"]
    assert [line for line, _ in reasons(project, "dags/alchemy.py")] == [14]


def test_what_is_not_known_is_a_warning_and_the_rest_is_kept(project, tasks):
    assert sorted(reasons(project, "dags/unsure.py")) == [
        (5, "this loop defines tasks for values that are not known, and counts once"),
        (6, "the id of the task copy_{table} is not known"),
        (7, "`ask`, the SQL that runs here, is not known"),
        (8, "missing.sql is not found"),
        (9, "other.nightly is called, but not defined in the repository"),
        (10, "{ask} stands for a clause"),
        (11, "the table {ask} is named at run time"),
        (13, "the SQL that runs here is not known"),
        (15, "the id of the task a_{ask} is not known, and 2 more like it"),
    ]
    assert tasks["unsure.copy_{table}"].runs == ["copy_of_{table}"]
    assert sources(project)["clause"] == sources(project)["copy_of_{table}"] == {"a": "src.a"}


def test_probe_of_a_table_reads_it_and_builds_nothing(tasks):
    assert (tasks["unsure.probe"].reads, tasks["unsure.probe"].runs) == (["etl.log"], [])


def test_dbt_is_followed_from_bash_kubernetes_and_cosmos(tasks):
    runs = {
        name[4:]: " ".join(id.rpartition(".")[2] for id in task.runs)
        for name, task in tasks.items()
        if task.dag == "dbt"
    }
    assert runs == {
        "state": "one",
        "result": "",
        "fresher": "",
        "shell": "one",
        "templated": "two",
        "script": "two",
        "test": "",
        "pod": "two",
        "pod_shell": "one two",
        "cosmos": "one two",
    }
    assert [id.rpartition(".")[2] for id in tasks["dbt.test"].reads] == ["one"]


def test_selection_that_needs_an_earlier_run_is_a_warning(project):
    assert reasons(project, "dags/dbt.py") == [
        (6, "state:modified depends on an earlier run of dbt"),
        (7, "result:error depends on an earlier run of dbt"),
        (8, "source_status:fresher depends on an earlier run of dbt"),
    ]


def test_airflowignore_is_obeyed(project):
    files = set(project.table("dag").file)
    assert "dags/sql.py" in files
    assert "dags/old/retired.py" not in files


def test_default_is_a_warning_only_where_the_graph_rests_on_it(project, tasks):
    assert tasks["variables.named"].runs == ["dev.named"]
    assert "variables.publish" not in tasks
    assert reasons(project, "dags/variables.py") == [
        (5, "`SCHEMA` is taken at its default, Dev; another value changes the SQL"),
        (9, "`stage` is taken at its default, test; another value changes the tasks"),
        (10, "this call is in a branch that is not seen to run"),
        (11, "`area` is taken at its default, north; another value changes the SQL"),
    ]
    assert 5 in [gap.line for gap in project.trace("dev.named").gaps if "variables" in gap.file]
    assert not [gap for gap in project.trace("imported").gaps if "variables" in gap.file]


def test_variable_in_the_settings_has_that_value(tasks):
    runs = [tasks[f"variables.{name}"].runs for name in ("x", "y", "stated")]
    assert runs == [["mart.x"], ["mart.y"], ["mart.x_old"]]


@pytest.mark.parametrize(
    ("task", "schema"),
    [
        ("both", "d1.s1"),
        ("subclass", "d0.s0"),
        ("no_schema", "d2.{schema}"),
        ("no_database", "s3"),
        ("hook_params", "d4.s4"),
        ("postgres", "d5.public"),
        ("mysql", "s6"),
        ("dataset", "d-7.s7"),
        ("hook", "d8.s8"),
        ("project", "d9.s9"),
    ],
)
def test_database_and_schema_of_an_operator_qualify_its_names(tasks, task, schema):
    found = tasks[f"names.{task}"]
    assert (found.runs, found.reads) == ([f"{schema}.copy"], [f"{schema}.stock"])


def test_name_with_a_placeholder_is_the_source_that_fits_it(project, tasks):
    assert [tasks[f"names.{name}"].reads for name in ("open", "part", "other")] == [
        ["acme-eu.shop.orders"], ["acme-eu.shop.lines"], ["rival.shop.refunds"],
    ]  # fmt: skip
    assert [reason for _, reason in reasons(project, "dags/names.py")] == [
        "{project}.{ask}.lines could be acme-eu.shop.lines, and is linked to none"
    ]


def test_task_that_starts_a_sync_builds_what_that_loads(project, tasks):
    assert {name[6:]: task.runs for name, task in tasks.items() if task.dag == "syncs"} == {
        "by_id": ["crm.leads"],
        "load_crm": [],
        "elsewhere": [],
        "by_name": ["raw.ads.clicks"],
        "load_ads": ["raw.ads.clicks"],
        "sling": ["desk.cases"],
        "meltano": ["hr.staff"],
        "job": [],
    }
    assert tasks["airbyte.crm"].follows == ["syncs.by_id"]
    assert reasons(project, "dags/syncs.py") == [
        (7, "syncs.load_crm and 1 more start a sync of airbyte that is not known"),
        (10, "syncs.load_ads is taken to start fivetran.ads"),
        (13, "syncs.job starts a sync of meltano that is not known"),
    ]


def test_bigquerys_client_fills_the_table_that_it_loads(tasks):
    assert tasks["names.client"].runs == ["acme-eu.shop.orders"]


def test_subdag_follows_its_operator_and_a_builder_is_no_task(tasks):
    assert tasks["names.inner.first"].follows == ["names.inner"]
    assert "names.builder" not in tasks
