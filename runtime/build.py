"""Files to konstruct-out/."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import duckdb
import msgspec

from . import extraction
from .datalog import choose_engine
from .errors import KonstructError
from .extraction import OUTPUT_FOLDER, SETTINGS_FILE, Progress, Settings, Workspace
from .freshness import Options, Provenance, code_version
from .outputs.graph import write_graph
from .outputs.report import write_report
from .store import Store

STORE_FILE = "facts.duckdb"
CACHE_FILE = "cache.msgpack"
# In the order in which they replace the last build's. The store says that a build is whole.
OUTPUTS = (CACHE_FILE, "graph.json", "REPORT.md", STORE_FILE)
_DRAFT_PREFIX = ".draft-"
_ABANDONED_AFTER_SECONDS = 3600


class _Cache(msgspec.Struct):
    code: str
    entries: dict[str, bytes]


def settings_for(root: Path, options: Options) -> Settings:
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


def workspace_for(root: Path, settings: Settings) -> Workspace:
    workspace = Workspace(root, settings.exclude, settings.repositories)
    workspace.path(SETTINGS_FILE)
    return workspace


def build(root: Path, options: Options, full: bool, progress: Progress) -> Provenance:
    """Write every output beside the last build's, and only then replace those."""
    settings = settings_for(root, options)
    engine = choose_engine(settings.engine)
    workspace = workspace_for(root, settings)
    out = root / OUTPUT_FOLDER
    cache = {} if full else _read_cache(out / CACHE_FILE)
    facts, cache = extraction.extract_repository(workspace, settings, cache, progress)
    provenance = Provenance.of(options, workspace)
    about = {"engine": engine, "provenance": msgspec.json.encode(provenance).decode()}
    try:
        out.mkdir(exist_ok=True)
        _remove_abandoned_drafts(out)
        with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=out) as folder:
            draft = Path(folder)
            progress("Deriving", 0, 0)
            with duckdb.connect(draft / STORE_FILE) as connection:
                store = Store(connection)
                store.fill(facts, engine, about)
                progress("Writing", 0, 0)
                write_graph(store, draft / "graph.json")
                write_report(store, draft / "REPORT.md")
                connection.execute("CHECKPOINT")
            (draft / CACHE_FILE).write_bytes(msgspec.msgpack.encode(_Cache(code_version(), cache)))
            (draft / ".gitignore").write_text("*\n")
            Store.close_all(out / STORE_FILE)
            for name in (".gitignore", *OUTPUTS):
                os.replace(draft / name, out / name)
    except (OSError, duckdb.IOException) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise KonstructError(f"{out} cannot be written: {reason}") from None
    progress("Done", 0, 0)
    return provenance


def _read_cache(path: Path) -> dict[str, bytes]:
    with suppress(OSError, msgspec.DecodeError):
        cache = msgspec.msgpack.decode(path.read_bytes(), type=_Cache)
        if cache.code == code_version():
            return cache.entries
    return {}


def _remove_abandoned_drafts(out: Path) -> None:
    """A killed build leaves its draft. A recent one may belong to a build that still runs."""
    for draft in out.glob(f"{_DRAFT_PREFIX}*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(draft)
