"""Which field each entry of a struct or JSON object fills."""

from collections.abc import Iterator

from sqlglot import exp

# Each gives one of its parts, so the parts have one type.
_ALTERNATIVES = (exp.Array, exp.Case, exp.If, exp.Coalesce, exp.Paren)


def _field_name(node: exp.Expr) -> str:
    """Return the field that an entry of a struct or JSON object fills, or "" if it is not fixed."""
    if isinstance(node, (exp.PropertyEQ, exp.JSONKeyValue)):
        return (
            node.this.name.lower() if isinstance(node.this, (exp.Identifier, exp.Literal)) else ""
        )
    return node.alias_or_name.lower() if isinstance(node, (exp.Alias, exp.Column)) else ""


def field_names(node: exp.Expr) -> tuple[str, ...]:
    return cast_names(node) or tuple(map(_field_name, node.expressions))


def cast_names(node: exp.Expr) -> tuple[str, ...]:
    """Return the names that a cast gives to a row without any, as in CAST(ROW(a) AS ROW(x INT))."""
    cast = node.parent
    if not (isinstance(node, exp.Struct) and isinstance(cast, exp.Cast)):
        return ()
    if any(isinstance(entry, exp.PropertyEQ) for entry in node.expressions):
        return ()
    fields = [field for field in cast.to.expressions if isinstance(field, exp.ColumnDef)]
    is_whole = len(fields) == len(node.expressions)
    return tuple(field.name.lower() for field in fields) if is_whole else ()


def as_field(entry: exp.Expr) -> exp.Expr:
    if isinstance(entry, exp.Alias):
        return exp.PropertyEQ(this=entry.args["alias"], expression=entry.this)
    if isinstance(entry, exp.Column) and isinstance(entry.this, exp.Identifier):
        return exp.PropertyEQ(this=entry.this.copy(), expression=entry)
    return entry


def name_fields(struct: exp.Struct, by_position: bool) -> None:
    """Spell `STRUCT(a)` as `STRUCT(a AS a)`, since a placeholder would lose the name.

    `by_position`, the first of several alternatives names the fields of all.
    """
    if isinstance(struct.parent, exp.Cast):
        return
    entries = [as_field(entry) for entry in struct.expressions]
    first = _first_alternative(struct) if by_position else struct
    if first is not struct and len(names := field_names(first)) == len(entries) and all(names):
        values = [e.expression if isinstance(e, exp.PropertyEQ) else e for e in entries]
        entries = [
            exp.PropertyEQ(this=exp.to_identifier(name), expression=value)
            for name, value in zip(names, values, strict=True)
        ]
    struct.set("expressions", entries)


def _first_alternative(struct: exp.Struct) -> exp.Expr:
    top: exp.Expr = struct
    while isinstance(top.parent, _ALTERNATIVES):
        top = top.parent
    outer = top.parent.parent if isinstance(top.parent, exp.PropertyEQ) else None
    if top.parent and isinstance(outer, exp.Struct):
        # A struct within a struct follows the one at the same place in the first.
        at = top.parent.index or 0
        for entry in _first_alternative(outer).expressions[at : at + 1]:
            if inner := next(_structs(entry.expression or entry), None):
                return inner
    return next(_structs(top))


def _structs(node: exp.Expr) -> Iterator[exp.Struct]:
    if isinstance(node, exp.Struct):
        yield node
    elif isinstance(node, (*_ALTERNATIVES, exp.Cast)):
        for part in node.iter_expressions():
            yield from _structs(part)
