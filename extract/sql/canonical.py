"""A template in a form that is the same however it is spelled, ordered or mirrored.

Every rewrite here holds with NULLs. Two templates with one form give the same value.
"""

from collections.abc import Callable
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from .outline.usage import aggregate_name
from .templates import PLACEHOLDER, operand_number

# An operand's number, a constant's text, or an operation: name, whether order is free, arguments.
# A name is a kind of node, and after a space whatever else tells it from others of its kind.
Form = int | str | tuple[str, bool, tuple["Form", ...]]

_UNORDERED = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Add, exp.Mul)
_COMPARISONS = (exp.LT, exp.LTE, exp.GT, exp.GTE)
_MIRRORS = {"gt": "lt", "gte": "lte"}
_PLUS_JOINS_TEXT = ("tsql", "fabric", "redshift", "")
_CASE_BLIND = (exp.Var, exp.Anonymous, exp.WindowSpec, exp.Window, exp.Trim, exp.DataType)
_AROUND_CALL = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
_VOLATILE = (exp.Rand, exp.Randn, exp.Uuid, exp.NextValueFor)
_IGNORE_ORDER = (exp.Sum, exp.Count, exp.Avg, exp.Min, exp.Max)
_TAKE_ROWS_IN_ORDER = (exp.ArrayAgg, exp.List, exp.GroupConcat, exp.First, exp.Last, exp.AnyValue)


@lru_cache(maxsize=8192)
def form(template: str, dialect: str) -> Form:
    if not template:
        return 1
    try:
        if template.startswith("SELECT "):
            return form_of(sqlglot.parse_one(template, dialect=dialect), dialect)
        # On its own, REPLACE(...) would start a statement.
        query = sqlglot.parse_one(f"SELECT ({template})", dialect=dialect)
        return form_of(query.expressions[0], dialect)
    except SqlglotError:
        numbers = tuple(int(number) for number in PLACEHOLDER.findall(template))
        return f"sql {PLACEHOLDER.sub('?', template)}", False, numbers


def form_of(node: exp.Expr, dialect: str) -> Form:
    if isinstance(node, exp.Paren):
        return form_of(node.this, dialect)
    # In `_k1.f()`, a method's receiver is parsed as a bare name.
    if isinstance(node, exp.Column | exp.Identifier) and (number := operand_number(node.name)):
        return number
    if isinstance(node, exp.Literal):
        return repr(node.name) if node.is_string else node.name.lower()
    if isinstance(node, exp.Identifier):
        return f'"{node.name if node.quoted else node.name.lower()}"'
    if isinstance(node, exp.And | exp.Or):
        parts = [form_of(part, dialect) for part in node.flatten(unnest=False)]
        return node.key, True, tuple(inner for part in parts for inner in members(part, node.key))
    found = _test(node, dialect) or _operation(node, dialect)
    if node.args.get("negate"):
        return "not", False, (found,)
    if isinstance(node, _VOLATILE):
        return "volatile", False, (found,)
    if role := _aggregating(node):
        return role, False, (found,)
    return found


def _test(node: exp.Expr, dialect: str) -> Form | None:
    """Return the form of a test that has several spellings."""

    def of(key: str) -> Form:
        return form_of(node.args[key], dialect)

    if isinstance(node, exp.Not):
        return "not", False, (of("this"),)
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        low: Form = ("lte", False, (of("low"), of("this")))
        return "and", True, (low, ("lte", False, (of("this"), of("high"))))
    if isinstance(node, exp.In) and node.expressions:
        listed: Form = ("set", True, tuple(form_of(item, dialect) for item in node.expressions))
        return "in", False, (of("this"), listed)
    if not isinstance(node, (*_UNORDERED, *_COMPARISONS)) or _is_quantified(node.expression):
        return None
    if node.key in _MIRRORS:
        return _MIRRORS[node.key], False, (of("expression"), of("this"))
    is_unordered = isinstance(node, _UNORDERED)
    if isinstance(node, exp.Add) and dialect in _PLUS_JOINS_TEXT:
        is_unordered = any(side.is_number for side in node.iter_expressions())
    return node.key, is_unordered, (of("this"), of("expression"))


def _is_quantified(node: exp.Expr) -> bool:
    """NOT and mirroring work otherwise on `a < ALL (...)`."""
    is_call = isinstance(node, exp.Anonymous) and node.name.lower() in ("all", "some", "any")
    return is_call or isinstance(node, exp.Any | exp.All)


def _operation(node: exp.Expr, dialect: str) -> Form:
    words = [node.key]
    arguments: list[Form] = []
    for key in dict.fromkeys([*node.arg_types, *sorted(node.args)]):
        value = node.args.get(key)
        if value is None or value is False or value == [] or key == "negate":
            continue
        if key == "partition_by":
            words.append(key)
            arguments.append(("set", True, tuple(form_of(part, dialect) for part in value)))
            continue
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, exp.Expr):
                words.append(key)
                arguments.append(form_of(part, dialect))
            else:
                text = f"{key}={part!r}"
                words.append(text.lower() if isinstance(node, _CASE_BLIND) else text)
    return " ".join(words), isinstance(node, exp.Group), tuple(arguments)


def _aggregating(node: exp.Expr) -> str:
    """Return the name for a whole call that is taken over rows, and else ""."""
    if isinstance(node, exp.Window):
        is_whole = isinstance(node.this, _IGNORE_ORDER) and not node.args.get("spec")
        return "over" if is_whole or node.args.get("order") else "over unordered"
    if node.arg_key == "this" and isinstance(node.parent, (exp.Window, *_AROUND_CALL)):
        return ""
    call = node
    while isinstance(call, _AROUND_CALL):
        call = call.this
    if not (isinstance(call, exp.Func) and (aggregate_name(call) or call is not node)):
        return ""
    is_open = isinstance(call, _TAKE_ROWS_IN_ORDER) and not node.find(exp.Order)
    return "aggregate unordered" if is_open else "aggregate"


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
