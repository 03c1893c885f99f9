"""The pieces of the queries that bear on a question, as queries/explain.dl gives them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..extraction import templates
from ..store import Store


class Operand(NamedTuple):
    # column, projection, subquery or unbound.
    kind: str
    read: str
    entry: str


class Entry(NamedTuple):
    id: str
    scope: str
    role: str
    # A stored relation, or a scope.
    read: str


class Writer(NamedTuple):
    file: str
    line: int
    action: str
    projection: str


@dataclass
class Expression:
    id: str
    scope: str
    name: str
    template: str
    line: int
    keyword: str = ""
    sql: str = ""
    operands: dict[int, list[Operand]] = field(default_factory=dict)
    # What `Pieces.uses` found.
    uses: dict[str, int] | None = field(default=None, init=False)


@dataclass
class Scope:
    kind: str
    name: str
    dialect: str
    entries: list[Entry] = field(default_factory=list)
    clauses: list[Expression] = field(default_factory=list)


class Pieces:
    def __init__(self, store: Store, nodes: Sequence[str], deep: Sequence[str]) -> None:
        """Take in `nodes`, and every column that the values of those in `deep` come from."""
        rows = store.ask("explain", asked=[(n,) for n in nodes], deep=[(n,) for n in deep])
        self.names = store.names
        self.focused = {column for (column,) in rows["focused"]}
        self.types: dict[str, str] = dict(rows["types"])
        self.followed: defaultdict[str, set[str]] = defaultdict(set)
        for node, entry in rows["followed"]:
            self.followed[node].add(entry)
        self.numbered: defaultdict[str, set[str]] = defaultdict(set)
        for node, read in rows["numbers"]:
            self.numbered[node].add(read)
        self.detours = set(rows["detours"])
        self.scopes = {id: Scope(*rest) for id, *rest in rows["scopes"]}
        self.entries: dict[str, Entry] = {}
        for scope, _, id, role, read in rows["inputs"]:
            self.entries[id] = Entry(id, scope, role, read)
            self.scopes[scope].entries.append(self.entries[id])
        self.readers = Counter(entry.read for entry in self.entries.values())
        self.expressions = {row[0]: Expression(*row) for row in rows["expressions"]}
        for id, scope, keyword, template, sql, line in rows["clauses"]:
            self.expressions[id] = Expression(id, scope, "", template, line, keyword, sql)
            self.scopes[scope].clauses.append(self.expressions[id])
        for id, number, *operand in rows["operands"]:
            self.expressions[id].operands.setdefault(number, []).append(Operand(*operand))
        self.comes_from: defaultdict[str, list[str]] = defaultdict(list)
        for target, source in rows["comes_from"]:
            self.comes_from[target].append(source)
        self.roots: defaultdict[str, list[str]] = defaultdict(list)
        for node, scope in rows["root"]:
            self.roots[node].append(scope)
        self.writers: defaultdict[str, list[Writer]] = defaultdict(list)
        for column, projection, file, line, action in rows["writer"]:
            self.writers[column].append(Writer(file, line, action, projection))
        for writers in self.writers.values():
            writers.sort()
        self.offsets: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for id, read, earlier in rows["offsets"]:
            self.offsets[id][read] = earlier
        self.settings = {(id, outer): inner for id, outer, inner in rows["settings"]}
        self.labels: defaultdict[str, dict[tuple[str, int], str]] = defaultdict(dict)
        for node, clause, setting, label in rows["shown"]:
            self.labels[node][clause, setting] = label

    def dialect(self, expression: Expression) -> str:
        return self.scopes[expression.scope].dialect

    def dialect_of(self, node: str) -> str:
        return next((self.scopes[scope].dialect for scope in self.roots[node]), "")

    def is_source(self, column: str) -> bool:
        """A column that is only ever updated got its first values from outside."""
        return all(writer.action == "update" for writer in self.writers[column])

    def bearing(self, node: str) -> object:
        """Return a value that is equal for nodes whose conditions read the same."""
        kept = self.labels[node].items(), self.numbered[node], self.followed[node]
        return *self.roots[node], *map(frozenset, kept)

    def uses(self, node: str) -> dict[str, int]:
        """Return how many times each of a node's `reads` is written out in its formula."""
        if not (expression := self.expressions.get(node)):
            return dict.fromkeys(self.reads(node), 1)
        if expression.uses is None:
            expression.uses = uses = Counter(self.reads(node))
            placed = Counter(templates.PLACEHOLDER.findall(expression.template))
            for number, count in placed.items():
                for operand in expression.operands.get(int(number), ()) if count > 1 else ():
                    if operand.read in uses:
                        uses[operand.read] += count - 1
        return expression.uses

    def reads(self, node: str) -> list[str]:
        """Return the expressions and columns that a node's formula holds, once for each use."""
        if node not in self.expressions:
            return [writer.projection for writer in self.writers[node]]
        found = []
        for operands in self.expressions[node].operands.values():
            for kind, read, entry in operands:
                if kind == "subquery":
                    found += [clause.id for clause in self.scopes[self.entries[entry].read].clauses]
                elif kind != "unbound":
                    found.append(read)
        return found
