"""`konstruct open`."""

import html
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

import click

from ..project import Project
from .common import emit_json, json_option, pass_project, say


@click.command("open")
@click.argument("name", required=False)
@click.option("--all", "everything", is_flag=True, help="Add every formula, however many.")
@click.option("--no-browser", is_flag=True, help="Only complete the page, and print its address.")
@json_option
@pass_project
def open_page(
    project: Project, name: str | None, everything: bool, no_browser: bool, as_json: bool
) -> None:
    """See the lineage in a browser, with its formulas and findings."""
    from ..viewer.completion import complete

    page = complete(project, name, everything)
    fragment = f"#{urlencode({'node': page.selected})}" if page.selected else ""
    url = page.path.as_uri() + fragment
    if as_json:
        counts = {"columns": page.columns, "formulas": page.formulas}
        emit_json({"file": str(page.path), "url": url, **counts})
        return
    say(url, bold=True)
    if page.formulas < page.columns:
        say(
            f"It has the formulas of {page.formulas:,} of {page.columns:,} columns. "
            "`konstruct open COLUMN` adds those on a column's path, and --all adds the rest."
        )
    if not no_browser and not webbrowser.open(_launcher(page.path, fragment).as_uri()):
        say("No browser could be started. Open that address in one.")


def _launcher(page: Path, fragment: str) -> Path:
    """macOS and Windows drop the fragment of a file's address, so a page of its own adds it."""
    if not fragment:
        return page
    path, target = page.with_name(".open.html"), html.escape(page.name + fragment)
    path.unlink(missing_ok=True)  # A checkout may have left a link there.
    path.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={target}">\n')
    return path
