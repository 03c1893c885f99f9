"""Where connections come from, and what happens when they fail."""

import socket
import sys
from dataclasses import replace
from unittest.mock import MagicMock, patch

import pytest
from konstruct import KonstructError, Project
from konstruct.extract import dbt, warehouses
from konstruct.extract.files.workspace import Workspace
from konstruct.extract.inputs import Inputs
from konstruct.extract.settings import read_settings
from support import write
from warehouse_support import SECRET, assert_hides, dbt_project, reasons


def configured(root, settings):
    files = {"konstruct.toml": f"[warehouses.main]\n{settings}", "a.sql": "SELECT * FROM raw.t"}
    return Project(write(root, files))


@pytest.fixture
def silent():
    """A server that takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def postgres(server):
    port = server.getsockname()[1]
    return f'type = "postgres"\nhost = "127.0.0.1"\nport = {port}\ndatabase = "shop"\n'


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('type = "oracle"', "needs a `type`. Choose from: duckdb, postgres"),
        ('type = "postgres"\nhots = "a"', "Did you mean `host`"),
        ('type = "trino"\nschemas = "raw"', "`schemas` must be a list"),
        ('type = "trino"\ntimeout = -1', "`timeout` must be a number"),
        (f'type = "postgres"\npassword = "{SECRET}"', "`password` holds a secret"),
        (f'type = "iceberg"\nuri = "postgresql://me:{SECRET}@127.0.0.1/a"', "`uri` holds a"),
        (f'type = "iceberg"\nuri = "postgresql://127.0.0.1/a?password={SECRET}"', "`uri` holds a"),
        (f'type = "iceberg"\ns3.secret-access-key = "{SECRET}"', "`s3.secret-access-key` holds"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, settings, message):
    with pytest.raises(KonstructError, match=message) as raised:
        configured(tmp_path, settings).build()
    assert SECRET not in str(raised.value)


def test_a_remote_warehouse_is_left_alone_unless_asked_and_may_be_slow(tmp_path, silent):
    project = configured(tmp_path, postgres(silent) + "timeout = 0.5")
    project.verify(synthetic=True)
    with pytest.raises(BlockingIOError):
        silent.accept()
    assert project.build(warehouse=True).models == 1
    assert reasons(project) == ["the warehouse main: it did not answer within 0.5 s"]


def test_a_variable_that_is_not_set_is_named(tmp_path, silent):
    project = configured(tmp_path, postgres(silent) + 'password = { env = "SHOP_UNSET" }')
    project.build(warehouse=True)
    assert "the environment variable SHOP_UNSET is not set" in reasons(project)[0]


def test_a_way_to_sign_in_that_is_not_supported_is_named(tmp_path):
    output = {"type": "trino", "host": "127.0.0.1", "database": "memory", "method": "kerberos"}
    workspace = Workspace(dbt_project(tmp_path, output | {"schema": "main"}, "c.city"))
    settings, client = replace(read_settings(tmp_path), connect=True), MagicMock()
    inputs = Inputs()
    dbt.read(workspace, settings, inputs)
    with patch.dict(sys.modules, trino=client, requests=MagicMock()):
        sys.modules.pop("konstruct.extract.warehouses.clients.trino", None)
        warehouses.read(workspace, settings, inputs)
    found = [reason for _, _, _, reason, *_ in inputs.facts.rows["warning"]]
    assert "the method kerberos is not supported. Choose from: none, ldap, jwt" in found[0]
    assert not client.dbapi.connect.called


def test_a_missing_client_gives_the_install_command(tmp_path, silent, monkeypatch):
    monkeypatch.delitem(sys.modules, "konstruct.extract.warehouses.clients.postgres", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    project = configured(tmp_path, postgres(silent))
    project.build(warehouse=True)
    assert "pip install '.[postgres]'" in reasons(project)[0]


def test_the_users_own_profiles_are_read_only_in_order_to_connect(tmp_path, monkeypatch):
    output = {"type": "postgres", "dbname": "shop", "password": SECRET}
    root, home = dbt_project(tmp_path / "shop", output, "1"), tmp_path / "home"
    home.mkdir()
    (root / "profiles.yml").rename(home / "profiles.yml")
    monkeypatch.setenv("DBT_PROFILES_DIR", str(home))
    project = Project(root)
    assert reasons(project) == []
    project.build(warehouse=True)
    assert reasons(project) == ["the warehouse shop: `host` is not set"]
    assert_hides(root, SECRET)
