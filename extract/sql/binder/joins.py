"""Binds a FROM clause."""

from dataclasses import replace
from functools import partial

from msgspec import structs

from ..catalog import STAR, Chance
from ..causes import (
    MISMATCHED_COLUMNS,
    OPAQUE_FUNCTION,
    SAME_BUT_FOR_CASE,
    UNKNOWN_COLUMNS,
)
from ..outline.model import Function, Joined, Name, Source, Table, Usage
from ..templates import placeholder
from .bindings import Binding
from .expressions import clause, condition
from .frame import Frame, Import
from .graph import Input, Opening, Output, Ref, Scope
from .table_functions import bind_function


def bind_from(frame: Frame, sources: list[Source], optional: frozenset[str] = frozenset()) -> None:
    """Add `sources` to the frame. `optional` are the aliases that Oracle's (+) marks."""
    for source in sources:
        role = "left" if source.alias in optional else source.role
        added = _bindings(frame, source, role)
        left = list(frame.bindings)
        frame.bindings += added
        position = added[0].input.position
        if source.alias and any(_is_namesake(other, added[0]) for other in left):
            reason = f"two inputs are called {source.alias}; the first is taken"
            frame.scope.recorder.gap(source.line, SAME_BUT_FOR_CASE, reason)
        if source.detail:
            frame.scope.recorder.add("detail", added[0].input.id, "rows", source.detail)
        using = list(source.using) or (
            _shared(frame, left, added, source) if source.natural else []
        )
        if using:
            _join_using(frame, left, added, using, source)
        if source.on:
            condition(frame, source.on, position)
        if role in ("semi", "anti"):
            frame.bindings = left


def _is_namesake(one: Binding, other: Binding) -> bool:
    """`a.t JOIN b.t` is allowed. Two aliases are not, unless they differ by case."""
    is_given = other.alias != other.input.relation.rpartition(".")[2]
    return one.alias == other.alias and is_given and not other.is_function


def note_cross_joins(frame: Frame) -> None:
    """Record each cross join, unless the WHERE ties it to another input, as in old-style joins."""
    scope = frame.scope
    if scope.recorder.script.is_aligned:
        return
    read = [
        {ref.input for _, ref in found.reads} for found in scope.clauses if "WHERE" in found.keyword
    ]
    tied = {source for inputs in read if len(inputs) > 1 for source in inputs}
    for source, binding in {binding.input: binding for binding in frame.bindings}.items():
        if source.role == "cross" and source not in tied:
            scope.clause("CROSS JOIN", source.position, "SELECT 1", binding.label, source.line)


def _bindings(frame: Frame, source: Source, role: str) -> list[Binding]:
    scope, body, recorder = frame.scope, source.body, frame.scope.recorder
    if isinstance(body, Joined):
        return _bracketed(frame, body, role, source.line)
    if isinstance(body, Function) and body.name and (view := recorder.resolve(f"{body.name}()")):
        binding = _stored(frame, view, role, source)
        binding.rename([column.name for column in body.columns], source.line)
        if body.arguments and body.arguments.operands:
            reason = f"the columns given to {body.name}() are traced to its rows, not its values"
            recorder.gap(source.line, OPAQUE_FUNCTION, reason)
    elif isinstance(body, Function):
        binding = Binding(
            scope.nest(bind_function(frame, body, source), role, source.line), source.alias
        )
    elif not isinstance(body, Table):
        child = frame.bind_query(body, frame if source.lateral else frame.outer, frame.ctes)
        binding = Binding(scope.nest(child, role, source.line), source.alias)
    elif isinstance(cte := None if body.stored else frame.ctes.get(body.name), Import):
        cte.is_read = True
        binding = _stored(frame, cte.relation, role, structs.replace(source, line=cte.line))
    elif cte:
        binding = Binding(scope.nest(cte.scope, role, source.line), source.alias)
        binding.rename(cte.columns, source.line)
        if cte.unfinished:
            binding.input.loops = True
            recorder.add("loops", binding.input.id)
    else:
        binding = _stored(frame, recorder.resolve(body.name), role, source)
        if body.changed:
            recorder.add("changed_input", binding.input.id)
    if isinstance(body, Function) and body.arguments:
        clause(frame, "UNNEST", binding.input.position, body.arguments, source.alias)
    if source.columns:
        binding.rename(source.columns, source.line)
    if source.proposed is not None:
        _propose(binding, source)
    return [binding]


