"""Evaluate a program with Soufflé, as a subprocess. Rows go both ways as quoted CSV."""

import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from ..errors import DatalogError, SouffleFailed
from ..language.syntax import SYMBOL, Declaration, Program
from ..limits import Limits
from .printer import declaration_text, identifier, rule_text, value_text
from .tables import Tables, column_types, create_scratch, literal, literal_rows, positions

_COPIES_IN_MEMORY = 8
MAIN = "program.dl"
_OUT_OF_MEMORY = ("bad_alloc", "Cannot allocate", "length_error")


def evaluate(
    connection: DuckDBPyConnection,
    program: Program,
    given: Tables,
    wanted: Collection[str],
    limits: Limits | None = None,
) -> dict[str, str]:
    """Derive the `wanted` relations from the `given` tables, and say where each is."""
    with session(connection) as souffle:
        souffle.add(program, given)
        derived = {rule.head.relation for rule in program.rules}
        for name, declaration in program.relations.items():
            if name in wanted and (name in derived or name not in given):
                souffle.request(identifier(name), declaration)
        complete = {name: table for name, table in given.items() if name not in derived}
        return complete | souffle.run(limits)


@contextmanager
def session(connection: DuckDBPyConnection) -> Iterator["Session"]:
    with tempfile.TemporaryDirectory(prefix="konstruct-") as folder:
        yield Session(connection, Path(folder))


class Session:
    """One run of Soufflé: the program's `lines`, the rows it is sent, those it sends back."""

    def __init__(self, connection: DuckDBPyConnection, folder: Path) -> None:
        self._connection = connection
        self._requested: dict[Path, Declaration] = {}
        self.folder = folder
        self.lines: list[str] = []

    def add(self, program: Program, given: Tables) -> None:
        self.lines += [declaration_text(each) for each in program.relations.values()]
        self.lines += [rule_text(rule) for rule in program.rules]
        for name, declaration in program.relations.items():
            if name in given:
                self.send(identifier(name), declaration, given[name])

    def directive(self, direction: str, name: str) -> Path:
        """Add an `.input` or `.output` for `name`, and return the path of its file."""
        path = self.folder / f"{len(self.lines)}.{direction}"
        self.lines.append(
            f".{direction} {name}(filename={value_text(path.as_posix())}, rfc4180=true)"
        )
        return path

    def send(self, name: str, declaration: Declaration, table: str) -> None:
        if not declaration.attributes:
            self.lines += [
                f"{name}()." for _ in self._connection.execute(f"FROM {table}").fetchall()
            ]
            return
        path = literal(str(self.directive("input", name)))
        self._connection.execute(
            f"COPY (FROM {table}) TO {path} (FORMAT csv, HEADER false, FORCE_QUOTE *)"
        )

    def request(self, name: str, declaration: Declaration) -> None:
        self._requested[self.directive("output", name)] = declaration

    def run(self, limits: Limits | None = None) -> dict[str, str]:
        """Run the program, and load each requested relation into a table."""
        self.execute(limits)
        # Short of memory, Soufflé's `cat` cuts its result and carries on, so size is the only sign.
        size = sum(path.stat().st_size for path in self._requested)
        if limits and size * _COPIES_IN_MEMORY > limits.megabytes * 10**6:
            raise limits.out_of_memory()
        return {each.name: self._receive(each, path) for path, each in self._requested.items()}

    def execute(self, limits: Limits | None, options: Sequence[str] = ()) -> str:
        """Run Soufflé on the lines so far, and return what it prints."""
        (self.folder / MAIN).write_bytes("\n".join([*self.lines, ""]).encode())
        try:
            finished = subprocess.run(
                ["souffle", "--no-preprocessor", "--no-warn", *options, MAIN],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=limits.seconds if limits else None,
                preexec_fn=limits.memory_guard() if limits else None,
                check=False,
            )
        except subprocess.TimeoutExpired:
            assert limits
            raise limits.out_of_time() from None
        except OSError as error:
            raise DatalogError(f"Soufflé could not be started: {error.strerror}.") from None
        if finished.returncode == 0:
            return finished.stdout
        if limits and any(sign in finished.stderr for sign in _OUT_OF_MEMORY):
            raise limits.out_of_memory()
        said = finished.stderr.strip()[-4000:] or f"It ended with status {finished.returncode}."
        raise SouffleFailed(f"Soufflé failed. {said}")

    def _receive(self, declaration: Declaration, path: Path) -> str:
        size = path.stat().st_size
        if not size or not declaration.attributes:
            query = literal_rows(declaration, [()] if size else [])
            return create_scratch(self._connection, declaration, query)
        names = positions(declaration)
        columns = ", ".join(map("{}: '{}'".format, names, column_types(declaration)))
        # Soufflé writes a backslash before every quote, as well as doubling it.
        values = [
            f"""replace({name}, '\\"', '"')""" if attribute.kind == SYMBOL else name
            for name, attribute in zip(names, declaration.attributes, strict=True)
        ]
        query = (
            f"SELECT {', '.join(values)} FROM read_csv({literal(str(path))}, "
            f"columns = {{{columns}}}, auto_detect = false, header = false, delim = ',', "
            """quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false, """
            f"parallel = false, max_line_size = {min(size + 1024, 2**24)})"
        )
        try:
            return create_scratch(self._connection, declaration, query)
        except duckdb.InvalidInputException as error:
            if "unicode" not in str(error).lower():
                raise
            raise DatalogError(
                f"`{declaration.name}` holds bytes that are not text. "
                "`substr` counts bytes, and may have cut a character in two."
            ) from None
