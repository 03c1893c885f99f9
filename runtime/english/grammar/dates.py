"""Dates, times and lengths of time."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from sqlglot import exp

from ..phrases import Shape
from ..rules import EITHER, Rule, each, value
from ..slots import written_amount
from ..values import is_time
from .dialects import MYSQL, POSTGRES, SPARK, TRINO, TSQL

_DAYS = "the number of calendar days from {expression} to {this}"
_BOUNDARIES = "the number of {unit:unit} boundaries crossed from {expression} to {this}"
_WHOLE = "the number of whole {unit:unit=plural} from {expression} to {this}"
_START = "the start of the {unit:unit} of {this}"
_EPOCH = "the start of 1970"
_UNREADABLE = ", or no value when it cannot be converted"
_ADDITIONS = (exp.DateAdd, exp.DatetimeAdd, exp.TimestampAdd, exp.TimeAdd)
_back = each(lambda amount: (written_amount(amount) or "").startswith("-"), "expression")
_written = each(written_amount, "this")

_COUNT_BOUNDARIES = (*TSQL, "redshift", "clickhouse")
_COUNT_WHOLE_UNITS = (*TRINO, "duckdb")
_SUBTRACT_TO_DAYS = (*POSTGRES, "duckdb", "redshift", "snowflake")
_WEEKDAY_NUMBERS: dict[str, Collection[str]] = {
    "Sunday is 0": (*POSTGRES, "duckdb", "redshift"),
    "Sunday is 1": (*MYSQL, *SPARK, "hive", "bigquery"),
    "Monday is 1": (*TRINO, "clickhouse"),
    "Sunday is 0 by default": ("snowflake",),
    "Sunday is 1 by default": TSQL,
}
_PARTS = {
    "DOY": "the day of the year of {a}",
    "DAYOFYEAR": "the day of the year of {a}",
    "DAY": "the day of the month of {a}",
    "SECOND": "the seconds part of {a}",
    "WEEK": "the week number of {a}",
    "ISODOW": "the day of the week (Monday is 1) of {a}",
    "DAYOFWEEKISO": "the day of the week (Monday is 1) of {a}",
    "EPOCH": "the total seconds (since 1970 for a date) of {a}",
    "EPOCH_SECOND": "the total seconds (since 1970 for a date) of {a}",
    "DATE": "{a} as a date",
}


def _differences(
    function: type[exp.Expr], dialects: Collection[str] = (), **flags: bool
) -> list[Rule]:
    return [
        Rule(function, _DAYS, dialects=dialects, flags={**flags, "unit": exp.var("DAY")}),
        Rule(function, _BOUNDARIES, dialects=dialects, flags=flags),
    ]


def _spelled_out_differences() -> Iterator[Rule]:
    """What dbt's `datediff` macro compiles to on Postgres, which has no function for it."""
    sql = "CAST(b AS DATE) - CAST(a AS DATE)"
    yield value(sql, "the number of calendar days from {a} to {b}", dialects=_SUBTRACT_TO_DAYS)
    for unit, factor in (("hour", 24), ("minute", 60), ("second", 60)):
        start, end = (f"EXTRACT({unit} FROM CAST({name} AS TIMESTAMP))" for name in "ab")
        if unit == "second":
            start, end = f"FLOOR({start})", f"FLOOR({end})"
        sql = f"({sql}) * {factor} + {end} - {start}"
        wording = f"the number of {unit} boundaries crossed from {{a}} to {{b}}"
        yield value(sql, wording, dialects=POSTGRES)


