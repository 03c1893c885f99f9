"""What the last build depended on, and whether it still describes the files.

A look-up passes through here, so nothing slow is imported unless a folder's names have changed.
"""

from __future__ import annotations

import os
import zlib
from contextlib import AbstractContextManager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from .. import extraction
from ..errors import KonstructError
from ..extraction import OUTPUT_FOLDER, listing_stamp, stamp

if TYPE_CHECKING:
    from ..extraction import Settings, Workspace

STORE_FILE = "facts.duckdb"
STATE_FILE = "state.msgpack"
PAGE_FILE = "graph.html"
GRAPH_FILE = "graph.json"
REPORT_FILE = "REPORT.md"
OUTPUTS = (STORE_FILE, GRAPH_FILE, PAGE_FILE, REPORT_FILE)

# Adding or removing a file of these kinds cannot change a build.
_NEVER_READ = (".log", ".txt", ".png", ".jpg", ".svg", ".pdf", ".html", ".sarif", ".patch", ".dl")


class Options(msgspec.Struct, frozen=True):
    """What a build was asked for. None leaves the choice to konstruct.toml."""

    dialect: str | None = None
    engine: str | None = None
    compiled: bool | None = None
    # A version that is built only to be compared needs no output but the store.
    store_only: bool | None = None


class Found(msgspec.Struct):
    """What a build says of itself, kept so that an unchanged one need not open the store."""

    # The store's digest of its facts.
    content: str
    # The packed `Build`.
    summary: bytes = b""
    # Each cause of gaps, how many it has, and the place of one.
    causes: list[tuple[str, int, str]] = []
    # A column worth explaining.
    showcase: str | None = None


class State(msgspec.Struct):
    """Written after the outputs, so it vouches for them."""

    code: str
    options: Options
    # As the options or the settings give it, and as it was then chosen.
    engine_setting: str
    engine: str
    listed: list[str]
    folders: dict[str, str]
    stamps: dict[str, str]
    outputs: dict[str, str]
    cache_checksum: int
    found: Found

    @classmethod
    def read(cls, root: Path) -> State | None:
        try:
            packed = (root / OUTPUT_FOLDER / STATE_FILE).read_bytes()
            return msgspec.msgpack.decode(packed, type=cls)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            return None

    def vouches_for(self, root: Path, output: str) -> bool:
        """Whether this installation wrote `output`. A store from a checkout is never opened."""
        is_same = self.outputs.get(output) == output_stamp(root / OUTPUT_FOLDER / output)
        return is_same and self.code == code_version()

    def changes(self, root: Path) -> list[str]:
        """Return the files that have been added, removed or changed since."""
        top = os.path.join(root, "")
        changed = {file for file, seen in self.stamps.items() if stamp(top + file) != seen}
        if changed or any(_listing(top + name) != seen for name, seen in self.folders.items()):
            workspace = extraction.workspace(root, settings_for(root, self.options))
            changed.update(set(self.listed).symmetric_difference(listed(workspace)))
        return sorted(changed) + ["Konstruct itself"] * (self.code != code_version())

    def is_current(self, root: Path) -> bool:
        top = os.path.join(root, "")
        if any(stamp(top + file) != seen for file, seen in self.stamps.items()):
            return False
        if all(_listing(top + name) == seen for name, seen in self.folders.items()):
            return self.code == code_version()
        return not self.changes(root)


def is_of_another_version(state: Path) -> bool:
    """Another release may give its state other fields, which is no damage."""
    try:
        return bool(msgspec.msgpack.decode(state.read_bytes())["code"] != code_version())
    except (OSError, ValueError, LookupError, TypeError, msgspec.DecodeError):
        return False


def outputs_held(out: Path) -> AbstractContextManager[object]:
    """Keep other builds from moving files into `out`, for the moment of a copy or of a move."""
    from filelock import FileLock

    return FileLock(out / ".lock")


def settings_for(root: Path, options: Options) -> Settings:
    from dataclasses import replace

    if not root.is_dir():
        raise KonstructError(f"{root} is not a folder.")
    settings = extraction.read_settings(root)
    dialect = options.dialect and extraction.dialect_named(options.dialect)
    return replace(
        settings,
        dialect=dialect or settings.dialect,
        engine=options.engine or settings.engine,
        compiled=settings.compiled if options.compiled is None else options.compiled,
    )


def listed(workspace: Workspace) -> list[str]:
    return [file for file in workspace.files if not file.endswith(_NEVER_READ)]


def output_stamp(path: Path) -> str:
    """Unlike an input's stamp, this survives a rename, and a copy that keeps times."""
    return stamp(path).rpartition(":")[0]


def _listing(folder: str) -> str:
    try:
        return listing_stamp(os.listdir(folder))
    except OSError:
        return "missing"


@cache
def code_version() -> str:
    """Return a text that changes with Konstruct's code and rules, or with what they run on."""
    stamps = [output_stamp(Path(_origin(package))) for package in ("sqlglot", "duckdb", "jinja2")]
    packages = ("konstruct", "konstruct.extract", "konstruct.rules", "konstruct.queries")
    pending = {os.path.dirname(_origin(package)) for package in packages}
    seen = set(pending)
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name.endswith((".py", ".dl", ".jinja")):
                stamps.append(stamp(entry))
            elif entry.name != "__pycache__" and entry.path not in seen and entry.is_dir():
                pending.add(entry.path)
    text = " ".join(sorted(stamps)).encode()
    return f"{zlib.crc32(text):08x}{zlib.adler32(text):08x}"


def _origin(package: str) -> str:
    spec = find_spec(package)
    return (spec and spec.origin) or ""
