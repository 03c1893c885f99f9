"""LookML projects, read without Looker."""

from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    """Add the views, explores and dashboards of every LookML project to `inputs`."""
    if files := [file for file in workspace.files if file.lower().endswith((".lkml", ".lookml"))]:
        from .reader import read_files

        read_files(files, workspace, settings, inputs)
