"""The files of a repository."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from ..facts import Cause, Facts
from .discovery import UNREADABLE, Discovery
from .stamps import stamp

MAX_FILE_BYTES = 10 * 2**20

TOO_LARGE = Cause("Files past the size limit", "Split the file, or exclude it in konstruct.toml.")
NOT_UNICODE = Cause("Files that are not UTF-8 or UTF-16", "Save the file as UTF-8.")


class Workspace:
    """Lists and reads files. A file is named by its path from `root`, with forward slashes."""

    def __init__(self, root: Path, exclude: Sequence[str] = (), others: Sequence[str] = ()) -> None:
        self.root = root
        # Every file that a reader looked at, ignored and missing ones too: a build is stale
        # when one of them changes.
        self.consulted: dict[str, str] = {}
        discovery = Discovery(root, exclude, self.path)
        self.files = sorted({file for top in (".", *others) for file in discovery.files(top)})
        # While each folder keeps its stamp, `files` stays the same.
        self.folders = discovery.folders
        self.problems = discovery.facts

    def path(self, file: str) -> Path:
        """Return where `file` is, and note that the build depends on it."""
        return Path(self._consult(file))

    def _consult(self, file: str) -> str:
        path = os.path.join(self.root, file)
        if file not in self.consulted:
            self.consulted[file] = stamp(path)
        return path

    def read(self, file: str, facts: Facts, relation: str = "") -> str | None:
        """Return the text of `file` with plain line ends, or record why there is none."""
        path = self._consult(file)
        try:
            if os.stat(path).st_size > MAX_FILE_BYTES:
                reason = f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB"
                facts.gap(file, 1, TOO_LARGE, reason, relation)
                return None
            with open(path, "rb", buffering=0) as stream:
                data = stream.read()
        except OSError as error:
            facts.gap(file, 1, UNREADABLE, error.strerror or "cannot be read", relation)
            return None
        text = data.decode(json.detect_encoding(data), errors="replace")
        if (at := text.find("\ufffd")) >= 0:
            reason = "some characters are not UTF-8, so names that hold them may be misread"
            facts.gap(file, text.count("\n", 0, at) + 1, NOT_UNICODE, reason, relation)
        return text.replace("\r\n", "\n").replace("\r", "\n")
