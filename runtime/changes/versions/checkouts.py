"""A version of a repository, laid out in a temporary folder so that it can be built."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import file_digest
from pathlib import Path

from ...building.freshness import GRAPH_FILE, PAGE_FILE
from ...errors import KonstructError
from ...extraction import OUTPUT_FOLDER, SETTINGS_FILE
from .git import LINK, SUBMODULE, WORKING, Blob, Repository

_NEVER_READ = re.compile(
    r"\.(png|jpe?g|gif|svg|ico|pdf|mp4|woff2?|ttf|zip|gz|tar|jar|whl|parquet|avro|xlsx?)$"
)
# What `dbt deps`, `dbt compile` and setting up leave behind, in a repository that ignores nothing.
_LOCAL = {
    "dbt_packages",
    "dbt_modules",
    "target",
    "profiles.yml",
    ".dbt",
    "manifest.json",
    "catalog.json",
}
# A local warehouse, which tells the columns of the sources.
_DATABASES = (".duckdb", ".ddb", ".db", ".wal")
# What a commit holds counts, even if it fits a pattern of .gitignore.
_LEFT_OUT = {OUTPUT_FOLDER, "..", ".git", ".gitignore"}
_WAREHOUSES = f"{OUTPUT_FOLDER}/warehouses.json"
_NAME_FOLDERS = ("dbt_project.yml", "packages.yml", "dependencies.yml")
_PATH_UPWARDS = re.compile(r"(?:\.\./)+[\w.-]+")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:(\w+)\n")


class Checkout:
    """Mirrors the absolute path of `original`, so that `../other` has somewhere to lead."""

    def __init__(self, folder: Path, original: Path) -> None:
        self._folder = folder
        self.original = original
        self.root = self.mirror(original)
        self.root.mkdir(parents=True)
        # Files, from `root`, whose content the clone does not have.
        self.absent: set[str] = set()
        self._written: dict[str, Blob] = {}

    def mirror(self, path: Path) -> Path:
        return self._folder.joinpath(*Path(os.path.normpath(path)).parts[1:])

    def borrow(self, paths: Iterable[Path]) -> None:
        """Give the checkout those of the working tree's `paths` that it lacks."""
        for path in paths:
            place = self.mirror(path)
            if os.path.lexists(place) or not path.exists() or not self._is_own(place.parent):
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            try:
                place.symlink_to(path, path.is_dir())
            except OSError:  # Windows lets few users make links.
                (shutil.copytree if path.is_dir() else shutil.copy2)(path, place)

    def borrow_build(self, root: Path) -> None:
        """Start from another build, unless it has one, so that only what differs is read again."""
        with suppress(OSError):
            unused = shutil.ignore_patterns(".draft-*", GRAPH_FILE, PAGE_FILE)
            shutil.copytree(root / OUTPUT_FOLDER, self.root / OUTPUT_FOLDER, ignore=unused)

    def borrow_warehouses(self) -> None:
        """Take what was last read from remote warehouses, without the build."""
        with suppress(OSError):
            self.write(self.original / _WAREHOUSES, (self.original / _WAREHOUSES).read_bytes())

    def leave_out(self, file: str) -> None:
        self._cleared(self.original / file)
        self._written = {p: b for p, b in self._written.items() if not p.endswith(file)}

    def write(self, path: Path, content: bytes) -> None:
        """Put `content` where the working tree has `path`. It never goes through a link."""
        if place := self._cleared(path):
            place.write_bytes(content)

    def _cleared(self, path: Path) -> Path | None:
        place = self.mirror(path)
        if not self._is_own(place.parent):
            return None
        place.parent.mkdir(parents=True, exist_ok=True)
        if place.is_dir() and not place.is_symlink():
            shutil.rmtree(place)
        place.unlink(missing_ok=True)
        return place

    def _is_own(self, folder: Path) -> bool:
        return os.path.realpath(folder) == str(folder)

    def hold(self, versions: "Versions", files: Mapping[str, Blob]) -> None:
        """Hold these tracked files and no others, beside what only the working tree has."""
        repository = versions.repository
        for path, blob in self._written.items():
            if files.get(path) != blob:
                self._cleared(repository.top / path)
        borrowed = {path for path, blob in files.items() if blob.mode in (SUBMODULE, WORKING)}
        stale = [p for p in files if self._written.get(p) != files[p] and p not in borrowed]
        for path, content in zip(
            stale, repository.contents(files[p].id for p in stale), strict=True
        ):
            own, name = repository.top / path, path.removeprefix(repository.prefix)
            self.absent.discard(name)
            if content is None:
                self.absent.add(name)
                self._cleared(own)
            elif files[path].mode == LINK:
                if place := self._cleared(own):
                    with suppress(OSError):
                        place.symlink_to(os.fsdecode(content))
            elif _is_pointer_to(content, own):
                self._cleared(own)
                self.borrow([own])
            else:
                self.write(own, content)
        self._written = dict(files)
        self.borrow(repository.top / path for path in borrowed)
        self.borrow(versions.local)


