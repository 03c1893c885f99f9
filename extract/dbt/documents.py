"""YAML documents that remember their lines."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import yaml
from yaml.events import AliasEvent, MappingStartEvent, ScalarEvent, SequenceStartEvent

from ..facts import Facts
from ..files.workspace import Workspace
from . import causes
from .folding import Folded, fold

MAX_VALUES = 2_000_000
MAX_DEPTH = 100

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPED_STARTS = frozenset(yaml.SafeLoader.yaml_implicit_resolvers)
_KEPT_AS_TEXT = ("str", "merge", "value")


class Entry(dict[Any, Any]):
    """A mapping, and the line where it starts."""

    line = 1


class Items(list[Any]):
    """A sequence, and the line of each item."""

    lines: list[int]


class Later:
    """A sequence that is made when `as_list` first wants it. Most builds need few column lists."""

    def __init__(self, make: Callable[[], Items]) -> None:
        self._make = make

    @cached_property
    def items(self) -> Items:
        return self._make()


def read_yaml(workspace: Workspace, file: str, facts: Facts) -> Entry:
    """Return the mapping in `file`. It is empty, and a gap says why, when there is none."""
    document, line, problem = parse_mapping(workspace.read(file, facts) or "")
    if problem:
        facts.gap(file, line, causes.BAD_YAML, problem)
    return document


def parse_mapping(text: str) -> tuple[Entry, int, str]:
    """Return the mapping, or an empty one with the line and wording of the problem."""
    try:
        document = parse_yaml(text)
    except (yaml.YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        # PyYAML's full message quotes the line, which in a profile may hold a password.
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        return Entry(), mark.line + 1 if mark else 1, problem
    return document if isinstance(document, Entry) else Entry(), 1, ""


def parse_yaml(text: str) -> Any:
    """Return the first document."""
    folded = fold(text)
    if folded.runs:
        with suppress(yaml.YAMLError):
            document = _built(folded)
            if not folded.runs:
                return document
    return _built(Folded(text, {}))


def _built(folded: Folded) -> Any:
    """Build straight from the parser's events, which is thrice as fast. Uses up the runs."""
    loader, runs = _Loader(folded.text), folded.runs
    anchors: dict[str, tuple[Any, int]] = {}
    typed: dict[str, Any] = {}
    size = 0

    def build(event: Any, depth: int) -> Any:
        nonlocal size
        start, size = size, size + 1
        kind = type(event)
        value: Any
        if kind is ScalarEvent:
            value = event.value
            if event.implicit[0] and value[:1] in _TYPED_STARTS:
                if value not in typed:
                    typed[value] = _typed(loader, value)
                value = typed[value]
        elif depth > MAX_DEPTH:
            raise ValueError(f"it nests deeper than the limit of {MAX_DEPTH} levels")
        elif kind is MappingStartEvent:
            value = Entry()
            value.line = event.start_mark.line + 1
            while type(key := loader.get_event()) is not yaml.MappingEndEvent:
                if type(key) is ScalarEvent and not key.anchor and key.value in typed:
                    name = typed[key.value] if key.implicit[0] else key.value
                else:
                    name = build(key, depth + 1)
                value[name] = build(loader.get_event(), depth + 1)
            if "<<" in value:
                for inherited in as_list(value.pop("<<")):
                    value.update(as_dict(inherited) | value)
        elif kind is SequenceStartEvent:
            value = Items()
            value.lines = []
            while type(item := loader.get_event()) is not yaml.SequenceEndEvent:
                if type(item) is ScalarEvent and item.value in runs:
                    for mapping, line in runs.pop(item.value):
                        value.append(entry := Entry(mapping))
                        value.lines.append(line)
                        entry.line = line
                        size += 1 + 2 * len(mapping)
                    continue
                value.lines.append(item.start_mark.line + 1)
                value.append(build(item, depth + 1))
        elif kind is AliasEvent:
            if event.anchor not in anchors:
                raise yaml.MarkedYAMLError(None, None, "undefined alias", event.start_mark)
            value, repeated = anchors[event.anchor]
            size += repeated
            if size > MAX_VALUES:
                raise ValueError(f"its aliases expand past the limit of {MAX_VALUES:,} values")
            return value
        if event.anchor:
            anchors[event.anchor] = value, size - start
        return value

    loader.get_event()
    if type(loader.get_event()) is not yaml.DocumentStartEvent:
        return None
    return build(loader.get_event(), 0)


def _typed(loader: Any, text: str) -> Any:
    tag = loader.resolve(yaml.ScalarNode, text, (True, False))
    if tag.endswith(_KEPT_AS_TEXT):
        return text
    return loader.construct_object(yaml.ScalarNode(tag, text))


def plain(value: Any, depth: int = 0) -> Any:
    """Return a copy that is made of JSON's types alone."""
    if value is None or type(value) in (str, bool, float):
        return value
    if type(value) is int and value.bit_length() < 64:
        return value
    if depth > MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | Later):
        return [plain(item, depth + 1) for item in as_list(value)]
    return None if callable(value) else str(value)


def as_dict(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """dbt takes one value wherever it takes a list."""
    if isinstance(value, list):
        return value
    if isinstance(value, Later):
        return value.items
    return [] if value is None else list(value) if isinstance(value, tuple) else [value]


def as_bool(value: Any) -> bool:
    return (
        value.strip().lower() not in ("false", "0", "") if isinstance(value, str) else bool(value)
    )


def named(value: Any) -> list[dict[Any, Any]]:
    """Return the items of a list that are mappings with a name."""
    return [item for item in as_list(value) if isinstance(item, dict) and "name" in item]


def line_of(value: Any, default: int = 1) -> int:
    return value.line if isinstance(value, Entry) else default
