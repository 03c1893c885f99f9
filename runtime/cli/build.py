"""`konstruct build`."""

import shlex
import time
from contextlib import suppress
from pathlib import Path

import click

from ..building.freshness import PAGE_FILE, REPORT_FILE
from ..datalog import ENGINES
from ..errors import KonstructError
from ..extraction import OUTPUT_FOLDER
from ..project import Project
from ..results import Gap
from .common import counted, emit_json, json_option, say, showing_progress

SHOWN_WARNINGS = 5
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
        last = project._last_state()
        _warn(built.gaps, last.found.causes if last else [], root / OUTPUT_FOLDER / REPORT_FILE)
        _suggest(project, root, last.found.showcase if last else None)
    context.exit(int(strict and bool(built.gaps)))


def _add_formulas(project: Project) -> None:
    from ..viewer import document

    if "formulas" not in document.read(project.root / OUTPUT_FOLDER / PAGE_FILE):
        from ..viewer.completion import complete

        # The build stands without them, and `open` tries again.
        with suppress(KonstructError):
            complete(project, None, most=None, checks=False)


def _warn(gaps: list[Gap], causes: list[tuple[str, int, str]], report: Path) -> None:
    if not gaps:
        say("No warnings.")
        return
    say(f"{counted(len(gaps), 'warning')}, with what to do, in {report}:", fg="yellow")
    if len(gaps) <= SHOWN_WARNINGS:
        for gap in gaps:
            say(f"  {gap.file}:{gap.line}: {gap.reason}")
        return
    lines = [(count, f"{cause}, as at {place}") for cause, count, place in causes[:SHOWN_WARNINGS]]
    if rest := causes[SHOWN_WARNINGS:]:
        lines.append(
            (sum(count for _, count, _ in rest), f"of {counted(len(rest), 'other cause')}")
        )
    width = len(f"{len(gaps):,}")
    for count, text in lines:
        say(f"  {count:{width},}  {text}")


def _suggest(project: Project, root: Path, column: str | None) -> None:
    question = ["explain", column, "--english"] if column else ["list", "models"]
    place = ["-C", str(root)] if project.root != Path.cwd() else []
    say(f"\nSee it: {shlex.join(['konstruct', *place, 'open'])}")
    say(f"Try: {shlex.join(['konstruct', *place, *question])}")
