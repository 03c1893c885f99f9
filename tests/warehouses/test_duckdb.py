"""A local DuckDB file, which is read unasked."""

import subprocess
import sys

import duckdb
import pytest
from konstruct import Project
from support import write
from warehouse_support import (
    CUSTOMERS,
    PAYMENTS,
    VIEW,
    assert_is_read,
    assert_is_verified,
    columns,
    dbt_project,
    reasons,
    values,
)

DATA = f"""
    CREATE SCHEMA raw;
    CREATE TABLE raw.customers (id INT PRIMARY KEY, name TEXT, nickname TEXT, home ROW(city TEXT));
    CREATE TABLE raw.payments (id INT, customer INT, cents INT);
    CREATE TABLE raw.unmentioned (id INT);
    CREATE VIEW raw.large_payments AS {VIEW};
    INSERT INTO raw.customers VALUES {values(CUSTOMERS, "ROW({})")};
    INSERT INTO raw.payments VALUES {values(PAYMENTS)};
"""


def run(root, sql):
    with duckdb.connect(root / "shop.duckdb") as connection:
        connection.execute(sql)


@pytest.fixture
def root(tmp_path):
    run(tmp_path, DATA)
    return dbt_project(tmp_path, {"type": "duckdb", "path": "shop.duckdb"}, "c.home.city")


def test_what_the_repository_names_is_read_and_kept_up_to_date(root):
    project = Project(root)
    assert_is_read(project)
    assert "shop.raw.unmentioned" not in set(project.table("relation")["id"])
    assert "shop.main.everyone.id" in set(project.table("grain")["column"])
    run(root, "ALTER TABLE raw.customers ADD zip TEXT")
    assert columns(project, "everyone")[-1] == "zip"


def test_a_models_sql_is_newer_than_its_table(root):
    run(root, "CREATE TABLE everyone AS SELECT id, 0 AS dropped FROM raw.customers")
    write(root, {"models/names.sql": "SELECT name FROM {{ ref('everyone') }}"})
    project = Project(root)
    assert columns(project, "everyone") == ["id", "name", "nickname", "home"]
    found = project.verify()
    assert_is_verified(found)
    assert found.skipped == []


def test_a_file_that_is_in_use_or_damaged_is_a_warning(root):
    project = Project(root)
    project.build()
    run(root, "CREATE TABLE later (id INT)")
    hold = "import duckdb; c = duckdb.connect('shop.duckdb'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], cwd=root, **pipes) as holder:
        holder.stdout.readline()
        assert reasons(project) == ["the warehouse shop: shop.duckdb is open in another program"]
        assert columns(project, "everyone") == ["id", "name", "nickname", "home"]
        holder.communicate(b"\n")
    assert reasons(project) == []
    write(root, {"shop.duckdb": "version https://git-lfs.github.com/spec/v1\n"})
    assert reasons(project) == [
        "the warehouse shop: shop.duckdb is no DuckDB file that can be read"
    ]


def test_konstruct_toml_names_a_file_for_plain_sql(tmp_path):
    settings = '[warehouses.main]\ntype = "duckdb"\npath = "shop.duckdb"'
    files = {"konstruct.toml": settings, "everyone.sql": "SELECT * FROM raw.customers"}
    project = Project(write(tmp_path, files))
    assert reasons(project) == ["the warehouse main: its file is missing"]
    run(tmp_path, DATA)
    assert columns(project, "everyone") == ["id", "name", "nickname", "home"]
