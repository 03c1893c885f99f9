"""Blocks and attributes, from the tree of python-hcl2's parser."""

from dataclasses import dataclass, field
from typing import Any

from hcl2.api import parses_to_tree
from lark import Token, Tree
from lark.exceptions import LarkError

from ....python.text import Place
from ... import causes
from ..files import ConfigFiles

Node = Tree[Token]


@dataclass
class Block:
    kind: str
    labels: list[str]
    place: Place
    attributes: dict[str, Node] = field(default_factory=dict)
    blocks: list["Block"] = field(default_factory=list)


def parse_file(configs: ConfigFiles, file: str) -> Block:
    whole = Block("", [], Place(file, 1))
    try:
        _fill(whole, parts(parses_to_tree(configs.text(file)))[0])
    except (LarkError, RecursionError) as error:
        # The parser's own words quote the line.
        place = Place(file, max(getattr(error, "line", 1) or 1, 1))
        configs.gap(place, causes.BROKEN, "this is not valid Terraform")
    return whole


def parse_expression(text: str) -> Node | None:
    try:
        return parts(parts(parts(parses_to_tree(f"x = ({text})"))[0])[0])[1]
    except (LarkError, RecursionError):
        return None


def parts(node: Node) -> list[Node]:
    """Return the children that are neither punctuation nor comments."""
    return [c for c in node.children if isinstance(c, Tree) and c.data != "new_line_or_comment"]


def spelled(node: Node) -> str:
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
