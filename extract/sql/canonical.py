"""A template in a form that is the same however its operands are ordered or mirrored."""

from collections.abc import Callable
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from .templates import PLACEHOLDER, operand_number

# An operand's number, a constant's text, or an operation: name, whether order is free, arguments.
Form = int | str | tuple[str, bool, tuple["Form", ...]]

_UNORDERED = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Add, exp.Mul)
_MIRRORS: dict[type, str] = {exp.GT: "lt", exp.GTE: "lte"}


@lru_cache(maxsize=8192)
def form(template: str, dialect: str) -> Form:
    if not template:
        return 1
    try:
        return _form(sqlglot.parse_one(template, dialect=dialect))
    except SqlglotError:
        return template, False, tuple(int(number) for number in PLACEHOLDER.findall(template))


def _form(node: exp.Expr) -> Form:
    if isinstance(node, exp.Paren):
        return _form(node.this)
    if isinstance(node, exp.Column) and (number := operand_number(node.name)):
        return number
    if isinstance(node, exp.And | exp.Or):
        parts = [_form(part) for part in node.flatten()]
        return node.key, True, tuple(inner for part in parts for inner in members(part, node.key))
    if mirror := _MIRRORS.get(type(node)):
        return mirror, False, (_form(node.expression), _form(node.this))
    flags = [str(value) for value in node.args.values() if isinstance(value, str) or value is True]
    arguments = tuple(map(_form, node.iter_expressions()))
    is_unordered = isinstance(node, (*_UNORDERED, exp.Group))
    return ":".join([node.key, *flags]), is_unordered, arguments


def members(found: Form, operation: str) -> tuple[Form, ...]:
    """Return the arguments of `found` if it is that operation, and else itself."""
    return found[2] if isinstance(found, tuple) and found[0] == operation else (found,)


def operands(found: Form) -> set[int]:
    if isinstance(found, tuple):
        return {number for part in found[2] for number in operands(part)}
    return {found} if isinstance(found, int) else set()


def spelled(found: Form, label: Callable[[int], str]) -> str:
    if not isinstance(found, tuple):
        return label(found) if isinstance(found, int) else found
    name, is_unordered, arguments = found
    texts = [spelled(argument, label) for argument in arguments]
    return f"{name}({','.join(sorted(texts) if is_unordered else texts)})"
