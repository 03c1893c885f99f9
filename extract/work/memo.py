"""Work that is remembered from build to build by what it depends on."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

import msgspec

from .workers import Workers

_Result = TypeVar("_Result")
# Told how many jobs are done, of how many.
Advance = Callable[[int, int], None]


class Job(NamedTuple):
    key: str
    milliseconds: float  # roughly
    run: Callable[[], Any]


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def fingerprint(*parts: object) -> str:
    return digest(repr(parts).encode(errors="replace"))


class Memo:
    def __init__(self, cache: dict[str, bytes], kept: dict[str, bytes]) -> None:
        self._cache = cache
        self._kept = kept

    def recall(self, key: str, decode: Callable[[bytes], _Result]) -> _Result | None:
        with suppress(KeyError, msgspec.DecodeError):
            found = decode(self._cache[key])
            self._kept[key] = self._cache[key]
            return found
        return None

    def keep(self, key: str, encoded: bytes) -> None:
        self._kept[key] = encoded

    def results(
        self, jobs: list[Job], kind: type[_Result], advance: Advance = lambda *_: None
    ) -> list[_Result]:
        """Return each job's result as it is after being stored, whether or not it just was."""
        decode = msgspec.msgpack.Decoder(kind).decode
        found = {job.key: old for job in jobs if (old := self.recall(job.key, decode)) is not None}
        missing = list({job.key: job for job in jobs if job.key not in found}.values())
        with Workers(lambda at: msgspec.msgpack.encode(missing[at].run())) as workers:
            made = workers.map(range(len(missing)), sum(job.milliseconds for job in missing))
            for done, (job, encoded) in enumerate(zip(missing, made, strict=True), 1):
                advance(done, len(missing))
                self.keep(job.key, encoded)
                found[job.key] = decode(encoded)
        return [found[job.key] for job in jobs]
