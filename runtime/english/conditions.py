"""Words the clauses that decide a relation's rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sqlglot import exp

from ..extraction import printing
from ..formula import Condition
from .phrases import Operand, Piece, Quoted, Shape, bracketed_list, joined, series
from .rules import has_only
from .slots import counted, ordering
from .values import number_text

Parts = Sequence[exp.Expr]

_KEEP_LEFT = (
    ", keeping every row of the left side, with no values from the right side where it has no match"
)
_NEAREST = "each row of the left side is joined to the nearest row of the right side where {}"
_PREDICATES = {
    "WHERE": "rows are kept where {}",
    "PREWHERE": "rows are kept where {}",
    "HAVING": "groups are kept where {}",
    "QUALIFY": "once the windows are worked out, rows are kept where {}",
    "START WITH": "the hierarchy starts from the rows where {}",
    "CONNECT BY": "a row is the child of another where {}",
    "JOIN ON": "rows are joined where {}",
    "LEFT JOIN ON": "rows are joined where {}" + _KEEP_LEFT,
    "RIGHT JOIN ON": "rows are joined where {}, keeping every row of the right side,"
    " with no values from the left side where it has no match",
    "FULL JOIN ON": "rows are joined where {}, keeping every row of both sides,"
    " with no values from the other side where it has no match",
    "SEMI JOIN ON": "a row is kept, once, when the other side has a row where {}",
    "ANTI JOIN ON": "a row is kept when the other side has no row where {}",
    "ASOF JOIN ON": _NEAREST,
    "ASOF LEFT JOIN ON": _NEAREST + _KEEP_LEFT,
    "MERGE ON": "incoming rows are matched to existing rows where {}",
    "WHEN MATCHED": "a matched row is changed where {}",
    "WHEN NOT MATCHED": "an incoming row with no match is added where {}",
    "WHEN NOT MATCHED BY SOURCE": "an existing row with no match is changed where {}",
    "DELETE WHERE": "rows are deleted where {}",
    "UPDATE WHERE": "rows are updated where {}",
}
_SET_OPERATIONS = {
    "INTERSECT": ("a row of ", " is kept, once, when it is also a row of ", ""),
    "EXCEPT": ("a row of ", " is kept, once, unless it is also a row of ", ""),
    "INTERSECT ALL": ("each copy of a row of ", " is kept when its own copy among ", " matches it"),
    "EXCEPT ALL": ("each copy of a row of ", " is kept unless its own copy among ", " matches it"),
}


def condition(clause: Condition) -> list[Piece]:
    """The wording of `clause`, with a note of where it applies."""
    pieces = _worded(clause.keyword, clause.parts)
    if pieces is None:
        pieces = [Quoted(_whole(clause)), " applies"]
    notes = joined(([note] for note in clause.notes), ", ", " and ")
    return [*pieces, " (this applies ", *notes, ")"] if notes else pieces


def _whole(clause: Condition) -> exp.Expr:
    listed = ", ".join(
        printing.printed(part, printing.printer(part.meta_get("dialect", "")))
        for part in clause.parts
    )
    return exp.Var(this=f"{clause.keyword} {listed}".strip())


def _worded(keyword: str, parts: Parts) -> list[Piece] | None:
    if keyword in _PREDICATES and len(parts) == 1:
        before, after = _PREDICATES[keyword].split("{}")
        return [before, Operand(parts[0], Shape.TESTS), after]
    if keyword in _SET_OPERATIONS and len(parts) == 2:
        before, between, after = _SET_OPERATIONS[keyword]
        left, right = (bracketed_list(side.expressions) for side in parts)
        return [before, *left, between, *right, after]
    return _CLAUSES[keyword](parts) if keyword in _CLAUSES else None


def _one_row_each(keys: Parts) -> str:
    return f"one row for each distinct {'value' if len(keys) == 1 else 'combination'}"


def _group_by(keys: Parts) -> list[Piece]:
    totals = [key for key in keys if isinstance(key, exp.Rollup | exp.Cube | exp.GroupingSets)]
    plain = [key for key in keys if not any(key is total for total in totals)]
    if not keys:
        return ["all rows are taken as one group"]
    if not totals:
        return ["rows are grouped by ", *series(plain), f", {_one_row_each(plain)}"]
    groupings = [*([series(plain)] if plain else []), *map(_totals, totals)]
    return ["rows are grouped by ", *joined(groupings, ", and within that by ")]


def _totals(node: exp.Expr) -> list[Piece]:
    """ROLLUP, CUBE or GROUPING SETS."""
    if isinstance(node, exp.GroupingSets):
        return ["each of these in turn: ", *joined(map(_grouping_set, node.expressions), "; ")]
    keys = series(node.expressions) or ["the same keys"]
    if isinstance(node, exp.Cube):
        return [*keys, ", with subtotals for every choice of them and a grand total"]
    if len(node.expressions) == 1:
        return [*keys, ", with a grand total"]
    return [*keys, ", with subtotals at each level and a grand total"]


def _grouping_set(node: exp.Expr) -> list[Piece]:
    if isinstance(node, exp.Rollup | exp.Cube | exp.GroupingSets):
        return ["(", *_totals(node), ")"]
    keys = node.expressions if isinstance(node, exp.Tuple) else [node]
    return series(keys) or ["nothing (a grand total)"]


def _distinct(columns: Parts) -> list[Piece]:
    if not columns:
        return ["duplicate rows are removed"]
    return [f"duplicate rows are removed, leaving {_one_row_each(columns)} of ", *series(columns)]


def _union(columns: Parts) -> list[Piece]:
    return ["the branches are put together and ", *_distinct(columns)]


def _distinct_on(parts: Parts) -> list[Piece] | None:
    keys = [part for part in parts if not isinstance(part, exp.Ordered)]
    order = _in_order(parts)
    if order is None:
        return None
    same = series(keys, Shape.ATOM)
    return ["of the rows with the same ", *same, ", only the first is kept", *order]


def _in_order(parts: Parts) -> list[Piece] | None:
    keys = [part for part in parts if isinstance(part, exp.Ordered)]
    if not keys:
        return [", in no set order"]
    order = ordering(keys)
    return [", ", *order] if order else None


def _limit(parts: Parts) -> list[Piece] | None:
    steps: list[list[Piece]] = []
    bounds = [part for part in parts if not isinstance(part, exp.Ordered)]
    for bound in sorted(bounds, key=lambda part: isinstance(part, exp.Limit)):
        if not isinstance(bound, exp.Limit | exp.Offset):
            return None
        if not has_only(bound, "expression", "limit_options") or not bound.expression:
            return None
        rows = _rows(bound)
        if isinstance(bound, exp.Offset):
            steps.append(["the first ", *rows, " skipped"])
            continue
        options = bound.args.get("limit_options")
        ties = ", with any tied with the last" if options and options.args.get("with_ties") else ""
        steps.append([f"only the {'next' if steps else 'first'} ", *rows, " kept", ties])
    order = _in_order(parts)
    return [*joined(steps, " and "), *order] if steps and order else None


def _rows(bound: exp.Expr) -> list[Piece]:
    options = bound.args.get("limit_options")
    if options and options.args.get("percent"):
        return [Operand(bound.expression, Shape.ATOM), " percent of the rows are"]
    if number_text(bound.expression) == "1":
        return ["row is"]
    return [*counted(bound.expression, "row"), " are"]


def _unnest(arrays: Parts) -> list[Piece] | None:
    return ["there is a row for each element of ", *series(arrays)] if arrays else None


def _sample(parts: Parts) -> list[Piece] | None:
    return ["only a sample of the rows is read: ", Quoted(parts[0])] if len(parts) == 1 else None


def _cross_join(parts: Parts) -> list[Piece] | None:
    return None if parts else ["every row of one side is paired with every row of the other"]


_CLAUSES: dict[str, Callable[[Parts], list[Piece] | None]] = {
    "CROSS JOIN": _cross_join,
    "DISTINCT": _distinct,
    "DISTINCT ON": _distinct_on,
    "GROUP BY": _group_by,
    "LIMIT": _limit,
    "SAMPLE": _sample,
    "UNION": _union,
    "UNNEST": _unnest,
}
