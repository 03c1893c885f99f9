"""Each case is a script, and the plain statements that it amounts to."""

import logging

import pytest
import sqlglot
from konstruct.extract.sql.script import Parsed, parse_script

COPY_A = "INSERT INTO a SELECT x FROM b"
LOAD_T = "LOAD DATA INPATH '' INTO TABLE t"

CLIENTS = [
    ("tsql", f"USE d\nGO\n{COPY_A}\ngo 2 -- twice\n", ["USE d", COPY_A]),
    ("tsql", f":setvar db x\n{COPY_A}; GO", [COPY_A]),
    ("tsql", "SELECT 'a\nGO\nb' AS s", ["SELECT 'a\nGO\nb' AS s"]),
    ("postgres", f"\\set ON_ERROR_STOP on\n\\echo it's on\n{COPY_A} \\g\n", [COPY_A]),
    (
        "postgres",
        f"COPY t (x) FROM stdin;\nit's; data\n\\.\n{COPY_A}",
        ["COPY t (x) FROM stdin", COPY_A],
    ),
    ("postgres", f"\\copy t from 'f.csv'\n{COPY_A}", ["COPY t FROM 'f.csv'", COPY_A]),
    ("postgres", f"/* a /* b */ ; */ {COPY_A}", [COPY_A]),
    ("oracle", f"SET ECHO ON\nPROMPT it's on\n@other.sql\n{COPY_A}\n/\n{COPY_A}\n/", [COPY_A] * 2),
    ("oracle", "SELECT x\n/\ny FROM t", ["SELECT x / y FROM t"]),
    ("mysql", f"DELIMITER //\n{COPY_A}//\nDELIMITER ;\n# it's\n{COPY_A};", [COPY_A] * 2),
    (
        "mysql",
        "/*!50001 CREATE */ /*!50001 VIEW v AS SELECT x FROM t */;",
        ["CREATE VIEW v AS SELECT x FROM t"],
    ),
    (
        "databricks",
        f"-- Databricks notebook source\n{COPY_A}\n-- COMMAND ----------\n-- MAGIC %md\n"
        f"-- MAGIC it's\n-- COMMAND ----------\n-- MAGIC %sql\n-- MAGIC {COPY_A}",
        [COPY_A] * 2,
    ),
    ("mysql", "SELECT */* all */ FROM t", ["SELECT * FROM t"]),
    ("mysql", "SELECT @a := x FROM t", ["SELECT @a := x FROM t"]),
    ("", f"\ufeff{COPY_A};;", [COPY_A]),
]

NO_SEMICOLONS = [
    ("tsql", f"{COPY_A}\nSELECT 1 UNION ALL SELECT 2", [COPY_A, "SELECT 1 UNION ALL SELECT 2"]),
    ("tsql", "INSERT a VALUES (1) SELECT 2", ["INSERT a VALUES (1)", "SELECT 2"]),
    ("tsql", "UPDATE a SET x = 1 SET NOCOUNT ON", ["UPDATE a SET x = 1"]),
    (
        "tsql",
        "IF OBJECT_ID('a') IS NULL SELECT CASE WHEN x = 1 THEN 2 ELSE 3 END FROM b\n"
        "ELSE DROP TABLE IF EXISTS a",
        ["SELECT CASE WHEN x = 1 THEN 2 ELSE 3 END FROM b", "DROP TABLE IF EXISTS a"],
    ),
    ("tsql", f"GRANT SELECT, INSERT ON a TO u {COPY_A}", [COPY_A]),
    (
        "postgres",
        f"DROP TABLE a\nCREATE TABLE a (x INT)\n{COPY_A}\n{COPY_A}",
        ["DROP TABLE a", "CREATE TABLE a (x INT)", COPY_A, COPY_A],
    ),
    ("postgres", f"CREATE PROCEDURE p() AS $$ {COPY_A} $$ LANGUAGE sql\n{COPY_A}", [COPY_A] * 2),
    ("postgres", f"DO $$ BEGIN {COPY_A}; END $$ LANGUAGE plpgsql\n{COPY_A}", [COPY_A] * 2),
    ("spark", f"SET x = 1\n{COPY_A}", [COPY_A]),
]

