"""Takes expressions apart, into the pieces that the search for rows deals with one by one."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from sqlglot import exp

from ..bench import CannotRun
from ..templates import is_element, json_path
from ..translation import for_duckdb
from .pool import NOW

_Result = TypeVar("_Result")
_PARTS = (exp.Column, exp.Case, exp.If, exp.Coalesce, exp.AggFunc, exp.Window, exp.Subquery)


class _Same:
    """A node as a key of a cache, by identity: sqlglot's own equality walks the tree."""

    def __init__(self, node: exp.Expr) -> None:
        self.node = node

    def __hash__(self) -> int:
        return id(self.node)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.node is self.node


def _remembered(function: Callable[..., _Result]) -> Callable[..., _Result]:
    cached = lru_cache(maxsize=2**14)(lambda key, *rest: function(key.node, *rest))
    return lambda node, *rest: cached(_Same(node), *rest)


@_remembered
def outline(node: exp.Expr, dialect: str) -> tuple[str, list[exp.Expr]]:
    """Return DuckDB's SQL for a node, with a place for each part that needs a search of its own."""

    def is_part(inner: exp.Expr, top: exp.Expr) -> bool:
        return inner is not top and (isinstance(inner, _PARTS) or nested_path(inner) is not None)

    def parts(top: exp.Expr) -> list[exp.Expr]:
        return [n for n in top.dfs(prune=lambda n: is_part(n, top)) if is_part(n, top)]

    copy = node.copy()
    for at, part in enumerate(parts(copy)):
        part.replace(exp.column(f"konstruct_{at}_"))
    try:
        sql = for_duckdb(copy, dialect, NOW)
    except CannotRun:
        sql = ""
    return re.sub(r"konstruct_(\d+)_", r"<\1>", sql), parts(node)


@_remembered
def conjuncts(node: exp.Expr) -> list[tuple[int, exp.Expr]]:
    """Return the parts of an AND, each with the number of its operands."""
    test = node.unnest() if isinstance(node, exp.Paren) else node
    parts = test.flatten() if isinstance(test, exp.And) else [test]
    return [(len(list(part.find_all(exp.Column))), part) for part in parts]


@_remembered
def branches_of(node: exp.Expr) -> Sequence[tuple[exp.Expr | None, exp.Expr]]:
    """Return the test and the value of each branch."""
    if isinstance(node, exp.Coalesce):
        *values, last = node.this, *node.expressions
        return [*((exp.not_(value.is_(exp.null())), value) for value in values), (None, last)]
    if isinstance(node, exp.If):
        return [(node.this, node.args["true"]), (None, node.args.get("false") or exp.null())]
    if isinstance(node, exp.Case):
        cases = node.args["ifs"]
        tests = [node.this.eq(case.this) if node.this else case.this for case in cases]
        values = [case.args["true"] for case in cases]
        return [*zip(tests, values, strict=True), (None, node.args.get("default") or exp.null())]
    return [(None, value) for value in node.expressions]


def nested_path(node: exp.Expr) -> tuple[exp.Expr, list[str]] | None:
    """Return the nested value that `node` takes a part of, and the way to that part."""
    if (keys := json_path(node)) is not None:
        return node.this, keys
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return node.this, [node.name.lower()]
    return (node.expressions[0], [""]) if is_element(node) and node.expressions else None
