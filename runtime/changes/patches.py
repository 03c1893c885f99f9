"""Applies edits to files as they are saved, and writes them all or none."""

import json
import os
import re
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from difflib import unified_diff
from pathlib import Path

from ..errors import KonstructError


def edited(content: bytes, edits: Iterable[tuple[int, int, str]]) -> bytes | None:
    """Return `content` with its encoding and line ends kept, or None if they cannot be."""
    encoding = json.detect_encoding(content)
    text = content.decode(encoding, errors="replace")
    if text.encode(encoding) != content:
        return None
    # The edits' offsets count CR LF as one.
    doubled = [found.start() - count for count, found in enumerate(re.finditer("\r\n", text))]
    for start, end, new in sorted(edits, reverse=True):
        start, end = (offset + bisect_left(doubled, offset) for offset in (start, end))
        text = text[:start] + new + text[end:]
    return text.encode(encoding)


def patch(files: Mapping[str, tuple[bytes, bytes]]) -> str:
    """Return what `git apply` and `patch -p1` take."""
    found = []
    for file, versions in files.items():
        encoding = json.detect_encoding(versions[0]).removesuffix("-sig")
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", v.decode(encoding)) for v in versions)
        end = "\t" * (" " in file)
        for line in unified_diff(before, after, f"a/{file}{end}", f"b/{file}{end}"):
            found.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(found)


def write_all(root: Path, files: Mapping[str, tuple[bytes, bytes]]) -> None:
    """Replace each file's first version with its second. After a failure, all are as they were."""
    done: list[tuple[Path, Path]] = []
    with ExitStack() as drafts:

        def draft(path: Path, content: bytes) -> Path:
            handle, name = tempfile.mkstemp(prefix=".konstruct-", dir=path.parent)
            drafts.callback(Path(name).unlink, missing_ok=True)
            with os.fdopen(handle, "wb") as stream:
                stream.write(content)
            shutil.copymode(path, name)
            return Path(name)

        try:
            steps = []
            for file, (before, after) in files.items():
                path = (root / file).resolve()
                if path.read_bytes() != before:
                    raise KonstructError(f"{file} has just changed. Nothing was written.")
                steps.append((path, draft(path, after), draft(path, before)))
            for path, new, old in steps:
                os.replace(new, path)
                done.append((old, path))
        except BaseException as error:
            for old, path in done:
                os.replace(old, path)
            if isinstance(error, OSError):
                raise KonstructError(
                    f"{file} cannot be written: {error.strerror}. Nothing was changed."
                ) from None
            raise
