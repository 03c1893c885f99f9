"""Finds dbt projects, their packages and their files."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pathspec import GitIgnoreSpec

from ..facts import Facts
from ..files.workspace import Workspace
from . import causes
from .documents import as_dict, as_list, read_yaml

PROJECT_FILE = "dbt_project.yml"
INSTALL_FOLDERS = {"dbt_packages", "dbt_modules", "dbt_internal_packages"}

# For each kind of file: the keys that name its folders, newest first, and the default folder.
_FOLDERS = {
    "model": (("model-paths", "source-paths"), "models"),
    "seed": (("seed-paths", "data-paths"), "seeds"),
    "snapshot": (("snapshot-paths",), "snapshots"),
    "macro": (("macro-paths",), "macros"),
    "test": (("test-paths",), "tests"),
    "analysis": (("analysis-paths",), "analyses"),
    "function": (("function-paths",), "functions"),
    "docs": (("docs-paths",), None),
}
_ENV_DEFAULT = re.compile(r"""\{\{\s*env_var\([^,)]*,\s*['"]([^'"]*)['"]\s*\)\s*\}\}""")


@dataclass(eq=False)
class Package:
    """A folder with a dbt_project.yml: a project's own, or one that it installs."""

    name: str
    folder: str
    config: dict[str, Any]
    # By kind, each file and its path from the folder that the kind is kept in.
    files: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    @cached_property
    def file(self) -> str:
        return self.at(PROJECT_FILE)

    def at(self, path: object) -> str:
        """Return the workspace's name for a path that the project's files give."""
        written = _ENV_DEFAULT.sub(r"\1", str(path)).replace("\\", "/").replace("\0", "")
        return posixpath.normpath(posixpath.join(self.folder, written))

    @property
    def install_folder(self) -> str:
        return self.at(self.config.get("packages-install-path") or "dbt_packages")

    @property
    def target_folder(self) -> str:
        return self.at(self.config.get("target-path") or "target")

    def folders_of(self, file: str) -> list[str]:
        """Return the folders between a file and the one that its kind is kept in."""
        return self._paths.get(file, "").split("/")[:-1]

    @cached_property
    def _paths(self) -> dict[str, str]:
        return {file: path for files in reversed(self.files.values()) for file, path in files}

    def ending(self, *suffixes: str) -> list[str]:
        found = (file for files in self.files.values() for file, _ in files)
        return sorted({file for file in found if file.lower().endswith(suffixes)})


@dataclass
class Layout:
    """A project and its packages."""

    root: Package
    installed: list[Package] = field(default_factory=list)
    # Packages that it asks for, by the last part of their address.
    wanted: list[str] = field(default_factory=list)


