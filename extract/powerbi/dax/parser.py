"""Parses DAX."""

from ..syntax import Node, Scanner

_WORD = r"[^\W\d]\w*(?:\.\w+)*"
_TABLE = r"'((?:[^']|'')*+)'"
_COLUMN = r"\[((?:[^\]]|\]\])*+)\]"
# From the loosest to the tightest. NOT and the sign have their places among them.
_OPERATORS = (
    r"\|\|",
    "&&",
    "not",
    r"==|<>|[<>]=?|=(?!>)|(?i:in)\b",
    "&(?!&)",
    "[-+]",
    "[*/]",
    "sign",
    r"\^",
)
_BLANK = r"(?:\s+|(?://|--)[^\n]*|/\*.*?\*/)*+"


def parse(text: str) -> Node:
    parser = _Parser("DAX", text, _BLANK)
    tree = parser.expression()
    parser.end()
    return tree


def parse_function(text: str) -> Node:
    """Parse `(a, b : NUMERIC) => body`."""
    parser = _Parser("DAX", text, _BLANK)
    parser.need(r"\(", "(")
    names = []
    while not parser.take(r"\)"):
        names.append(Node("word", parser.need(_WORD, "a parameter")[0], (), 0))
        parser.take(r":[\w\s]*")
        parser.take(",")
    parser.need("=>", "=>")
    body = parser.expression()
    parser.end()
    return Node("function", "", (*names, body), 0)


class _Parser(Scanner):
    def expression(self, level: int = 0) -> Node:
        if level == len(_OPERATORS):
            return self._primary()
        pattern, line = _OPERATORS[level], self.line
        if pattern in ("not", "sign"):
            if found := self.take(r"(?i:not)\b(?!\s*\()" if pattern == "not" else "[-+]"):
                return Node("unary", found[0].upper(), (self.expression(level),), line)
            return self.expression(level + 1)
        left = self.expression(level + 1)
        while operator := self.take(pattern):
            right = self.expression(level - 1 if operator[0] == "^" else level + 1)
            left = Node("binary", operator[0].upper(), (left, right), line)
        return left

    def _primary(self) -> Node:
        line = self.line
        if found := self.take(r'(?i:dt)?"((?:[^"]|"")*+)"'):
            return Node("text", found[1].replace('""', '"'), (), line)
        if found := self.take(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"):
            return Node("number", found[0], (), line)
        if self.take(r"\("):
            items = self._list(r"\)")
            return items[0] if len(items) == 1 else Node("row", "", items, line)
        if self.take(r"\{"):
            return Node("rows", "", self._list(r"\}"), line)
        if self.sees(r"(?i:var)\s"):
            return self._variables()
        if self.sees(r"\["):
            return self._column(())
        if found := self.take(_TABLE):
            owner = Node("table", found[1].replace("''", "'"), (), line)
        else:
            owner = Node("word", self.need(_WORD, "a value")[0], (), line)
            if self.take(r"\("):
                return Node("call", owner.text.upper(), self._list(r"\)"), line)
        return self._column((owner,)) if self.sees(r"\[") else owner

    def _column(self, owner: tuple[Node, ...]) -> Node:
        line = self.line
        node = Node("column", self.need(_COLUMN, "a column")[1].replace("]]", "]"), owner, line)
        # `Sales[Date].[Year]` reads the date table that Power BI makes for the column.
        if self.take(r"\.(?=\[)"):
            level = Node("text", self.need(_COLUMN, "a column")[1], (), line)
            return Node("call", "DATE_LEVEL", (node, level), line)
        return node

    def _variables(self) -> Node:
        bindings, line = [], self.line
        while self.take(r"(?i:var)\b"):
            name = self.need(_WORD, "a name")[0]
            self.need("=", "=")
            bindings.append(Node("binding", name, (self.expression(),), line))
        self.need(r"(?i:return)\b", "RETURN")
        return Node("let", "", (*bindings, self.expression()), line)

    def _list(self, closing: str) -> tuple[Node, ...]:
        found: list[Node] = []
        while not self.take(closing):
            if found:
                self.need(",", f"a comma or {closing[-1]}")
            is_left_out = self.sees(rf",|{closing}")
            found.append(Node("call", "BLANK", (), self.line) if is_left_out else self.expression())
        return tuple(found)
