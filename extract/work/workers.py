"""Work shared among cores."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ..facts import InputError

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

# Below about this many milliseconds of work, starting workers costs more than it saves.
PARALLEL_FROM = 200
# And below this, so does sending work to those that have started.
_WORTH_SENDING = 10

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# What a forked worker inherits, and so need not be pickled.
_inherited: list[Any] = []


def cores() -> int:
    # Only a forked worker starts without importing the user's main module again.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


class Workers:
    """Calls `work` on tasks. Processes start when there is enough to do, and stay until the end."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self._work = work
        self._pool: ProcessPoolExecutor | None = None
        self._milliseconds = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, tasks: Sequence[Any], milliseconds: float) -> Iterator[Any]:
        """Yield the results in order. `milliseconds` is roughly what all the tasks take."""
        self._milliseconds += milliseconds
        is_enough = self._milliseconds >= PARALLEL_FROM and milliseconds >= _WORTH_SENDING
        if not is_enough or len(tasks) < 2 or cores() == 1:
            yield from map(partial(_call, self._work), tasks)
            return
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
        from multiprocessing import get_context

        if self._pool is None:
            self._pool = ProcessPoolExecutor(cores(), get_context("fork"), _start, (self._work,))
        chunk = 1 + min(len(tasks) // (8 * cores()), 50)
        try:
            yield from self._pool.map(_call_inherited, tasks, chunksize=chunk)
        except BrokenProcessPool:
            raise InputError("A worker process died, perhaps for lack of memory.") from None


def _start(work: Callable[[Any], Any]) -> None:
    import signal

    _inherited[:] = [work]
    # Collecting what was inherited would copy its pages, and close the parent's connections.
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.stack_size(0)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call_inherited(task: Any) -> Any:
    return _call(_inherited[0], task)


def _call(work: Callable[[_Task], _Result], task: _Task) -> _Result:
    result = work(task)
    gc.collect(0)  # Builds turn collection off, and the task's trees are dead by now.
    return result
