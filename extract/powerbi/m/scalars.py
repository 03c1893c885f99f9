"""The operators and functions of M that work on single values and lists."""

from collections.abc import Callable
from contextlib import suppress

from ...bi.sql import call
from ..causes import NOT_FOLLOWED, Problem
from .values import MAX_CHARACTERS, Builtin, ColumnList, Sql, Type, Value, sql_of

_TYPES = {
    "text": "TEXT",
    **dict.fromkeys(("number", "double", "single", "percentage"), "DOUBLE"),
    **dict.fromkeys(("int64", "int32", "int16", "int8"), "BIGINT"),
    **dict.fromkeys(("currency", "decimal"), "DECIMAL"),
    "date": "DATE",
    "time": "TIME",
    "datetime": "TIMESTAMP",
    "datetimezone": "TIMESTAMPTZ",
    "logical": "BOOLEAN",
    "duration": "INTERVAL",
    "binary": "VARBINARY",
}
# By name and number of arguments. Any other function keeps its name.
_TEMPLATES = {
    ("Text.Upper", 1): "UPPER({})",
    ("Text.Lower", 1): "LOWER({})",
    ("Text.Trim", 1): "TRIM({})",
    ("Text.Proper", 1): "INITCAP({})",
    ("Text.Length", 1): "LENGTH({})",
    ("Text.Start", 2): "LEFT({}, {})",
    ("Text.End", 2): "RIGHT({}, {})",
    ("Text.Replace", 3): "REPLACE({}, {}, {})",
    ("Text.StartsWith", 2): "STARTS_WITH({}, {})",
    ("Text.Contains", 2): "CONTAINS({}, {})",
    ("Number.Abs", 1): "ABS({})",
    ("Number.RoundDown", 1): "FLOOR({})",
    ("Number.RoundUp", 1): "CEIL({})",
    ("Number.Power", 2): "POWER({}, {})",
    ("Number.Sqrt", 1): "SQRT({})",
    ("Date.Year", 1): "EXTRACT(YEAR FROM {})",
    ("Date.QuarterOfYear", 1): "EXTRACT(QUARTER FROM {})",
    ("Date.Month", 1): "EXTRACT(MONTH FROM {})",
    ("Date.Day", 1): "EXTRACT(DAY FROM {})",
    ("DateTime.Date", 1): "CAST({} AS DATE)",
    ("DateTime.LocalNow", 0): "CURRENT_TIMESTAMP",
}
AGGREGATES = {
    "List.Sum": "SUM",
    "List.Average": "AVG",
    "List.Min": "MIN",
    "List.Max": "MAX",
    "List.Median": "MEDIAN",
    "List.NonNullCount": "COUNT",
}
# Those that names of tables and the text of queries are built with.
_CONSTANT: dict[str, Callable[..., Value]] = {
    "Text.Upper": str.upper,
    "Text.Lower": str.lower,
    "Text.Trim": str.strip,
    "Text.Replace": str.replace,
    "Text.StartsWith": lambda text, start: str.startswith(text, start),
    "Text.EndsWith": lambda text, end: str.endswith(text, end),
    "Text.Contains": str.__contains__,
    "Text.Split": str.split,
    "Text.Combine": lambda parts, separator="": separator.join(parts),
    "Text.From": lambda value: {str: str, int: str}[type(value)](value),
    "Number.ToText": lambda value: {int: str}[type(value)](value),
}


def cast(sql: str, kind: Value) -> str:
    name = kind.name.removesuffix(".Type").lower() if isinstance(kind, Type | Builtin) else ""
    return f"CAST({sql} AS {_TYPES[name]})" if name in _TYPES else sql


def function(name: str, arguments: list[Value]) -> Value:
    with suppress(KeyError, TypeError, AttributeError):
        return _within_limit(_CONSTANT[name](*arguments))
    first = arguments[0] if arguments else None
    if name in AGGREGATES and isinstance(first, ColumnList):
        return Sql(first.step.subquery(f"{AGGREGATES[name]}({first.step.ref(first.name)})"))
    if name == "List.Contains" and isinstance(first, list) and first and len(arguments) == 2:
        return Sql(f"({sql_of(arguments[1])} {call('IN ', map(sql_of, first))})")
    written = [sql_of(argument) for argument in arguments]
    if name in AGGREGATES and isinstance(first, Sql) and first.outline == GROUPED:
        return Sql(f"{AGGREGATES[name]}({first.text})")
    if name.endswith(".From") and len(written) == 1 and name[:-5].lower() in _TYPES:
        return Sql(cast(written[0], Type(name[:-5])))
    if template := _TEMPLATES.get((name, len(written))):
        return Sql(template.format(*written))
    return Sql(call(name.replace("#", "M_").replace(".", "_"), written))


# The outline of a column of a group: a list of values, not one.
GROUPED = "\0"


def binary(operator: str, left: Value, right: Value) -> Value:
    is_constant = all(isinstance(side, str | int | float | None) for side in (left, right))
    if operator == "&":
        return _joined(left, right)
    if is_constant and operator in ("=", "<>"):
        return (left == right) == (operator == "=")
    if operator in ("and", "or") and (isinstance(left, bool) or isinstance(right, bool)):
        known, other = (left, right) if isinstance(left, bool) else (right, left)
        return other if known == (operator == "and") else known
    if operator == "??":
        return left if isinstance(left, str) else Sql(call("COALESCE", map(sql_of, (left, right))))
    if operator in ("=", "<>") and (left is None or right is None):
        tested = sql_of(right if left is None else left)
        return Sql(f"({tested} IS {'NOT ' * (operator == '<>')}NULL)")
    if operator in ("is", ".."):
        return Sql(call("M_IS" if operator == "is" else "M_RANGE", map(sql_of, (left, right))))
    return Sql(f"({sql_of(left)} {operator.upper()} {sql_of(right)})")


def _joined(left: Value, right: Value) -> Value:
    if type(left) is type(right) and isinstance(left, str | list):
        return _within_limit(left + right)
    if isinstance(left, dict) and isinstance(right, dict):
        return left | right
    parts = [s if isinstance(s, str) else getattr(s, "outline", None) or "0" for s in (left, right)]
    return Sql(f"({sql_of(left)} || {sql_of(right)})", "".join(parts))


def _within_limit(value: Value) -> Value:
    if isinstance(value, str | list) and len(value) > MAX_CHARACTERS:
        raise Problem(NOT_FOLLOWED, f"a value is past the limit of {MAX_CHARACTERS:,} characters")
    return value
