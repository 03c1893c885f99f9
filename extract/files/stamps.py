"""Cheap signs that a file or a folder has changed."""

import os
import zlib
from collections.abc import Iterable

OUTPUT_FOLDER = "konstruct-out"
SETTINGS_FILE = "konstruct.toml"


def stamp(path: str | os.PathLike[str]) -> str:
    """Return a text that changes whenever the file or folder does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def listing_stamp(names: Iterable[str]) -> str:
    """Return a text that changes with the names in a folder, but for those that are never read."""
    kept = sorted(n for n in names if n == ".gitignore" or (n[0] != "." and n != OUTPUT_FOLDER))
    return f"{len(kept)}:{zlib.crc32(os.fsencode('/'.join(kept)))}"
