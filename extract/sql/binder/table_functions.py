"""Binds UNNEST and the other functions that make rows."""

from ...inputs import UNKNOWN_MACRO
from ..catalog import STAR, Chance
from ..causes import (
    OPAQUE_FUNCTION,
    UNKNOWN_FIELDS,
)
from ..outline.model import Function, Source
from .expressions import project
from .fields import field_of, fields_of, is_map
from .frame import Frame
from .graph import Output, Ref, Scope
from .stars import struct_columns


def bind_function(frame: Frame, function: Function, source: Source) -> Scope:
    recorder = frame.scope.recorder
    scope = Scope(recorder, "function", source.alias, source.line)
    inner = Frame(scope, frame, frame.ctes, frame.bind_query)
    scope.outputs = _by_position(inner, function, source.line)
    later = function.columns[len(scope.outputs) :]
    scope.outputs += [Output(c.name, project(inner, c.expr, c.name)) for c in later]
    if function.row:
        row = Ref(None, project(inner, function.row, ""))
        outputs, scope.openings = struct_columns(scope, row, source.line, function.maybe_scalar)
        if function.maybe_scalar:
            # The fields can be named, but the element is the only column.
            fields = {output.name: output for output in outputs}
            scope.guesses |= {name: scope.value(output) for name, output in fields.items()}
            scope.chances |= dict.fromkeys(fields, Chance.SEEN)
        else:
            scope.outputs = [*outputs, *scope.outputs]
    # An unknown macro has its gap already.
    if function.name and not function.name.startswith(UNKNOWN_MACRO):
        recorder.gap(source.line, OPAQUE_FUNCTION, f"{function.name}() is not followed")
    return scope


def _by_position(frame: Frame, function: Function, line: int) -> list[Output]:
    """Return the columns of `UNNEST(rows) AS t(a, b)`, if the fields of its rows are known."""
    if function.positional is None:
        return []
    scope, names = frame.scope, [column.name for column in function.columns[: function.width]]
    row = Ref(None, project(frame, function.positional, ""))
    if is_map(row):
        return []
    fields = list(fields_of(row) or ())
    if len(fields) != len(names) or "" in fields or STAR in fields:
        reason = f"{', '.join(names)} are unnested by position, and traced to the whole list"
        scope.recorder.gap(line, UNKNOWN_FIELDS, reason)
        return []
    return [
        Output(name, scope.passing(name, field_of(scope, row, (key,), line), line))
        for name, key in zip(names, fields, strict=True)
    ]
