"""The fields of struct columns."""

import re
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..catalog import STAR, Fields
from ..causes import UNKNOWN_FIELDS
from ..outline.model import WHOLE, Expr, Usage
from ..templates import ELEMENT, placeholder
from .graph import Ref, Scope, Value

_ELEMENT_OF = f"{ELEMENT.upper()}("
_AS_IT_IS = ("", f"{_ELEMENT_OF}{placeholder(1)})")
_POSITIONAL = ("spark", "databricks", "hive", "bigquery", "trino", "presto", "athena")
_MAP_TYPE = re.compile(r"map\b|hstore|object$|jsonb?$|variant$|super$", re.IGNORECASE)
_STRUCT_TYPE = re.compile(r"struct\(.*\)", re.IGNORECASE | re.DOTALL)
_MAKES_MAP = re.compile(
    r"\b(map(_agg|_from_\w+|_concat)?|object_(construct\w*|agg)|jsonb?_(build_)?object\w*) ?[({]",
    re.IGNORECASE,
)


def fields_of(ref: Ref, visited: set[Value] | None = None) -> Fields | None:
    """Return the fields of a struct, or of an array's elements, when they are known."""
    source, target = ref.input, ref.target
    if isinstance(target, str):
        if not (source and source.shape):
            return None
        kind = source.shape.columns.get(target, "")
        dialect = source.scope.recorder.script.dialect
        return source.shape.fields.get(target) or declared_fields(kind, dialect)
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
    if built and _MAKES_MAP.search(target.template):
        built[STAR] = None  # Keys have no positions, and other rows may have others.
    return built or None


def has_unlike_structs(value: Value) -> bool:
    """Say whether `value` chooses between structs that name their fields differently."""
    if value.expr is None:
        return False
    names = {value.expr.fields}
    for operand, read in value.reads:
        usage = value.expr.usages[operand - 1]
        if usage.keeps_fields and not (usage.reads or usage.writes):
            names.add(tuple(fields_of(read) or ()))
    return len({each for each in names if each and all(each) and STAR not in each}) > 1


def makes_map(template: str) -> bool:
    return bool(_MAKES_MAP.match(template))


def _origin(ref: Ref, passing: tuple[str, ...]) -> Ref:
    """Follow `ref` back through the projections whose template is one of `passing`."""
    seen = set()
    while isinstance(value := ref.target, Value) and value not in seen:
        if value.template not in passing or not value.reads:
            break
        seen.add(value)
        ref = value.reads[0][1]
    return ref


def is_map(ref: Ref) -> bool:
    """Say whether `ref` is known to be a map or an object, and so no array."""
    ref = _origin(ref, _AS_IT_IS)
    if isinstance(ref.target, Value):
        return makes_map(ref.target.template.removeprefix(_ELEMENT_OF))
    if not (ref.input and (shape := ref.input.shape)):
        return False
    return ref.target in shape.maps or bool(_MAP_TYPE.match(shape.columns.get(ref.target, "")))


def unnested_struct(scope: Scope, value: Value | None, line: int) -> Ref | None:
    """Return the struct whose fields DuckDB's `UNNEST(x)` makes columns, unless `x` is a list."""
    if not (value and value.template == f"UNNEST({placeholder(1)})" and value.reads):
        return None
    struct = value.reads[0][1]
    ref = _origin(struct, ("",))
    if isinstance(ref.target, Value):
        return struct if ref.target.template.startswith("{") and fields_of(struct) else None
    if not (ref.input and (shape := ref.input.shape)):
        return None
    kind = shape.columns.get(ref.target, "")
    if not (kind or value.name) and shape.fields.get(ref.target):
        reason = f"{ref.target} is unnested as a list, though it may be one struct"
        scope.recorder.gap(line, UNKNOWN_FIELDS, reason)
    return struct if _STRUCT_TYPE.fullmatch(kind) else None


def with_fields(scope: Scope, ref: Ref, fields: Fields | None, line: int) -> Ref:
    """Return a struct as it is once it goes, field by field, into one that has `fields`."""
    dialect = scope.recorder.script.dialect
    own, names = list(fields_of(ref) or ()), list(fields or ())
    # Spark may match the same names in another order.
    by_name = dialect not in _POSITIONAL or (set(own) == set(names) and dialect in _POSITIONAL[:2])
    if not (own and names) or own == names or by_name or STAR in (*own, *names):
        return ref
    template = f"AS_FIELDS({', '.join([placeholder(1), *(f'{name!r}' for name in names)])})"
    if len(own) != len(names) or "" in (*own, *names):
        return _composite(scope, "", Expr(template, [], [Usage()], line), [ref])
    usages = [Usage(f"{old}.", f"{new}.", True) for old, new in zip(own, names, strict=True)]
    return _composite(scope, "", Expr(template, [], usages, line, tuple(names)), [ref] * len(own))


@lru_cache(maxsize=4096)
def declared_fields(kind: str, dialect: str) -> Fields | None:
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
