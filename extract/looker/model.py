"""The views and explores that one model sees, with their refinements and what they extend."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from .project import Files
from .syntax import Block, Value

FIELD_KINDS = ("dimension", "dimension_group", "measure")
INPUT_KINDS = ("parameter", "filter")
# Blocks with no name that add to those already there.
_ADDITIVE = ("allowed_value", "access_filter", "bind_filters", "link", "action")
# Of each pair, the one given later hides the other.
_RIVALS = {"sql_table_name": "derived_table", "sql": "explore_source"}
MAX_EXTENDS = 50


@dataclass(eq=False)
class Merged:
    """A view or explore as a model sees it."""

    id: str
    block: Block
    # The blocks that it is made of.
    parts: tuple[Block, ...]
    # The objects that it needs but that are defined nowhere here, with where each is named.
    missing: list[Value] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.block.name

    @property
    def is_abstract(self) -> bool:
        return self.block.text("extension") == "required"

    @cached_property
    def members(self) -> dict[str, Block]:
        return {b.name.lower(): b for b in self.block.all(*FIELD_KINDS, *INPUT_KINDS)}


class Model:
    def __init__(self, files: Files, included: list[str]) -> None:
        self.files = files
        self.included = set(included)
        self._blocks = [b for f in included for b in files.documents[f].all("view", "explore")]
        self._refinements: defaultdict[tuple[str, str], list[Block]] = defaultdict(list)
        for block in self._blocks:
            if block.name.startswith("+"):
                self._refinements[block.kind, block.name[1:].lower()].append(block)
        self._merged: dict[Block | tuple[str, str], Merged] = {}
        self._open: list[Block] = []

    def objects(self, kind: str) -> list[Merged]:
        found = (
            self.find(kind, Value(b.name[1:], b.file, b.line))
            if b.name.startswith("+")
            else self._merge(b)
            for b in self._blocks
            if b.kind == kind
        )
        return [merged for merged in dict.fromkeys(found) if not merged.is_abstract]

    def has(self, kind: str, name: str) -> bool:
        key = kind, name.lower()
        return key in self._refinements or bool(self.files.originals.get(key))

    def includes(self, kind: str, name: str) -> bool:
        originals = self.files.originals.get(key := (kind, name.lower()), ())
        return key in self._refinements or any(b.file in self.included for b in originals)

    def find(self, kind: str, name: Value) -> Merged:
        """Return the object that `name` means where it is written, or a stand-in for it."""
        key = kind, name.text.lower()
        if original := self._original(key, name.file):
            return self._merge(original)
        if key not in self._merged:
            refinements = self._refinements.get(key, [])
            file, line = (refinements[0].file, refinements[0].line) if refinements else name[1:]
            absent = Block(kind, name.text, file, line)
            self._merged[key] = Merged(self.files.id(file, *key), absent, ())
            self._merged[key] = self._combine(absent, refinements)
            self._merged[key].missing.append(Value(name.text, file, line))
        return self._merged[key]

    def _original(self, key: tuple[str, str], file: str) -> Block | None:
        candidates = self.files.originals.get(key, [])
        if own := [block for block in candidates if block.file in self.included]:
            return max(own, key=lambda b: len(posixpath.commonprefix([b.file, file])))
        # A model that imports a project may mean that project's, whatever else has the name.
        if self._imports:
            return None
        near = [b for b in candidates if self.files.project(b.file) is self.files.project(file)]
        return max(near, key=lambda b: len(posixpath.commonprefix([b.file, file])), default=None)

    @cached_property
    def _imports(self) -> bool:
        documents = (self.files.documents[file] for file in self.included)
        return any(path.startswith("//") for d in documents for path in d.texts("include"))

    def _merge(self, original: Block) -> Merged:
        if original not in self._merged:
            key = original.kind, original.name.lower()
            own = [
                r for r in self._refinements.get(key, []) if self._original(key, r.file) is original
            ]
            self._merged[original] = self._combine(original, own)
        return self._merged[original]

    def _combine(self, original: Block, refinements: list[Block]) -> Merged:
        """Later wins: what it extends, in order, then the object, then its refinements."""
        kind, layers = original.kind, [original, *refinements]
        block = Block(kind, original.name, original.file, original.line)
        parts: list[Block] = []
        missing: list[Value] = []
        self._open.append(original)
        for name in (name for layer in layers for name in layer.lists.get("extends", ())):
            base = self._original((kind, name.text.lower()), name.file)
            if base in self._open or len(self._open) > MAX_EXTENDS:
                missing.append(name)
                continue
            parent = self.find(kind, name)
            block = _overlaid(block, parent.block)
            block.values.pop("extension", None)
            if kind == "explore" and not self.has("view", original.name):
                block.values.setdefault("view_name", name)
            parts += parent.parts
            missing += parent.missing
        self._open.pop()
        for layer in layers:
            block = _overlaid(block, layer)
        id = self.files.id(original.file, kind, original.name)
        made_of = tuple(dict.fromkeys([*parts, *layers]))
        return Merged(id, block, made_of, list(dict.fromkeys(missing)))

    @cached_property
    def joins(self) -> dict[str, list[tuple[Merged, Block]]]:
        """By alias, each explore that has it, and the join or explore block that gives it."""
        found = defaultdict(list)
        for explore in self.objects("explore"):
            for alias, block in members(explore):
                found[alias].append((explore, block))
        return dict(found)

    def view_of(self, member: Block) -> Merged:
        """Return the view of a join, or the base view of an explore."""
        own = Value(member.name, member.file, member.line)
        return self.find("view", member.values.get("from") or member.values.get("view_name") or own)


def members(explore: Merged) -> Iterator[tuple[str, Block]]:
    """Yield the alias of an explore's base view, and then of each join."""
    yield explore.block.text("view_name", explore.name).lower(), explore.block
    for join in explore.block.all("join"):
        yield join.name.lower(), join


def _overlaid(below: Block, above: Block) -> Block:
    values = dict(below.values)
    blocks = list(below.blocks)
    for value, block in _RIVALS.items():
        if value in above.values:
            blocks = [kept for kept in blocks if kept.kind != block]
        if above.first(block):
            values.pop(value, None)
    for key, given in above.values.items():
        extended = given.text.replace("${EXTENDED}", below.text(key, "${EXTENDED}"))
        values[key] = given._replace(text=extended)
    places = {_identity(block): at for at, block in enumerate(blocks)}
    for child in above.blocks:
        at = places.get(_identity(child))
        if at is None or child.kind in _ADDITIVE:
            blocks.append(child)
        elif child.kind == "case":
            blocks[at] = child
        else:
            blocks[at] = replace(_overlaid(blocks[at], child), kind=child.kind, name=child.name)
    filters = list(dict.fromkeys([*below.filters, *above.filters]))
    return replace(
        below, values=values, lists=below.lists | above.lists, filters=filters, blocks=blocks
    )


def _identity(block: Block) -> tuple[str, str]:
    return block.kind, "" if block.kind == "explore_source" else block.name.lower()
