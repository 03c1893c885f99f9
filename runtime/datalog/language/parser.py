"""Turn the text of one file into declarations, directives and rules without disjunction."""

import re
import zlib
from functools import cache
from importlib.resources import files
from itertools import product
from math import prod
from typing import Any, NamedTuple

import lark
from lark import Lark, Token, Transformer_NonRecursive, UnexpectedInput, v_args
from lark.exceptions import VisitError
from lark.grammar import Rule as GrammarRule
from lark.lexer import TerminalDef
from msgspec import Struct
from msgspec.structs import astuple, replace

from ..cache import cached
from ..errors import DatalogError, NeedsSouffle
from .syntax import (
    Aggregate,
    Atom,
    Attribute,
    Call,
    Cast,
    Constant,
    Constraint,
    Declaration,
    Directive,
    Literal,
    Place,
    Rule,
    Term,
    TypeDeclaration,
    Variable,
    Wildcard,
)
from .syntax_errors import explain_syntax_error

MAX_ALTERNATIVES = 1024
ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))
_OPPOSITES = {"=": "!=", "<": ">=", ">": "<=", "match": "!match", "contains": "!contains"}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}
_FLAGS = ("public", "view")

# A body in disjunctive normal form: any one of these conjunctions.
_Alternatives = list[tuple[Literal, ...]]


class Include(NamedTuple):
    place: Place
    path: str


class Once:
    """The rest of the file is read only the first time."""


class Input(NamedTuple):
    directive: Directive


class Output(NamedTuple):
    directive: Directive


Item = Declaration | TypeDeclaration | Rule | Input | Output | Include | Once


@cache
def _lark() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")

    def tables() -> dict[str, Any]:
        # What `Lark.save` would pickle.
        data, memo = Lark(grammar, parser="lalr").memo_serialize([TerminalDef, GrammarRule])
        for entry in memo.values():
            if entry.get("pattern", {}).get("_width"):
                entry["pattern"]["_width"] = None  # May exceed 64 bits; lark measures it again.
        return {"data": data, "memo": memo}

    version = zlib.crc32((lark.__version__ + grammar).encode())
    return Lark.load(cached("grammar", version, dict[str, Any], tables))


def parse(text: str, file: str) -> list[Item]:
    """The items of `text`, in order. `file` is its name in messages."""
    builder = _Builder(text, file)
    try:
        items: list[Item] = builder.transform(_lark().parse(text))
    except UnexpectedInput as error:
        raise explain_syntax_error(error, text, file) from None
    except VisitError as error:
        raise error.orig_exc from None
    return items


def _split_doc(comment: str) -> tuple[str, dict[str, str]]:
    """A doc comment's sentences, and its `@tags` with what follows each."""
    words = " ".join(re.sub(r"(?m)^\s*\*", "", comment).split())
    prose, *parts = re.split(r"(?:^| )@(\w+)", words)
    tags: dict[str, str] = {}
    for tag, rest in zip(parts[::2], parts[1::2], strict=True):
        if tag in _FLAGS:
            prose, rest = prose + rest, ""
        tags[tag] = rest.strip()
    return prose.strip(), tags


