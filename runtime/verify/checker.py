"""Checks one model: each of its statements, then its keys."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from typing import Protocol

from ..extraction import Runnable, Runnables
from .bench import Bench, CannotRun
from .claims import STAR, Claims, Schema
from .experiment import Evidence, Experiment
from .queries import Query, reading_query
from .results import CheckedEdge, CheckedKey, CheckedModel, Movement
from .structure import Statement, fingerprint


class Data(Protocol):
    """Where rows come from."""

    data: str
    is_parallel: bool

    def test(
        self, statement: Statement, query: Query, start: Callable[[Bench], Experiment]
    ) -> None:
        """Put the query's inputs on a bench, and run the experiment that `start` gives for it."""


class Queries:
    """The query of each statement."""

    def __init__(self, runnables: Runnables, written: Mapping[str, Sequence[Statement]]) -> None:
        self._runnables = runnables
        self.written = written

    def of(self, statement: Statement) -> tuple[Query, Runnable]:
        if statement.action not in ("create", "insert"):
            raise CannotRun(f"its {statement.action.upper()} is not a reading query")
        place = statement.file, statement.line
        beside = [s for s in self.written[statement.relation] if (s.file, s.line) == place]
        earlier = [s for s in beside if s.action in ("create", "insert")].index(statement)
        found = self._runnables.find(statement.relation, *place, statement.action, earlier)
        if found.query is None:
            raise CannotRun(found.refusal)
        return reading_query(found.query, statement.scope.dialect, statement.reads), found


def check(
    relation: str, claims: Claims, schema: Schema, queries: Queries, data: Data, stop: Event
) -> CheckedModel:
    if stop.is_set():
        raise CancelledError
    written = queries.written.get(relation, [])
    evidence = Evidence(claims)
    columns = list(schema.columns[relation])
    keys = {
        number: key
        for number, key in schema.keys[relation].items()
        if data.data == "real" or number not in claims.stated_keys
    }

    def start(runnable: Runnable, bench: Bench) -> Experiment:
        names = _written_names(bench.outputs, columns, runnable)
        targets = [f"{relation}.{name}" for name in names]
        starred = {
            f"{relation}.{name}" for name in names if STAR in columns and name not in columns
        }
        places = {
            number: [names.index(name) for name in key]
            for number, key in keys.items()
            if set(key) <= set(names)
        }
        return Experiment(bench, targets, starred, places, evidence, stop)

    failures = []
    runnable = [statement for statement in written if statement.assigns]
    for statement in runnable:
        try:
            query, found = queries.of(statement)
            data.test(statement, query, partial(start, found))
        except CannotRun as error:
            failures.append(str(error))
    if len(failures) == len(runnable):
        raise CannotRun(failures[0] if failures else "")
    return CheckedModel(
        model=relation,
        data=data.data,
        fingerprint=fingerprint(written),
        has_rows=evidence.has_rows,
        edges=_edges(evidence),
        movements=[
            Movement(source=source, target=target, perturbation=way.value)
            for (source, target), way in sorted(evidence.unexplained.items())
        ],
        keys=[
            CheckedKey(columns=[f"{relation}.{name}" for name in keys[number]], holds=holds)
            for number, holds in sorted(evidence.keys.items())
        ],
        not_deterministic=sorted(evidence.not_deterministic),
        not_run=list(dict.fromkeys(failures)),
    )


def _edges(evidence: Evidence) -> list[CheckedEdge]:
    values = [(s, t, kind, (s, t) in evidence.moved) for s, t, kind in evidence.claims.values]
    rows = [(s, None, kind, s in evidence.movers) for s, kind in evidence.claims.rows]
    return [
        CheckedEdge(source=source, target=target, kind=kind, confirmed=confirmed)
        for source, target, kind, confirmed in (*values, *rows)
    ]


def _written_names(outputs: list[str], columns: list[str], runnable: Runnable) -> list[str]:
    """Return the column that each output fills."""
    listed = runnable.columns or (() if runnable.by_name or STAR in columns else columns)
    if listed:
        return [*listed, *outputs[len(listed) :]][: len(outputs)]
    # An output with no name, or with a repeated one, is called something else by each database.
    uses: Counter[str] = Counter()
    names: list[str | None] = []
    for name in outputs:
        uses[name] += 1
        names.append(name if name in columns and uses[name] == 1 else None)
    spare = [name for name in columns if name not in names and name != STAR]
    if len(spare) != names.count(None):
        spare = [name for name in spare if re.search(r"_\d+_*$", name)]
        if len(spare) != names.count(None):
            return [name or output for name, output in zip(names, outputs, strict=True)]
    return [name or spare.pop(0) for name in names]
