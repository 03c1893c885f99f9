"""Builds a formula's tree, naming each column by the reading that it comes through."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from ..formula import Leaf
from .pieces import Entry, Expression, Operand, Pieces
from .sharing import parts_to_name, stages_to_name
from .trees import either, filled

# How many readings of one CTE have their conditions listed, and how many a subquery's FROM names.
MAX_READINGS = 8

Offsets = dict[str, int]
NamedParts = list[tuple[Leaf, exp.Expr]]


class Way(NamedTuple):
    """How the composition came to a scope."""

    # The column or relation whose query this is.
    subject: str
    # For each scope on the way, how many readings of each relation come before those under it.
    offsets: Mapping[str, Offsets] = {}
    # The models passed, innermost first: who read each, and its reading's number or 0.
    through: tuple[tuple[str, str, int], ...] = ()
    # The inputs by which they were read.
    scans: tuple[str, ...] = ()
    # The inputs passed within the subject's own query.
    entries: tuple[str, ...] = ()
    # What happens to the scope's rows further out, as rules/conditions.dl numbers it.
    setting: int = 0

    def into(self, pieces: Pieces, entry: Entry) -> Way:
        before = self.offsets.get(entry.scope, {})
        added = {read: before.get(read, 0) + n for read, n in pieces.offsets[entry.id].items()}
        setting = pieces.settings.get((entry.id, self.setting), 0)
        offsets = {**self.offsets, entry.read: added}
        entries = (*self.entries, entry.id)
        return Way(self.subject, offsets, self.through, self.scans, entries, setting)


class Composer:
    """Composes `roots`: down to the sources if `deep`, and else to their queries' inputs.

    Parts are named where a formula would grow too long, or else `in_stages` wherever one is big.
    """

    def __init__(
        self, pieces: Pieces, subject: str, roots: list[str], deep: bool, in_stages: bool = False
    ) -> None:
        self.pieces = pieces
        self.subject = subject
        self.deep = deep
        self._in_stages = in_stages
        choose = stages_to_name if in_stages else parts_to_name
        self._named = dict.fromkeys(choose(pieces, roots, self._expands))
        self._part_names: dict[str, Leaf] = {}
        self._part_ways: dict[str, Way] = {}
        self._part_readings: dict[str, dict[tuple[str, ...], int]] = {}
        self._open: set[str] = set()
        self._has_stars = False
        # For each subquery being composed, the relations named inside it, by their scans.
        self._from_lists: list[dict[str, dict[str, exp.Expr]]] = []

    @property
    def names_parts(self) -> bool:
        return bool(self._named)

    def _expands(self, column: str) -> bool:
        return (self.deep or column == self.subject) and bool(self.pieces.writers[column])

    def formula(self) -> exp.Expr:
        tree = self._written(self.subject, Way(self.subject))
        # `COUNT(*) - COUNT(*)` would look like 0, so counts of different rows say of which.
        stars = list(filter(_counts_alone, tree.find_all(exp.Star))) if self._has_stars else []
        counted = [self._first_relation(*star.meta["rows"]()) for star in stars]
        if len(set(counted)) > 1:
            for star, leaf in zip(stars, counted, strict=True):
                star.replace(replace(leaf, column="*").node() if leaf else star)
        return tree

    def _first_relation(self, scope: str, way: Way) -> Leaf | None:
        while entry := next(iter(self.pieces.scopes[scope].entries), None):
            if entry.role == "subquery" or entry.id not in self.pieces.followed[way.subject]:
                break
            if entry.read not in self.pieces.scopes:
                return self._relation(entry.read, self._reading(entry, way), way)
            scope, way = entry.read, way.into(self.pieces, entry)
        return None

    def parts(self) -> NamedParts:
        """Return the parts that the trees made so far have named, and those that they name.

        Stages come as a reader meets them. Other parts come before all that they name.
        """
        found: dict[str, tuple[Leaf, exp.Expr]] = {}
        while waiting := list(self._part_names.items())[len(found) :]:
            for node, leaf in waiting:
                self._part_readings = {}
                compose = self.tree if node in self.pieces.expressions else self._written
                found[node] = leaf, compose(node, self._part_ways[node])
        return [found[n] for n in (found if self._in_stages else self._named) if n in found]

    def ways(self) -> Iterator[tuple[str, Way, bool]]:
        """Yield each scope that bears on the subject, once for each reading of it.

        The flag is false for the one way that stands for all readings past the limit.
        """
        pieces = self.pieces
        numbered = pieces.numbered[self.subject]
        seen: dict[tuple[str, int], list[Offsets]] = {}
        pending = [(scope, Way(self.subject)) for scope in reversed(pieces.roots[self.subject])]
        while pending:
            scope, way = pending.pop()
            shown = {read: n for read, n in way.offsets.get(scope, {}).items() if read in numbered}
            earlier = seen.setdefault((scope, way.setting), [])
            if shown in earlier or len(earlier) > MAX_READINGS:
                continue
            earlier.append(shown)
            yield scope, way, len(earlier) <= MAX_READINGS
            for entry in reversed(pieces.scopes[scope].entries):
                if entry.read in pieces.scopes and entry.id in pieces.followed[self.subject]:
                    pending.append((entry.read, way.into(pieces, entry)))

    def tree(self, id: str, way: Way) -> exp.Expr:
        expression = self.pieces.expressions[id]
        scope = self.pieces.scopes[expression.scope]
        self._open.add(id)
        try:
            if not expression.template:
                nodes = [
                    node for n in expression.operands for node in self._operand(expression, n, way)
                ]
                kind = "INTERSECT" if scope.kind == "intersect" else "UNION"
                return either(kind, nodes) if nodes else exp.column(expression.name)
            is_query = bool(expression.keyword) and expression.template.startswith("SELECT ")
            tree = filled(
                expression.template,
                scope.dialect,
                lambda n: self._operand(expression, n, way),
                is_query,
            )
            for star in tree.find_all(exp.Star) if "(*)" in expression.template else ():
                self._has_stars = True
                # A function, since a tree's copies would copy any other value with it.
                star.meta.setdefault("rows", lambda: (expression.scope, way))
            return tree
        finally:
            self._open.discard(id)

    def extra_operands(self, clause: Expression, way: Way, first: int) -> list[exp.Expr]:
        """Return operands that the template has no place for, as those of ORDER BY ALL."""
        return [
            node for n in clause.operands if n >= first for node in self._operand(clause, n, way)
        ]

    def _written(self, column: str, way: Way) -> exp.Expr:
        self._open.add(column)
        try:
            nodes = [self.tree(writer.projection, way) for writer in self.pieces.writers[column]]
        finally:
            self._open.discard(column)
        if self.pieces.is_source(column) and (self.deep or not nodes):
            nodes.insert(0, self._leaf(column, 0, way).node())
        return either("UNION", nodes)

    def _operand(self, expression: Expression, number: int, way: Way) -> list[exp.Expr]:
        operands = expression.operands.get(number, [])
        if query := next((operand for operand in operands if operand.kind == "subquery"), None):
            values = [operand for operand in operands if operand.kind == "projection"]
            return [self._subquery(self.pieces.entries[query.entry], values, way)]
        return [self._read(operand, way) for operand in operands]

    def _read(self, operand: Operand, way: Way) -> exp.Expr:
        kind, read, entry = operand
        if kind == "unbound":
            owner, _, name = read.rpartition(".")
            return exp.column(name, owner or None)
        if kind == "column":
            return self._column(read, self.pieces.entries[entry], way)
        inner = way.into(self.pieces, self.pieces.entries[entry]) if entry else way
        if read in self._open:
            # A recursive CTE reads its own earlier rows.
            expression = self.pieces.expressions[read]
            return Leaf(self.pieces.scopes[expression.scope].name, expression.name).node()
        return (
            self._named_projection(read, inner) if read in self._named else self.tree(read, inner)
        )

    def _reading(self, entry: Entry, way: Way) -> int:
        if entry.read not in self.pieces.numbered[way.subject]:
            return 0
        return 1 + way.into(self.pieces, entry).offsets[entry.read].get(entry.read, 0)

    def _column(self, column: str, entry: Entry, way: Way) -> exp.Expr:
        reading = self._reading(entry, way)
        composes = self.deep and column not in self._open and self._expands(column)
        # Each column behind a numbered reading would have to repeat that reading in its name.
        is_named = column in self._named or (self._in_stages and reading)
        if composes and not is_named:
            through = ((way.subject, entry.read, reading), *way.through)
            return self._written(column, Way(column, {}, through, (*way.scans, entry.id)))
        leaf = self._leaf(column, reading, way)
        if composes:
            self._part_names.setdefault(column, replace(leaf, reading=0, through=()))
            self._part_ways[column] = Way(column)
        for from_list in self._from_lists:
            for scan in (*way.scans, entry.id):
                from_list.setdefault(scan, {})[leaf.qualifier] = _table(leaf)
        return leaf.node()

    def _leaf(self, column: str, reading: int, way: Way) -> Leaf:
        relation, name = self.pieces.names.split(column)
        return self._relation(relation, reading, way, name, self.pieces.types.get(column, ""))

    def _relation(
        self, relation: str, reading: int, way: Way, column: str = "", type: str = ""
    ) -> Leaf:
        short = self.pieces.names.short
        through = tuple(
            (short(model), number)
            for reader, model, number in way.through
            if number or (reader, model, relation) in self.pieces.detours
        )
        return Leaf(short(relation), column, reading, through, type=type)

    def _named_projection(self, id: str, way: Way) -> exp.Expr:
        expression = self.pieces.expressions[id]
        is_shared = any(self.pieces.readers[self.pieces.entries[e].read] > 1 for e in way.entries)
        if id not in self._part_names:
            owner = self.pieces.scopes[expression.scope].name or "query"
            if self.deep or self._in_stages:
                model = self.pieces.names.split(way.subject)[0]
                owner = f"{self.pieces.names.short(model).rpartition('.')[2]}.{owner}"
            name, taken = expression.name or "part", set(self._part_names.values())
            offered = (Leaf(owner, f"{name}_{n}" if n > 1 else name) for n in count(1))
            self._part_names[id] = next(leaf for leaf in offered if leaf not in taken)
            # The readings under a CTE that is read once keep the numbers that its query gives them.
            self._part_ways[id] = Way(way.subject, {} if is_shared else way.offsets)
        # Within one formula, the readings of a shared CTE are numbered as they appear.
        seen = self._part_readings.setdefault(expression.scope, {})
        reading = seen.setdefault(way.entries, len(seen) + 1) if is_shared else 0
        short = self.pieces.names.short
        through = tuple((short(model), number) for _, model, number in way.through if number)
        return replace(self._part_names[id], reading=reading, through=through).node()

    def _subquery(self, entry: Entry, values: list[Operand], way: Way) -> exp.Expr:
        inner = way.into(self.pieces, entry)
        self._from_lists.append({})
        selected = [self._read(value, way) for value in values] or [exp.Literal.number(1)]
        query = exp.Select(expressions=selected)
        for clause in self.pieces.scopes[entry.read].clauses:
            _add_clause(query, clause.keyword, lambda: self.tree(clause.id, inner))  # noqa: B023
        tables = self._from_list(entry.read, inner, self._from_lists.pop())
        if tables:
            query.set("from_", exp.From(this=tables[0]))
            query.set("joins", [exp.Join(this=table) for table in tables[1:]])
        return query

    def _from_list(
        self, scope: str, way: Way, named: dict[str, dict[str, exp.Expr]]
    ) -> list[exp.Expr]:
        """Return the relations under a subquery, as its columns name them."""
        tables: dict[str, exp.Expr] = {}
        pending = [(entry, way) for entry in reversed(self.pieces.scopes[scope].entries)]
        for _ in range(MAX_READINGS * len(self.pieces.entries)):
            if not pending:
                break
            entry, way = pending.pop()
            if entry.role == "subquery" or entry.id not in self.pieces.followed[way.subject]:
                continue
            if entry.read in self.pieces.scopes:
                inner = way.into(self.pieces, entry)
                pending += [(e, inner) for e in reversed(self.pieces.scopes[entry.read].entries)]
            elif entry.id in named:
                tables |= named[entry.id]
            else:
                leaf = self._relation(entry.read, self._reading(entry, way), way)
                tables[leaf.qualifier] = _table(leaf)
        return list(tables.values())


def _counts_alone(star: exp.Star) -> bool:
    """Whether this is the star of a count, with no FROM in sight that says what it counts."""
    return bool(star.meta_get("rows")) and not star.find_ancestor(exp.Select)


def _table(leaf: Leaf) -> exp.Expr:
    column = leaf.node().args
    return exp.Table(this=column.get("table"), db=column.get("db"), catalog=column.get("catalog"))


def _add_clause(query: exp.Select, keyword: str, tree: Callable[[], exp.Expr]) -> None:
    """Give a subquery those of its own clauses that need no FROM to stand in."""
    if keyword in ("WHERE", "JOIN ON"):
        query.where(tree(), copy=False)
    elif keyword == "HAVING":
        query.having(tree(), copy=False)
    elif keyword == "DISTINCT":
        query.set("distinct", exp.Distinct())
    elif keyword in ("GROUP BY", "LIMIT"):
        holder = tree()
        if keyword == "GROUP BY" and not holder.args.get("group"):
            holder.set("group", exp.Group(expressions=holder.expressions))
        for key in ("group", "order", "limit", "offset"):
            query.set(key, holder.args.get(key) or query.args.get(key))
