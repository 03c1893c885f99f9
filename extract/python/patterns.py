"""The module `re`, on known text and with a limit of time."""

import math
import re
from typing import Any

from .text import is_known_text, like, require_size
from .values import PASS, Call, Model, Native, Unknown

_SECONDS = 0.2
_FINDING = ("match", "search", "fullmatch")
_FLAGS = ("I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL", "X", "VERBOSE")
# How many arguments each takes before any option.
_ARITY = dict.fromkeys((*_FINDING, "findall", "split"), 1) | {"sub": 2}


class _Match(Model):
    def __init__(self, found: Any) -> None:
        self._found = found

    def attribute(self, name: str) -> Any:
        if name in ("group", "groups", "groupdict", "start", "end"):
            return Native(lambda call: getattr(self._found, name)(*call.args))
        return PASS

    def item(self, key: Any) -> Any:
        return self._found[key] if isinstance(key, str | int) else PASS


class _Pattern(Model):
    def __init__(self, written: str, flags: int) -> None:
        self._written = written
        self._flags = flags

    def attribute(self, name: str) -> Any:
        return Native(lambda call: self.run(name, call.args, call.kwargs))

    def run(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        import regex

        if kwargs or len(args) != _ARITY.get(name) or not all(map(is_known_text, args)):
            return PASS
        require_size((len(args[-1]) + 1) * (len(args[0]) if name == "sub" else 1))
        try:
            run = getattr(regex.compile(self._written, self._flags), name)
            found = run(*map(str, args), timeout=_SECONDS)
        except (regex.error, TimeoutError):
            return PASS
        if name in _FINDING:
            return found and _Match(found)
        return like(args[-1], found) if name == "sub" else found


def call(name: str, given: Call) -> Any:
    """`re.name(...)`."""
    written, *args = given.args
    if name == "escape" and is_known_text(written):
        return re.escape(written)
    kwargs = dict(given.kwargs)
    takes_flags_next = name not in ("sub", "split") and len(args) > _ARITY.get(name, 0)
    flags = _flags(args.pop() if takes_flags_next else kwargs.pop("flags", 0))
    # A counted repeat is compiled into as many copies.
    counts = re.findall(r"\{\d*,?\d*\}", written) if is_known_text(written) else None
    if flags is None or counts is None or _copies(counts) > 1000:
        return PASS
    pattern = _Pattern(str(written), flags)
    return pattern if name == "compile" else pattern.run(name, args, kwargs)


def _copies(counts: list[str]) -> int:
    return math.prod(max(int(n[:9]), 1) for count in counts for n in re.findall(r"\d+", count))


def _flags(value: Any) -> int | None:
    if isinstance(value, Unknown) and isinstance(value.parent, list):  # `re.I | re.S`
        left, right = map(_flags, value.parent)
        return None if left is None or right is None else left | right
    if isinstance(value, Unknown) and value.last in _FLAGS:
        return int(getattr(re, value.last))
    return 0 if value == 0 else None
