"""The names in square brackets that columns go by."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ..formula import Leaf
from .phrases import ordinal

_MISLEADING = re.compile(r"""[][()"'`,]""")


class Names:
    """Gives each column of one explanation the shortest wording that no other shares."""

    def __init__(self, leaves: Iterable[Leaf]) -> None:
        columns = {_untyped(leaf) for leaf in leaves}
        by_words = Counter(_words(leaf) for leaf in columns)
        by_place = Counter((_words(leaf), _place(leaf)) for leaf in columns)
        self._wordings: dict[Leaf, str] = {}
        self._used: set[Leaf] = set()
        for leaf in columns:
            words, place = _words(leaf), _place(leaf)
            placed = place and (leaf.reading or leaf.through or by_words[words] > 1)
            if by_place[words, place] > 1:
                words = ".".join(map(_in_quotes, _path(leaf)))
            self._wordings[leaf] = f"[{words} ({place})]" if placed else f"[{words}]"

    def use(self, leaf: Leaf) -> str:
        """The wording of `leaf`, which `used` lists from now on."""
        leaf = _untyped(leaf)
        self._used.add(leaf)
        return self._wordings[leaf]

    def used(self) -> dict[str, str]:
        """Each wording that was used and its column, in alphabetical order."""
        pairs = ((self._wordings[leaf], leaf.node().sql()) for leaf in self._used)
        return dict(sorted(pairs, key=lambda pair: pair[0][1:-1]))


def _untyped(leaf: Leaf) -> Leaf:
    return replace(leaf, type="") if leaf.type else leaf


def _path(leaf: Leaf) -> list[str]:
    return [leaf.column, *leaf.field.split(".")] if leaf.field else [leaf.column]


def _words(leaf: Leaf) -> str:
    if leaf.column == "*":
        return "each column"
    return ".".join(
        _harmless(" ".join(filter(None, re.split("[_ ]", name))) or name) for name in _path(leaf)
    )


def _place(leaf: Leaf) -> str:
    readings = [(leaf.relation, leaf.reading), *leaf.through]
    return ", through ".join(
        f"the {ordinal(number)} reading of {_harmless(name)}" if number else _harmless(name)
        for name, number in readings
    )


def _harmless(name: str) -> str:
    """`name`, in quotes when it could pass for the end of a name or for a relation."""
    return _in_quotes(name) if _MISLEADING.search(name) or not name.isprintable() else name


def _in_quotes(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())
