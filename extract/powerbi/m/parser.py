"""Parses M."""

import re
from collections.abc import Callable

from ..syntax import Node, Scanner

_STRING = r'"((?:[^"]|"")*+)"'
_NAME = rf"#{_STRING}|(#?[^\W\d]\w*(?:\.\w+)*)"
_FIELD = rf'#{_STRING}|([^\[\]=,"/\n]+)'
_NUMBER = r"0[xX][0-9a-fA-F]+|(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_FUNCTION = r'\((?:[^()"]|"[^"]*")*\)\s*(?:as\s+(?:nullable\s+)?\w+\s*)?=>'
# From the loosest to the tightest.
_OPERATORS = (
    r"\?\?",
    r"or\b",
    r"and\b",
    r"(?:is|as)\b",
    r"=|<>",
    r"<(?!>)=?|>=?",
    r"[-+&]",
    r"[*/]",
    r"meta\b",
)
_ESCAPES = {"cr": "\r", "lf": "\n", "tab": "\t", "#": "#"}


def parse(text: str) -> Node:
    parser = _Parser("M", text, r"(?:\s+|//[^\n]*|/\*.*?\*/)*+")
    tree = parser.expression()
    parser.end()
    return tree


def _decoded(text: str) -> str:
    def character(code: str) -> str:
        is_number = re.fullmatch(r"(?:0000)?(?![dD][89a-fA-F])[0-9a-fA-F]{4}", code)
        return chr(int(code, 16)) if is_number else _ESCAPES.get(code, "")

    plain = text.replace('""', '"')
    return re.sub(r"#\(([\w#,]+)\)", lambda m: "".join(map(character, m[1].split(","))), plain)


class _Parser(Scanner):
    def expression(self, level: int = 0) -> Node:
        if level == len(_OPERATORS):
            return self._unary()
        left = self.expression(level + 1)
        while operator := self.take(_OPERATORS[level]):
            right = self._type() if operator[0] in ("is", "as") else self.expression(level + 1)
            if operator[0] not in ("as", "meta"):
                left = Node("binary", operator[0], (left, right), left.line)
        return left

    def _unary(self) -> Node:
        line = self.line
        if operator := self.take(r"[-+]|not\b(?!\.)"):
            return Node("unary", operator[0], (self._unary(),), line)
        if word := self.take(r"(let|if|each|try|error|type)\b(?!\.)"):
            return self._keyword(word[0], line)
        if self.sees(_FUNCTION):
            self.take(r"\(")
            parameters = self._list(self._parameter, r"\)")
            self._annotation()
            self.need("=>", "=>")
            return Node("function", "", (*parameters, self.expression()), line)
        return self._suffixes(self._primary())

    def _keyword(self, word: str, line: int) -> Node:
        if word == "let":
            return Node("let", "", (*self._list(self._binding, r"in\b"), self.expression()), line)
        if word == "type":
            return self._type()
        first = self.expression()
        if word == "each":
            return Node("function", "", (Node("name", "_", (), line), first), line)
        if word == "if":
            self.need(r"then\b", "then")
            then = self.expression()
            self.need(r"else\b", "else")
            return Node("if", "", (first, then, self.expression()), line)
        if word == "try" and self.take(r"otherwise\b|catch\s*\(\s*\w*\s*\)\s*=>"):
            return Node("try", "", (first, self.expression()), line)
        return Node(word, "", (first,), line)

    def _primary(self) -> Node:
        line = self.line
        if found := self.take(_STRING):
            return Node("text", _decoded(found[1]), (), line)
        if found := self.take(_NUMBER):
            return Node("number", found[0], (), line)
        if self.take(r"\.\.\."):
            return Node("error", "", (), line)
        if self.take(r"\("):
            inner = self.expression()
            self.need(r"\)", ")")
            return inner
        if self.take(r"\{"):
            return Node("list", "", self._list(self._element, r"\}"), line)
        if self.sees(r"\["):
            start = self.at
            self.take(r"\[")
            if not self.sees(r"\[") and (
                self.sees(r"\]") or (self.take(_FIELD) and self.sees("="))
            ):
                self.at = start
                self.take(r"\[")
                return Node("record", "", self._list(lambda: self._binding(_FIELD), r"\]"), line)
            self.at = start
            return Node("name", "_", (), line)
        self.take("@")
        return Node("name", self._name(), (), line)

    def _suffixes(self, node: Node) -> Node:
        while opening := self.take(r"[(\[{]"):
            if opening[0] == "(":
                node = Node("call", "", (node, *self._list(self.expression, r"\)")), node.line)
            elif opening[0] == "{":
                node = Node("item", "", (node, self.expression()), node.line)
                self.need(r"\}", "}")
            elif self.sees(r"\["):
                names = Node("list", "", self._list(self._projected, r"\]"), node.line)
                function = Node("name", "Table.SelectColumns", (), node.line)
                node = Node("call", "", (function, node, names), node.line)
            else:
                node = Node("field", self._name(_FIELD), (node,), node.line)
                self.need(r"\]", "]")
            self.take(r"\?(?!\?)")
        return node

    def _projected(self) -> Node:
        self.need(r"\[", "[")
        node = Node("text", self._name(_FIELD), (), self.line)
        self.need(r"\]", "]")
        return node

    def _list(self, entry: Callable[[], Node], closing: str) -> tuple[Node, ...]:
        found: list[Node] = []
        while not self.take(closing):
            if found:
                self.need(",", "a comma or " + closing.removesuffix(r"\b").lstrip("\\"))
            found.append(entry())
        return tuple(found)

    def _name(self, pattern: str = _NAME) -> str:
        found = self.need(pattern, "a name or value")
        return found[2].strip() if found[1] is None else _decoded(found[1])

    def _binding(self, pattern: str = _NAME) -> Node:
        line, name = self.line, self._name(pattern)
        self.need("=", "=")
        return Node("binding", name, (self.expression(),), line)

    def _element(self) -> Node:
        first = self.expression()
        return (
            Node("binary", "..", (first, self.expression()), first.line)
            if self.take(r"\.\.")
            else first
        )

    def _parameter(self) -> Node:
        self.take(r"optional\s")
        node = Node("name", self._name(), (), self.line)
        self._annotation()
        return node

    def _annotation(self) -> None:
        if self.take(r"as\b"):
            self._type()

    def _type(self) -> Node:
        """A type keeps its name, and a table's type the names of its columns."""
        line = self.line
        self.take(r"type\b(?!\.)")
        self.take(r"nullable\b")
        if self.take(r"(table\s*)?\["):
            return Node("type", "table", self._list(self._typed_field, r"\]"), line)
        if self.take(r"\{"):
            return Node("type", "list", self._list(self._type, r"\}"), line)
        if self.take(r"function\s*\("):
            self._list(self._parameter, r"\)")
            self._annotation()
            return Node("type", "function", (), line)
        self.take(r"table\s+(?!(?:in|meta|then|else|and|or)\b)(?=[\w#(])")
        return Node("type", self._suffixes(self._primary()).text, (), line)

    def _typed_field(self) -> Node:
        node = Node("text", self._name(_FIELD), (), self.line)
        if self.take("="):
            self._type()
        return node