def _propose(binding: Binding, source: Source) -> None:
    """Give an upsert's new rows the columns of its target. Those not inserted have defaults."""
    child, recorder = binding.input.child, binding.input.scope.recorder
    assert child
    shape = recorder.catalog.shape(recorder.target, recorder.script.file)
    if not source.columns and shape.has_order:
        binding.rename(tuple(shape.columns), source.line)
    is_placed = source.columns or shape.has_order
    inner = (scope for scope in recorder.scopes if scope is not binding.input.scope)
    reads_tables = any(reading.relation for scope in inner for reading in scope.inputs)
    for name in source.proposed or ():
        if name not in binding.index and (is_placed or not binding.chance(name)):
            if reads_tables and not is_placed:
                reason = f"which of the inserted values goes to {name} is not known"
                recorder.gap(source.line, MISMATCHED_COLUMNS, reason)
            template = "DEFAULT" if is_placed else "INSERTED_VALUE()"
            binding.add(Output(name, child.projection(name, template, source.line)))


def _stored(frame: Frame, relation: str, role: str, source: Source) -> Binding:
    recorder = frame.scope.recorder
    added = frame.scope.add_input(role, source.line)
    added.relation, added.shape = relation, recorder.catalog.shape(relation, recorder.script.file)
    recorder.has_structs |= bool(added.shape.fields or added.shape.maps)
    recorder.add("scan", added.id, relation)
    return Binding(added, source.alias)


def _bracketed(frame: Frame, joined: Joined, role: str, line: int) -> list[Binding]:
    """Bind `(a JOIN b)` as a scope of its own, whose entries keep their aliases outside it."""
    scope = Scope(frame.scope.recorder, "select", "", line)
    inner = Frame(scope, frame, frame.ctes, frame.bind_query)
    bind_from(inner, joined.sources)
    nested = frame.scope.nest(scope, role, line)
    frame.merged |= {n: Ref(nested, scope.passing(n, ref, line)) for n, ref in inner.merged.items()}
    outside = [_Enclosed(nested, binding, line) for binding in inner.bindings]
    frame.joins_using |= {
        b: inner.joins_using[b.inner] for b in outside if b.inner in inner.joins_using
    }
    return list(outside)


class _Enclosed(Binding):
    """An entry of bracketed joins, seen from outside the brackets."""

    def __init__(self, nested: Input, inner: Binding, line: int) -> None:
        outputs = [
            Output(name, None, partial(inner.ref, at), line, inner.is_placed(at))
            for at, name in enumerate(inner.names)
        ]
        super().__init__(nested, inner.alias, outputs)
        self.inner = inner
        self.line = line

    def chance(self, name: str) -> Chance:
        return self.inner.chance(name)

    def guess(self, name: str) -> Ref:
        return Ref(
            self.input, self.inner.input.scope.passing(name, self.inner.guess(name), self.line)
        )

    def opening(self, hidden: set[str], line: int) -> Opening | None:
        found = self.inner.opening(hidden, line)
        return found._replace(guess=self.guess) if found else None


def _shared(frame: Frame, left: list[Binding], right: list[Binding], source: Source) -> list[str]:
    if any(STAR in binding.index for binding in (*left, *right)):
        reason = "a NATURAL JOIN matches columns that are not all known"
        frame.scope.recorder.gap(source.line, UNKNOWN_COLUMNS, reason)
    theirs = {name for binding in right for name in binding.names} - {STAR, ""}
    return list({name: None for binding in left for name in binding.names if name in theirs})


def _join_using(
    frame: Frame, left: list[Binding], right: list[Binding], names: list[str], source: Source
) -> None:
    scope, line, position = frame.scope, source.line, right[0].input.position
    pairs = [f"{placeholder(2 * n + 1)} = {placeholder(2 * n + 2)}" for n in range(len(names))]
    sql = f"USING ({', '.join(names)})"
    joined = scope.clause(source.keyword, position, " AND ".join(pairs), sql, line)
    for index, name in enumerate(names):
        one, other = 2 * index + 1, 2 * index + 2
        sides = (
            replace(frame, bindings=left, outer=None),
            replace(frame, bindings=right, outer=None, merged={}),
        )
        first, second = (side.resolve(Name((name,), line), Usage()) for side in sides)
        joined.read(one, first)
        joined.read(other, second)
        scope.recorder.add("equates", joined.id, one, position)
        scope.recorder.add("equates", joined.id, other, position - 1)
        for operand, opposite in ((one, other), (other, one)):
            scope.recorder.add("equal_operands", joined.id, operand, opposite)
            scope.recorder.add("rejects_null", joined.id, operand)
        if source.role == "full":
            either = scope.projection(name, f"COALESCE({placeholder(1)}, {placeholder(2)})", line)
            either.read(1, first)
            either.read(2, second)
            frame.merged[name] = Ref(None, either)
        else:
            frame.merged[name] = second if source.role == "right" else first
    frame.joins_using[right[0]] = names
