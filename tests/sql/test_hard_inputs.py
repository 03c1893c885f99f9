"""Large statements are followed whole, and explained, with no recursion error."""

import pytest
from support import grouped, many


def ctes(first, step, count):
    later = "".join(f", c{n} AS ({step.format(f'c{n - 1}')})" for n in range(1, count + 1))
    return f"WITH c0 AS ({first}){later} SELECT x FROM c{count}"


SELF_JOIN = "".join(f" JOIN t t{n} ON t{n}.id = t{n - 1}.id" for n in range(1, 10))
QUERIES = {
    "chain": ctes("SELECT a AS x FROM t", "SELECT x + 1 AS x FROM {}", 300),
    "stars": ctes("SELECT a AS x, * FROM t", "SELECT * FROM {}", 300),
    "diamond": ctes(
        "SELECT id, a AS x FROM t",
        "SELECT l.id, l.x + r.x AS x FROM {0} l JOIN {0} r ON l.id = r.id",
        60,
    ),
    "wide": f"SELECT a AS x, {', '.join(f'a + {n} AS c{n}' for n in range(1499))} FROM t",
    "branches": " UNION ALL ".join(f"SELECT a + {n} AS x FROM t" for n in range(500)),
    "either": f"SELECT a AS x FROM t WHERE {' OR '.join(f'id = {n}' for n in range(5000))}",
    "arms": f"SELECT CASE {' '.join(f'WHEN a={n} THEN {n}' for n in range(5000))} END AS x FROM t",
    "self_join": f"SELECT t0.a + t9.a AS x FROM t t0{SELF_JOIN}",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    scripts = {name: ("postgres", sql) for name, sql in QUERIES.items()}
    scripts["schema"] = ("postgres", "CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    return many(tmp_path_factory.mktemp("hard"), scripts)


@pytest.mark.parametrize("name", QUERIES)
def test_hard_input_is_followed_and_explained(project, name):
    explanation = project.explain(f"{name}.x", english=True)
    assert explanation.sources == ["t.a"]
    assert explanation.gaps == []


def test_every_column_and_reading_is_counted(project):
    assert len(next(model for model in project.models() if model.name == "wide").columns) == 1500
    readings = grouped(project.table("reading"), lambda row: row[0])
    assert {row[2] for row in readings["self_join"]} == set(range(1, 11))
    assert len(readings["branches"]) == 500


def test_a_diamond_names_its_shared_parts(project):
    explanation = project.explain("diamond.x")
    assert len(explanation.composed) < 2000
    assert 10 < len(explanation.parts) <= 60
