"""What each kind of field calculates, as SQL that still has its `${references}`."""

import re
from collections.abc import Callable

from ..bi.sql import call, literal
from . import times
from .syntax import Block, Value

_SIMPLE = re.compile(r"(\$\{[\w.]+\}|\w+)(\.\w+)*")
_AGGREGATES = {
    "sum": "SUM({})",
    "average": "AVG({})",
    "avg": "AVG({})",
    "min": "MIN({})",
    "max": "MAX({})",
    "median": "MEDIAN({})",
    "count": "COUNT({})",
    "count_distinct": "COUNT(DISTINCT {})",
    "list": "ARRAY_AGG(DISTINCT {})",
    "running_total": "SUM({}) OVER (ROWS UNBOUNDED PRECEDING)",
    "percent_of_total": "100 * {0} / SUM({0}) OVER ()",
    "percent_of_previous": "100 * ({0} / LAG({0}) OVER () - 1)",
}
_SQL_KEYS = ("sql", "sql_start", "sql_end", "sql_latitude", "sql_longitude", "sql_distinct_key")
_FIELD_KEYS = (
    *("list_field", "based_on", "based_on_time"),
    *("start_location_field", "end_location_field"),
)


def place(field: Block) -> Value:
    """Return where the calculation of `field` is written."""
    written = (field.values[key] for key in (*_SQL_KEYS, "type") if key in field.values)
    return next(written, Value("", field.file, field.line))


def is_calculated(field: Block) -> bool:
    keys = (*_SQL_KEYS, *_FIELD_KEYS, "expression")
    counts = field.text("type") == "count"
    return counts or bool(field.first("case")) or any(key in field.values for key in keys)


def of_expression(expression: str) -> str:
    """Looker's own expression language counts by the fields that it names."""
    return call("LOOKER_EXPRESSION", re.findall(r"\$\{[\w.]+\}", expression))


class Formulas:
    """`render` gives the texts that a piece of SQL can have, and `test` the SQL of a filter."""

    def __init__(
        self,
        dialect: str,
        render: Callable[[Value], list[str]],
        test: Callable[[str, Value], str],
        column: Callable[[str], str],
    ) -> None:
        self._dialect = dialect
        self._render = render
        self._test = test
        self._column = column

    def of(self, field: Block, frame: str) -> list[str]:
        """Return each formula of a field, or of one timeframe or interval of a dimension group."""
        values = {key: field.values[key] for key in _SQL_KEYS if key in field.values}
        case = field.first("case")
        for at, when in enumerate(case.all("when") if case else ()):
            values[f"when {at}"] = when.values.get("sql") or Value("TRUE", when.file, when.line)
        texts = [[_operand(text) for text in self._render(value)] for value in values.values()]
        # Each text of each piece is shown at least once.
        rounds = range(max(map(len, texts), default=1) if all(texts) else 0)
        chosen = [
            {key: t[n % len(t)] for key, t in zip(values, texts, strict=True)} for n in rounds
        ]
        return [self._formula(field, frame, sql) for sql in chosen]

    def _formula(self, field: Block, frame: str, sql: dict[str, str]) -> str:
        kind = field.text("type", "string")
        named = ["${" + field.text(key) + "}" for key in _FIELD_KEYS if key in field.values]
        if "expression" in field.values:
            sql = sql | {"sql": of_expression(field.text("expression"))}
        value = sql.get("sql") or self._column(field.name)
        if case := field.first("case"):
            return self._case(case, sql)
        if field.kind == "measure":
            return self._measure(field, kind, sql, named, value)
        if kind.startswith("duration"):
            start, end = sql.get("sql_start", "NULL"), sql.get("sql_end", "NULL")
            return times.duration(
                frame or kind.removeprefix("duration_"), start, end, self._dialect
            )
        if frame or kind.startswith("date"):
            return times.timeframe(frame or kind.removeprefix("date_"), value, self._dialect)
        if kind in ("location", "distance"):
            return f"LOOKER_{kind.upper()}({', '.join([*sql.values(), *named])})"
        if kind in ("tier", "bin"):
            limits = field.texts("tiers") or field.texts("bins")
            return f"LOOKER_TIER({', '.join([value, *limits])})"
        return value

    def _case(self, case: Block, sql: dict[str, str]) -> str:
        whens = [
            f"WHEN {sql[f'when {at}']} THEN {literal(when.text('label'), self._dialect)}"
            for at, when in enumerate(case.all("when"))
        ]
        otherwise = literal(case.text("else"), self._dialect) if "else" in case.values else "NULL"
        return f"CASE {' '.join(whens)} ELSE {otherwise} END" if whens else otherwise

    def _measure(
        self, field: Block, kind: str, sql: dict[str, str], named: list[str], value: str
    ) -> str:
        if kind == "period_over_period":
            return f"PERIOD_OVER_PERIOD({', '.join(named)})"
        tests = [test for name, found in field.filters if (test := self._test(name, found))]
        if kind == "list" and named:
            value = named[0]
        elif kind == "count" and not sql.get("sql"):
            value = "1" if tests else "*"
        if tests:
            value = f"CASE WHEN {' AND '.join(tests)} THEN {value} END"
        if kind == "percentile" and field.text("percentile").isdigit():
            share = int(field.text("percentile")) / 100
            return f"PERCENTILE_CONT({share}) WITHIN GROUP (ORDER BY {value})"
        if kind in _AGGREGATES:
            return _AGGREGATES[kind].format(value)
        if re.fullmatch(r"[a-z]+_distinct", kind):
            key = sql.get("sql_distinct_key")
            return f"{kind.upper()}({', '.join(filter(None, [value, key]))})"
        return value


def _operand(sql: str) -> str:
    sql = sql.rstrip().rstrip(";")
    if not sql or _SIMPLE.fullmatch(sql):
        return sql
    # The line end keeps a closing comment from swallowing the bracket.
    return f"({sql}\n)" if re.search(r"--|#|//", sql.rpartition("\n")[2]) else f"({sql})"
