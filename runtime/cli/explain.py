"""`konstruct explain`."""

from collections.abc import Callable

import click

from ..project import Project
from ..results import English, Explanation, Part, Step
from .common import (
    all_option,
    brief,
    counted,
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
# In characters: conditions that are printed again, and a choice that stays on one line.
MAX_REPEATED = 200
MAX_CHOICE = 300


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
    first_with: dict[tuple[tuple[str, str], ...], str] = {}
    for step in steps:
        formula = brief(step.formula, everything)
        paragraph(f"{short(step.column)} = {formula}{'  verified' * bool(step.verified)}")
        conditions = [(condition.label, condition.sql) for condition in step.conditions]
        first = first_with.setdefault(tuple(conditions), step.column)
        if first != step.column and sum(len(sql) for _, sql in conditions) > MAX_REPEATED:
            paragraph(f"the conditions of {short(first)}", 6, dim=True)
        else:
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
    from ..english.layout import alternatives, without_outer_joins

    shown: list[str] = []

    def tell(wordings: list[str], limit: int, indent: int, mark: str = "") -> None:
        kept = wordings if everything else wordings[:limit]
        for wording in kept:
            lines = alternatives(mark + wording, MAX_CHOICE)
            for depth, line in lines if everything else lines[:MAX_LISTED]:
                shown.append(brief(line, everything))
                paragraph(shown[-1], indent + 4 * depth)
            say_more(0 if everything else len(lines) - MAX_LISTED, indent + 4, "more alternatives")
        say_more(len(wordings) - len(kept), indent)

    heading("In plain English")
    tell([english.sentence], 1, 2)
    if english.parts:
        say("\n  Where")
        tell(english.parts, MAX_STEPS, 4, "- ")
    relations = list(english.conditions)[: None if everything else MAX_STEPS]
    # Among many conditions, a reader needs first those that leave rows out.
    is_crowded = not everything and sum(map(len, english.conditions.values())) > MAX_LISTED
    for relation in relations:
        say(f"\n  In {relation}")
        wordings = english.conditions[relation]
        kept, joins = without_outer_joins(wordings) if is_crowded else (wordings, 0)
        tell(kept, MAX_CONDITIONS, 4, "- ")
        if joins:
            say(f"    - {counted(joins, 'outer join')}; --all says on what", dim=True)
    say_more(len(english.conditions) - len(relations), what="more relations with conditions")
    for label, notes in (("grain", [english.grain]), ("required", english.required_filters)):
        for wording in filter(None, notes):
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
