"""All that a relation's statements say of its rows and of each column."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from .algebra import Query, Translation
from .terms import Term, Terms, formula_parts

# Past this many scopes with every CTE written out, each CTE is taken as a whole.
MAX_SCOPES = 2000


@dataclass
class Definition:
    rows: Term
    columns: dict[str, Term]
    work: Translation

    def passed_on(self, name: str) -> Term | None:
        """Return what the column `name` would be, if an unexpanded star passed it on."""
        star = self.columns.get("*")
        if star is None or any(f"EXCEPT ({name})" in part.name for part in formula_parts(star)):
            return None
        return _renamed(self.work.terms, star, name, {})


def define(work: Translation, relation: str) -> Definition:
    statements, terms = work.statements, work.terms
    writing = statements.writing[relation]
    is_created = any(statement.action == "create" for statement in writing)
    by_file: defaultdict[str, list[tuple[str, Term]]] = defaultdict(list)
    values: defaultdict[str, list[Term]] = defaultdict(list)
    for statement in writing:
        name = " ".join(["statement", statement.action, *statements.marks(statement.id, "rows")])
        if (root := statements.roots.get(statement.id)) is None:
            if name != "statement create" and not (is_created and statement.action == "drop"):
                by_file[statement.file].append((name, terms.make(name)))
            continue
        query = Query(work, statements.scopes[root])
        rows = terms.make(name, query.rows)
        by_file[statement.file].append((name, rows))
        assigned = defaultdict(list)
        for column, projection in statements.assigned[root]:
            assigned[column].append(query.value(projection))
        for column, found in assigned.items():
            value = found[0] if len(found) == 1 else terms.make("each", *found)
            values[column].append(terms.make("branch", value, over=rows))
    scripts = [terms.make("script", *_steps(terms, steps)) for steps in by_file.values()]
    columns = {name: terms.bag(found, "either") for name, found in values.items()}
    return Definition(terms.bag(scripts), columns, work)


def _steps(terms: Terms, steps: list[tuple[str, Term]]) -> list[Term]:
    """Keep a script's order, but for INSERTs that follow one another."""
    found: list[Term] = []
    for name, run in groupby(steps, key=lambda step: step[0]):
        rows = [term for _, term in run]
        found += [terms.bag(rows)] if name == "statement insert" else rows
    return found


def _renamed(terms: Terms, term: Term, name: str, done: dict[Term, Term]) -> Term:
    if term not in done:
        parts = [_renamed(terms, part, name, done) for part in term.arguments]
        if term.source is not None:
            done[term] = term
        elif term.kind == "without":
            done[term] = parts[0]
        else:
            own = f"column {name}" if term.name == "column *" else term.name
            done[term] = terms.make(own, *parts, is_unordered=term.is_unordered, over=term.over)
    return done[term]
