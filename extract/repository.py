"""The ways in: a repository, or SQL text."""

from collections.abc import Collection, Mapping

from . import dbt, loaders, looker, orchestrators, powerbi, terms, warehouses
from .facts import InputError
from .files.workspace import Workspace
from .inputs import Inputs, Script, Table
from .settings import Settings
from .sql import plain
from .sql.analysis import Analysis, Progress
from .work.stack import with_room

# Warehouses are asked about what the readers before them name. Loaders use their answers.
READERS = (
    dbt.read,
    orchestrators.read,
    plain.read,
    looker.read,
    powerbi.read,
    warehouses.read,
    loaders.read,
)


def extract_repository(
    workspace: Workspace,
    settings: Settings,
    cache: dict[str, bytes],
    progress: Progress,
    stored: Collection[str] = (),
) -> Inputs:
    inputs = Inputs(cache=cache, stored=stored)

    def extract() -> None:
        progress("Reading", 0, 0)
        for read in READERS:
            read(workspace, settings, inputs)
        if not (inputs.scripts or inputs.deferred or any(inputs.facts.rows.values())):
            raise InputError(
                f"There is nothing to read in {workspace.root}: no dbt project and no SQL files."
            )
        inputs.facts.extend(workspace.problems)
        Analysis(inputs, progress).run()
        terms.read(workspace, settings, inputs)

    with_room(extract)
    return inputs


def read_repository(workspace: Workspace, settings: Settings, cache: dict[str, bytes]) -> Inputs:
    """Run the readers, and bind nothing."""
    inputs = Inputs(cache=cache)
    with_room(lambda: [read(workspace, settings, inputs) for read in READERS])
    return inputs


def read_sql(sql: str, dialect: str, schema: Mapping[str, Mapping[str, str]]) -> Inputs:
    text = sql.lstrip("\ufeff").replace("\r\n", "\n")
    inputs = Inputs(scripts=[Script("", text, dialect, "query")])
    for name, columns in schema.items():
        types = {column.lower(): str(kind or "") for column, kind in columns.items()}
        inputs.tables.append(Table(name.lower(), types, complete=True))
    return inputs


def extract_sql(sql: str, dialect: str, schema: Mapping[str, Mapping[str, str]]) -> Inputs:
    inputs = read_sql(sql, dialect, schema)
    with_room(lambda: Analysis(inputs, lambda *_: None).run())
    return inputs
