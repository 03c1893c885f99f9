"""`konstruct history`."""

import click

from ..changes.results import Revision
from ..project import Project
from ..text import counted
from .common import all_option, emit_json, json_option, paragraph, say, showing_progress
from .diff import show_changes, show_sides, show_unknown

# Of one revision.
MAX_CHANGES = 6


@click.command()
@click.argument("column")
@click.option("--limit", "-n", type=click.IntRange(1), help="Stop after the newest so many.")
@click.option("--english", is_flag=True, help="Also say each change in plain English.")
@all_option
@json_option
@click.pass_context
def history(
    context: click.Context,
    column: str,
    limit: int | None,
    english: bool,
    everything: bool,
    as_json: bool,
) -> None:
    """Show the commits that changed how a column is calculated."""
    project = Project(context.obj)
    with showing_progress(project):
        found = project.history(column, limit=limit, english=english)
    if as_json:
        emit_json(found.to_dict())
        return
    name = project._names.short(found.column)
    revisions = counted(len(found.revisions), "revision")
    paragraph(f"History of {name}: {revisions}, oldest first", 0, bold=True)
    if found.truncated:
        say("Older commits were not searched.", dim=True)
    elif found.shallow:
        say(
            "The clone is shallow: `git fetch --unshallow` brings the older commits.",
            fg="yellow",
        )
    for revision in found.revisions:
        _show(revision, everything)


def _show(revision: Revision, everything: bool) -> None:
    about = (
        (revision.commit or "")[:10],
        (revision.date or "")[:10],
        revision.author,
        revision.subject,
    )
    say()
    paragraph("  ".join(filter(None, about)), 0, bold=True)
    for term in revision.approved_terms:
        paragraph(f"This changes the formula of the approved term {term}.", fg="yellow")
    is_told = any((c.was, c.now) == (revision.was, revision.now) for c in revision.changes)
    if revision.via == "value" and not is_told:
        say("  in terms of sources")
        show_sides(revision.was, revision.now, everything)
    elif revision.via == "rows" and any(change.column for change in revision.changes):
        paragraph("The formula in terms of sources is the same, but the rows can differ.", dim=True)
    # What decides rows comes before the columns that only pass a change on.
    is_of_rows = revision.via == "rows"
    changes = sorted(
        revision.changes, key=lambda c: (bool(c.column) == is_of_rows, not c.with_relation)
    )
    show_changes(changes, everything, MAX_CHANGES)
    show_unknown(revision.unknown, everything)
