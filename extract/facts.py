"""Rows for the relations that rules/facts.dl declares."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import msgspec

Row = tuple[str | int, ...]
_encode_lines = msgspec.json.Encoder().encode_lines


class InputError(Exception):
    """The build cannot start. The message is written for the user."""


class Cause(NamedTuple):
    """A kind of gap: its heading in the report, and what the user can do about it."""

    title: str
    advice: str


class Part(NamedTuple):
    """The facts about one statement. Each starts with its id, or with an id that has its prefix."""

    statement: str
    prefix: str
    # Changes whenever the facts do.
    key: str
    # As `Facts.packed` gives them; None when the last build's store has them.
    rows: dict[str, bytes] | None


class Facts:
    """Rows by relation name. Repeated rows are harmless: the store keeps one."""

    def __init__(self) -> None:
        self.rows: defaultdict[str, list[Row]] = defaultdict(list)
        # More rows, as `packed` gives them.
        self.lines: defaultdict[str, list[bytes]] = defaultdict(list)

    def add(self, relation: str, *row: str | int) -> None:
        self.rows[relation].append(row)

    def gap(self, file: str, line: int, cause: Cause, reason: str, relation: str = "") -> None:
        """Record what could not be followed, and the relation whose lineage it may hide."""
        self.add("warning", file, line, cause.title, reason, cause.advice, relation)

    def packed(self, only: Collection[str] = ()) -> dict[str, bytes]:
        """Return each relation's rows as lines of JSON."""
        chosen = self.rows.keys() & only if only else self.rows
        return {relation: _encode_lines(self.rows[relation]) for relation in sorted(chosen)}

    def extend(self, other: "Facts") -> None:
        for relation, rows in other.rows.items():
            self.rows[relation] += rows
        for relation, lines in other.lines.items():
            self.lines[relation] += lines
