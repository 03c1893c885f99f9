"""Standard SQL means the same in every dialect that the settings accept."""

import pytest
from konstruct.extract.settings import DIALECTS
from support import grouped, many

SQL = """
CREATE TABLE {d}_sales (id INT, buyer INT, amount INT, paid INT);
CREATE TABLE {d}_buyers (id INT, region VARCHAR(9));
CREATE VIEW {d}_totals AS
WITH net AS (SELECT buyer, COALESCE(amount, 0) * 2 AS net FROM {d}_sales WHERE paid > 0)
SELECT UPPER(b.region) AS area, SUM(net.net) AS total
FROM net LEFT JOIN {d}_buyers b ON b.id = net.buyer GROUP BY UPPER(b.region);
"""
ROWS = {("paid", "filter"), ("buyer", "join"), ("id", "join"), ("region", "group")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    scripts = {dialect: (dialect, SQL.format(d=dialect)) for dialect in DIALECTS}
    return many(tmp_path_factory.mktemp("dialects"), scripts)


def test_every_dialect_gives_the_same_edges(project):
    edges = grouped(project.edges(), lambda row: (row[2], row[3]))
    assert project.table("gap").empty
    for dialect in DIALECTS:
        for column, source in (("area", "region"), ("total", "amount")):
            found = {(edge[1], edge[4]) for edge in edges[f"{dialect}_totals", column]}
            assert found == {(source, "modify"), *ROWS}, dialect


def test_every_dialect_gives_the_same_formula(project):
    for dialect in DIALECTS:
        found = project.explain(f"{dialect}_totals.total", english=True)
        assert found.composed == f"SUM(COALESCE({dialect}_sales.amount, 0) * 2)"
        assert "is the sum of" in found.english.sentence
