"""Adds to graph.html what a build leaves out: formulas, findings, and what data bore out."""

import os
import signal
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..building.freshness import PAGE_FILE, STATE_FILE, State, output_stamp, outputs_held
from ..errors import KonstructError
from ..extraction import OUTPUT_FOLDER
from ..project import Project
from ..store import Store
from ..verify import record
from . import document
from .document import Section
from .formulas import Piece, Wanted, batches, compose
from .graph import sections

_MAX_ON_PATH = 2000
_PARALLEL_FROM = 500

_CALCULATED = """
    SELECT r.id, list(h.name ORDER BY h.position) FILTER (h.name IS NOT NULL)
    FROM relation r LEFT JOIN has_column h ON h.relation = r.id
        AND r.id IN (SELECT relation FROM coverage UNION SELECT relation FROM result)
    GROUP BY ALL ORDER BY r.id"""


@dataclass(frozen=True)
class Page:
    path: Path
    # The id that it is opened on.
    selected: str | None
    # How many columns are calculated, and how many of those have their formulas in the page.
    columns: int
    formulas: int


def complete(project: Project, name: str | None, most: int | None, checks: bool) -> Page:
    """Add every formula if there are at `most` so many, and else those around `name`."""
    store, state = project._store(), project._last_state()
    assert state
    selected = store.resolve(name) if name else None
    path = project.root / OUTPUT_FOLDER / PAGE_FILE
    last = document.read(path) if state.vouches_for(project.root, PAGE_FILE) else {}
    kept = last.get("formulas", Section.of([]))
    pieces = msgspec.json.decode(kept.json(), type=list[Piece])
    calculated = {id: list(dict.fromkeys(names or ())) for id, names in store.rows(_CALCULATED)}
    total = sum(map(len, calculated.values()))
    is_whole = most is None or total <= most
    wanted = calculated if is_whole else _around(project, selected, calculated)
    pieces += _composed(project, store, _missing(wanted, pieces))
    found = sections(store, project.root.name, last, changed=(), dirty=())
    found["columns"] = Section.of_json(found["columns"].json())
    added = {"formulas": pieces, "verified": _verified(project, store)}
    if checks:
        added["checks"] = _checks(project)
    elif "checks" in last:
        found["checks"] = last["checks"]
    _replace(path, found | {name: Section.of(each) for name, each in added.items()}, state)
    return Page(path, selected, total, sum(len(piece.columns) for piece in pieces))


def _around(project: Project, selected: str | None, calculated: Wanted) -> Wanted:
    """Return the columns of the selection's relation, then those on its value's path."""
    if selected is None:
        return {}
    split = project._names.split
    relation = selected if selected in calculated else split(selected)[0]
    wanted = {relation: list(calculated[relation])} if relation in calculated else {}
    nodes = [*project.trace(selected).nodes, *project.impact(selected).nodes]
    on_path = [node for node in nodes if node.kind == "column" and node.via == "value"]
    for node in sorted(on_path, key=lambda node: node.hops)[:_MAX_ON_PATH]:
        owner, name = split(node.id)
        if owner != relation and name in calculated[owner]:
            wanted.setdefault(owner, []).append(name)
    return wanted


def _missing(wanted: Wanted, pieces: list[Piece]) -> Wanted:
    begun = {piece.relation for piece in pieces}
    done = {(piece.relation, name) for piece in pieces for name in piece.columns}
    rest = {id: [name for name in names if (id, name) not in done] for id, names in wanted.items()}
    return {id: names for id, names in rest.items() if names or id not in begun}


def _composed(project: Project, store: Store, wanted: Wanted) -> Iterator[Piece]:
    total, done = sum(map(len, wanted.values())), 0
    if not wanted:
        return
    project._progress("Composing formulas", 0, total)
    for pieces in _batches_composed(project.root, store, wanted, total >= _PARALLEL_FROM):
        done += sum(len(piece.columns) for piece in pieces)
        project._progress("Composing formulas", done, total)
        yield from pieces
    project._progress("Done", 0, 0)


def _batches_composed(
    root: Path, store: Store, wanted: Wanted, is_large: bool
) -> Iterator[list[Piece]]:
    cores = min(os.cpu_count() or 1, 8)
    if not is_large or cores == 1:
        yield from (compose(root, store, batch) for batch in batches(wanted, 1))
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked process cannot use DuckDB, whose threads it lacks.
    pool = ProcessPoolExecutor(cores, get_context("spawn"), _leave_interrupts_to_parent)
    try:
        tasks = [(root, store.path, store.about["content"], b) for b in batches(wanted, 2 * cores)]
        yield from pool.map(_compose_apart, *zip(*tasks, strict=True))
    except BrokenProcessPool:
        raise KonstructError("A worker process died, perhaps for lack of memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _compose_apart(root: Path, path: Path, content: str, wanted: Wanted) -> list[Piece]:
    if not (store := Store.open(path, content)):
        raise KonstructError("Another build replaced this one meanwhile. Run the command again.")
    try:
        return compose(root, store, wanted)
    finally:
        store.close()


def _verified(project: Project, store: Store) -> dict[str, object]:
    """An edge is verified when data confirmed every kind that it has."""
    results = record.current(store, project._verifications())
    edges = {}
    for result in sorted(results, key=lambda result: result.data == "real"):
        doubted = {(edge.source, edge.target) for edge in result.edges if not edge.confirmed}
        for source, target in {(edge.source, edge.target) for edge in result.edges} - doubted:
            edges[source, target or result.model] = result.data
    models = [result.model for result in results]
    columns = store.values('SELECT id FROM "column" WHERE relation IN ?', models)
    return {
        "edges": sorted((*edge, data) for edge, data in edges.items()),
        "columns": sorted(record.verified(store, results, columns).items()),
    }


def _checks(project: Project) -> dict[str, object]:
    try:
        verdict = project.check(strict=False)
    except KonstructError as error:
        return {"problem": str(error)}
    shown = ("check", "level", "message", "file", "line")
    return {
        "statuses": [(check.name, check.status) for check in verdict.checks],
        "findings": [{key: getattr(each, key) for key in shown} for each in verdict.findings],
        "baselined": verdict.baselined,
    }


def _replace(path: Path, found: document.Sections, state: State) -> None:
    """Put the page in place, and have the build's state vouch for it."""
    out = path.parent
    try:
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as folder, outputs_held(out):
            page, vouching = Path(folder) / PAGE_FILE, Path(folder) / STATE_FILE
            document.write(page, found)
            now = State.read(out.parent)
            if not now or now.found.content != state.found.content:
                raise KonstructError("Another build replaced this one meanwhile. Run it again.")
            now.outputs[PAGE_FILE] = output_stamp(page)
            vouching.write_bytes(msgspec.msgpack.encode(now))
            page.replace(path)
            vouching.replace(out / STATE_FILE)
    except OSError as error:
        raise KonstructError(f"{out} cannot be written: {error.strerror}") from None
