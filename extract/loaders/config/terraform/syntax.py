"""Blocks and attributes, from the tree of python-hcl2's parser."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from hcl2.api import parses_to_tree
from lark import Token, Tree
from lark.exceptions import LarkError

from ....dbt.documents import as_dict, line_of
from ....python.text import Place
from ... import causes
from ..files import ConfigFiles
from ..values import mappings

Node = Tree[Token]
# How many labels each kind of block has. In JSON, each label is a level of objects.
_LABELS = {"resource": 2, "data": 2, "variable": 1, "output": 1, "module": 1, "locals": 0}


class Json(NamedTuple):
    """A value in a `.tf.json` file. Its strings are templates."""

    value: Any


@dataclass
class Block:
    kind: str
    labels: list[str]
    place: Place
    attributes: dict[str, Node | Json] = field(default_factory=dict)
    blocks: list["Block"] = field(default_factory=list)


def parse_file(configs: ConfigFiles, file: str) -> Block:
    whole = Block("", [], Place(file, 1))
    if file.endswith(".json"):
        document = as_dict(configs.load(file))
        for kind, count in _LABELS.items():
            whole.blocks += _from_json(Block(kind, [], whole.place), count, document.get(kind))
        return whole
    try:
        _fill(whole, parts(parses_to_tree(configs.text(file)))[0])
    except (LarkError, RecursionError) as error:
        # The parser's own words quote the line.
        place = Place(file, max(getattr(error, "line", 1) or 1, 1))
        configs.gap(place, causes.BROKEN, "this is not valid Terraform")
    return whole


@lru_cache(maxsize=256)
def parse_expression(text: str) -> Node | None:
    try:
        return parts(parts(parts(parses_to_tree(f"x = ({text})"))[0])[0])[1]
    except (LarkError, RecursionError):
        return None


def parts(node: Node) -> list[Node]:
    """Return the children that are neither punctuation nor comments."""
    return [c for c in node.children if isinstance(c, Tree) and c.data != "new_line_or_comment"]


def spelled(node: Node | Json) -> str:
    if isinstance(node, Json):
        return str(node.value)
    return "".join(node.scan_values(lambda token: isinstance(token, Token))).strip('"')


def has_token(node: Node, kind: str) -> bool:
    children: list[Any] = node.children
    return any(isinstance(child, Token) and child.type == kind for child in children)


def _fill(block: Block, body: Node) -> None:
    for item in parts(body):
        *names, content = parts(item)
        if item.data == "attribute":
            block.attributes[spelled(names[0])] = content
        else:
            kind, *labels = map(spelled, names)
            block.blocks.append(Block(kind, labels, Place(block.place.file, item.meta.line)))
            _fill(block.blocks[-1], content)


def _from_json(head: Block, labels: int, given: Any) -> Iterator[Block]:
    """Yield the blocks that start as `head` does, and have `labels` more labels."""
    for entry in mappings(given):
        block = Block(head.kind, head.labels, Place(head.place.file, line_of(entry)))
        for key, value in entry.items():
            if labels:
                named = Block(head.kind, [*head.labels, str(key)], head.place)
                yield from _from_json(named, labels - 1, value)
            elif _is_block(key, value) or (key, head.kind) == ("content", "dynamic"):
                block.blocks += _from_json(Block(key, [], head.place), key == "dynamic", value)
            elif key != "//":
                block.attributes[str(key)] = Json(value)
        if not labels:
            yield block


def _is_block(key: str, value: Any) -> bool:
    """JSON does not tell a block from an object, which matters only on the way to `dynamic`."""
    return key == "dynamic" or any(
        _is_block(*i) for entry in mappings(value) for i in entry.items()
    )
