"""The one door to the extractors. Those that parse SQL are slow to import, so they load late."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .errors import KonstructError

# Checkers see the folders under their own names; Python sees them inside the package.
if TYPE_CHECKING:
    from extract import facts, stack, stamps
    from extract.inputs import Inputs as Inputs
    from extract.settings import Settings
    from extract.sql import templates
    from extract.workspace import Workspace
else:
    from konstruct.extract import facts, stack, stamps
    from konstruct.extract.sql import templates

__all__ = ["Progress", "Rows", "Settings", "Workspace", "stamp", "templates", "with_room"]

OUTPUT_FOLDER = stamps.OUTPUT_FOLDER
SETTINGS_FILE = stamps.SETTINGS_FILE
stamp = stamps.stamp
listing_stamp = stamps.listing_stamp
with_room = stack.with_room

Rows = Mapping[str, Sequence[tuple[str | int, ...]]]
Progress = Callable[[str, int, int], None]


class Extracted(NamedTuple):
    rows: dict[str, list[facts.Row]]
    lines: dict[str, list[bytes]]
    parts: list[facts.Part]
    # What is worth keeping for the next build.
    cache: dict[str, bytes]

    def release(self) -> None:
        """Free the facts, once they are in a store."""
        self.rows.clear()
        self.lines.clear()
        self.parts.clear()


@contextmanager
def _as_user_error() -> Iterator[None]:
    try:
        yield
    except facts.InputError as error:
        raise KonstructError(str(error)) from None


def read_settings(root: Path) -> Settings:
    if TYPE_CHECKING:
        from extract import settings
    else:
        from konstruct.extract import settings
    with _as_user_error():
        return settings.read_settings(root)


def dialect_named(name: str) -> str:
    if TYPE_CHECKING:
        from extract import settings
    else:
        from konstruct.extract import settings
    with _as_user_error():
        return settings.dialect_named(name)


def workspace(root: Path, chosen: Settings) -> Workspace:
    if TYPE_CHECKING:
        from extract import workspace
    else:
        from konstruct.extract import workspace
    found = workspace.Workspace(root, chosen.exclude, chosen.repositories)
    found.path(SETTINGS_FILE)
    return found


def extract_repository(
    files: Workspace,
    chosen: Settings,
    cache: dict[str, bytes],
    progress: Progress,
    stored: Collection[str] = (),
) -> Extracted:
    """Return the facts of a repository, but for the parts whose keys are `stored`."""
    if TYPE_CHECKING:
        from extract import repository
    else:
        from konstruct.extract import repository
    with _as_user_error():
        found = repository.extract_repository(files, chosen, cache, progress, stored)
    return Extracted(found.facts.rows, found.facts.lines, found.parts, found.kept)


def read_repository(files: Workspace, chosen: Settings, cache: dict[str, bytes]) -> Inputs:
    if TYPE_CHECKING:
        from extract import repository
    else:
        from konstruct.extract import repository
    with _as_user_error():
        return repository.read_repository(files, chosen, cache)


def extract_sql(sql: str, dialect: str, schema: Mapping[str, Mapping[str, str]]) -> Extracted:
    if TYPE_CHECKING:
        from extract import repository
    else:
        from konstruct.extract import repository
    found = repository.extract_sql(sql, dialect, schema)
    return Extracted(found.facts.rows, found.facts.lines, found.parts, {})


if TYPE_CHECKING:
    from extract import renaming as renaming
    from extract.repository import read_sql as read_sql
    from extract.runnable import Runnable as Runnable
    from extract.runnable import Runnables as Runnables
    from extract.sql import canonical as canonical
    from extract.sql import setup as setup
    from extract.warehouses.clients import connect as connect
    from extract.warehouses.clients.base import Client as Client
    from extract.warehouses.clients.base import Wanted as Wanted
    from extract.warehouses.matching import Warehouse as Warehouse
    from extract.warehouses.metadata import Stored as Stored
else:
    _LATE = {"canonical": "sql.canonical", "renaming": "renaming", "setup": "sql.setup"}
    _LATE |= {
        "Inputs": "inputs:Inputs",
        "read_sql": "repository:read_sql",
        "Runnable": "runnable:Runnable",
        "Runnables": "runnable:Runnables",
        "connect": "warehouses.clients:connect",
        "Client": "warehouses.clients.base:Client",
        "Wanted": "warehouses.clients.base:Wanted",
        "Warehouse": "warehouses.matching:Warehouse",
        "Stored": "warehouses.metadata:Stored",
    }

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(name)
        module, _, member = _LATE[name].partition(":")
        loaded = import_module(f"konstruct.extract.{module}")
        return getattr(loaded, member) if member else loaded
