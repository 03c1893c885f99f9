"""What is to be renamed, and the edits that do it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


@dataclass(frozen=True)
class Request:
    relation: str
    old: str
    new: str
    kind: str
    # Where it is declared.
    file: str
    # Its dbt names.
    names: frozenset[str]
    # The files that write it or read it.
    files: frozenset[str]
    # dbt's singular tests of it, which no build renders.
    tests: frozenset[str]
    # The files that define business terms.
    glossaries: frozenset[str]
    dialect: str
    # Every relation's known columns, in order. `*` stands for others.
    columns: Mapping[str, list[str]]

    @cached_property
    def word(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w$]){re.escape(self.old)}(?![\w$])", re.IGNORECASE)

    def like(self, written: str) -> str:
        """Return the new name, in capitals if the old one was `written` so."""
        return self.new.upper() if written.isupper() else self.new


class Edit(NamedTuple):
    """Offsets count each line end as one character."""

    start: int
    end: int
    text: str


@dataclass
class Plan:
    edits: dict[str, set[Edit]] = field(default_factory=dict)
    # A file, a line, and why it cannot be edited safely.
    obstacles: set[tuple[str, int, str]] = field(default_factory=set)

    def edit(self, file: str, start: int, end: int, text: str) -> None:
        self.edits.setdefault(file, set()).add(Edit(start, end, text))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
