"""Which project a file belongs to, what it includes, and what its objects are called."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from .syntax import Block

MANIFEST = "manifest.lkml"


@dataclass(eq=False)
class Project:
    name: str
    root: str
    constants: dict[str, str] = field(default_factory=dict)


class Files:
    """Every LookML file of a repository."""

    def __init__(self, documents: dict[str, Block]) -> None:
        self.documents = documents
        manifests = {posixpath.dirname(f): d for f, d in documents.items() if _is_manifest(f)}
        self._projects = {root: _project(root, found) for root, found in manifests.items()}
        self._unnamed = Project("project", "")
        self._by_name = {project.name: project for project in self._projects.values()}
        for manifest in manifests.values():
            self._override_constants(manifest)
        # The views and explores that are not refinements, by kind and name.
        self.originals: defaultdict[tuple[str, str], list[Block]] = defaultdict(list)
        for document in documents.values():
            for block in document.all("view", "explore"):
                if not block.name.startswith("+"):
                    self.originals[block.kind, block.name.lower()].append(block)
        self._included: dict[str, list[str]] = {}

    def _override_constants(self, manifest: Block) -> None:
        for dependency in manifest.all("local_dependency", "remote_dependency"):
            if project := self._by_name.get(_slug(dependency.text("project", dependency.name))):
                overrides = dependency.all("override_constant")
                project.constants |= {block.name: block.text("value") for block in overrides}

    def project(self, file: str) -> Project:
        roots = (self._projects[folder] for folder in _folders(file) if folder in self._projects)
        return next(roots, self._unnamed)

    def id(self, file: str, kind: str, name: str) -> str:
        """Return the relation of an object that `file` defines. Files tell namesakes apart."""
        project, name = self.project(file), name.lower()
        rivals = {b.file for b in self.originals.get((kind, name), ())}
        rivals = {rival for rival in rivals if self.project(rival) is project} | {file}
        parts = ["looker", project.name]
        if len(rivals) > 1:
            paths = {rival: [*map(_slug, rival.split("/"))] for rival in rivals}
            for size in range(1, len(paths[file]) + 1):
                ends = Counter(tuple(path[-size:]) for path in paths.values())
                if ends[tuple(paths[file][-size:])] == 1:
                    break
            parts += paths[file][-size:]
        return ".".join([*parts, name if kind == "view" else f"{name}__{kind}"])

    def closure(self, files: list[str]) -> list[str]:
        """Return `files` and all that they include, each after what it includes."""
        seen: set[str] = set()

        def visit(file: str) -> Iterator[str]:
            if file not in seen:
                seen.add(file)
                for included in self._includes(file):
                    yield from visit(included)
                yield file

        return [found for file in files for found in visit(file)]

    def _includes(self, file: str) -> list[str]:
        if file not in self._included:
            patterns = self.documents[file].texts("include")
            self._included[file] = [f for p in patterns for f in self._matching(p, file)]
        return self._included[file]

    def _matching(self, pattern: str, file: str) -> list[str]:
        if pattern.startswith("//"):
            name, _, pattern = pattern[2:].partition("/")
            roots = [self._by_name[_slug(name)].root] if _slug(name) in self._by_name else []
        elif not pattern.startswith("/"):
            roots = [posixpath.dirname(file)]
        elif (project := self.project(file)) is not self._unnamed:
            roots = [project.root]
        else:
            # With no manifest to mark it, the root is the nearest folder where the pattern fits.
            roots = _folders(file)
        for root in roots:
            fits = _glob(posixpath.normpath(posixpath.join(root, pattern.lstrip("/")))).fullmatch
            if found := [other for other in self.documents if fits(other)]:
                return found
        return []


def _is_manifest(file: str) -> bool:
    return posixpath.basename(file).lower() == MANIFEST


def _project(root: str, manifest: Block) -> Project:
    name = manifest.text("project_name") or posixpath.basename(root)
    constants = {block.name: block.text("value") for block in manifest.all("constant")}
    return Project(_slug(name) or "project", root, constants)


def _slug(name: str) -> str:
    return re.sub(r"\W+", "_", name.partition(".")[0].lower())


def _folders(file: str) -> list[str]:
    return [str(folder) if folder.parts else "" for folder in PurePosixPath(file).parents]


def _glob(pattern: str) -> re.Pattern[str]:
    """An include may leave out `.lkml`, and `.view.lkml` too."""
    body = re.escape(re.sub(r"(\*\*/)+", "\0", pattern))
    body = re.sub(r"(\\\*)+", "[^/]*", body).replace("\0", "(?:.*/)?")
    return re.compile(body + r"(?:(?:\.view)?\.lkml)?", re.IGNORECASE)
