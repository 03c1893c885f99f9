"""Work that is remembered from build to build by what it depends on, and shared among cores."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from hashlib import blake2b
from multiprocessing import get_context
from typing import Any, NamedTuple, TypeVar

import msgspec

from .facts import InputError

# Below about this many milliseconds of work, starting workers costs more than it saves.
PARALLEL_FROM = 400

_Result = TypeVar("_Result")
# Told how many jobs are done, of how many.
Advance = Callable[[int, int], None]


class Job(NamedTuple):
    key: str
    milliseconds: float  # roughly
    run: Callable[[], Any]


def fingerprint(*parts: object) -> str:
    return blake2b(repr(parts).encode(errors="replace"), digest_size=16).hexdigest()


class Memo:
    def __init__(self, cache: dict[str, bytes], kept: dict[str, bytes]) -> None:
        self._cache = cache
        self._kept = kept

    def results(
        self, jobs: list[Job], kind: type[_Result], advance: Advance = lambda *_: None
    ) -> list[_Result]:
        """Return each job's result as it is after being stored, whether or not it just was."""
        decode = msgspec.msgpack.Decoder(kind).decode
        found: dict[str, _Result] = {}
        for job in jobs:
            with suppress(KeyError, msgspec.DecodeError):
                found[job.key] = decode(self._cache[job.key])
                self._kept[job.key] = self._cache[job.key]
        missing = [job for job in jobs if job.key not in found]
        for done, (job, encoded) in enumerate(zip(missing, _run(missing), strict=True), 1):
            advance(done, len(missing))
            self._kept[job.key] = encoded
            found[job.key] = decode(encoded)
        return [found[job.key] for job in jobs]


# A forked worker inherits its jobs, which could not be pickled.
_inherited: list[Job] = []


def _inherit(jobs: list[Job]) -> None:
    _inherited[:] = jobs
    # Collecting what was inherited would copy its pages, and close the parent's connections.
    gc.freeze()


def _run_inherited(at: int) -> bytes:
    return _encoded(_inherited[at])


def _encoded(job: Job) -> bytes:
    encoded = msgspec.msgpack.encode(job.run())
    gc.collect(0)  # Builds turn collection off, and the job's trees are dead by now.
    return encoded


def _run(jobs: list[Job]) -> Iterator[bytes]:
    # Only a forked worker starts without importing the user's main module again.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if cores == 1 or sum(job.milliseconds for job in jobs) < PARALLEL_FROM:
        yield from map(_encoded, jobs)
        return
    try:
        with ProcessPoolExecutor(cores, get_context("fork"), _inherit, (jobs,)) as pool:
            chunk = 1 + len(jobs) // (8 * cores)
            yield from pool.map(_run_inherited, range(len(jobs)), chunksize=chunk)
    except BrokenProcessPool:
        raise InputError("A worker died while parsing, perhaps for lack of memory.") from None
