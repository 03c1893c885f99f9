"""Stop a runaway query."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from .errors import LimitExceeded

_ADVICE = "A recursive rule that computes new values needs a bound, such as `n < 100`."


class Limits(NamedTuple):
    """What one ad hoc program may use."""

    seconds: float = 30
    megabytes: int = 2000

    def out_of_time(self) -> LimitExceeded:
        return LimitExceeded(
            f"The query was stopped at its time limit of {self.seconds:g} s (--timeout). {_ADVICE}"
        )

    def out_of_memory(self) -> LimitExceeded:
        return LimitExceeded(
            f"The query was stopped at its memory limit of {self.megabytes} MB (--memory). "
            + _ADVICE
        )

    def memory_guard(self) -> Callable[[], None] | None:
        """What a subprocess runs to limit its own memory. Only Linux enforces such a limit."""
        if sys.platform != "linux":
            return None
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        size = self.megabytes * 10**6
        size = size if hard == resource.RLIM_INFINITY else min(size, hard)
        return lambda: resource.setrlimit(resource.RLIMIT_DATA, (size, size))

    @contextmanager
    def applied(self, connection: DuckDBPyConnection) -> Iterator[None]:
        """Hold everything that runs on `connection` to these limits."""
        finished, expired = threading.Event(), threading.Event()

        def watch() -> None:
            # An interrupt between two statements is lost, so it is repeated.
            while not finished.wait(0.01 if expired.is_set() else self.seconds):
                expired.set()
                connection.interrupt()

        watcher = threading.Thread(target=watch, daemon=True)
        try:
            with _memory_limit(connection, self.megabytes):
                watcher.start()
                try:
                    yield
                finally:
                    finished.set()
                    watcher.join()
        except (duckdb.OutOfMemoryException, MemoryError):
            raise self.out_of_memory() from None
        except RuntimeError as error:
            # This is how DuckDB reports Ctrl-C.
            if str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise
        except duckdb.Error:
            if expired.is_set():
                raise self.out_of_time() from None
            raise


@contextmanager
def _memory_limit(connection: DuckDBPyConnection, megabytes: int) -> Iterator[None]:
    """These settings are the whole database's. Spilling to disk would only move the runaway."""
    settings = {"memory_limit": f"{megabytes}MB", "max_temp_directory_size": "0KB"}
    # DuckDB 2.0 can crash when a recursive query runs out of memory on several threads.
    settings["threads"] = "1"
    try:
        for name, value in settings.items():
            connection.execute(f"SET {name} = '{value}'")
        yield
    finally:
        for name in settings:
            connection.execute(f"RESET {name}")
