"""What every loader's configuration comes down to."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from ..facts import Cause
from ..python.text import Place, has_hole, shown

# What the SQL of a stream calls its source table.
ROW = "source"
# A source of one of these kinds may be the repository's own warehouse.
_ANALYTIC = re.compile("snowflake|bigquery|databricks|redshift|duckdb|motherduck|trino|clickhouse")


class Name(NamedTuple):
    """A table. A part is "" when it is not given, and has a hole when it is a variable."""

    database: str
    schema: str
    table: str

    @classmethod
    def of(cls, dotted: str) -> "Name":
        return cls(*["", "", *dotted.split(".")][-3:])

    def __str__(self) -> str:
        return shown(".".join(filter(None, self))).lower()


def is_given(name: str) -> bool:
    return bool(name) and not has_hole(name)


def slug(name: str) -> str:
    return re.sub(r"\W+", "_", normalize("NFC", shown(name)).lower()).strip("_")


def is_analytic(kind: str) -> bool:
    return bool(_ANALYTIC.search(kind.lower()))


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def dotted(id: str) -> str:
    return ".".join(map(quoted, id.split(".")))


def literal(value: object) -> str:
    if value is None or isinstance(value, bool | int | float):
        return "NULL" if value is None else str(value).upper()
    return "'{}'".format(shown(str(value)).replace("'", "''"))


def source_field(*path: str) -> str:
    return ".".join(map(quoted, (ROW, *path)))


@dataclass
class Record:
    """A row on its way. Each field is DuckDB's SQL over the source table."""

    # By name as it is written. None is a field that was taken out.
    fields: dict[str, str | None] = field(default_factory=dict)
    # The SQL of any other field, or None if it is not loaded.
    others: Callable[[str], str | None] = source_field
    # By lower-case name.
    types: dict[str, str] = field(default_factory=dict)
    filters: list[str] = field(default_factory=list)

    def get(self, name: str) -> str | None:
        for key, sql in self.fields.items():
            if key.lower() == name.lower():
                return sql
        return self.others(name)

    def set(self, name: str, sql: str | None) -> None:
        self.fields[next((key for key in self.fields if key.lower() == name.lower()), name)] = sql

    def rename(self, old: str, new: str, wrapper: str = "{}") -> None:
        if sql := self.get(old):
            self.set(old, None)
            self.set(new, wrapper.format(sql))
            if wrapper == "{}" and old.lower() in self.types:
                self.types[new.lower()] = self.types[old.lower()]

    def keep_only(self, names: Iterable[str]) -> None:
        self.fields = {name: self.get(name) for name in names}
        self.others = lambda _: None

    def respell(self, spelling: Callable[[str], str]) -> None:
        """Name the fields as the destination does."""
        ordered = sorted(self.fields.items(), key=lambda item: item[1] is None)
        self.fields = {}
        for name, sql in ordered:
            self.fields.setdefault(spelling(name).lower(), sql)
        self.types = {
            spelling(name).lower(): self.types.get(name.lower(), "") for name, _ in ordered
        }


@dataclass
class Stream:
    """One table of a source system, and where it lands."""

    source: Name
    destination: Name
    line: int
    record: Record = field(default_factory=Record)
    # A query that is read in place of `source`, whose tables have their ids.
    query: str = ""
    # What follows the source in FROM.
    joins: str = ""
    doubts: list[tuple[Cause, str]] = field(default_factory=list)
    # It may not exist, so it counts only if its destination is known from elsewhere.
    is_optional: bool = False
    # The file that says so, when that is not the sync's.
    file: str = ""


@dataclass
class Wildcard:
    """Streams that are not listed. Given a known table, `guess` offers those that may fill it."""

    guess: Callable[[Name], Iterable[Stream]]
    # What it selects, in words.
    wording: str
    line: int
    # It fits a table of any schema, so that a table's name is little evidence.
    is_loose: bool = False


@dataclass
class Sync:
    tool: str
    name: str
    place: Place
    # The name of the source system, and its kind, such as postgres.
    system: str
    kind: str = ""
    # The name of the destination, for the tables that no warehouse of the repository holds.
    target: str = ""
    streams: list[Stream] = field(default_factory=list)
    wildcards: list[Wildcard] = field(default_factory=list)
    # Given a table of the warehouse, the streams that read it. Only a reverse sync has this.
    outward: Callable[[Name], Iterable[Stream]] | None = None
    # The destination is an application or a file, and so none of the known tables.
    is_outward: bool = False
    # The same sync in other environments. The one that fits the known tables best is taken.
    variants: list["Sync"] = field(default_factory=list)
    # Its task is shared with the other parts of its name, each of which has another source.
    is_part: bool = False
    # What the loader's API calls it.
    ids: list[str] = field(default_factory=list)
    # Settled once all syncs are known.
    task: str = ""

    def source_id(self, name: Name) -> str:
        """The colon keeps it apart from every table of a warehouse."""
        return _foreign_id(self.tool, self.system, name)

    def target_id(self, name: Name) -> str:
        return _foreign_id(self.tool, self.target or "destination", name)


def _foreign_id(tool: str, system: str, name: Name) -> str:
    parts = [
        re.sub(r"[^\w$-]+", "_", normalize("NFC", part).lower()) for part in name if is_given(part)
    ]
    return ".".join([f"{tool}:{slug(system) or 'source'}", *parts])
