"""Whether a build still describes the files."""

from __future__ import annotations

import os
from functools import cache
from hashlib import blake2b
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import msgspec

from .extraction import Workspace, stamp

# Adding or removing a file of another kind cannot change a build.
_READ_SUFFIXES = (
    *(".sql", ".ddl", ".hql", ".psql", ".pgsql", ".tsql", ".bq", ".bql", ".pks", ".pkb", ".prc"),
    *(".yml", ".yaml", ".csv", ".py", ".ipynb", ".md", ".toml", ".jinja", ".jinja2", ".j2"),
)


class Options(msgspec.Struct, frozen=True):
    """What a build was asked for. None leaves the choice to konstruct.toml."""

    dialect: str | None = None
    engine: str | None = None
    compiled: bool | None = None


class Provenance(msgspec.Struct):
    """All that a build depended on."""

    options: Options
    code: str
    listed: list[str]
    stamps: dict[str, str]

    @classmethod
    def of(cls, options: Options, workspace: Workspace) -> Provenance:
        stamps = {_printable(file): seen for file, seen in workspace.consulted.items()}
        return cls(options, code_version(), _listed(workspace), stamps)

    def changes(self, workspace: Workspace) -> list[str]:
        """Return the files that have been added, removed or changed since."""
        changed = set(self.listed).symmetric_difference(_listed(workspace))
        root = workspace.root
        changed.update(file for file, seen in self.stamps.items() if stamp(root / file) != seen)
        return sorted(changed) + ["Konstruct itself"] * (self.code != code_version())


def _listed(workspace: Workspace) -> list[str]:
    return [_printable(file) for file in workspace.files if file.lower().endswith(_READ_SUFFIXES)]


def _printable(file: str) -> str:
    return file.encode(errors="replace").decode()


@cache
def code_version() -> str:
    """Return a text that changes with Konstruct's code and rules, or with its SQL parser."""
    parser = find_spec("sqlglot")
    stamps = [stamp(Path(parser.origin))] if parser and parser.origin else []
    for package in ("konstruct", "konstruct.extract", "konstruct.rules", "konstruct.queries"):
        for folder, _, names in os.walk(str(files(package))):
            stamps += [stamp(Path(folder, name)) for name in names if name.endswith((".py", ".dl"))]
    return blake2b(" ".join(sorted(stamps)).encode(), digest_size=8).hexdigest()
