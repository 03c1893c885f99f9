"""`konstruct conflicts`."""

from functools import partial

import click

from ..changes.results import Conflict
from ..project import Project
from ..text import brief, counted
from .common import (
    all_option,
    cut_columns,
    emit_json,
    heading,
    json_option,
    pass_project,
    say,
    say_more,
)

MAX_NAMES = 20
MAX_LISTED = 5
MAX_CHARACTERS = 200


@click.command()
@click.argument("name", required=False)
@all_option
@json_option
@pass_project
def conflicts(project: Project, name: str | None, everything: bool, as_json: bool) -> None:
    """Show columns that share a name or a term, but are calculated differently."""
    found = project.conflicts(name)
    if as_json:
        emit_json({"conflicts": [conflict.to_dict() for conflict in found]})
        return
    verb = "is" if len(found) == 1 else "are"
    names = counted(len(found), "name") if found else "No names"
    say(f"{names} {verb} calculated in more than one way.", bold=True)
    everything = everything or name is not None
    for conflict in found if everything else found[:MAX_NAMES]:
        _show(project, conflict, everything)
    if rest := [conflict.name for conflict in found[MAX_NAMES:] if not everything]:
        heading("Further names", len(rest))
        say(f"  {', '.join(rest)}\n  `konstruct conflicts NAME` shows one, and --all every one.")


def _show(project: Project, conflict: Conflict, everything: bool) -> None:
    cut = partial(brief, everything=everything, limit=MAX_CHARACTERS)
    heading(
        conflict.name + ", the business term" * (conflict.shared == "term"),
        len(conflict.calculations),
    )
    for way in conflict.calculations if everything else conflict.calculations[:MAX_LISTED]:
        first, *others = map(project._names.short, way.columns)
        say(f"  {first} = {cut(way.formula)}  {way.file}:{way.line}")
        lines = [f"the same in {', '.join(others)}"] * bool(others) + way.differences
        cut_columns([(cut(line),) for line in lines], MAX_LISTED, everything, indent=6)
    say_more(0 if everything else len(conflict.calculations) - MAX_LISTED)
