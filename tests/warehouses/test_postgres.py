"""A real PostgreSQL, which the tests start on 127.0.0.1."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from konstruct import KonstructError, Project
from support import konstruct, write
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
    reasons,
    serving,
    values,
)

DATA = f"""
    CREATE SCHEMA raw;
    CREATE TYPE raw.place AS (city text);
    CREATE TABLE raw.customers (id int PRIMARY KEY, name text, nickname text, home raw.place);
    CREATE TABLE raw.payments (id int UNIQUE, customer int, cents numeric(9, 2));
    CREATE TABLE raw.events (body jsonb, tags text[]);
    CREATE VIEW raw.large_payments AS {VIEW};
    INSERT INTO raw.customers VALUES {values(CUSTOMERS, "ROW({})")};
    INSERT INTO raw.payments VALUES {values(PAYMENTS)};
    INSERT INTO raw.events VALUES ('{{"os": "linux"}}', '{{a,b}}');
    CREATE SEQUENCE raw.counter;
    CREATE FUNCTION raw.erase() RETURNS int LANGUAGE sql AS 'DELETE FROM raw.payments RETURNING 1';
    CREATE FUNCTION raw.said_to_read() RETURNS int STABLE LANGUAGE sql AS 'SELECT raw.erase()';
    CREATE ROLE guest LOGIN PASSWORD '{SECRET}';
    GRANT USAGE ON SCHEMA raw TO guest;
    GRANT SELECT ON raw.customers TO guest;
"""
REFUSED = {
    "deletes": ("WITH d AS (DELETE FROM raw.payments RETURNING id) SELECT id FROM d", "single"),
    "erases": ("SELECT raw.erase() + id AS a FROM raw.payments", "calls erase()"),
    "hides": ("SELECT raw.said_to_read() + id AS a FROM raw.payments", "read-only transaction"),
    "counts": ("SELECT nextval('raw.counter') + id AS a FROM raw.payments", "calls nextval()"),
    "reads": ("SELECT pg_read_file('PG_VERSION') || id AS a FROM raw.payments", "pg_read_file()"),
    "fails": ("SELECT name::int AS a FROM raw.customers", "InvalidTextRepresentation"),
}
OWN = {"native": "SELECT body ->> 'os' AS os, array_to_string(tags, '+') AS tags FROM raw.events"}


def programs():
    """Debian keeps the server off PATH."""
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not any(found):
        pytest.skip("PostgreSQL is not installed")
    return Path(next(filter(None, found))).resolve().parent


@pytest.fixture(scope="module")
def server():
    folder, port = programs(), free_port()
    # It refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.name == "posix" and os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as name:
        home = write(Path(name), {"password": SECRET})
        for path in (home, home / "password") if user else ():
            shutil.chown(path, user)
        create = ["-D", "data", "-U", "owner", "-A", "scram-sha-256", "--pwfile=password", "-N"]
        create += ["-E", "UTF8", "--no-locale"]
        subprocess.run([folder / "initdb", *create], user=user, cwd=home, check=True)
        start = [folder / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with serving(start, home / "log", "ready to accept", user=user, cwd=home):
            address = {"host": "127.0.0.1", "port": port, "user": "owner", "dbname": "postgres"}
            with psycopg.connect(**address, password=SECRET, autocommit=True) as session:
                session.execute(DATA)
                yield address, session


def make(root, server, models=(), **changes):
    output = {"type": "postgres", "schema": "public", "pass": "{{ env_var('SHOP_SECRET') }}"}
    return dbt_project(root, output | server[0] | changes, "(c.home).city", models)


@pytest.fixture(scope="module")
def project(tmp_path_factory, server):
    models = OWN | {name: sql for name, (sql, _) in REFUSED.items()}
    project = Project(make(tmp_path_factory.mktemp("postgres"), server, models))
    project.build(warehouse=True)
    return project


@pytest.fixture(scope="module")
def found(project):
    return project.verify(warehouse=True)


def test_columns_types_keys_and_views_are_read(project):
    assert_is_read(project)
    assert project.describe("payments.cents").columns[0].type == "numeric(9,2)"
    keys = set(project.table("grain")["column"])
    assert {"postgres.raw.customers.id", "postgres.public.everyone.id"} <= keys


def test_it_is_asked_only_on_request_and_is_remembered(tmp_path, server):
    root = make(tmp_path, server)
    assert columns(Project(root), "everyone") != ["id", "name", "nickname", "home"]
    with pytest.raises(KonstructError, match="Pass --warehouse"):
        Project(root).verify()
    Project(root).build(warehouse=True)
    # Now that it is down, what it said before still serves.
    make(root, server, port=free_port())
    done = konstruct(root, "build", "--warehouse")
    assert (done.returncode, "the warehouse shop" in done.stdout) == (0, True)
    assert columns(Project(root), "everyone") == ["id", "name", "nickname", "home"]


def test_every_edge_is_confirmed_on_the_server(project, found):
    assert_is_verified(found)
    assert project.explain("native.os").steps[0].verified == "real"
    assert_hides(project.root, SECRET, "Private", "Oslo")


@pytest.mark.parametrize("name", REFUSED)
def test_a_model_that_does_more_than_read_is_refused(found, name):
    skipped = {model.model.rpartition(".")[2]: model.reason for model in found.skipped}
    assert REFUSED[name][1] in skipped[name]


def test_nothing_is_written(server, found):
    query = """SELECT (SELECT count(*) FROM raw.payments), is_called,
        (SELECT count(*) FROM pg_class WHERE relname LIKE 'konstruct%') FROM raw.counter"""
    assert server[1].execute(query).fetchone() == (len(PAYMENTS), False, 0)


def test_a_table_that_is_refused_skips_only_its_models(tmp_path, server):
    found = Project(make(tmp_path, server, user="guest")).verify(warehouse=True)
    assert [model.model for model in found.models] == ["postgres.public.everyone"]
    assert all("permission denied" in model.reason for model in found.skipped)


def test_a_slow_query_is_stopped(tmp_path, server):
    slow = "SELECT sum(g + id) AS a FROM raw.payments, (SELECT generate_series(1, 1e12) g) AS s"
    project = Project(make(tmp_path, server, {"slow": slow}))
    found = project.verify(warehouse=True, select="slow everyone", timeout=0.5)
    assert [model.reason for model in found.skipped] == ["it ran past the time limit of 0.5 s"]
    assert found.confirmed == 4


def test_a_failed_sign_in_shows_nothing_from_the_environment(tmp_path, server, monkeypatch):
    monkeypatch.setenv("SHOP_USER", "someone_private")
    project = Project(make(tmp_path, server, user="{{ env_var('SHOP_USER') }}"))
    project.build(warehouse=True)
    assert 'authentication failed for user "***"' in reasons(project)[0]
    assert_hides(tmp_path, SECRET, "someone_private")