BLOCKS = [
    (
        "tsql",
        f"CREATE PROC p @n AS INT = 1 WITH EXECUTE AS 'u' AS BEGIN TRY WHILE @n < 3 BEGIN {COPY_A}"
        " END END TRY BEGIN CATCH PRINT 'no' END CATCH",
        [COPY_A],
    ),
    (
        "tsql",
        "CREATE TRIGGER g ON t AFTER INSERT, UPDATE AS INSERT a SELECT i.x FROM inserted i",
        ["INSERT a SELECT i.x FROM t i"],
    ),
    (
        "postgres",
        f"DO $$ DECLARE n int; BEGIN IF CASE WHEN n > 0 THEN true END THEN {COPY_A};"
        f" ELSIF n < 0 THEN RAISE 'no'; END IF; EXCEPTION WHEN others THEN {COPY_A}; END $$",
        [COPY_A] * 2,
    ),
    ("postgres", f"BEGIN; {COPY_A}; END;", [COPY_A]),
    ("postgres", f"CREATE RULE r AS ON INSERT TO t DO ALSO {COPY_A}", [COPY_A]),
    (
        "mysql",
        f"DELIMITER $$\nCREATE DEFINER=`u`@`%` PROCEDURE p() MODIFIES SQL DATA BEGIN\n"
        f"again: REPEAT {COPY_A}; UNTIL 1 END REPEAT again; END$$",
        [COPY_A],
    ),
    ("mysql", f"CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW {COPY_A}", [COPY_A]),
    ("mysql", f"CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO {COPY_A}", [COPY_A]),
    ("oracle", f"BEGIN log_it('x'); FORALL i IN 1..3 {COPY_A}; END;\n/", [COPY_A]),
    ("bigquery", f"BEGIN WHILE true DO {COPY_A}; END WHILE; END", [COPY_A]),
    ("snowflake", f"EXECUTE IMMEDIATE $$ BEGIN {COPY_A}; RETURN 1; END $$", [COPY_A]),
    ("snowflake", f"CREATE TASK k WAREHOUSE = w AFTER j AS {COPY_A}", [COPY_A]),
    ("teradata", f"REPLACE MACRO m (n INT) AS ({COPY_A}; {COPY_A};);", [COPY_A] * 2),
]

REWRITES = [
    (
        "mysql",
        "RENAME TABLE a TO b, c TO d",
        ["ALTER TABLE a RENAME TO b", "ALTER TABLE c RENAME TO d"],
    ),
    ("mysql", "REPLACE INTO a SELECT x FROM b", [COPY_A]),
    (
        "mysql",
        "ALTER TABLE t CHANGE x y INT, ADD KEY k (y), ADD z INT AFTER y",
        ["ALTER TABLE t RENAME COLUMN x TO y", "ALTER TABLE t ADD COLUMN z INT"],
    ),
    ("mysql", "LOAD DATA LOCAL INFILE 'f' INTO TABLE t FIELDS TERMINATED BY ','", [LOAD_T]),
    ("tsql", "BULK INSERT t FROM 'f' WITH (FIRSTROW = 2)", [LOAD_T]),
    ("tsql", "EXEC sp_rename 'dbo.t.x', 'y', 'COLUMN'", ["ALTER TABLE dbo.t RENAME COLUMN x TO y"]),
    ("tsql", "ALTER TABLE b SWITCH TO a", ["INSERT INTO a SELECT * FROM b"]),
    ("tsql", "ALTER TABLE a DROP CONSTRAINT k", []),
    (
        "tsql",
        "CREATE TABLE t (x INT) WITH (SYSTEM_VERSIONING = ON (NEW_OPTION = 1))",
        ["CREATE TABLE t (x INT) WITH (SYSTEM_VERSIONING = ON)"],
    ),
    ("tsql", "UPDATE a SET x *= y + 1 WHERE z = 1", ["UPDATE a SET x = x * (y + 1) WHERE z = 1"]),
    ("tsql", "UPDATE a SET @v = x = y, @w = z", ["UPDATE a SET x = y, @w = z"]),
    ("tsql", "DELETE a WHERE x = 1", ["DELETE FROM a WHERE x = 1"]),
    (
        "tsql",
        "DELETE FROM a OUTPUT deleted.x INTO log (y) WHERE x = 1",
        ["DELETE FROM a WHERE x = 1", "INSERT INTO log (y) SELECT changed.x FROM a AS changed"],
    ),
    (
        "tsql",
        "ALTER TABLE a WITH CHECK ADD CONSTRAINT k PRIMARY KEY CLUSTERED (x ASC) ON [PRIMARY]",
        ["ALTER TABLE a ADD CONSTRAINT k PRIMARY KEY (x)"],
    ),
    ("postgres", 'SET search_path TO "$user", mart, public', ["USE SCHEMA mart"]),
    ("postgres", "ALTER TABLE s.a SET SCHEMA z", ["ALTER TABLE s.a RENAME TO z.a"]),
    ("postgres", "DROP MATERIALIZED VIEW a, b CASCADE", ["DROP VIEW a", "DROP VIEW b"]),
    ("postgres", "CREATE UNIQUE INDEX ON t USING btree (x)", ["CREATE UNIQUE INDEX i ON t (x)"]),
    ("postgres", "CREATE UNIQUE INDEX ON t (x) WHERE live", []),
    (
        "postgres",
        "CREATE MATERIALIZED VIEW m TABLESPACE fast AS SELECT x FROM t WITH NO DATA",
        ["CREATE MATERIALIZED VIEW m AS SELECT x FROM t"],
    ),
    (
        "oracle",
        "CREATE TABLE t (x NUMBER(3) NOT NULL ENABLE, CONSTRAINT k PRIMARY KEY (x) USING INDEX"
        " PCTFREE 10) SEGMENT CREATION IMMEDIATE PCTFREE 10",
        ["CREATE TABLE t (x NUMBER(3) NOT NULL, PRIMARY KEY (x))"],
    ),
    ("oracle", "CREATE SYNONYM s FOR d.t", ["CREATE VIEW s AS SELECT * FROM d.t"]),
    (
        "hive",
        "ALTER TABLE a EXCHANGE PARTITION (d = '1') WITH TABLE b",
        ["INSERT INTO a SELECT * FROM b"],
    ),
    ("redshift", "UNLOAD ('SELECT ''x'' FROM t') TO 's3://b'", ["SELECT 'x' FROM t"]),
    ("athena", "SELECT x FROM `s`.`t`", ['SELECT x FROM "s"."t"']),
    ("teradata", "SELECT x (TITLE 'Ex') FROM t", ["SELECT x FROM t"]),
    ("clickhouse", "ALTER TABLE t UPDATE x = y WHERE z", ["UPDATE t SET x = y WHERE z"]),
    ("snowflake", "SELECT x FROM IDENTIFIER('d.s.t')", ["SELECT x FROM d.s.t"]),
    (
        "databricks",
        "SELECT x FROM STREAM(b) JOIN STREAM c",
        ["SELECT x FROM b JOIN c"],
    ),
    (
        "postgres",
        "GRANT ALL ON t TO u; COMMENT ON TABLE t IS 'x'; ALTER TABLE t OWNER TO u; VACUUM t;"
        " REFRESH MATERIALIZED VIEW m; CREATE INDEX ON t (x); SET work_mem = '1GB'; CALL p()",
        [],
    ),
    (
        "mysql",
        "INSERT INTO t VALUES " + "(1, 'a'), " * 500 + "(2, ');')",
        ["INSERT t VALUES (1, 'a')"],
    ),
]

