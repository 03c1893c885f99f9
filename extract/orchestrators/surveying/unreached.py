"""Calls that carry SQL and that no DAG, job or script was seen to reach."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from ...python import objects
from ...python.expressions import call_place
from ...python.files import Files
from ...python.text import Place
from ...python.values import Call, Class, Function, Partial
from .. import causes
from ..clients.databases import METHODS
from ..survey import Survey

_WRITES = {"saveAsTable", "insertInto", "writeTo", "toTable"}
# Other things than databases have methods of these names.
_DOUBTFUL = {"run", "copy", "fetch", "command", "query", "execute"}


def _method(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def carries_sql(call: ast.Call) -> bool:
    if any(keyword.arg == "sql" for keyword in call.keywords):
        return True
    name = _method(call)
    is_method = isinstance(call.func, ast.Attribute) or name.startswith("execute_")
    return is_method and bool(call.args) and (name in METHODS or name in _WRITES)


@lru_cache(maxsize=256)
def sites(files: Files, file: str) -> dict[Place, str]:
    """Return the calls in `file` that may carry SQL, each with the name of what it calls."""
    text = files.text(file) or ""
    if "sql" not in text and not any(name in text for name in METHODS | _WRITES):
        return {}
    return {
        call_place(call, file): _method(call)
        for call in _calls(files.tree(file)[0])
        if carries_sql(call)
    }


def _calls(body: list[ast.stmt]) -> Iterator[ast.Call]:
    return (node for item in body for node in ast.walk(item) if isinstance(node, ast.Call))


def explore(survey: Survey, file: str, missed: set[Place]) -> None:
    """Call the functions that lead to the `missed` calls, with arguments that are not known."""
    ev, tried = survey.ev, set()
    while left := missed - ev.visited:
        own = [f for f in ev.functions if f.scope.file == file and f.node not in tried]
        if not (function := _next_to_try(own, left)):
            break
        tried.add(function.node)
        ev.place = function.place
        with ev.guarded():
            ev.run_later(_callable(survey, function), Call([], {}, function.place))
    for place in sorted(missed - ev.visited):
        if sites(ev.files, file)[place] not in _DOUBTFUL - {"execute"}:
            survey.gap(
                causes.UNKNOWN_SQL, "this call is in a branch that is not seen to run", place
            )


def _next_to_try(functions: list[Function], missed: set[Place]) -> Function | None:
    """A caller knows more than the function that it calls, so the outermost goes first."""
    holding = (
        f for f in functions for p in missed if f.node.lineno <= p.line <= (f.node.end_lineno or 0)
    )
    chosen, seen = next(holding, None), set()
    while chosen and chosen not in seen:
        seen.add(chosen)
        callers = (f for f in functions if f not in seen and chosen.name in _called_names(f.node))
        chosen = next(callers, chosen)
    return chosen


@lru_cache(maxsize=1024)
def _called_names(node: ast.AST) -> set[str]:
    return {_method(call) for call in ast.walk(node) if isinstance(call, ast.Call)}


def _callable(survey: Survey, function: Function) -> object:
    owner: Class | None = function.owner
    if owner is None or function.kind == "staticmethod":
        return function
    if function.kind == "classmethod":
        return Partial(function, [owner])
    return Partial(function, [objects.unknown_instance(survey.ev, owner, initialised=True)])
