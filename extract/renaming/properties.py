"""The edits to dbt's YAML, and to a seed's header."""

import re
from collections.abc import Iterator

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from .request import Plan, Request, line_at

# Under these keys, the name is not that of the entry's own column.
_NOT_COLUMNS = {"name", "description", "meta", "tags", "docs", "values", "value_set", "alias"}
_NOT_COLUMNS |= {"to", "field", "to_columns", "to_condition", "data_type", "schema", "label"}
_NOT_FOLLOWED = ("unit_tests", "semantic_models", "metrics", "saved_queries")
_SQL_STRING = re.compile(r"'[^']*'|\{\{.*?\}\}")


def edit_header(file: str, text: str, request: Request, plan: Plan) -> None:
    header = re.match(r"\s*.*", text)
    cell = re.compile(
        rf"(?:^|[,;|\t])\s*\"?({request.word.pattern})\"?\s*(?=[,;|\t]|$)", re.IGNORECASE
    )
    if header and (found := cell.search(header[0])):
        plan.edit(file, *found.span(1), request.like(found[1]))
    else:
        plan.obstacles.add((file, 1, "the column is not in the seed's header"))


def edit_terms(file: str, text: str, request: Request, plan: Plan) -> None:
    """Edit the qualified names that business terms give the column."""
    qualified = re.compile(rf"([\w.]+)\.({request.word.pattern})", re.IGNORECASE)
    try:
        terms = _items(_pairs(yaml.compose(text, yaml.SafeLoader)).get("terms"))
    except (yaml.YAMLError, RecursionError):
        return  # The rebuild reports each binding that is lost.
    for term in terms:
        for node in filter(None, map(_pairs(term).get, ("columns", "required_filters"))):
            for found in qualified.finditer(text, node.start_mark.index, node.end_mark.index):
                owner = found[1].lower()
                if owner in request.names or f".{request.relation}".endswith(f".{owner}"):
                    plan.edit(file, *found.span(2), request.like(found[2]))


def _pairs(node: Node | None) -> dict[str, Node]:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return {str(key.value): value for key, value in pairs}


def _items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else [node] if node else []


def _text(node: Node | None) -> str:
    return node.value.lower() if isinstance(node, ScalarNode) else ""


def _walk(node: Node, seen: set[int]) -> Iterator[Node]:
    if id(node) not in seen:
        seen.add(id(node))
        yield node
        for part in _pairs(node).values() if isinstance(node, MappingNode) else _items(node):
            yield from _walk(part, seen)


class YamlEdits:
    def __init__(self, file: str, text: str, request: Request, plan: Plan) -> None:
        self.file, self.text, self.request, self.plan = file, text, request, plan
        self._seen: set[int] = set()

    def run(self) -> None:
        request = self.request
        if not request.word.search(self.text) or not self._names_relation(self.text):
            return
        try:
            document = yaml.compose(self.text, yaml.SafeLoader)
        except (yaml.YAMLError, RecursionError):
            self.plan.obstacles.add(
                (self.file, 1, "YAML that could not be read may name the column")
            )
            return
        sections = _pairs(document)
        own = sections.get(f"{request.kind}s")
        for entry in _items(own):
            if _text(_pairs(entry).get("name")) in request.names:
                self._entry(entry)
        for node in _walk(own, set()) if own and self.file.endswith("dbt_project.yml") else ():
            for key, settings in _pairs(node).items():
                if key.lower() in request.names:
                    self._settings(settings)
        for node in _walk(document, set()) if document else ():
            found = _pairs(node)
            if self._refers(found.get("to")) or self._refers(found.get("compare_model")):
                for key in ("field", "to_columns", "to_condition", "compare_column"):
                    for value in _items(found.get(key)):
                        self._words(value)
        for section in _NOT_FOLLOWED:
            for entry in _items(sections.get(section)):
                start, end = entry.start_mark.index, entry.end_mark.index
                mention = request.word.search(self.text, start, end)
                if mention and self._names_relation(self.text[start:end]):
                    reason = f"{section} are not followed, and this one names the column"
                    self.plan.obstacles.add(
                        (self.file, line_at(self.text, mention.start()), reason)
                    )

    def _names_relation(self, text: str) -> bool:
        return not self.request.names.isdisjoint(re.findall(r"\w+", text.lower()))

    def _refers(self, node: Node | None) -> bool:
        names = re.findall(r"""['"](\w+)['"]""", _text(node))
        return "ref" in _text(node) and bool(names) and names[-1] in self.request.names

    def _entry(self, entry: Node) -> None:
        for key, value in _pairs(entry).items():
            if key == "columns":
                for column in _items(value):
                    name = _pairs(column).get("name")
                    if name and _text(name).strip('"`') == self.request.old:
                        self._words(name)
                    self._settings(column)
            elif key == "versions":
                reason = "a model with versions shares its columns among them"
                self.plan.obstacles.add((self.file, value.start_mark.line + 1, reason))
            elif key in ("tests", "data_tests", "constraints", "config"):
                self._settings(value, key)

    def _settings(self, node: Node, key: str = "") -> None:
        key = key.lstrip("+")
        if id(node) in self._seen or (key in _NOT_COLUMNS and key != "field"):
            return
        self._seen.add(id(node))
        if isinstance(node, MappingNode):
            for name, value in node.value:
                if key == "column_types":
                    self._words(name)
                elif name.value != "field" or "to" not in _pairs(node):
                    self._settings(value, str(name.value))
        elif isinstance(node, SequenceNode):
            for item in node.value:
                self._settings(item, key)
        elif key not in ("tests", "data_tests", "type", "materialized"):
            self._words(node)

    def _words(self, node: Node) -> None:
        start, end = node.start_mark.index, node.end_mark.index
        written = self.text[start:end]
        if not self.request.word.search(written):
            return
        if written.startswith("&"):
            reason = "a YAML anchor shares this text with other entries"
            self.plan.obstacles.add((self.file, node.start_mark.line + 1, reason))
            return
        if not written.startswith("'"):
            written = _SQL_STRING.sub(lambda found: " " * len(found[0]), written)
        for found in self.request.word.finditer(written):
            self.plan.edit(
                self.file, start + found.start(), start + found.end(), self.request.like(found[0])
            )
