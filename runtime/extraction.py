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
    import extract as _late
    from extract import facts, renaming
    from extract.files import stamps, written
    from extract.files.workspace import Workspace
    from extract.inputs import UNKNOWN_MACRO, Inputs
    from extract.repository import read_sql
    from extract.settings import Settings
    from extract.sql import canonical, printing, setup, structs, templates
    from extract.sql.runnable import Runnable, Runnables
    from extract.terms import glossary
    from extract.warehouses.clients import connect
    from extract.warehouses.clients.base import Client, Wanted
    from extract.warehouses.matching import Warehouse
    from extract.warehouses.metadata import Stored
    from extract.work import stack
else:
    from konstruct.extract import facts
    from konstruct.extract.files import stamps
    from konstruct.extract.work import stack

    class _Modules:
        def __getattr__(self, name: str) -> object:
            return import_module(f"konstruct.extract.{name}")

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(name)
        module, _, member = _HOMES[name].partition(":")
        return getattr(getattr(_late, module), member) if member else getattr(_late, module)

    _late = _Modules()

_HOMES = {
    "Client": "warehouses.clients.base:Client",
    "Inputs": "inputs:Inputs",
    "Runnable": "sql.runnable:Runnable",
    "Runnables": "sql.runnable:Runnables",
    "Settings": "settings:Settings",
    "Stored": "warehouses.metadata:Stored",
    "UNKNOWN_MACRO": "inputs:UNKNOWN_MACRO",
    "Wanted": "warehouses.clients.base:Wanted",
    "Warehouse": "warehouses.matching:Warehouse",
    "Workspace": "files.workspace:Workspace",
    "canonical": "sql.canonical",
    "connect": "warehouses.clients:connect",
    "glossary": "terms.glossary",
    "printing": "sql.printing",
    "read_sql": "repository:read_sql",
    "renaming": "renaming",
    "setup": "sql.setup",
    "structs": "sql.structs",
    "templates": "sql.templates",
    "written": "files.written",
}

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
    with _as_user_error():
        return _late.settings.read_settings(root)


def dialect_named(name: str) -> str:
    with _as_user_error():
        return _late.settings.dialect_named(name)


def workspace(root: Path, chosen: Settings) -> Workspace:
    kind: type[Workspace] = getattr(_late, "files.workspace").Workspace
    found = kind(root, chosen.exclude, chosen.repositories)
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
    with _as_user_error():
        found = _late.repository.extract_repository(files, chosen, cache, progress, stored)
    return Extracted(found.facts.rows, found.facts.lines, found.parts, found.kept)


def read_repository(files: Workspace, chosen: Settings, cache: dict[str, bytes]) -> Inputs:
    with _as_user_error():
        return _late.repository.read_repository(files, chosen, cache)


def extract_sql(sql: str, dialect: str, schema: Mapping[str, Mapping[str, str]]) -> Extracted:
    found = _late.repository.extract_sql(sql, dialect, schema)
    return Extracted(found.facts.rows, found.facts.lines, found.parts, {})