PLACEHOLDERS = [
    ("postgres", "SELECT x FROM {{ params.schema }}.orders", ['SELECT x FROM "{schema}".orders']),
    ("postgres", "SELECT x FROM :schema.t_${day}", ['SELECT x FROM "{schema}"."t_{day}"']),
    ("postgres", "SELECT x FROM {{ params.a.t }}, {{ b.t }}", ['SELECT x FROM "{a_t}", "{b_t}"']),
    ("bigquery", "SELECT x FROM `{{ var.value.p }}.d.t`", ["SELECT x FROM `{p}.d.t`"]),
    ("tsql", "SELECT x FROM [$(db)].dbo.t", ["SELECT x FROM [{db}].dbo.t"]),
    ("oracle", "SELECT x FROM &owner..t", ['SELECT x FROM "{owner}".t']),
    ("", "SELECT {{ a }}, ${b}, %(c)s, $(d), &e, :f", ["SELECT :a, :b, :c, :d, :e, :f"]),
    ("postgres", "SELECT a[1:n], b::int, c%s, d & e", ["SELECT a[1:n], b::int, c % s, d & e"]),
    ("snowflake", "SELECT v:a.b FROM t", ["SELECT v:a.b FROM t"]),
    ("", "SELECT '{{ f(ds, '%Y') }}'", ["SELECT '{{ f(ds, %Y) }}'"]),
    (
        "",
        "SELECT x FROM t {# it's #} {% if recent %} WHERE x > 1 {% endif %}",
        ["SELECT x FROM t WHERE x > 1"],
    ),
]


@pytest.mark.parametrize(
    ("dialect", "script", "expected"),
    CLIENTS + NO_SEMICOLONS + BLOCKS + REWRITES + PLACEHOLDERS,
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_script_gives_its_plain_statements(dialect, script, expected, caplog):
    with caplog.at_level(logging.DEBUG):
        found = list(parse_script(script, dialect))
    assert [item for item in found if not isinstance(item, Parsed)] == []
    wanted = [sqlglot.parse_one(statement, dialect).sql(dialect) for statement in expected]
    assert [item.tree.sql(dialect) for item in found] == wanted
    assert caplog.records == []
