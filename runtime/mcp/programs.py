"""Datalog from a client. It runs on the embedded engine alone, and touches no file."""

import math
from typing import Any

from ..datalog import reference
from ..datalog.adhoc import Limits, run
from ..datalog.errors import DatalogError, NeedsSouffle
from ..datalog.language.parser import Include, Input, Output, parse
from ..errors import KonstructError
from ..project import Project

MAX_PROGRAM = 100_000
LIMITS = Limits(seconds=20, megabytes=1000)
_NAME = "<program>"


def schema() -> list[dict[str, str]]:
    return [
        {"relation": reference.signature(each), "meaning": reference.meaning(each)}
        for each in reference.sections()[0].relations
    ]


def answer(project: Project, program: str, proofs: int) -> dict[str, Any]:
    if len(program) > MAX_PROGRAM:
        raise KonstructError(f"A program may have at most {MAX_PROGRAM:,} characters.")
    try:
        _refuse_files(program)
        # Soufflé would take what the embedded engine refuses as it is written, I/O and all.
        found = run(program, project._store, "duckdb", name=_NAME, proofs=proofs, limits=LIMITS)
    except NeedsSouffle as beyond:
        line = f" at line {beyond.place.line}" if beyond.place else ""
        raise KonstructError(
            f"This tool does not take the part of Soufflé's language{line}. Keep to .decl, .type, "
            ".output, rules, negation, aggregates, and symbol, number and float."
        ) from None
    outputs = {
        name: [
            dict(zip(table.columns, map(_plain, row), strict=True))
            | ({"@why": table.proofs[row].lines()} if row in table.proofs else {})
            for row in table.rows
        ]
        for name, table in found.tables.items()
    }
    return {"outputs": outputs, "notes": [*found.notes, *found.caveats]}


def _refuse_files(program: str) -> None:
    try:
        items = list(parse(program, _NAME))
    except RecursionError:
        raise KonstructError("The program nests too deeply.") from None
    for item in items:
        if isinstance(item, Include):
            raise DatalogError("Files cannot be included. The library is in scope.", item.place)
        if isinstance(item, Input):
            problem = 'Files cannot be read. Write the rows as facts, such as `owner("a", "b").`'
            raise DatalogError(problem, item.directive.place)
        if isinstance(item, Output) and item.directive.options:
            problem = "Files cannot be written. A plain `.output name` returns the rows."
            raise DatalogError(problem, item.directive.place)


def _plain(value: object) -> object:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
