"""What cannot be followed is reported, and costs nothing else."""

import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from konstruct.extract.sql.script import Parsed, Unparsed, parse_model, parse_script, results

GOOD = "INSERT INTO a SELECT 'x' FROM b;\n"


@pytest.mark.parametrize(
    ("dialect", "statement", "cause", "target"),
    [
        ("postgres", "INSERT INTO s.t SELECT (x FROM b", results.SYNTAX, "s.t"),
        ("postgres", "INSERT INTO t SELECT 'open FROM b", results.SYNTAX, "t"),
        ("postgres", "INSERT INTO t (x y z)\nSELECT x FROM b", results.SYNTAX, "t"),
        ("postgres", "CREATE TABLE t AS EXECUTE plan", results.DYNAMIC, "t"),
        ("postgres", "UPDATE t SET x = 1 {{ a }} {{ b }}", results.TEMPLATE, "t"),
        (
            "postgres",
            "DO $$ BEGIN EXECUTE 'DELETE FROM t WHERE (' || w; END $$",
            results.DYNAMIC,
            "t",
        ),
        ("postgres", "EXECUTE format('DELETE FROM t_%s ', n)", results.DYNAMIC, ""),
        ("postgres", "CREATE FUNCTION f() RETURNS int AS 'SELECT ('", results.FUNCTION_BODY, ""),
        ("postgres", "EXECUTE 'DROP ' || t", results.DYNAMIC, ""),
        ("tsql", "EXEC (@sql)", results.DYNAMIC, ""),
        ("tsql", "EXEC sys.sp_executesql @sql", results.DYNAMIC, ""),
        ("tsql", "INSERT INTO #t EXEC p", results.DYNAMIC, "#t"),
        ("oracle", "EXECUTE IMMEDIATE text_of('t')", results.DYNAMIC, ""),
        ("snowflake", "CREATE SCHEMA a CLONE b", results.UNSUPPORTED, ""),
        (
            "snowflake",
            "CREATE PROCEDURE p() RETURNS INT LANGUAGE JAVASCRIPT AS $$ it's; $$",
            results.FUNCTION_BODY,
            "",
        ),
    ],
)
def test_a_gap_costs_one_statement(dialect, statement, cause, target):
    before, gap, after = parse_script(f"{GOOD}{statement};\n{GOOD}", dialect)
    assert (gap.line, gap.cause, gap.target) == (2, cause, target)
    assert "\x1b" not in gap.reason
    assert before.tree == after.tree


def test_a_broken_statement_without_a_semicolon_spares_the_next():
    gap, found = parse_script(f"SELECT x FROM t WHERE\n{GOOD}", "postgres")
    assert (gap.line, gap.cause, found.line) == (1, results.SYNTAX, 2)


def test_a_reason_names_the_line_and_quotes_no_string():
    (gap,) = parse_script("\nSELECT x\nFROM t WHERE (1 'hunter2'", "postgres")
    assert "line 3" in gap.reason
    assert "hunter2" not in gap.reason


def test_a_template_branch_that_is_left_out_is_reported():
    gap, found = parse_script("SELECT x FROM {% if p %} a {% else %}\nb {% endif %}", "")
    assert (gap.line, gap.cause, found.tree.sql()) == (2, results.TEMPLATE, "SELECT x FROM a")


def test_a_placeholder_after_a_table_is_not_its_alias():
    gap, found = parse_script("SELECT t.x FROM t {{ filter }}", "")
    assert (gap.cause, found.tree.sql()) == (results.TEMPLATE, "SELECT t.x FROM t")


def test_a_broken_sqlmesh_header_spares_the_query():
    *_, found = parse_script("MODEL (; SELECT x FROM t", "duckdb")
    assert found.tree.sql() == "SELECT x FROM t"


def test_a_python_cell_that_runs_sql_is_reported():
    (gap,) = parse_script("-- MAGIC %python\n-- MAGIC spark.sql(q)", "databricks")
    assert (gap.line, gap.cause) == (2, results.UNSUPPORTED)


def test_a_model_is_one_query():
    assert parse_model("SELECT x FROM t;\n-- done", "").tree.sql() == "SELECT x FROM t"
    assert parse_model("SELECT x, FROM t WHERE y > = 1", "oracle").tree.named_selects == ["x"]
    for text in ("", "SELECT 1; SELECT 2", "DROP TABLE t", "SELECT (1"):
        assert isinstance(parse_model(text, ""), Unparsed)


@pytest.fixture
def parse_deep():
    """Parse as a build does, with room to recurse."""
    limit, size = sys.getrecursionlimit(), threading.stack_size(512 << 20)
    sys.setrecursionlimit(20_000)
    with ThreadPoolExecutor(1) as pool:
        yield lambda text: pool.submit(
            lambda: [*parse_script(text, "postgres"), parse_model(text, "postgres")]
        ).result()
    sys.setrecursionlimit(limit)
    threading.stack_size(size)


HARD = {
    "or": "SELECT 1 WHERE " + " OR ".join(f"x = {n}" for n in range(5000)),
    "case": "SELECT CASE " + "WHEN x = 1 THEN y " * 5000 + "END",
    "union": " UNION ALL ".join(["SELECT x FROM t"] * 500),
    "ctes": "WITH "
    + ", ".join(f"c{n + 1} AS (SELECT x FROM c{n})" for n in range(300))
    + "SELECT 1",
    "subqueries": "SELECT x FROM " + "(SELECT x FROM " * 400 + "t" + ") s" * 400,
}
TOO_HARD = {
    "400 levels": "SELECT " + "(" * 401 + "1" + ")" * 401,
    "of 400": "SELECT " + "NOT " * 20_000 + "x",
    "10,000 operators": "SELECT " + "x + " * 10_001 + "1",
    "2,000,000 characters": f"SELECT '{'x' * 2_000_000}'",
    "20 steps": "SELECT " + "ARRAY[" * 40 + "x" + "]" * 40,
}


@pytest.mark.parametrize("name", HARD)
def test_hard_input_parses(parse_deep, name):
    assert [type(found) for found in parse_deep(HARD[name])] == [Parsed, Parsed]


@pytest.mark.parametrize("limit", TOO_HARD)
def test_input_past_a_limit_names_it(parse_deep, limit):
    found = parse_deep(TOO_HARD[limit])
    assert [(gap.cause, limit in gap.reason) for gap in found] == [(results.PAST_LIMIT, True)] * 2


WORDS = """CREATE ALTER DROP TABLE VIEW PROCEDURE FUNCTION TRIGGER RETURNS RETURN AS BEGIN END IF
THEN FOR IN LOOP DECLARE CURSOR FETCH OPEN INTO INSERT SELECT UPDATE DELETE SET FROM ADD RENAME TO
COPY EXEC OUTPUT VALUES UNIQUE INDEX ON LOAD DATA ( ( ) ) , ; . = := t x @v :v 'a' ' $$ {{x}}"""


@pytest.mark.parametrize("dialect", ["", "tsql", "postgres", "oracle", "mysql", "snowflake"])
def test_no_jumble_of_words_raises(dialect):
    chance, words = random.Random(dialect), WORDS.split()
    for _ in range(400):
        text = " ".join(chance.choices(words, k=chance.randint(1, 9)))
        assert all(found.line == 1 for found in parse_script(text, dialect)), text
