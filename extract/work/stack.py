"""Room for deeply nested SQL."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

RECURSION_LIMIT = 20_000
STACK_BYTES = 512 * 2**20

Result = TypeVar("Result")


def with_room(work: Callable[[], Result]) -> Result:
    """Run `work` with the stack that deeply nested SQL needs, and no pauses for garbage."""
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    size = threading.stack_size(STACK_BYTES)
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    gc.disable()
    try:
        worker = threading.Thread(target=run, daemon=True)
        worker.start()
        worker.join()
        if errors:
            raise errors[0]
        return results[0]
    finally:
        threading.stack_size(size)
        if results or errors:
            sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()
