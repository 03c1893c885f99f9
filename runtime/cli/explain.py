"""`konstruct explain`."""

from collections.abc import Callable

import click

from ..project import Project
from ..results import English, Explanation, Part, Step
from .common import (
    all_option,
    brief,
    cut_columns,
    emit_json,
    heading,
    json_option,
    paragraph,
    pass_project,
    say,
    say_more,
    show_gaps,
)

MAX_CONDITIONS = 12
MAX_PARTS = 8
MAX_STEPS = 12
MAX_LISTED = 20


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
        _show_english(explanation.english, everything)


def show_parts(parts: list[Part], indent: int, everything: bool = True) -> None:
    rows = [("where", f"{part.name} = {part.formula}") for part in parts]
    cut_columns(rows, MAX_PARTS, everything, indent)


def _show(explanation: Explanation, short: Callable[[str], str], everything: bool) -> None:
    kind = f" ({explanation.type})" if explanation.type else ""
    say(f"Formula of {short(explanation.column)}{kind}", bold=True)
    say()
    paragraph(f"= {brief(explanation.formula, everything)}")
    if not explanation.steps:
        say("\nNo query that could be read calculates it, so it counts as a source.")
        return
    heading("In terms of sources")
    paragraph(f"= {brief(explanation.composed, everything)}")
    show_parts(explanation.parts, 4, everything)
    heading("Sources", len(explanation.sources))
    cut_columns([(short(source),) for source in explanation.sources], MAX_LISTED, everything)
    heading("Step by step", len(explanation.steps))
    steps = explanation.steps if everything else explanation.steps[:MAX_STEPS]
    for step in steps:
        formula = brief(step.formula, everything)
        paragraph(f"{short(step.column)} = {formula}{'  verified' * bool(step.verified)}")
        conditions = [(condition.label, condition.sql) for condition in step.conditions]
        cut_columns(conditions, MAX_CONDITIONS, everything, indent=6)
        show_parts(step.parts, 6, everything)
    say_more(len(explanation.steps) - len(steps), what="more steps")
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


def _show_english(english: English, everything: bool) -> None:
    shown = []

    def tell(wordings: list[str], limit: int, indent: int, mark: str = "") -> None:
        kept = wordings if everything else wordings[:limit]
        for wording in kept:
            shown.append(brief(wording, everything))
            paragraph(mark + shown[-1], indent)
        say_more(len(wordings) - len(kept), indent)

    heading("In plain English")
    tell([english.sentence, *english.parts], 1 + MAX_PARTS, 2)
    relations = list(english.conditions)[: None if everything else MAX_STEPS]
    for relation in relations:
        say(f"\n  In {relation}")
        tell(english.conditions[relation], MAX_CONDITIONS, 4, "- ")
    say_more(len(english.conditions) - len(relations), what="more relations with conditions")
    for label, wordings in (("grain", [english.grain]), ("required", english.required_filters)):
        for wording in filter(None, wordings):
            say()
            tell([wording], 1, 2, f"{label}  ")
    # What the shown sentences use comes first.
    text = " ".join(shown)
    if english.names:
        heading("Names", len(english.names))
        rows = list(english.names.items())
        if len(rows) > MAX_LISTED:
            rows.sort(key=lambda row: text.find(row[0]) % (len(text) + 1))
        cut_columns(rows, MAX_LISTED, everything)
    if english.verbatim:
        heading("Quoted as SQL", len(english.verbatim))
        cut_columns([(sql,) for sql in english.verbatim], MAX_PARTS, everything)
