"""Power BI projects: semantic models saved as TMDL or JSON, and the reports on them."""

from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings

_SUFFIXES = (".tmdl", ".pbir", ".pbix", ".pbit", ".bim")


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    """Add the tables, measures and reports of every Power BI project to `inputs`."""
    if files := [file for file in workspace.files if file.lower().endswith(_SUFFIXES)]:
        from .reader import read_files

        read_files(files, workspace, inputs)
