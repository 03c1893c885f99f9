"""Files to konstruct-out/."""

import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from operator import methodcaller
from pathlib import Path

import duckdb
import msgspec

from .. import extraction
from ..answers.listing import causes, showcase, summary
from ..datalog import choose_engine
from ..datalog.engines.tasks import Task, run_tasks
from ..errors import KonstructError
from ..extraction import OUTPUT_FOLDER, Extracted, Inputs, Progress
from ..store import Store, is_damage, note_damage
from . import filling
from .freshness import (
    GRAPH_FILE,
    OUTPUTS,
    PAGE_FILE,
    REPORT_FILE,
    STATE_FILE,
    STORE_FILE,
    Found,
    Options,
    State,
    code_version,
    is_of_another_version,
    listed,
    output_stamp,
    outputs_held,
    settings_for,
)
from .graph import GRAPH_TABLES, write_graph
from .page import write_page
from .report import write_report

CACHE_FILE = "cache.msgpack"
_DRAFT_PREFIX = ".draft-"
_ABANDONED_AFTER_SECONDS = 3600


def build(root: Path, options: Options, full: bool, progress: Progress) -> State:
    """Write every output beside the last build's, and only then replace those."""
    out = root / OUTPUT_FOLDER
    try:
        try:
            return _build(root, options, full, progress)
        except duckdb.Error as error:
            if full or not is_damage(error):
                raise
            note_damage(out / STORE_FILE)
            return _build(root, options, True, progress)
    except (
        OSError,
        duckdb.IOException,
        duckdb.FatalException,
        duckdb.TransactionException,
    ) as error:
        reason = error.strerror if isinstance(error, OSError) else str(error).partition("\n")[0]
        raise KonstructError(f"{out} cannot be written: {reason}") from None


def _build(root: Path, options: Options, full: bool, progress: Progress) -> State:
    settings = settings_for(root, options)
    engine = choose_engine(settings.engine)
    workspace = extraction.workspace(root, settings)
    out = root / OUTPUT_FOLDER
    with _draft(out) as draft, ThreadPoolExecutor(1) as beside:
        cache, kept = dict[str, bytes](), set[str]()
        if not full and (out / STATE_FILE).exists():
            with outputs_held(out):
                if last := _last_state(root):
                    cache = _read_cache(out / CACHE_FILE, last)
                    kept = _copy_outputs(root, draft, last) if last.engine == engine else kept
        stored = filling.stored_keys(draft / STORE_FILE) if STORE_FILE in kept else set()
        beside.submit(_flush, draft / STORE_FILE)
        extracted = extraction.extract_repository(workspace, settings, cache, progress, stored)
        del cache
        progress("Deriving", 0, 0)
        checksum = beside.submit(_write_cache, draft / CACHE_FILE, extracted.cache)
        found = _write_outputs(draft, extracted, engine, kept, progress, options)
        state = State(
            code=code_version(),
            options=options,
            engine_setting=settings.engine,
            engine=engine,
            listed=listed(workspace),
            folders=workspace.folders,
            stamps=workspace.consulted,
            outputs={name: output_stamp(draft / name) for name in OUTPUTS},
            cache_checksum=checksum.result(),
            found=found,
        )
        (draft / STATE_FILE).write_bytes(msgspec.msgpack.encode(state))
        (draft / ".gitignore").write_text("*\n")
        Store.close_all(out / STORE_FILE)
        with outputs_held(out):
            for name in (".gitignore", CACHE_FILE, *OUTPUTS, STATE_FILE):
                os.replace(draft / name, out / name)
    progress("Done", 0, 0)
    return state


def read(root: Path, options: Options, connect: bool) -> Inputs:
    """Return what the readers find. With `connect`, they first ask the remote warehouses."""
    settings = replace(settings_for(root, options), connect=connect)
    workspace = extraction.workspace(root, settings)
    return extraction.read_repository(workspace, settings, last_cache(root))


