"""`konstruct mcp`."""

from importlib.util import find_spec
from pathlib import Path

import click

from ..errors import KonstructError
from ..project import Project
from .search import chosen_model, embedding_options


@click.command()
@embedding_options
@click.pass_obj
def mcp(folder: Path, embeddings: bool | None, model: str | None) -> None:
    """Serve the lineage to an agent, over MCP on standard input and output."""
    if not find_spec("mcp"):
        raise KonstructError(
            "The MCP server needs an extra: run `pip install '.[mcp]'` in Konstruct's folder."
        )
    if not folder.is_dir():
        raise KonstructError(f"{folder} is not a folder.")
    from ..mcp.server import Server

    Server(Project(folder), chosen_model(embeddings, model)).run()
