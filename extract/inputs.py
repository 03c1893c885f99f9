"""What a reader of one kind of input hands to the SQL binder."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .facts import Cause, Facts, Part

if TYPE_CHECKING:
    from .dbt.project import Project
    from .warehouses.matching import Warehouse

# A call of a function named with this prefix stands for a macro that could not be rendered.
# Those of its arguments that are columns become assumed edges; the others are ignored.
UNKNOWN_MACRO = "unknown_macro__"
# A relation with this property lives in a BI tool, so no SQL means it by a shorter name.
BI_PROPERTY = "bi"


@dataclass(frozen=True)
class Table:
    """A relation that is known from something other than the SQL that builds it."""

    id: str
    # Lower-case name to SQL type, in order; the type is "" when it is not known.
    columns: dict[str, str] = field(default_factory=dict)
    # False when it may have more columns, as when YAML documents only some.
    complete: bool = False


@dataclass(frozen=True)
class Script:
    """SQL text with any number of statements."""

    file: str
    sql: str
    dialect: str  # as sqlglot names it; "" is its generic dialect
    # The relation that a bare SELECT writes.
    target: str
    # A model is a single query that builds `target`, whose id is final.
    is_model: bool = False
    # The model's rows are added to those that `target` has, as in an incremental run.
    appends: bool = False
    # For each line of `sql`, its line in `file`. Empty when they are the same.
    lines: Sequence[int] = ()
    # The model may have more columns than this SQL gives it, as when a macro queries for them.
    is_open: bool = False
    # The tasks that run it.
    tasks: tuple[str, ...] = ()
    # Scripts that name one session share their temp tables. Without one, those of a file do.
    session: str = ""
    # The temp tables of the session, which no USE qualifies.
    temps: tuple[str, ...] = ()
    # What was lost in making this text. Each is a gap of every relation that it writes.
    doubts: tuple[tuple[Cause, str], ...] = ()
    # It stands for a part of a BI model, whose tables are named as in production.
    is_bi: bool = False
    # A BI tool lines up the rows of its inputs, so a comma between them is no cross join.
    is_aligned: bool = False

    @property
    def temp_scope(self) -> str:
        return self.session or self.file

    def line(self, line: int) -> int:
        """Return where a line of `sql` is in `file`."""
        lines = self.lines
        return lines[line - 1 if line <= len(lines) else -1] if lines else line


# What is known so far of a relation, by id.
Lookup = Callable[[str], Table]


@dataclass(frozen=True)
class DeferredModel:
    """A model whose SQL can be written only once the columns of `needs` are known."""

    target: str
    needs: frozenset[str]
    render: Callable[[Lookup, Facts], Sequence[Script]]


@dataclass(frozen=True)
class Relations:
    """What is known once all the SQL is bound."""

    ids: Collection[str]
    # Those that the repository makes from a query or a seed, and those that it adds rows to.
    built: Collection[str]
    written: Collection[str]
    # Declared ones, and those that queries were seen to read.
    columns: Callable[[str], list[str]]


@dataclass(frozen=True)
class SyncStart:
    """A task of a DAG starts a loader's sync."""

    task: str
    tool: str
    # The sync's id, name or file, as the task gives it. It may have placeholders.
    name: str
    file: str
    line: int


@dataclass
class Inputs:
    """Everything that the readers found."""

    facts: Facts = field(default_factory=Facts)
    # A table's columns give way to those of a statement that creates it and can be read.
    tables: list[Table] = field(default_factory=list)
    scripts: list[Script] = field(default_factory=list)
    deferred: list[DeferredModel] = field(default_factory=list)
    # Each gives statements that no other depends on, and that need to know every column.
    closing: list[Callable[[Relations], Sequence[Script]]] = field(default_factory=list)
    # For the readers of tools that start dbt.
    dbt_projects: list["Project"] = field(default_factory=list)
    # For the reader of loaders.
    sync_starts: list[SyncStart] = field(default_factory=list)
    # For `verify`, which samples them.
    warehouses: list["Warehouse"] = field(default_factory=list)
    # Files that a reader has dealt with, and that are therefore not plain SQL.
    claimed: set[str] = field(default_factory=set)
    # The text of each file that is not SQL and was only partly followed.
    partly_read: dict[str, str] = field(default_factory=dict)
    # The last build's results by a hash of what they came from, and those to keep for the next.
    cache: dict[str, bytes] = field(default_factory=dict)
    kept: dict[str, bytes] = field(default_factory=dict)
    # The keys of the parts that the last build's store holds, and the parts of this build.
    stored: Collection[str] = ()
    parts: list[Part] = field(default_factory=list)
