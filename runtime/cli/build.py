"""`konstruct build`."""

import shlex
import time
from contextlib import suppress
from pathlib import Path

import click

from ..datalog import ENGINES
from ..errors import KonstructError
from ..extraction import OUTPUT_FOLDER
from ..freshness import PAGE_FILE, REPORT_FILE
from ..project import Project
from .common import counted, emit_json, json_option, say, showing_progress

SHOWN_WARNINGS = 3
# The formulas of so many columns take up to about two seconds. `open` adds those of more.
MAX_COLUMNS_EXPLAINED = 250


@click.command()
@click.argument("folder", metavar="[DIR]", default=".")
@click.option("--dialect", help="The dialect of plain SQL files, such as snowflake or postgres.")
@click.option("--engine", type=click.Choice(ENGINES), help="What runs the rules.")
@click.option("--strict", is_flag=True, help="Exit 1 if anything could not be followed.")
@click.option("--no-compiled", is_flag=True, help="Ignore dbt's compiled SQL.")
@click.option("--warehouse", is_flag=True, help="Ask remote warehouses for their columns.")
@click.option("--full", is_flag=True, help="Start afresh, without the cache.")
@json_option
@click.pass_context
def build(
    context: click.Context,
    folder: str,
    dialect: str | None,
    engine: str | None,
    strict: bool,
    no_compiled: bool,
    warehouse: bool,
    full: bool,
    as_json: bool,
) -> None:
    """Read the repository and write konstruct-out/."""
    started = time.monotonic()
    root: Path = context.obj / folder
    project = Project(root, dialect=dialect, engine=engine, compiled=False if no_compiled else None)
    with showing_progress(project):
        built = project.build(full=full, warehouse=warehouse)
        if built.columns <= MAX_COLUMNS_EXPLAINED:
            _add_formulas(project)
    if as_json:
        emit_json(built.to_dict())
    else:
        sizes = f"{counted(built.models, 'model')}, {counted(built.columns, 'column')}"
        edges = counted(built.edges, "edge")
        seconds = time.monotonic() - started
        say(f"Built {sizes} and {edges} in {seconds:.1f} s.", bold=True)
        shares = f"{built.complete:,} complete, {built.partial:,} partial, {built.none:,} none"
        say(f"Coverage: {shares}.")
        if built.gaps:
            report = root / OUTPUT_FOLDER / REPORT_FILE
            say(
                f"{counted(len(built.gaps), 'warning')}, with what to do, in {report}:", fg="yellow"
            )
            for gap in built.gaps[:SHOWN_WARNINGS]:
                say(f"  {gap.file}:{gap.line}: {gap.reason}")
        else:
            say("No warnings.")
        _suggest(project, root)
    context.exit(int(strict and bool(built.gaps)))


def _add_formulas(project: Project) -> None:
    from ..viewer import document

    if "formulas" not in document.read(project.root / OUTPUT_FOLDER / PAGE_FILE):
        from ..viewer.completion import complete

        # The build stands without them, and `open` tries again.
        with suppress(KonstructError):
            complete(project, None, most=None, checks=False)


def _suggest(project: Project, root: Path) -> None:
    last = project._last_state()
    column = last and last.showcase
    question = ["explain", column, "--english"] if column else ["list", "models"]
    place = ["-C", str(root)] if project.root != Path.cwd() else []
    say(f"\nSee it: {shlex.join(['konstruct', *place, 'open'])}")
    say(f"Try: {shlex.join(['konstruct', *place, *question])}")
