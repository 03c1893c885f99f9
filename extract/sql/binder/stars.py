"""Expands a star into the columns that it stands for."""

import re
from collections.abc import Callable
from functools import partial

from ..catalog import STAR, Chance
from ..causes import UNKNOWN_COLUMNS
from ..outline.model import Expr, Name, Star, Usage
from .bindings import Binding
from .fields import field_of, fields_of
from .frame import Frame
from .graph import Opening, Output, Ref, Scope, Value

Bind = Callable[[Expr, str], Value]


def expand(frame: Frame, star: Star, bind: Bind) -> tuple[list[Output], list[Opening]]:
    """Return the known columns of `star`, and the ways in which it may have more."""
    hidden = {name.rpartition(".")[2] for name in star.excluded}
    if star.without:
        hidden |= {output.name for output in expand(frame, star.without, bind)[0]} - {STAR}
    owners = (f.binding(star.qualifier) for f in frame.enclosing()) if star.qualifier else ()
    owner = next(filter(None, owners), None)
    if owner and _is_struct_element(owner):
        outputs, openings = struct_columns(frame.scope, owner.ref(0), star.line)
    elif star.of:
        outputs, openings = struct_columns(frame.scope, Ref(None, bind(star.of, "")), star.line)
    elif star.qualifier and not owner:
        struct = frame.resolve(Name(star.qualifier, star.line), Usage())
        outputs, openings = struct_columns(frame.scope, struct, star.line)
    else:
        bindings = [owner] if owner else frame.bindings
        outputs = _columns_of(owner, star, set()) if owner else _all_columns(frame, star)
        unlisted = hidden | star.replaced.keys() | star.renamed.keys()
        unlisted |= set() if owner else frame.merged.keys()
        openings = [found for b in bindings if (found := b.opening(unlisted, star.line))]
        hidden = {name for name in hidden if not _is_qualified(name, star)}
    if not (hidden or star.replaced or star.renamed or star.pattern):
        return outputs, openings
    return _modified(frame, star, bind, [o for o in outputs if o.name not in hidden], openings)


def _is_qualified(name: str, star: Star) -> bool:
    return name not in star.excluded and any(n.endswith(f".{name}") for n in star.excluded)


def _is_struct_element(binding: Binding) -> bool:
    """BigQuery's `UNNEST(a) AS x` makes `x.*` the fields of `x`."""
    child = binding.input.child
    is_named = binding.names[:1] == [binding.alias]
    return bool(child and binding.is_function and is_named and child.openings)


def _modified(
    frame: Frame, star: Star, bind: Bind, outputs: list[Output], openings: list[Opening]
) -> tuple[list[Output], list[Opening]]:
    if star.pattern:
        matches = partial(re.search, star.pattern, flags=re.IGNORECASE)
        outputs = [output for output in outputs if output.name == STAR or matches(output.name)]
        openings = [o._replace(chance=partial(_if_matching, matches, o)) for o in openings]
    known = {output.name for output in outputs}
    for name in (*star.replaced, *star.renamed):
        if name not in known and openings:
            known.add(name)
            source = partial(frame.resolve, Name((*star.qualifier, name), star.line), Usage())
            outputs.append(Output(name, None, source, star.line, placed=False))
        elif name not in known and name in star.replaced and _is_spark(frame):
            outputs.append(Output(name, None, None, star.line))
    for output in outputs:
        name = star.renamed.get(output.name, output.name)
        if output.name in star.replaced:
            output.value, output.source = bind(star.replaced[output.name], name), None
        output.name = name
    return outputs, openings


def _is_spark(frame: Frame) -> bool:
    """Spark SQL has no REPLACE. There it stands for `withColumn`, which may also add a column."""
    return frame.scope.recorder.script.dialect in ("spark", "databricks")


def _if_matching(matches: Callable[[str], object], opening: Opening, name: str) -> Chance:
    return opening.chance(name) if matches(name) else Chance.NONE


def _columns_of(binding: Binding, star: Star, merged: set[str]) -> list[Output]:
    excluded = merged | {
        name.partition(".")[2] for name in star.excluded if name.startswith(f"{binding.alias}.")
    }
    return [
        Output(name, None, partial(binding.ref, at), star.line, binding.is_placed(at))
        for at, name in enumerate(binding.names)
        if name not in excluded
    ]


def _all_columns(frame: Frame, star: Star) -> list[Output]:
    # The standard puts the columns of USING first. These two leave them where they were.
    in_place = frame.scope.recorder.script.dialect in ("duckdb", "sqlite", "clickhouse")
    outputs: list[Output] = []
    for binding in frame.bindings:
        using = frame.joins_using.get(binding, [])
        for at, name in enumerate(using):
            old = next((n for n, output in enumerate(outputs) if output.name == name), None)
            merged = Output(name, None, partial(frame.merged.__getitem__, name), star.line)
            if old is not None:
                merged.placed = outputs.pop(old).placed or not in_place
            outputs.insert(old if in_place and old is not None else at, merged)
        if _is_struct_element(binding) and fields_of(binding.ref(0)):
            outputs += struct_columns(frame.scope, binding.ref(0), star.line)[0]
            outputs += _columns_of(binding, star, {binding.alias})
        else:
            outputs += _columns_of(binding, star, set(using))
    return outputs


def struct_columns(
    scope: Scope, struct: Ref, line: int, maybe_scalar: bool = False
) -> tuple[list[Output], list[Opening]]:
    """Return the fields of `struct` as columns."""

    def field(name: str) -> Ref:
        return field_of(scope, struct, (name,), line)

    fields = fields_of(struct) or {}
    outputs = [Output(name, None, partial(field, name), line) for name in fields if name != STAR]
    if fields and STAR not in fields:
        return outputs, []
    if not maybe_scalar:
        outputs.append(
            Output(STAR, None, lambda: _unknown_fields(scope, struct, line), line, False)
        )
    chance = Chance.SLIM if maybe_scalar else Chance.ANY
    return outputs, [Opening(lambda name: chance, field)]


def _unknown_fields(scope: Scope, struct: Ref, line: int) -> Ref:
    reason = "the fields of a struct or of a table function's rows are not known"
    scope.recorder.gap(line, UNKNOWN_COLUMNS, reason)
    return struct
