"""The window functions that have one value for a whole partition."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from ...datalog.language.syntax import Row
from ...explain.trees import filled
from ...store import Store

_WINDOWS = """
    SELECT p.id, template, dialect
    FROM projection p JOIN windowed ON expression = p.id
    JOIN scope s ON s.id = p.scope JOIN statement ON statement.id = s.statement
"""
_TOTALS = exp.Sum | exp.Count | exp.Avg | exp.Min | exp.Max


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {"per_partition": [], "partition_key": []}
    for id, template, dialect in store.rows(_WINDOWS):
        window = filled(template, dialect, lambda number: [exp.Placeholder(this=str(number))])
        if isinstance(window, exp.Window) and _is_steady(window):
            keys = window.args.get("partition_by") or ()
            operands = (each for key in keys for each in key.find_all(exp.Placeholder))
            rows["per_partition"].append((id,))
            rows["partition_key"] += [(id, int(each.name)) for each in operands]
    return rows


def _is_steady(window: exp.Window) -> bool:
    frame = window.args.get("spec")
    if (
        window.args.get("alias")
        or window.find(exp.IgnoreNulls)
        or (frame and frame.text("exclude"))
    ):
        return False
    start, end = (str(frame.args.get(side)).upper() if frame else "" for side in ("start", "end"))
    if start == end == "UNBOUNDED" or not (frame or window.args.get("order")):
        return isinstance(window.this, _TOTALS | exp.FirstValue | exp.LastValue)
    # Each such frame starts with the partition's first row.
    from_the_start = not frame or (start == "UNBOUNDED" and end in ("NONE", "CURRENT ROW"))
    return from_the_start and isinstance(window.this, exp.FirstValue)
