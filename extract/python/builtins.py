"""Python's built-in functions."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from . import causes, formatting, methods, objects, operators, paths, statements
from .text import has_hole
from .values import (
    PASS,
    Call,
    Class,
    Function,
    Instance,
    Model,
    Native,
    Sample,
    Scope,
    Unknown,
    is_known,
    one_of,
    truth,
    unwrapped,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

Builtin = Callable[["Evaluator", Call], Any]


def has(name: str) -> bool:
    return name in _FUNCTIONS


def find(ev: Evaluator, name: str) -> Native:
    function = _FUNCTIONS[name]
    if name in _TYPES:
        return methods.Type(ev, _TYPES[name], lambda call: function(ev, call))
    return Native(lambda call: function(ev, call))


def _items(ev: Evaluator, call: Call, at: int = 0) -> list[Any]:
    return operators.items_of(ev, call.args[at]) if call.args else []


def _on_known(function: Callable[..., Any]) -> Builtin:
    def run(ev: Evaluator, call: Call) -> Any:
        if call.kwargs or not is_known(call.args):
            return (
                call.args[0] if function in (int, float) and type(call.args[0]) is Unknown else PASS
            )
        return function(
            *(_items(ev, call, at) if isinstance(a, range) else a for at, a in enumerate(call.args))
        )

    return run


def _extreme(choose: Callable[..., Any]) -> Builtin:
    def run(ev: Evaluator, call: Call) -> Any:
        items = _items(ev, call) if len(call.args) == 1 else call.args
        keys = [ev.call(key, item) for item in items] if (key := call.kwargs.get("key")) else items
        if not is_known([items, keys]):
            return PASS
        return items[keys.index(choose(keys))] if items else call.kwargs["default"]

    return run


def _str(ev: Evaluator, call: Call) -> Any:
    value = call.get(0, default="")
    if type(value) is Unknown:
        return value
    return operators.spread(lambda option: formatting.as_text(ev, option), value)


def _dict(ev: Evaluator, call: Call) -> Any:
    found: dict[Any, Any] = {}
    ev.apply(ev.attribute(found, "update"), call)
    return found


def _tuple(ev: Evaluator, call: Call) -> Any:
    items = _items(ev, call)
    return items if isinstance(items, Sample) else tuple(items)


def _len(ev: Evaluator, call: Call) -> Any:
    if isinstance(value := call.args[0], str):
        return PASS if has_hole(value) else len(value)
    return PASS if isinstance(items := _items(ev, call), Sample) else len(items)


def _zip(ev: Evaluator, call: Call) -> Any:
    columns = [operators.items_of(ev, value) for value in call.args]
    known = [len(column) for column in columns if not isinstance(column, Sample)]
    size = min(known, default=1)
    rows = zip(
        *([one_of(list(c))] * size if isinstance(c, Sample) else c for c in columns), strict=False
    )
    return list(rows) if known else Sample(rows)


def _enumerate(ev: Evaluator, call: Call) -> Any:
    items, start = _items(ev, call), call.get(1, "start", default=0)
    if isinstance(items, Sample):
        return Sample((Unknown(), item) for item in items)
    return list(enumerate(items, start))


def _map(ev: Evaluator, call: Call) -> Any:
    rows = _zip(ev, Call(call.args[1:], {}, call.place))
    return type(rows)(ev.call(call.args[0], *row) for row in rows)


def _filter(ev: Evaluator, call: Call) -> Any:
    test, items = call.args[0], _items(ev, call, 1)
    return type(items)(i for i in items if truth(ev.call(test, i) if test else i) is not False)


def _quantifier(decisive: bool) -> Builtin:
    def run(ev: Evaluator, call: Call) -> Any:
        items = _items(ev, call)
        verdicts = {truth(item) for item in items} | (
            {None} if isinstance(items, Sample) else set()
        )
        return decisive if decisive in verdicts else PASS if None in verdicts else not decisive

    return run


def _next(ev: Evaluator, call: Call) -> Any:
    items = _items(ev, call)
    if items and type(call.args[0]) is list:
        return call.args[0].pop(0)
    return one_of(list(items)) if items else call.get(1)


def _isinstance(ev: Evaluator, call: Call) -> Any:
    def test(value: Any, kind: Any) -> bool | None:
        if isinstance(value, Unknown):
            return None
        if isinstance(kind, methods.Type):
            return isinstance(value, kind.kind)
        if isinstance(kind, Class):
            return isinstance(value, Instance) and kind in value.cls.order
        if isinstance(kind, Unknown) and kind.package == "pathlib":
            return isinstance(value, PurePosixPath)
        is_abstract = isinstance(kind, Unknown) and kind.package in ("typing", "collections")
        return (
            None
            if isinstance(value, Model)
            or is_abstract
            or not isinstance(kind, Unknown)
            or not kind.path
            else False
        )

    def fits(value: Any) -> Any:
        kinds = call.args[1] if isinstance(call.args[1], tuple) else [call.args[1]]
        verdicts = [test(value, kind) for kind in kinds]
        return any(verdicts) or (Unknown() if None in verdicts else False)

    return operators.spread(fits, call.args[0])


def _getattr(ev: Evaluator, call: Call) -> Any:
    owner, name, *default = call.args
    if not isinstance(name, str) or has_hole(name):
        return PASS
    found = ev.attribute(owner, name)
    is_missing = isinstance(found, Unknown) and found.path == f"?.{name}"
    return default[0] if default and is_missing and isinstance(owner, Instance | Class) else found


def _hasattr(ev: Evaluator, call: Call) -> Any:
    is_object = isinstance(unwrapped(call.args[0]), Model)
    return True if is_object and not isinstance(_getattr(ev, call), Unknown) else PASS


def _setattr(ev: Evaluator, call: Call) -> None:
    statements.set_attribute(ev, call.args[0], str(call.args[1]), call.args[2])


def _type(ev: Evaluator, call: Call) -> Any:
    if len(call.args) == 1:
        return call.args[0].cls if isinstance(call.args[0], Instance) else PASS
    name, bases, members = call.args
    body = Scope(call.place.file, names=dict(members), is_class=True)
    return (
        objects.make_class(ev, str(name), list(bases), body, {}) if is_known([*members]) else PASS
    )


def marking(kind: str) -> Builtin:
    """Return a decorator that says how a function is called."""

    def run(ev: Evaluator, call: Call) -> Any:
        if isinstance(function := call.args[0], Function):
            function.kind = kind
        return function

    return run


def _exec(ev: Evaluator, call: Call) -> Any:
    if not ev.is_running:
        ev.gap(causes.NOT_FOLLOWED, "code that is given to exec or eval is not followed")
    return PASS


_TYPES: dict[str, type] = {
    kind.__name__: kind for kind in (str, int, float, bool, list, tuple, dict, set)
}
_FUNCTIONS: dict[str, Builtin] = {
    **{f.__name__: _on_known(f) for f in (int, float, abs, round, sum, chr, ord)},
    "min": _extreme(min),
    "max": _extreme(max),
    "vars": lambda ev, call: ev.attribute(call.args[0], "__dict__"),
    **{kind: marking(kind) for kind in ("staticmethod", "classmethod", "property")},
    "range": lambda ev, call: range(*call.args),
    "str": _str,
    "type": _type,
    "repr": lambda ev, call: formatting.field(ev, call.args[0], "r"),
    "format": lambda ev, call: formatting.field(ev, call.args[0], "", call.get(1, default="")),
    "bool": lambda ev, call: PASS if (verdict := truth(call.get(0))) is None else verdict,
    "list": _items,
    "iter": _items,
    "tuple": _tuple,
    "dict": _dict,
    "set": lambda ev, call: operators.as_set(_items(ev, call)),
    "frozenset": lambda ev, call: operators.as_set(_items(ev, call)),
    "len": _len,
    "sorted": lambda ev, call: methods.sorted_(ev, call.args[0], call),
    "reversed": lambda ev, call: type(items := _items(ev, call))(items[::-1]),
    "zip": _zip,
    "enumerate": _enumerate,
    "map": _map,
    "filter": _filter,
    "any": _quantifier(True),
    "all": _quantifier(False),
    "next": _next,
    "isinstance": _isinstance,
    "getattr": _getattr,
    "hasattr": _hasattr,
    "setattr": _setattr,
    "open": lambda ev, call: paths.opened(
        ev, call.get(0, "file"), call.get(1, "mode", default="r")
    ),
    "print": lambda ev, call: None,
    "exec": _exec,
    "eval": _exec,
}
