"""Puts what was extracted into a store: a new one, or a copy of the last build's."""

from collections.abc import Mapping
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from ..datalog import derivation, loading
from ..datalog.engines.tables import listed, literal, unnested
from ..datalog.evaluation import stored_tables
from ..datalog.library import library
from ..datalog.patching import Patch
from ..extraction import Extracted
from ..store import FORMAT_VERSION

# Past this, DuckDB moves intermediate tables to disk.
_MEMORY_LIMIT = "2GB"
# In place of a digest, for a table whose rows belong to statements.
_OF_PARTS = "parts"


def connect(path: Path) -> DuckDBPyConnection:
    # Compressing would add a tenth to a build. A draft needs no log, as a failed one is dropped.
    settings = {"force_compression": "uncompressed", "memory_limit": _MEMORY_LIMIT}
    return duckdb.connect(path, config={**settings, "checkpoint_threshold": "1TB"})


def stored_keys(path: Path) -> set[str]:
    with duckdb.connect(path, read_only=True) as connection:
        return {key for (key,) in connection.execute("SELECT key FROM konstruct_parts").fetchall()}


def fill(connection: DuckDBPyConnection, extracted: Extracted, engine: str) -> None:
    shared = loading.packed(extracted.rows, extracted.lines)
    own = loading.packed_parts(extracted.parts)
    connection.execute(f"""
        CREATE TABLE konstruct_build AS FROM (VALUES
            ('format_version', '{FORMAT_VERSION}'), ('engine', {literal(engine)}),
            ('content', ''), ('empty_tables', '')
        ) t(key, value);
        COMMENT ON TABLE konstruct_build IS 'The format version, and how this was built.';
        CREATE TABLE konstruct_parts (statement VARCHAR, prefix VARCHAR, key VARCHAR);
        CREATE TABLE konstruct_digests (relation VARCHAR, digest VARCHAR)""")
    _record(connection, extracted, [], loading.digests(shared) | dict.fromkeys(own, _OF_PARTS))
    derivation.load_facts(connection, {**shared, **own})
    del shared, own
    extracted.release()
    derivation.derive(connection, engine)
    _record_empty_tables(connection)


def patch(connection: DuckDBPyConnection, extracted: Extracted, engine: str) -> Patch:
    """Return the patch, which says what may have changed."""
    shared = loading.packed(extracted.rows, extracted.lines)
    own = loading.packed_parts(extracted.parts)
    before = dict(connection.execute("FROM konstruct_digests").fetchall())
    part_tables = {name for name, digest in before.items() if digest == _OF_PARTS} | own.keys()
    now = loading.digests(shared) | dict.fromkeys(part_tables, _OF_PARTS)
    differing = {name for name, _ in before.items() ^ now.items()} - part_tables
    old = connection.execute("FROM konstruct_parts").fetchall()
    keys = {part.key for part in extracted.parts}
    gone = [statement for statement, _, key in old if key not in keys]
    fresh = [part.statement for part in extracted.parts if part.rows is not None]
    prefixes = {part[0]: part[1] for part in (*old, *extracted.parts)}
    _record(connection, extracted, gone, now)
    extracted.release()
    patching = Patch(connection, engine, prefixes, part_tables)
    patching.apply(gone, fresh, own, {name: shared.get(name, ()) for name in differing})
    _record_empty_tables(connection)
    return patching


def _record_empty_tables(connection: DuckDBPyConnection) -> None:
    sizes = derivation.sizes_of(connection, stored_tables(library()))
    empty = literal(" ".join(sorted(name for name, size in sizes.items() if not size)))
    connection.execute(f"UPDATE konstruct_build SET value = {empty} WHERE key = 'empty_tables'")


def _record(
    connection: DuckDBPyConnection,
    extracted: Extracted,
    gone: list[str],
    digests: Mapping[str, str],
) -> None:
    # Only a statement's id can hold a space, so it comes last.
    parts = [f"{p.prefix} {p.key} {p.statement}" for p in extracted.parts if p.rows is not None]
    tables = [f"{name} {digest}" for name, digest in digests.items()]
    shared = [f"{name} {digest}" for name, digest in digests.items() if digest != _OF_PARTS]
    content = " ".join(sorted([*shared, *(part.key for part in extracted.parts)]))
    connection.execute(f"""
        UPDATE konstruct_build SET value = md5({literal(content)}) WHERE key = 'content';
        DELETE FROM konstruct_parts WHERE statement IN {listed(gone)};
        INSERT INTO konstruct_parts SELECT array_to_string(w[3:], ' '), w[1], w[2]
            FROM (SELECT string_split(text, ' ') AS w FROM {unnested(parts)} t(text));
        DELETE FROM konstruct_digests;
        INSERT INTO konstruct_digests SELECT split_part(text, ' ', 1), split_part(text, ' ', 2)
            FROM {unnested(tables)} t(text)""")
