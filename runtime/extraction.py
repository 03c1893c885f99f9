"""The one door to the extractors. Those that parse SQL are slow to import, so they load late."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import KonstructError

# Checkers see the folders under their own names; Python sees them inside the package.
if TYPE_CHECKING:
    from extract import facts, settings, stack, workspace
    from extract.sql import templates
else:
    from konstruct.extract import facts, settings, stack, workspace
    from konstruct.extract.sql import templates

__all__ = ["Progress", "Rows", "Settings", "Workspace", "stamp", "templates", "with_room"]

OUTPUT_FOLDER = workspace.OUTPUT_FOLDER
SETTINGS_FILE = settings.SETTINGS_FILE
Settings = settings.Settings
Workspace = workspace.Workspace
stamp = workspace.stamp
with_room = stack.with_room

Rows = Mapping[str, Sequence[tuple[str | int, ...]]]
Progress = Callable[[str, int, int], None]


@contextmanager
def _as_user_error() -> Iterator[None]:
    try:
        yield
    except facts.InputError as error:
        raise KonstructError(str(error)) from None


def read_settings(root: Path) -> Settings:
    with _as_user_error():
        return settings.read_settings(root)


def dialect_named(name: str) -> str:
    with _as_user_error():
        return settings.dialect_named(name)


def extract_repository(
    files: Workspace, chosen: Settings, cache: dict[str, bytes], progress: Progress
) -> tuple[Rows, dict[str, bytes]]:
    """Return the facts of a repository, and what is worth caching for its next build."""
    if TYPE_CHECKING:
        from extract import repository
    else:
        from konstruct.extract import repository
    with _as_user_error():
        found = repository.extract_repository(files, chosen, cache, progress)
    return found.facts.rows, found.kept


def extract_sql(sql: str, dialect: str, schema: Mapping[str, Mapping[str, str]]) -> Rows:
    if TYPE_CHECKING:
        from extract import repository
    else:
        from konstruct.extract import repository
    return repository.extract_sql(sql, dialect, schema).facts.rows
