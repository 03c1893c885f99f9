"""A statement while it is being bound. Each part records its fact when it is made."""

from __future__ import annotations

import re
from base64 import urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from ...facts import Cause, Facts
from ...inputs import Script
from ..catalog import STAR, Catalog, Chance, Shape
from ..dialects import name_rules
from ..outline.model import Expr, Usage

# The clock stands still while a statement runs.
_VALUE = r"-?\d+(\.\d+)?|'[^']*'|TRUE|FALSE|NULL|CURRENT_(DATE|TIMESTAMP)(\(\))?|NOW\(\)"
_CONSTANT = re.compile(rf"{_VALUE}|CAST\(({_VALUE}) AS [\w ]+(\([\d, ]+\))?\)", re.IGNORECASE)


def id_prefix(statement: str) -> str:
    """Short ids keep the tables small; 48 bits keep statements apart."""
    return urlsafe_b64encode(blake2b(statement.encode(), digest_size=6).digest()).decode()


class Recorder:
    """One statement's identity, and where its facts go."""

    def __init__(
        self, id: str, script: Script, facts: Facts, catalog: Catalog, resolve: Callable[[str], str]
    ) -> None:
        self.id = id
        self.script = script
        self.rules = name_rules(script.dialect)
        # Facts about relations and files are shared. Those about the statement are its own.
        self.shared = facts
        self.own = Facts()
        self.rows = self.own.rows
        self.add = self.own.add
        # These two run for every column, so they avoid a call of Python code.
        self.line: Callable[[int], int] = script.line if script.lines else int
        self.new_id = map(f"{id_prefix(id)}%04x".__mod__, count(1)).__next__
        self.catalog = catalog
        # From a name as written to a relation's id.
        self.resolve = resolve
        self.target = ""
        # For each call of a function that reads tables, the relations that may stand for it.
        self.functions: dict[str, list[str]] = {}
        self.scopes: list[Scope] = []
        self.star_readings: list[StarReading] = []
        self.has_structs = False
        self._bases = 0

    def new_basis(self) -> str:
        """Keys downstream name their basis, so it keeps its id when a column is added."""
        self._bases += 1
        return f"{id_prefix(self.id)}k{self._bases:03x}"

    def gap(self, line: int, cause: Cause, reason: str, relation: str = "") -> None:
        self.shared.gap(self.script.file, self.line(line), cause, reason, relation or self.target)


@dataclass(eq=False, slots=True)
class StarReading:
    """A star over a stored relation that may have more columns than are known."""

    relation: str
    shape: Shape
    line: int
    # A column that is not among the known ones was read through it.
    guessed: bool = False


@dataclass(eq=False, slots=True)
class Input:
    id: str
    scope: Scope
    position: int
    role: str
    line: int
    relation: str = ""
    shape: Shape | None = None
    child: Scope | None = None
    loops: bool = False


# These three are made for every column, and a Struct is made several times faster than a class.
class Ref(Struct, frozen=True):
    """What a name is bound to: a stored column by name, or a value of some scope."""

    input: Input | None
    target: Value | str
    assumed: bool = False

    def assuming(self, is_assumed: bool = True) -> Ref:
        return Ref(self.input, self.target, self.assumed or is_assumed)


class Value(Struct, eq=False):
    """A projection or a clause."""

    id: str
    scope: Scope
    name: str
    template: str
    line: int
    keyword: str = ""
    expr: Expr | None = None
    reads: list[tuple[int, Ref]] = []
    subqueries: tuple[tuple[int, Input], ...] = ()

    def read(self, operand: int, ref: Ref, line: int = 0) -> None:
        recorder = self.scope.recorder
        source, target = ref.input, ref.target
        self.reads.append((operand, ref))
        if not isinstance(target, str):
            row = self.id, operand, source.id if source else "", target.id
            recorder.rows["projection_read"].append(row)
        elif source and source.shape:
            if target not in source.shape.columns:
                source.shape.see(target, not ref.assumed)
            line = recorder.line(line) if line else self.line
            column = f"{source.relation}.{target}"
            recorder.rows["column_read"].append((self.id, operand, source.id, column, line))
        else:
            recorder.add("unbound", self.id, operand, target)
        if ref.assumed:
            recorder.add("assumed_read", self.id, operand)

    def uses(self, operand: int, usage: Usage) -> None:
        add = self.scope.recorder.add
        if usage.reads:
            add("field_read", self.id, operand, usage.reads)
        if usage.writes:
            self.scope.recorder.has_structs = True
            add("field_write", self.id, operand, usage.writes)
        if usage.keeps_fields:
            add("keeps_fields", self.id, operand)
        for function in usage.functions:
            add("called_with", self.id, operand, function)
        if usage.aggregate:
            add("aggregated", self.id, operand, usage.aggregate)


