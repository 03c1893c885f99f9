"""The names of units of time."""

from __future__ import annotations

from sqlglot import exp

# No single letters: M is a month in one dialect and a minute in the next.
_SPELLINGS = {
    "year": ("yy", "yyyy", "yr"),
    "quarter": ("qq", "qtr"),
    "month": ("mm", "mon"),
    "week": ("wk",),
    "day": ("dd",),
    "hour": ("hh", "hr"),
    "minute": ("mi", "min"),
    "second": ("ss", "sec"),
    "millisecond": ("ms",),
    "microsecond": (),
    "nanosecond": (),
    "decade": (),
    "ISO week": ("isoweek", "weekiso"),
    "ISO year": ("isoyear",),
}
_UNITS = {
    spelling: unit for unit, short in _SPELLINGS.items() for spelling in (unit, f"{unit}s", *short)
}


def unit_name(node: exp.Expr, plural: bool = False) -> str | None:
    """The unit that `node` names, or None when it is not one that we know."""
    ending = "s" if plural else ""
    if isinstance(node, exp.WeekStart):
        return f"{node.name.capitalize()}-based week{ending}"
    unit = _UNITS.get(node.name.lower()) if isinstance(node, exp.Var | exp.Literal) else None
    return unit and unit + ending
