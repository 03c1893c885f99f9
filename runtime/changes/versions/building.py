"""Builds versions of a project, each with its options but from its own Jinja."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ... import extraction
from ...building.freshness import settings_for
from ...errors import KonstructError
from .checkouts import Checkout, checkout
from .sides import Side

if TYPE_CHECKING:
    from ...project import Project

_MISTAKEN_TERMS = re.compile(r"^((?:.*/)?definitions\.ya?ml):\d+: (.*)", re.MULTILINE)


class Builder(ExitStack):
    """Its checkouts and their builds last until it is closed."""

    def __init__(self, project: Project, shows_progress: bool = True) -> None:
        super().__init__()
        self._shows_progress = shows_progress
        self.project = project

    @cached_property
    def files(self) -> list[str]:
        """Those that a build of the working tree lists."""
        root = self.project.root
        return extraction.workspace(root, settings_for(root, self.project._options)).files

    @cached_property
    def _has_manifest(self) -> bool:
        root, files = self.project.root, self.files
        folders = [(root / file).parent for file in files if file.endswith("dbt_project.yml")]
        return any(file.endswith("manifest.json") for file in files) or any(
            next(folder.glob("*/manifest.json"), None) for folder in folders
        )

    @property
    def uses_compiled_sql(self) -> bool:
        """dbt's compiled SQL is of one version only, and is not spelled as a rendering is."""
        return self.project._options.compiled is not False and self._has_manifest

    def checkout(self) -> Checkout:
        return self.enter_context(checkout(self.project.root))

    def built(self, folder: Checkout, engine: str | None = None) -> Side:
        options = self.project._options
        version = type(self.project)(folder.root)
        version._asked = msgspec.structs.replace(
            options,
            engine=engine or options.engine,
            compiled=False if self._has_manifest else options.compiled,
            store_only=True,
        )
        if self._shows_progress:
            version._progress = self.project._progress
        self.callback(version.close)
        side = self._side(version, frozenset(folder.absent))
        # A mistake in the business terms stops a build, but has no bearing on any column.
        if mistakes := dict(reversed(_MISTAKEN_TERMS.findall(side.failure))):
            for file in mistakes:
                folder.leave_out(file)
            side = self._side(version, frozenset(folder.absent))
            side.mistakes = mistakes
        return side

    def in_place(self) -> Side:
        return self._side(self.project, frozenset())

    def working_side(self) -> Side:
        if not self.uses_compiled_sql:
            return self.in_place()
        return self.built(self.working_copy(self.project.root))

    def working_copy(self, reusing: Path) -> Checkout:
        """Return a checkout of every file that a build of the working tree lists or looks at."""
        self.project._store()
        state = self.project._last_state()
        files = [*self.files, *(state.stamps if state else ())]
        paths = (self.project.root / file for file in files if not file.endswith(".gitignore"))
        folder = self.checkout()
        folder.borrow(path for path in paths if path.is_file())
        folder.borrow_build(reusing)
        return folder

    def _side(self, version: Project, absent: Collection[str]) -> Side:
        try:
            return Side(version.root, version._store(), absent)
        except KonstructError as error:
            reason = str(error).replace(str(version.root), str(self.project.root))
            failure = "" if reason.startswith("There is nothing to read") else reason
            nothing = type(version).from_sql("", engine="duckdb")._store()
            return Side(version.root, nothing, absent, failure)
