"""Renders a template into pieces that know their line in its file."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

from jinja2 import Template, TemplateSyntaxError, Undefined, nodes
from jinja2.utils import missing

from .limits import require_few_tags, require_size
from .sandbox import Sandbox

_STRING = r"""'[^'\\]*+'|"[^"\\]*+\""""
_BRACES = rf"\{{(?:[^'\"{{}}]++|{_STRING}|\{{(?:[^'\"{{}}]++|{_STRING})*+\}})*+\}}"
_EXPRESSION = re.compile(rf"\{{\{{((?:[^'\"{{}}]++|{_STRING}|{_BRACES})*+)\}}\}}")
_OPENING = re.compile(r"\{[{%#]")
_LITERAL = re.compile(f"({_STRING})")
_MARK = re.compile("\0([TE])(\\d+)\0")

_Evaluate = Callable[[list[str]], Any]


class Piece(NamedTuple):
    text: str
    line: int
    # The template's own text runs on over its lines; all that an expression gives is on one.
    is_literal: bool


class _Expression(NamedTuple):
    text: str
    line: int
    evaluate: _Evaluate
    literals: list[str]


class Templates:
    """Most models hold only `{{ }}`, and their expressions differ only in their strings.

    Such a template is never compiled: each shape of expression is, once for all models.
    """

    def __init__(self) -> None:
        self.sandbox = Sandbox()
        self._templates: dict[str, list[Piece | _Expression] | Template] = {}
        self._shapes: dict[str, _Evaluate] = {}

    def pieces(self, text: str) -> list[Piece]:
        template = self._template(text)
        if isinstance(template, Template):
            output = template.render()
            require_size(len(output))
            parts = _MARK.split(output)
            marked = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
            pieces = [Piece(text, int(line), kind == "T") for kind, line, text in marked]
            return [Piece(parts[0], 1, False), *pieces]
        scope = self.sandbox.scope
        pieces = []
        for part in template:
            if isinstance(part, _Expression):
                scope.line = part.line
                value = self.sandbox.printed(part.evaluate(part.literals))
                part = Piece(str(value), part.line, False)
            pieces.append(part)
        return pieces

    def value(self, text: str) -> Any:
        """Return the value of a template that is one expression, and the text of any other."""
        template = self._template(text)
        if isinstance(template, list) and len(template) == 1:
            only = template[0]
            if isinstance(only, _Expression):
                value = self.sandbox.printed(only.evaluate(only.literals))
                return "" if isinstance(value, Undefined) else value
        return self.text(text)

    def text(self, text: str) -> str:
        line = self.sandbox.scope.line
        try:
            return "".join(piece.text for piece in self.pieces(text))
        finally:
            self.sandbox.scope.line = line

    def run(self, text: str, is_wanted: Callable[[str], bool]) -> None:
        """Evaluate at least those expressions of `text` that are wanted, for their effects."""
        try:
            template = self._template(_wanted_start(text, is_wanted))
        except TemplateSyntaxError:
            template = self._template(text)  # The cut was inside a block or a comment.
        if isinstance(template, Template):
            template.render()
            return
        for part in template:
            if isinstance(part, _Expression) and is_wanted(part.text):
                part.evaluate(part.literals)

    def _template(self, text: str) -> list[Piece | _Expression] | Template:
        if text not in self._templates:
            require_few_tags(text)
            self._templates[text] = self._flat(text) or self._compiled(text)
        return self._templates[text]

    def _compiled(self, text: str) -> Template:
        tree = self.sandbox.parse(text)
        _mark_lines(tree)
        return self.sandbox.compile_tree(tree, is_located=True)

    def _flat(self, text: str) -> list[Piece | _Expression] | None:
        parts: list[Piece | _Expression] = []
        position, line = 0, 1
        while opening := _OPENING.search(text, position):
            start = opening.start()
            if opening[0] == "{#":
                end = text.find("#}", start + 2) + 2
            else:
                match = _EXPRESSION.match(text, start)
                end = match.end() if match else 0
            if end < start + 4:
                return None
            inside = text[start + 2 : end - 2]
            before = text[position:start].rstrip() if inside[:1] == "-" else text[position:start]
            if before:
                parts.append(Piece(before, line, True))
            line += text.count("\n", position, start)
            if opening[0] == "{{":
                split = _LITERAL.split(inside.removeprefix("-").removesuffix("-"))
                try:
                    evaluate = self._shape(split[::2])
                except TemplateSyntaxError:
                    return None
                parts.append(_Expression(inside, line, evaluate, [s[1:-1] for s in split[1::2]]))
            position = len(text) - len(text[end:].lstrip()) if inside[-1:] == "-" else end
            line += text.count("\n", start, position)
        if position < len(text):
            parts.append(Piece(text[position:], line, True))
        return parts

    def _shape(self, between_strings: list[str]) -> _Evaluate:
        key = "\0".join(between_strings)
        if key not in self._shapes:
            names = [f"string_{number}_" for number in range(len(between_strings) - 1)]
            source = "".join(map(" {} {} ".format, between_strings, [*names, ""]))
            output = self.sandbox.parse("{{" + source + "}}").body[0]
            tree = next(output.iter_child_nodes())
            assert isinstance(tree, nodes.Expr)
            self._shapes[key] = self._direct_call(tree, names) or self._general(tree, names)
        return self._shapes[key]

    def _general(self, tree: nodes.Expr, names: list[str]) -> _Evaluate:
        evaluate = self.sandbox.expression(tree)
        return lambda literals: evaluate(dict(zip(names, literals, strict=True)))

    def _direct_call(self, tree: nodes.Expr, names: list[str]) -> _Evaluate | None:
        """`name('a', key='b')` needs no compiled code at all."""
        if not isinstance(tree, nodes.Call) or not isinstance(tree.node, nodes.Name):
            return None
        name, count, keys = tree.node.name, len(tree.args), [k.key for k in tree.kwargs]
        given = [*tree.args, *(keyword.value for keyword in tree.kwargs)]
        if [value.name if isinstance(value, nodes.Name) else None for value in given] != names:
            return None
        if tree.dyn_args or tree.dyn_kwargs or name in self.sandbox.globals:
            return None

        def call(literals: list[str]) -> Any:
            function = self.sandbox.scope.lookup(name)
            if function is missing:
                return self.sandbox.scope.unknown_macro(name, literals)
            return function(*literals[:count], **dict(zip(keys, literals[count:], strict=True)))

        return call


