"""Reads a git repository. Nothing is written to it, and nothing that it configures is run."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...errors import KonstructError

# Plumbing runs no hook, filter or pager. What is left is the file monitor, and the fetch that a
# partial clone makes for a missing object.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_MAIN_BRANCHES = ("origin/HEAD", "main", "origin/main", "master", "origin/master")
LINK, SUBMODULE = "120000", "160000"
# The mode of a file that is taken from the working tree.
WORKING = "working"


class Blob(NamedTuple):
    mode: str
    id: str


@dataclass
class Commit:
    id: str
    parents: list[str]
    date: str
    author: str
    subject: str
    # The files that differ from its only parent, each with its blob there. A merge lists none.
    files: dict[str, str] = field(default_factory=dict)


class Repository:
    """Paths are from the top of the repository, of which `root` may be a folder."""

    def __init__(self, root: Path) -> None:
        self.root = self.top = root
        top, prefix, shallow = self._text(
            "rev-parse", "--show-toplevel", "--show-prefix", "--is-shallow-repository"
        ).splitlines()
        self.top = Path(top).resolve()
        self.prefix = prefix
        self.is_shallow = shallow == "true"

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                [*_GIT, "-C", str(self.top), *arguments],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=os.environ | _ENVIRONMENT,
            )
        except FileNotFoundError:
            raise KonstructError("This command needs git, which is not on PATH.") from None

    def _text(self, *arguments: str, given: str = "") -> str:
        process = self._start(*arguments)
        output, errors = process.communicate(given.encode())
        if process.returncode:
            reason = errors.decode(errors="replace").strip().removeprefix("fatal: ")
            raise KonstructError(f"git cannot read {self.root}: {reason}")
        return os.fsdecode(output)

    def find(self, ref: str) -> str | None:
        with suppress(KonstructError, ValueError):
            return self._text(
                "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"
            ).strip()
        return None

    def commit(self, ref: str) -> str:
        if found := self.find(ref):
            return found
        raise KonstructError(f"'{ref}' is not a commit in {self.top}.{self._advice}")

    def merge_base(self, ref: str) -> str:
        """Return where `ref` left the main branch."""
        mains = [found for name in _MAIN_BRANCHES if (found := self.find(name))]
        own = self.commit(ref)
        with suppress(KonstructError):
            return self._text("merge-base", own, *mains).strip()
        problem = f"{ref} shares no commit with the" if mains else "There is no"
        raise KonstructError(f"{problem} main branch. Name a commit with --base.{self._advice}")

    @property
    def _advice(self) -> str:
        return " The clone is shallow: `git fetch --unshallow` deepens it." * self.is_shallow

    def tree(self, commit: str) -> dict[str, Blob]:
        found = {}
        for row in filter(None, self._text("ls-tree", "-rz", commit).split("\0")):
            about, _, path = row.partition("\t")
            mode, _, id = about.split()
            found[path] = Blob(mode, id)
        return found

    def contents(self, ids: Iterable[str]) -> Iterator[bytes | None]:
        """Yield each blob as it is stored, or None if the clone lacks it."""
        process = None
        try:
            for id in ids:
                process = process or self._start("cat-file", "--batch")
                assert process.stdin and process.stdout
                process.stdin.write(f"{id}\n".encode())
                process.stdin.flush()
                header = process.stdout.readline().split()
                yield process.stdout.read(int(header[2]) + 1)[:-1] if len(header) == 3 else None
                if not header:  # It gives up when it may not fetch.
                    process.communicate()
                    process = None
        finally:
            if process:
                process.communicate()

    def untracked(self, ignored: bool) -> list[str]:
        """Return the files and whole folders that git does not track: the ignored, or the rest."""
        options = ["--others", "--exclude-standard", "--directory", *["--ignored"] * ignored]
        return [
            path.rstrip("/") for path in self._text("ls-files", "-z", *options).split("\0") if path
        ]

    def log(self, start: str) -> list[Commit]:
        """Return every commit that leads to `start`, each before its parents."""
        layout = "--format=%x00%H%x00%P%x00%aI%x00%an%x00%s%x00"
        cells = self._text("rev-list", "--topo-order", "--encoding=UTF-8", layout, start).split(
            "\0"
        )
        commits = {}
        for at in range(1, len(cells) - 1, 6):
            id, parents, *about = cells[at : at + 5]
            date, author, subject = (text.encode(errors="replace").decode() for text in about)
            commits[id] = Commit(id, parents.split(), date, author, subject)
        given = "".join(f"{id}\n" for id in commits)
        rows = iter(
            self._text(
                "diff-tree", "--stdin", "--root", "--raw", "-r", "-z", "--no-renames", given=given
            ).split("\0")
        )
        files: dict[str, str] = {}
        for row in rows:
            if row.startswith(":"):
                files[next(rows)] = row.split()[2]
            elif row:
                files = commits[row].files
        return list(commits.values())

    def changed(self, parent: str, commit: str) -> dict[str, str]:
        """Return the files that differ, each with its blob in `parent`."""
        rows = self._text("diff-tree", "--raw", "-r", "-z", "--no-renames", parent, commit).split(
            "\0"
        )
        return {path: about.split()[2] for about, path in zip(rows[::2], rows[1::2], strict=False)}
