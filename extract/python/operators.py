"""Operators, subscripts and iteration."""

from __future__ import annotations

import ast
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from . import formatting
from .text import has_hole, joined, like, require_size
from .values import (
    MAX_OPTIONS,
    PASS,
    Instance,
    Model,
    OneOf,
    Sample,
    Unknown,
    is_known,
    named,
    one_of,
    options,
    ordered,
    truth,
    unless_secret,
    unwrapped,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

# A longer range counts as unknown.
MAX_RANGE = 10_000
MAX_BITS = 256
# What Python raises for a value of the wrong kind. The result is then unknown.
MISTAKES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)

_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
}
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda left, right: left in right,
}
_METHODS: dict[type[ast.AST], str] = {
    **{op: function.__name__.rstrip("_") for op, function in _ARITHMETIC.items()},
    ast.RShift: "rshift",
    ast.LShift: "lshift",
    ast.Eq: "eq",
}
_NEGATIONS: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.NotEq: ast.Eq,
    ast.NotIn: ast.In,
    ast.IsNot: ast.Is,
}


def spread(function: Callable[..., Any], *values: Any) -> Any:
    """Apply `function` to each way that `values` may be."""
    if not any(isinstance(value, OneOf) for value in values):
        return function(*values)
    choices = [options(value) for value in values]
    ways: Iterable[Iterable[Any]] = itertools.product(*choices)
    if math.prod(map(len, choices)) > MAX_OPTIONS:
        # Not every combination, but every option.
        ways = ([c[at % len(c)] for c in choices] for at in range(max(map(len, choices))))
    return one_of([function(*way) for way in ways])


def _method_name(op: type[ast.AST], is_left: bool) -> str:
    if op is ast.In:
        return "" if is_left else "__contains__"
    name = _METHODS.get(op, "")
    return name and (f"__{name}__" if is_left or op is ast.Eq else f"__r{name}__")


def _by_model(ev: Evaluator, op: Any, left: Any, right: Any) -> Any:
    for own, other, is_left in ((left, right, True), (right, left, False)):
        if isinstance(own, Instance) and (method := own.method(_method_name(op, is_left))):
            return ev.call(method, other)
        model = unwrapped(own)
        if isinstance(model, Model) and (found := model.operate(op, other, is_left)) is not PASS:
            return found
    return PASS


def binary(ev: Evaluator, op: type[ast.operator], left: Any, right: Any) -> Any:
    return spread(lambda one, other: _binary(ev, op, one, other), left, right)


