"""`konstruct list`."""

import click

from ..project import Project
from .common import columns, emit_json, json_option, pass_project, say

# Each is a method of `Project`, with the fields that the text shows.
_SHOWN = {
    "models": ["name", "kind", "columns", "lineage", "file"],
    "sources": ["name", "kind", "columns", "file"],
    "tasks": ["name", "kind", "runs", "file"],
    "gaps": ["file", "line", "reason"],
}


@click.command("list")
@click.argument("what", type=click.Choice(list(_SHOWN)), default="models")
@json_option
@pass_project
def list_(project: Project, what: str, as_json: bool) -> None:
    """List the models, sources, tasks or gaps."""
    rows, shown = [each.to_dict() for each in getattr(project, what)()], _SHOWN[what]
    if as_json:
        emit_json(rows)
    elif rows:
        columns([shown, *([_cell(row[key]) for key in shown] for row in rows)], indent=0)
    else:
        say(f"There are no {what}.")


def _cell(value: object) -> str:
    return str(len(value) if isinstance(value, list) else value or "")
