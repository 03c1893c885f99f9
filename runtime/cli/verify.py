"""`konstruct verify`."""

import click

from ..extraction import OUTPUT_FOLDER
from ..project import Project
from ..verify.report import sections, summary
from .common import (
    all_option,
    counted,
    cut_columns,
    emit_json,
    heading,
    json_option,
    pass_project,
    say,
)

MAX_LINES = 10


@click.command()
@click.option("--synthetic", is_flag=True, help="Make up the rows. Needs no warehouse.")
@click.option("--warehouse", is_flag=True, help="Read a sample from a remote warehouse.")
@click.option(
    "--select", "-s", multiple=True, metavar="MODEL", help="Only NAME, +NAME, NAME+ or tag:NAME."
)
@click.option("--seed", type=int, default=0, help="Decides the made-up rows, and the shuffles.")
@click.option("--rows", type=int, help="At most so many of each input: 1,000, or 200 made up.")
@click.option("--timeout", type=float, default=20, metavar="SECONDS", help="For each query: 20.")
@all_option
@json_option
@pass_project
def verify(
    project: Project,
    synthetic: bool,
    warehouse: bool,
    select: tuple[str, ...],
    seed: int,
    rows: int | None,
    timeout: float,
    everything: bool,
    as_json: bool,
) -> None:
    """Test the lineage against data: perturb each input, and see what moves."""
    found = project.verify(
        synthetic=synthetic,
        warehouse=warehouse,
        select=select,
        seed=seed,
        rows=rows,
        timeout=timeout,
    )
    if as_json:
        emit_json(found.to_dict())
    else:
        say(summary(found), bold=True)
        unchecked = counted(sum(model.edges for model in found.skipped), "more edge")
        skipped = f", and skipped {len(found.skipped):,} with {unchecked}" * bool(found.skipped)
        keys = counted(sum(len(model.keys) for model in found.models), "key")
        say(f"Checked {counted(len(found.models), 'model')} and {keys}{skipped}.")
        for title, lines in sections(found, project._names.short).items():
            heading(title, len(lines))
            cut_columns([(line,) for line in lines], MAX_LINES, everything)
        say(f"\nThe report is in {project.root / OUTPUT_FOLDER / 'VERIFY.md'}.")
    click.get_current_context().exit(int(bool(found.unexplained or found.broken_keys)))
