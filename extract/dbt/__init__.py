"""dbt projects, read without dbt."""

from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    """Add the models, seeds, sources and declarations of every dbt project to `inputs`."""
    if any(file.endswith(("dbt_project.yml", "manifest.json")) for file in workspace.files):
        from .reader import read_projects

        read_projects(workspace, settings, inputs)
