"""One of the two versions that are compared: its files, and its build."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ... import extraction
from ...answers import listing
from ...errors import KonstructError
from ...freshness import settings_for
from ...results import Gap
from ...store import Store
from .checkouts import Checkout, checkout

if TYPE_CHECKING:
    from ...project import Project

_MISTAKEN_TERMS = re.compile(r"^((?:.*/)?definitions\.ya?ml):\d+: (.*)", re.MULTILINE)
# What a relation's statements say, less where they say it.
_DIGESTS = """
    WITH scoped AS (SELECT s.id, relation, kind FROM scope s JOIN writes USING (statement)),
    entered AS (SELECT entry AS id, relation, hash(entry, i.scope, position, role) AS own
        FROM scope_input i JOIN scoped s ON s.id = i.scope),
    said AS (
        SELECT p.id, relation, hash(p.id, p.scope, name, template) AS own
        FROM projection p JOIN scoped s ON s.id = p.scope
        UNION ALL SELECT c.id, relation, hash(c.id, c.scope, keyword, position, template, sql)
        FROM clause c JOIN scoped s ON s.id = c.scope
        UNION ALL FROM entered
        UNION ALL SELECT id, relation, hash(id, kind) FROM scoped
        UNION ALL SELECT id, relation, hash(id, action, dialect)
        FROM statement s JOIN writes w ON w.statement = s.id),
    linked(id, own) AS (
        SELECT expression, hash(expression, operand, entry, "column") FROM column_read
        UNION ALL SELECT expression, hash(t) FROM projection_read t
        UNION ALL SELECT expression, hash(t) FROM subquery t
        UNION ALL SELECT expression, hash(t) FROM unbound t
        UNION ALL SELECT entry, hash(t) FROM scan t
        UNION ALL SELECT entry, hash(t) FROM nests t
        UNION ALL SELECT scope, hash(t) FROM assigns t
        UNION ALL SELECT part, hash(t) FROM detail t)
    SELECT relation, sum(own) FROM (
        SELECT relation, own FROM said
        UNION ALL SELECT relation, linked.own FROM linked JOIN said USING (id)
        UNION ALL SELECT relation, hash(name, type) FROM has_column
    ) GROUP BY relation"""


def built(folder: Checkout, like: Project, stack: ExitStack, engine: str | None = None) -> Side:
    """Build a checkout with the options of `like`, but always from its own Jinja."""
    options = like._options
    compiled = False if _has_manifest(like) else options.compiled
    project = type(like)(
        folder.root, dialect=options.dialect, engine=engine or options.engine, compiled=compiled
    )
    project._progress = like._progress
    stack.callback(project.close)
    side = _side(project, like.root, frozenset(folder.absent))
    # A mistake in the business terms stops a build, but has no bearing on any column.
    if mistakes := dict(reversed(_MISTAKEN_TERMS.findall(side.failure))):
        for file in mistakes:
            folder.leave_out(file)
        side = _side(project, like.root, frozenset(folder.absent))
        side.mistakes = mistakes
    return side


def uses_compiled_sql(project: Project) -> bool:
    """dbt's compiled SQL is of one version only, and is not spelled as a rendering is."""
    return project._options.compiled is not False and _has_manifest(project)


def in_place(project: Project) -> Side:
    return _side(project, project.root, frozenset())


def working_side(project: Project, stack: ExitStack) -> Side:
    if not uses_compiled_sql(project):
        return in_place(project)
    return built(working_copy(project, stack, project.root), project, stack)


def working_copy(project: Project, stack: ExitStack, reusing: Path) -> Checkout:
    """Return a checkout of every file that a build of the working tree lists or looks at."""
    project._store()
    state = project._last_state()
    files = [*listed_files(project), *(state.stamps if state else ())]
    paths = (project.root / file for file in files if not file.endswith(".gitignore"))
    folder = stack.enter_context(checkout(project.root))
    folder.borrow(path for path in paths if path.is_file())
    folder.borrow_build(reusing)
    return folder


