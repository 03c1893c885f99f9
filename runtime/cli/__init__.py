"""The `konstruct` command: a thin shell over `Project`."""

import gc
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from ..errors import KonstructError

# Each command's module. It is imported only when the command runs, to keep look-ups quick.
COMMANDS = {
    "build": "build",
    "explain": "explain",
    "trace": "reach",
    "impact": "reach",
    "path": "reach",
    "describe": "describe",
    "search": "search",
    "query": "search",
    "define": "define",
    "ontology": "ontology",
    "list": "listing",
    "open": "open",
    "export": "export",
    "datalog": "datalog",
    "check": "check",
    "diff": "diff",
    "history": "history",
    "rename": "rename",
    "conflicts": "conflicts",
    "verify": "verify",
    "mcp": "mcp",
    "status": "status",
    "init": "init",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f".{COMMANDS[cmd_name]}", __name__)
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KonstructError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folder", metavar="DIR", default=".", help="Work on this folder.")
@click.version_option(package_name="konstruct")
@click.pass_context
def konstruct(context: click.Context, folder: str) -> None:
    """Where a column comes from, how it is calculated, and what a change will break."""
    context.obj = Path(folder)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Most commands end within a second, of which collecting garbage would take a tenth.
    gc.set_threshold(100_000)
    try:
        konstruct(prog_name="konstruct")
    finally:
        gc.freeze()
