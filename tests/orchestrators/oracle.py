"""Asks Airflow, Dagster and dbt about the fixtures. Run it to record their answers again.

Each is installed in an environment of its own, whose interpreter a variable names.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SCRIPTS = HERE / "oracles"
NAMES = ("airflow2", "airflow3", "dagster", "dbt")
QUIET = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "600",
    "AIRFLOW__COSMOS__ENABLE_CACHE": "False",
    "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "False",
    "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
}


def copy(folder):
    return Path(shutil.copytree(HERE / "repository", Path(folder, "repository")))


def interpreter(name):
    """Return the Python that has the oracle, or None."""
    return os.environ.get(f"{name.upper()}_PYTHON")


def recorded(name):
    return json.loads((SCRIPTS / f"{name}.json").read_text())


def ask(name, folder):
    root, out, python = copy(folder), Path(folder, "answer.json"), interpreter(name)
    Path(folder, "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    homes = {"AIRFLOW_HOME": str(folder), "DAGSTER_HOME": str(folder)}

    def run(*command, cwd=root):
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | QUIET | homes, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-9000:]

    if name == "dbt":
        run(python, SCRIPTS / "ask_dbt.py", out, SCRIPTS / "selections.txt", cwd=root / "warehouse")
    elif name == "dagster":
        run(Path(python).with_name("dbt"), "parse", "--no-version-check", cwd=root / "warehouse")
        run(python, SCRIPTS / "ask_dagster.py", out)
    else:
        folders = [root / "dags", *[root / "dags3"] * (name == "airflow3")]
        run(python, SCRIPTS / "ask_airflow.py", out, *folders)
    return json.loads(out.read_text())


def record(name):
    with tempfile.TemporaryDirectory() as folder:
        answer = ask(name, folder)
    lines = [
        f"  {json.dumps(key)}: {json.dumps(answer[key], sort_keys=True)}" for key in sorted(answer)
    ]
    (SCRIPTS / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    for name in filter(interpreter, NAMES):
        record(name)
