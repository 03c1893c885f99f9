"""`konstruct datalog`: ask the lineage a question of your own."""

import csv
import math
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..datalog import ENGINES
from .common import (
    all_option,
    counted,
    csv_cell,
    emit_json,
    note,
    pass_project,
    say,
)

if TYPE_CHECKING:
    from ..datalog.adhoc import Answer, Table
    from ..datalog.language.syntax import Row, Value
    from ..project import Project

_MAX_COLUMN_WIDTH = 60
_MAX_ROWS = 50
_VISIBLE = str.maketrans(
    {chr(code): repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}
)


@click.command()
@click.argument("program", required=False)
@click.option(
    "-f",
    "--file",
    type=click.Path(path_type=Path, allow_dash=True),
    help="Read the program from this file; - is standard input.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "csv", "json", "markdown"]),
    default="text",
    help="How to print the rows. markdown is for --schema.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option(
    "--engine",
    type=click.Choice(ENGINES),
    help="auto is Soufflé when it is on PATH.",
)
@click.option(
    "-F",
    "--fact-dir",
    type=click.Path(path_type=Path),
    default=".",
    help="Read each .input from DIR/NAME.facts.",
    metavar="DIR",
)
@click.option(
    "-D",
    "--output-dir",
    type=click.Path(path_type=Path, allow_dash=True),
    help="Write each output to DIR/NAME.csv, as Soufflé does; - prints them.",
    metavar="DIR",
)
@click.option("--why", is_flag=True, help="Print the facts behind each row, with file and line.")
@click.option(
    "--proofs",
    type=click.IntRange(min=1),
    default=50,
    show_default=True,
    help="How many rows of each output --why proves.",
)
@click.option("--schema", is_flag=True, help="List the library's relations and what they mean.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="Stop the query after this long.",
)
@click.option(
    "--memory",
    type=click.IntRange(50, 10**8),
    default=2000,
    show_default=True,
    metavar="MB",
    help="Stop the query when it needs more than this.",
)
@all_option
@pass_project
def datalog(
    project: "Project",
    program: str | None,
    file: Path | None,
    form: str,
    as_json: bool,
    engine: str | None,
    fact_dir: Path,
    output_dir: Path | None,
    why: bool,
    proofs: int,
    schema: bool,
    timeout: float,
    memory: int,
    everything: bool,
) -> None:
    """Run a Datalog PROGRAM with the lineage in scope.

    \b
    konstruct datalog 'pii(c) :- flows("users.email", c).'
    """
    from ..datalog.adhoc import Limits, run

    form = "json" if as_json else form
    if [program is not None, file is not None, schema].count(True) != 1:
        raise click.UsageError("Give one of: a PROGRAM, -f FILE, --schema.")
    if schema:
        _print_schema(form)
        return
    if form == "markdown":
        raise click.UsageError("--format markdown is for --schema.")
    if why and (form == "csv" or output_dir):
        raise click.UsageError("--why prints text or JSON, so it goes with neither csv nor -D.")
    if program is not None and program.endswith(".dl") and "(" not in program:
        raise click.UsageError(f"To run a file, write -f {program}.")
    is_piped, is_printed = file == Path("-"), output_dir == Path("-")
    if is_piped:
        program = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    answer = run(
        program if program is not None else file or "",
        project._store,
        engine or project._engine,
        name="<stdin>" if is_piped else "<query>",
        fact_folder=fact_dir,
        output_folder=None if is_printed else output_dir,
        proofs=proofs if why else 0,
        limits=Limits(timeout, memory),
    )
    if is_printed:
        _print_as_souffle(answer)
    elif form == "json":
        emit_json({name: _objects(table) for name, table in answer.tables.items()})
    elif form == "csv":
        _print_csv(answer)
    elif not output_dir:
        # A program that reads a pipe expects every row.
        limit = _MAX_ROWS if sys.stdout.isatty() and not everything else None
        tables = ("\n".join(_text(answer, each, limit)) for each in answer.tables.values())
        click.echo("\n\n".join(tables))
    for text in (*answer.notes, *answer.caveats):
        note(text)


def _objects(table: "Table") -> list[dict[str, object]]:
    def plain(value: "Value") -> "Value":
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    return [
        dict(zip(table.columns, map(plain, row), strict=True))
        | ({"@why": table.proofs[row].to_json()} if row in table.proofs else {})
        for row in table.rows
    ]


def _print_csv(answer: "Answer") -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for index, table in enumerate(answer.tables.values()):
        writer.writerows([[]] * bool(index) + [table.columns])
        writer.writerows(
            [csv_cell(value) if isinstance(value, str) else value for value in row] or ["()"]
            for row in table.rows
        )


def _print_as_souffle(answer: "Answer") -> None:
    from ..datalog.adhoc.files import as_souffle_writes

    rule = "=" * 15
    for table in answer.tables.values():
        header = "".join(f"{line}\n" for line in (table.name, "\t".join(table.columns)) if line)
        click.echo(f"{'-' * 15}\n{header}{rule}\n{as_souffle_writes(table, {})}{rule}")


def _text(answer: "Answer", table: "Table", limit: int | None) -> list[str]:
    if table.proofs:
        return _proof_text(table)
    if not table.columns:
        return [f"{table.name}: {'true' if table.rows else 'false'}"]
    count = f"{table.name}: {counted(len(table.rows), 'row')}"
    if not table.rows:
        return [count]

    def cells(row: "Row") -> list[str]:
        return [
            (
                answer.store.short(str(value))
                if answer.store and index in table.named
                else str(value)
            ).translate(_VISIBLE)
            for index, value in enumerate(row)
        ]

    if limit and len(table.rows) > limit:
        count += f", of which the first {limit} are shown; --all lists them"
    rows = [table.columns, *map(cells, table.rows[:limit])]
    widths = [min(max(map(len, column)), _MAX_COLUMN_WIDTH) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return [*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), "", count]


def _proof_text(table: "Table") -> list[str]:
    lines = [
        line.translate(_VISIBLE) for proof in table.proofs.values() for line in (*proof.lines(), "")
    ]
    count = f"{table.name}: {counted(len(table.rows), 'row')}"
    if len(table.proofs) < len(table.rows):
        count += f", of which the first {len(table.proofs)} are shown (--proofs)"
    return [*lines, count]


def _print_schema(form: str) -> None:
    from ..datalog import reference

    relations = [each for section in reference.sections() for each in section.relations]
    if form == "markdown":
        click.echo(reference.markdown(), nl=False)
    elif form == "json":
        emit_json(
            [
                {
                    "name": each.name,
                    "attributes": [{"name": a.name, "type": a.type} for a in each.attributes],
                    "meaning": reference.meaning(each),
                    "stable": "public" in each.tags,
                }
                for each in relations
            ]
        )
    elif form == "csv":
        rows = [
            (each.name, reference.signature(each), reference.meaning(each)) for each in relations
        ]
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [("name", "signature", "meaning"), *rows]
        )
    else:
        width = min(shutil.get_terminal_size().columns, 96)
        for section in reference.sections():
            say(section.title, bold=True)
            say(f"{click.wrap_text(section.introduction, width)}\n")
            for each in section.relations:
                meaning = click.wrap_text(reference.meaning(each), width, "    ", "    ")
                click.echo(f"{reference.signature(each)}\n{meaning}")
            click.echo()
