"""Extracted facts as tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Protocol

import msgspec
from duckdb import DuckDBPyConnection

from .engines.tables import column_types, quoted, refuse_misfits, unpacking
from .evaluation import Inputs, refuse_unknown_inputs
from .language.syntax import Declaration
from .library import rules

# Each relation's rows, as pieces of text with a JSON list on each line.
Packed = Mapping[str, Sequence[bytes]]


class Part(Protocol):
    """The facts about one statement, which a store replaces together."""

    @property
    def statement(self) -> str: ...
    @property
    def prefix(self) -> str: ...
    @property
    def key(self) -> str: ...
    @property
    def rows(self) -> Mapping[str, bytes] | None: ...


def packed(rows: Inputs, more: Packed | None = None) -> Packed:
    found = dict(more or {})
    refuse_unknown_inputs(rules(), {**rows, **found})
    for name, listed in rows.items():
        declaration = rules().relations[name]
        # One extractor makes rows of one form, so that a few tell of all.
        refuse_misfits(declaration, [*listed[:100], *listed[-100:]])
        if listed:
            found[name] = [*found.get(name, ()), msgspec.json.Encoder().encode_lines(listed)]
    return found


def packed_parts(parts: Iterable[Part]) -> Packed:
    found = defaultdict(list)
    for part in parts:
        for name, lines in (part.rows or {}).items():
            found[name].append(lines)
    refuse_unknown_inputs(rules(), found)
    return found


def digests(facts: Packed) -> dict[str, str]:
    return {
        name: blake2b(b"".join(pieces), digest_size=16).hexdigest()
        for name, pieces in facts.items()
    }


def creating(declaration: Declaration, query: str, what: str = "TABLE", name: str = "") -> str:
    columns = ", ".join(map(quoted, declaration.columns or ["holds"]))
    return f"CREATE OR REPLACE {what} {name or quoted(declaration.name)}({columns}) AS {query}"


def create_empty(connection: DuckDBPyConnection, names: Iterable[str]) -> None:
    """Far quicker than a query for each."""
    statements = []
    for declaration in map(rules().relations.__getitem__, names):
        columns = map("{} {}".format, map(quoted, declaration.columns), column_types(declaration))
        statements.append(
            f"CREATE OR REPLACE TABLE {quoted(declaration.name)}({', '.join(columns)})"
        )
    connection.execute("; ".join(["BEGIN", *statements, "COMMIT"]))


def append(name: str, pieces: Sequence[bytes], connection: DuckDBPyConnection) -> None:
    with unpacking(rules().relations[name], pieces) as query:
        connection.execute(f"INSERT INTO {quoted(name)} {query}")
