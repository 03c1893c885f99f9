"""A LookML dashboard is an exposure whose columns are the fields that it uses."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from ..bi.output import Field, Output
from . import causes
from .context import Context
from .explores import Explore
from .syntax import Value

MAX_DEPTH = 100
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FIELD = re.compile(r"\w+\.\w+")
_LISTS = ("fields", "dimensions", "measures", "pivots", "sorts", "field", "fill_fields")
_FIELD_IN_TEXT = re.compile(r'\$\{(\w+\.\w+)\}|"based_on":\s*"(\w+\.\w+)"')


class Query(NamedTuple):
    model: str
    explore: Value
    fields: list[Value]


class Dashboard(NamedTuple):
    name: str
    title: str
    file: str
    line: int
    queries: list[Query]


def read(texts: dict[str, str], output: Output) -> Iterator[Dashboard]:
    """Yield each dashboard, with its own queries and those of the dashboards that it extends."""
    found: list[tuple[str, yaml.Node]] = []
    for file, text in texts.items():
        try:
            top = _composed(text)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            reason = getattr(error, "problem", None) or "this is not valid YAML"
            output.gap(file, mark.line + 1 if mark else 1, causes.SYNTAX, reason)
            continue
        entries = top.value if isinstance(top, yaml.SequenceNode) else [top]
        found += [(file, entry) for entry in entries if entry and _text(entry, "dashboard")]
    by_name = {_text(node, "dashboard"): (file, node) for file, node in found}
    for file, node in found:
        family = [(file, node)]
        for own, member in family:
            for name in _scalars(member, "extends"):
                if name.value not in by_name:
                    reason = f"the dashboard {name.value} is not defined here"
                    output.gap(own, _line(name), causes.UNDEFINED, reason)
                elif by_name[name.value] not in family:
                    family.append(by_name[name.value])
        if _text(node, "extension") != "required":
            queries = [query for own, member in family for query in _queries(member, own)]
            yield Dashboard(
                _text(node, "dashboard"), _text(node, "title"), file, _line(node), queries
            )


def _composed(text: str) -> yaml.Node | None:
    depth = 0
    # The C loader would overflow its stack.
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"it nests deeper than {MAX_DEPTH} levels")
    top: yaml.Node | None = yaml.compose(text, _Loader)
    return top


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _entry(node: Any, key: str) -> Any:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _text(node: Any, key: str) -> str:
    found = _entry(node, key)
    return found.value if isinstance(found, yaml.ScalarNode) else ""


def _scalars(node: Any, key: str) -> list[yaml.ScalarNode]:
    found = _entry(node, key)
    items = found.value if isinstance(found, yaml.SequenceNode) else [found]
    return [item for item in items if isinstance(item, yaml.ScalarNode)]


def _queries(dashboard: yaml.Node, file: str) -> Iterator[Query]:
    """Yield each tile, merged query and filter that names an explore."""
    pending, seen = [dashboard], {id(dashboard)}
    for node in pending:
        if isinstance(node, yaml.MappingNode) and (explore := _text(node, "explore")):
            used = [Value(name, file, line) for name, line in _used(node)]
            yield Query(_text(node, "model"), Value(explore, file, _line(node)), used)
        for child in _children(node):
            if id(child) not in seen:
                seen.add(id(child))
                pending.append(child)


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [value for _, value in node.value]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _used(query: yaml.MappingNode) -> Iterator[tuple[str, int]]:
    nodes = [node for key in _LISTS for node in _scalars(query, key)]
    if isinstance(filters := _entry(query, "filters"), yaml.MappingNode):
        nodes += [name for name, _ in filters.value]
    if isinstance(listen := _entry(query, "listen"), yaml.MappingNode):
        nodes += [value for _, value in listen.value]
    for node in nodes:
        if isinstance(node.value, str) and (name := _FIELD.match(node.value)):
            yield name[0], _line(node)
    custom = _entry(query, "dynamic_fields")
    for entry in _children(custom) if custom else ():
        if _FIELD.fullmatch(based_on := _text(entry, "based_on")):
            yield based_on, _line(entry)
    texts = [*_scalars(query, "dynamic_fields"), *_scalars(query, "filter_expression")]
    texts += [
        n for entry in (_children(custom) if custom else ()) for n in _scalars(entry, "expression")
    ]
    for node in texts:
        for found in _FIELD_IN_TEXT.finditer(node.value):
            yield found[1] or found[2], _line(node)


def fields(context: Context, query: Query) -> Iterator[Field]:
    merged = context.model.find("explore", query.explore)
    explore = Explore(context, merged)
    source = f"{context.relation(merged)} AS explore"
    for field, file, line in query.fields:
        alias, _, own = field.lower().partition(".")
        if not context.is_input(explore.view(alias), own):
            name = explore.column(field)
            yield Field(name, f"explore.{context.quoted(name)}", source, file, line)
