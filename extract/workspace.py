"""The files of a repository."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from .facts import Cause, Facts

OUTPUT_FOLDER = "konstruct-out"
MAX_FILE_BYTES = 10 * 2**20
SKIPPED_FOLDERS = {OUTPUT_FOLDER, "node_modules", "__pycache__", "site-packages"}

UNREADABLE = Cause("Files that could not be read", "Check the file's permissions.")
TOO_LARGE = Cause("Files past the size limit", "Split the file, or exclude it in konstruct.toml.")
NOT_UNICODE = Cause("Files that are not UTF-8 or UTF-16", "Save the file as UTF-8.")


class Workspace:
    """Lists and reads files. A file is named by its path from `root`, with forward slashes."""

    def __init__(self, root: Path, exclude: Sequence[str] = (), others: Sequence[str] = ()) -> None:
        self.root = root
        excluded = [("", GitIgnoreSpec.from_lines(exclude))]
        self.files = sorted({file for top in (".", *others) for file in self._walk(top, excluded)})
        # Every file that a reader looked at, ignored and missing ones too: a build is stale
        # when one of them changes.
        self.consulted: dict[str, str] = {}

    def path(self, file: str) -> Path:
        """Return where `file` is, and note that the build depends on it."""
        path = self.root / file
        self.consulted.setdefault(file, stamp(path))
        return path

    def read(self, file: str, facts: Facts, relation: str = "") -> str | None:
        """Return the text of `file` with plain line ends, or record why there is none."""
        path = self.path(file)
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                reason = f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB"
                facts.gap(file, 1, TOO_LARGE, reason, relation)
                return None
            data = path.read_bytes()
        except OSError as error:
            facts.gap(file, 1, UNREADABLE, error.strerror or "cannot be read", relation)
            return None
        text = data.decode(json.detect_encoding(data), errors="replace")
        if (at := text.find("\ufffd")) >= 0:
            reason = "some characters are not UTF-8, so names that hold them may be misread"
            facts.gap(file, text.count("\n", 0, at) + 1, NOT_UNICODE, reason, relation)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _walk(self, folder: str, ignores: list[tuple[str, GitIgnoreSpec]]) -> Iterator[str]:
        prefix = "" if folder == "." else f"{folder.rstrip('/')}/"
        try:
            entries = {entry.name: entry for entry in os.scandir(self.root / folder)}
            if ".gitignore" in entries:
                text = Path(entries[".gitignore"]).read_text("utf-8-sig", errors="replace")
                ignores = [*ignores, (prefix, GitIgnoreSpec.from_lines(text.splitlines()))]
        except (OSError, ValueError):
            return
        if "pyvenv.cfg" in entries:
            return
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            file = prefix + name
            if name.startswith(".") or _is_ignored(file + "/" * is_folder, ignores):
                continue
            if is_folder and name not in SKIPPED_FOLDERS:
                yield from self._walk(file, ignores)
            elif os.path.isfile(entry):
                yield file


def _is_ignored(file: str, ignores: list[tuple[str, GitIgnoreSpec]]) -> bool:
    for prefix, spec in reversed(ignores):
        if (verdict := spec.check_file(file.removeprefix(prefix)).include) is not None:
            return verdict
    return False


def stamp(path: Path) -> str:
    """Return a text that changes whenever the file or folder does."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
