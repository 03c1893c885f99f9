"""Which files of a repository are read: those that git would not ignore."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..facts import Cause, Facts
from .stamps import OUTPUT_FOLDER, listing_stamp

SKIPPED_FOLDERS = {OUTPUT_FOLDER, "node_modules", "__pycache__", "site-packages"}

UNREADABLE = Cause("Files that could not be read", "Check the file's permissions.")
ODD_NAME = Cause("File names that are not UTF-8", "Rename the file.")

# Patterns, with what to take off the front of a path and what to put there for them to apply.
_Ignores = list[tuple[str, str, GitIgnoreSpec]]


class Discovery:
    """`consult` gives the path of a file on which the result depends."""

    def __init__(self, root: Path, exclude: Sequence[str], consult: Callable[[str], Path]) -> None:
        self._root = root
        self._excluded = GitIgnoreSpec.from_lines(exclude) if exclude else None
        self._consult = consult
        self._has_ignored = False
        self.folders: dict[str, str] = {}
        self.facts = Facts()

    def files(self, top: str) -> list[str]:
        inherited = self._inherited(top)
        self._has_ignored = False
        found = list(self._walk(top, inherited or []))
        if self._has_ignored and inherited is not None:
            found += self._tracked_though_ignored(top)
        return found

    def _inherited(self, top: str) -> _Ignores | None:
        """Return the patterns from the folders above, or None outside a git repository."""
        start = (self._root / top).resolve()
        files: list[tuple[Path, Path]] = []
        for folder in (start, *start.parents):
            files += [(folder, folder / ".gitignore")] if folder != start else []
            if (folder / ".git").exists():
                files.append((folder, folder / ".git/info/exclude"))
                break
        else:
            return None
        ignores: _Ignores = []
        for folder, path in reversed(files):
            inside = _prefix(start.relative_to(folder).as_posix())
            spec = self._patterns(os.path.relpath(path, self._root.resolve()))
            # A folder that was asked for is read, even if git ignores all of it.
            if spec and not (inside and spec.match_file(f"{inside}file")):
                ignores.append((_prefix(top), inside, spec))
        return ignores

    def _patterns(self, file: str) -> GitIgnoreSpec | None:
        try:
            text = self._consult(file).read_text("utf-8-sig", errors="replace")
        except OSError:
            return None
        valid = [line for line in text.splitlines() if _is_pattern(line)]
        return GitIgnoreSpec.from_lines(valid) if valid else None

    def _walk(self, folder: str, ignores: _Ignores) -> Iterator[str]:
        prefix = _prefix(folder)
        try:
            entries = {entry.name: entry for entry in os.scandir(self._root / folder)}
        except OSError as error:
            self.facts.gap(folder, 1, UNREADABLE, error.strerror or "cannot be listed")
            self._consult(folder)
            return
        self.folders[folder] = listing_stamp(entries)
        if "pyvenv.cfg" in entries or "conda-meta" in entries:
            return
        if ".gitignore" in entries and (spec := self._patterns(f"{prefix}.gitignore")):
            ignores = [*ignores, (prefix, "", spec)]
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            file = prefix + name
            if _is_skipped(name, is_folder) or self._is_ignored(file + "/" * is_folder, ignores):
                continue
            if not file.isascii() and (printable := _printable(file)) != file:
                self.facts.gap(printable, 1, ODD_NAME, "its name is not UTF-8, so it is not read")
            elif is_folder:
                yield from self._walk(file, ignores)
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry):
                yield file

    def _is_ignored(self, file: str, ignores: _Ignores) -> bool:
        if self._excluded and self._excluded.match_file(file):
            return True
        for off, on, spec in reversed(ignores):
            if (verdict := spec.check_file(on + file.removeprefix(off)).include) is not None:
                self._has_ignored |= verdict
                return verdict
        return False

    def _tracked_though_ignored(self, top: str) -> Iterator[str]:
        """Git's patterns do not apply to a file that was committed."""
        import subprocess

        # A repository's own configuration can name a program to run as its file monitor.
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-zci", "--exclude-standard"]
        try:
            listed = subprocess.run(command, cwd=self._root / top, capture_output=True).stdout
        except OSError:
            return
        for path in listed.decode(errors="replace").split("\0")[:-1]:
            *folders, name = path.split("/")
            file = _prefix(top) + path
            if _is_skipped(name, False) or any(_is_skipped(part, True) for part in folders):
                continue
            if not self._is_ignored(file, []) and os.path.isfile(self._root / file):
                yield file


def _prefix(folder: str) -> str:
    return "" if folder == "." else f"{folder.rstrip('/')}/"


def _is_skipped(name: str, is_folder: bool) -> bool:
    return name.startswith(".") or (is_folder and name in SKIPPED_FOLDERS)


def _is_pattern(line: str) -> bool:
    """Git passes over a pattern that is malformed."""
    try:
        return any(p.include is not None for p in GitIgnoreSpec.from_lines([line]).patterns)
    except ValueError:
        return False


def _printable(file: str) -> str:
    return os.fsencode(file).decode(errors="replace")
