"""The statements that write some relations, as queries/statements.dl gives them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...store import Store


class Read(NamedTuple):
    # column, projection, subquery or unbound.
    kind: str
    target: str
    entry: str


@dataclass(eq=False)
class Expression:
    """A projection, or a clause if it has a keyword."""

    id: str
    scope: str
    name: str
    template: str
    keyword: str
    position: int
    sql: str
    operands: dict[int, list[Read]] = field(default_factory=dict)


class Entry(NamedTuple):
    scope: str
    position: int
    id: str
    role: str
    # A stored relation, or a scope.
    read: str


@dataclass(eq=False)
class Scope:
    id: str
    kind: str
    dialect: str
    entries: list[Entry] = field(default_factory=list)
    projections: list[Expression] = field(default_factory=list)
    clauses: list[Expression] = field(default_factory=list)


class Statement(NamedTuple):
    file: str
    line: int
    id: str
    action: str


class Statements:
    def __init__(self, store: Store, relations: Iterable[str]) -> None:
        rows = store.ask("statements", asked=[(relation,) for relation in relations])
        self.writing: defaultdict[str, list[Statement]] = defaultdict(list)
        for relation, *rest in rows["written_by"]:
            self.writing[relation].append(Statement(*rest))
        self.roots: dict[str, str] = dict(rows["roots"])
        self.scopes = {row[0]: Scope(*row) for row in rows["scopes"]}
        self.entries: dict[str, Entry] = {}
        for entry in map(Entry._make, rows["inputs"]):
            self.entries[entry.id] = entry
            self.scopes[entry.scope].entries.append(entry)
        self.expressions = {row[0]: Expression(*row) for row in rows["expressions"]}
        for found in self.expressions.values():
            scope = self.scopes[found.scope]
            (scope.clauses if found.keyword else scope.projections).append(found)
        for id, number, target, kind, entry in rows["operands"]:
            self.expressions[id].operands.setdefault(number, []).append(Read(kind, target, entry))
        self.assigned: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for scope, projection, name in rows["assigned"]:
            self.assigned[scope].append((name, projection))
        self._marks: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for part, mark, text in rows["marks"]:
            self._marks[part, mark].append(text)
        # For each column, the joins that it uses among those that leave the rows as they are.
        self.needed: defaultdict[str, set[str]] = defaultdict(set)
        for column, entry in rows["needed"]:
            self.needed[column].add(entry)
        self._sizes: dict[str, int] = {}

    def marks(self, part: str, kind: str) -> list[str]:
        return self._marks.get((part, kind), [])

    def children(self, scope: str) -> list[str]:
        entries = self.scopes[scope].entries
        return [e.read for e in entries if e.read in self.scopes and not self.marks(e.id, "loops")]

    def results(self, relation: str) -> list[str]:
        return [self.roots[s.id] for s in self.writing[relation] if s.id in self.roots]

    def reached(self, relation: str) -> list[Scope]:
        """Return the scopes that the results of `relation` read, at any depth."""
        found = dict.fromkeys(self.results(relation))
        pending = list(found)
        while pending:
            new = [child for child in self.children(pending.pop()) if child not in found]
            found |= dict.fromkeys(new)
            pending += new
        return [self.scopes[id] for id in found]

    def size(self, scope: str) -> int:
        """Return how many scopes there are once each CTE is written out wherever it is read."""
        if scope not in self._sizes:
            self._sizes[scope] = 1 + sum(map(self.size, self.children(scope)))
        return self._sizes[scope]
