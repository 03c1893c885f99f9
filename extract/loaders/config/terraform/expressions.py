"""Expressions and templates."""

import json
import operator
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Protocol

import yaml
from lark import Token

from ....dbt.documents import line_of
from ....python.text import hole
from .functions import FUNCTIONS
from .syntax import Json, Node, has_token, parse_expression, parts, spelled
from .templates import Piece, pieces
from .values import (
    MAX_ITEMS,
    FileText,
    Lazy,
    Resource,
    TooLarge,
    as_text,
    computed,
    is_unknown,
)

_MISTAKES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, StopIteration)
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "+": lambda a, b: int(a) + int(b),
    "-": operator.sub,
    "&&": operator.and_,
    "||": operator.or_,
}
_LITERALS = {"true": True, "false": False, "null": None}


class Surroundings(Protocol):
    def name(self, name: str) -> Any: ...
    def file(self, path: str) -> str: ...
    def spend(self) -> None: ...


class _Missing(str):
    """An attribute that an object is known to lack, which `try` passes over."""


class Scope:
    def __init__(self, module: Surroundings, names: Mapping[str, Any] | None = None) -> None:
        self.module = module
        self._names = names or {}

    def with_names(self, names: Mapping[str, Any]) -> "Scope":
        return Scope(self.module, {**self._names, **names})

    def value(self, node: Node | Json) -> Any:
        self.module.spend()
        try:
            found = (
                self._json(node.value) if isinstance(node, Json) else self._value(node, parts(node))
            )
        except (*_MISTAKES, yaml.YAMLError):
            return hole("value")
        if isinstance(found, list | str) and len(found) > 100 * MAX_ITEMS:
            raise TooLarge
        return found

    def _json(self, given: Any) -> Any:
        if isinstance(given, dict):
            keys = (key for key in given if key != "//")
            makers = {self.template(str(k)): partial(self.value, Json(given[k])) for k in keys}
            return Lazy(makers, line_of(given))
        if isinstance(given, list):
            return [self.value(Json(item)) for item in given]
        if not isinstance(given, str):
            return given
        # A string that is one interpolation has that value, whatever its type.
        node = parse_expression(given[2:-1]) if given[:2] + given[-1:] == "${}" else None
        return self.value(node) if node else self.template(given)

    def _value(self, node: Node, inner: list[Node]) -> Any:
        match node.data:
            case "expr_term" | "interpolation":
                return self.value(inner[0])
            case "literal_value":
                return _LITERALS[spelled(node)]
            case "int_lit" | "float_lit":
                return json.loads(spelled(node))
            case "identifier":
                name = spelled(node)
                return self._names[name] if name in self._names else self.module.name(name)
            case "string":
                values = [self._piece(part) for part in inner]
                return values[0] if len(values) == 1 else "".join(map(as_text, values))
            case "heredoc_template" | "heredoc_template_trim":
                lines = spelled(node).rstrip().split("\n")[1:-1]
                return self.template(textwrap.dedent("\n".join(lines)))
            case "tuple":
                return [self.value(item) for item in inner]
            case "object":
                entries = [parts(item) for item in inner]
                makers = {self._key(key): partial(self.value, item) for key, item in entries}
                return Lazy(makers, node.meta.line)
            case "get_attr_expr_term" | "index_expr_term":
                return self._step(self.value(inner[0]), inner[1])
            case "attr_splat_expr_term" | "full_splat_expr_term":
                items = self.value(inner[0])
                for step in parts(inner[1]):
                    items = [self._step(i, step) for i in items] if type(items) is list else items
                return items
            case "conditional":
                test = self.value(inner[0])
                if is_unknown(test):
                    return self._either(self.value(inner[1]), self.value(inner[2]))
                return self.value(inner[1] if test in (True, "true") else inner[2])
            case "unary_op":
                given = self.value(inner[0])
                return (
                    given if is_unknown(given) else not given if has_token(node, "NOT") else -given
                )
            case "binary_op":
                symbol, right = parts(inner[1])
                both = self.value(inner[0]), self.value(right)
                return (
                    hole("value")
                    if any(map(is_unknown, both))
                    else _OPERATORS[spelled(symbol)](*both)
                )
            case "function_call":
                return self._call(spelled(inner[0]), inner[-1] if len(inner) > 1 else None)
            case "for_tuple_expr":
                return [scope.value(inner[1]) for scope in self._rounds(inner)]
            case "for_object_expr" if not has_token(node, "ELLIPSIS"):
                return Lazy(
                    {
                        as_text(s.value(inner[1])): partial(s.value, inner[2])
                        for s in self._rounds(inner)
                    },
                    node.meta.line,
                )
        return hole("value")

    def _either(self, one: Any, other: Any) -> Any:
        """What is switched on by a flag that is not known is taken to be on."""
        off = [given for given in (one, other) if not given]
        return (one or other) if off or one is other else hole("value")

    def _piece(self, part: Node) -> Any:
        token = part.children[0]
        if not isinstance(token, Token):
            if token.data != "interpolation":
                raise ValueError("a template directive")
            return self.value(token)
        return json.loads(f'"{token}"', strict=False) if token.type == "STRING_CHARS" else token[1:]

    def _key(self, key: Node) -> str:
        node = parts(key)[0]
        is_bare = not has_token(node, "LPAR") and [p.data for p in parts(node)] == ["identifier"]
        return spelled(node) if is_bare or node.data == "keyword" else as_text(self.value(node))

    def _step(self, owner: Any, step: Node) -> Any:
        if step.data == "braces_index":
            key = self.value(parts(step)[0])
        else:
            key = spelled(step).lstrip(".")
        if isinstance(owner, str) or is_unknown(key):
            return owner if isinstance(owner, _Missing) else hole(as_text(key))
        if isinstance(owner, list):
            # A block is a list of one.
            is_number = str(key).isdigit()
            return owner[int(key)] if is_number else self._step(owner[0], step)
        if owner is not None and (key := as_text(key)) in owner:
            return owner[key]
        return computed(owner, key) if isinstance(owner, Resource) else _Missing(hole(str(key)))

    def _rounds(self, inner: list[Node]) -> Iterator["Scope"]:
        *names, collection = parts(inner[0])
        tests = [parts(node)[0] for node in inner if node.data == "for_cond"]
        for pair in entries_of(self.value(collection)):
            scope = self.with_names(
                dict(zip(map(spelled, reversed(names)), pair[::-1], strict=False))
            )
            if all(scope.value(test) for test in tests):
                yield scope

    def _call(self, name: str, arguments: Node | None) -> Any:
        nodes = parts(arguments) if arguments else []
        if name == "try":
            return next(v for v in map(self.value, nodes) if not isinstance(v, _Missing))
        if name not in FUNCTIONS and name not in ("file", "templatefile"):
            return hole(name)
        values = [self.value(node) for node in nodes]
        if arguments and has_token(arguments, "ELLIPSIS"):
            values += values.pop()
        if name in FUNCTIONS:
            return FUNCTIONS[name](*values)
        text = self.module.file(values[0])
        if name == "file" or not isinstance(text, FileText):
            return text
        given = values[1] if isinstance(values[1], Mapping) else {}
        filled = FileText(Scope(self.module, given).template(text))
        filled.file = text.file
        return filled

    def template(self, text: str) -> str:
        """It is not known if a directive rests on a value that is not."""
        try:
            return self._filled(pieces(text))
        except ValueError:
            return hole("template")

    def _filled(self, given: tuple[Piece, ...]) -> str:
        texts = []
        for kind, code, body, otherwise in given:
            self.module.spend()
            if kind in ("text", "value"):
                texts.append(code if kind == "text" else as_text(self._evaluated(code)))
                continue
            names, _, collection = code.partition(" in ")
            value = self._evaluated(collection if kind == "for" else code)
            if is_unknown(value):
                raise ValueError(kind)
            if kind == "if":
                texts.append(self._filled(body if value in (True, "true") else otherwise))
            for pair in entries_of(value) if kind == "for" else ():
                bound = zip(reversed(re.findall(r"[\w-]+", names)), pair[::-1], strict=False)
                texts.append(self.with_names(dict(bound))._filled(body))
        if sum(map(len, texts)) > 100 * MAX_ITEMS:
            raise TooLarge
        return "".join(texts)

    def _evaluated(self, code: str) -> Any:
        return self.value(node) if (node := parse_expression(code)) else hole("value")


def entries_of(collection: Any) -> list[tuple[Any, Any]]:
    """Return each key and value. One that is not known stands for those of an unknown one."""
    if isinstance(collection, Mapping):
        return [(key, collection[key]) for key in sorted(collection, key=str)]
    if isinstance(collection, list):
        return list(enumerate(collection))
    return [(collection, collection)] if is_unknown(collection) else []
