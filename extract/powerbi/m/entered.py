"""M's functions that make a table from values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...bi.sql import call
from ...sql.templates import ELEMENT
from ..causes import NOT_FOLLOWED, Problem
from .steps import Step
from .tables import NAMES
from .values import Sql, Type, Value, sql_of, texts

if TYPE_CHECKING:
    from .evaluator import Evaluator


def entered(m: Evaluator, names: Value, rows: Value = None) -> Step:
    """A table that is typed into the query."""
    step = m.step()
    step.is_empty = rows == []
    names = list(names.columns) if isinstance(names, Type) else names
    if not isinstance(names, list):
        step.fallback = lambda _: "ENTERED_DATA()"
        return step
    for at, name in enumerate(texts(names, NAMES)):
        cells = (
            [row[at] for row in rows if isinstance(row, list) and row[at:]]
            if isinstance(rows, list)
            else []
        )
        step.own[name] = call("ENTERED_DATA", [sql_of(c) for c in cells if isinstance(c, Sql)])
    return step


def from_rows(m: Evaluator, rows: Value, names: Value = None) -> Step:
    return (
        entered(m, names, rows)
        if isinstance(rows, list) or m.is_constant(rows)
        else from_list(m, rows, None, names)
    )


def from_records(m: Evaluator, records: Value, *_: Value) -> Step:
    if isinstance(records, list) and records and all(isinstance(r, dict) for r in records):
        names = list(records[0])
        return entered(m, names, [[record.get(name) for name in names] for record in records])
    return m.table(records)


def from_list(
    m: Evaluator, values: Value, splitter: Value = None, names: Value = None, *_: Value
) -> Step:
    if m.is_source(values):
        raise Problem(NOT_FOLLOWED, "a document is taken apart by position")
    step, element = m.step(), f"{ELEMENT}({sql_of(values)})"
    names = list(names.columns) if isinstance(names, Type) else names
    step.own = dict.fromkeys(texts(names if isinstance(names, list) else "Column1", NAMES), element)
    return step