RULES = (
    value(exp.CurrentDate, "the current date"),
    value(exp.CurrentDate, "the current date in the time zone {this}"),
    value(exp.CurrentTimestamp, "the current date and time"),
    value(exp.CurrentTimestamp, "the current UTC time", dialects=["snowflake"], sysdate=True),
    value(exp.CurrentTimestamp, "the server's current date and time", sysdate=True),
    value(exp.CurrentDatetime, "the current local date and time"),
    value(exp.Localtimestamp, "the current local date and time"),
    value(exp.CurrentTime, "the current time of day"),
    value("NOW()", "the current date and time"),
    # Lengths of time
    value(exp.Interval, "{this+unit:span}", Shape.ATOM, when=_written),
    value(exp.Interval, "{this+unit:span=bare}"),
    value(exp.Interval, "the length of time {this}"),
    *(
        value(f"a {sign} {product}", f"{{a:plus}} {word} {{n+u:span}}", Shape.PLUS)
        for sign, amount, word in (("+", "-n", "minus"), ("+", "n", "plus"), ("-", "n", "minus"))
        for product in (f"INTERVAL '1' u * {amount}", f"{amount} * INTERVAL '1' u")
    ),
    *(
        value(function, "{this:plus} minus {expression+unit:span=unsigned}", Shape.PLUS, when=_back)
        for function in _ADDITIONS
    ),
    *(
        rule
        for word, functions in (
            ("plus", _ADDITIONS),
            ("minus", (exp.DateSub, exp.DatetimeSub, exp.TimestampSub, exp.TimeSub)),
        )
        for function in functions
        for rule in (
            value(function, f"{{this:plus}} {word} {{expression+unit:span}}", Shape.PLUS),
            value(function, f"{{this:plus}} {word} {{expression:tight}}", Shape.PLUS),
        )
    ),
    value("TS_OR_DS_ADD(a, n * -1, u)", "{a:plus} minus {n+u:span}", Shape.PLUS),
    value(exp.TsOrDsAdd, "{this:plus} plus {expression+unit:span}", Shape.PLUS, return_type=EITHER),
    value(exp.AddMonths, "{this:plus} plus ({expression:count=month})", Shape.PLUS),
    value(
        exp.AddMonths,
        "{this:plus} plus {expression:count=month}, keeping to the end of the month",
        preserve_end_of_month=True,
    ),
    # Differences
    *_spelled_out_differences(),
    # The parser adds the conversions in these three patterns.
    value(
        "DATEDIFF(TIME_STR_TO_TIME(b), TIME_STR_TO_TIME(a), DAY)",
        "the number of calendar days from {a} to {b}",
        dialects=TSQL,
    ),
    value(
        "DATEDIFF(TIME_STR_TO_TIME(b), TIME_STR_TO_TIME(a), u)",
        "the number of {u:unit} boundaries crossed from {a} to {b}",
        dialects=TSQL,
    ),
    value(
        "DATEDIFF(TS_OR_DS_TO_DATE(b), TS_OR_DS_TO_DATE(a), u)",
        "the number of whole {u:unit=plural} from {a} to {b}",
        dialects=SPARK,
    ),
    *_differences(exp.DateDiff, date_part_boundary=True),
    *_differences(exp.DatetimeDiff, date_part_boundary=True),
    *_differences(exp.DateDiff, _COUNT_BOUNDARIES),
    *_differences(exp.TsOrDsDiff, ["redshift"]),
    value(exp.DateDiff, _WHOLE, dialects=_COUNT_WHOLE_UNITS),
    value(exp.DateDiff, _DAYS, dialects=(*MYSQL, *SPARK, "hive"), date_part_boundary=EITHER),
    value(exp.TimestampDiff, _WHOLE),
    value("AGE(b, a)", "the time from {a} to {b} in years and months and days"),
    # Parts
    value(
        exp.DateTrunc,
        "the start of the week of {this}",
        dialects=["oracle"],
        unit=exp.Literal.string("DAY"),
    ),
    *(
        value(function, _START + zone)
        for function in (exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc)
        for zone in ("", " in the time zone {zone}")
    ),
    value(exp.LastDay, "the last day of the month of {this}"),
    value(exp.LastDay, "the last day of the {unit:unit} of {this}"),
    *(
        value(pattern, f"the day of the week ({numbers}) of {{a}}", dialects=dialects)
        for pattern in ("EXTRACT(DOW FROM a)", "EXTRACT(DAYOFWEEK FROM a)", "DAY_OF_WEEK(a)")
        for numbers, dialects in _WEEKDAY_NUMBERS.items()
    ),
    value(
        "EXTRACT(EPOCH FROM b - a)",
        "the number of seconds from {a} to {b}",
        when=each(is_time, "a"),
    ),
    value(
        "EXTRACT(EPOCH FROM a)",
        f"the number of seconds from {_EPOCH} to {{a}}",
        when=each(is_time, "a"),
    ),
    *(value(f"EXTRACT({part} FROM a)", wording) for part, wording in _PARTS.items()),
    value(exp.Extract, "the {this:unit} of {expression}"),
    *(
        value(function, f"the {part} of {{this}}")
        for function, part in (
            (exp.Year, "year"),
            (exp.Quarter, "quarter"),
            (exp.Month, "month"),
            (exp.Week, "week number"),
            (exp.WeekOfYear, "ISO week number"),
            (exp.Day, "day of the month"),
            (exp.DayOfMonth, "day of the month"),
            (exp.DayOfYear, "day of the year"),
            (exp.DayOfWeekIso, "day of the week (Monday is 1)"),
            (exp.Hour, "hour"),
            (exp.Minute, "minute"),
            (exp.Second, "seconds part"),
            (exp.Dayname, "name of the weekday"),
            (exp.Monthname, "name of the month"),
        )
    ),
    value(exp.Dayname, "the short name of the weekday of {this}", abbreviated=True),
    value(exp.Monthname, "the short name of the month of {this}", abbreviated=True),
    # Conversions
    value(exp.Date, "{this} as a date"),
    value(exp.Date, "{this} as a date in the time zone {zone}"),
    value(exp.TsOrDsToDate, "{this} as a date", default_date=EITHER),
    value(exp.TsOrDsToDate, "{this} as a date" + _UNREADABLE, safe=True),
    value(exp.TsOrDsToDatetime, "{this} as a timestamp"),
    value(exp.TsOrDsToTimestamp, "{this} as a timestamp"),
    value(exp.TimeStrToTime, "{this} as a timestamp"),
    value("TO_TIMESTAMP(a)", "{a} as a timestamp"),
    value("TO_TIMESTAMP_NTZ(a)", "{a} as a timestamp"),
    value("TRY_TO_TIMESTAMP_NTZ(a)", "{a} as a timestamp" + _UNREADABLE),
    value(exp.TimeFromParts, "the time of day with hour {hour}, minute {min} and second {sec}"),
    value(exp.Timestamp, "{this} as a timestamp with a time zone", with_tz=True),
    value(exp.Timestamp, "{this} read as a time in the time zone {zone}", with_tz=True),
    value(exp.Datetime, "the local date and time given by {this} and {expression}"),
    value(exp.AtTimeZone, "{this} at the time zone {zone}"),
    value("TIMEZONE(b, a)", "{a} at the time zone {b}"),
    value(exp.ConvertTimezone, "{timestamp} moved to the time zone {target_tz}"),
    value(exp.ConvertTimezone, "{timestamp} moved from the time zone {source_tz} to {target_tz}"),
    value(exp.TimeToStr, "{this} written in the format {format:format}"),
    *(
        value(
            function,
            f"{{this}} read as {kind} in the format {{format:format}}" + (_UNREADABLE * safe),
            safe=safe,
            default_year=EITHER,
        )
        for function, kind in (
            (exp.StrToDate, "a date"),
            (exp.TsOrDsToDate, "a date"),
            (exp.StrToTime, "a timestamp"),
            (exp.ParseDatetime, "a timestamp"),
        )
        for safe in (False, True)
    ),
    value(exp.TimeToUnix, _PARTS["EPOCH"].replace("{a}", "{this}")),
    value(exp.UnixMillis, f"the number of whole milliseconds from {_EPOCH} to {{this}}"),
    value(exp.UnixMicros, f"the number of microseconds from {_EPOCH} to {{this}}"),
    value(exp.UnixSeconds, f"the number of whole seconds from {_EPOCH} to {{this}}"),
    value(exp.UnixToTime, f"the time {{this:count=second}} after {_EPOCH}"),
    value("UNIX_TO_TIME(a, 3)", f"the time {{a:count=millisecond}} after {_EPOCH}"),
    value("UNIX_TO_TIME(a, 6)", f"the time {{a:count=microsecond}} after {_EPOCH}"),
    value("MAKE_DATE(a, b, c)", "the date with year {a}, month {b} and day {c}"),
    value(
        exp.DateFromParts,
        "the date with year {year}, month {month} and day {day}",
        allow_overflow=EITHER,
    ),
    value(
        exp.TimestampFromParts,
        "the timestamp with year {year}, month {month}, day {day},"
        " hour {hour}, minute {min} and second {sec}",
    ),
)