def _side(project: Project, original: Path, absent: Collection[str]) -> Side:
    try:
        return Side(project.root, project._store(), absent)
    except KonstructError as error:
        reason = str(error).replace(str(project.root), str(original))
        failure = "" if reason.startswith("There is nothing to read") else reason
        nothing = type(project).from_sql("", engine="duckdb")._store()
        return Side(project.root, nothing, absent, failure)


def _has_manifest(project: Project) -> bool:
    files = listed_files(project)
    folders = [(project.root / file).parent for file in files if file.endswith("dbt_project.yml")]
    return any(file.endswith("manifest.json") for file in files) or any(
        next(folder.glob("*/manifest.json"), None) for folder in folders
    )


def listed_files(project: Project) -> list[str]:
    return extraction.workspace(project.root, settings_for(project.root, project._options)).files


class Side:
    def __init__(
        self, root: Path, store: Store, absent: Collection[str] = (), failure: str = ""
    ) -> None:
        self.root = root
        self.store = store
        self.absent = absent
        # Why it could not be built.
        self.failure = failure
        # The files of business terms that were left out, each with its first mistake.
        self.mistakes: dict[str, str] = {}

    def content(self, file: str) -> bytes | None:
        try:
            return (self.root / file).read_bytes()
        except OSError:
            return None

    def text(self, file: str) -> str | None:
        if (data := self.content(file)) is None:
            return None
        text = data.decode(json.detect_encoding(data), errors="replace")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def grouped(self, query: str) -> defaultdict[str, list[str]]:
        found = defaultdict(list)
        for key, value in self.store.rows(query):
            found[key].append(value)
        return found

    @cached_property
    def kinds(self) -> dict[str, str]:
        return dict(self.store.rows("SELECT id, kind FROM relation"))

    @cached_property
    def made(self) -> set[str]:
        """The relations that the repository itself makes or fills."""
        return {id for id, kind in self.kinds.items() if kind not in ("source", "exposure")}

    @cached_property
    def places(self) -> dict[str, tuple[str, int]]:
        return listing.places(self.store, list(self.kinds))

    def file(self, relation: str) -> str:
        return self.places.get(relation, ("", 0))[0]

    @cached_property
    def lineage(self) -> dict[str, str]:
        return dict(self.store.rows("SELECT relation, lineage FROM coverage"))

    @cached_property
    def digests(self) -> dict[str, int]:
        return dict(self.store.rows(_DIGESTS))

    @cached_property
    def columns(self) -> defaultdict[str, dict[str, str]]:
        """Each relation's columns, in order, with their types."""
        found: defaultdict[str, dict[str, str]] = defaultdict(dict)
        query = "SELECT relation, name, type FROM has_column ORDER BY relation, position"
        for relation, name, kind in self.store.rows(query):
            found[relation][name] = kind
        return found

    @cached_property
    def upstream(self) -> defaultdict[str, list[str]]:
        return self.grouped("SELECT relation, upstream FROM feeds ORDER BY ALL")

    @cached_property
    def aliases(self) -> defaultdict[str, list[str]]:
        return self.grouped("SELECT relation, name FROM alias ORDER BY length(name), name")

    @cached_property
    def texts(self) -> dict[str, tuple[str, str]]:
        """For each dbt model, digests of its SQL and of what could not be rendered."""
        return {model: (sql, rest) for model, sql, rest in self.store.rows("FROM model_text")}

    @cached_property
    def defined(self) -> set[str]:
        """The tables whose columns a CREATE TABLE lists."""
        query = """SELECT relation FROM writes w JOIN statement s ON s.id = w.statement
            WHERE action = 'create' AND s.id NOT IN (SELECT statement FROM result)"""
        return set(self.store.values(query))

    @cached_property
    def gaps(self) -> list[Gap]:
        return listing.gaps(self.store)
