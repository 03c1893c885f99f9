"""`explain`."""

from dataclasses import dataclass, replace
from functools import cache, partial

from sqlglot import exp

from .. import formula
from ..explain.column_types import Types
from ..explain.composer import Composer
from ..explain.conditions import Shown, conditions
from ..explain.grain import keys
from ..explain.pieces import Pieces
from ..explain.trees import text
from ..results import Condition, English, Explanation, Part, Step
from ..store import Store
from ..terms import glossary
from ..terms.results import Term
from .listing import gaps

NamedParts = list[tuple[formula.Leaf, exp.Expr]]


@dataclass(frozen=True)
class Local:
    """A column or relation in terms of its own query's inputs."""

    formula: str
    conditions: list[Shown]
    parts: list[Part]


def local(pieces: Pieces, subject: str, with_conditions: bool = True) -> Local:
    clauses = [clause for clause, _ in pieces.labels[subject] if with_conditions]
    composer = Composer(pieces, subject, [subject, *clauses], deep=False)
    dialect = pieces.dialect_of(subject)
    own = text(composer.formula(), dialect) if subject in pieces.focused else ""
    shown = conditions(composer) if with_conditions else []
    return Local(own, shown, _printed(composer.parts(), dialect))


def listed(shown: list[Shown]) -> list[Condition]:
    return [Condition(label=condition.label, sql=condition.sql) for condition in shown]


class Shared:
    """What the explanations of `columns` have in common, each part worked out once."""

    def __init__(self, store: Store, columns: list[str]) -> None:
        self.pieces = Pieces(store, columns, deep=columns)
        self.types = Types(self.pieces)
        self.local = cache(partial(local, self.pieces))
        self.keys = cache(partial(keys, store))
        self.columns_of = cache(partial(_columns_of, store))
        self.terms = cache(partial(_terms_by_column, store))


def explain(store: Store, column: str, english: bool, shared: Shared | None = None) -> Explanation:
    shared = shared or Shared(store, [column])
    pieces = shared.pieces
    dialect = pieces.dialect_of(column)
    upstream = _nearest_first(pieces, column)
    steps = {step: shared.local(step) for step in upstream if pieces.writers[step]}
    composer = Composer(pieces, column, [column], deep=True)
    composed = composer.formula()
    parts = composer.parts()
    explanation = Explanation(
        column=column,
        type=shared.types.name(column),
        formula=steps[column].formula if steps else text(composed, dialect),
        composed=text(composed, dialect),
        parts=_printed(parts, dialect),
        sources=sorted(source for source in upstream if pieces.is_source(source)),
        steps=[_step(pieces, step, found) for step, found in steps.items()],
        gaps=gaps(store, [store.names.split(step)[0] for step in upstream]),
    )
    if not english:
        return explanation
    wording = _english(store, shared, column, composed, dialect, steps, parts)
    return replace(explanation, english=wording)


def _nearest_first(pieces: Pieces, column: str) -> list[str]:
    order, seen = [column], {column}
    for target in order:
        order += [source for source in pieces.comes_from[target] if source not in seen]
        seen.update(pieces.comes_from[target])
    return order


def _step(pieces: Pieces, column: str, found: Local) -> Step:
    writer = pieces.writers[column][0]
    expression = pieces.expressions[writer.projection]
    # The line where the value is worked out, not those that pass it on.
    while not expression.template and len(reads := pieces.reads(expression.id)) == 1:
        if reads[0] not in pieces.expressions:
            break
        expression = pieces.expressions[reads[0]]
    return Step(
        column=column,
        formula=found.formula,
        parts=found.parts,
        conditions=listed(found.conditions),
        file=writer.file,
        line=expression.line,
    )


def _printed(parts: NamedParts, dialect: str) -> list[Part]:
    return [
        Part(name=text(leaf.node(), dialect), formula=text(tree, dialect)) for leaf, tree in parts
    ]


def _english(
    store: Store,
    shared: Shared,
    column: str,
    composed: exp.Expr,
    dialect: str,
    steps: dict[str, Local],
    parts: NamedParts,
) -> English:
    from ..english import word

    by_relation: dict[str, dict[tuple[str, str], formula.Condition]] = {}
    for step, found in steps.items():
        for shown in found.conditions:
            relation = store.short(store.names.split(step)[0])
            by_relation.setdefault(relation, {})[shown.label, shown.sql] = shown.condition
    grouped = [(name, [found[key] for key in sorted(found)]) for name, found in by_relation.items()]
    terms = shared.terms().get(column, [])
    approved = [term for term in terms if term.kind == "measure" and term.status == "approved"]
    subject = f"{approved[0].name} ({store.short(column)})" if approved else store.short(column)
    has_filters = any(term.required_filters for term in terms)
    required = _required(store, shared.pieces, column) if has_filters else []
    wording = word(subject, composed, dialect, grouped, parts, shared.columns_of, required)
    return English(
        sentence=wording.sentence,
        parts=wording.parts,
        conditions=dict(wording.conditions),
        required_filters=wording.required,
        grain=_grain(store, shared, column),
        names=wording.names,
        verbatim=wording.verbatim,
    )


def _columns_of(store: Store, relation: str) -> list[str]:
    return store.values(
        'SELECT name FROM "column" WHERE relation IN ?', store.names.relations(relation)
    )


def _terms_by_column(store: Store) -> dict[str, list[Term]]:
    """Approved terms come first."""
    found: dict[str, list[Term]] = {}
    for term in sorted(glossary.terms(store).values(), key=lambda t: t.status != "approved"):
        for column in term.columns:
            found.setdefault(column, []).append(term)
    return found


def _required(store: Store, pieces: Pieces, column: str) -> list[tuple[str, exp.Expr]]:
    from ..terms.filters import required_filters

    def leaf(id: str) -> exp.Expr:
        relation, name = store.names.split(id)
        return formula.Leaf(store.short(relation), name, type=pieces.types.get(id, "")).node()

    found = required_filters(store, pieces.dialect_of, column)
    return [(each.term, each.filled(leaf)) for each in found]


def _grain(store: Store, shared: Shared, column: str) -> str | None:
    terms = shared.terms()
    for term in terms.get(column, ()):
        if term.grain:
            return f"one row per {term.grain}, by the term {term.name}"
    if not (found := shared.keys(store.names.split(column)[0])):
        return None
    key = found[0]
    bound = terms.get(key.columns[0], ()) if len(key.columns) == 1 else ()
    entity = next((term.name for term in bound if term.kind == "entity"), None)
    reason = key.sentence.partition(": ")[2]
    return f"one row per {glossary.key(entity)}: {reason}" if entity else key.sentence
