"""`konstruct ontology`."""

from collections.abc import Callable, Sequence

import click

from ..project import Project
from ..terms.results import Entity, Measure, Relationship
from .common import (
    all_option,
    columns,
    cut_columns,
    emit_json,
    heading,
    json_option,
    paragraph,
    pass_project,
    say,
    show_gaps,
)
from .define import one_line

MAX_ROWS = 30
MAX_LISTED = 3
_BY_CONVENTION = "Names come from keys and tables, unless a term of kind entity gives one."
Short = Callable[[str], str]


@click.command()
@click.argument("words", metavar="[ENTITY]", nargs=-1)
@all_option
@json_option
@pass_project
def ontology(project: Project, words: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show the entities, relationships and measures, or those of one entity."""
    entity = " ".join(words) or None
    if as_json:
        emit_json(project.ontology(entity).to_dict())
        return
    found = project._ontology(entity, slice(None if everything else MAX_ROWS))
    short = project._names.short
    _entities(found.entities, short, everything, is_detailed=bool(entity))
    _relationships(found.relationships, short, everything)
    _measures(found.measures, short, everything)
    show_gaps("Gaps, which may hide more", found.gaps, everything)


def _listed(names: Sequence[str], everything: bool) -> str:
    shown = names if everything else names[:MAX_LISTED]
    return ", ".join(shown) + f" and {len(names) - len(shown):,} more" * (len(shown) < len(names))


def _entities(entities: list[Entity], short: Short, everything: bool, is_detailed: bool) -> None:
    say(f"Entities ({len(entities):,})", bold=True)
    if not entities:
        say("  No key column was found. A unique test, or a term of kind entity, declares one.")
    if not is_detailed:
        # Where the list is cut, those that the project uses most come first.
        if len(entities) > MAX_ROWS and not everything:
            entities = sorted(entities, key=lambda each: -len(each.keys + each.references))
        rows = [(e.name, e.status, _listed([*map(short, e.keys)], everything)) for e in entities]
        cut_columns(rows, MAX_ROWS, everything)
        if entities:
            paragraph(_BY_CONVENTION, dim=True)
        return
    for entity in entities:
        columns([(entity.name, entity.status, one_line(entity.definition, True))])
        roles = [("key", entity.keys), ("reference", entity.references)]
        listed = [(role, short(column)) for role, names in roles for column in names]
        cut_columns(listed, MAX_ROWS, everything, indent=6)


def _relationships(relationships: list[Relationship], short: Short, everything: bool) -> None:
    heading("Relationships", len(relationships))
    shown = relationships if everything else relationships[:MAX_ROWS]
    for each in shown:
        cardinality = each.cardinality.replace("_", " ")
        say(
            f"  {each.child} → {each.parent}  {cardinality}, by {short(each.column)}  {each.status}"
        )
        evidence = [
            (
                e.kind.replace("_", " "),
                f"{short(e.source)} → {short(e.target)}",
                f"{e.file}:{e.line}",
            )
            for e in each.evidence
        ]
        cut_columns(evidence, MAX_LISTED, everything, indent=6)
    if len(shown) < len(relationships):
        say(f"  and {len(relationships) - len(shown):,} more; --all lists them", dim=True)


def _measures(measures: list[Measure], short: Short, everything: bool) -> None:
    heading("Measures", len(measures))
    shown = measures if everything else measures[:MAX_ROWS]
    for each in shown:
        column = short(each.column) if each.column else ""
        is_named = not column.endswith(f".{each.name}")
        title = f"{each.name} ({column})" if column and is_named else column or each.name
        say(f"  {title}{f'  per {each.entity}' if each.entity else ''}  {each.status}")
        say(f"      = {one_line(each.formula, everything)}")
    if len(shown) < len(measures):
        say(f"  and {len(measures) - len(shown):,} more; --all lists them", dim=True)
