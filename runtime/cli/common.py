"""What commands share."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click
import msgspec

from ..project import Project, mending
from ..results import Gap
from ..text import brief as brief
from ..text import counted as counted

MAX_GAPS = 5
# On a terminal, no table leaves its last column less room than this.
_MIN_ROOM = 30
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


def paragraph(text: str, indent: int = 2, **style: Any) -> None:
    """Print a long line. On a terminal it breaks between words; in a pipe it stays one line."""
    _wrapped(" " * indent, text, indent + (4 if indent else 2), _width(), **style)


def columns(rows: Sequence[Sequence[str]], indent: int = 2) -> None:
    """Print rows with their cells aligned, as far as the terminal has room for it."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    filled = [at for at, width in enumerate(widths) if width] or [0]
    *leading, last = filled
    margin = indent + sum(widths[at] + 2 for at in leading)
    width = _width() if rows else None
    is_aligned = width is None or margin + min(widths[last], _MIN_ROOM) <= width
    for row in rows:
        if is_aligned and leading:
            lead = " " * indent + "".join(row[at].ljust(widths[at] + 2) for at in leading)
            _wrapped(lead, row[last], margin, width)
        else:
            paragraph("  ".join(row[at] for at in filled if row[at]), indent)


def _width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def _wrapped(lead: str, text: str, hang: int, width: int | None, **style: Any) -> None:
    """A name is never broken, so that it can be copied: one that does not fit moves left."""
    lines = [lead + text]
    if width and len(lines[0]) > width and text.strip():
        longest = max(map(len, text.split()))
        if hang + longest > width:
            hang = min(hang, len(lead) - len(lead.lstrip()) + 4)
        options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
        if lead.strip() and len(lead) + len(text.split()[0]) > width:
            say(lead.rstrip(), **style)
            lead = " " * hang
        lines = textwrap.wrap(
            text, width, initial_indent=lead, subsequent_indent=" " * hang, **options
        )
    for line in lines:
        say(line.rstrip(), **style)


def cut_columns(
    rows: Sequence[Sequence[str]], limit: int, everything: bool, indent: int = 2
) -> None:
    shown = rows if everything else [[*map(brief, row)] for row in rows[:limit]]
    columns(shown, indent)
    say_more(len(rows) - len(shown), indent)


def say_more(count: int, indent: int = 2, what: str = "more") -> None:
    if count > 0:
        say(" " * indent + f"and {count:,} {what}; --all lists them", dim=True)


def note(text: str) -> None:
    """Say something beside the answer, where it cannot spoil JSON or CSV."""
    click.echo(f"Note: {text}", err=True)


def show_gaps(title: str, gaps: Sequence[Gap], everything: bool = False) -> None:
    if gaps:
        heading(title, len(gaps))
        cut_columns(
            [(f"{gap.file}:{gap.line}: {gap.reason}",) for gap in gaps], MAX_GAPS, everything
        )


def csv_cell(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
