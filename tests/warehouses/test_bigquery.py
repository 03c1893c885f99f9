"""Optional: Google's own client, against bqemulator."""

import os
from pathlib import Path

import pytest
from konstruct import Project
from warehouse_support import (
    CUSTOMERS,
    PAYMENTS,
    SECRET,
    VIEW,
    assert_hides,
    assert_is_read,
    assert_is_verified,
    dbt_project,
    free_port,
    program,
    reasons,
    serving,
    values,
)

bigquery = pytest.importorskip("google.cloud.bigquery", reason="optional: needs the extra")

# As it starts, the emulator would download an extension that only geography needs.
OFFLINE = """
from bqemulator.storage.engine import DuckDBEngine
DuckDBEngine._load_spatial = lambda self: None
from bqemulator.cli import main
main()
"""
DATA = (
    "CREATE TABLE raw.customers (id INT64, name STRING, nickname STRING, home STRUCT<city STRING>)",
    f"INSERT INTO raw.customers VALUES {values(CUSTOMERS, 'STRUCT({} AS city)')}",
    "CREATE TABLE raw.payments (id INT64, customer INT64, cents INT64)",
    f"INSERT INTO raw.payments VALUES {values(PAYMENTS)}",
    f"CREATE VIEW raw.large_payments AS {VIEW}",
)


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    from google.auth.credentials import AnonymousCredentials

    port, log = free_port(), tmp_path_factory.mktemp("bigquery") / "log"
    python = Path(program("bqemulator")).resolve().with_name("python")
    command = [python, "-c", OFFLINE, "start", "--rest-port", str(port), "--grpc-port", "0"]
    command += ["--rest-host", "127.0.0.1", "--grpc-host", "127.0.0.1"]
    environment = os.environ | {"BQEMU_ENABLE_FORMAT_EXTENSIONS": "false", "PYTHONUNBUFFERED": "1"}
    with serving(command, log, "rest.listen", env=environment):
        options = {"api_endpoint": f"http://127.0.0.1:{port}"}
        client = bigquery.Client("shop", AnonymousCredentials(), client_options=options)
        client.create_dataset("raw")
        for statement in DATA:
            client.query(statement).result()
        yield options


def test_it_is_read_and_verified(tmp_path, endpoint):
    output = {"type": "bigquery", "project": "shop", "dataset": "raw", "method": "oauth-secrets"}
    output["token"] = "{{ env_var('SHOP_SECRET') }}"
    project = Project(dbt_project(tmp_path, output | endpoint, "c.home.city"))
    found = project.verify(warehouse=True)
    # The emulator has no table of keys, and the rest is read all the same.
    assert_is_read(project, warnings=1)
    assert "keys of raw" in reasons(project)[0]
    assert_is_verified(found)
    assert found.skipped == []
    assert_hides(tmp_path, SECRET, "Private", "Oslo")
