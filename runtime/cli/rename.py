"""`konstruct rename`."""

import sys

import click

from ..project import Project
from ..text import counted
from .common import emit_json, json_option, say, showing_progress


@click.command()
@click.argument("column")
@click.argument("new_name")
@click.option("--write", is_flag=True, help="Apply the patch: all of it, or none.")
@json_option
@click.pass_context
def rename(context: click.Context, column: str, new_name: str, write: bool, as_json: bool) -> None:
    """Rename a column, and every reference to it."""
    project = Project(context.obj)
    with showing_progress(project):
        found = project.rename(column, new_name, write=write)
    if as_json:
        emit_json(found.to_dict())
    else:
        if sys.stdout.isatty():
            say(found.patch.replace("\r\n", "\n").removesuffix("\n"))
        else:
            click.echo(found.patch.encode(), nl=False)
        # The patch alone goes to standard output, so that it can be piped.
        lines = list(found.notes)
        if found.obstacles:
            lines.append("Nothing was written. These cannot be edited safely:")
            lines += [f"  {place.file}:{place.line}: {place.reason}" for place in found.obstacles]
        else:
            files = counted(len(found.files), "file")
            outcome = f"Wrote {files}." if found.written else f"--write applies this to {files}."
            lines.append(f"A rebuild shows the same lineage under the new name. {outcome}")
        for line in lines:
            click.echo("".join(filter(str.isprintable, line)), err=True)
    context.exit(int(bool(found.obstacles)))
