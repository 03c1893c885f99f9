"""The values that rows are made of, and which of them pass each test.

Every value is a text that DuckDB casts. A set of values is an integer with a bit for each.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

from sqlglot import exp

from ..bench import CannotRun
from ..duckdb_bench import Sandbox
from .shapes import SQL_TYPES, Shape

# What the clock says to a query that runs on synthetic rows.
NOW = datetime(2024, 6, 14, 12)
NULL = 1
# Enough for every row to have a key of its own; tests of two columns use only the first few.
PLAIN_VALUES, PAIRED_VALUES = 400, 64
MAX_CONSTANTS, MAX_PAIRED = 3000, 250
_HOURS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 18, 23, 24, 26, 30, 36, 47, 48, 60)
_DAYS = (-2, -1, 0, 1, 2, 3, 4, 5, 7, 10, 20, 35, 45, 70, 100, 130, 160, 200, 250, 300, 370, 800)
_PLACE = re.compile(r"'[^']*'|<(\d+)>")
_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)\b")


@lru_cache(maxsize=2**14)
def members(values: int) -> list[int]:
    return [at for at, bit in enumerate(reversed(bin(values))) if bit == "1"]


def fill(sql: str, values: Sequence[str]) -> str:
    """Put the first of `values` where `sql` has `<0>` outside a string, and so on."""
    return _PLACE.sub(lambda found: values[int(found[1])] if found[1] else found[0], sql)


def _plain(count: int) -> dict[str, list[str]]:
    today = NOW.replace(hour=0)
    days = list(dict.fromkeys([*_DAYS, *range(count)]))
    dates = [today - timedelta(days=day) for day in days]
    moments = [today - timedelta(days=2, hours=-hour) for hour in _HOURS]
    moments += [day + timedelta(minutes=37 * at % 1440) for at, day in enumerate(dates)]
    return {
        "integer": [str(at + 1) for at in range(count)],
        "number": [str(at + 1 + (at % 4) / 4).removesuffix(".0") for at in range(count)],
        "text": [f"{chr(97 + at % 26)}{chr(65 + at // 26)} {at}" for at in range(count)],
        "date": [_moment(day) for day in dates[:count]],
        "timestamp": [_moment(moment) for moment in moments[:count]],
        "time": [f"{at * 5 % 24:02}:{at % 60:02}:00" for at in range(48)],
        "boolean": ["true", "false"],
    }


def _moment(moment: datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")


_PLAIN = _plain(PLAIN_VALUES)


class Pool:
    def __init__(self, sandbox: Sandbox, trees: Iterable[exp.Expr]) -> None:
        self._sandbox = sandbox
        self.values: list[str | None] = [None]
        self._places: dict[str, int] = {}
        self._valid: dict[str, int] = defaultdict(lambda: NULL)
        self.plain = {kind: self._add(kind, values) for kind, values in _PLAIN.items()}
        self.few = NULL
        for kind, values in _PLAIN.items():
            self.few |= self._add(kind, values[:PAIRED_VALUES])
        constants = {found: None for tree in trees for found in _constants(tree)}
        for kind, value in [*_numbers(0), *_numbers(1000), *constants][:MAX_CONSTANTS]:
            self.few |= self._add(kind, [value])
        self._add("number", ["0.5", "0.05"])
        self._valid["number"] |= self._valid["integer"]
        self._valid["timestamp"] |= self._valid["date"]
        self._valid["text"] = (1 << len(self.values)) - 1
        self._tests: dict[object, list[int] | None] = {}
        sandbox.fill("konstruct_pool", {"at": "INTEGER", "v": "VARCHAR"}, [*enumerate(self.values)])

    def valid(self, shape: Shape) -> int:
        return self._valid[shape.kind if shape.kind in _PLAIN else "text"]

    def passing(self, test: str, shape: Shape | None) -> int | None:
        """Return the values that make `test` true as its operand `<0>`; None if it cannot run."""
        key = test, shape and shape.sql
        if key not in self._tests:
            self._tests[key] = None
            with suppress(CannotRun):
                sql = fill(test, [_typed("v", shape)] if shape else [])
                query = f'SELECT list("at") FROM konstruct_pool WHERE TRY({sql})'
                self._tests[key] = [_bits(self._sandbox.run(query)[0][0] or ())]
        found = self._tests[key]
        return found[0] if found else None

    def partners(self, test: str, one: Shape, other: Shape) -> list[int] | None:
        """Return, for each value of the operand `<0>`, the values of `<1>` that pass `test`."""
        key = test, one, other
        if key not in self._tests:
            self._tests[key] = None
            sides = [
                f'(SELECT "at", {_typed("v", shape)} AS v FROM konstruct_pool WHERE "at" IN '
                f"(SELECT unnest({members(self._valid[shape.spells] & self.few)[-MAX_PAIRED:]})))"
                for shape in (one, other)
            ]
            with suppress(CannotRun):
                rows = self._sandbox.run(
                    f'SELECT a."at", bitstring_agg(b."at", 0, {len(self.values)})::VARCHAR '
                    f"FROM {sides[0]} a, {sides[1]} b WHERE TRY({fill(test, ['a.v', 'b.v'])}) "
                    "GROUP BY ALL"
                )
                found = {at: int(bits[::-1], 2) for at, bits in rows}
                self._tests[key] = [found.get(at, 0) for at in range(len(self.values))]
        return self._tests[key]

    def _add(self, kind: str, values: Iterable[str]) -> int:
        added = 0
        for value in values:
            if value not in self._places:
                self._places[value] = len(self.values)
                self.values.append(value)
            added |= 1 << self._places[value]
        self._valid[kind] |= added
        return added


def _bits(places: Iterable[int]) -> int:
    return sum(1 << at for at in places)


def _typed(value: str, shape: Shape) -> str:
    return f"TRY_CAST({value} AS {shape.sql if shape.kind in SQL_TYPES else 'VARCHAR'})"


def _constants(tree: exp.Expr) -> Iterator[tuple[str, str]]:
    """Yield the constants of an expression, and values on either side of each."""
    for step in tree.find_all(exp.Add, exp.Sub):
        if step.this.is_int and step.expression.is_int:
            sign = 1 if isinstance(step, exp.Add) else -1
            with suppress(OverflowError):
                yield from _numbers(float(step.this.to_py() + sign * step.expression.to_py()))
    for node in tree.find_all(exp.Literal, exp.RawString):
        text = node.name
        if isinstance(node, exp.RawString) or node.is_string:
            yield from _texts(text, node.parent)
        if date := _DATE.match(text):
            yield from _dates(*map(int, date.groups()))
        with suppress(ValueError, OverflowError):
            number = float(text) * (-1 if isinstance(node.parent, exp.Neg) else 1)
            if isinstance(node.parent, exp.In) and number.is_integer() and abs(number) < 2**31:
                yield "integer", str(int(number))
            else:
                yield from _numbers(number)
            if number.is_integer() and 1900 <= number <= 2100:
                yield from _dates(int(number), 6, 15)


def _texts(text: str, parent: exp.Expr | None) -> Iterator[tuple[str, str]]:
    yield "text", text
    if isinstance(parent, exp.Like | exp.ILike):
        for filler in ("", " x "):
            yield "text", text.replace("%", filler).replace("_", "1")
    elif parent and parent.key.startswith(("regexp", "similar")):
        for option in text.split("|")[:5]:
            option = re.sub(r"\[\^?(.)[^]]*\]", r"\1", option.replace(r"\d", "1"))
            yield "text", re.sub(r"\\[sbw]|\{[\d,]*\}|[\\^$()*+?]", "", option)
    elif parent and "split" in parent.key:
        yield "text", text.join("1234")


def _numbers(number: float) -> Iterator[tuple[str, str]]:
    step = 1 if number == int(number) else abs(number) / 10
    for near in (number, number - step, number + step, number * 2):
        is_whole = near == int(near) and abs(near) < 2**31
        yield ("integer", str(int(near))) if is_whole else ("number", f"{near:.12g}")


def _dates(year: int, month: int, day: int) -> Iterator[tuple[str, str]]:
    for days in (0, -1, 1, -10, 10, -100):
        with suppress(ValueError, OverflowError):
            yield "date", _moment(datetime(year, month, day) + timedelta(days))
