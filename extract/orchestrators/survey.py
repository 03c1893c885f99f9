"""One evaluation of DAGs or jobs, and what it has found so far."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import msgspec

from ..facts import Cause
from ..inputs import SyncStart
from ..python.evaluator import Evaluator
from ..python.files import ROOT
from ..python.text import HOLE, Place, Text, has_hole, joined, shown
from ..python.values import flattened
from . import causes, sql_text
from .clients.connections import NO_CONNECTION, Connection

if TYPE_CHECKING:
    from ..dbt.project import Project


class Sql(msgspec.Struct):
    """SQL that a call sends to a database."""

    text: str
    file: str
    lines: list[int]
    # The call that sends it, and those that gave it its parts.
    calls: list[Place]
    dialect: str
    connection: Connection
    tasks: list[str]
    session: str
    doubts: list[tuple[Cause, str]]
    # Its target may have more columns than it shows.
    is_open: bool


class Assumption(msgspec.Struct):
    """A variable was taken at its default, and what was found would differ with another value."""

    name: str
    # The default, if it is a plain word.
    value: str
    place: Place
    # The tables of the statements that would differ.
    tables: list[str]
    changes_tasks: bool


class Findings(msgspec.Struct):
    rows: list[tuple[str, list[str | int]]] = []
    sql: list[Sql] = []
    gaps: list[tuple[Place, Cause, str]] = []
    assumptions: list[Assumption] = []
    sync_starts: list[SyncStart] = []
    # The files that were read, each with its digest.
    read: dict[str, str] = {}
    # The calls in those files that may carry SQL, and those that were evaluated.
    sites: list[Place] = []
    visited: list[Place] = []


class Survey:
    def __init__(self, ev: Evaluator, projects: Sequence["Project"], session: str = "") -> None:
        self.ev = ev
        self.projects = projects
        self.found = Findings()
        self.dag_files: Collection[str] = ()
        # The tasks whose work is being evaluated. A multi-asset is several.
        self.tasks: list[str] = []
        self.session = session
        # The USE statements that are in force.
        self._uses: dict[str, str] = {}
        # Queries that stand alone unless they are later written somewhere.
        self.withdrawn: set[int] = set()

    @property
    def is_borrowed(self) -> bool:
        """Whether this is the top level of an imported file that has a survey of its own."""
        loading = self.ev.loading
        return len(loading) > 1 and loading[-1] in self.dag_files

    def add(self, relation: str, *row: str | int) -> None:
        self.found.rows.append((relation, [shown(v) if isinstance(v, str) else v for v in row]))

    def gap(self, cause: Cause, reason: str, place: Place | None = None) -> None:
        self.ev.gap(cause, reason, place)

    @contextmanager
    def working(self, tasks: list[str], place: Place) -> Iterator[None]:
        """Attribute what is found inside to `tasks`."""
        before = self.tasks, self.session, self._uses
        self.tasks, self.session, self._uses = tasks, shown(tasks[0]).lower(), {}
        self.ev.place = place
        with self.ev.guarded():
            yield
        self.tasks, self.session, self._uses = before

    def names(self, role: str, name: Any) -> None:
        """Record that the task reads, writes or calls `name`."""
        if isinstance(name, str):
            parts = re.split(r"[.:]", re.sub(r'[`"\[\]]|\$.*', "", name).lower())
            while len(parts) > 1 and has_hole(parts[0]):
                del parts[0]
            for task in self.tasks:
                self.add("task_names", task, role, ".".join(parts))

    def starts_sync(self, tool: str, name: Any) -> None:
        self.found.sync_starts += [
            SyncStart(shown(task), tool, shown(str(option)), *self.ev.place)
            for task in self.tasks
            for option in flattened(name)
        ]

    def sql(
        self,
        value: Any,
        dialect: str,
        connection: Connection = NO_CONNECTION,
        *,
        place: Place | None = None,
        head: str = "",
        doubts: Sequence[tuple[Cause, str]] = (),
        is_open: bool = False,
    ) -> list[Sql]:
        """Record `value`, a statement or several. `head` goes before a query, to store its rows."""
        place, recorded = place or self.ev.place, []
        for text in flattened(value):
            if not isinstance(text, str) or (has_hole(text) and not sql_text.is_sql(text)):
                name = getattr(text, "name", "") or next(iter(HOLE.findall(str(text))), "")
                what = (
                    f"`{name}`, the SQL that runs here,"
                    if name not in ("", "value")
                    else "the SQL that runs here"
                )
                self.gap(causes.UNKNOWN_SQL, f"{what} is not known", place)
            elif text.strip():
                if use := sql_text.USE.fullmatch(text):
                    self._use(use)
                for role, name in sql_text.mentions(text):
                    self.names(role, name)
                stored = joined([head, text]) if head and sql_text.is_query(text) else text
                if table := sql_text.probed(stored):
                    self.names("reads", table)
                owner = PurePosixPath(place.file).stem
                stored, more, hides_columns = sql_text.settled(stored, owner)
                whole = joined([*self._uses.values(), stored])
                recorded.append(
                    Sql(
                        sql_text.without_secrets(shown(whole)).replace(f"{ROOT}/", ""),
                        whole.file if isinstance(whole, Text) else place.file,
                        list(whole.lines) if isinstance(whole, Text) else [place.line],
                        [place],
                        dialect,
                        connection,
                        list(map(shown, self.tasks)),
                        self.session,
                        [*doubts, *((causes.PLACEHOLDER, reason) for reason in more)],
                        is_open or hides_columns,
                    )
                )
        self.found.sql += recorded
        return recorded

    def _use(self, use: re.Match[str]) -> None:
        kind = (use["kind"] or "").lower()
        if has_hole(use[0]):
            self._uses.pop(kind, None)
        elif kind not in ("role", "warehouse"):
            self._uses[kind] = " ".join(use[0].rstrip("; \n").split()) + "; "
