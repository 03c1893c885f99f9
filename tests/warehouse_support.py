"""Servers on 127.0.0.1, and the one small project that every warehouse is tested with."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from support import write

SECRET = "s3cret-for-tests"
CUSTOMERS = [(1, "Private Ada", None, "Oslo"), (2, "Private Bo", "bo", "Bergen")]
PAYMENTS = [(1, 1, 500), (2, 1, 70), (3, 2, 900), (4, 9, 300)]
# Every warehouse has raw.customers(id, name, nickname, home), in which `home` has the field `city`;
# raw.payments(id, customer, cents); and this view, as raw.large_payments.
VIEW = "SELECT customer, cents * 2 AS doubled FROM raw.payments WHERE cents > 100"
SPENDING = """SELECT coalesce(c.nickname, c.name) AS called, CITY AS city, p.doubled
    FROM raw.customers AS c JOIN raw.large_payments AS p ON p.customer = c.id"""


def values(rows, last="{}"):
    """Return `rows` as SQL, with the last value of each put into `last`."""
    texts = [["NULL" if value is None else repr(value) for value in row] for row in rows]
    return ", ".join(f"({', '.join([*row[:-1], last.format(row[-1])])})" for row in texts)


def dbt_project(root, output, city, models=()):
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop",
        "profiles.yml": json.dumps({"shop": {"target": "dev", "outputs": {"dev": output}}}),
        "models/everyone.sql": "SELECT * FROM {{ source('raw', 'customers') }}",
        "models/spending.sql": SPENDING.replace("CITY", city)
        .replace("raw.customers", "{{ source('raw', 'customers') }}")
        .replace("raw.large_payments", "{{ source('raw', 'large_payments') }}"),
        "models/sources.yml": "sources: [{name: raw, tables: "
        "[{name: customers}, {name: large_payments}]}]",
    }
    return write(root, files | {f"models/{name}.sql": sql for name, sql in dict(models).items()})


def columns(project, relation):
    return [column.name for column in project.describe(relation).columns]


def reasons(project):
    return [gap.reason for gap in project.gaps() if gap.reason.startswith("the warehouse")]


def assert_is_read(project, warnings=0):
    assert len(reasons(project)) == warnings, reasons(project)
    assert columns(project, "everyone") == ["id", "name", "nickname", "home"]
    assert project.explain("spending.doubled").composed.startswith("payments.cents * ")


def assert_is_verified(found):
    models = {model.model.rpartition(".")[2]: model for model in found.models}
    # 4 values and 2 sides of a join; the 4 columns of a star.
    assert [len(models[name].edges) for name in ("spending", "everyone")] == [6, 4]
    assert (found.confirmed, found.unexplained) == (found.claimed, 0)


def assert_hides(root, *secrets):
    for path in (root / "konstruct-out").iterdir():
        for secret in secrets:
            assert secret.encode() not in path.read_bytes(), path


def free_port():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]


def program(name):
    return shutil.which(name) or pytest.skip(f"optional: needs {name} on PATH (docs/warehouses.md)")


@contextmanager
def serving(command, log, ready, seconds=60, **options):
    """Run a server, from when `ready` appears in its log."""
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + seconds
        while ready not in log.read_text():
            assert server.poll() is None, log.read_text()[-3000:]
            assert time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.05)
        yield
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
