"""`conflicts`: columns of one name or term, compared by their formulas in terms of sources."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from ..errors import KonstructError
from ..explain.composer import Composer
from ..explain.conditions import conditions
from ..explain.pieces import Pieces
from ..explain.trees import text
from ..extraction import canonical
from ..formula import branches_of
from ..store import Store
from .meaning.terms import Term, Terms, formula_parts, members
from .results import Calculation, Conflict
from .words.wording import spelled_out

# These choose the grain of a total, or which totals are kept, and not what goes into one.
_AFTER_COUNTING = ("GROUP BY", "HAVING", "LIMIT", "QUALIFY")
_FILTERS = ("WHERE", "JOIN ON", "PREWHERE", "HAVING", "QUALIFY")

Rows = dict[Term, str]


@dataclass
class Formula:
    column: str
    tree: exp.Expr
    sql: str
    key: tuple[Term, ...]
    # For a total or a window, what decides the rows that it is taken over, each in words.
    rows: Rows


def conflicts(store: Store, name: str | None) -> list[Conflict]:
    asked = [] if name is None else [(one,) for one in _meant(store, name)]
    groups: defaultdict[tuple[str, str], defaultdict[str, list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for shared, own, origin, column in store.ask("namesakes", asked=asked)["namesake"]:
        groups[shared, own][origin].append(column)
    formulas = Formulas(store, [origin for group in groups.values() for origin in group])
    terms = dict(store.rows("SELECT id, name FROM term"))
    found = []
    for (shared, own), group in sorted(groups.items(), key=lambda item: item[0][0] != "term"):
        ways: dict[object, tuple[Formula, list[str]]] = {}
        for origin, columns in group.items():
            formula = formulas.formula(origin)
            key = formula.key, frozenset(formula.rows)
            ways.setdefault(key, (formula, []))[1].extend(columns)
        if len(ways) > 1:
            ordered = sorted(ways.values(), key=lambda way: (-len(way[1]), way[0].column))
            calculations = [formulas.calculation(*way, ordered[0][0]) for way in ordered]
            called = terms[own] if shared == "term" else own
            found.append(Conflict(name=called, shared=shared, calculations=calculations))
    return found


def _meant(store: Store, name: str) -> list[str]:
    """Return the names of columns, and the terms, that `name` can stand for."""
    if not (name := name.strip().lower()):
        raise KonstructError("Name a column or a business term.")
    query = """
        SELECT name FROM "column" WHERE name IN ?
        UNION SELECT id FROM term WHERE id IN ?
        UNION SELECT term FROM term_detail WHERE detail = 'synonym' AND lower(value) IN ?"""
    found = store.values(query, [name], [name.replace("_", " ")], [name])
    return found or [store.names.split(store.resolve(name, "column"))[1]]


class Formulas:
    def __init__(self, store: Store, columns: list[str]) -> None:
        self.store = store
        self.pieces = Pieces(store, columns, deep=columns)
        self.terms = Terms()
        self._rows: dict[str, Rows] = {}
        self._totals: dict[str, Rows] = {}

    @cached_property
    def _everything(self) -> Pieces:
        """The pieces that the conditions of any relation may need."""
        deciding = self.store.values("SELECT DISTINCT source FROM influence")
        relations = self.store.values("SELECT relation FROM coverage")
        return Pieces(self.store, [*relations, *deciding, *self.pieces.focused], deep=deciding)

    def term(self, node: exp.Expr, dialect: str) -> Term:
        def made(found: canonical.Form) -> Term:
            if not isinstance(found, tuple):
                return self.terms.make(f"constant {found}")
            name, is_unordered, parts = found
            return self.terms.operation(
                name, list(map(made, parts)), is_unordered or name.endswith("this='union'")
            )

        return made(canonical.form_of(node, dialect))

    def formula(self, column: str) -> Formula:
        composer = Composer(self.pieces, column, [column], deep=True)
        tree, dialect = composer.formula(), self.pieces.dialect_of(column)
        parts = composer.parts()
        key = tuple(self.term(node, dialect) for node in (tree, *(part for _, part in parts)))
        rows = self._taken_over(column) if any(map(_is_total, key)) else {}
        return Formula(column, tree, spelled_out(tree, parts, dialect), key, rows)

    def _taken_over(self, column: str) -> Rows:
        """Return what decides the rows of each total on the way to `column`."""
        if column not in self._totals:
            found = self._totals.setdefault(column, {})
            if self.pieces.writers[column]:
                own = Composer(self.pieces, column, [column], deep=False).formula()
                if _is_total(self.term(own, self.pieces.dialect_of(column))):
                    found |= self._deciding(column, _AFTER_COUNTING)
            for source in self.pieces.comes_from[column]:
                found |= self._taken_over(source)
        return self._totals[column]

    def _deciding(self, node: str, but: tuple[str, ...] = ()) -> Rows:
        if node in self._rows:
            return self._rows[node]
        found = self._rows.setdefault(node, {})
        pieces, terms = self._everything, self.terms
        if not pieces.roots[node]:
            found[terms.make(f"source {node}")] = f"FROM {self.store.short(node)}"
            return found
        dialect = pieces.dialect_of(node)
        composer = Composer(pieces, node, [clause for clause, _ in pieces.labels[node]], deep=True)
        for shown in conditions(composer):
            keyword, parts = shown.condition.keyword, shown.condition.parts
            if keyword in but or "in a subquery" in shown.label:
                continue
            if keyword in _FILTERS:
                for test in parts[0].flatten() if isinstance(parts[0], exp.And) else parts:
                    found |= dict.fromkeys(
                        members(self.term(test, dialect), "and"), f"{keyword} {text(test, dialect)}"
                    )
            else:
                whole = terms.bag((self.term(part, dialect) for part in parts), keyword)
                found[whole] = f"{keyword} {shown.sql}"
        for scope, _, _ in composer.ways():
            for entry in pieces.scopes[scope].entries:
                if entry.read not in pieces.scopes and entry.id in pieces.followed[node]:
                    found |= self._deciding(entry.read)
        return found

    def calculation(self, formula: Formula, columns: list[str], first: Formula) -> Calculation:
        writer = self.pieces.writers[formula.column][0]
        differences = []
        if formula.key != first.key:
            dialect = self.pieces.dialect_of(formula.column)
            pairs = self._differing(formula.tree, first.tree, dialect)
            differences = [
                f"{text(own, dialect)} in place of {text(other, dialect)}" for own, other in pairs
            ]
        if formula.rows and first.rows:
            differences += [
                f"has {said}" for key, said in formula.rows.items() if key not in first.rows
            ]
            differences += [
                f"lacks {said}" for key, said in first.rows.items() if key not in formula.rows
            ]
        if formula is not first and not differences:
            differences = ["a named part of the formula differs"]
        return Calculation(
            columns=sorted(columns, key=lambda column: column != formula.column),
            formula=formula.sql,
            differences=list(dict.fromkeys(differences)),
            file=writer.file,
            line=self.pieces.expressions[writer.projection].line,
        )

    def _differing(
        self, own: exp.Expr, other: exp.Expr, dialect: str
    ) -> Iterator[tuple[exp.Expr, exp.Expr]]:
        """Yield the smallest parts in which two formulas differ."""
        own, other = (
            node.unnest() if isinstance(node, exp.Paren) else node for node in (own, other)
        )
        if self.term(own, dialect) is self.term(other, dialect):
            return
        mine, theirs = list(own.iter_expressions()), list(other.iter_expressions())
        is_whole = isinstance(own, exp.Column | exp.DataType) or branches_of(own)
        if is_whole or not mine or _shape(own) != _shape(other):
            yield own, other
        else:
            for pair in zip(mine, theirs, strict=True):
                yield from self._differing(*pair, dialect)


def _shape(node: exp.Expr) -> tuple[object, ...]:
    plain = {k: v for k, v in node.args.items() if v and not isinstance(v, exp.Expr | list)}
    return node.key, plain, [part.arg_key for part in node.iter_expressions()]


def _is_total(term: Term) -> bool:
    return any(part.kind in ("aggregate", "over") for part in formula_parts(term))
