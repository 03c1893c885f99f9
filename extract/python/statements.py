"""Statements. Where a condition is not known, both branches run and their variables merge."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from . import causes, imports, objects, operators
from .text import Place
from .values import (
    Class,
    Function,
    Instance,
    Model,
    Module,
    Sample,
    Scope,
    Unknown,
    is_known,
    one_of,
    options,
    truth,
    unless_secret,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

MAX_ROUNDS = 1000


class Flow(IntEnum):
    """How a block ends, from the weakest way to the strongest."""

    ON = 0
    CONTINUE = 1
    BREAK = 2
    RETURN = 3
    RAISE = 4


def run(ev: Evaluator, body: Sequence[ast.stmt], scope: Scope) -> Flow:
    for node in body:
        ev.spend()
        ev.place = Place(scope.file, node.lineno)
        if flow := _run(ev, node, scope):
            return flow
    return Flow.ON


def _run(ev: Evaluator, node: ast.stmt, scope: Scope) -> Flow | None:
    match node:
        case ast.Expr():
            ev.value(node.value, scope)
        case ast.Assign():
            value = ev.value(node.value, scope)
            for target in node.targets:
                assign(ev, target, value, scope)
        case ast.AnnAssign(value=ast.expr() as written):
            assign(ev, node.target, ev.value(written, scope), scope)
        case ast.AugAssign():
            left, right = ev.value(node.target, scope), ev.value(node.value, scope)
            assign(ev, node.target, operators.in_place(ev, type(node.op), left, right), scope)
        case ast.Return():
            scope.returned.append(ev.value(node.value, scope) if node.value else None)
            return Flow.RETURN
        case ast.If():
            verdict = truth(ev.value(node.test, scope))
            if verdict is None:
                return _either(ev, [node.body, node.orelse], scope)
            return run(ev, node.body if verdict else node.orelse, scope)
        case ast.For() | ast.AsyncFor():
            return _for(ev, node, scope)
        case ast.While():
            return _while(ev, node, scope)
        case ast.With() | ast.AsyncWith():
            return _with(ev, node.items, node.body, scope)
        case ast.Try() | ast.TryStar():
            return _try(ev, node, scope)
        case ast.Match():
            return _match(ev, node, scope)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            _define(ev, node, objects.make_function(ev, node, scope), scope)
        case ast.ClassDef():
            _define(ev, node, _class(ev, node, scope), scope)
        case ast.Import() | ast.ImportFrom():
            imports.run(ev, node, scope)
        case ast.Global():
            scope.outer |= dict.fromkeys(node.names, scope.module)
        case ast.Nonlocal():
            for name in node.names:
                scope.outer[name] = next((s for s in scope.chain() if name in s.names), scope)
        case ast.Delete():
            for target in node.targets:
                if isinstance(target, ast.Subscript):
                    owner, key = ev.value(target.value, scope), ev.value(target.slice, scope)
                    if isinstance(key, slice):
                        _set_item(ev, owner, key, [])
                    else:
                        ev.call(ev.attribute(owner, "pop"), key)
        case ast.Raise():
            return Flow.RAISE
        case ast.Break():
            return Flow.BREAK
        case ast.Continue():
            return Flow.CONTINUE
    return None


def assign(ev: Evaluator, target: ast.expr, value: Any, scope: Scope) -> None:
    match target:
        case ast.Name(id=name):
            scope.outer.get(name, scope).names[name] = _called(name, value)
        case ast.Attribute(attr=name):
            for owner in options(ev.value(target.value, scope)):
                set_attribute(ev, owner, name, _called(name, value))
        case ast.Subscript():
            key = ev.value(target.slice, scope)
            for owner in options(ev.value(target.value, scope)):
                _set_item(ev, owner, key, value)
        case ast.Tuple() | ast.List():
            parts = [_unpacked(ev, target.elts, option) for option in options(value)]
            for part, items in zip(target.elts, zip(*parts, strict=True), strict=True):
                inner = part.value if isinstance(part, ast.Starred) else part
                assign(ev, inner, one_of(list(items)), scope)


def _called(name: str, value: Any) -> Any:
    if isinstance(value, Unknown) and not value.is_named:
        value.name, value.is_named = name, True
        value.path = value.path or f"?{name}"
    return unless_secret(name, value)


def set_attribute(ev: Evaluator, owner: Any, name: str, value: Any) -> None:
    if isinstance(owner, Instance):
        _set_item(ev, owner.attributes, name, value)
    elif isinstance(owner, Class | Module):
        owner.scope.names[name] = value
    elif isinstance(owner, Function) and name == "__name__" and isinstance(value, str):
        owner.name = value
    elif isinstance(owner, Model):
        owner.assign(name, value)


def _set_item(ev: Evaluator, owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, dict) and not isinstance(key, list | dict | set | slice):
        is_known(key)
        value = unless_secret(key, value)
        owner[key] = one_of([owner[key], value]) if ev.doubt and key in owner else value
    elif isinstance(owner, list) and isinstance(key, int) and -len(owner) <= key < len(owner):
        owner[key] = value
    elif isinstance(owner, list) and isinstance(key, slice):
        with suppress(*operators.MISTAKES):
            owner[key] = operators.items_of(ev, value)


def _unpacked(ev: Evaluator, targets: list[ast.expr], value: Any) -> list[Any]:
    items = operators.items_of(ev, value)
    star = next((at for at, part in enumerate(targets) if isinstance(part, ast.Starred)), None)
    if isinstance(items, Sample):
        # All the outputs of a task stand for the task.
        return [value if isinstance(value, Model) else Unknown() for _ in targets]
    if star is not None and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - star - 1)
        items = [*items[:star], items[star:end], *items[end:]]
    return items if len(items) == len(targets) else [Unknown() for _ in targets]


@contextmanager
def in_doubt(ev: Evaluator) -> Iterator[None]:
    ev.doubt += 1
    try:
        yield
    finally:
        ev.doubt -= 1


def _either(ev: Evaluator, bodies: Sequence[Sequence[ast.stmt]], scope: Scope) -> Flow:
    before, outcomes = dict(scope.names), []
    ev.spend(len(before) // 20)
    for body in bodies:
        with in_doubt(ev):
            flow = run(ev, body, scope)
        scope.possible_exits += flow >= Flow.BREAK
        outcomes.append((flow, dict(scope.names)))
        scope.names.clear()
        scope.names.update(before)
    weakest = min(flow for flow, _ in outcomes)
    going_on = [names for flow, names in outcomes if flow == weakest]
    for name in {name: None for names in going_on for name in names}:
        values = [names[name] for names in going_on if name in names]
        is_same = all(value is values[0] for value in values)
        scope.names[name] = values[0] if is_same else _called(name, one_of(values))
    return weakest


def each(ev: Evaluator, iterable: Any, visit: Callable[[Any], Flow | None]) -> Flow | None:
    """Visit the items until one ends the loop. Return None if they were not all known."""
    place, defined = ev.place, ev.definitions
    items = operators.items_of(ev, iterable)
    flow = Flow.ON
    for item in list(items):
        ev.spend()
        if (flow := visit(item) or Flow.ON) >= Flow.BREAK:
            break
    if not isinstance(items, Sample):
        return flow
    if ev.definitions > defined:
        reason = "this loop defines tasks for values that are not known, and counts once"
        ev.gap(causes.UNKNOWN_LOOP, reason, place)
    return None


def _for(ev: Evaluator, node: ast.For | ast.AsyncFor, scope: Scope) -> Flow:
    iterable, exits = ev.value(node.iter, scope), scope.possible_exits

    def visit(item: Any) -> Flow:
        assign(ev, node.target, item, scope)
        flow = run(ev, node.body, scope)
        # A task that retries or turns pages until something happens does the same each time.
        is_waiting = ev.is_running and isinstance(iterable, range) and scope.possible_exits > exits
        return max(flow, Flow.BREAK) if is_waiting else flow

    ev.spend(len(scope.names) // 20)
    totals = _totals(scope)
    flow = each(ev, iterable, visit)
    if flow is None:
        _forget_changed(totals, scope)
    if flow is None or flow < Flow.BREAK:
        return run(ev, node.orelse, scope)
    return Flow.ON if flow == Flow.BREAK else flow


def _totals(scope: Scope) -> dict[str, int | list[Any]]:
    """Return the variables that a loop may count or collect in, as they are before it."""
    given = {p.arg for p in scope.function.parameters} if scope.function else set()
    return {
        name: value if type(value) is int else []
        for name, value in scope.names.items()
        if type(value) is int or (type(value) is list and not value and name not in given)
    }


def _forget_changed(totals: dict[str, int | list[Any]], scope: Scope) -> None:
    """A loop that counted once says nothing of how large a total gets."""
    for name, before in totals.items():
        if (now := scope.names.get(name)) != before and type(now) in (int, list):
            scope.names[name] = Sample(now) if isinstance(now, list) else _called(name, Unknown())


def _while(ev: Evaluator, node: ast.While, scope: Scope) -> Flow:
    place, defined, totals = ev.place, ev.definitions, _totals(scope)
    for _ in range(MAX_ROUNDS):
        verdict = truth(ev.value(node.test, scope))
        if verdict is False:
            return run(ev, node.orelse, scope)
        exits = scope.possible_exits
        flow = run(ev, node.body, scope) if verdict else _either(ev, [node.body, []], scope)
        if flow >= Flow.BREAK:
            return Flow.ON if flow == Flow.BREAK else flow
        if not verdict or scope.possible_exits > exits:
            break
    _forget_changed(totals, scope)
    if ev.definitions > defined:
        reason = "this loop defines tasks, and how often it runs is not known"
        ev.gap(causes.UNKNOWN_LOOP, reason, place)
    return Flow.ON


def _with(ev: Evaluator, items: list[ast.withitem], body: list[ast.stmt], scope: Scope) -> Flow:
    if not items:
        return run(ev, body, scope)
    manager = ev.value(items[0].context_expr, scope)
    flows = []

    def inside(value: Any) -> None:
        if items[0].optional_vars:
            assign(ev, items[0].optional_vars, value, scope)
        flows.append(_with(ev, items[1:], body, scope))

    for option in options(manager):
        if option is not None:
            objects.within(ev, option, inside)
    if not flows:
        inside(Unknown())
    return min(flows)


def _try(ev: Evaluator, node: ast.Try | ast.TryStar, scope: Scope) -> Flow:
    failures = ev.failures
    flow = run(ev, node.body, scope)
    may_have_failed = ev.failures > failures
    flow = flow or run(ev, node.orelse, scope)
    for handler in node.handlers:
        if handler.name:
            scope.names[handler.name] = Unknown(handler.name)
    if flow == Flow.RAISE and node.handlers:
        flow = _either(ev, [handler.body for handler in node.handlers], scope)
    elif may_have_failed and not ev.is_running:
        _either(ev, [[], *(handler.body for handler in node.handlers)], scope)
    elif ev.is_running:
        # A handler may run SQL too, but what it assigns is not what the code is meant to see.
        for handler in node.handlers:
            with in_doubt(ev):
                run(ev, handler.body, Scope(scope.file, scope))
    return run(ev, node.finalbody, scope) or flow


def _match(ev: Evaluator, node: ast.Match, scope: Scope) -> Flow:
    subject, possible = ev.value(node.subject, scope), []
    for case in node.cases:
        verdict = _fits(ev, case.pattern, subject, scope)
        if verdict is not False and case.guard:
            guard = truth(ev.value(case.guard, scope))
            verdict = verdict if guard else guard
        if verdict is not False:
            possible.append(case.body)
        if verdict:
            break
    else:
        possible.append([])
    return run(ev, possible[0], scope) if len(possible) == 1 else _either(ev, possible, scope)


def _fits(ev: Evaluator, pattern: ast.pattern, subject: Any, scope: Scope) -> bool | None:
    match pattern:
        case ast.MatchValue():
            return truth(operators.compare(ev, ast.Eq, subject, ev.value(pattern.value, scope)))
        case ast.MatchSingleton():
            return truth(operators.compare(ev, ast.Is, subject, pattern.value))
        case ast.MatchOr():
            verdicts = [_fits(ev, part, subject, scope) for part in pattern.patterns]
            return any(verdicts) or (None if None in verdicts else False)
        case ast.MatchAs():
            if pattern.name:
                scope.names[pattern.name] = subject
            return _fits(ev, pattern.pattern, subject, scope) if pattern.pattern else True
    return None


def _class(ev: Evaluator, node: ast.ClassDef, scope: Scope) -> Class:
    body = Scope(scope.file, scope, is_class=True)
    bases = [ev.value(base, scope) for base in node.bases]
    run(ev, node.body, body)
    fields = {
        item.target.id: item.annotation
        for item in node.body
        if isinstance(item, ast.AnnAssign) and isinstance(item.target, ast.Name)
    }
    return objects.make_class(ev, node.name, bases, body, fields)


def _define(
    ev: Evaluator,
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
    value: Any,
    scope: Scope,
) -> None:
    for written in reversed(node.decorator_list):
        if isinstance(written, ast.Attribute) and written.attr in ("setter", "deleter"):
            return
        decorator = ev.value(written, scope)
        ev.place = Place(scope.file, node.lineno)
        decorated = ev.call(decorator, value)
        # Most decorators that we do not know, such as a retry, leave the function as it was.
        if type(decorated) is not Unknown:
            value = decorated
    scope.outer.get(node.name, scope).names[node.name] = value
