"""Turns a query into terms: one for its rows, and one for each of its values.

Inner joins and filters are pooled, wherever they were written, up to the nearest operation that
they cannot cross: an outer join, a grouping, a window, a set operation or a LIMIT.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from ...extraction import canonical, templates
from .statements import Entry, Expression, Read, Scope, Statements
from .terms import Padding, Term, Terms, members, reading

_AFTER_JOINS = sys.maxsize
_FILTERS = ("WHERE", "PREWHERE", "UPDATE WHERE", "DELETE WHERE")
_IN_ORDER = (
    *_FILTERS,
    "GROUP BY",
    "HAVING",
    "QUALIFY",
    "UNNEST",
    "DISTINCT",
    "DISTINCT ON",
    "LIMIT",
)


@dataclass
class Block:
    """The rows that `joined` give together, with the `attached` outer and semi joins, filtered."""

    joined: list[Term] = field(default_factory=list)
    attached: list[Term] = field(default_factory=list)
    tests: list[Term] = field(default_factory=list)

    def __add__(self, other: Block) -> Block:
        return Block(
            self.joined + other.joined, self.attached + other.attached, self.tests + other.tests
        )

    @classmethod
    def of(cls, rows: Term) -> Block:
        if rows.name != "join":
            return cls([rows])
        return cls(*(list(part.arguments) for part in rows.arguments))

    def term(self, terms: Terms) -> Term:
        if len(self.joined) == 1 and not self.attached and not self.tests:
            return self.joined[0]
        parts = terms.bag(self.joined), terms.bag(self.attached), terms.distinct(self.tests)
        return terms.make("join", *parts)


@dataclass
class Translation:
    """What the queries of one relation share."""

    statements: Statements
    terms: Terms
    # The name under which to compare a relation, and a column of it; "" if it has been lost.
    relation_name: Callable[[str], str]
    column_name: Callable[[str, str], str]
    # Each CTE is translated once, since there are too many ways down to it.
    shares: bool = False
    # What a query does to each row of a UNION ALL is done in each branch instead.
    spreads: bool = False
    left_out: frozenset[str] = frozenset()
    # The keyword under which each test of joined rows was written.
    written_in: dict[Term, str] = field(default_factory=dict)
    shared: dict[str, Query] = field(default_factory=dict)


def _aggregates(found: canonical.Form) -> bool:
    return isinstance(found, tuple) and (
        found[0].startswith("aggregate") or any(map(_aggregates, found[2]))
    )


def has_aggregates(scope: Scope) -> bool:
    expressions = (*scope.projections, *scope.clauses)
    return any(_aggregates(canonical.form(found.template, scope.dialect)) for found in expressions)


class Query:
    """One reading of a scope. `outer` is the query around it, which sees it at `position`."""

    def __init__(
        self, work: Translation, scope: Scope, outer: Query | None = None, position: int = 0
    ) -> None:
        self.work = work
        self.terms = work.terms
        self.scope = scope
        self.outer = outer
        self.position = position
        self.block = Block()
        self.order = "".join(work.statements.marks(scope.id, "order"))
        self._given_order = ""
        self._children: dict[str, Query] = {}
        self._readings: dict[str, Term] = {}
        self._paddings: list[tuple[int, list[str], Padding]] = []
        self._values: dict[tuple[str, int], Term] = {}
        self._branches: list[tuple[Entry, Term, Term | None]] = []
        # The UNION ALL that it was spread over, and each branch's rows before and after.
        self._spread: tuple[Term, list[tuple[Term, Term]]] | None = None
        # The rows of its aggregates and of its windows; of a set operation, those of its values.
        self._grouped = self._windowed = self.terms.make("nothing")
        if scope.kind == "select":
            self._select()
            if work.spreads:
                self._spread_over_branches()
        elif scope.kind == "function":
            self._grouped = reading("a table function")
            self.block = Block([self._grouped])
        else:
            self._set_operation()

    @property
    def rows(self) -> Term:
        return self.block.term(self.terms)

    def _enclose(self, name: str, *arguments: Term) -> None:
        self.block = Block([self.terms.make(name, self.rows, *arguments)])

    def _select(self) -> None:
        scope, statements = self.scope, self.work.statements
        entries = [e for e in scope.entries if e.role != "subquery"]
        for entry in entries:
            if entry.id not in self.work.left_out:
                self._join(entry)
        if not entries:
            self.block = Block([reading("one row")])
        self.order = self.order or self._given_order
        for text in statements.marks(scope.id, "rows"):
            self._enclose(f"detail {text}")
        if unpivoted := [p for p in scope.projections if templates.BRANCHES in p.template.lower()]:
            self._enclose("unpivot", self.terms.distinct(self.value(p.id) for p in unpivoted))
        clauses = [clause for clause in scope.clauses if not clause.position]
        for clause in clauses:
            if clause.keyword not in _IN_ORDER:
                self._other_clause(clause)
        for keyword in _IN_ORDER:
            own = [clause for clause in clauses if clause.keyword == keyword]
            if keyword == "GROUP BY":
                self._group(own)
            elif keyword in (*_FILTERS, "HAVING", "QUALIFY"):
                self._windowed = self.rows
                for clause in own:
                    self._filter(clause)
            elif keyword == "DISTINCT" and own:
                self._collapse(self._listed(own[0]))
            else:
                for clause in own:
                    self._other_clause(clause)

    def _spread_over_branches(self) -> None:
        terms, (union, *others), tests = self.terms, self.block.joined, self.block.tests
        expressions = (*self.scope.projections, *self.scope.clauses)
        has_windows = any(" OVER " in found.template for found in expressions)
        if union.name != "union" or others or self.block.attached or has_windows:
            return
        pairs = []
        for branch in union.arguments:
            own = [terms.replaced(test, {}, union, branch) for test in tests]
            flat = [part for test in own for part in members(test, "and")]
            pairs.append((branch, (Block.of(branch) + Block(tests=flat)).term(terms)))
        self._spread = union, pairs
        self._grouped = terms.bag((rows for _, rows in pairs), "union")
        self.block = Block([self._grouped])

    def _join(self, entry: Entry) -> None:
        terms, left = self.terms, self.block
        right = self._entry(entry)
        clauses = [c for c in self.scope.clauses if c.position == entry.position]
        on = [
            test
            for clause in clauses
            if clause.keyword != "CROSS JOIN"
            for test in members(self._filled(clause, entry.position), "and")
        ]
        detail = " ".join(self.work.statements.marks(entry.id, "rows"))
        special = [c.keyword for c in clauses if "ASOF" in c.keyword or "MERGE" in c.keyword]
        earlier = [e.id for e in self.scope.entries[: entry.position - 1]]
        if entry.role == "unnest" or right.joined[0].source == "a table function":
            name = f"unnest {'' if entry.role in ('from', 'unnest') else entry.role} {detail}"
            self.block = left + Block([terms.make(name, right.term(terms), terms.distinct(on))])
            return
        if detail:
            right = Block([terms.make(f"detail {detail}", right.term(terms))])
        if special or entry.role == "full" or "JOIN" in detail:
            sides = left.term(terms), right.term(terms)
            both = terms.make("sides", *sides, is_unordered=not special)
            name = f"{entry.role} {special}"
            self.block = Block([terms.make(name, both, terms.distinct(on))])
            if entry.role in ("right", "full"):
                self._pad(entry, earlier, sides[0])
            if entry.role in ("left", "full"):
                self._pad(entry, [entry.id], sides[1])
        elif entry.role in ("left", "right", "semi", "anti"):
            kept, optional = (right, left) if entry.role == "right" else (left, right)
            # To filter the optional side first is to filter it in the ON.
            side = Block(optional.joined, optional.attached).term(terms)
            name = "left" if entry.role == "right" else entry.role
            tests = terms.distinct([*on, *optional.tests])
            self.block = kept + Block(attached=[terms.make(name, side, tests)])
            self._pad(entry, earlier if entry.role == "right" else [entry.id], side)
        else:
            self.block = left + right + Block(tests=on)
            self.work.written_in |= dict.fromkeys(on, "ON")

    def _pad(self, join: Entry, entries: list[str], side: Term) -> None:
        self._paddings.append((join.position, entries, Padding(self.terms, side)))

    def _entry(self, entry: Entry) -> Block:
        work = self.work
        if entry.read not in work.statements.scopes:
            self._readings[entry.id] = reading(work.relation_name(entry.read))
        elif work.statements.marks(entry.id, "loops"):
            self._readings[entry.id] = reading("earlier rows")
        else:
            child = self._child(entry, entry.position)
            self._given_order += child.order
            if not work.shares or entry.role == "unnest":
                return child.block
            self._readings[entry.id] = self.terms.make("again", reading("a CTE"), child.rows)
        return Block([self._readings[entry.id]])

    def _child(self, entry: Entry, position: int) -> Query:
        work = self.work
        known, key = (work.shared, entry.read) if work.shares else (self._children, entry.id)
        if key not in known:
            known[key] = Query(work, work.statements.scopes[entry.read], self, position)
        return known[key]

    def _filter(self, clause: Expression) -> None:
        tests = members(self._filled(clause, _AFTER_JOINS), "and")
        if "(+)" in clause.sql:
            tests = (*tests, self.terms.make(f"detail {clause.sql}"))
        has_commas = any(entry.role == "cross" for entry in self.scope.entries)
        if len(self.block.joined) > 1 and not has_commas:
            self.work.written_in |= dict.fromkeys(tests, "WHERE")
        self.block = self.block + Block(tests=list(tests))

    def _group(self, clauses: list[Expression]) -> None:
        if clauses and not any(
            word in clauses[0].template for word in ("ROLLUP", "CUBE", "GROUPING SETS", "TOTALS")
        ):
            self._collapse(self._listed(clauses[0]))
        elif clauses:
            self._other_clause(clauses[0])
        elif has_aggregates(self.scope):
            self._enclose("total")
        self._grouped = Block(self.block.joined).term(self.terms)

    def _collapse(self, keys: Iterable[Term]) -> None:
        """Leave one row for each value of `keys`. A test of the keys alone may come after."""
        kept = self.terms.distinct(keys)
        known = dict.fromkeys(kept.arguments, True)

        def is_keyed(term: Term) -> bool:
            if term not in known:
                is_plain = term.source is None and term.over is None
                known[term] = is_plain and all(map(is_keyed, term.arguments))
            return known[term]

        tests = self.block.tests
        self.block = Block(
            self.block.joined, self.block.attached, [t for t in tests if not is_keyed(t)]
        )
        self._enclose("group", kept)
        self.block.tests = [test for test in tests if is_keyed(test)]

    def _other_clause(self, clause: Expression) -> None:
        said = clause.sql if clause.keyword == "SAMPLE" else ""
        if "ORDER BY" not in clause.template and clause.keyword in ("LIMIT", "DISTINCT ON"):
            said = self._given_order
        # ORDER BY ALL has operands that its template has no place for.
        placed = {int(number) for number in templates.PLACEHOLDER.findall(clause.template)}
        others = [
            self._operand(clause, n, _AFTER_JOINS) for n in clause.operands if n not in placed
        ]
        whole = self._filled(clause, _AFTER_JOINS)
        if clause.keyword == "UNNEST":
            whole = self.terms.distinct(self._listed(clause))
        self._enclose(f"clause {clause.keyword} {said}", whole, *others)

    def _listed(self, clause: Expression) -> list[Term]:
        return [self._operand(clause, number, _AFTER_JOINS) for number in clause.operands]

    def _set_operation(self) -> None:
        terms, scope = self.terms, self.scope
        keywords = {clause.keyword for clause in scope.clauses}
        for entry in scope.entries:
            rows = self._entry(entry).term(terms)
            inner = rows.arguments[0] if rows.name == "group" and keywords == {"UNION"} else rows
            is_distinct_union = inner is not rows and self._is_plain_union(entry)
            if (
                scope.kind == "union"
                and inner.name == "union"
                and (inner is rows or is_distinct_union)
            ):
                self._branches += [(entry, branch, inner) for branch in inner.arguments]
            else:
                self._branches.append((entry, rows, None))
        first, *others = every = [rows for _, rows, _ in self._branches]
        if scope.kind == "except":
            self._grouped = terms.make(f"except {keywords}", first, terms.bag(others))
        else:
            self._grouped = terms.bag(
                every, scope.kind if scope.kind == "union" else f"{scope.kind} {keywords}"
            )
        self.block = Block([self._grouped])
        if scope.kind == "recursive":
            columns = [terms.make(f"as {p.name}", self.value(p.id)) for p in scope.projections]
            self._enclose("recursion", terms.bag(columns))
        elif scope.kind == "except":
            self._enclose("matching", terms.distinct(self._matched()))
        elif scope.clauses:
            self._collapse(self.value(projection.id) for projection in scope.projections)

    def _is_plain_union(self, entry: Entry) -> bool:
        """Say whether a branch is a UNION, and not a grouping of one."""
        scopes = self.work.statements.scopes
        scope = scopes.get(entry.read)
        while scope and scope.kind == "select" and not scope.clauses and len(scope.entries) == 1:
            if any(projection.template for projection in scope.projections):
                return False
            scope = scopes.get(scope.entries[0].read)
        return scope is not None and scope.kind == "union"

    def _matched(self) -> Iterable[Term]:
        """Yield the pairs of values that an EXCEPT compares."""
        rows = {entry.position: branch for entry, branch, _ in self._branches}
        for clause in self.scope.clauses:
            values = self._listed(clause)
            width = sum(r[0].entry == self.scope.entries[0].id for r in clause.operands.values())
            for pair in zip(values[:width], values[width:], strict=False):
                yield self.terms.make("pair", *pair, over=rows[clause.position])

    def value(self, id: str, position: int = _AFTER_JOINS) -> Term:
        """Return a projection of this query, as it is before the join at `position`."""
        found = self._value(id, position)
        return self._in_each_branch(found, *self._spread) if self._spread else found

    def _value(self, id: str, position: int) -> Term:
        if (id, position) not in self._values:
            projection = self.work.statements.expressions[id]
            if self._branches:
                found = self._either(projection)
            else:
                found = self._filled(projection, position)
            if self.scope.kind == "function":
                found = self.terms.make("of", found, over=self._grouped)
            if projection.name == "*" and (
                left_out := self.work.statements.marks(self.scope.id, "star")
            ):
                found = self.terms.make(f"without {left_out}", found)
            self._values[id, position] = found
        return self._values[id, position]

    def _in_each_branch(self, value: Term, union: Term, pairs: list[tuple[Term, Term]]) -> Term:
        terms = self.terms
        parts = (
            terms.make("branch", terms.replaced(value, {}, union, before), over=after)
            for before, after in pairs
        )
        return terms.make("either", *parts, is_unordered=True, over=self._grouped)

    def _either(self, projection: Expression) -> Term:
        terms = self.terms
        reads: dict[str, list[Read]] = {}
        for read in (read for found in projection.operands.values() for read in found):
            reads.setdefault(read.entry, []).append(read)
        parts = []
        for entry, rows, inner in self._branches[: 1 if self.scope.kind == "except" else None]:
            found = [self._read(read, _AFTER_JOINS) for read in reads.get(entry.id, ())]
            value = found[0] if len(found) == 1 else terms.make("null", *found)
            value = terms.replaced(value, {}, inner, rows) if inner else value
            parts.append(terms.make("branch", value, over=rows))
        return terms.make("either", *parts, is_unordered=True, over=self._grouped)

    def _filled(self, expression: Expression, position: int) -> Term:
        operand = partial(self._operand, expression, position=position)
        return self._term(canonical.form(expression.template, self.scope.dialect), operand)

    def _term(self, found: canonical.Form, operand: Callable[[int], Term]) -> Term:
        terms = self.terms
        if not isinstance(found, tuple):
            return operand(found) if isinstance(found, int) else terms.make(f"constant {found}")
        name, is_unordered, inner = found
        arguments = [self._term(part, operand) for part in inner]
        kind, _, manner = name.partition(" ")
        if kind in ("aggregate", "over"):
            over = self._grouped if kind == "aggregate" else self._windowed
            return terms.make(f"{kind} {manner and self._given_order}", *arguments, over=over)
        if kind == "volatile":
            return terms.make(kind, *arguments, reading("a random value"))
        if kind == "array":
            ordered = (self.work.statements.marks(e.read, "order") for e in self.scope.entries)
            is_query = any(part.kind in ("select", "subquery") for part in arguments)
            name += f" {[order for order in ordered if order]}" * is_query
        return terms.operation(name, arguments, is_unordered)

    def _operand(self, expression: Expression, number: int, position: int) -> Term:
        reads = expression.operands.get(number, [])
        values = [read for read in reads if read.kind != "subquery"]
        if query := next((read for read in reads if read.kind == "subquery"), None):
            child = self._child(self.work.statements.entries[query.entry], position)
            return self.terms.make("query", child.rows, *(child.value(v.target) for v in values))
        found = [self._read(read, position) for read in values]
        return found[0] if len(found) == 1 else self.terms.make("row", *found)

    def _read(self, read: Read, position: int) -> Term:
        terms, statements = self.terms, self.work.statements
        if read.kind == "unbound":
            return terms.make(f"unbound {read.target.rpartition('.')[2]}")
        entry = statements.entries.get(read.entry)
        scope = entry.scope if entry else statements.expressions[read.target].scope
        if scope != self.scope.id:
            if self.outer is None:
                return terms.make("unbound ")
            return self.outer._read(read, self.position)
        if entry is None:
            return self._value(read.target, position)
        value = self._offered(entry, read)
        for joined_at, entries, padding in self._paddings:
            if joined_at < position and entry.id in entries:
                value = padding.of(value)
        return value

    def _offered(self, entry: Entry, read: Read) -> Term:
        terms, work = self.terms, self.work
        own = self._readings.get(entry.id)
        if read.kind == "column":
            name = read.target[len(entry.read) + 1 :]
            if not (compared := work.column_name(entry.read, name)):
                return terms.make(f"unbound {name}")
            return terms.make(f"column {compared}", own or reading(entry.read))
        if own and own.source:
            return terms.make(f"column {work.statements.expressions[read.target].name}", own)
        value = self._child(entry, entry.position).value(read.target)
        return terms.make("of", value, over=own) if own else value
