"""From the text of a LookML file to blocks that know their lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from lkml import tokens
from lkml.lexer import Lexer
from lkml.parser import Parser
from lkml.tree import BlockNode, ListNode, PairNode

_EXPRESSION_KEY = re.compile(r"(sql\w*|html|expression\w*):")


class BadLookML(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class Value(NamedTuple):
    text: str
    file: str
    line: int


@dataclass(eq=False)
class Block:
    kind: str
    name: str
    file: str
    line: int
    values: dict[str, Value] = field(default_factory=dict)
    # A key that is repeated, as `include` is, counts as a list too.
    lists: dict[str, list[Value]] = field(default_factory=dict)
    # Each field that a `filters` names, with its filter expression.
    filters: list[tuple[str, Value]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    def text(self, key: str, default: str = "") -> str:
        return self.values[key].text if key in self.values else default

    def texts(self, key: str) -> list[str]:
        return [value.text for value in self.lists.get(key, ())]

    def all(self, *kinds: str) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]

    def first(self, kind: str) -> Block | None:
        return next(iter(self.all(kind)), None)

    def walk(self) -> Iterator[Block]:
        yield self
        for block in self.blocks:
            yield from block.walk()


class _Lexer(Lexer):
    """lkml's lexer knows only some of the keys that take SQL, and never gets past a lone `;`."""

    def check_for_expression_block(self, string: str) -> bool:  # type: ignore[override]
        return bool(_EXPRESSION_KEY.match(self.text, self.index))

    def peek_multiple(self, length: int) -> str:
        ahead = super().peek_multiple(length)
        if ahead.startswith(";") and ahead != ";;":
            raise BadLookML(self.line_number, "a single `;` stands outside any SQL")
        return ahead

    def scan_expression_block(self) -> tokens.ExpressionBlockToken:
        if (end := self.text.find(";;", self.index)) < 0:
            raise BadLookML(self.line_number, "this SQL is not closed with `;;`")
        # In `SELECT 1;;;` the first `;` is the query's own.
        while self.text.startswith(";;;", end):
            end += 1
        sql, self.index = self.text[self.index : end], end
        self.line_number += sql.count("\n")
        return tokens.ExpressionBlockToken(sql, self.line_number)

    def scan_quoted_literal(self) -> tokens.QuotedLiteralToken:
        line = self.line_number
        try:
            return super().scan_quoted_literal()
        except IndexError:
            raise BadLookML(line, "this string is not closed") from None


def parse(text: str, file: str) -> Block:
    if "\0" in text:
        raise BadLookML(text.count("\n", 0, text.index("\0")) + 1, "this is not text")
    stream = _Lexer(text).scan()
    # lkml refuses a key that is given twice, which Looker only warns of.
    for at, (token, following) in enumerate(pairwise(stream)):
        if isinstance(token, tokens.LiteralToken) and isinstance(following, tokens.ValueToken):
            token.value += f" {at}"
    parser = Parser(stream)
    document = Block("file", "", file, 1)
    try:
        _fill(document, parser.parse().container.items)
    except (SyntaxError, IndexError, RecursionError):
        line = stream[min(parser.progress, len(stream) - 1)].line_number
        raise BadLookML(line, "this is not valid LookML") from None
    return document


def _fill(block: Block, nodes: Any) -> None:
    for node in nodes:
        key, line = _key(node), node.type.line_number or block.line
        if isinstance(node, PairNode):
            value = _value(node.value, block.file, line + node.colon.suffix.count("\n"))
            block.values[key] = value
            block.lists.setdefault(key, []).append(value)
        elif isinstance(node, ListNode):
            for item in node.items:
                if not isinstance(item, PairNode):
                    block.lists.setdefault(key, []).append(_value(item, block.file, line))
                elif key == "filters":
                    block.filters.append((_key(item), _value(item.value, block.file, line)))
            block.lists.setdefault(key, [])
        elif isinstance(node, BlockNode):
            child = Block(key, node.name.value if node.name else "", block.file, line)
            _fill(child, node.container.items if node.container else ())
            if key == "filters" and "value" in child.values:
                block.filters.append((child.text("field"), child.values["value"]))
            else:
                block.blocks.append(child)


def _key(node: Any) -> str:
    return str(node.type.value).partition(" ")[0]


def _value(token: Any, file: str, line: int) -> Value:
    text = token.value
    if type(token).__name__ == "QuotedSyntaxToken":
        return Value(re.sub(r'\\(["\\])', r"\1", text), file, line)
    blank = token.prefix + text[: len(text) - len(text.lstrip())]
    return Value(text.strip(), file, line + blank.count("\n"))
