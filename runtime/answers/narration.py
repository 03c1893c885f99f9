"""`explain --english`: chooses what to word, and adds what terms and keys say."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, cached_property

from sqlglot import exp

from ..english import word
from ..explain.composer import Composer, NamedParts
from ..explain.conditions import Shown, conditions
from ..explain.grain import keys
from ..explain.local import Local
from ..explain.pieces import Pieces
from ..formula import Condition, Leaf, leaf_of
from ..results import English, Key
from ..store import Store
from ..terms import glossary
from ..terms.results import Term

# In characters. A longer sentence, or a condition with longer SQL, is told in stages.
LONGEST = 300
_OCCASIONS = {
    "create": "only when the table is built in full",
    "insert": "only when rows are added to the table",
    "update": "only when rows are updated",
    "merge": "only when rows are merged into the table",
}
_SOME_STATEMENTS = "only in some of the statements that fill the table"


class Narrator:
    """Words the explanations of `nodes`."""

    def __init__(self, store: Store, pieces: Pieces, nodes: list[str]) -> None:
        self._store = store
        self._pieces = pieces
        self._nodes = nodes
        self._columns_of = cache(self._stored_columns)
        self._staged: dict[object, tuple[list[Shown], NamedParts]] = {}

    def told(
        self, column: str, composed: exp.Expr, parts: NamedParts, steps: dict[str, Local]
    ) -> English:
        dialect = self._pieces.dialect_of(column)
        if parts or len(word("", composed, dialect, []).sentence) > LONGEST:
            composer = Composer(self._pieces, column, [column], deep=True, in_stages=True)
            composed = _without_idle_routes(composer.formula())
            parts = [(leaf, _without_idle_routes(tree)) for leaf, tree in composer.parts()]
        clauses, definitions = self._conditions(steps)
        subject, required = self._subject(column), self._required(column)
        wording = word(
            subject, composed, dialect, clauses, parts, self._columns_of, required, definitions
        )
        return English(
            sentence=wording.sentence,
            parts=wording.parts,
            conditions=dict(wording.conditions),
            required_filters=wording.required,
            grain=self._grain(column),
            names=wording.names,
            verbatim=wording.verbatim,
        )

    @cached_property
    def keys(self) -> dict[str, list[Key]]:
        names, focused = self._store.names, self._pieces.focused
        return keys(self._store, {names.split(n)[0] if n in focused else n for n in self._nodes})

    def _conditions(
        self, steps: dict[str, Local]
    ) -> tuple[list[tuple[str, list[Condition]]], dict[str, NamedParts]]:
        """Return the conditions of each relation, and the values that they name."""
        clauses: dict[str, dict[tuple[str, str], Condition]] = defaultdict(dict)
        named: dict[str, dict[Leaf, exp.Expr]] = defaultdict(dict)
        for step, local in steps.items():
            relation = self._store.short(self._store.names.split(step)[0])
            is_long = local.parts or any(len(c.sql) > LONGEST for c in local.shown)
            shown, parts = self._in_stages(step) if is_long else (local.shown, [])
            for each in shown:
                clauses[relation][each.label, each.sql] = self._with_occasion(step, each)
            named[relation].update(parts)
        listed = [(name, [found[key] for key in sorted(found)]) for name, found in clauses.items()]
        return listed, {relation: list(parts.items()) for relation, parts in named.items()}

    def _with_occasion(self, step: str, shown: Shown) -> Condition:
        """Say when a condition applies, if only some of the statements that fill `step` have it."""
        pieces = self._pieces
        actions = {pieces.expressions[w.projection].scope: w.action for w in pieces.writers[step]}
        own = {action for root, action in actions.items() if root in shown.roots}
        others = {action for root, action in actions.items() if root not in shown.roots}
        if not (own and others):
            return shown.condition
        is_distinct = len(own) == 1 and own.isdisjoint(others)
        occasion = _OCCASIONS.get(own.pop() if is_distinct else "", _SOME_STATEMENTS)
        return replace(shown.condition, notes=(*shown.condition.notes, occasion))

    def _in_stages(self, step: str) -> tuple[list[Shown], NamedParts]:
        pieces = self._pieces
        if (bearing := pieces.bearing(step)) not in self._staged:
            clauses = [clause for clause, _ in pieces.labels[step]]
            composer = Composer(pieces, step, clauses, deep=False, in_stages=True)
            self._staged[bearing] = conditions(composer), composer.parts()
        return self._staged[bearing]

    def _subject(self, column: str) -> str:
        name = self._store.short(column)
        for term in self._terms.get(column, ()):
            if term.kind == "measure" and term.status == "approved":
                return f"{term.name} ({name})"
        return name

    def _stored_columns(self, relation: str) -> list[str]:
        query = 'SELECT name FROM "column" WHERE relation IN ?'
        return self._store.values(query, self._store.names.relations(relation))

    @cached_property
    def _terms(self) -> dict[str, list[Term]]:
        """By column, approved terms first."""
        found: dict[str, list[Term]] = {}
        terms = glossary.terms(self._store).values()
        for term in sorted(terms, key=lambda each: each.status != "approved"):
            for column in term.columns:
                found.setdefault(column, []).append(term)
        return found

    def _required(self, column: str) -> list[tuple[str, exp.Expr]]:
        if not any(term.required_filters for term in self._terms.get(column, ())):
            return []
        from ..terms.filters import required_filters

        store, pieces = self._store, self._pieces

        def leaf(id: str) -> exp.Expr:
            relation, name = store.names.split(id)
            return Leaf(store.short(relation), name, type=pieces.types.get(id, "")).node()

        found = required_filters(store, pieces.dialect_of, column)
        return [(each.term, each.filled(leaf)) for each in found]

    def _grain(self, column: str) -> str | None:
        for term in self._terms.get(column, ()):
            if term.grain:
                return f"one row per {term.grain}, by the term {term.name}"
        if not (found := self.keys.get(self._store.names.split(column)[0])):
            return None
        key = found[0]
        bound = self._terms.get(key.columns[0], ()) if len(key.columns) == 1 else ()
        entity = next((term.name for term in bound if term.kind == "entity"), None)
        reason = key.sentence.partition(": ")[2]
        return f"one row per {glossary.key(entity)}: {reason}" if entity else key.sentence


def _without_idle_routes(tree: exp.Expr) -> exp.Expr:
    """Where `tree` reaches a relation in one way only, leave out the models that it passes once."""
    holder = exp.Paren(this=tree)
    leaves = [(node, leaf) for node in holder.find_all(exp.Column) if (leaf := leaf_of(node))]
    routes = defaultdict(set)
    for _, leaf in leaves:
        routes[leaf.relation].add(leaf.through)
    for node, leaf in leaves:
        if leaf.through and len(routes[leaf.relation]) == 1 and not node.find_ancestor(exp.Select):
            numbered = tuple((model, number) for model, number in leaf.through if number)
            node.meta["leaf"] = replace(leaf, through=numbered)
    return tree.pop()
