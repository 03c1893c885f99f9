"""What a statement knows of the routine around it."""

import pytest
from konstruct.extract.sql.script import parse_script
from sqlglot import exp


@pytest.mark.parametrize(
    ("dialect", "script", "names"),
    [
        ("postgres", "DO $$ BEGIN SELECT x, y INTO STRICT a, b FROM t; END $$", ("a", "b")),
        ("postgres", "DO $$ BEGIN SELECT x, y FROM t INTO r; END $$", ("r",)),
        ("postgres", "DO $$ BEGIN FOR r IN SELECT x, y FROM t LOOP END LOOP; END $$", ("r",)),
        ("tsql", "SELECT @a = x, @b = y FROM t", ("a", "b")),
        ("tsql", "DECLARE @n INT, @a INT = (SELECT x, y FROM t)", ("a",)),
        (
            "tsql",
            "DECLARE c CURSOR FOR SELECT x, y FROM t FETCH NEXT FROM c INTO @a, @b",
            ("a", "b"),
        ),
        ("mysql", "SELECT x, y INTO @a, @b FROM t", ("a", "b")),
        ("oracle", "BEGIN SELECT x, y BULK COLLECT INTO a, b FROM t; END;", ("a", "b")),
        ("bigquery", "DECLARE a DEFAULT (SELECT x, y FROM t)", ("a",)),
        ("snowflake", "SET (a, b) = (SELECT x, y FROM t)", ("a", "b")),
    ],
)
def test_a_query_that_sets_variables_writes_no_table(dialect, script, names):
    *_, last = parse_script(script, dialect)
    assert (last.tree.sql(), last.sets) == ("SELECT x, y FROM t", names)


@pytest.mark.parametrize("dialect", ["postgres", "tsql", ""])
def test_select_into_outside_a_block_writes_a_table(dialect):
    (found,) = parse_script("SELECT x INTO a FROM t", dialect)
    assert (found.tree.args["into"].this.name, found.sets) == ("a", ())


def test_a_value_is_followed_from_one_variable_to_the_next():
    script = "DECLARE a DEFAULT (SELECT max(x) FROM t); SET b = a + 1; SET c = 2"
    found = [(item.sets, item.tree.sql()) for item in parse_script(script, "bigquery")]
    assert found == [(("a",), "SELECT MAX(x) FROM t"), (("b",), "SELECT a + 1")]


def test_names_go_out_of_scope_with_their_routine():
    script = """
        CREATE PACKAGE BODY etl AS
          shared NUMBER;
          PROCEDURE fill(day IN DATE) IS n NUMBER; BEGIN DELETE FROM a; END fill;
          PROCEDURE wipe IS BEGIN DELETE FROM b; END;
        END etl;
        DELETE FROM c;
    """
    assert [(item.routine, item.variables) for item in parse_script(script, "oracle")] == [
        ("etl.fill", {"etl", "shared", "fill", "day", "n"}),
        ("etl.wipe", {"etl", "shared", "wipe"}),
        ("", set()),
    ]


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("tsql", "CREATE PROC p @x INT AS SELECT x FROM t"),
        ("snowflake", "CREATE PROCEDURE p(x INT) RETURNS INT AS $$ BEGIN SELECT x; END $$"),
    ],
)
def test_a_variable_that_needs_a_sign_does_not_hide_a_column(dialect, script):
    (found,) = parse_script(script, dialect)
    assert (found.routine, found.variables) == ("p", set())


@pytest.mark.parametrize(
    ("dialect", "definition", "columns"),
    [
        ("postgres", "RETURNS TABLE (a int) AS 'SELECT x FROM t' LANGUAGE sql", ("a",)),
        ("postgres", "RETURNS TABLE (a int) BEGIN ATOMIC SELECT x FROM t; END", ("a",)),
        ("postgres", "RETURNS SETOF t AS $$ BEGIN RETURN QUERY SELECT x FROM t; END $$", ()),
        ("snowflake", "RETURNS TABLE (a INT) AS $$ SELECT x FROM t $$", ("a",)),
        ("tsql", "RETURNS TABLE AS RETURN (SELECT x FROM t)", ()),
        ("tsql", "RETURNS TABLE AS RETURN SELECT x FROM t", ()),
        ("databricks", "RETURNS TABLE (a INT) RETURN SELECT x FROM t", ("a",)),
    ],
)
def test_a_table_function_returns_its_query(dialect, definition, columns):
    (found,) = parse_script(f"CREATE FUNCTION s.f() {definition}", dialect)
    assert found.tree.sql() == "SELECT x FROM t"
    assert (found.routine, found.returns, found.returned_columns) == ("s.f", True, columns)


def test_a_table_variable_is_a_table():
    script = "DECLARE @rows TABLE (x INT) INSERT INTO @rows SELECT 1 SELECT x FROM @rows"
    found = [(type(p.tree), p.tree.find(exp.Table).name) for p in parse_script(script, "tsql")]
    assert found == [(exp.Create, "@rows"), (exp.Insert, "@rows"), (exp.Select, "@rows")]


def test_lines_survive_bodies_comments_and_repairs():
    script = """-- 1
        DO $$ BEGIN /* 2
        3 */ CREATE MATERIALIZED VIEW m
            TABLESPACE fast AS SELECT 'a
            b' AS s,
            six FROM {{
            schema }}.t WHERE
            eight WITH NO DATA; END $$"""
    (found,) = parse_script(script, "postgres")
    columns = found.tree.find_all(exp.Column)
    assert found.line == 3
    assert {c.name: c.this.meta["line"] + found.line_offset for c in columns} == {
        "six": 6,
        "eight": 8,
    }
