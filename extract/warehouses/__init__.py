"""Warehouses, as a source of columns, types, keys and view definitions. They are only read."""

from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    """Add what the warehouses know of the relations that earlier readers have come across."""
    if settings.warehouses or settings.connect or inputs.dbt_projects:
        from .reader import read_warehouses

        read_warehouses(workspace, settings, inputs)
