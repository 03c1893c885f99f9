"""Lineage that is wrong on purpose, which `verify` must notice."""

import pytest
from konstruct import Project

SQL = """
    CREATE TABLE t (a INT, b INT, c INT, d INT, e INT);
    CREATE VIEW sums AS SELECT a + b AS total, c FROM t WHERE d > 0;
    CREATE VIEW counts AS SELECT a, count(*) AS n FROM t GROUP BY a;
    CREATE TABLE u (id INT PRIMARY KEY, score INT, name TEXT);
    CREATE VIEW ranks AS SELECT name, id + 1 AS next,
        row_number() OVER (ORDER BY score, id) AS place FROM u;
    CREATE TABLE w (a INT, b INT, c INT, d INT, e INT PRIMARY KEY, f INT, g INT, h INT);
    CREATE VIEW wide AS SELECT a, b, c, d, e, f + g AS total, g, h,
        row_number() OVER (ORDER BY h, e) AS place FROM w;
"""


@pytest.fixture(scope="module")
def project():
    return Project.from_sql(SQL, dialect="duckdb", engine="duckdb")


@pytest.fixture
def tampered(project):
    """Verify with the store's tables changed by `change`, and then put them back."""
    connection = project._store().connection
    tables = ("value_edge", "influence", "grain")

    def verify(change, model="sums"):
        connection.execute(change)
        return project.verify(synthetic=True, select=model)

    for table in tables:
        connection.execute(f"CREATE OR REPLACE TABLE saved_{table} AS FROM {table}")
    yield verify
    for table in tables:
        connection.execute(f"CREATE OR REPLACE TABLE {table} AS FROM saved_{table}")


def movements(found):
    return {(moved.source, moved.target) for model in found.models for moved in model.movements}


def test_a_deleted_value_edge_is_unexplained(project, tampered):
    found = tampered("DELETE FROM value_edge WHERE source = 't.b'")
    assert (found.unexplained, movements(found)) == (1, {("t.b", "sums.total")})
    assert project.explain("sums.total").steps[0].verified is None
    assert project.explain("sums.c").steps[0].verified == "synthetic"


def test_a_deleted_filter_is_unexplained(tampered):
    found = tampered("DELETE FROM influence WHERE source = 't.d'")
    assert movements(found) == {("t.d", "sums.total"), ("t.d", "sums.c")}


def test_an_edge_to_the_wrong_column_is_both(tampered):
    found = tampered("UPDATE value_edge SET target = 'sums.c' WHERE source = 't.b'")
    assert (found.not_exercised, movements(found)) == (1, {("t.b", "sums.total")})


@pytest.mark.parametrize(
    "invention",
    [
        "INSERT INTO value_edge VALUES ('t.e', '', 'sums.total', '', 'modify', 0)",
        "INSERT INTO influence VALUES ('t.e', '', 'sums', 'filter')",
    ],
)
def test_an_invented_edge_is_not_exercised(tampered, invention):
    found = tampered(invention)
    assert (found.claimed, found.confirmed, found.unexplained) == (5, 4, 0)
    assert [edge.source for edge in found.models[0].edges if not edge.confirmed] == ["t.e"]


def test_a_value_that_only_changes_rows_has_moved(project, tampered):
    assert project.verify(synthetic=True, select="ranks").not_exercised == 0
    found = tampered("DELETE FROM value_edge WHERE source = 'u.score'", "ranks")
    assert movements(found) == {("u.score", "ranks.place")}


def test_columns_that_are_perturbed_together_are_told_apart(tampered):
    found = tampered(
        """UPDATE value_edge SET source = if(source = 'w.a', 'w.b', 'w.a')
            WHERE target IN ('wide.a', 'wide.b');
        DELETE FROM value_edge WHERE (source, target) IN (
            ('w.g', 'wide.total'), ('w.h', 'wide.place'))""",
        "wide",
    )
    wrong = {(edge.source, edge.target) for edge in found.models[0].edges if not edge.confirmed}
    assert wrong == {("w.a", "wide.b"), ("w.b", "wide.a")}
    missed = {("w.a", "wide.a"), ("w.b", "wide.b"), ("w.g", "wide.total"), ("w.h", "wide.place")}
    assert movements(found) == missed


def test_a_wrong_key_is_broken(tampered):
    found = tampered("""UPDATE grain SET "column" = 'counts.n'""", "counts")
    assert found.broken_keys == 1
