"""`konstruct search` and `query`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..project import Project
from ..search.results import Reply, Search
from .common import all_option, columns, emit_json, heading, json_option, pass_project, say
from .define import define, one_line

MAX_MATCHES = 10
MAX_OTHERS = 5
_Command = TypeVar("_Command", bound=Callable[..., Any])


def embedding_options(command: _Command) -> _Command:
    switch = click.option(
        "--embeddings/--no-embeddings",
        default=None,
        help="Whether to rank by meaning too. By default, if the extra is installed.",
    )
    model = click.option(
        "--model",
        metavar="DIR|NAME",
        envvar="KONSTRUCT_EMBEDDING_MODEL",
        help="The embedding model: a folder, or a name on the Hugging Face hub.",
    )
    return switch(model(command))


def chosen_model(embeddings: bool | None, model: str | None) -> bool | str | None:
    return model if model and embeddings is not False else embeddings


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=MAX_MATCHES,
    show_default=True,
    help="How many matches to show.",
)
@embedding_options
@all_option
@json_option
@pass_project
def search(
    project: Project,
    words: tuple[str, ...],
    limit: int,
    embeddings: bool | None,
    model: str | None,
    everything: bool,
    as_json: bool,
) -> None:
    """Find columns, relations and terms by their words."""
    text, how = " ".join(words), chosen_model(embeddings, model)
    found = project.search(text, limit=None if everything else limit, embeddings=how)
    if as_json:
        emit_json(found.to_dict())
        return
    _show_matches(found, text)
    if found.total > len(found.matches):
        say(f"and {found.total - len(found.matches):,} more; --all lists them", dim=True)


@click.command()
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@embedding_options
@all_option
@json_option
@pass_project
def query(
    project: Project,
    words: tuple[str, ...],
    embeddings: bool | None,
    model: str | None,
    everything: bool,
    as_json: bool,
) -> None:
    """Answer a question, such as "where does lifetime value come from?"."""
    question, how = " ".join(words), chosen_model(embeddings, model)
    reply = project.query(question, limit=MAX_OTHERS, embeddings=how)
    if as_json:
        emit_json(reply.to_dict())
        return
    if reply.matches:
        _show_lineage(reply, everything)
        heading("Matches, of which the first was taken")
    _show_matches(reply, question, indent=2 * bool(reply.matches))


def _show_matches(found: Search, text: str, indent: int = 0) -> None:
    if not found.matches:
        say(f"Nothing matches '{text}'.")
    columns([(each.name, each.kind, one_line(each.description)) for each in found.matches], indent)
    for note in found.notes:
        click.echo(f"Note: {note}", err=True)


def _show_lineage(reply: Reply, everything: bool) -> None:
    """Print what the command that the question stands for would."""
    from . import explain, reach

    invoke = click.get_current_context().invoke
    if reply.term:
        invoke(define, words=(reply.term.name,), everything=everything)
        if reply.route or reply.reach or reply.explanation:
            say()
    if reply.route:
        invoke(reach.path, one=reply.route.source, other=reply.route.target)
    elif reply.reach:
        command = reach.impact if reply.intent == "impact" else reach.trace
        invoke(command, name=reply.subject, everything=everything)
    elif reply.explanation:
        invoke(explain.explain, column=reply.subject, english=True, everything=everything)