def _wanted_start(text: str, is_wanted: Callable[[str], bool]) -> str:
    """Cut `text` after its first wanted expression, if nothing later is wanted."""
    for expression in islice(_EXPRESSION.finditer(text), 5):
        if is_wanted(expression[0]):
            return text if is_wanted(text[expression.end() :]) else text[: expression.end()]
    return text


def _mark_lines(node: nodes.Node) -> None:
    """Put a mark before each piece of output, but for what the template captures as a value."""
    if isinstance(node, nodes.Output):
        marked: list[nodes.Expr] = []
        for child in node.nodes:
            kind = "T" if isinstance(child, nodes.TemplateData) else "E"
            marked += [nodes.TemplateData(f"\0{kind}{child.lineno}\0", lineno=child.lineno), child]
        node.nodes = marked
    elif isinstance(node, nodes.Template | nodes.For | nodes.If | nodes.With):
        for statement in node.iter_child_nodes():
            _mark_lines(statement)


def line_map(pieces: Iterable[Piece], first_line: int = 1) -> list[int]:
    """Return, for each line of the joined pieces, the file's line of its first visible text."""
    lines, is_blank = [first_line], True
    for text, line, is_literal in pieces:
        line += first_line - 1
        if is_blank and text.partition("\n")[0].strip():
            lines[-1], is_blank = line, False
        if breaks := text.count("\n"):
            lines += range(line + 1, line + breaks + 1) if is_literal else [line] * breaks
            is_blank = not text.rpartition("\n")[2].strip()
    return lines
