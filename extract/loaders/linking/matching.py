"""Decides which of the known tables a loader's destination is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ...python.text import HOLE, has_hole
from ..syncs import Name, Stream, Sync, is_given


class Match(NamedTuple):
    ids: list[str]
    # What had to be assumed, or "".
    doubt: str = ""


class Tables:
    def __init__(self, ids: Iterable[str], files: Mapping[str, list[str]] | None = None) -> None:
        """`files` has the files that declare each."""
        self._files = files or {}
        self.names = {id: Name.of(id) for id in sorted(ids)}
        self._by_table = defaultdict(list)
        for id, name in self.names.items():
            self._by_table[name.table].append(id)

    def find(self, wanted: Name, near: str = "") -> Match:
        """Return the tables that `wanted` may be, keeping to the best fits nearest to a file."""
        if not is_given(wanted.table):
            return Match([])
        ranked = defaultdict(list)
        for id in self._by_table.get(wanted.table.lower(), ()):
            if (rank := _rank(wanted, self.names[id])) is not None:
                ranked[rank].append(id)
        if not ranked:
            return Match([])
        rank = min(ranked)
        shared = {
            id: max(_shared_folders(file, near) for file in self._files.get(id, [""]))
            for id in ranked[rank]
        }
        return Match([id for id in shared if shared[id] == max(shared.values())], _DOUBTS[rank])

    def guesses(self, sync: Sync) -> Iterator[tuple[int, str, Stream, str]]:
        """Yield each wildcard's number, a table that it fills, the stream, and any doubt."""
        for number, wildcard in enumerate(sync.wildcards):
            for id, name in self.names.items():
                for stream in wildcard.guess(name):
                    # Without a schema, `*` would claim every table that there is.
                    if _narrows(stream.destination.schema) and name.schema:
                        match = self.find(stream.destination, sync.place.file)
                        if match.ids == [id]:
                            yield number, id, stream, match.doubt or _LOOSE * wildcard.is_loose
                            break


_LOOSE = "it is only a wildcard over every schema that selects it"
_DOUBTS = ("", "", "the SQL gives it no schema", "the database differs", "its schema is not known")


def _shared_folders(file: str, other: str) -> int:
    return sum(other.startswith(file[: at + 1]) for at, char in enumerate(file) if char == "/")


def _rank(wanted: Name, known: Name) -> int | None:
    if not is_given(wanted.schema):
        return 4 if not known.schema or _fits(wanted.schema, known.schema) else None
    if not known.schema:
        return 2
    if wanted.schema.lower() != known.schema:
        return None
    if wanted.database.lower() == known.database:
        return 0
    return 3 if is_given(wanted.database) and known.database else 1


def _fits(pattern: str, name: str) -> bool:
    pieces = HOLE.split(pattern.lower())[::2]
    return not pattern or bool(re.fullmatch(".*".join(map(re.escape, pieces[:4])), name))


def _narrows(schema: str) -> bool:
    return len(HOLE.sub("", schema).strip("_")) > (2 if has_hole(schema) else 0)
