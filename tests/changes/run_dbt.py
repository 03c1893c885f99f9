"""Run by dbt's own Python, which is slow to start: one command in each folder, on one database."""

import json
import sys
from pathlib import Path

import duckdb
from dbt.cli.main import dbtRunner

tables = {}
for folder, command in json.loads(sys.argv[1]).items():
    # With one target folder, the macros that dbt ships are parsed once.
    places = ["--project-dir", folder, "--profiles-dir", folder, "--target-path", "../target"]
    done = dbtRunner().invoke([*command, *places, "--full-refresh", "--no-version-check"])
    assert done.success, done.exception
    nodes = [each.node for each in done.result if each.node.resource_type in ("model", "seed")]
    tables[folder] = {}
    with duckdb.connect("shop.duckdb") as database:
        for node in nodes:
            rows = database.sql(f"from {node.relation_name} order by all")
            tables[folder][node.name] = [
                dict(zip(rows.columns, row, strict=True)) for row in rows.fetchall()
            ]
Path("tables.json").write_text(json.dumps(tables, default=str))