def _is_pointer_to(content: bytes, path: Path) -> bool:
    if not (found := _LFS_POINTER.match(content)) or not path.is_file():
        return False
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest() == found[1].decode()


@contextmanager
def checkout(original: Path) -> Iterator[Checkout]:
    with tempfile.TemporaryDirectory(prefix="konstruct-", ignore_cleanup_errors=True) as folder:
        try:
            yield Checkout(Path(folder).resolve(), original)
        except OSError as error:
            raise KonstructError(
                f"{error.filename or folder} cannot be used: {error.strerror}"
            ) from None


class Versions:
    """What the commits of a repository hold of the project at its `root`."""

    def __init__(self, repository: Repository, listed: list[str]) -> None:
        self.repository = repository
        self._listed = listed

    def files(self, commit: str) -> dict[str, Blob]:
        prefix = self.repository.prefix
        inside = [path for path in self._beyond if path.is_relative_to(self.repository.top)]
        folders = (
            prefix,
            *(f"{path.relative_to(self.repository.top).as_posix()}/" for path in inside),
        )
        return {
            path: blob
            for path, blob in self.repository.tree(commit).items()
            if f"{path}/".startswith(folders)
            and path != prefix + SETTINGS_FILE
            and not _NEVER_READ.search(path)
            and _LEFT_OUT.isdisjoint(path.split("/"))
        }

    def working_files(self, tracked: Iterable[str]) -> dict[str, Blob]:
        prefix, top = self.repository.prefix, self.repository.top
        paths = {*tracked, *(prefix + file for file in self._listed if not file.startswith("../"))}
        return {path: Blob(WORKING, "") for path in paths if (top / path).exists()}

    @cached_property
    def _beyond(self) -> list[Path]:
        """The folders outside the project that it names, such as a local package."""
        root = self.repository.root
        pending = [
            root / file for file in self._listed if posixpath.basename(file) in _NAME_FOLDERS
        ]
        pending.append(root / SETTINGS_FILE)
        found: list[Path] = []
        for file in pending:
            with suppress(OSError):
                for written in _PATH_UPWARDS.findall(file.read_text("utf-8", errors="replace")):
                    path = Path(os.path.normpath(file.parent / written))
                    if (
                        path not in found
                        and not path.is_relative_to(root)
                        and not root.is_relative_to(path)
                    ):
                        found.append(path)
                        pending += [path / name for name in _NAME_FOLDERS]
        return found

    @cached_property
    def local(self) -> list[Path]:
        """What no commit has, and every version takes from the working tree."""
        repository = self.repository
        root, top = repository.root, repository.top
        ignored = [top / path for path in repository.untracked(ignored=True)]
        others = [top / path for path in repository.untracked(ignored=False)]
        # A build follows no link to a folder unless a project names it.
        found = [path for path in ignored if path.is_dir() and path.name != OUTPUT_FOLDER]
        kept = (path for path in (*ignored, *others) if path.parent.name != OUTPUT_FOLDER)
        found += [path for path in kept if path.name in _LOCAL or path.suffix in _DATABASES]
        # It lists what only a user's own git settings ignore.
        own = [path for path in ignored if path.is_relative_to(root) and path.name not in _LOCAL]
        hidden = tuple(f"{path.relative_to(root).as_posix()}/" for path in own)
        listed = [root / file for file in self._listed if f"{file}/".startswith(hidden)]
        outside = [path for path in self._beyond if not path.is_relative_to(top)]
        return [root / SETTINGS_FILE, *listed, *found, *outside]
