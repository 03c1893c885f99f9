"""The names in square brackets that columns go by."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from ..formula import Leaf
from .phrases import ordinal

ColumnsOf = Callable[[str], Iterable[str]]

_MISLEADING = re.compile(r"""[][()"'`,]""")


class Names:
    """Gives each column of one explanation the shortest wording that no other shares."""

    def __init__(self, leaves: Iterable[Leaf], columns_of: ColumnsOf) -> None:
        columns = {_untyped(leaf) for leaf in leaves}
        neighbours = {
            Leaf(relation, column)
            for relation in {leaf.relation for leaf in columns}
            for column in columns_of(relation)
        }
        neighbours |= {Leaf(leaf.relation, leaf.column, field=leaf.field) for leaf in columns}
        by_words = Counter(_words(leaf) for leaf in columns)
        by_relation = Counter((_words(leaf), leaf.relation) for leaf in neighbours)
        self._wordings: dict[Leaf, str] = {}
        self._used: set[Leaf] = set()
        for leaf in columns:
            words, where = _words(leaf), place(leaf)
            placed = where and (leaf.reading or leaf.through or by_words[words] > 1)
            # `_id` and `id` of one relation: only their spelling tells them apart.
            if by_relation[words, leaf.relation] > 1:
                words = ".".join(map(_in_quotes, _path(leaf)))
            self._wordings[leaf] = f"[{words} ({where})]" if placed else f"[{words}]"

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


def place(leaf: Leaf) -> str:
    readings = [(leaf.relation, leaf.reading), *leaf.through]
    return ", through ".join(_reading(relation, number) for relation, number in readings)


def _reading(relation: str, number: int) -> str:
    name = _in_quotes(relation) if " " in relation else _harmless(relation)
    return f"the {ordinal(number)} reading of {name}" if number else name


def _harmless(name: str) -> str:
    """`name`, in quotes when it could pass for the end of a name or for a relation."""
    return _in_quotes(name) if _MISLEADING.search(name) or not name.isprintable() else name


def _in_quotes(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())
