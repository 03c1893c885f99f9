"""`konstruct describe`."""

import click

from ..project import Project
from ..results import Description
from .common import (
    all_option,
    columns,
    cut_columns,
    emit_json,
    heading,
    json_option,
    paragraph,
    pass_project,
    say,
    show_gaps,
)
from .explain import show_parts

MAX_LISTED = 20


@click.command()
@click.argument("name")
@all_option
@json_option
@pass_project
def describe(project: Project, name: str, everything: bool, as_json: bool) -> None:
    """Show a relation's columns and conditions, one column, or a task."""
    found = project.describe(name)
    if as_json:
        emit_json(found.to_dict())
        return
    short = project._names.short
    say(f"{short(found.id)} ({found.kind})", bold=True)
    if found.description:
        paragraph(" ".join(found.description.split()))
    facts = [
        ("id", found.id),
        ("file", f"{found.file}:{found.line}" if found.file else ""),
        ("lineage", found.lineage or ""),
        ("tags", ", ".join(found.tags)),
        *(("grain", key.sentence) for key in found.grain),
    ]
    if found.kind == "task":
        task = found.tasks[0]
        facts[0] = "kind", task.kind
        facts += [("jobs", ", ".join(task.jobs)), ("started by", ", ".join(task.started_by))]
        lists = {"Builds": task.runs, "Reads": task.reads, "Runs after": task.follows}
    else:
        built_by = [task.name for task in found.tasks]
        lists = {"Reads": found.reads, "Read by": found.read_by, "Built by": built_by}
    columns([fact for fact in facts if fact[1]])
    if found.kind != "task":
        _show_columns(found, everything)
    for title, ids in (lists | {"Tests": found.tests}).items():
        if ids:
            heading(title, len(ids))
            cut_columns([(short(id),) for id in ids], MAX_LISTED, everything)
    show_gaps("Gaps", found.gaps, everything)


def _show_columns(found: Description, everything: bool) -> None:
    heading("Columns", len(found.columns))
    rows = [(c.name, c.type or "", f"= {c.formula}" if c.formula else "") for c in found.columns]
    cut_columns(rows, len(rows), everything)
    show_parts([part for column in found.columns for part in column.parts], 4, everything)
    if found.conditions:
        heading("Conditions", len(found.conditions))
        conditions = [(condition.label, condition.sql) for condition in found.conditions]
        cut_columns(conditions, MAX_LISTED, everything)
