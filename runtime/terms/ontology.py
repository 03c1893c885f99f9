"""`ontology`: what rules/ontology/ derives, as results."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from ..answers.listing import gaps
from ..datalog.engines.tables import load_scratch, sorted_rows
from ..datalog.evaluation import evaluate
from ..datalog.language.strata import needed_for
from ..datalog.library import library_with_places
from ..errors import KonstructError
from ..store import Store
from .formulas import composed
from .glossary import key, terms
from .results import Entity, Evidence, Measure, Ontology, Relationship, Term

_SHOWN = (
    *("entity", "entity_key", "entity_column"),
    *("relationship", "relationship_evidence", "measure"),
)


def derived(store: Store, relations: Sequence[str]) -> dict[str, list[Any]]:
    """Return the sorted rows of relations that the library derives on demand."""
    program = needed_for(library_with_places(), relations)
    with store.connection.cursor() as cursor:
        supplied = {
            name: load_scratch(cursor, each, store.supplied(name))
            for name, each in program.relations.items()
            if "supplied" in each.tags
        }
        tables = evaluate(cursor, program, {}, relations, "duckdb", derived=supplied)
        return {n: sorted_rows(cursor, program.relations[n], tables[n]) for n in relations}


def ontology(store: Store, entity: str | None, formulas_for: slice = slice(None)) -> Ontology:
    """Return all of it, or what touches one `entity`. A measure past the slice has no formula."""
    rows, known = derived(store, _SHOWN), terms(store)
    entities = _entities(rows, known)
    relationships = _relationships(rows)
    held = {relation: id for id, relation, _ in reversed(rows["entity_key"])}
    measures = [
        (name, column, held.get(store.names.split(column)[0]), status)
        for column, name, status in rows["measure"]
    ]
    for term in known.values():
        if term.kind == "measure" and term.formula and not term.columns:
            about = {held.get(store.names.split(column)[0]) for column in term.inputs}
            measures.append((term.name, None, about.pop() if len(about) == 1 else None, "declared"))
    if entity is not None:
        chosen = _find(entity, [each.name for each in entities], known)
        entities = [each for each in entities if each.name in chosen]
        relationships = [each for each in relationships if chosen & {each.child, each.parent}]
        measures = [each for each in measures if each[2] in chosen]
    measures.sort(key=lambda each: (each[3] == "inferred", each[1] is None, each[1] or each[0]))
    formulas = composed(store, filter(None, (each[1] for each in measures[formulas_for])))
    return Ontology(
        entities=entities,
        relationships=relationships,
        measures=[
            Measure(
                name=name,
                column=column,
                entity=about,
                status=status,
                formula=formulas.get(column, "") if column else known[key(name)].formula or "",
            )
            for name, column, about, status in measures
        ],
        gaps=gaps(store),
    )


def _entities(rows: dict[str, list[Any]], known: dict[str, Term]) -> list[Entity]:
    keys, columns = defaultdict(list), defaultdict(list)
    for id, _, column in rows["entity_key"]:
        keys[id].append(column)
    for id, column in rows["entity_column"]:
        columns[id].append(column)
    definitions = {id: term.definition for id, term in known.items() if term.kind == "entity"}
    return [
        Entity(
            name=id,
            status=status,
            definition=definitions.get(id),
            keys=keys[id],
            references=sorted({*columns[id]} - {*keys[id]}),
        )
        for id, status in rows["entity"]
    ]


def _relationships(rows: dict[str, list[Any]]) -> list[Relationship]:
    evidence = defaultdict(list)
    for child, parent, column, kind, source, target, file, line in rows["relationship_evidence"]:
        evidence[child, parent, column].append(
            Evidence(kind=kind, source=source, target=target, file=file, line=line)
        )
    return [
        Relationship(
            child=child,
            parent=parent,
            column=column,
            cardinality=cardinality,
            status=status,
            evidence=sorted(evidence[child, parent, column], key=lambda e: e.kind == "join"),
        )
        for child, parent, column, cardinality, status in rows["relationship"]
    ]


def _find(written: str, names: list[str], known: dict[str, Term]) -> set[str]:
    """Return the entities that a name means: several, if they have it in common."""
    name = key(written)
    meant = {id for id, term in known.items() if name in map(key, term.synonyms)}
    for spellings in ({name}, meant, {name.removesuffix("s")}):
        if found := {e for e in names if spellings & {key(e), e.partition(" (")[0]}}:
            return found
    near = " or ".join(f"'{each}'" for each in get_close_matches(name, names))
    hint = f"Did you mean {near}?" if near else "`konstruct ontology` lists the entities."
    raise KonstructError(f"There is no entity called '{written}'. {hint}")