def _shape(node: object) -> object:
    """What `node` says, wherever it is written."""
    if isinstance(node, Place):
        return None
    if isinstance(node, Struct):
        return type(node), _shape(astuple(node))
    return tuple(map(_shape, node)) if isinstance(node, tuple) else node


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, Any]):
    """One method for each rule of the grammar."""

    def __init__(self, text: str, file: str) -> None:
        super().__init__(visit_tokens=False)
        self._text = text
        self._file = file
        self._lines = [line.removesuffix("\r") for line in text.split("\n")]

    def place(self, token: Token) -> Place:
        line = token.line or 1
        return Place(self._file, line, token.column or 1, len(token), self._lines[line - 1])

    def _doc_before(self, token: Token) -> tuple[str, dict[str, str]]:
        end = self._text.rfind("*/", 0, token.start_pos)
        start = self._text.rfind("/**", 0, max(end, 0))
        comment = self._text[start + 3 : end]
        if start < 0 or "*/" in comment or self._text[end + 2 : token.start_pos].strip():
            return "", {}
        return _split_doc(comment)

    def _unquoted(self, token: Token) -> str:
        def unescape(escape: re.Match[str]) -> str:
            if escape[1] not in ESCAPES:
                raise DatalogError(
                    f"Unknown escape `{escape[0]}`. Write `\\{escape[0]}` to keep the backslash.",
                    self.place(token),
                )
            return ESCAPES[escape[1]]

        return re.sub(r"\\(.)", unescape, token[1:-1])

    def _each(self, *children: Any) -> tuple[Any, ...]:
        return children

    def _only(self, token: Token) -> Token:
        return token

    names = attributes = heads = options = _each
    comparator = string_test = functor = fold = counter = _only

    def start(self, *groups: list[Item]) -> list[Item]:
        return [item for group in groups for item in group]

    def declaration(
        self, keyword: Token, names: tuple[Token, ...], attributes: tuple[Attribute, ...]
    ) -> list[Item]:
        doc, tags = self._doc_before(keyword)
        return [Declaration(self.place(name), str(name), attributes, doc, tags) for name in names]

    def attribute(self, name: Token, type_name: Token) -> Attribute:
        return Attribute(self.place(type_name), str(name), str(type_name))

    def type_declaration(self, keyword: Token, name: Token, *rest: Token) -> list[Item]:
        parts = tuple(str(part) for part in rest if part.type == "NAME")
        doc, _ = self._doc_before(keyword)
        return [TypeDeclaration(self.place(name), str(name), parts, len(parts) < len(rest), doc)]

    def directive(
        self, keyword: Token, names: tuple[Token, ...], options: tuple[tuple[str, str], ...]
    ) -> list[Item]:
        wrap = Input if keyword == ".input" else Output
        return [wrap(Directive(self.place(name), str(name), dict(options))) for name in names]

    def option(self, name: Token, value: Token) -> tuple[str, str]:
        return str(name), self._unquoted(value) if value.type == "STRING" else str(value)

    def include(self, path: Token) -> list[Item]:
        return [Include(self.place(path), self._unquoted(path))]

    def once(self) -> list[Item]:
        return [Once()]

    def plan(self, *_order: Token) -> list[Item]:
        return []

    def clause(self, heads: tuple[Atom, ...], body: _Alternatives | None = None) -> list[Item]:
        return [Rule(head, conjunction) for head in heads for conjunction in body or [()]]

    def disjunction(self, *options: _Alternatives) -> _Alternatives:
        return [conjunction for option in options for conjunction in option]

    def conjunction(self, *parts: _Alternatives) -> _Alternatives:
        if prod(map(len, parts)) > MAX_ALTERNATIVES:
            raise DatalogError(
                f"This rule expands to more than {MAX_ALTERNATIVES} alternatives. "
                "Give some of its `;` groups a relation of their own.",
                parts[0][0][0].place,
            )
        return [tuple(each for part in choice for each in part) for choice in product(*parts)]

    def negation(self, body: _Alternatives) -> _Alternatives:
        def opposite(literal: Literal) -> Literal:
            if isinstance(literal, Atom):
                return replace(literal, negated=not literal.negated)
            return replace(literal, operator=_OPPOSITES[literal.operator])

        parts: list[_Alternatives] = [[(opposite(each),) for each in option] for option in body]
        return self.conjunction(*parts)

    def positive(self, atom: Atom) -> _Alternatives:
        return [(atom,)]

    def comparison(self, left: Term, operator: Token, right: Term) -> _Alternatives:
        return self.string_constraint(operator, left, right)

    def string_constraint(self, operator: Token, left: Term, right: Term) -> _Alternatives:
        return [(Constraint(self.place(operator), str(operator), left, right),)]

    def truth(self, word: Token) -> _Alternatives:
        place = self.place(word)
        return [(Constraint(place, "=", Constant(place, 1), Constant(place, int(word == "true"))),)]

    def atom(self, name: Token, *arguments: Term) -> Atom:
        return Atom(self.place(name), str(name), arguments)

    def variable(self, name: Token) -> Term:
        if name in ("nil", "__FILE__", "__LINE__", "__INCL__"):
            raise NeedsSouffle(f"`{name}`", self.place(name))
        return Wildcard(self.place(name)) if name == "_" else Variable(self.place(name), str(name))

    def string(self, token: Token) -> Term:
        return Constant(self.place(token), self._unquoted(token))

    def integer(self, token: Token) -> Term:
        if len(token) > 80:
            raise DatalogError("This does not fit in a 64-bit number.", self.place(token))
        return Constant(self.place(token), int(token, 0 if token[:2] in ("0x", "0b") else 10))

    def decimal(self, token: Token) -> Term:
        return Constant(self.place(token), float(token))

    def binary(self, left: Term, operator: Token, right: Term) -> Term:
        return self.call(operator, left, right)

    def unary(self, operator: Token, term: Term) -> Term:
        if operator == "-" and isinstance(term, Constant) and not isinstance(term.value, str):
            return Constant(term.place, -term.value)
        return Call(self.place(operator), "neg" if operator == "-" else str(operator), (term,))

    def call(self, functor: Token, *arguments: Term) -> Term:
        return Call(self.place(functor), str(functor), arguments)

    def cast(self, term: Term, type_name: Token) -> Term:
        return Cast(self.place(type_name), term, str(type_name))

    def aggregate(self, function: Token, target: Term | None, body: _Alternatives) -> Term:
        if len(body) > 1:
            raise DatalogError(
                "An aggregate cannot hold `;`. Give the alternatives a relation of their own.",
                self.place(function),
            )
        # Soufflé drops a repeated literal, and how it treats `_` depends on how many are left.
        distinct = {_shape(literal): literal for literal in body[0]}
        return Aggregate(self.place(function), str(function), target, tuple(distinct.values()))

    def count(self, function: Token, body: _Alternatives) -> Term:
        return self.aggregate(function, None, body)
