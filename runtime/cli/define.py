"""`konstruct define`."""

from collections.abc import Callable

import click

from ..project import Project
from ..terms.results import Term
from .common import (
    all_option,
    columns,
    cut_columns,
    emit_json,
    heading,
    json_option,
    pass_project,
    say,
    show_gaps,
)

MAX_ROWS = 40
MAX_WIDTH = 100


@click.command()
@click.argument("words", metavar="[TERM]", nargs=-1)
@all_option
@json_option
@pass_project
def define(project: Project, words: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show a business term, or list them all."""
    if words:
        term = project.define(" ".join(words))
        if as_json:
            emit_json(term.to_dict())
        else:
            _show(term, project._names.short, everything)
    elif as_json:
        emit_json([term.to_dict() for term in project.terms()])
    else:
        _list(project.terms(), everything)


def one_line(text: str | None, everything: bool = False) -> str:
    line = " ".join((text or "").split())
    return line if everything or len(line) <= MAX_WIDTH else f"{line[: MAX_WIDTH - 1]}…"


def _list(terms: list[Term], everything: bool) -> None:
    if not terms:
        say("No term is defined: there is no definitions.yml, and no dbt semantic model.")
        return
    say(f"Terms ({len(terms):,})", bold=True)
    rows = [(t.name, t.kind, t.status or "", one_line(t.definition, everything)) for t in terms]
    cut_columns(rows, MAX_ROWS, everything)
    show_gaps("Warnings", [gap for term in terms for gap in term.gaps], everything)


def _show(term: Term, short: Callable[[str], str], everything: bool) -> None:
    say(f"{term.name} ({term.kind})", bold=True)
    if term.definition:
        say()
        columns([(line,) for line in term.definition.splitlines()])
    date = f" on {term.approved_on}" if term.status == "approved" and term.approved_on else ""
    facts = [
        ("synonyms", ", ".join(term.synonyms)),
        ("status", f"{term.status or ''}{date}"),
        ("approved", "" if date else term.approved_on),
        ("owner", term.owner),
        ("grain", term.grain and f"one row per {term.grain}"),
        *(("requires", one_line(sql, True)) for sql in term.required_filters),
        ("sensitivity", ", ".join(term.sensitivity)),
        ("formula", term.formula),
        ("reads", ", ".join(map(short, term.inputs))),
        ("uses", ", ".join(term.uses)),
        ("defined at", f"{term.file}:{term.line}"),
    ]
    say()
    columns([(label, value) for label, value in facts if value])
    if term.columns:
        heading("Columns", len(term.columns))
        rows = [
            (
                short(column),
                "" if formula == short(column) else f"= {one_line(formula, everything)}",
            )
            for column, formula in term.formulas.items()
        ]
        cut_columns(rows, MAX_ROWS, everything)
    show_gaps("Gaps", term.gaps, everything)
