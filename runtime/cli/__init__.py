"""The `konstruct` command: a thin shell over `Project`."""

import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from ..errors import KonstructError

# Each command's module. It is imported only when the command runs, to keep look-ups quick.
COMMANDS = {
    "build": "build",
    "status": "status",
    "init": "init",
    "explain": "explain",
    "trace": "reach",
    "impact": "reach",
    "path": "reach",
    "describe": "describe",
    "search": "search",
    "query": "search",
    "list": "listing",
    "define": "define",
    "ontology": "ontology",
    "open": "open",
    "export": "export",
    "mcp": "mcp",
    "diff": "diff",
    "history": "history",
    "rename": "rename",
    "datalog": "datalog",
    "check": "check",
    "conflicts": "conflicts",
    "verify": "verify",
}
# The headings of --help, each by the first command under it.
_HEADINGS = {
    "build": "Start",
    "explain": "Ask",
    "open": "See and share",
    "diff": "Change",
    "datalog": "Query and test",
}
# What a shell reports of a program that SIGPIPE ends. Not 1, which means findings.
_CLOSED_PIPE = 141


def _enter(context: click.Context, _: click.Parameter, folder: str | None) -> None:
    if folder:
        context.obj = context.obj / folder


# People also write `-C` after the command, where every other option goes.
_LATE_FOLDER = click.Option(["-C", "late_folder"], callback=_enter, expose_value=False, hidden=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f".{COMMANDS[cmd_name]}", __name__)
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        command = next(command for command in commands if command.name == cmd_name)
        if _LATE_FOLDER not in command.params:
            command.params.append(_LATE_FOLDER)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if near := get_close_matches(args[0].lower(), COMMANDS, n=1):
                ctx.fail(f"No such command '{args[0]}'. Did you mean '{near[0]}'?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: list[tuple[str, list[tuple[str, str]]]] = []
        for name in COMMANDS:
            if name in _HEADINGS:
                sections.append((_HEADINGS[name], []))
            if command := self.get_command(ctx, name):
                row = name.ljust(max(map(len, COMMANDS))), command.get_short_help_str(limit=200)
                sections[-1][1].append(row)
        for title, rows in sections:
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_CLOSED_PIPE)
        except KonstructError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Begin with `konstruct build`. `konstruct COMMAND --help` lists a command's options.",
)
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
