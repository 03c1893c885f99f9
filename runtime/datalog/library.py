"""The shipped rules and queries, checked."""

import zlib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path

import duckdb
import msgspec
from duckdb import DuckDBPyConnection
from msgspec.structs import replace

from .cache import cached
from .engines.tables import literal
from .errors import DatalogError
from .language.strata import needed_for
from .language.syntax import Program

# Checked queries are kept in the store too, so that a look-up parses nothing even where the user
# has no cache. They are syntax trees and not SQL: a store from a checkout gets to run no statement.
_CACHE = "konstruct_programs"


@cache
def _folder(name: str) -> Path:
    return Path(str(files(f"konstruct.{name}")))


def library_path() -> Path:
    return _folder("rules") / "library.dl"


def is_library(path: Path) -> bool:
    """Whether including `path` asks for the library, as a copy of a shipped query does."""
    if not path.exists():
        return path.parts[-2:] == ("rules", "library.dl")
    return path.resolve().is_relative_to(_folder("rules").resolve())


def _checked(path: Path, scope: Program | None = None) -> Program:
    """The file and what it includes, but for the files whose declarations are in `scope`."""
    from .language.checker import check
    from .language.reader import read_program, read_text

    if scope is None:
        return check(read_program(read_text(path), path, lambda _: False))
    names = {each.place.file for each in scope.relations.values()}
    names |= {each.place.file for each in scope.types.values()}
    known = {library_path().resolve(), *(Path(file).resolve() for file in names)}
    return check(read_program(read_text(path), path, lambda file: file.resolve() in known), scope)


def _kept(path: Path, read: Callable[[], Program]) -> Program:
    return cached(f"{path.parent.name}-{path.stem}", _fingerprint(), Program, read)


@cache
def rules() -> Program:
    """The library as a build runs it, from extracted facts to stored relations."""
    program = _kept(library_path(), lambda: _checked(library_path()))
    for rule in program.rules:
        if rule.head.relation in program.input_names:
            raise DatalogError("A relation is extracted or derived, never both.", rule.head.place)
    return program


@cache
def library() -> Program:
    """The library as a query sees it: stored relations are tables, and have no rules."""
    program = rules()
    stored = {*program.input_names, *program.output_names}
    return Program(
        program.types,
        {
            name: replace(each, table=name if name in stored else "", in_library=True)
            for name, each in program.relations.items()
        },
        [rule for rule in program.rules if rule.head.relation not in stored],
    )


@cache
def library_with_places() -> Program:
    """The library and rules/on_demand.dl: where each fact is written, and the ontology."""
    path = _folder("rules") / "on_demand.dl"
    program = _kept(path, lambda: _checked(path, library()))
    for name, each in program.relations.items():
        program.relations[name] = replace(each, in_library=True)
    return program


def query_path(name: str) -> Path:
    return _folder("queries") / f"{name}.dl"


def _read_query(name: str) -> Program:
    def read() -> Program:
        program = _checked(query_path(name), library())
        return needed_for(program, [*program.output_names, *program.input_names])

    return _kept(query_path(name), read)


_queries: dict[str, Program] = {}


def query(connection: DuckDBPyConnection, name: str) -> Program:
    """queries/`name`.dl, with the rules of the library that it needs."""
    if name not in _queries:
        _queries[name] = _stored(connection, name) or _read_query(name)
    return _queries[name]


def cache_queries(connection: DuckDBPyConnection) -> None:
    connection.execute(
        f"CREATE OR REPLACE TABLE {_CACHE} (name VARCHAR, sources BIGINT, program BLOB)"
    )
    connection.execute(f"COMMENT ON TABLE {_CACHE} IS 'Internal: the shipped queries, parsed.'")
    rows = []
    for path in sorted(_folder("queries").glob("*.dl")):
        try:
            program = _read_query(path.stem)
        except DatalogError:
            continue  # Asking it gives the error; the build does not need it.
        packed = msgspec.msgpack.encode(program).hex()
        rows.append(f"({literal(path.stem)}, {_fingerprint()}, unhex('{packed}'))")
    connection.execute(f"INSERT INTO {_CACHE} VALUES {', '.join(rows)}")


def _stored(connection: DuckDBPyConnection, name: str) -> Program | None:
    try:
        row = connection.execute(
            f"SELECT program FROM {_CACHE} "
            f"WHERE name = {literal(name)} AND sources = {_fingerprint()}"
        ).fetchone()
        return msgspec.msgpack.decode(row[0], type=Program) if row else None
    except (duckdb.CatalogException, msgspec.DecodeError):
        return None


@cache
def _fingerprint() -> int:
    """Changes with any rule or query, and with the code that checks them."""
    paths = [
        *_folder("rules").rglob("*.dl"),
        *_folder("queries").rglob("*.dl"),
        *Path(__file__).with_name("language").glob("*.py"),
        Path(__file__).with_name("language") / "grammar.lark",
        Path(__file__),
    ]
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(paths)))
