"""The methods of strings, containers and paths. Only those that are listed here ever run."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from . import formatting, operators, paths
from .text import HOLE, has_hole, like
from .values import (
    PASS,
    Call,
    Native,
    OneOf,
    Sample,
    Unknown,
    is_known,
    named,
    one_of,
    unless_secret,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

# These give the right text even when it has holes.
_RESHAPING = {"lower", "upper", "strip", "lstrip", "rstrip", "title", "capitalize", "casefold"}
_RESHAPING |= {"removeprefix", "removesuffix", "split", "rsplit", "splitlines", "partition"}
_RESHAPING |= {"rpartition", "replace"}
_ASKING = {"startswith", "endswith", "find", "rfind", "index", "count", "isdigit", "isalpha"}
_ASKING |= {"isalnum", "isupper", "islower", "isidentifier", "isnumeric", "isspace"}
_PADDING = {"zfill", "ljust", "rjust"}
_CHANGING = {"append", "insert", "reverse", "clear", "copy", "pop"}
_COMPARING = {"index", "count", "remove", "add", "discard", "union", "difference", "intersection"}
_COMPARING |= {"issubset", "issuperset"}


class Type(Native):
    """A built-in class such as `str`."""

    def __init__(self, ev: Evaluator, kind: type, run: Callable[[Call], Any]) -> None:
        super().__init__(run)
        self._ev = ev
        self.kind = kind

    def attribute(self, name: str) -> Any:
        ev = self._ev
        if name == "fromkeys":
            return Native(
                lambda c: operators.as_dict(
                    [(k, c.get(1)) for k in operators.items_of(ev, c.args[0])]
                )
            )
        return Native(lambda call: ev.call(ev.attribute(call.args[0], name), *call.args[1:]))


def find(ev: Evaluator, value: Any, name: str) -> Any:
    if name == "__getitem__":
        return Native(lambda call: operators.item(ev, value, call.args[0]))
    if isinstance(value, PurePosixPath):
        return paths.attribute(ev, value, name)
    if isinstance(value, str):
        return Native(lambda call: _of_text(ev, value, name, call))
    if isinstance(value, dict):
        return Native(lambda call: _of_dict(ev, value, name, call))
    if isinstance(value, list | tuple | set):
        return Native(lambda call: _of_list(ev, value, name, call))
    return PASS


def _of_text(ev: Evaluator, text: str, name: str, call: Call) -> Any:
    ev.spend(len(text) // 2000)
    match name, call.args:
        case "format", _:
            return formatting.format_(ev, text, call.args, call.kwargs)
        case "format_map", [mapping]:
            return formatting.format_(ev, text, [], mapping if isinstance(mapping, dict) else {})
        case "join", [items]:
            return formatting.join(ev, text, operators.items_of(ev, items))
        case "replace", [str() as old, new] if old and old not in "".join(HOLE.findall(text)):
            ev.spend(text.count(old))
            return formatting.replace(ev, text, old, new)
        # The last two are psycopg's.
        case (("encode" | "decode" | "as_string" | "bindparams"), _):
            return text
    if not is_known(call.args):
        return Unknown()
    if name in _RESHAPING and not (name == "replace" and len(call.args[1]) > 100):
        return _reshaped(text, name, call)
    is_modest = name in _PADDING and call.args[0] < 1000
    if (name in _ASKING or is_modest) and not has_hole(text):
        return getattr(text, name)(*call.args)
    if name in ("startswith", "endswith") and getattr(text, name)(*call.args):
        return True
    return PASS


def _reshaped(text: str, name: str, call: Call) -> Any:
    # Each hole is one character meanwhile, so that nothing cuts it in two.
    holes = list(dict.fromkeys(found[0] for found in HOLE.finditer(text)))[:1000]
    marks = {chr(0xE100 + at): found for at, found in enumerate(holes)}
    masked = HOLE.sub(lambda found: chr(0xE100 + holes.index(found[0])), text)
    result = getattr(masked, name)(*call.args, **call.kwargs)
    table = str.maketrans(marks)
    if isinstance(result, str):
        return like(text, result.translate(table))
    return type(result)(
        like(text, p.translate(table)) if len(result) < 1000 else p.translate(table) for p in result
    )


def _of_dict(ev: Evaluator, mapping: dict[Any, Any], name: str, call: Call) -> Any:
    ev.spend(len(mapping) // 20)
    is_open = any(isinstance(key, Unknown) for key in mapping)
    kind = Sample if is_open else list
    match name, call.args:
        case "items" | "keys" | "values", []:
            return kind(getattr(mapping, name)())
        case "copy", []:
            return dict(mapping)
        case "get" | "pop" | "setdefault", [key, *rest]:
            default = rest[0] if rest else call.kwargs.get("default")
            if isinstance(key, OneOf):
                return one_of([mapping.get(option, default) for option in key.options])
            if not is_known(key):
                return one_of([*mapping.values(), default])
            if key not in mapping and is_open and name != "setdefault":
                return named(str(key)) if default is None else one_of([named(str(key)), default])
            return getattr(mapping, name)(key, default)
        case "update", _:
            for other in call.args:
                pairs = (
                    list(other.items())
                    if isinstance(other, dict)
                    else operators.items_of(ev, other)
                )
                added = operators.as_dict(pairs)
                mapping.update(added if isinstance(added, dict) else {Unknown(): Unknown()})
            mapping.update({key: unless_secret(key, v) for key, v in call.kwargs.items()})
            return None
    return PASS


def _of_list(ev: Evaluator, items: Any, name: str, call: Call) -> Any:
    if name == "extend":
        return items.extend(operators.items_of(ev, call.args[0]))
    if name == "update":
        added = [item for more in call.args for item in operators.items_of(ev, more)]
        is_known(added)
        return items.update(added) if isinstance(items, set) else items.extend(added)
    if name == "sort":
        items[:] = sorted_(ev, items, call)
        return None
    if name == "add" and isinstance(items, list):
        name = "append"
    if name == "pop" and isinstance(items, set):
        return PASS
    if name in _CHANGING:
        return getattr(items, name)(*call.args)
    if name in _COMPARING:
        ev.spend(len(items) // 20)
        is_sure = is_known([items, call.args])
        return getattr(items, name)(*call.args) if is_sure or name == "add" else PASS
    return PASS


def sorted_(ev: Evaluator, value: Any, call: Call) -> list[Any]:
    items = operators.items_of(ev, value)
    keys = [ev.call(key, item) for item in items] if (key := call.kwargs.get("key")) else items
    try:
        is_known(keys)
        order = sorted(
            range(len(items)), key=keys.__getitem__, reverse=call.kwargs.get("reverse") is True
        )
    except TypeError:
        return items
    return type(items)(items[at] for at in order)
