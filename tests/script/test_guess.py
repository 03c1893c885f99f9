import pytest
from konstruct.extract.sql.script import guess_dialect


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ("SELECT x FROM t\nGO\n", "tsql"),
        ("ALTER TABLE t OWNER TO u", "postgres"),
        ("CREATE TABLE t (x INT) DISTKEY (x)", "redshift"),
        ("SELECT f.value FROM t, LATERAL FLATTEN(v) f", "snowflake"),
        ("SELECT x FROM `my-project.sales.orders`", "bigquery"),
        ("CREATE TABLE `t` (x INT) ENGINE=InnoDB", "mysql"),
        ("CREATE TABLE t (x VARCHAR2(3))", "oracle"),
        ("-- Databricks notebook source\nSELECT 1", "databricks"),
        ("SELECT x FROM read_parquet('f')", "duckdb"),
        ("CREATE TABLE t (x Int64) ENGINE = MergeTree", "clickhouse"),
        ("SELECT 'nolock' FROM t -- was varchar2", ""),
    ],
)
def test_telltale_syntax_names_the_dialect(text, dialect):
    assert guess_dialect(["SELECT 1", text]) == dialect
