"""`str()`, `format` and `%`. What is not known becomes a hole, and lines keep their places."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from string import Template
from typing import TYPE_CHECKING, Any

from .text import Text, hole, is_known_text, joined, piece
from .values import Instance, OneOf, Unknown, is_known, one_of, options

if TYPE_CHECKING:
    from .evaluator import Evaluator

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}!:]*)(?:!(\w))?(?::((?:[^{}]|\{\w+\})*))?\}")
_PERCENT = re.compile(r"%(?:\(([^()]*)\))?([-+ #0]*\d{0,3}(?:\.\d{1,2})?[sdrfixXoeg%])")
_MAX_VARIANTS = 8


def as_text(ev: Evaluator, value: Any) -> str:
    if isinstance(value, Instance) and value.method("__str__"):
        return as_text(ev, ev.call(ev.attribute(value, "__str__")))
    return plain_text(value)


def plain_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Instance) and value.text is not None:
        return value.text
    is_known(value)
    return str(value)


def field(ev: Evaluator, value: Any, conversion: str = "", spec: Any = "") -> str:
    if conversion == "r" and isinstance(value, str):
        return repr(str(value)).replace("\\ue000", "\ue000").replace("\\ue001", "\ue001")
    is_modest = isinstance(spec, str) and not re.search(r"\d{4}", spec)
    if spec and is_modest and isinstance(value, int | float | str) and is_known(value):
        with suppress(ValueError, OverflowError):
            return format(value, spec)
    return as_text(ev, value)


def _filled(template: str, pattern: re.Pattern[str], fill: Callable[[re.Match[str]], Any]) -> Any:
    parts: list[Any] = []
    end = 0
    for found in pattern.finditer(template):
        parts += piece(template, end, found.start()), fill(found)
        end = found.end()
    parts.append(piece(template, end))
    file = template.file if isinstance(template, Text) and pattern.sub("", template).strip() else ""
    count = max(len(options(part)) for part in parts)
    variants = range(min(count, _MAX_VARIANTS))
    return one_of(
        [joined((options(p)[at % len(options(p))] for p in parts), file) for at in variants]
    )


def _field_of(ev: Evaluator, name: str, value: Any, conversion: str = "", spec: str = "") -> Any:
    if type(value) is Unknown and not value.is_named and name and not name.isdigit():
        return hole(name)
    return one_of([field(ev, option, conversion, spec) for option in options(value)])


def format_(ev: Evaluator, template: str, args: list[Any], kwargs: dict[Any, Any]) -> Any:
    following = iter(args)

    def fill(found: re.Match[str]) -> Any:
        if found[1] is None:
            return found[0][0]
        ev.spend()
        name, *steps = re.split(r"(?=[.\[])", found[1]) or [""]
        if not name:
            value = next(following, Unknown())
        elif name.isdigit():
            value = args[int(name)] if int(name) < len(args) else Unknown()
        else:
            value = kwargs.get(name, Unknown())
        for step in steps:
            if step.startswith("."):
                value = ev.attribute(value, step[1:])
            else:
                key = step[1:-1]
                value = ev.call(
                    ev.attribute(value, "__getitem__"), int(key) if key.isdigit() else key
                )
        spec = re.sub(r"\{(\w+)\}", lambda inner: str(kwargs.get(inner[1], "")), found[3] or "")
        return _field_of(ev, found[1], value, found[2] or "", spec)

    return _filled(template, _FIELD, fill)


def percent(ev: Evaluator, template: str, given: Any) -> Any:
    following = iter(given if isinstance(given, tuple) else [given])

    def fill(found: re.Match[str]) -> Any:
        name, code = found[1] or "", found[2]
        if code == "%":
            return "%"
        ev.spend()
        if name:
            value = given.get(name, Unknown()) if isinstance(given, dict) else Unknown()
        else:
            value = next(following, Unknown())
        is_padded = len(code) > 1 and code[-1] == "s" and is_known_text(value)
        if isinstance(value, int | float) or is_padded:
            return f"%{code}" % value
        return _field_of(ev, name, value, code[-1])

    return _filled(template, _PERCENT, fill)


def substitute(ev: Evaluator, template: str, values: dict[Any, Any], is_safe: bool) -> Any:
    """`string.Template`. A safe substitution leaves the names that it has no value for."""
    keeps_others = is_safe and not any(isinstance(key, Unknown) for key in values)

    def fill(found: re.Match[str]) -> Any:
        name = found["named"] or found["braced"]
        if not name:
            return "$"
        if keeps_others and name not in values:
            return found[0]
        return _field_of(ev, name, values.get(name, Unknown()))

    return _filled(template, Template.pattern, fill)


def replace(ev: Evaluator, text: str, old: str, new: Any) -> Any:
    return _filled(text, re.compile(re.escape(old)), lambda _: _field_of(ev, old, new))


def join(ev: Evaluator, separator: str, items: list[Any]) -> str:
    # Of an item that may be several things, the longest says most.
    texts = [
        max((as_text(ev, o) for o in item.options), key=len)
        if isinstance(item, OneOf)
        else as_text(ev, item)
        for item in items
    ]
    return joined([part for text in texts for part in (separator, text)][1:])