class Finder:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self._workspace = workspace
        self._facts = facts
        self._packages: dict[str, Package | None] = {}
        self.claimed: set[str] = set()

    def layouts(self) -> list[Layout]:
        """Return each project that no other one installs."""
        folders = [
            posixpath.dirname(file) or "."
            for file in self._workspace.files
            if posixpath.basename(file) == PROJECT_FILE
        ]
        layouts: list[Layout] = []
        vendored: tuple[str, ...] = ()
        for folder in sorted(folders, key=lambda folder: (folder != ".", folder.count("/"))):
            if INSTALL_FOLDERS.intersection(folder.split("/")) or folder.startswith(vendored):
                self.claimed.update(self._listed(folder))
            elif root := self._package(folder):
                layouts.append(self._layout(root))
                vendored += (f"{root.install_folder}/",)
                self.claimed.update(self._listed(root.install_folder))
                self.claim_generated(root.target_folder)
        roots = list(layouts)
        for layout in layouts:
            if any(layout.root in other.installed for other in roots):
                roots.remove(layout)
        return roots

    def claim_generated(self, target_folder: str) -> None:
        # A target folder such as docs/ may hold other things too.
        for name in ("compiled", "run"):
            self.claimed.update(self._listed(posixpath.normpath(f"{target_folder}/{name}")))

    def _layout(self, root: Package) -> Layout:
        layout = Layout(root)
        found = {root.name: root}

        def add(package: Package | None) -> None:
            if package is None or package.name in found:
                return
            found[package.name] = package
            layout.installed.append(package)
            add_requirements(package)

        def add_requirements(package: Package) -> None:
            for entry in self._requirements(package):
                if "local" in entry and (local := self._package(package.at(entry["local"]))):
                    add(local)
                elif address := entry.get("package") or entry.get("git") or entry.get("local"):
                    layout.wanted.append(posixpath.basename(str(address)).removesuffix(".git"))

        add_requirements(root)
        # `dbt deps` may have been run in a local package rather than in the project.
        for folder in [package.install_folder for package in found.values()]:
            for name in self._children(folder):
                add(self._package(f"{folder}/{name}", is_installed=True))
        return layout

    def _requirements(self, package: Package) -> Iterator[dict[str, Any]]:
        for name in ("packages.yml", "dependencies.yml"):
            if os.path.isfile(self._workspace.path(package.at(name))):
                document = read_yaml(self._workspace, package.at(name), self._facts)
                yield from map(as_dict, as_list(document.get("packages")))

    def _package(self, folder: str, is_installed: bool = False) -> Package | None:
        # `dbt deps` installs a local package as a link to it.
        real = os.path.realpath(self._workspace.root / folder)
        if real not in self._packages:
            self._packages[real] = self._load(folder, is_installed)
        return self._packages[real]

    def _load(self, folder: str, is_installed: bool) -> Package | None:
        file = posixpath.normpath(f"{folder}/{PROJECT_FILE}")
        if not os.path.isfile(self._workspace.path(file)):
            return None
        config = read_yaml(self._workspace, file, self._facts)
        if config and "name" not in config:
            self._facts.gap(file, 1, causes.BAD_YAML, "the project has no name")
        fallback = os.path.basename(os.path.abspath(self._workspace.root / folder))
        package = Package(str(config.get("name") or fallback), folder, config)
        is_listed = not is_installed and self._is_listed(file)
        ignored = self._dbtignore(package)
        for kind, (keys, default) in _FOLDERS.items():
            paths = next((config[key] for key in keys if key in config), default)
            package.files[kind] = []
            for path in dict.fromkeys(map(package.at, as_list(paths))):
                files = self._listed(path)
                if not is_listed or (not files and self._is_out_of_sight(path)):
                    files = list(self._walk(path))
                self.claimed.update(files if kind != "docs" else ())
                own = len(folder) + 1 if folder != "." and path.startswith(folder) else 0
                package.files[kind] += [
                    (found, found.removeprefix(f"{path}/"))
                    for found in files
                    if not (ignored and ignored.match_file(found[own:]))
                ]
        return package

    def _dbtignore(self, package: Package) -> GitIgnoreSpec | None:
        file = package.at(".dbtignore")
        if not os.path.isfile(self._workspace.path(file)):
            return None
        try:
            return GitIgnoreSpec.from_lines(
                (self._workspace.read(file, self._facts) or "").splitlines()
            )
        except ValueError:
            return None

    def _is_listed(self, file: str) -> bool:
        files = self._workspace.files
        at = bisect_left(files, file)
        return files[at : at + 1] == [file]

    def _listed(self, folder: str) -> list[str]:
        files = self._workspace.files
        if folder == ".":
            return files
        # "0" is the character after "/".
        return files[bisect_left(files, f"{folder}/") : bisect_left(files, f"{folder}0")]

    def _is_out_of_sight(self, folder: str) -> bool:
        """Whether the workspace would not list a folder even though nobody excluded it."""
        is_hidden = any(part.startswith(".") for part in folder.split("/"))
        return is_hidden or os.path.islink(self._workspace.root / folder)

    def _children(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self._workspace.path(folder)))
        except OSError:
            return []

    def _walk(self, folder: str) -> Iterator[str]:
        for name in self._children(folder):
            path = os.path.join(self._workspace.root, folder, name)
            if name.startswith("."):
                continue
            if os.path.isfile(path):
                yield f"{folder}/{name}"
            elif not os.path.islink(path):
                yield from self._walk(f"{folder}/{name}")
