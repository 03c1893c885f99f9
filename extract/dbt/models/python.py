"""Python models, which are parsed and never run."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple


class Call(NamedTuple):
    """A call such as `dbt.ref("orders")`, with those of its arguments that are literals."""

    name: str
    args: list[Any]
    kwargs: dict[str, Any]
    line: int


def config(code: str) -> dict[str, Any]:
    """Return the model's config; nothing for a file that is no model."""
    if "def model" not in code:
        return {}
    found: dict[str, Any] = {"materialized": "table"}
    for call in calls(code):
        found |= call.kwargs if call.name == "config" else {}
    return found


def calls(code: str) -> Iterator[Call]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id="dbt"), attr=name)):
                args = [_literal(arg) for arg in node.args]
                kwargs = {str(keyword.arg): _literal(keyword.value) for keyword in node.keywords}
                yield Call(name, args, kwargs, node.lineno)


def _literal(node: ast.expr) -> Any:
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return None
