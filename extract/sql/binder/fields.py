"""The fields of struct columns."""

from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..catalog import STAR, Fields
from ..outline.model import WHOLE, Expr, Usage
from ..templates import placeholder
from .graph import Ref, Scope, Value


def fields_of(ref: Ref, visited: set[Value] | None = None) -> Fields | None:
    """Return the fields of a struct, or of an array's elements, when they are known."""
    source, target = ref.input, ref.target
    if isinstance(target, str):
        if not (source and source.shape):
            return None
        kind = source.shape.columns.get(target, "")
        dialect = source.scope.recorder.script.dialect
        return source.shape.fields.get(target) or _declared_fields(kind, dialect)
    visited = set() if visited is None else visited
    if target in visited:
        return None
    visited.add(target)
    built: Fields = dict.fromkeys(target.expr.fields) if target.expr else {}
    for operand, read in target.reads:
        usage = target.expr.usages[operand - 1] if target.expr else WHOLE
        if not usage.keeps_fields:
            continue
        found = fields_of(read, visited)
        for key in usage.reads.split(".")[:-1]:
            found = found.get(key) if found else None
        if usage.writes.count(".") == 1:
            built[usage.writes[:-1]] = found
        elif found and not usage.writes and not built:
            return found
    return built or None


@lru_cache(maxsize=4096)
def _declared_fields(kind: str, dialect: str) -> Fields | None:
    if not any(word in kind.lower() for word in ("struct", "row", "tuple", "object", "nested")):
        return None
    for reading in (dialect, ""):
        try:
            return _type_fields(exp.DataType.build(kind, dialect=reading))
        except SqlglotError:
            continue
    return None


def _type_fields(kind: exp.Expr | None) -> Fields | None:
    parts = kind.expressions if kind else []
    if len(parts) == 1 and isinstance(parts[0], exp.DataType):
        return _type_fields(parts[0])
    named = [part for part in parts if isinstance(part, exp.ColumnDef)]
    return {part.name.lower(): _type_fields(part.kind) for part in named} or None


def quoted(name: str, scope: Scope) -> str:
    return exp.to_identifier(name).sql(scope.recorder.script.dialect)


def field_of(scope: Scope, ref: Ref, path: tuple[str, ...], line: int) -> Ref:
    """Return the field `path` of a struct."""
    if not path:
        return ref
    template = ".".join([f"({placeholder(1)})", *(quoted(key, scope) for key in path)])
    usage = Usage(reads="".join(f"{key}." for key in path), keeps_fields=True)
    return _composite(scope, path[-1], Expr(template, [], [usage], line), [ref])


def row_of(scope: Scope, columns: list[tuple[str, Ref]], line: int) -> Ref:
    """Return a struct of `columns`."""
    entries = [
        f"{placeholder(n)} AS {quoted(name, scope)}" for n, (name, _) in enumerate(columns, 1)
    ]
    usages = [Usage(writes=f"{name}." * (name != STAR), keeps_fields=True) for name, _ in columns]
    names = tuple(name for name, _ in columns)
    expr = Expr(f"STRUCT({', '.join(entries)})", [], usages, line, names)
    return _composite(scope, "", expr, [ref for _, ref in columns])


def _composite(scope: Scope, name: str, expr: Expr, refs: list[Ref]) -> Ref:
    value = scope.projection(name, expr.template, expr.line)
    value.expr = expr
    for operand, (ref, usage) in enumerate(zip(refs, expr.usages, strict=True), 1):
        value.read(operand, ref)
        value.uses(operand, usage)
    return Ref(None, value)
