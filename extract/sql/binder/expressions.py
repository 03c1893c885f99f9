"""Binds the operands of expressions and predicates."""

from functools import partial

from msgspec import structs

from ..catalog import STAR
from ..causes import MISMATCHED_COLUMNS, UNKNOWN_FIELDS
from ..outline.model import (
    WHOLE,
    Expr,
    Name,
    Operand,
    Position,
    Predicate,
    Select,
    Source,
    Star,
    Subquery,
    Table,
    Usage,
)
from .fields import has_unlike_structs, is_map, makes_map
from .frame import Frame
from .graph import Ref, Value
from .stars import expand

_AS_IS = Expr("", [], [WHOLE], 0)


def project(frame: Frame, expr: Expr, name: str, given: tuple[int, Ref] | None = None) -> Value:
    """Return a projection of `expr`. `given` stands in for one of its operands."""
    value = frame.scope.projection(name, expr.template, expr.line)
    _bind(frame, value, expr, given)
    return value


def pass_on(frame: Frame, name: Name) -> Value:
    """Return a projection of the column `name`, under its own name."""
    value = frame.scope.projection(name.parts[-1], "", name.line)
    value.expr = _AS_IS
    value.read(1, frame.resolve(name, WHOLE), name.line)
    return value


def reference(frame: Frame, expr: Expr) -> Ref:
    """Return what `expr` is, with no projection of its own if it is a plain name."""
    if not expr.template and isinstance(name := expr.operands[0], Name):
        return frame.resolve(name, expr.usages[0])
    return Ref(None, project(frame, expr, ""))


def clause(frame: Frame, keyword: str, position: int, expr: Expr, sql: str) -> Value:
    value = frame.scope.clause(keyword, position, expr.template, sql, expr.line)
    _bind(frame, value, expr, None)
    return value


def condition(frame: Frame, predicate: Predicate, position: int = 0) -> Value:
    value = clause(frame, predicate.keyword, position, predicate.expr, predicate.sql)
    add = frame.scope.recorder.add
    refs = dict(value.reads)
    for operand, others, is_bare in predicate.equalities:
        latest = [_latest_input(frame, refs.get(other)) for other in others]
        add("equates", value.id, operand, max(latest, default=0))
        if is_bare:
            add("equal_operands", value.id, operand, others[0])
    for operand in predicate.at_most_one:
        add("at_most_one", value.id, operand)
    for operand in predicate.rejects_null:
        add("rejects_null", value.id, operand)
    return value


def _latest_input(frame: Frame, ref: Ref | None) -> int:
    """Return the position of the last input that `ref` may depend on."""
    if ref and ref.input and ref.input.scope is frame.scope:
        return ref.input.position
    if ref and not ref.input and isinstance(ref.target, Value) and not ref.target.reads:
        return 0
    return len(frame.scope.inputs) + 1


def _bind(frame: Frame, value: Value, expr: Expr, given: tuple[int, Ref] | None) -> None:
    if expr.calls and frame.scope.recorder.functions:
        expr = _with_functions(expr, frame.scope.recorder.functions)
    value.expr = expr
    if not (expr.template or given) and isinstance(name := expr.operands[0], Name):
        value.read(1, frame.resolve(name, expr.usages[0]), name.line)
        return
    for number, (operand, usage) in enumerate(zip(expr.operands, expr.usages, strict=True), 1):
        if given and given[0] == number:
            value.read(number, given[1])
        elif isinstance(operand, Name):
            ref = frame.resolve(operand, usage)
            value.read(number, ref.assuming() if usage.guessed else ref, operand.line)
            if usage.keyed and is_map(ref):
                reason = f"{operand.parts[-1]} is read by a key that is known only at run time"
                frame.scope.recorder.gap(operand.line, UNKNOWN_FIELDS, reason)
        else:
            for ref in _several(frame, value, number, operand, usage):
                value.read(number, ref)
        if expr.template:
            value.uses(number, usage)
    recorder = frame.scope.recorder
    recorder.has_structs |= makes_map(expr.template)
    if recorder.has_structs and recorder.script.dialect == "bigquery" and has_unlike_structs(value):
        reason = "structs with different field names are followed by name, and not by position"
        recorder.gap(expr.line, UNKNOWN_FIELDS, reason)
    add = recorder.add
    if expr.windowed:
        add("windowed", value.id)
    if expr.counts_rows:
        add("counts_rows", value.id, expr.counts_rows)


def _with_functions(expr: Expr, functions: dict[str, list[str]]) -> Expr:
    """Add an operand, which the template does not mention, for each function that reads tables."""
    operands, usages = list(expr.operands), list(expr.usages)
    for name in expr.calls:
        for id in functions.get(name, ()):
            source = Source(Table(id, stored=True), expr.line)
            operands.append(Subquery(Select(expr.line, [source], [Star(line=expr.line)])))
            usages.append(Usage())
    return structs.replace(expr, operands=operands, usages=usages)


def _several(frame: Frame, value: Value, number: int, operand: Operand, usage: Usage) -> list[Ref]:
    line = value.expr.line if value.expr else 1
    if isinstance(operand, Subquery):
        child = frame.bind_query(operand.query, frame, frame.ctes)
        source = frame.scope.nest(child, "subquery", child.line)
        frame.scope.recorder.add("subquery", value.id, number, source.id)
        value.subqueries += ((number, source),)
        if operand.exists:
            for reading in child.stars:
                reading.line = 0  # EXISTS reads no column, so nothing is missed.
            return []
        return [Ref(source, child.value(output)) for output in child.outputs]
    assert not isinstance(operand, Name)
    files = [binding for binding in frame.bindings if binding.input.relation.startswith("@")]
    if isinstance(operand, Position) and len(files) == 1:
        return [files[0].guess(f"${operand.number}")]  # A stage's columns have no other names.
    star = operand if isinstance(operand, Star) else Star(operand.qualifier, line=line)
    outputs, openings = expand(frame, star, partial(project, frame))
    if isinstance(operand, Position):
        chosen = outputs[operand.number - 1 : operand.number]
        if chosen and chosen[0].placed:
            outputs = chosen
        else:
            reason = f"column number {operand.number} is read from columns that are not all known"
            frame.scope.recorder.gap(line, MISMATCHED_COLUMNS, reason)
            outputs = [output for output in outputs if output.name == STAR]
    for reading in (star for opening in openings for star in opening.stars):
        reading.guessed |= any(output.name == STAR for output in outputs)
    return [o.source() if o.source else Ref(None, frame.scope.value(o)) for o in outputs]
