"""A build runs none of the repository's code, keeps no secret, and survives any file."""

import json
import subprocess
import sys

import pytest
from konstruct import Project
from orchestrators.reading import reasons, sources
from support import write

DAG = """from airflow import DAG
from airflow.providers.postgres.operators.postgres import PostgresOperator
with DAG("d"):
    PostgresOperator(task_id="t", sql={sql})
"""
GOOD = DAG.format(sql="'CREATE TABLE t AS SELECT a FROM src'")
EFFECTS = """import os, pathlib, subprocess, sys
import helper
here = os.path.dirname(__file__)
open(os.path.join(here, "opened"), "w").write("x")
pathlib.Path(here, "touched").touch()
subprocess.run([sys.executable, "-c", "open('spawned', 'w')"], cwd=here)
exec("open(here + '/executed', 'w')")
os.remove(os.path.join(here, "precious"))
"""


def test_dag_file_with_side_effects_at_import_has_none(tmp_path):
    files = {"dag.py": EFFECTS + GOOD, "helper.py": "open('imported', 'w')", "precious": ""}
    built, run = write(tmp_path / "built", files), write(tmp_path / "run", files)
    command = [sys.executable, "-m", "konstruct", "list", "tasks", "--json"]
    listed = subprocess.run(command, cwd=built, capture_output=True, check=True).stdout
    assert [(task["name"], task["runs"]) for task in json.loads(listed)] == [("d.t", ["t"])]
    assert {path.name for path in built.iterdir()} == {*files, "konstruct-out"}

    # Python does have them.
    subprocess.run([sys.executable, "-B", "dag.py"], cwd=run, capture_output=True, check=False)
    assert {path.name for path in run.iterdir()} == {
        "dag.py", "helper.py", "imported", "opened", "touched", "spawned", "executed",
    }  # fmt: skip


BAD = {
    "syntax.py": "from airflow import DAG\ndag = DAG('x'\n",
    "python2.py": "import dagster\nprint 'x'\n",
    "binary.py": b"import pyspark\n\xff\xfe\x00\x01",
    "deep.py": "import pyspark\nx = " + "[" * 500 + "]" * 500,
    "endless.py": "import pyspark\nx = 'a'\nwhile True: x += x",
    "cut.ipynb": '{"cells": [{"source": "import pyspark',
}
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
}
SECRETS = "import os\nPASSWORD, KEY = 's3cr3t-password', os.getenv('API_KEY', 's3cr3t-key')\n"
SECRETS += "URL = os.getenv('URL', 'pg://me:s3cr3t@db')\n" + DAG.format(
    sql="""f"CREATE TABLE kept AS SELECT '{PASSWORD}{KEY}' AS a, '{os.environ['REGION']}' AS b" """
).replace('"d"', '"on" if "pg" in URL else "off"')


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {f"{n}.py": save(GOOD.replace('"d"', repr(n))) for n, save in SAVED.items()}
    root = write(tmp_path_factory.mktemp("trust"), files | BAD | {"secrets.py": SECRETS})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REGION", "s3cr3t-region")
        Project(root).build()
    return root


def test_no_secret_or_environment_value_is_stored(root):
    assert Project(root).explain("kept.b").formula == "'{region}'"
    assert reasons(Project(root), "secrets.py") == [
        (3, "`URL` is taken at its default; another value changes the tasks")
    ]
    stored = [path for path in (root / "konstruct-out").rglob("*") if path.is_file()]
    assert [path.name for path in stored if b"s3cr3t" in path.read_bytes()] == []


def test_bad_file_is_a_warning_and_spoils_no_other(root):
    project = Project(root)
    assert {gap.file for gap in project.gaps()} == {*BAD, "secrets.py"}
    assert reasons(project, "syntax.py") == [(2, "this is not valid Python: '(' was never closed")]
    assert "not the JSON that Jupyter saves" in reasons(project, "cut.ipynb")[0][1]
    assert sources(project) == {"t": {"a": "src.a"}}


def test_file_reads_the_same_however_it_is_saved(root):
    tasks = [task for task in Project(root).tasks() if task.file != "secrets.py"]
    assert [(t.dag, t.line, t.runs) for t in tasks] == [(n, 4, ["t"]) for n in sorted(SAVED)]


def test_edit_of_an_imported_file_is_seen(tmp_path):
    code = "from names import SOURCE\n" + DAG.format(
        sql="f'CREATE TABLE t AS SELECT a FROM {SOURCE}'"
    )
    project = Project(write(tmp_path, {"dag.py": code, "names.py": "SOURCE = 'one'"}))
    assert sources(project) == {"t": {"a": "one.a"}}
    write(tmp_path, {"names.py": "SOURCE = 'another'"})
    assert sources(project) == {"t": {"a": "another.a"}}
