"""`konstruct history`."""

import click

from ..changes.results import Revision
from ..project import Project
from ..text import counted
from .common import all_option, columns, emit_json, json_option, say, showing_progress
from .diff import show_changes, show_unknown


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
    say(f"History of {name}: {counted(len(found.revisions), 'revision')}, oldest first", bold=True)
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
    say("  ".join(filter(None, about)), bold=True)
    for term in revision.approved_terms:
        say(f"  This changes the formula of the approved term {term}.", fg="yellow")
    show_changes(revision.changes, everything)
    show_unknown(revision.unknown, everything)
    is_new = all((c.was, c.now) != (revision.was, revision.now) for c in revision.changes)
    if is_new and any(change.column for change in revision.changes):
        say("  in terms of sources")
        sides = ("was", revision.was), ("now", revision.now)
        columns([(label, line) for label, text in sides for line in (text or "").splitlines()], 6)
