"""What the parsers of M and DAX share."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

from .causes import SYNTAX, Problem


class Node(NamedTuple):
    kind: str
    text: str
    args: tuple[Node, ...]
    # Counted from the expression's first line, as 0.
    line: int


_compiled = cache(re.compile)


class Scanner:
    """`blank` matches spaces and comments."""

    def __init__(self, language: str, text: str, blank: str) -> None:
        self._language = language
        self._text = text
        self._blank = _compiled(blank, re.DOTALL)
        self._breaks = [found.start() for found in re.finditer("\n", text)]
        self.at = 0
        self._skip(0)

    def _skip(self, at: int) -> None:
        found = self._blank.match(self._text, at)
        self.at = found.end() if found else at

    @property
    def line(self) -> int:
        return bisect_left(self._breaks, self.at)

    def sees(self, pattern: str) -> re.Match[str] | None:
        return _compiled(pattern).match(self._text, self.at)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self._skip(found.end())
        return found

    def need(self, pattern: str, wanted: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        where = "ends" if self.at == len(self._text) else f"has `{self._text[self.at]}`"
        raise Problem(SYNTAX, f"the {self._language} {where} where {wanted} should be", self.line)

    def end(self) -> None:
        self.need(r"\Z", "its end")
