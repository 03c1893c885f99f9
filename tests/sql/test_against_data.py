"""Lineage and grain are claims about data. DuckDB tests them on generated queries."""

import os
from collections import Counter

import duckdb
import pytest
from generated_queries import SCHEMA, TABLES, Generator, fill
from konstruct import Project
from support import grouped

COUNT = int(os.environ.get("KONSTRUCT_TEST_QUERIES", "80"))
QUERIES = {f"q{seed}": Generator(seed).statement() for seed in range(COUNT)}
SCRIPT = SCHEMA + "".join(f"CREATE VIEW {name} AS {sql};\n" for name, (sql, _) in QUERIES.items())


@pytest.fixture(scope="module")
def project():
    return Project.from_sql(SCRIPT, dialect="duckdb")


@pytest.fixture(scope="module")
def database():
    connection = duckdb.connect(config={"threads": 1})
    fill(connection, seed=1)
    return connection


def columns_of(database, name):
    sql, columns = QUERIES[name]
    rows = database.execute(sql).fetchall()
    return {column: Counter(row[at] for row in rows) for at, column in enumerate(columns)}


@pytest.fixture(scope="module")
def movements(database):
    """Each (table, column, query, output) where changing the column moves the output."""
    before = {name: columns_of(database, name) for name in QUERIES}
    moved = set()
    for table, columns in TABLES.items():
        for column in columns:
            database.execute(f"BEGIN; UPDATE {table} SET {column} = {column} * 2 + 1")
            for name in (name for name in QUERIES if table in QUERIES[name][0]):
                after = columns_of(database, name)
                moved |= {(table, column, name, c) for c in after if after[c] != before[name][c]}
            database.execute("ROLLBACK")
    return moved


def predicted(project):
    return {tuple(row[:4]) for row in project.edges().values.tolist()}


def test_no_output_moves_that_lineage_does_not_predict(project, movements):
    assert project.gaps() == []
    assert len(movements) > 5 * COUNT
    assert {(move, QUERIES[move[2]][0]) for move in movements - predicted(project)} == set()


def test_a_binder_that_forgets_join_conditions_is_caught(movements, monkeypatch):
    monkeypatch.setattr("konstruct.extract.sql.binder.joins.condition", lambda *_: None)
    monkeypatch.setattr("konstruct.extract.work.workers.PARALLEL_FROM", float("inf"))
    assert movements - predicted(Project.from_sql(SCRIPT, dialect="duckdb"))


def test_outputs_are_those_that_duckdb_reports(project, database):
    for model in project.models():
        described = database.execute(f"DESCRIBE {QUERIES[model.name][0]}").fetchall()
        assert model.columns == [row[0] for row in described]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_derived_key_is_unique(project, seed):
    connection = duckdb.connect(config={"threads": 1})
    fill(connection, seed)
    keys = grouped(project.table("grain"), lambda row: row[:2])
    assert len(keys) > COUNT / 4
    for (name, _), rows in keys.items():
        sql = QUERIES[name][0] if name in QUERIES else f"FROM {name}"
        columns = ", ".join(column.partition(".")[2] for *_, column in rows)
        repeats = f"SELECT 1 FROM ({sql}) GROUP BY {columns} HAVING count(*) > 1"
        assert connection.execute(repeats).fetchall() == [], (columns, sql)
