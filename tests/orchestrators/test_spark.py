"""PySpark scripts and notebooks."""

import json

import pytest
from konstruct import Project
from orchestrators.reading import reasons, sources
from support import write

QUERIES = """
import sys
from pyspark.sql import SparkSession, SQLContext
spark = SparkSession.builder.appName("job").getOrCreate()
sqlContext = SQLContext(spark.sparkContext)
day = sys.argv[1]
spark.sql("CREATE TABLE by_sql AS " + "SELECT a FROM src WHERE d = '" + day + "'")
sqlContext.sql("CREATE TABLE by_context AS SELECT a FROM src")
SparkSession.builder.getOrCreate().sql("CREATE TABLE by_builder AS SELECT a FROM src")
rows = spark.sql(f"SELECT a FROM src WHERE d = '{day}'")
rows.write.mode("overwrite").partitionBy("a").saveAsTable("saved")
rows.write.insertInto("inserted")
rows.writeTo("written").using("iceberg").createOrReplace()
rows.writeTo("appended").append()
rows.write.format("bigquery").option("table", f"partitioned${day}").save()
class Queries:
    ATTRIBUTE = "CREATE TABLE by_attribute AS SELECT a FROM src"
ANNOTATED: str = "CREATE TABLE by_annotated AS SELECT a FROM src"
any_name = spark
any_name.sql(Queries.ATTRIBUTE), any_name.sql(ANNOTATED)
spark.sql('''MERGE INTO merged m USING src s ON m.k = s.k
    WHEN MATCHED THEN UPDATE SET a = s.a''')
spark.read.format("bigquery").option("table", "src").load().select("a").writeTo("by_table").create()
spark.read.options(query="SELECT a FROM src").load().writeTo("by_query").create()
rows.createOrReplaceTempView("recent")
spark.sql("SELECT a * 2 AS b FROM recent").write.saveAsTable("through_view")
"""
OTHER_JOB = """
spark.table("other").select("z").createOrReplaceTempView("recent")
spark.sql("CREATE TABLE through_namesake AS SELECT z FROM recent")
spark.sql("USE mart")
spark.sql("CREATE TABLE after_use AS SELECT z FROM recent")
"""
FRAMES = """from pyspark.sql import Window, functions as F
from outside import mystery
orders, people = spark.table("orders"), spark.read.table("people")
paid = orders.where(F.col("state") == "paid").withColumn("net", F.col("gross") - orders.tax)
(paid.join(people, paid.person == people.id, "left").groupBy(people.name)
    .agg(F.sum("net").alias("total")).write.saveAsTable("totals"))
latest = F.row_number().over(Window.partitionBy("person").orderBy(F.desc("day")))
orders.select("person", latest.alias("n")).write.saveAsTable("ranked")
pair = people.select("id", "name")
pair.withColumnRenamed("id", "key").write.insertInto("renamed")
pair.withColumn("id", F.col("id") + 1).write.insertInto("replaced")
pair.withColumn("n", F.length("name")).write.insertInto("added")
pair.select("name").union(orders.select("state")).distinct().write.saveAsTable("words")
mystery(orders).join(people, "id").write.saveAsTable("opaque")
orders.groupBy("day").pivot("state").sum("gross").write.saveAsTable("pivoted")
people.join(orders, people.id == orders.person).select(people.columns).write.saveAsTable("same")
orders.select(F.pmod("gross", "tax").alias("both"), F.date_format("day", "tax").alias("first"),
    F.datediff(end="day", start="state").alias("named")).write.saveAsTable("arguments")
from delta.tables import DeltaTable
new = people.where("id > 0").alias("s")
(DeltaTable.forName(spark, "upserted").alias("t").merge(new, "t.first = s.id")
    .whenMatchedDelete(F.col("s.name").isNull()).whenMatchedUpdate(set={"t.second": "s.name"})
    .whenNotMatchedInsert(values={"first": new.id, "second": F.lit("")}).execute())
DeltaTable.forName(spark, "copied").merge(new, "1 = 0").whenNotMatchedInsertAll().execute()
DeltaTable.forName(spark, "updated").update("b > 0", {"a": F.col("b") + 1})
"""
TABLES = """
CREATE TABLE orders (person INT, state STRING, gross INT, tax INT, day DATE);
CREATE TABLE people (id INT, name STRING);
CREATE TABLE copied (id INT, name STRING);
CREATE TABLE renamed (first INT, second STRING);
CREATE TABLE replaced (first INT, second STRING);
CREATE TABLE added (first INT, second STRING, third INT);
"""
DATABRICKS = """# Databricks notebook source
# MAGIC %run ./shared

# COMMAND ----------

# MAGIC %sql
# MAGIC CREATE TABLE by_magic AS
# MAGIC SELECT a FROM src

# COMMAND ----------

this cell is broken

# COMMAND ----------

dbutils.widgets.text("to", "by_widget")
spark.sql(f"CREATE TABLE {dbutils.widgets.get('to')} AS SELECT a FROM {SOURCE}")
"""
CELLS = [
    ("markdown", ["spark.sql('DROP TABLE prose')"]),
    ("code", ["!/bin/pip install pyspark\n", "table = 'by_jupyter'"]),
    ("code", ["spark.sql(f'CREATE TABLE {table} AS SELECT a FROM src')"]),
]
PIPELINE = """import dlt
@dlt.table(name="by_pipeline")
def flow():
    return spark.readStream.table("src").select("a")
"""
LAUNCHER = """from airflow import DAG
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
with DAG("d"):
    SparkSubmitOperator(task_id="submit", application="/opt/jobs/other.py")
"""
FILES = {
    "konstruct.toml": 'dialect = "spark"',
    "tables.sql": TABLES,
    "jobs/queries.py": QUERIES,
    "jobs/other.py": OTHER_JOB,
    "jobs/frames.py": FRAMES,
    "jobs/pipeline.py": PIPELINE,
    "dags/launcher.py": LAUNCHER,
    "notebooks/main.py": DATABRICKS,
    "notebooks/shared.py": "# Databricks notebook source\nSOURCE = 'src'\n",
    "notebooks/jupyter.ipynb": json.dumps(
        {"cells": [{"cell_type": kind, "source": lines} for kind, lines in CELLS]}, indent=1
    ),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(write(tmp_path_factory.mktemp("spark"), FILES))


@pytest.fixture(scope="module")
def found(project):
    return sources(project)


@pytest.mark.parametrize(
    "table",
    [
        *("by_sql", "by_context", "by_builder", "saved", "inserted", "written", "appended"),
        *("by_magic", "by_widget", "by_jupyter", "by_pipeline", "partitioned"),
        *("by_attribute", "by_annotated", "merged", "by_table", "by_query"),
    ],
)
def test_query_that_is_stored_has_column_lineage(found, table):
    assert found[table] == {"a": "src.a"}


def test_temp_view_belongs_to_its_job(project):
    assert project.explain("through_view.b").sources == ["src.a"]
    assert project.explain("through_namesake.z").sources == ["other.z"]
    assert project.explain("mart.after_use.z").sources == ["other.z"]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("totals", {"name": "people.name", "total": "orders.gross orders.tax"}),
        ("ranked", {"person": "orders.person", "n": "orders.day orders.person"}),
        ("words", {"name": "orders.state people.name"}),
        ("same", {"id": "people.id", "name": "people.name"}),
        (
            "arguments",
            {
                "both": "orders.gross orders.tax",
                "first": "orders.day",
                "named": "orders.day orders.state",
            },
        ),
        ("upserted", {"first": "people.id", "second": "people.name"}),
        ("copied", {"id": "people.id", "name": "people.name"}),
        ("updated", {"a": "updated.b"}),
        # insertInto goes by position, and a column that is renamed or replaced keeps its own.
        ("renamed", {"first": "people.id", "second": "people.name"}),
        ("replaced", {"first": "people.id", "second": "people.name"}),
        ("added", {"first": "people.id", "second": "people.name", "third": "people.name"}),
    ],
)
def test_dataframe_chain_has_column_lineage(found, table, expected):
    assert found[table] == expected


def test_dataframe_step_that_is_not_followed_keeps_table_lineage(project):
    assert project.describe("opaque").reads == ["orders", "people"]
    assert project.describe("pivoted").reads == ["orders"]
    assert reasons(project, "jobs/frames.py") == [
        (14, "its columns are not followed: mystery is not followed"),
        (15, "its columns are not followed: pivot is not followed"),
    ]


def test_broken_cell_spoils_no_other(project):
    (broken, _), widget = reasons(project, "notebooks/main.py")
    assert broken == 12
    assert widget[1] == "`to` is taken at its default, by_widget; another value changes the SQL"


def test_task_builds_what_the_job_that_it_submits_writes(project):
    assert "through_namesake" in project.describe("d.submit").tasks[0].runs
