"""Airflow, Dagster and PySpark, read without running any of their code."""

from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings
from .entries import find_entries


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    """Add the tasks of the repository, and the SQL that its Python runs, to `inputs`."""
    if entries := find_entries(workspace, inputs.claimed):
        from .reader import read_entries

        read_entries(entries, workspace, settings, inputs)
