"""Families of dialects that agree on what a function does."""

POSTGRES = ("postgres", "materialize", "risingwave")
TSQL = ("tsql", "fabric")
SPARK = ("spark", "spark2", "databricks")
TRINO = ("presto", "trino", "athena", "dune")
MYSQL = ("mysql", "singlestore", "doris", "starrocks")
