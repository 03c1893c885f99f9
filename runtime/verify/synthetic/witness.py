"""Finds a row for each table that a query reads, such that together they reach its result.

The search follows the query from its result down, choosing at random among the branches of each
OR, CASE and UNION. It is not complete: what it cannot arrange is left to chance.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import NamedTuple

from sqlglot import exp

from ..structure import Expression, Input, Read, Scope
from ..templates import is_branches, operand, parsed
from .cells import Cell, Decisions
from .pool import NULL, Pool
from .shapes import Shape
from .terms import Term, combined
from .trees import branches_of, conjuncts, nested_path, outline

MAX_ROWS = 80
MAX_STEPS = 20_000
RETRIES = 5
# How often an outer join goes unmatched, and a row is one that NOT EXISTS or EXCEPT removes.
UNMATCHED, EXCLUDED = 0.15, 0.25

_FILTERS = re.compile(r"WHERE|HAVING|QUALIFY|PREWHERE|.*JOIN ON")
# In a group or window of one row, each of these is its first argument.
_OF_ONE_ROW = (
    *(exp.Min, exp.Max, exp.Sum, exp.Avg, exp.Median, exp.AnyValue, exp.First, exp.Last),
    *(exp.FirstValue, exp.LastValue, exp.ArgMax, exp.ArgMin, exp.LogicalOr, exp.LogicalAnd),
    *(exp.Paren, exp.Subquery, exp.Window, exp.IgnoreNulls, exp.Order, exp.Any, exp.All),
)
_TESTS = (exp.Predicate, exp.Connector, exp.Not)


@dataclass(eq=False)
class Row:
    relation: str
    cells: dict[str, Cell] = field(default_factory=dict)


@dataclass(eq=False)
class Reading:
    """One row of a scope."""

    scope: Scope
    outer: Reading | None
    inputs: dict[Input, Reading | Row] = field(default_factory=dict)
    terms: dict[Expression, Term | None] = field(default_factory=dict)
    conditional_aggregates: list[exp.Expr] = field(default_factory=list)


class Place(NamedTuple):
    reading: Reading
    expression: Expression


class Witness:
    def __init__(self, pool: Pool, shapes: Mapping[str, Shape], random: Random) -> None:
        self.rows: list[Row] = []
        # Tests of two cells, each with the values of the second that suit each of the first.
        self.pairs: list[tuple[Cell, Cell, list[int]]] = []
        self.joined: set[str] = set()
        self._pool, self._shapes, self._random = pool, shapes, random
        self._decided = Decisions()
        self._steps = self._choices = 0

    def search(self, scope: Scope, outputs: Sequence[Expression]) -> None:
        """Let a row reach `scope`, and take some branch of each of `outputs`."""
        reading = self._open(scope, None)
        for output in outputs:
            self._require(partial(self._has_value, reading, output))
        self._complete(reading)

    def merge(self, force: bool) -> None:
        """Let one row serve all the readings of a table that join on the same value.

        With `force`, a row that cannot be merged is left out.
        """
        kept: list[Row] = []
        for row in self.rows:
            alike = [into for into in kept if any(a.root is b.root for a, b in _shared(into, row))]
            merges = (self._decided.attempt(partial(self._merged, into, row)) for into in alike)
            if not any(merges) and not (force and alike):
                kept.append(row)
        self.rows = kept

    def _merged(self, into: Row, row: Row) -> bool:
        shared = _shared(into, row)
        is_possible = all(
            not other.parts and self._decided.equate(one, other) for one, other in shared
        )
        if not is_possible or any(one.root is other.root for one, other, _ in self.pairs):
            return False
        into.cells = row.cells | into.cells
        return True

    def cell(self, column: str, shape: Shape) -> Cell:
        return Cell(column, shape, self._pool.valid(shape))

    def _has_value(self, reading: Reading, output: Expression) -> bool:
        term = self._value(reading, output)
        return self._holds(combined("<0> IS NOT NULL", [term])) or self._random.random() < 0.2

    def _require(self, decide: Callable[[], bool]) -> bool:
        """Try again for as long as other choices might succeed."""
        for _ in range(RETRIES):
            choices = self._choices
            if self._decided.attempt(decide):
                return True
            if choices == self._choices or self._steps > MAX_STEPS:
                break
        return False

    def _any(self, options: Sequence[Callable[[], bool]]) -> bool:
        self._choices += 1
        return any(map(self._decided.attempt, self._random.sample(options, len(options))))

    # Rows

    def _open(self, scope: Scope, outer: Reading | None) -> Reading:
        reading = Reading(scope, outer)
        tests = []
        for clause in scope.clauses:
            is_outer = clause.keyword.startswith(("LEFT", "RIGHT", "FULL"))
            chance = 1 - EXCLUDED if "ANTI" in clause.keyword else UNMATCHED * is_outer
            if _FILTERS.fullmatch(clause.keyword) and self._random.random() >= chance:
                place = Place(reading, clause)
                tests += [(is_outer, size, test, place) for size, test in conjuncts(parsed(clause))]
        # A test of one column may decide which branch of a UNION the others should follow.
        has_outer = any(is_outer for is_outer, *_ in tests)
        for *_, test, place in sorted(tests, key=lambda found: found[:2]):
            # `LEFT JOIN b ... WHERE b.id IS NULL` shows its join only on a row that it removes.
            if has_outer and isinstance(test, exp.Is) and self._random.random() < EXCLUDED:
                continue
            self._require(partial(self._want, test, place, True))
        for clause in scope.clauses:
            is_excluded = clause.keyword.startswith("EXCEPT") and self._random.random() < EXCLUDED
            if is_excluded or clause.keyword.startswith("INTERSECT"):
                sides = [list(side.expressions) for side in parsed(clause).find_all(exp.Tuple)]
                for nodes in zip(*sides[:2], strict=False):
                    self._equal([self._term(node, Place(reading, clause)) for node in nodes])
        return reading

    def _input(self, reading: Reading, entry: Input) -> Reading | Row | None:
        owner: Reading | None = reading
        while owner and owner.scope is not entry.scope:
            owner = owner.outer
        if owner is None or entry in owner.inputs:
            return owner.inputs[entry] if owner else None
        self._steps += 1
        if entry.loops or len(self.rows) >= MAX_ROWS or self._steps > MAX_STEPS:
            return None
        if entry.child:
            return self._decided.put(owner.inputs, entry, self._open(entry.child, owner))
        self._decided.append(self.rows, Row(entry.relation))
        return self._decided.put(owner.inputs, entry, self.rows[-1])

    def _branch(self, reading: Reading) -> Input | None:
        """Return the branch of a set operation that its row comes from."""
        branches = [entry for entry in reading.scope.inputs if entry.role == "branch"]
        if reading.scope.kind != "union":
            return branches[0] if branches else None
        self._choices += not reading.inputs
        return next(iter(reading.inputs), None) or self._random.choice([*branches] or [None])

    def _complete(self, reading: Reading) -> None:
        """Give a row to every input that nothing has asked for."""
        branch = self._branch(reading)
        for entry in reading.scope.inputs:
            if entry is branch or entry.role not in ("branch", "subquery"):
                self._input(reading, entry)
        for inner in list(reading.inputs.values()):
            if isinstance(inner, Reading):
                self._complete(inner)

    def _in_same_group(self, place: Place) -> Place:
        """Return another row of the scope, with the same keys."""
        reading = place.reading
        other = self._open(reading.scope, reading.outer)
        for clause in reading.scope.clauses:
            for number in list(clause.operands) if clause.keyword == "GROUP BY" else ():
                self._equal([self._operand(Place(r, clause), number) for r in (reading, other)])
        self._complete(other)
        return Place(other, place.expression)

    # Values

    def _value(self, reading: Reading, expression: Expression) -> Term | None:
        if expression not in reading.terms:
            self._decided.put(reading.terms, expression, None)
            place = Place(reading, expression)
            if expression.template:
                reading.terms[expression] = self._term(parsed(expression), place)
            else:
                reading.terms[expression] = self._operand(place, *list(expression.operands) or [0])
        return reading.terms[expression]

    def _operand(self, place: Place, *numbers: int) -> Term | None:
        reads = [read for n in numbers for read in place.expression.operands.get(n, ())]
        for read in reads:
            if read.entry and read.entry.role == "subquery":
                self._input(place.reading, read.entry)
        reads = [read for read in reads if read.column or read.projection]
        if len(reads) > 1 and (branch := self._branch(place.reading)):
            reads = [read for read in reads if read.entry is branch]
        return self._read(place.reading, reads[0]) if reads else None

    def _read(self, reading: Reading, read: Read) -> Term | None:
        source = self._input(reading, read.entry) if read.entry else reading
        if isinstance(source, Reading) and read.projection:
            owner: Reading | None = source
            while owner and owner.scope is not read.projection.scope:
                owner = owner.outer
            return self._value(owner, read.projection) if owner else None
        if not isinstance(source, Row) or read.column not in self._shapes:
            return None
        if read.column not in source.cells:
            source.cells[read.column] = self.cell(read.column, self._shapes[read.column])
        return Term("<0>", (source.cells[read.column],))

    def _term(self, node: exp.Expr, place: Place) -> Term | None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            return None
        if number := operand(node):
            return self._operand(place, number)
        if isinstance(node, exp.AggFunc | exp.Filter) and node.find(exp.Case, exp.If, exp.Where):
            # `MAX(CASE WHEN kind = 1 ...)` and `MAX(CASE WHEN kind = 2 ...)` need a row each.
            earlier = place.reading.conditional_aggregates
            if earlier and len(self.rows) < MAX_ROWS // 2 and self._random.random() < 0.8:
                place = self._in_same_group(place)
            self._decided.append(earlier, node)
        if isinstance(node, exp.Filter):
            self._require(partial(self._want, node.expression.this, place, True))
        if isinstance(node, (*_OF_ONE_ROW, exp.Filter)):
            return self._term(node.this, place)
        if isinstance(node, exp.Select | exp.Distinct) and node.expressions:
            return self._term(node.expressions[0], place)
        if isinstance(node, exp.Case | exp.If | exp.Coalesce) or is_branches(node):
            return self._choose(branches_of(node), place)
        if (path := nested_path(node)) is not None:
            return self._part(self._term(path[0], place), path[1])
        if isinstance(node, exp.AggFunc | exp.RowNumber):
            for child in node.iter_expressions():
                self._term(child, place)
            return None
        if isinstance(node, _TESTS):
            truth = self._random.random() < 0.6
            is_arranged = self._require(partial(self._want, node, place, truth))
            return Term(str(truth == is_arranged))
        return self._calculated(node, place)

    def _calculated(self, node: exp.Expr, place: Place) -> Term | None:
        sql, parts = outline(node, place.expression.scope.dialect)
        terms = [self._term(part, place) for part in parts]
        return combined(sql, terms) if sql else None

    def _part(self, term: Term | None, path: Sequence[str]) -> Term | None:
        cell = term.cells[0] if term and len(term.cells) == 1 else None
        for step in path:
            shape = dict(cell.shape.parts).get(step) if cell else None
            if cell is None or shape is None:
                return None
            cell = cell.parts.setdefault(step, self.cell(f"{cell.column}.{step}", shape))
        return Term("<0>", (cell,)) if cell else None

    def _choose(
        self, branches: Sequence[tuple[exp.Expr | None, exp.Expr]], place: Place
    ) -> Term | None:
        found: list[Term | None] = []

        def take(at: int) -> bool:
            test, value = branches[at]
            if test and not self._want(test, place, True):
                return False
            for earlier, _ in branches[:at]:
                if earlier:
                    self._decided.attempt(partial(self._want, earlier, place, False))
            found.append(self._term(value, place))
            return True

        options = [partial(take, at) for at in range(len(branches))]
        # The last branch is what rows take when nothing is arranged.
        is_dull = (
            isinstance(branches[-1][1], exp.Null | exp.Literal) and self._random.random() < 0.8
        )
        if not self._any(options[:-1] if is_dull else options) and is_dull:
            options[-1]()
        return found[-1] if found else None

    # Tests

    def _want(self, node: exp.Expr, place: Place, truth: bool) -> bool:
        """Arrange for `node` to be true or false. Return False only if it surely is not."""
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if isinstance(node, exp.Not):
            return self._want(node.this, place, not truth)
        if isinstance(node, exp.And | exp.Or):
            wants = [partial(self._want, side, place, truth) for side in node.flatten()]
            if isinstance(node, exp.And) == truth:
                return all(want() for want in wants)
            return self._any(wants)
        query = node.args.get("query") if isinstance(node, exp.In) else None
        if isinstance(node, exp.Exists) or query:
            if truth or self._random.random() < EXCLUDED:
                terms = [self._term(side, place) for side in (node.this, query) if side]
                return not query or self._equal(terms)
            return True
        if isinstance(node, exp.EQ | exp.NullSafeEQ) and truth:
            return self._equal([self._term(side, place) for side in (node.this, node.expression)])
        if isinstance(node, exp.Between) and truth:
            value, low, high = (self._term(node.args[k], place) for k in ("this", "low", "high"))
            return all(
                self._holds(combined("<0> <= <1>", p)) for p in ([low, value], [value, high])
            )
        term = (
            self._calculated(node, place) if isinstance(node, _TESTS) else self._term(node, place)
        )
        return self._holds(combined("<0>" if truth else "NOT <0>", [term]))

    def _equal(self, terms: Sequence[Term | None]) -> bool:
        if len(terms) != 2 or not terms[0] or not terms[1]:
            return True
        one, other = terms[0], terms[1]
        is_alike = one.sql == other.sql and len(one.cells) == len(other.cells) > 0
        if not (is_alike or (one.cell and other.cell)):
            return self._holds(combined("<0> = <1>", terms))
        self.joined.update(cell.column for cell in (*one.cells, *other.cells))
        return all(map(self._decided.equate, one.cells, other.cells))

    def _holds(self, test: Term | None) -> bool:
        if test is None or len(test.cells) > 2:
            return True
        if len(test.cells) < 2:
            passing = self._pool.passing(test.sql, test.cells[0].shape if test.cells else None)
            if passing is None or not test.cells:
                return passing != 0
            return self._decided.narrow(test.cells[0], passing)
        one, other = test.cells
        if partners := self._pool.partners(test.sql, one.shape, other.shape):
            self._decided.append(self.pairs, (one, other, partners))
            for cell in test.cells if not partners[0] else ():
                self._decided.narrow(cell, ~NULL)
        return True


def _shared(one: Row, other: Row) -> list[tuple[Cell, Cell]]:
    return [(one.cells[name], cell) for name, cell in other.cells.items() if name in one.cells]
