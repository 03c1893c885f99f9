"""Keep the parsed rules between runs, in the user's cache folder. It holds data, never code."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def cached(name: str, version: int, type_: type[T], make: Callable[[], T]) -> T:
    """What `make` gave for this `version`. A damaged or unwritable file only costs time."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "konstruct")
    if not folder.is_absolute():
        return make()
    # One file for each installation, so that old versions do not pile up.
    path = folder / f"{name}-{zlib.crc32(os.fsencode(__file__)):08x}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        content = path.read_bytes()
        if content[:4] == _seal(content[4:], version):
            return msgspec.msgpack.decode(content[4:], type=type_)
    value = make()
    packed = msgspec.msgpack.encode(value)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_seal(packed, version) + packed)
    return value


def _seal(packed: bytes, version: int) -> bytes:
    """Also tells a file that is half written, so writers need no lock."""
    return zlib.crc32(packed, version).to_bytes(4)