class Output(Struct, eq=False):
    """A column of a scope. One that a star passes on gets its projection only when it is read."""

    name: str
    value: Value | None = None
    source: Callable[[], Ref] | None = None
    line: int = 0
    # False when unknown columns may come before it.
    placed: bool = True


class Opening(NamedTuple):
    """A way in which a scope may have columns that are not among its outputs."""

    chance: Callable[[str], Chance]
    guess: Callable[[str], Ref]
    stars: Sequence[StarReading] = ()


@dataclass(eq=False)
class Scope:
    recorder: Recorder
    kind: str
    name: str
    line: int
    inputs: list[Input] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)
    openings: list[Opening] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    clauses: list[Value] = field(default_factory=list)
    # Both are kept by name, so that a diamond of stars is walked once.
    chances: dict[str, Chance] = field(default_factory=dict)
    guesses: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        recorder = self.recorder
        self.id = recorder.new_id()
        recorder.scopes.append(self)
        recorder.add("scope", self.id, recorder.id, self.kind, self.name, recorder.line(self.line))

    def add_input(self, role: str, line: int) -> Input:
        recorder = self.recorder
        added = Input(recorder.new_id(), self, len(self.inputs) + 1, role, line)
        recorder.add("scope_input", added.id, self.id, added.position, role, recorder.line(line))
        self.inputs.append(added)
        return added

    def nest(self, child: Scope, role: str, line: int) -> Input:
        added = self.add_input(role, line)
        added.child = child
        self.recorder.add("nests", added.id, child.id)
        return added

    def projection(self, name: str, template: str, line: int) -> Value:
        recorder = self.recorder
        value = Value(recorder.new_id(), self, name, template, recorder.line(line))
        recorder.rows["projection"].append((value.id, self.id, name, template, value.line))
        self.values.append(value)
        return value

    def passing(self, name: str, ref: Ref, line: int) -> Value:
        value = self.projection(name, "", line)
        value.read(1, ref)
        return value

    def clause(self, keyword: str, position: int, template: str, sql: str, line: int) -> Value:
        recorder = self.recorder
        value = Value(recorder.new_id(), self, "", template, recorder.line(line), keyword)
        recorder.add("clause", value.id, self.id, keyword, position, template, sql, value.line)
        self.clauses.append(value)
        return value

    def value(self, output: Output) -> Value:
        if output.value is None:
            assert output.source
            output.value = self.passing(output.name, output.source(), output.line)
        return output.value

    def key(self, parts: Sequence[Value], claim: str, line: int) -> None:
        recorder = self.recorder
        basis = recorder.new_basis()
        # A constant tells no rows apart.
        unique = dict.fromkeys(part for part in parts if not _CONSTANT.fullmatch(part.template))
        recorder.add("scope_key", basis, self.id, len(unique), claim, recorder.line(line))
        for position, part in enumerate(unique, 1):
            recorder.add("scope_key_part", basis, position, part.id)

    def chance(self, name: str) -> Chance:
        if name not in self.chances:
            self.chances[name] = Chance.NONE  # A recursive CTE asks itself.
            self.chances[name] = max((o.chance(name) for o in self.openings), default=Chance.NONE)
        return self.chances[name]

    @property
    def stars(self) -> list[StarReading]:
        return list({star: None for opening in self.openings for star in opening.stars})

    @property
    def is_open(self) -> bool:
        return any(output.name == STAR for output in self.outputs)
