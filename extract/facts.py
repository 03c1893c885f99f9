"""Rows for the relations that rules/facts.dl declares."""

from collections import defaultdict
from typing import NamedTuple

Row = tuple[str | int, ...]


class InputError(Exception):
    """The build cannot start. The message is written for the user."""


class Cause(NamedTuple):
    """A kind of gap: its heading in the report, and what the user can do about it."""

    title: str
    advice: str


class Facts:
    """Rows by relation name. Repeated rows are harmless: the store keeps one."""

    def __init__(self) -> None:
        self.rows: defaultdict[str, list[Row]] = defaultdict(list)

    def add(self, relation: str, *row: str | int) -> None:
        self.rows[relation].append(row)

    def gap(self, file: str, line: int, cause: Cause, reason: str, relation: str = "") -> None:
        """Record what could not be followed, and the relation whose lineage it may hide."""
        self.add("warning", file, line, cause.title, reason, cause.advice, relation)

    def extend(self, other: "Facts") -> None:
        for relation, rows in other.rows.items():
            self.rows[relation] += rows