def last_cache(root: Path) -> dict[str, bytes]:
    out = root / OUTPUT_FOLDER
    if (out / STATE_FILE).exists():
        # A folder that cannot be written cannot be locked, and its cache only saves time.
        with suppress(OSError), outputs_held(out):
            if last := _last_state(root):
                return _read_cache(out / CACHE_FILE, last)
    return {}


def _write_outputs(
    draft: Path,
    extracted: Extracted,
    engine: str,
    kept: set[str],
    progress: Progress,
    options: Options,
) -> Found:
    with filling.connect(draft / STORE_FILE) as connection:
        if STORE_FILE in kept:
            patch = filling.patch(connection, extracted, engine)
            changed, dirty = patch.changed, patch.dirty
        else:
            filling.fill(connection, extracted, engine)
            changed, dirty = set(GRAPH_TABLES), None
            (draft / PAGE_FILE).unlink(missing_ok=True)
        if options.store_only:
            for name in (GRAPH_FILE, PAGE_FILE, REPORT_FILE):
                (draft / name).write_bytes(b"")
            return Found(Store(connection).about["content"])
        progress("Writing", 0, 0)
        tasks = {STORE_FILE: Task(methodcaller("execute", "CHECKPOINT"))}
        if GRAPH_FILE not in kept or not changed.isdisjoint(GRAPH_TABLES):
            tasks[GRAPH_FILE] = Task(partial(write_graph, path=draft / GRAPH_FILE))
        with ThreadPoolExecutor(1) as beside:
            others = beside.submit(run_tasks, connection.cursor(), tasks)
            store = Store(connection)
            write_page(store, draft / PAGE_FILE, draft.parents[1].name, changed, dirty)
            built, column = summary(store), showcase(store)
            write_report(store, built, draft / REPORT_FILE)
            others.result()
        packed = msgspec.msgpack.encode(built)
        return Found(store.about["content"], packed, causes(store), column and store.short(column))


def _flush(path: Path) -> None:
    """DuckDB waits for the disk at the end. Started early, a copy is on it by then."""
    with suppress(OSError), path.open("rb") as file:
        os.fsync(file.fileno())


def _last_state(root: Path) -> State | None:
    last, path = State.read(root), root / OUTPUT_FOLDER / STATE_FILE
    if last is None and path.exists() and not is_of_another_version(path):
        note_damage(path)
    return last if last and last.code == code_version() else None


def _copy_outputs(root: Path, draft: Path, last: State) -> set[str]:
    """Copy what a patch starts from, and return the names of the copies that are sound."""
    kept = set()
    for name in (STORE_FILE, GRAPH_FILE, PAGE_FILE):
        path = root / OUTPUT_FOLDER / name
        with suppress(FileNotFoundError):
            shutil.copy2(path, draft / name)
            if output_stamp(draft / name) == last.outputs.get(name):
                kept.add(name)
                continue
            (draft / name).unlink()
            note_damage(path)
    return kept


def _read_cache(path: Path, last: State) -> dict[str, bytes]:
    with suppress(OSError):
        packed = path.read_bytes()
        if zlib.crc32(packed) == last.cache_checksum:
            return msgspec.msgpack.decode(packed, type=dict[str, bytes])
        note_damage(path)
    return {}


def _write_cache(path: Path, entries: dict[str, bytes]) -> int:
    packed = msgspec.msgpack.encode(entries)
    entries.clear()
    path.write_bytes(packed)
    return zlib.crc32(packed)


@contextmanager
def _draft(out: Path) -> Iterator[Path]:
    is_new = not out.exists()
    out.mkdir(exist_ok=True)
    _remove_abandoned_drafts(out)
    try:
        with tempfile.TemporaryDirectory(
            prefix=f"{_DRAFT_PREFIX}{os.getpid()}-", dir=out
        ) as folder:
            (Path(folder) / ".gitignore").write_text("*\n")
            yield Path(folder)
    finally:
        with suppress(OSError):
            if is_new:
                out.rmdir()  # Only if the build left nothing.


def _remove_abandoned_drafts(out: Path) -> None:
    """A killed build leaves its draft. A recent one may belong to a build that still runs."""
    for draft in out.glob(f"{_DRAFT_PREFIX}*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(draft)
