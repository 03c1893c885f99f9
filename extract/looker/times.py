"""The fields that a dimension group stands for."""

from collections.abc import Collection
from functools import cache

import sqlglot

from .syntax import Block

_USUAL = ("time", "date", "week", "month", "quarter", "year")
_UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
_EXTRACTED = {
    "hour_of_day": "HOUR",
    "day_of_month": "DAY",
    "day_of_year": "DOY",
    "week_of_year": "WEEK",
    "month_num": "MONTH",
    "year": "YEAR",
}
_OTHERS = (
    *("raw", "time_of_day", "hour", "minute", "second", "millisecond", "microsecond", "yesno"),
    *("day_of_week", "day_of_week_index", "month_name", "quarter_of_year"),
    *("fiscal_month_num", "fiscal_quarter", "fiscal_quarter_of_year", "fiscal_year"),
)


def group_fields(group: Block, words: Collection[str]) -> dict[str, str]:
    """Return the timeframe or interval of each field. `words` are those that the project uses."""
    name = group.name.lower()
    if group.text("type") == "duration":
        return {f"{unit}s_{name}": unit for unit in group.texts("intervals") or _UNITS}
    if listed := group.texts("timeframes"):
        frames = [*listed, *["raw"] * (f"{name}_raw" in words)]
    else:
        frames = [*_USUAL, *(f for f in (*_OTHERS, *_EXTRACTED) if f"{name}_{f}" in words)]
    return {f"{name}_{frame}": frame for frame in frames}


def timeframe(frame: str, value: str, dialect: str) -> str:
    if frame in ("raw", "time"):
        return value
    if frame == "yesno":
        return f"{value} IS NOT NULL"
    if frame == "date":
        return f"CAST({value} AS DATE)"
    if frame in _EXTRACTED:
        return _in_dialect(f"EXTRACT({_EXTRACTED[frame]} FROM _a)", dialect).replace("_a", value)
    if frame in _UNITS:
        return _in_dialect(f"DATE_TRUNC('{frame}', _a)", dialect).replace("_a", value)
    return f"LOOKER_{frame.upper()}({value})"


def duration(unit: str, start: str, end: str, dialect: str) -> str:
    unit = unit if unit in _UNITS else "day"
    template = _in_dialect(f"DATE_DIFF('{unit}', _a, _b)", dialect)
    return template.replace("_a", "{0}").replace("_b", "{1}").format(start, end)


@cache
def _in_dialect(sql: str, dialect: str) -> str:
    return sqlglot.transpile(sql, read="duckdb", write=dialect)[0]
