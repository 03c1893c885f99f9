"""`konstruct init`: start a konstruct.toml."""

import click

from ..errors import KonstructError
from ..extraction import SETTINGS_FILE
from ..project import Project
from .common import pass_project, say

# Each setting is written `# key = value`, and each explanation `## words`.
TEMPLATE = """\
## Konstruct's settings. Every one is optional: remove the "# " before those that you need.

## The dialect of plain SQL files, and of dbt projects whose adapter the repository does not name.
# dialect = "snowflake"

## What runs the rules: "souffle", "duckdb", or "auto" for Soufflé when it is on PATH.
# engine = "auto"

## Files to leave out, written as in .gitignore.
# exclude = ["archive/", "*.generated.sql"]

## Other repositories, as paths from this one, to join into the same graph.
# repositories = []

## Whether to use the SQL in dbt's manifest while it is current.
# compiled = true

## The dialects of particular folders or patterns.
# [dialects]
# "legacy/" = "tsql"

## The dialect behind each Airflow connection id, for operators that do not tell.
# [connections]
# warehouse = "snowflake"

## What DAGs and jobs get for an environment variable or an Airflow Variable. Put no secret here.
# [variables]
# RAW_SCHEMA = "raw"

## The target in profiles.yml to read dbt projects for, and where it builds.
# [dbt]
# target = "prod"
# database = "analytics"
# schema = "core"

## What you would pass to dbt as --vars.
# [dbt.vars]
# start_date = "2024-01-01"

## What env_var() gives. The real environment is never read. These values can appear in
## Konstruct's outputs, so put no secret here.
# [dbt.env]
# RAW_DATABASE = "raw"

## Warehouses to read columns from, in place of dbt's profiles: one table each, such as
## [warehouses.main] with type = "duckdb" and path = "shop.duckdb". See docs/warehouses.md.
# [warehouses]

## What `konstruct check` runs, beside checks/*.dl. `konstruct check --list` shows what there is.
# [checks]
# fan-out = true
# missing-column = true
"""


@click.command()
@pass_project
def init(project: Project) -> None:
    """Write a konstruct.toml in which each setting is explained."""
    path = project.root / SETTINGS_FILE
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE)
    except FileExistsError:
        raise KonstructError(f"{path} exists already, and was left as it is.") from None
    except OSError as error:
        raise KonstructError(f"{path} cannot be written: {error.strerror}.") from None
    say(f"Wrote {path}.")
