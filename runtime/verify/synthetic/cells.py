"""Values that are still to be chosen, and a way to take back what was decided about them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from .pool import NULL
from .shapes import Shape

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


@dataclass(eq=False)
class Cell:
    """One column of one row, or one part of such a cell."""

    column: str
    shape: Shape
    # The values of the pool that it may still take.
    allowed: int
    equal_to: Cell | None = None
    parts: dict[str, Cell] = field(default_factory=dict)

    @property
    def root(self) -> Cell:
        return self.equal_to.root if self.equal_to else self


class Decisions:
    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []

    def attempt(self, decide: Callable[[], bool]) -> bool:
        """Keep what `decide` does only if it succeeds."""
        mark = len(self._undo)
        if decide():
            return True
        while len(self._undo) > mark:
            self._undo.pop()()
        return False

    def put(self, mapping: dict[_Key, _Value], key: _Key, value: _Value) -> _Value:
        self._undo.append(partial(mapping.pop, key, None))
        mapping[key] = value
        return value

    def append(self, items: list[_Value], item: _Value) -> None:
        self._undo.append(items.pop)
        items.append(item)

    def narrow(self, cell: Cell, values: int) -> bool:
        root = cell.root
        if left := root.allowed & values:
            self._set(root, "allowed", left)
        return bool(left)

    def equate(self, one: Cell, other: Cell) -> bool:
        if not self.narrow(one, other.root.allowed & ~NULL):
            return False
        if one.root is not other.root:
            self._set(other.root, "equal_to", one.root)
        return True

    def _set(self, cell: Cell, name: str, value: Any) -> None:
        self._undo.append(partial(setattr, cell, name, getattr(cell, name)))
        setattr(cell, name, value)
