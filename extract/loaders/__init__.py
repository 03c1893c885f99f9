"""The tools that load a warehouse, from their configuration and from the marks that they leave."""

from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    """Add a task for each sync. Its statements are written once all other SQL is bound."""
    from .reader import read_loaders

    read_loaders(workspace, inputs)
