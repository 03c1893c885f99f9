"""Room for deeply nested SQL."""

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

RECURSION_LIMIT = 20_000
STACK_BYTES = 512 * 2**20

Result = TypeVar("Result")


def with_room(work: Callable[[], Result]) -> Result:
    """Run `work` with the stack that deeply nested SQL needs, and no pauses for garbage."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    size = threading.stack_size(STACK_BYTES)
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    gc.disable()
    try:
        threading.Thread(target=run, daemon=True).start()
        return outcome.result()
    finally:
        threading.stack_size(size)
        if outcome.done():
            sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()
