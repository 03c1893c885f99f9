"""A checked program as text for Soufflé."""

import re
from decimal import Decimal

from ..errors import DatalogError
from ..language.syntax import (
    Aggregate,
    Atom,
    Call,
    Constant,
    Declaration,
    Literal,
    Place,
    Rule,
    Term,
    Value,
    Variable,
)

_PREFIX_OPERATORS = {"neg": "-", "bnot": "bnot ", "lnot": "lnot "}
_FUNCTORS = ("cat", "strlen", "substr", "range", "min", "max", "to_string", "to_number", "to_float")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def identifier(name: str) -> str:
    """A name that is no keyword and has no odd character. Different names stay different."""
    return "u_" + re.sub(r"[^A-Za-z0-9_]", lambda odd: f"?{ord(odd[0]):x}", name)


def value_text(value: Value) -> str:
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    if isinstance(value, float):
        digits = format(Decimal(repr(value)), "f")
        return digits if "." in digits else f"{digits}.0"
    return str(value)


def declaration_text(declaration: Declaration) -> str:
    attributes = (f"c{index}: {each.kind}" for index, each in enumerate(declaration.attributes))
    return f".decl {identifier(declaration.name)}({', '.join(attributes)})"


def rule_text(rule: Rule) -> str:
    head = _literal(rule.head)
    return f"{head} :- {_conjunction(rule.body)}." if rule.body else f"{head}."


def _conjunction(body: tuple[Literal, ...]) -> str:
    return ", ".join(map(_literal, body))


def _literal(literal: Literal) -> str:
    if isinstance(literal, Atom):
        arguments = ", ".join(map(_term, literal.arguments))
        return f"{'!' * literal.negated}{identifier(literal.relation)}({arguments})"
    if literal.operator.endswith(("match", "contains")):
        return f"{literal.operator}({_term(literal.left)}, {_term(literal.right)})"
    return f"{_term(literal.left)} {literal.operator} {_term(literal.right)}"


def _term(term: Term) -> str:
    match term:
        case Variable():
            return identifier(term.name)
        case Constant():
            return _constant(term.value, term.place)
        case Aggregate():
            target = f" {_term(term.target)}" if term.target else ""
            return f"{term.function}{target} : {{ {_conjunction(term.body)} }}"
        case Call():
            arguments = list(map(_term, term.arguments))
            if term.functor in _FUNCTORS:
                return f"{term.functor}({', '.join(arguments)})"
            if term.functor in _PREFIX_OPERATORS:
                return f"({_PREFIX_OPERATORS[term.functor]}{arguments[0]})"
            return f"({f' {term.functor} '.join(arguments)})"
    return "_"


def _constant(value: Value, place: Place) -> str:
    if isinstance(value, str) and "\0" in value:
        raise DatalogError("Soufflé cannot read a NUL character in a constant.", place)
    text = value_text(value)
    return f"({text})" if text.startswith("-") else text
