"""`verify --synthetic`, on one project whose models each show one thing."""

import pytest
import sqlglot
from konstruct import KonstructError, Project
from konstruct.verify.duckdb_bench import Sandbox
from konstruct.verify.report import sections
from konstruct.verify.synthetic.pool import NOW
from konstruct.verify.translation import for_duckdb
from support import many

TABLES = """
    CREATE TABLE orders (id INT PRIMARY KEY, customer INT, status TEXT, amount DECIMAL(9, 2),
        placed DATE, note TEXT);
    CREATE TABLE customers (id INT PRIMARY KEY, name TEXT, nickname TEXT, zip TEXT);
    CREATE TABLE readings (specimen INT, item INT, value DOUBLE);
"""
CONFIRMED = {
    "selective": (
        "duckdb",
        """SELECT c.name, sum(o.amount) AS total FROM orders o JOIN customers c ON c.id = o.customer
        WHERE o.status LIKE 'ship%d' AND substr(c.zip, 1, 3) IN ('941', '100')
            AND o.placed BETWEEN DATE '1999-02-01' AND DATE '1999-02-01' + INTERVAL 5 DAY
            AND o.amount > 70000 + 12 GROUP BY c.name""",
    ),
    "pivoted": (
        "postgres",
        """WITH wide AS (
            SELECT specimen, max(CASE WHEN item = 50801 THEN value END) AS oxygen,
                max(CASE WHEN item = 50902 AND value <= 0.3 THEN value END) AS salt
            FROM readings GROUP BY specimen)
        SELECT specimen, oxygen / salt AS ratio FROM wide WHERE oxygen + salt IS NOT NULL""",
    ),
    "frequent": (
        "tsql",
        "SELECT customer, max(placed) AS latest FROM orders GROUP BY customer HAVING count(*) > 12",
    ),
    "lonely": (
        "trino",
        """SELECT coalesce(nickname, name) AS called FROM customers c
        WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer = c.id)""",
    ),
    "unmatched": (
        "duckdb",
        """SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer = c.id AND o.amount > 900
        WHERE o.customer IS NULL""",
    ),
    "untyped": (
        "snowflake",
        """SELECT datediff(day, opened, closed) AS days, iff(urgent, fee * 2, fee) AS fee,
            payload:device.os::string AS os
        FROM raw.tickets WHERE opened > dateadd(day, -30, current_date())""",
    ),
    "nested": (
        "bigquery",
        "SELECT v.place.city AS city, tag FROM web.visits v, UNNEST(v.tags) AS tag WHERE tag = 'x'",
    ),
    "shadowed": (
        "bigquery",
        """SELECT labels, EXTRACT(DATE FROM seen_at) AS day, FARM_FINGERPRINT(url) AS page
        FROM web.hits h, UNNEST(h.labels) AS labels""",
    ),
    "zoned": (
        "bigquery",
        """SELECT TIMESTAMP(DATETIME(day, TIME(12, 0, 0)), zone) - INTERVAL 12 HOUR AS start,
            DATE(seen_at, zone) AS seen, CAST(line AS STRING FORMAT '00') AS line FROM web.trips""",
    ),
    "turned": (
        "bigquery",
        """SELECT ARRAY_AGG(top_a ORDER BY low_b LIMIT 1)[OFFSET(0)] AS best
        FROM (SELECT page, kind, score FROM web.scores)
        PIVOT (MAX(score) AS top, MIN(score) AS low FOR kind IN ('a', 'b'))""",
    ),
    "fetched": ("duckdb", "SELECT note FROM orders WHERE placed < 'unknown_macro__latest'::DATE"),
    "pathed": ("postgres", "SELECT id, body #>> '{a,b}' AS b FROM docs WHERE body ->> 'c' = 'x'"),
    "starred": ("duckdb", "SELECT * FROM raw.events WHERE kind = 'click'"),
    "inserted": ("duckdb", "INSERT INTO archive (b, a) SELECT id AS a, note AS b FROM orders"),
}
REFUSED = {
    "from_csv": ("SELECT a FROM read_csv('rows.csv')", "read_csv()"),
    "from_file": ("SELECT a FROM 'rows.csv'", "reads a file"),
    "updated": ("UPDATE updated SET a = b", "UPDATE is not a reading query"),
    "unknown": ("SELECT our_function(id) AS a FROM orders", "our_function does not exist"),
    "endless": ("SELECT sum(range + id) AS a FROM range(9e15::BIGINT), orders", "time limit"),
    "gamble": ("SELECT id + random() AS a FROM orders", "not deterministic"),
}
OTHERS = {
    "tables": TABLES,
    "idle": "SELECT id, amount * 0 + CASE WHEN false THEN customer ELSE 1 END AS a FROM orders",
    "barren": "SELECT note FROM orders WHERE id < 0 AND id > 0",
    "stamped": "SELECT id, uuid() || note AS token, now() AS seen FROM orders",
    # Sorting by `amount` decides which row comes first, though no clause says so.
    "arbitrary": """SELECT sum(rank) AS ranks, first(note) AS any_note
        FROM (SELECT note, rank() OVER (ORDER BY amount) AS rank FROM orders)""",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    plain = OTHERS | {name: sql for name, (sql, _) in REFUSED.items()}
    scripts = CONFIRMED | {name: ("duckdb", sql) for name, sql in plain.items()}
    root = tmp_path_factory.mktemp("synthetic")
    (root / "rows.csv").write_text("a\n1\n")
    return many(root, scripts)


@pytest.fixture(scope="module")
def found(project):
    names = [model.name for model in project.models() if model.name != "endless"]
    return project.verify(synthetic=True, select=names)


def checked(found, name):
    return next(model for model in found.models if model.model == name)


@pytest.mark.parametrize("name", CONFIRMED)
def test_rows_are_made_to_reach_every_edge(found, name):
    edges = checked(found, "archive" if name == "inserted" else name).edges
    assert len(edges) > 1
    assert [edge for edge in edges if not edge.confirmed] == []


def test_a_condition_counts_once_for_each_column_and_kind(found):
    edges = {(edge.source, edge.target, edge.kind) for edge in checked(found, "frequent").edges}
    assert edges == {
        ("orders.customer", "frequent.customer", "copy"),
        ("orders.placed", "frequent.latest", "modify"),
        ("orders.customer", None, "group"),
    }


def test_an_edge_that_can_move_nothing_is_not_exercised(found):
    idle = [edge.source for edge in checked(found, "idle").edges if not edge.confirmed]
    assert idle == ["orders.customer"]


def test_a_model_with_no_rows_is_reported_once(found):
    report = sections(found, str)
    assert report["No rows"] == ["barren"]
    assert not any("barren" in line for line in report["Not exercised"])


def test_nothing_is_unexplained_and_the_counts_add_up(found):
    assert (found.unexplained, found.broken_keys) == (0, 0)
    assert found.claimed == found.confirmed + found.not_exercised
    assert found.claimed == sum(len(model.edges) for model in found.models)


def test_derived_keys_are_checked(found):
    keys = [(key.columns, key.holds) for key in checked(found, "selective").keys]
    assert keys == [(["selective.name"], True)]


def test_chance_is_recognised_and_confirms_nothing(found):
    model = checked(found, "stamped")
    assert model.not_deterministic == ["stamped.token"]
    assert {edge.target: edge.confirmed for edge in model.edges} == {
        "stamped.id": True,
        "stamped.token": False,
    }


def test_an_output_that_depends_on_the_order_of_rows_is_not_blamed(found):
    model = checked(found, "arbitrary")
    assert (model.not_deterministic, model.movements) == (["arbitrary.any_note"], [])


@pytest.mark.parametrize("name", sorted(REFUSED.keys() - {"endless"}))
def test_what_cannot_be_run_is_skipped_with_the_reason(found, name):
    assert REFUSED[name][1] in {model.model: model.reason for model in found.skipped}[name]


def test_a_query_is_stopped_at_the_time_limit(project):
    (skipped,) = project.verify(synthetic=True, select="endless", timeout=0.3).skipped
    assert skipped.reason == "it ran past the time limit of 0.3 s"


def test_a_model_gets_the_same_result_alone(project, found):
    assert project.verify(synthetic=True, select="idle").models == [checked(found, "idle")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"synthetic": True, "rows": 0}, "from 1 to 100,000 rows"),
        ({"synthetic": True, "select": "idel"}, "Did you mean idle"),
        ({"synthetic": True, "select": "orders"}, "selects no model"),
        ({}, "pass --synthetic"),
        ({"warehouse": True}, "no warehouse to connect to"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(project, options, message):
    with pytest.raises(KonstructError, match=message):
        project.verify(**options)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [("to_number(a, '9.9')", "CAST(a AS DOUBLE)"), ("to_char(a, pattern)", "TO_CHAR(a, pattern)")],
)
def test_a_translation_may_drop_a_constant_but_not_a_column(sql, expected):
    assert for_duckdb(sqlglot.parse_one(sql, "snowflake"), "snowflake", NOW) == expected


def test_a_real_time_zone_in_a_column_is_kept():
    sql = """SELECT TIMESTAMP(noon, zone), DATETIME(TIMESTAMP(noon), zone)
        FROM (SELECT DATETIME '2024-01-01 12:00:00' AS noon, 'Asia/Tokyo' AS zone)"""
    translated = for_duckdb(sqlglot.parse_one(sql, "bigquery"), "bigquery", NOW)
    assert [moment.hour for moment in Sandbox(5).run(translated)[0]] == [3, 21]


def test_sql_in_memory_is_verified_too():
    project = Project.from_sql("SELECT a + b AS c FROM t", schema={"t": {"a": "INT", "b": "INT"}})
    assert project.explain("query.c").steps[0].verified is None
    assert project.verify(synthetic=True).confirmed == 2
    assert project.explain("query.c").steps[0].verified == "synthetic"
