"""`konstruct open`."""

import html
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

import click

from ..project import Project
from .common import emit_json, json_option, pass_project, say

# Up to so many calculated columns, all get their formulas: before the browser starts, or after.
MAX_AWAITED = 250
MAX_UNASKED = 2000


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

    most, launches = None if everything else MAX_UNASKED, not (no_browser or as_json)
    # Nobody should wait for the browser while formulas that they may not look at are composed.
    page = complete(project, name, MAX_AWAITED if launches else most, checks=True)
    fragment = f"#{urlencode({'node': page.selected})}" if page.selected else ""
    url = page.path.as_uri() + fragment
    if as_json:
        counts = {"columns": page.columns, "formulas": page.formulas}
        emit_json({"file": str(page.path), "url": url, **counts})
        return
    say(url, bold=True)
    if launches and not webbrowser.open(_launcher(page.path, fragment).as_uri()):
        say("No browser could be started. Open that address in one.")
    if page.formulas == page.columns:
        return
    if most is None or page.columns <= most:
        complete(project, name, most, checks=False)
        say("Reload the page: it now has the formula of every column.")
    else:
        say(
            f"It has the formulas of {page.formulas:,} of {page.columns:,} columns. "
            "`konstruct open COLUMN` adds those on a column's path, and --all adds the rest."
        )


def _launcher(page: Path, fragment: str) -> Path:
    """macOS and Windows drop the fragment of a file's address, so a page of its own adds it."""
    if not fragment:
        return page
    path, target = page.with_name(".open.html"), html.escape(page.name + fragment)
    path.unlink(missing_ok=True)  # A checkout may have left a link there.
    path.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={target}">\n')
    return path
