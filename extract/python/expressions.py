"""Expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from . import builtins, formatting, imports, notebooks, objects, operators, statements
from .text import Place, joined, starting_at
from .values import (
    Call,
    Sample,
    Scope,
    Unknown,
    named,
    one_of,
    options,
    truth,
    unless_secret,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator


def evaluate(ev: Evaluator, node: ast.expr, scope: Scope) -> Any:
    ev.spend()
    match node:
        case ast.Name():
            return _lookup(ev, node.id, scope)
        case ast.Constant(value=str() as text):
            return starting_at(text, Place(scope.file, node.lineno), node.end_lineno or 0)
        case ast.Constant():
            return Unknown() if isinstance(node.value, bytes | complex) else node.value
        case ast.Attribute():
            return ev.attribute(evaluate(ev, node.value, scope), node.attr)
        case ast.Call():
            return _call(ev, node, scope)
        case ast.JoinedStr():
            return _f_string(ev, node, scope)
        case ast.BinOp():
            left, right = evaluate(ev, node.left, scope), evaluate(ev, node.right, scope)
            return operators.binary(ev, type(node.op), left, right)
        case ast.Subscript():
            owner = evaluate(ev, node.value, scope)
            return operators.item(ev, owner, evaluate(ev, node.slice, scope))
        case ast.List() | ast.Tuple() | ast.Set():
            items = _items(ev, node.elts, scope)
            if isinstance(items, Sample) or isinstance(node, ast.List):
                return items
            return tuple(items) if isinstance(node, ast.Tuple) else operators.as_set(items)
        case ast.Dict():
            return _dict(ev, node, scope)
        case ast.Compare():
            return _compare(ev, node, scope)
        case ast.BoolOp():
            return _logic(ev, node, scope)
        case ast.UnaryOp():
            return operators.unary(ev, type(node.op), evaluate(ev, node.operand, scope))
        case ast.IfExp():
            verdict = truth(evaluate(ev, node.test, scope))
            if verdict is not None:
                return evaluate(ev, node.body if verdict else node.orelse, scope)
            with statements.in_doubt(ev):
                return one_of([evaluate(ev, node.body, scope), evaluate(ev, node.orelse, scope)])
        case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
            items = _comprehension(ev, node.generators, scope, lambda s: evaluate(ev, node.elt, s))
            return operators.as_set(items) if isinstance(node, ast.SetComp) else items
        case ast.DictComp():
            pair = ast.Tuple([node.key, node.value])
            pairs = _comprehension(ev, node.generators, scope, lambda s: evaluate(ev, pair, s))
            return operators.as_dict(pairs)
        case ast.Lambda():
            return objects.make_function(ev, node, scope)
        case ast.NamedExpr():
            value = evaluate(ev, node.value, scope)
            statements.assign(ev, node.target, value, scope)
            return value
        case ast.Slice():
            ends = node.lower, node.upper, node.step
            return slice(*(evaluate(ev, end, scope) if end else None for end in ends))
        case ast.Await():
            return evaluate(ev, node.value, scope)
        case ast.Yield() | ast.YieldFrom():
            value = evaluate(ev, node.value, scope) if node.value else None
            is_many = isinstance(node, ast.YieldFrom)
            for item in operators.items_of(ev, value) if is_many else [value]:
                objects.emit(scope, item)
    return Unknown()


def _lookup(ev: Evaluator, name: str, scope: Scope) -> Any:
    for holder in scope.chain():
        if name in holder.names:
            return holder.names[name]
    for module in holder.starred:
        if module.path.endswith("sql.functions") and name in ("sum", "min", "max", "round", "abs"):
            return module.attribute(name)
    if builtins.has(name):
        return builtins.find(ev, name)
    if holder.starred and name not in ("spark", "sqlContext", "dbutils", "display"):
        likeliest = [module for module in holder.starred if module.last != "types"]
        return (likeliest or holder.starred)[-1].attribute(name)
    return named(name, f"?{name}")


def _call(ev: Evaluator, node: ast.Call, scope: Scope) -> Any:
    if isinstance(node.func, ast.Name):
        match node.func.id, node.args:
            case "super", _:
                return objects.make_super(scope)
            case "globals", []:
                return scope.module.names
            case "locals" | "vars", []:
                return dict(scope.names)
            case notebooks.RUN, [ast.Constant(value=str() as path)]:
                return imports.run_notebook(ev, path, scope)
    callee = evaluate(ev, node.func, scope)
    args = _items(ev, node.args, scope)
    call = Call(list(args), {}, call_place(node, scope.file), isinstance(args, Sample))
    for keyword in node.keywords:
        value = evaluate(ev, keyword.value, scope)
        if keyword.arg:
            call.kwargs[keyword.arg] = unless_secret(keyword.arg, value)
        elif (mapping := _mapping(value)) is not None:
            call.kwargs |= {str(key): item for key, item in mapping.items()}
        else:
            call.is_open = True
    ev.place = call.place
    ev.visited.add(call.place)
    result = ev.apply(callee, call)
    ev.place = call.place
    return result


def call_place(node: ast.Call, file: str) -> Place:
    """In a chain of methods, each call is where its name is."""
    return Place(file, node.func.end_lineno or node.lineno)


def _items(ev: Evaluator, nodes: Sequence[ast.expr], scope: Scope) -> list[Any]:
    found: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items = operators.items_of(ev, evaluate(ev, node.value, scope))
            found = Sample(found) if isinstance(items, Sample) else found
            found += items
        else:
            found.append(evaluate(ev, node, scope))
    return found


def _mapping(value: Any) -> dict[Any, Any] | None:
    mappings = [option for option in options(value) if isinstance(option, dict)]
    if len(mappings) < 2:
        return mappings[0] if mappings else None
    keys = {key: None for mapping in mappings for key in mapping}
    return {key: one_of([m[key] for m in mappings if key in m]) for key in keys}


def _dict(ev: Evaluator, node: ast.Dict, scope: Scope) -> Any:
    pairs: list[Any] = []
    for key, written in zip(node.keys, node.values, strict=True):
        if key:
            pairs.append((evaluate(ev, key, scope), evaluate(ev, written, scope)))
        elif (mapping := _mapping(evaluate(ev, written, scope))) is not None:
            pairs += mapping.items()
        else:
            pairs.append((Unknown(), Unknown()))
    return operators.as_dict(pairs)


def _f_string(ev: Evaluator, node: ast.JoinedStr, scope: Scope) -> Any:
    parts: list[Any] = []
    line, last = node.lineno, node.end_lineno or node.lineno
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = evaluate(ev, part.value, scope)
            spec = evaluate(ev, part.format_spec, scope) if part.format_spec else ""
            conversion = chr(part.conversion) if part.conversion > 0 else ""
            fields = [formatting.field(ev, option, conversion, spec) for option in options(value)]
            parts.append(one_of(fields))
        elif isinstance(part, ast.Constant):
            text = starting_at(str(part.value), Place(scope.file, line), last)
            parts.append(text)
            line = text.lines[-1]
    # The template, and not a long value that fills it, says which file the text is in.
    is_template = any(isinstance(p, ast.Constant) and str(p.value).strip() for p in node.values)
    return operators.spread(lambda *texts: joined(texts, scope.file * is_template), *parts)


def _compare(ev: Evaluator, node: ast.Compare, scope: Scope) -> Any:
    left = evaluate(ev, node.left, scope)
    result: Any = True
    for operator, written in zip(node.ops, node.comparators, strict=True):
        right = evaluate(ev, written, scope)
        outcome = operators.compare(ev, type(operator), left, right)
        if outcome is False:
            return False
        result, left = (outcome if result is True else Unknown()), right
    return result


def _logic(ev: Evaluator, node: ast.BoolOp, scope: Scope) -> Any:
    stops_at = isinstance(node.op, ast.Or)
    possible: list[Any] = []
    for written in node.values:
        value = evaluate(ev, written, scope)
        verdict = truth(value)
        if verdict is stops_at or written is node.values[-1]:
            # `unknown and False` is false, whatever else it is.
            is_settled = verdict is stops_at and isinstance(value, bool)
            return value if is_settled else one_of([*possible, value])
        if verdict is None:
            possible += [o for o in options(value) if truth(o) in (None, stops_at)]
    raise AssertionError


def _comprehension(
    ev: Evaluator, loops: list[ast.comprehension], scope: Scope, make: Callable[[Scope], Any]
) -> list[Any]:
    inner = Scope(scope.file, scope)
    found: list[Any] = []
    is_whole = True

    def loop(depth: int) -> None:
        nonlocal is_whole
        if depth == len(loops):
            found.append(make(inner))
            return

        def visit(item: Any) -> None:
            statements.assign(ev, loops[depth].target, item, inner)
            if all(truth(evaluate(ev, test, inner)) is not False for test in loops[depth].ifs):
                loop(depth + 1)

        if statements.each(ev, evaluate(ev, loops[depth].iter, inner), visit) is None:
            is_whole = False

    loop(0)
    return found if is_whole else Sample(found)
