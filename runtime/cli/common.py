"""What commands share."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click
import msgspec

from ..project import Project, mending
from ..results import Gap

MAX_GAPS = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
all_option = click.option("--all", "everything", is_flag=True, help="Do not cut long lists.")


def pass_project(command: Callable[..., None]) -> Callable[..., None]:
    """Call `command` with the project that `-C` names."""

    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        project = Project(click.get_current_context().obj or Path())
        with showing_progress(project, announce=True):
            mending(command)(project, *args, **kwargs)

    return run


@contextmanager
def showing_progress(project: Project, announce: bool = False) -> Iterator[None]:
    """Show a bar on a terminal while the project builds. Its output is the same elsewhere."""
    bar: Any = None

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal bar
        if stage == "Reading" and announce:
            click.echo(f"Building {project.root} first.", err=True)
        if not sys.stderr.isatty():
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(stage)
        if stage == "Done":
            bar.stop()
        else:
            bar.start()
            bar.update(bar.task_ids[0], description=stage, completed=done, total=total or None)

    project._progress = advance
    try:
        yield
    finally:
        if bar:
            bar.stop()


def emit_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2).decode())


def say(line: str = "", **style: Any) -> None:
    """Print a line. A control character in a user's text cannot steer the terminal."""
    line = _CONTROL.sub(lambda found: repr(found[0])[1:-1], line)
    click.echo(click.style(line, **style) if style and not os.environ.get("NO_COLOR") else line)


def heading(title: str, count: int | None = None) -> None:
    say()
    say(title if count is None else f"{title} ({count:,})", bold=True)


def columns(rows: Sequence[Sequence[str]], indent: int = 2) -> None:
    """Print rows with their cells aligned."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width)
        say(" " * indent + "  ".join(cells).rstrip())


def cut_columns(
    rows: Sequence[Sequence[str]], limit: int, everything: bool, indent: int = 2
) -> None:
    shown = rows if everything else rows[:limit]
    columns(shown, indent)
    if len(shown) < len(rows):
        say(" " * indent + f"and {len(rows) - len(shown):,} more; --all lists them", dim=True)


def show_gaps(title: str, gaps: Sequence[Gap], everything: bool = False) -> None:
    if gaps:
        heading(title, len(gaps))
        cut_columns(
            [(f"{gap.file}:{gap.line}: {gap.reason}",) for gap in gaps], MAX_GAPS, everything
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def csv_cell(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
