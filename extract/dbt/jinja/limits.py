"""Keeps a template from using unbounded time or memory."""

import re
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any

MAX_STEPS = 1_000_000
MAX_SECONDS = 20
MAX_SIZE = 10 * 2**20
MAX_TAGS = 50_000
MAX_BITS = 4096
CHARACTERS_PER_STEP = 200

_CONTAINERS = (list, tuple, set, dict)
# Functions whose result is as long as a number that they are given.
_PADDERS = {"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice"}
_PADDERS |= {"to_bytes", "round", "tojson", "wordwrap"}
_WIDE_FIELD = re.compile(r"%(?:\([^)]*\))?[-+ #0]*\d*\.?(?:\*|\d{5})|\{[^{}]*:[^{}]*(?:\{|\d{5})")


class LimitExceeded(Exception):
    """Never caught short of the whole model, so that a template cannot carry on."""


class Budget:
    """What one rendering may still spend."""

    def __init__(self) -> None:
        self._steps = 0
        self._deadline = time.monotonic() + MAX_SECONDS

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise LimitExceeded(f"it takes more than the limit of {MAX_STEPS:,} steps")
        if time.monotonic() > self._deadline:
            raise LimitExceeded(f"it takes more than the limit of {MAX_SECONDS} seconds")

    def each(self, items: Iterable[Any], steps: int = 1) -> Iterator[Any]:
        for item in items:
            self.spend(steps)
            yield item

    def made(self, value: Any) -> Any:
        """Charge for a value that was just computed."""
        if type(value) in (str, bytes, *_CONTAINERS):
            require_size(len(value))
            self.spend(len(value) // CHARACTERS_PER_STEP)
        return value

    def walked(self, value: Any) -> Any:
        """Charge for printing or comparing `value`, whose parts may be shared many times over."""
        if type(value) not in _CONTAINERS:
            return self.made(value)
        pending, size = [value], 0
        while pending:
            item = pending.pop()
            if type(item) in _CONTAINERS:
                size += 10 * len(item)
                pending += item.values() if isinstance(item, dict) else item
            elif isinstance(item, str):
                size += len(item)
            require_size(size)
        self.spend(size // CHARACTERS_PER_STEP)
        return value


def require_size(size: int) -> None:
    if size > MAX_SIZE:
        raise LimitExceeded(f"it makes a value past the limit of {MAX_SIZE >> 20} MB")


def require_few_tags(template: str) -> None:
    if sum(map(template.count, ("{{", "{%"))) > MAX_TAGS:
        raise LimitExceeded(f"it has more than the limit of {MAX_TAGS:,} tags")


def check_operator(operator: str, left: Any, right: Any) -> None:
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() * right if operator == "**" else left.bit_length()
        if max(bits, right.bit_length()) > MAX_BITS:
            raise LimitExceeded(f"it makes a number past the limit of {MAX_BITS} bits")
    elif operator == "*":
        for items, times in ((left, right), (right, left)):
            if isinstance(items, Sized) and isinstance(times, int):
                require_size(len(items) * times)
    elif operator == "%":
        check_call("format", left, (), {})


def check_call(name: str, subject: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Refuse a method or filter whose result would be too large to make and then measure."""
    values = (*args, *kwargs.values())
    length = len(subject) if isinstance(subject, str | bytes | list | tuple) else 1
    if name in _PADDERS:
        for value in values:
            if isinstance(value, int | str):
                width = abs(value) if isinstance(value, int) else len(value)
                require_size(width * max(1000, length // 10))
    elif name in ("format", "format_map"):
        if isinstance(subject, str) and _WIDE_FIELD.search(subject):
            require_size(MAX_SIZE + 1)
    elif name == "replace" and isinstance(subject, str) and len(values) > 1:
        require_size(subject.count(str(values[0])) * len(str(values[1])))
    elif name == "join" and values and type(values[0]) in (str, bytes, range, *_CONTAINERS):
        require_size(length * len(values[0]))
