"""The ways in: a repository, or SQL text."""

from collections.abc import Collection, Mapping

from . import dbt, orchestrators, plain
from .facts import InputError
from .inputs import Inputs, Script, Table
from .settings import Settings
from .sql.analysis import Analysis, Progress
from .stack import with_room
from .workspace import Workspace

READERS = (dbt.read, orchestrators.read, plain.read)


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

    with_room(extract)
    return inputs


def extract_sql(sql: str, dialect: str, schema: Mapping[str, Mapping[str, str]]) -> Inputs:
    text = sql.lstrip("\ufeff").replace("\r\n", "\n")
    inputs = Inputs(scripts=[Script("", text, dialect, "query")])
    for name, columns in schema.items():
        types = {column.lower(): str(kind or "") for column, kind in columns.items()}
        inputs.tables.append(Table(name.lower(), types, complete=True))
    with_room(lambda: Analysis(inputs, lambda *_: None).run())
    return inputs
