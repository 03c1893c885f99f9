"""`verify`, from the store to the verdict."""

import gc
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from threading import Event

from ..answers.listing import gaps
from ..errors import KonstructError
from ..extraction import Inputs, Progress, Runnables, Warehouse, with_room
from ..store import Store
from .bench import CannotRun
from .checker import Data, Queries, check
from .claims import Claims, Schema, claims_of, selected
from .real.source import Real
from .results import CheckedModel, SkippedModel, Verification
from .structure import statements
from .synthetic.source import Synthetic

MAX_THREADS = 4
SAMPLED_ROWS, SYNTHETIC_ROWS = 1000, 200
MAX_ROWS = 100_000
MAX_SECONDS = 3600


@dataclass(frozen=True)
class Request:
    synthetic: bool
    warehouse: bool
    select: Sequence[str]
    seed: int
    rows: int | None
    seconds: float
    # Set when the caller is interrupted, which other threads do not see.
    stop: Event = field(default_factory=Event)


def verify(store: Store, inputs: Inputs, request: Request, progress: Progress) -> Verification:
    try:
        return with_room(lambda: _verify(store, inputs, request, progress))
    finally:
        request.stop.set()


def _verify(store: Store, inputs: Inputs, request: Request, progress: Progress) -> Verification:
    rows = request.rows
    if rows is None:
        rows = SYNTHETIC_ROWS if request.synthetic else SAMPLED_ROWS
    if not (0 < rows <= MAX_ROWS and 0 < request.seconds <= MAX_SECONDS):
        raise KonstructError(
            f"Give from 1 to {MAX_ROWS:,} rows, and a time limit of up to {MAX_SECONDS:,} seconds."
        )
    models = selected(store, request.select)
    warehouses = [] if request.synthetic else _reachable(store, inputs, request)
    progress("Preparing", 0, 0)
    schema = Schema(store)
    written = statements(store, selected(store, ()))
    queries = Queries(Runnables(inputs), written)
    seed = request.seed
    with ExitStack() as stack:
        data: Data
        if request.synthetic:
            everything = [s for relation in sorted(written) for s in written[relation]]
            data = Synthetic(everything, schema, seed, rows, request.seconds)
        else:
            data = stack.enter_context(
                closing(Real(warehouses, queries, schema, seed, rows, request.seconds))
            )
        gc.enable()  # `with_room` turns it off, and from here on there is much garbage.
        checking = partial(check, schema=schema, queries=queries, data=data, stop=request.stop)
        results = _check_all(store, claims_of(store, models), checking, data.is_parallel, progress)
    checked = [result for result in results if isinstance(result, CheckedModel)]
    edges = [edge.confirmed for model in checked for edge in model.edges]
    return Verification(
        data=data.data,
        seed=seed,
        rows=rows,
        claimed=len(edges),
        confirmed=edges.count(True),
        not_exercised=edges.count(False),
        unexplained=sum(len(model.movements) for model in checked),
        broken_keys=sum(not key.holds for model in checked for key in model.keys),
        skipped=[result for result in results if isinstance(result, SkippedModel)],
        models=checked,
    )


def _reachable(store: Store, inputs: Inputs, request: Request) -> list[Warehouse]:
    known = [w for w in inputs.warehouses if w.connection.kind]
    allowed = [w for w in known if w.connection.is_local or request.warehouse]
    if found := [warehouse for warehouse in allowed if warehouse.relations]:
        return found
    problems = [gap.reason for gap in gaps(store) if gap.reason.startswith("the warehouse ")]
    if len(allowed) < len(known):
        problem = "The warehouse is remote. Pass --warehouse to read a sample from it"
    elif problems:
        problem = f"There are no rows to test on ({problems[0]}). Mend that"
    elif known:
        problem = f"The warehouse {known[0].connection.name} has no tables. Load it"
    else:
        problem = "No warehouse is known. Pass --warehouse to use the profile in ~/.dbt"
    raise KonstructError(f"{problem}, or pass --synthetic to test on made-up rows.")


def _check_all(
    store: Store,
    claims: dict[str, Claims],
    checking: Callable[[str, Claims], CheckedModel],
    is_parallel: bool,
    progress: Progress,
) -> list[CheckedModel | SkippedModel]:
    unread = {gap.relation: gap.reason for gap in reversed(gaps(store, list(claims)))}

    def attempt(model: str) -> CheckedModel | SkippedModel:
        try:
            return checking(model, claims[model])
        except CannotRun as error:
            reason = str(error) or unread.get(model, "it has no query that could be read")
            return SkippedModel(model=model, reason=reason, edges=len(claims[model]))

    progress("Verifying", 0, len(claims))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS) if is_parallel else 1)
    try:
        # The largest start first, so that no thread is left to finish one alone.
        largest = sorted(claims, key=lambda model: -len(claims[model]))
        attempts = {model: pool.submit(attempt, model) for model in largest}
        for done, future in enumerate(as_completed(attempts.values()), 1):
            future.result()
            progress("Verifying", done, len(claims))
    finally:
        pool.shutdown(cancel_futures=True)
    progress("Done", 0, 0)
    return [attempts[model].result() for model in claims]
