"""Outlines many scripts: from the cache where the text is unchanged, and else on every core."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from hashlib import blake2b
from multiprocessing import get_context

import msgspec

from ..facts import InputError
from ..inputs import Script
from .outline import outline
from .outline.model import Outline

# Below this much SQL, starting workers costs more than it saves.
PARALLEL_FROM = 200_000
_decode = msgspec.msgpack.Decoder(Outline).decode


def _key(script: Script) -> str:
    text = f"{script.dialect} {script.is_model} {script.sql}"
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def _encoded(job: tuple[str, str, bool]) -> bytes:
    encoded = msgspec.msgpack.encode(outline(*job))
    gc.collect(0)  # The syntax trees are dead by now.
    return encoded


class Outlines:
    """`cache` holds encoded outlines by their text. Those in use are added to `kept`."""

    def __init__(self, cache: dict[str, bytes], kept: dict[str, bytes]) -> None:
        self._cache = cache
        self._kept = kept

    def of(self, script: Script) -> Outline:
        key = _key(script)
        with suppress(KeyError, msgspec.DecodeError):
            self._kept[key] = self._cache[key]
            return _decode(self._kept[key])
        self._kept[key] = _encoded((script.sql, script.dialect, script.is_model))
        return _decode(self._kept[key])

    def prepare(self, scripts: list[Script], advance: Callable[[int, int], None]) -> None:
        jobs = {_key(s): (s.sql, s.dialect, s.is_model) for s in scripts}
        jobs = {key: job for key, job in jobs.items() if key not in self._cache}
        for done, (key, encoded) in enumerate(zip(jobs, _run(list(jobs.values())), strict=True), 1):
            self._cache[key] = encoded
            advance(done, len(jobs))


def _run(jobs: list[tuple[str, str, bool]]) -> Iterator[bytes]:
    # Only a forked worker starts without importing the user's main module again.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if cores == 1 or sum(len(job[0]) for job in jobs) < PARALLEL_FROM:
        yield from map(_encoded, jobs)
        return
    try:
        with ProcessPoolExecutor(cores, get_context("fork")) as pool:
            yield from pool.map(_encoded, jobs, chunksize=16)
    except BrokenProcessPool:
        raise InputError("A worker died while parsing, perhaps for lack of memory.") from None
