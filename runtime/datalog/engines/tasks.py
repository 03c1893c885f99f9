"""Run independent statements side by side.

DuckDB splits a query by row groups of 122,880 rows, so most of ours would use one core.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from duckdb import DuckDBPyConnection

_MAX_WORKERS = 4


class Task(NamedTuple):
    run: Callable[[DuckDBPyConnection], object]
    after: Sequence[str] = ()


def run_tasks(connection: DuckDBPyConnection, tasks: Mapping[str, Task]) -> None:
    """Run each task on a cursor of its own, once those that it comes `after` are done."""
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

    def run(name: str) -> str:
        with connection.cursor() as cursor:
            tasks[name].run(cursor)
        return name

    order = TopologicalSorter({name: task.after for name, task in tasks.items()})
    order.prepare()
    running: set[Future[str]] = set()
    pool = ThreadPoolExecutor(min((os.cpu_count() or 1) + 1, _MAX_WORKERS))
    try:
        while order.is_active():
            running |= {pool.submit(run, name) for name in order.get_ready()}
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            order.done(*(each.result() for each in finished))
    finally:
        pool.shutdown(cancel_futures=True)