def _binary(ev: Evaluator, op: type[ast.operator], left: Any, right: Any) -> Any:
    if (found := _by_model(ev, op, left, right)) is not PASS:
        return found
    sides = left, right = _plain(left), _plain(right)
    if op is ast.Mod and isinstance(left, str):
        return formatting.percent(ev, left, right)
    if op is ast.Add and any(isinstance(side, str) for side in sides):
        text = joined(formatting.as_text(ev, side) for side in sides)
        ev.spend(len(text) // 2000)
        return text
    if op is ast.Div and any(isinstance(side, str | PurePosixPath) for side in sides):
        return PurePosixPath(*(formatting.as_text(ev, side) for side in sides))
    if op is ast.Add and any(isinstance(side, list) for side in sides):
        parts = [items_of(ev, side) for side in sides]
        return (Sample if any(isinstance(p, Sample) for p in parts) else list)(parts[0] + parts[1])
    if op is ast.BitOr and any(isinstance(side, dict) for side in sides):
        parts = [
            list(s.items()) if isinstance(s, dict) else [(Unknown(), Unknown())] for s in sides
        ]
        return as_dict(parts[0] + parts[1])
    if any(isinstance(side, Unknown) for side in sides):
        # As in `Dataset("a") | Dataset("b")`, or an unknown task before `>>`.
        return right if op in (ast.RShift, ast.LShift) else Unknown(parent=list(sides))
    return _arithmetic(ev, op, left, right)


def _arithmetic(ev: Evaluator, op: type[ast.operator], left: Any, right: Any) -> Any:
    sizes = [len(side) for side in (left, right) if isinstance(side, str | list | tuple | set)]
    numbers = [side for side in (left, right) if isinstance(side, int)]
    if op is ast.Mult and sizes and numbers:
        sizes = [sizes[0] * max(numbers[0], 0)]
    require_size(sum(sizes))
    ev.spend(sum(sizes) // 100)
    is_large = any(number.bit_length() > MAX_BITS for number in numbers)
    if is_large or (op is ast.Pow and isinstance(right, int) and right > MAX_BITS):
        return Unknown()
    try:
        return _ARITHMETIC[op](left, right)
    except MISTAKES:
        return Unknown()


def in_place(ev: Evaluator, op: type[ast.operator], left: Any, right: Any) -> Any:
    result = binary(ev, op, left, right)
    if type(left) is list and type(result) is list and op is ast.Add:
        left[:] = result
    elif isinstance(left, dict) and isinstance(result, dict):
        left.update(result)
    else:
        return result
    return left


def unary(ev: Evaluator, op: type[ast.unaryop], value: Any) -> Any:
    if op is ast.Not:
        return Unknown() if (verdict := truth(value)) is None else not verdict
    if isinstance(value, int | float) and op is not ast.Invert:
        return -value if op is ast.USub else value
    return Unknown() if (found := _by_model(ev, op, value, None)) is PASS else found


def compare(ev: Evaluator, op: type[ast.cmpop], left: Any, right: Any) -> Any:
    return spread(lambda one, other: _compare(ev, op, one, other), left, right)


def _compare(ev: Evaluator, op: type[ast.cmpop], left: Any, right: Any) -> Any:
    if op not in (ast.Is, ast.IsNot) and (found := _by_model(ev, op, left, right)) is not PASS:
        return found
    if op in _NEGATIONS:
        return unary(ev, ast.Not, _compare(ev, _NEGATIONS[op], left, right))
    if op is ast.Is:
        unknown = [side for side in (left, right) if isinstance(side, Unknown)]
        is_object = all(side.call and side.last[:1].isupper() for side in unknown)
        return left is right if is_object or left is right else Unknown()
    left, right = _plain(left), _plain(right)
    if isinstance(left, Instance) and op is ast.In and type(right) in (list, tuple):
        verdicts = {truth(_compare(ev, ast.Eq, left, other)) for other in right}
        return True in verdicts or (Unknown() if None in verdicts else False)
    if op is ast.Eq and _are_records(left, right):
        ev.spend()
        fields = zip(left.attributes.values(), right.attributes.values(), strict=False)
        verdicts = {truth(compare(ev, ast.Eq, *pair)) for pair in fields}
        return False not in verdicts and (Unknown() if None in verdicts else True)
    if op is ast.In and isinstance(right, dict | list | tuple | set | str):
        ev.spend(len(right) // 100)
        right = list(right) if isinstance(right, dict) else right
        if is_known(left) and not is_known(right):
            is_comparable = isinstance(left, str) or not isinstance(right, str)
            return True if is_comparable and left in _searchable(right) else Unknown()
    try:
        return _COMPARISONS[op](left, right) if is_known([left, right]) else Unknown()
    except MISTAKES:
        return Unknown()


def _are_records(left: Any, right: Any) -> bool:
    """Whether they are two objects of one dataclass or the like, which compare by their fields."""
    if left is right or not (isinstance(left, Instance) and isinstance(right, Instance)):
        return False
    return left.cls is right.cls and bool(left.cls.fields) and not left.method("__init__")


def _searchable(container: Any) -> Any:
    return container if isinstance(container, str) else list(container)


def _plain(value: Any) -> Any:
    return value.text if isinstance(value, Instance) and value.text is not None else value


def item(ev: Evaluator, owner: Any, key: Any) -> Any:
    return spread(lambda one, other: _item(ev, one, other), owner, key)


def _item(ev: Evaluator, owner: Any, key: Any) -> Any:
    name = key if isinstance(key, str) and not has_hole(key) else ""
    if isinstance(owner, Instance) and owner.method("__getitem__"):
        return ev.call(ev.attribute(owner, "__getitem__"), key)
    if isinstance(owner, Instance) and owner.is_tuple:
        owner = tuple(owner.attributes.values())
    if isinstance(model := unwrapped(owner), Model):
        return Unknown(name) if (found := model.item(key)) is PASS else found
    if isinstance(owner, Unknown) and owner.path == "os.environ":
        return ev.variable(key)
    if isinstance(owner, Unknown):
        for library in ev.libraries if name else ():
            if (found := library.item(owner, name)) is not PASS:
                return found
        # `Generic[T]` and `ResourceParam[Connection]` are what they are made of.
        return named(name) if name else Unknown(owner.name, owner.path, owner)
    if isinstance(owner, Sample):
        return owner if isinstance(key, slice) else one_of(list(owner))
    if isinstance(owner, dict) and not is_known(key):
        return one_of(list(owner.values()))
    if isinstance(owner, list | tuple) and isinstance(key, Unknown):
        return one_of(list(owner))
    if isinstance(owner, str) and has_hole(owner):
        return Unknown()
    try:
        found = owner[key if not isinstance(owner, dict) or key in owner else _plain(key)]
    except MISTAKES:
        ev.failures += 1
        return named(name) if name else Unknown()
    ev.spend(len(found) // 100 if isinstance(key, slice) else 0)
    return like(owner, found) if isinstance(owner, str) else found


def items_of(ev: Evaluator, value: Any) -> list[Any]:
    """Return what iterating gives. It is a `Sample` when that is not known."""
    if isinstance(value, OneOf):
        parts = [items_of(ev, option) for option in value.options if option is not None]
        distinct = {item if isinstance(item, str) else id(item): item for p in parts for item in p}
        return (Sample if any(isinstance(p, Sample) for p in parts) else list)(distinct.values())
    if isinstance(value, Instance) and value.is_tuple:
        return list(value.attributes.values())
    if isinstance(value, Instance) and value.method("__iter__"):
        value = ev.call(ev.attribute(value, "__iter__"))
    if isinstance(model := unwrapped(value), Model):
        value = model.items()
    if isinstance(value, range) and len(value[: MAX_RANGE + 1]) <= MAX_RANGE:
        value = list(value)
    if isinstance(value, str) and not has_hole(value):
        value = list(value)
    if not isinstance(value, list | tuple | set | dict):
        return Sample([Unknown()])
    ev.spend(len(value) // 20)
    is_sample = isinstance(value, Sample) or (
        isinstance(value, dict) and any(isinstance(key, Unknown) for key in value)
    )
    return (Sample if is_sample else list)(
        list(value) if isinstance(value, dict) else ordered(value)
    )


def as_set(items: list[Any]) -> Any:
    try:
        # A set of objects stays a list, whose order is the same in every run.
        is_plain = is_known(items) and not any(isinstance(item, Model) for item in items)
        return set(items) if is_plain else items
    except TypeError:
        return Unknown()


def as_dict(pairs: list[Any]) -> Any:
    """A key that is unknown stands for any number of others."""
    try:
        is_known([key for key, _ in pairs])
        found = {key: unless_secret(key, value) for key, value in pairs}
    except MISTAKES:
        return Unknown()
    if isinstance(pairs, Sample) and not any(isinstance(key, Unknown) for key in found):
        return {Unknown(): one_of(list(found.values()))}
    return found
