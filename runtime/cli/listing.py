"""`konstruct list`."""

from typing import Any

import click

from ..answers import listing
from ..project import Project
from .common import columns, emit_json, json_option, pass_project, say


@click.command("list")
@click.argument("what", type=click.Choice(["models", "sources", "tasks", "gaps"]), default="models")
@json_option
@pass_project
def list_(project: Project, what: str, as_json: bool) -> None:
    """List the models, sources, tasks or gaps."""
    store = project._store()
    rows: list[dict[str, Any]]
    if what == "gaps":
        rows, shown = [gap.to_dict() for gap in listing.gaps(store)], ["file", "line", "reason"]
    elif what == "tasks":
        rows = [task.to_dict() for task in listing.tasks(store)]
        shown = ["name", "kind", "runs", "file"]
    elif what == "sources":
        rows, shown = listing.sources(store), ["name", "kind", "columns", "file"]
    else:
        rows = [model.to_dict() for model in listing.models(store)]
        shown = ["name", "kind", "columns", "lineage", "file"]
    if as_json:
        emit_json(rows)
    elif rows:
        columns([shown, *([_cell(row[key]) for key in shown] for row in rows)], indent=0)
    else:
        say(f"There are no {what}.")


def _cell(value: object) -> str:
    return str(len(value) if isinstance(value, list) else value or "")
