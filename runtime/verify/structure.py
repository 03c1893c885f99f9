"""The statements that fill relations, as the stored facts describe them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from ..store import Store


@dataclass(eq=False)
class Scope:
    kind: str
    dialect: str
    inputs: list[Input] = field(default_factory=list)
    clauses: list[Expression] = field(default_factory=list)


@dataclass(eq=False)
class Input:
    scope: Scope
    position: int
    role: str
    relation: str = ""
    child: Scope | None = None
    loops: bool = False


class Read(NamedTuple):
    """A stored `column` or a `projection`, through `entry`. With neither, `entry` is a subquery."""

    entry: Input | None
    column: str = ""
    projection: Expression | None = None


@dataclass(eq=False)
class Expression:
    scope: Scope
    template: str
    keyword: str = ""
    position: int = 0
    operands: dict[int, list[Read]] = field(default_factory=lambda: defaultdict(list))


@dataclass(eq=False)
class Statement:
    relation: str
    file: str
    line: int
    action: str
    scope: Scope
    # Every relation that it names, and every expression in it, used or not.
    reads: list[str]
    expressions: list[Expression]
    assigns: list[tuple[str, Expression]] = field(default_factory=list)


def statements(store: Store, relations: Sequence[str]) -> dict[str, list[Statement]]:
    """Return the statements that give each of `relations` rows or values, in the files' order."""
    results = store.rows(
        """SELECT s.id, r.scope, r.relation, s.file, s.line, s.action
        FROM result r JOIN statement s ON s.id = r.statement
        WHERE r.relation IN ? ORDER BY s.file, s.line, length(s.id), s.id""",
        relations,
    )
    scopes, owners = {}, {}
    for id, statement, kind, dialect in store.rows(
        """SELECT c.id, s.id, c.kind, s.dialect
        FROM scope c JOIN statement s ON s.id = c.statement WHERE s.id IN ?""",
        [row[0] for row in results],
    ):
        scopes[id] = scope = Scope(kind, dialect)
        owners[scope] = statement
    inputs = _inputs(store, scopes)
    expressions = _expressions(store, scopes, inputs)
    reads, held = defaultdict(set), defaultdict(list)
    for entry in inputs.values():
        reads[owners[entry.scope]].add(entry.relation)
    for expression in expressions.values():
        held[owners[expression.scope]].append(expression)
    found, by_scope = defaultdict(list), {}
    for id, top, relation, file, line, action in results:
        read = sorted(reads[id] - {""})
        by_scope[top] = Statement(relation, file, line, action, scopes[top], read, held[id])
        found[relation].append(by_scope[top])
    query = 'SELECT scope, "column", projection FROM assigns WHERE scope IN ? ORDER BY ALL'
    for top, column, projection in store.rows(query, list(by_scope)):
        by_scope[top].assigns.append((column, expressions[projection]))
    return found


def _inputs(store: Store, scopes: dict[str, Scope]) -> dict[str, Input]:
    inputs = {}
    for id, scope, position, role, relation, child, loops in store.rows(
        """SELECT entry, scope, position, role, relation, child, entry IN (FROM loops)
        FROM scope_input LEFT JOIN scan USING (entry) LEFT JOIN nests USING (entry)
        WHERE scope IN ? ORDER BY position, entry""",
        list(scopes),
    ):
        inputs[id] = Input(scopes[scope], position, role, relation or "", scopes.get(child), loops)
        scopes[scope].inputs.append(inputs[id])
    return inputs


def _expressions(
    store: Store, scopes: dict[str, Scope], inputs: dict[str, Input]
) -> dict[str, Expression]:
    expressions = {}
    for id, scope, template, keyword, position in store.rows(
        """FROM (
            SELECT id, scope, template, '', 0 FROM projection
            UNION ALL SELECT id, scope, template, keyword, position FROM clause
        ) WHERE scope IN ? ORDER BY id""",
        list(scopes),
    ):
        expressions[id] = Expression(scopes[scope], template, keyword, position)
        if keyword:
            scopes[scope].clauses.append(expressions[id])
    for id, operand, entry, column, projection in store.rows(
        """FROM (
            SELECT expression, operand, entry, "column", '' FROM column_read
            UNION SELECT expression, operand, entry, '', projection FROM projection_read
            UNION SELECT expression, operand, entry, '', '' FROM subquery
        ) WHERE expression IN ? ORDER BY ALL""",
        list(expressions),
    ):
        read = Read(inputs.get(entry), column, expressions.get(projection))
        expressions[id].operands[operand].append(read)
    return expressions


def fingerprint(written: Sequence[Statement]) -> str:
    """Return a text that changes with the formulas and conditions, and not with their layout."""
    known: dict[object, str] = {}

    def digest(part: Scope | Input | Expression | None) -> str:
        if part is not None and part not in known:
            known[part] = "recursive"
            known[part] = _hash(content(part))
        return known.get(part, "")

    def content(part: Scope | Input | Expression) -> object:
        if isinstance(part, Scope):
            joined = [digest(entry) for entry in part.inputs if entry.role != "subquery"]
            return part.kind, part.dialect, joined, sorted(map(digest, part.clauses))
        if isinstance(part, Input):
            return part.position, part.role, part.relation, digest(part.child)
        operands = [
            (number, sorted((digest(r.entry), r.column, digest(r.projection)) for r in reads))
            for number, reads in part.operands.items()
        ]
        return part.template, part.keyword, part.position, operands

    return _hash(
        [
            (s.action, digest(s.scope), sorted((name, digest(value)) for name, value in s.assigns))
            for s in written
        ]
    )


def _hash(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=12).hexdigest()
