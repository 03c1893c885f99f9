"""`konstruct export`."""

import csv
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from ..datalog.engines.tables import literal
from ..errors import KonstructError
from ..exports import dot, mermaid
from ..exports.links import Diagram
from ..exports.selection import Selection, select
from ..project import Project
from ..store import Store
from .common import counted, csv_cell, note, pass_project

FORMATS = ("csv", "parquet", "mermaid", "dot", "openlineage")


@click.command()
@click.argument("format", type=click.Choice(FORMATS, case_sensitive=False))
@click.option(
    "-s",
    "--select",
    "selectors",
    metavar="SELECTOR",
    multiple=True,
    help="Only NAME's own edges, all upstream (+NAME) or all downstream (NAME+). Also tag:NAME.",
)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)
@click.option("--tables", is_flag=True, help="Draw tables without their columns (mermaid, dot).")
@click.option("--namespace", help="Of the datasets and jobs (openlineage). Default: konstruct.")
@pass_project
def export(
    project: Project,
    format: str,
    selectors: tuple[str, ...],
    output: Path | None,
    tables: bool,
    namespace: str | None,
) -> None:
    """Print the edges in another tool's format."""
    if tables and format not in ("mermaid", "dot"):
        raise KonstructError("--tables is for mermaid and dot.")
    if namespace is not None and format != "openlineage":
        raise KonstructError("--namespace is for openlineage.")
    if format == "parquet" and not output and sys.stdout.isatty():
        raise KonstructError("Parquet is not text. Name a file with -o, or redirect the output.")
    store = project._store()
    selection = select(store, selectors)
    if gaps := store.values("SELECT count(*) FROM gap")[0]:
        note(f"{counted(gaps, 'gap')} could hide edges; `konstruct list gaps` shows where.")
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder) / "export"
        if format == "parquet":
            place = literal(os.fspath(whole))
            store.connection.execute(f"COPY ({selection.edges()}) TO {place} (FORMAT parquet)")
        else:
            with whole.open("w", encoding="utf-8", newline="") as file:
                lines = _lines(store, selection, format, tables, namespace or "konstruct")
                file.writelines(f"{line}\n" for line in lines)
        _deliver(whole, output)


def _lines(
    store: Store, selection: Selection, format: str, tables: bool, namespace: str
) -> Iterable[str]:
    if format == "csv":
        return _csv_lines(store, selection)
    if format == "openlineage":
        from ..exports.openlineage import Events

        return Events(store, selection, namespace).lines()
    diagram = Diagram(store, selection, tables)
    if format == "mermaid" and len(diagram.links) > mermaid.MAX_LINKS:
        note(
            f"Mermaid draws at most {mermaid.MAX_LINKS} edges by default, and this has "
            f"{len(diagram.links):,}. --select and --tables give fewer."
        )
    return mermaid.lines(diagram) if format == "mermaid" else dot.lines(diagram)


def _csv_lines(store: Store, selection: Selection) -> Iterator[str]:
    edges = store.connection.execute(selection.edges())
    yield ",".join(column[0] for column in edges.description)
    # With its own line ends, the writer quotes a cell that holds either of them.
    writer = csv.writer(line := io.StringIO())
    while rows := edges.fetchmany(10_000):
        for row in rows:
            writer.writerow(map(csv_cell, row))
            yield line.getvalue().removesuffix("\r\n")
            line.seek(0)
            line.truncate()


def _deliver(whole: Path, output: Path | None) -> None:
    """An export that fails has touched neither the file nor the pipe."""
    with whole.open("rb") as source:
        if output is None:
            shutil.copyfileobj(source, sys.stdout.buffer)
            return
        try:
            with output.open("wb") as target:
                shutil.copyfileobj(source, target)
        except OSError as error:
            raise KonstructError(f"{output} cannot be written: {error.strerror}") from None
