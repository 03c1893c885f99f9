"""Says what each column and condition was, and is now."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from ... import formula
from ...explain.composer import Composer
from ...explain.conditions import Shown, conditions
from ...explain.pieces import Pieces
from ...explain.trees import text
from ..comparing.comparison import Comparison, Outcome
from ..meaning.algebra import has_aggregates
from ..meaning.statements import Statements
from ..results import Change
from ..versions.sides import Side

_SPLIT_AT_AND = ("WHERE", "HAVING", "QUALIFY")
_NUMBERING = re.compile(r'#\d+\b|[`"\[\]]')
_HARMLESS = "Only LEFT JOINs on a unique key differ, and those neither repeat nor drop a row."
_MOVED_TEST = "A test moved between ON and WHERE of an inner join, which keeps the same rows."
_ORDER = "Only the order of the rows differs."
_REARRANGED = "The same clauses apply in another order, or to other readings."
_OTHER_ROWS = "The formula is the same, but is taken at another step or from another branch."


@dataclass(frozen=True)
class Said:
    sql: str | None
    english: str | None = None
    line: int | None = None


class _Voice:
    """Words one side."""

    def __init__(self, side: Side, nodes: list[str], english: bool) -> None:
        self.side = side
        self.english = english
        self._nodes = nodes

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces(self.side.store, self._nodes, deep=[])

    def column(self, relation: str, name: str) -> Said:
        id, pieces = f"{relation}.{name}", self.pieces
        if not pieces.writers[id]:
            if name == "*" or not pieces.writers[f"{relation}.*"]:
                return Said(self.side.columns[relation].get(name) or None)
            star = self.column(relation, "*")
            return Said((star.sql or "").replace(".*", f".{name}"), None, star.line)
        composer = Composer(pieces, id, [id], deep=False)
        tree, dialect = composer.formula(), pieces.dialect_of(id)
        parts = composer.parts()
        sentence = None
        if self.english:
            from ...english import word

            wording = word(self.side.store.short(id), tree, dialect, [], parts)
            sentence = " ".join([wording.sentence, *wording.parts])
        return Said(spelled_out(tree, parts, dialect), sentence, self.line(relation, name))

    def line(self, relation: str, name: str) -> int | None:
        """Return where the column is worked out, or else named, and not where a star has it."""
        pieces = self.pieces
        if not (writer := next(iter(pieces.writers[f"{relation}.{name}"]), None)):
            return None
        chain = [pieces.expressions[writer.projection]]
        while (
            not chain[-1].template
            and len(reads := pieces.reads(chain[-1].id)) == 1
            and reads[0] in pieces.expressions
        ):
            chain.append(pieces.expressions[reads[0]])
        if chain[-1].template:
            return chain[-1].line
        lines = dict(enumerate((self.side.text(writer.file) or "").lower().split("\n"), 1))
        naming = (step for step in reversed(chain) if name in lines.get(step.line, ""))
        return next(naming, chain[0]).line

    def conditions(self, relation: str) -> dict[str, Shown | None]:
        """Return each condition by its wording, and each part that the conditions name.

        A filter gives one condition for each of its tests.
        """
        pieces, found = self.pieces, {}
        dialect, roots = pieces.dialect_of(relation), list(pieces.roots[relation])
        clauses = [clause for clause, _ in pieces.labels[relation]]
        by_root = []
        for root in roots:
            pieces.roots[relation] = [root]
            composer = Composer(pieces, relation, clauses, deep=False)
            tests = [test for whole in conditions(composer) for test in _tests(whole, dialect)]
            by_root.append(
                {f"{test.label} {test.sql}".strip(): test for test in tests}
                | dict.fromkeys(_named(composer.parts(), dialect))
            )
        pieces.roots[relation] = roots
        query = """SELECT scope, action FROM result r JOIN statement s ON s.id = r.statement
            WHERE relation IN ?"""
        is_incremental = len(roots) > 1 and relation in self.side.texts
        actions = dict(self.side.store.rows(query, [relation])) if is_incremental else {}
        for root, own in zip(roots, by_root, strict=True):
            for wording, shown in own.items():
                if is_incremental and not all(wording in other for other in by_root):
                    wording += (
                        f"  -- in {'full' if actions[root] == 'create' else 'incremental'} runs"
                    )
                found[wording] = shown
        return found

    def rows(self, relation: str, lines: list[str], shown: dict[str, Shown | None]) -> Said:
        sentence = None
        if self.english and (own := [s.condition for line in lines if (s := shown.get(line))]):
            from ...english import word

            wording = word("", exp.null(), self.pieces.dialect_of(relation), [(relation, own)])
            sentence = "; ".join(wording.conditions[0][1])
        return Said("\n".join(lines) or None, sentence)


def _named(parts: list[tuple[formula.Leaf, exp.Expr]], dialect: str) -> list[str]:
    return [f"where {text(leaf.node(), dialect)} = {text(part, dialect)}" for leaf, part in parts]


def spelled_out(tree: exp.Expr, parts: list[tuple[formula.Leaf, exp.Expr]], dialect: str) -> str:
    """Return a formula, and under it each part that it names."""
    return "\n".join([text(tree, dialect), *_named(parts, dialect)])


def _tests(whole: Shown, dialect: str) -> list[Shown]:
    condition = whole.condition
    if condition.keyword not in _SPLIT_AT_AND or not isinstance(condition.parts[0], exp.And):
        return [whole]
    return [
        Shown(
            whole.label,
            text(test, dialect),
            formula.Condition(condition.keyword, condition.notes, (test,)),
        )
        for test in condition.parts[0].flatten()
    ]


def _structure(side: Side, statements: Statements, relation: str) -> list[str]:
    """Return what decides the rows besides the conditions: tables, branches and statements."""
    found: Counter[str] = Counter()
    for statement in statements.writing[relation]:
        said = " ".join([statement.action.upper(), *statements.marks(statement.id, "rows")])
        is_model = relation in side.texts
        found[("a query for incremental runs" if is_model else said)] += said != "CREATE"
    for root in statements.results(relation):
        own = _read_by(side, statements, root, {})
        # A model's two queries are alternatives.
        found = found | own if relation in side.texts else found + own
    return [
        line if count == 1 else f"{line}  -- {count} times"
        for line, count in found.items()
        if count
    ]


def _read_by(
    side: Side, statements: Statements, id: str, known: dict[str, Counter[str]]
) -> Counter[str]:
    """A CTE counts once for each reading of it, so that it makes no odds whether it is shared."""
    if id in known:
        return known[id]
    scope = statements.scopes[id]
    found = known[id] = Counter(statements.marks(id, "rows"))
    if scope.kind == "union" and not scope.clauses:
        found["UNION ALL"] += len(scope.entries) - 1
    if has_aggregates(scope) and all(c.keyword != "GROUP BY" for c in scope.clauses):
        found["an aggregate of all rows, with no GROUP BY"] += 1
    for entry in scope.entries:
        details = " ".join(statements.marks(entry.id, "rows"))
        if entry.read not in statements.scopes:
            found[f"FROM {side.store.short(entry.read)} {details}".strip()] += 1
        elif details:
            found[f"{details} (a table function or subquery)"] += 1
    for child in statements.children(id):
        found.update(_read_by(side, statements, child, known))
    return found


def new_conditions(side: Side, relations: list[str], english: bool) -> Iterator[Change]:
    """Yield what decides the rows of each of the new `relations`."""
    voice = _Voice(side, relations, english)
    for relation in relations:
        if shown := voice.conditions(relation):
            said = voice.rows(relation, list(shown), shown)
            file, line = side.places.get(relation, (None, None))
            yield Change(
                relation=relation,
                column=None,
                name=side.store.short(relation),
                change="added",
                now=said.sql,
                now_english=said.english,
                with_relation=True,
                file=file,
                line=line,
            )


class Wording:
    def __init__(self, comparison: Comparison, english: bool) -> None:
        self.comparison = comparison
        was, now = [], []
        for outcome in comparison.outcomes:
            found = outcome.difference
            both = [*found.changed, *found.displaced, "*"]
            was += [f"{outcome.old}.{name}" for name in (*both, *found.removed)]
            now += [
                f"{outcome.new}.{name}" for name in (*both, *found.added, *found.renamed.values())
            ]
            if outcome.old and outcome.new and (found.rows or found.displaced or found.moved_test):
                was.append(outcome.old)
                now.append(outcome.new)
        self.was = _Voice(comparison.base, was, english)
        self.now = _Voice(comparison.head, now, english)

    def changes(self, outcome: Outcome) -> Iterator[Change]:
        old, new, found = outcome.old or "", outcome.new or "", outcome.difference
        side, relation = (self.now.side, new) if new else (self.was.side, old)
        file, first_line = side.places.get(relation, (None, None))

        def change(
            kind: str, name: str | None, was: Said, now: Said, note: str | None = None
        ) -> Change:
            short = side.store.short(relation)
            return Change(
                relation=relation,
                column=name and f"{relation}.{name}",
                name=f"{short}.{name}" if name else short,
                change=kind,
                was=was.sql,
                now=now.sql,
                note=note,
                with_relation=not (old and new),
                file=file,
                line=now.line or first_line,
                was_english=was.english,
                now_english=now.english,
            )

        nothing = Said(None)
        if old and new and old != new:
            names = self.was.side.store.short(old), side.store.short(new)
            names = names if names[0] != names[1] else (old, new)
            yield change("renamed", None, Said(names[0]), Said(names[1]))
        if not (old and new) and not (found.added or found.removed):
            yield change("added" if new else "removed", None, nothing, nothing)
        for name in found.removed:
            yield change("removed", name, self.was.column(old, name), nothing)
        for before, after in found.renamed.items():
            yield change(
                "renamed", after, Said(before), Said(after, line=self.now.line(new, after))
            )
        displaced = found.displaced
        if outcome.sizes and found.rows:
            yield change("rows", None, Said(outcome.sizes[0]), Said(outcome.sizes[1]))
        elif found.rows or found.moved_test or displaced:
            before_rows, after_rows, is_told = self._rows(old, new, found.rows)
            note = _HARMLESS if outcome.is_harmless else None if is_told else _REARRANGED
            if displaced and is_told:
                note, displaced = f"This changes the values of {', '.join(displaced)}.", []
            elif found.moved_test and not found.rows:
                note = _MOVED_TEST
            if note != _REARRANGED or found.rows:
                yield change("rows", None, before_rows, after_rows, note)
        if found.order:
            orders = [Said(order or None) for order in found.order]
            yield change("rows", None, orders[0], orders[1], None if found.rows else _ORDER)
        for name in (*found.changed, *displaced):
            was, now = self.was.column(old, name), self.now.column(new, name)
            types = self.was.side.columns[old].get(name), side.columns[new].get(name)
            if was.sql == now.sql and all(types) and types[0] != types[1]:
                was, now = replace(was, sql=types[0]), replace(now, sql=types[1])
            elif was.sql == now.sql and name == "*":
                was, now = (
                    replace(said, sql=f"{said.sql} {self._left_out(at, id)}".strip())
                    for at, (said, id) in enumerate(((was, old), (now, new)))
                )
            if was.sql != now.sql:
                yield change("changed", name, was, now)
            elif not found.rows or outcome.is_harmless:
                # Otherwise the change to the rows has said it.
                yield change("changed", name, was, now, _OTHER_ROWS)
        for name in found.added:
            yield change("added", name, nothing, self.now.column(new, name))

    def _left_out(self, at: int, relation: str) -> str:
        statements = self.comparison.statements[at]
        return " ".join(
            text
            for scope in statements.reached(relation)
            for text in statements.marks(scope.id, "star")
        )

    def _with_new_input(self, old: str, new: str, line: str) -> str:
        """Where one input took the place of another, FROM says so, and the rest need not."""
        was, now = set(self.was.side.upstream[old]), set(self.now.side.upstream[new])
        if len(was - now) != 1 or len(now - was) != 1 or line.startswith("FROM "):
            return line
        lost, gained = self.was.side.store.short(*was - now), self.now.side.store.short(*now - was)
        return re.sub(rf"(?<![\w.]){re.escape(lost)}(?=[.#])", lambda _: gained, line)

    def _rows(self, old: str, new: str, with_structure: bool) -> tuple[Said, Said, bool]:
        """Return the lines that only one side has, and whether there are any. Else return all."""
        sides = list(zip((self.was, self.now), self.comparison.statements, (old, new), strict=True))
        shown = [voice.conditions(id) for voice, _, id in sides]
        lines = [
            [*(_structure(voice.side, statements, id) if with_structure else ()), *own]
            for (voice, statements, id), own in zip(sides, shown, strict=True)
        ]
        keys = [[self._with_new_input(old, new, line) for line in lines[0]], lines[1]]
        froms = [{line for line in own if line.startswith("FROM ")} for own in lines]
        if froms[0] != froms[1]:
            # One reading more or less gives the others new numbers.
            keys = [[_NUMBERING.sub("", key) for key in own] for own in keys]
        own = [
            [line for line, key in zip(lines[at], keys[at], strict=True) if key not in keys[1 - at]]
            for at in (0, 1)
        ]
        was, now = own if any(own) else lines
        return self.was.rows(old, was, shown[0]), self.now.rows(new, now, shown[1]), any(own)
