"""What `diff`, `history`, `rename` and `conflicts` return."""

from dataclasses import dataclass, field

from ..results import Gap, Result

# In place of a task's argument that holds text, which may be a password.
NOT_SHOWN = "(not shown)"


@dataclass(frozen=True, kw_only=True)
class Place(Result):
    """A line that bears on an answer, and why."""

    file: str
    line: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class Change(Result):
    relation: str
    # None for the rows, and for a relation that was renamed or whose columns are not known.
    column: str | None
    # The short name of the column, or else of the relation.
    name: str
    # added, removed, renamed, changed or rows.
    change: str
    was: str | None = None
    now: str | None = None
    breaking: bool = False
    # What still reads it under the name that it no longer has.
    readers: list[Place] = field(default_factory=list)
    # Where it now reads a column or a model that does not exist.
    missing: list[Place] = field(default_factory=list)
    # The whole relation was added or removed.
    with_relation: bool = False
    note: str | None = None
    file: str | None = None
    line: int | None = None
    was_english: str | None = None
    now_english: str | None = None


@dataclass(frozen=True, kw_only=True)
class SettingChange(Result):
    """A change to what dbt's YAML or config, a DAG or a glossary says of a node."""

    id: str
    name: str
    # column, test, dag, task, term, or a relation's kind.
    kind: str
    # "" when the node itself was added or removed.
    setting: str
    was: str | None
    now: str | None


@dataclass(frozen=True, kw_only=True)
class Unknown(Result):
    """Something that may have changed, and could not be compared."""

    relation: str | None
    name: str
    file: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Affected(Result):
    id: str
    name: str
    # column, task, or a relation's kind.
    kind: str
    # "value" when a changed value reaches it, and "rows" when its rows can change.
    via: str


@dataclass(frozen=True, kw_only=True)
class ChangedTerm(Result):
    """A business term that is no longer calculated as it was."""

    id: str
    name: str
    status: str
    # "value" when its formula changes, here or upstream, and "rows" when those of a measure can.
    via: str


@dataclass(frozen=True, kw_only=True)
class Diff(Result):
    base: str
    # None for the working tree.
    head: str | None
    # breaking, unknown, changed or unchanged: the first that applies.
    verdict: str
    changes: list[Change]
    settings: list[SettingChange]
    unknown: list[Unknown]
    downstream: list[Affected]
    exposures: list[Affected]
    tasks: list[Affected]
    terms: list[ChangedTerm]
    # What follows `dbt build --select`; "" when nothing needs building.
    select: str
    # How many of the head's models have complete, partial or no column lineage.
    coverage: dict[str, int]
    # Those that could hide more of the effects.
    gaps: list[Gap]


@dataclass(frozen=True, kw_only=True)
class Revision(Result):
    """A commit that changed how a column is calculated."""

    # These three are None for edits that are not committed.
    commit: str | None
    date: str | None
    author: str | None
    subject: str
    # "value" when the column's formula in terms of sources changed, and else "rows".
    via: str
    # That formula; or, if it is the same, what else changed.
    was: str | None
    now: str | None
    changes: list[Change]
    unknown: list[Unknown]
    # The approved terms whose formula this changed, unless it came before their approval.
    approved_terms: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class History(Result):
    column: str
    # Oldest first.
    revisions: list[Revision]
    shallow: bool
    # The search stopped at the limit that was asked for.
    truncated: bool


@dataclass(frozen=True, kw_only=True)
class Rename(Result):
    column: str
    new_name: str
    # A unified diff, with paths from the project's folder.
    patch: str
    files: list[str]
    # What cannot be edited safely. With any, nothing is written.
    obstacles: list[Place]
    notes: list[str]
    written: bool


@dataclass(frozen=True, kw_only=True)
class Calculation(Result):
    """Columns that are calculated in one way."""

    columns: list[str]
    # In terms of sources.
    formula: str
    # How it differs from the conflict's first calculation.
    differences: list[str]
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Conflict(Result):
    name: str
    # What the columns share: a "name" or a "term".
    shared: str
    calculations: list[Calculation]
