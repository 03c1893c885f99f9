"""Databricks cannot be run, so DuckDB stands in for its connector and its information schema.

This tests our side only: the queries, what is asked for again, and how answers are read.
"""

import sys
from types import SimpleNamespace

import duckdb
import pytest
import sqlglot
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
    reasons,
    values,
)

CLIENT = "konstruct.extract.warehouses.clients.databricks"
DATA = f"""
    ATTACH ':memory:' AS shop; USE shop; CREATE SCHEMA raw; CREATE SCHEMA unity;
    CREATE TABLE raw.customers (id INT PRIMARY KEY, name TEXT, nickname TEXT, home ROW(city TEXT));
    CREATE TABLE raw.payments (id INT, customer INT, cents INT);
    CREATE VIEW raw.large_payments AS {VIEW};
    INSERT INTO raw.customers VALUES {values(CUSTOMERS, "ROW({})")};
    INSERT INTO raw.payments VALUES {values(PAYMENTS)};
    CREATE TABLE unity.tables AS SELECT table_schema, table_name, table_type,
        TIMESTAMP '2024-01-01' AS last_altered FROM information_schema.tables;
    CREATE VIEW unity.columns AS SELECT *, CASE column_name WHEN 'home' THEN 'struct<city:string>'
        ELSE replace(data_type, 'VARCHAR', 'string') END AS full_data_type
        FROM information_schema.columns;
    CREATE TABLE unity.views AS
        SELECT 'raw' AS table_schema, 'large_payments' AS table_name, '{VIEW}' AS view_definition;
    CREATE VIEW unity.schemata AS SELECT 'raw' AS schema_name;
    CREATE VIEW unity.key_column_usage AS FROM information_schema.key_column_usage;
    CREATE VIEW unity.table_constraints AS FROM information_schema.table_constraints;
"""


class Connector:
    def __init__(self):
        self.database = duckdb.connect().execute(DATA)
        self.asked, self.refused = [], None

    def connect(self, **options):
        self.options = options
        return self

    def cursor(self):
        return self

    def execute(self, sql):
        self.asked.append(sql)
        if self.refused and self.refused in sql:
            raise RuntimeError(f"denied to the token {self.options['access_token']}")
        own = sql.replace("information_schema", "unity")
        self.database.execute(sqlglot.transpile(own, "databricks", "duckdb")[0])

    def fetchall(self):
        return self.database.fetchall()

    def close(self):
        pass


@pytest.fixture
def connector(monkeypatch):
    monkeypatch.setitem(sys.modules, "databricks", SimpleNamespace(sql=(found := Connector())))
    yield found
    sys.modules.pop(CLIENT, None)


@pytest.fixture
def project(tmp_path, connector):
    output = {"type": "databricks", "host": "127.0.0.1", "http_path": "/sql", "catalog": "shop"}
    output |= {"schema": "raw", "token": "{{ env_var('SHOP_SECRET') }}"}
    return Project(dbt_project(tmp_path, output, "c.home.city"))


def test_it_is_read_and_verified_with_telemetry_off(project, connector):
    assert_is_verified(project.verify(warehouse=True))
    assert_is_read(project)
    assert "shop.raw.customers.id" in set(project.table("grain")["column"])
    assert (connector.options["access_token"], connector.options["enable_telemetry"]) == (
        SECRET,
        False,
    )
    assert {sql.split()[0] for sql in connector.asked} == {"SELECT"}


def test_only_what_changed_or_was_refused_is_read_again(project, connector):
    def described():
        connector.asked.clear()
        project.build(warehouse=True)
        return " ".join(sql for sql in connector.asked if "full_data_type" in sql)

    connector.refused = "key_column_usage"
    assert "'payments'" in described()
    assert reasons(project) == ["the warehouse shop: keys: denied to the token ***"]
    assert_hides(project.root, SECRET)
    connector.refused = None
    assert "'payments'" in described()
    assert described() == ""
    connector.database.execute("""ALTER TABLE raw.customers ADD zip TEXT;
        UPDATE unity.tables SET last_altered = '2024-02-02' WHERE table_name = 'customers'""")
    assert "table_name IN ('customers')" in described()
    assert columns(project, "everyone")[-1] == "zip"
