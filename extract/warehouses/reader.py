"""Decides which warehouses are asked, and which are known only from earlier builds."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from ..facts import Cause, InputError
from ..files.stamps import SETTINGS_FILE, stamp
from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings
from ..work.memo import fingerprint
from .clients.duckdb import IN_USE, database_files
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
        if connection.is_local:
            listing = _local(connection, listing, workspace, repository)
        elif settings.connect and connection.kind:
            listing = Survey(connection, listing, repository.words, repository.databases).listing()
        for problem in listing.problems:
            reason = f"the warehouse {connection.name}: {problem}"
            inputs.facts.gap(connection.file, 1, UNREAD, reason)
        if listing.relations or listing.problems:
            listings[connection.name] = listing
        relations = repository.identify(connection, listing)
        dialect = KINDS.get(listing.kind, "")
        inputs.warehouses.append(Warehouse(connection, dialect, relations, listing.records))
    for warehouse in inputs.warehouses:
        repository.learn(warehouse)
    # No file changes when a program lets go of one, so such a build is made stale from the start.
    is_in_use = any(p.endswith(IN_USE) for listing in listings.values() for p in listing.problems)
    if is_in_use:
        workspace.path(KEPT_FILE)
    if is_in_use or listings != kept:
        keep(workspace.root, listings)
    workspace.path(KEPT_FILE)


def _connections(workspace: Workspace, settings: Settings, inputs: Inputs) -> Iterator[Connection]:
    for name, written in settings.warehouses.items():
        yield from_settings(name, written, workspace.root, settings.connect)
    for project in inputs.dbt_projects if not settings.warehouses else ():
        from ..dbt.parsing.profile import connection_of

        yield connection_of(project, workspace)


def _local(
    connection: Connection, kept: Listing, workspace: Workspace, repository: Repository
) -> Listing:
    files = {} if connection.unset else database_files(connection)
    stamps = [
        stamp(workspace.path(os.path.relpath(f"{file}{suffix}", workspace.root)))
        for file in files.values()
        for suffix in ("", ".wal")
    ]
    if not any(map(os.path.isfile, files.values())):
        # A profile's file is missing from every fresh clone, and that is no fault.
        is_expected = connection.file == SETTINGS_FILE and not connection.unset
        return Listing(connection.kind, problems=["its file is missing"] * is_expected)
    attached = {name.lower() for name in files}
    version = fingerprint(stamps, list(files), connection.get("schemas"), connection.known_as)
    if version == kept.version and not kept.problems:
        return kept
    listing = Survey(connection, kept, repository.words, attached).listing()
    return replace(listing, version=version)
