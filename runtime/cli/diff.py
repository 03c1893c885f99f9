"""`konstruct diff`."""

import shlex
from collections.abc import Sequence
from itertools import groupby

import click

from ..changes.results import Affected, Change, Diff, Unknown
from ..changes.words import summary
from ..changes.words.contrast import around_difference
from ..changes.words.markdown import comment
from ..project import Project
from ..text import brief
from .common import (
    all_option,
    cut_columns,
    emit_json,
    heading,
    json_option,
    note,
    paragraph,
    say,
    say_more,
    show_gaps,
    showing_progress,
)

MAX_LISTED = 25
MAX_REACHED = 10
MAX_CHANGES = 40
# Of one side of one change.
MAX_LINES = 8
# More columns than this, added to one relation or removed from it, are listed by name alone.
MAX_SPELLED_OUT = 5
# In characters.
MAX_VALUE = 160
MAX_NAMES = 240
_COLOURS = {"breaking": "red", "unknown": "yellow", "changed": "yellow", "unchanged": "green"}


@click.command()
@click.option("--base", metavar="REF", help="By default, the merge base with the main branch.")
@click.option("--head", metavar="REF", help="By default, the working tree.")
@click.option("--english", is_flag=True, help="Also say each change in plain English.")
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
@click.option("--fail-on", type=click.Choice(["breaking", "any"]), help="When to exit 1.")
@click.option(
    "--strict/--no-strict",
    default=True,
    help="Whether --fail-on also fails on what could not be compared. By default it does.",
)
@all_option
@json_option
@click.pass_context
def diff(
    context: click.Context,
    base: str | None,
    head: str | None,
    english: bool,
    form: str,
    fail_on: str | None,
    strict: bool,
    everything: bool,
    as_json: bool,
) -> None:
    """Show what a change does to each column."""
    project = Project(context.obj)
    with showing_progress(project):
        found = project.diff(base, head, english=english)
    if as_json or form == "json":
        emit_json(found.to_dict())
    elif form == "markdown":
        say(comment(found))
    else:
        _show(found, everything)
    fails = {"breaking": found.verdict == "breaking", "any": found.changes or found.settings}
    if fail_on and fails[fail_on]:
        context.exit(1)
    if fail_on and strict and found.unknown:
        note("What could not be compared may hide a break, so this fails. --no-strict passes it.")
        context.exit(1)


def _show(found: Diff, everything: bool) -> None:
    word, why = summary.verdict(found)
    paragraph(f"{word}: {why}", 0, bold=True, fg=_COLOURS[found.verdict])
    for title in ("Breaking", "Changes", "Added"):
        if changes := [change for change in found.changes if _section(change) == title]:
            heading(title, len(changes))
            show_changes(changes, everything)
    if found.terms:
        heading("Business terms", len(found.terms))
        cut_columns(
            [(term.name, summary.term(term)) for term in found.terms], MAX_LISTED, everything
        )
    if found.unknown:
        heading("Unknown", len(found.unknown))
        show_unknown(found.unknown, everything)
    if found.settings:
        heading("Settings", len(found.settings))
        rows = []
        for change in found.settings:
            pair = _pair(change.was, change.now, everything)
            values = " -> ".join(
                brief(" ".join(value.split()), everything, MAX_VALUE) for value in pair if value
            )
            rows.append(
                (change.name, summary.setting(change) + f": {values}" * summary.has_values(change))
            )
        cut_columns(rows, MAX_LISTED, everything)
    _list(
        "Values change downstream in", [n for n in found.downstream if n.via == "value"], everything
    )
    _list(
        "Rows change downstream, and so can any column, in",
        [n for n in found.downstream if n.via == "rows"],
        everything,
    )
    _list("Dashboards and other exposures reached", found.exposures, everything)
    _list("Tasks reached", found.tasks, everything)
    if found.select:
        heading("To build")
        say(f"  dbt build --select {shlex.quote(found.select)}")
    show_gaps("Gaps that could hide more", found.gaps, everything)
    say()
    paragraph(f"Compared {summary.sides(found)}. {summary.coverage(found)}", 0, dim=True)


def _section(change: Change) -> str:
    return "Breaking" if change.breaking else "Added" if change.change == "added" else "Changes"


def show_changes(changes: list[Change], everything: bool, limit: int = MAX_CHANGES) -> None:
    shown, left = 0, len(changes)
    for (_, kind), run in groupby(changes, key=lambda c: (c.relation, c.change)):
        listed = list(run)
        if shown >= limit and not everything:
            say_more(left)
            return
        left -= len(listed)
        first = listed[0]
        is_many = len(listed) > MAX_SPELLED_OUT or (first.with_relation and first.column)
        is_brief = kind in ("added", "removed") and is_many and not everything
        if is_brief and len({(*change.readers, *change.missing) for change in listed}) == 1:
            relation, what, names = summary.together(listed)
            paragraph(f"{relation}  {what}  {first.file or ''}")
            paragraph(brief(", ".join(names), limit=MAX_NAMES), 6)
            _show_readers(first, everything)
            listed = []
        for change in listed:
            _show_change(change, everything)
        shown += len(listed) or 1


def _show_change(change: Change, everything: bool) -> None:
    line = f":{change.line}" * (change.change != "removed")
    place = f"  {change.file}{line}" if change.file else ""
    paragraph(f"{change.name}  {summary.title(change)}{place}")
    if change.change != "renamed":
        show_sides(change.was, change.now, everything, (change.was_english, change.now_english))
    if change.note:
        paragraph(change.note, 6, dim=True)
    _show_readers(change, everything)


def show_sides(
    was: str | None, now: str | None, everything: bool, english: Sequence[str | None] = ("", "")
) -> None:
    sides = zip(("was", "now"), _pair(was, now, everything), english, strict=True)
    for label, sql, sentence in sides:
        lines = (sql or "").splitlines()
        rows = [(" " * len(label) if at else label, line) for at, line in enumerate(lines)]
        cut_columns(rows, MAX_LINES, everything, indent=6)
        if sentence:
            paragraph(sentence, 11)


def _show_readers(change: Change, everything: bool) -> None:
    rows = [
        (f"still read at {place.file}:{place.line}, by {place.reason}",) for place in change.readers
    ]
    rows += [(f"{place.file}:{place.line}: {place.reason}",) for place in change.missing]
    cut_columns(rows, MAX_SPELLED_OUT, everything, indent=6)


def show_unknown(unknown: list[Unknown], everything: bool) -> None:
    cut_columns(
        [(found.name, f"unknown: {found.reason}") for found in unknown], MAX_LISTED, everything
    )


def _pair(was: str | None, now: str | None, is_whole: bool) -> tuple[str | None, str | None]:
    return (was, now) if is_whole else around_difference(was, now)


def _list(title: str, nodes: list[Affected], everything: bool) -> None:
    if nodes:
        heading(title, len(nodes))
        cut_columns([(node.name,) for node in nodes], MAX_REACHED, everything)
