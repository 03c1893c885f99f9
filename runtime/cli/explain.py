"""`konstruct explain`."""

from collections.abc import Callable

import click

from ..project import Project
from ..results import English, Explanation, Part, Step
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

MAX_CONDITIONS = 40


@click.command()
@click.argument("column")
@click.option("--english", is_flag=True, help="Also word the formula in plain English.")
@all_option
@json_option
@pass_project
def explain(project: Project, column: str, english: bool, everything: bool, as_json: bool) -> None:
    """Show how a column is calculated."""
    explanation = project.explain(column, english=english)
    if as_json:
        emit_json(explanation.to_dict())
        return
    _show(explanation, project._names.short, everything)
    show_gaps("Gaps, where the formula may stop short", explanation.gaps, everything)
    if explanation.english:
        _show_english(explanation.english)


def show_parts(parts: list[Part], indent: int) -> None:
    columns([("where", f"{part.name} = {part.formula}") for part in parts], indent)


def _show(explanation: Explanation, short: Callable[[str], str], everything: bool) -> None:
    kind = f" ({explanation.type})" if explanation.type else ""
    say(f"Formula of {short(explanation.column)}{kind}", bold=True)
    say(f"\n  = {explanation.formula}")
    if not explanation.steps:
        say("\nNo query that could be read calculates it, so it counts as a source.")
        return
    heading("In terms of sources")
    say(f"  = {explanation.composed}")
    show_parts(explanation.parts, 4)
    heading("Sources", len(explanation.sources))
    columns([(short(source),) for source in explanation.sources])
    heading("Step by step", len(explanation.steps))
    for step in explanation.steps:
        say(f"  {short(step.column)} = {step.formula}{'  verified' * bool(step.verified)}")
        conditions = [(condition.label, condition.sql) for condition in step.conditions]
        cut_columns(conditions, MAX_CONDITIONS, everything, indent=6)
        show_parts(step.parts, 6)
    _show_data(explanation.steps, short)


def _show_data(steps: list[Step], short: Callable[[str], str]) -> None:
    real, synthetic = (
        [short(step.column) for step in steps if step.verified == data]
        for data in ("real", "synthetic")
    )
    if real and synthetic:
        say(f"\n  Tested on real data, but on synthetic data for {', '.join(synthetic)}.", dim=True)
    elif real or synthetic:
        say(f"\n  Tested on {'real' if real else 'synthetic'} data.", dim=True)


def _show_english(english: English) -> None:
    heading("In plain English")
    for sentence in (english.sentence, *english.parts):
        say(f"  {sentence}")
    for relation, wordings in english.conditions.items():
        say(f"\n  In {relation}")
        for wording in wordings:
            say(f"    - {wording}")
    if english.grain:
        say(f"\n  grain  {english.grain}")
    for wording in english.required_filters:
        say(f"\n  required  {wording}")
    if english.names:
        heading("Names", len(english.names))
        columns(list(english.names.items()))
    if english.verbatim:
        heading("Quoted as SQL", len(english.verbatim))
        columns([(sql,) for sql in english.verbatim])
