"""Optional: Snowflake's own connector, against fakesnow's server."""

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
    columns,
    dbt_project,
    free_port,
    program,
    serving,
    values,
)

connector = pytest.importorskip("snowflake.connector", reason="optional: needs the extra")

# From version 5, the connector refuses a sign-in whose answer lacks these.
WITH_MASTER_TOKEN = """
import importlib, sys, uvicorn
server = importlib.import_module("fakesnow.server")
class Answer(server.JSONResponse):
    def render(self, content):
        if "token" in (data := content.get("data") or {}):
            data |= {"masterToken": data["token"], "sessionId": 1}
        return super().render(content)
server.JSONResponse = Answer
uvicorn.run(server.app, host="127.0.0.1", port=int(sys.argv[1]))
"""
DATA = (
    "CREATE DATABASE shop",
    "USE DATABASE shop",
    "CREATE SCHEMA shop.raw",
    "USE SCHEMA raw",
    "CREATE TABLE raw.customers (id int PRIMARY KEY, name text, nickname text, home variant)",
    "INSERT INTO raw.customers SELECT column1, column2, column3, "
    f"object_construct('city', column4) FROM VALUES {values(CUSTOMERS)}",
    "CREATE TABLE raw.payments (id int, customer int, cents number(9, 2))",
    f"INSERT INTO raw.payments VALUES {values(PAYMENTS)}",
    f"CREATE VIEW raw.large_payments AS {VIEW}",
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("fakesnow") / "log"
    python = Path(program("fakesnow")).resolve().with_name("python")
    command = [python, "-c", WITH_MASTER_TOKEN, str(port)]
    address = {"account": "test", "user": "reader", "host": "127.0.0.1", "port": port}
    address["protocol"] = "http"
    with serving(command, log, "running on"):
        quiet = {"CLIENT_TELEMETRY_ENABLED": False, "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False}
        with connector.connect(**address, password=SECRET, session_parameters=quiet) as session:
            for statement in DATA:
                session.cursor().execute(statement)
            yield address


def make(root, server, **credentials):
    output = {"type": "snowflake", "database": "shop", "schema": "raw"} | server | credentials
    return Project(dbt_project(root, output, "c.home:city::string"))


def test_it_is_read_and_verified(tmp_path, server):
    project = make(tmp_path, server, password="{{ env_var('SHOP_SECRET') }}")
    found = project.verify(warehouse=True)
    assert_is_read(project)
    assert "shop.raw.customers.id" in set(project.table("grain")["column"])
    assert_is_verified(found)
    assert found.skipped == []
    assert_hides(tmp_path, SECRET, "Private", "Oslo")


@pytest.mark.parametrize("method", ["private_key_path", "oauth", "programmatic_access_token"])
def test_the_connector_accepts_each_kind_of_credentials(tmp_path, server, method):
    """fakesnow lets anyone in, so this shows no more than that."""
    from cryptography.hazmat.primitives import serialization as keys
    from cryptography.hazmat.primitives.asymmetric import rsa

    secret = "{{ env_var('SHOP_SECRET') }}"
    credentials = {"authenticator": method, "token": secret}
    if method == "private_key_path":
        locked = keys.BestAvailableEncryption(SECRET.encode())
        key = rsa.generate_private_key(65537, 2048)
        text = key.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.PKCS8, locked)
        (tmp_path / "key.p8").write_bytes(text)
        credentials = {method: "key.p8", "private_key_passphrase": secret}
    project = make(tmp_path, server, **credentials)
    project.build(warehouse=True)
    assert columns(project, "everyone") == ["id", "name", "nickname", "home"]
