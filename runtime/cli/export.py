"""`konstruct export`."""

import csv
import sys

import click

from ..answers.listing import EDGES
from ..project import Project
from .common import counted, csv_cell, pass_project


@click.command()
@click.argument("format", type=click.Choice(["csv"]))
@pass_project
def export(project: Project, format: str) -> None:
    """Print every one-hop edge, one row for each kind."""
    store = project._store()
    if gaps := store.values("SELECT count(*) FROM gap")[0]:
        click.echo(
            f"{counted(gaps, 'gap')} could hide edges; `konstruct list gaps` shows where.", err=True
        )
    edges = store.connection.execute(EDGES)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(column[0] for column in edges.description)
    while rows := edges.fetchmany(10_000):
        writer.writerows(map(csv_cell, row) for row in rows)
