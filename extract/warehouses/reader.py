"""Decides which warehouses are asked, and which are known only from earlier builds."""

import os
from collections.abc import Iterator

from ..facts import Cause, InputError
from ..inputs import Inputs
from ..settings import Settings
from ..stamps import SETTINGS_FILE
from ..workspace import Workspace
from .clients.duckdb import database_files
from .connection import KINDS, Connection, from_settings
from .matching import Repository, Warehouse
from .metadata import KEPT_FILE, Listing, keep, read_kept
from .survey import Survey

UNREAD = Cause(
    "Warehouses that could not be read in full",
    "Check the connection and its privileges, then build again: with --warehouse, if it is remote.",
)


def read_warehouses(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    connections = list(_connections(workspace, settings, inputs))
    if settings.connect and not any(connection.kind for connection in connections):
        raise InputError(
            "There is no warehouse to connect to. Describe one in a dbt profile, or under "
            f"[warehouses.NAME] in {SETTINGS_FILE}."
        )
    repository = Repository(inputs)
    kept, listings = read_kept(workspace.root), {}
    for connection in connections:
        listing = kept.get(connection.name)
        if listing is None or connection.kind not in ("", listing.kind):
            listing = Listing(connection.kind)
        if connection.is_local and not _has_files(connection, workspace):
            # A profile's file is missing from every fresh clone, and that is no fault.
            is_expected = connection.file == SETTINGS_FILE and not connection.unset
            listing = Listing(connection.kind, problems=["its file is missing"] * is_expected)
        elif connection.is_local or (settings.connect and connection.kind):
            survey = Survey(connection, listing, repository.words, repository.databases)
            listing = survey.listing()
        for problem in listing.problems:
            reason = f"the warehouse {connection.name}: {problem}"
            inputs.facts.gap(connection.file, 1, UNREAD, reason)
        if listing.relations or listing.problems:
            listings[connection.name] = listing
        relations = repository.identify(connection, listing)
        inputs.warehouses.append(Warehouse(connection, KINDS.get(listing.kind, ""), relations))
    for warehouse in inputs.warehouses:
        repository.learn(warehouse)
    if listings != kept:
        keep(workspace.root, listings)
    workspace.path(KEPT_FILE)


def _connections(workspace: Workspace, settings: Settings, inputs: Inputs) -> Iterator[Connection]:
    for name, written in settings.warehouses.items():
        yield from_settings(name, written, workspace.root, settings.connect)
    for project in inputs.dbt_projects if not settings.warehouses else ():
        from ..dbt.profile import connection_of

        yield connection_of(project, workspace)


def _has_files(connection: Connection, workspace: Workspace) -> bool:
    files = [] if connection.unset else list(database_files(connection).values())
    for file in files:
        for path in (file, f"{file}.wal"):
            workspace.path(os.path.relpath(path, workspace.root))
    return any(map(os.path.isfile, files))
