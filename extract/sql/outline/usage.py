"""What a node does with each of its arguments: fields read and written, functions applied."""

import re
from functools import cache
from itertools import repeat
from typing import Any

from msgspec.structs import replace
from sqlglot import exp

from ...inputs import UNKNOWN_MACRO
from ..structs import cast_names, field_names
from ..templates import BRANCHES, ELEMENT
from .context import children
from .model import Usage

# The arguments that reach the result with their fields in place. Arrays count as their elements.
_HANDS_ON: dict[type, tuple[str, ...]] = {
    exp.Paren: ("this",),
    exp.Subquery: ("this",),
    exp.Alias: ("this",),
    exp.Kwarg: ("expression",),
    exp.Array: ("expressions",),
    exp.ArrayAgg: ("this",),
    exp.AnyValue: ("this",),
    exp.Bracket: ("this",),
    exp.Case: ("ifs", "default"),
    exp.Coalesce: ("this", "expressions"),
    exp.Distinct: ("expressions",),
    exp.Explode: ("this",),
    exp.Filter: ("this",),
    exp.FirstValue: ("this",),
    exp.If: ("true", "false"),
    exp.IgnoreNulls: ("this",),
    exp.Lag: ("this", "default"),
    exp.LastValue: ("this",),
    exp.Lead: ("this", "default"),
    exp.Limit: ("this",),
    exp.Order: ("this",),
    exp.ToMap: ("this",),
    exp.ParseJSON: ("this",),
    exp.Window: ("this",),
}
_JSON_READS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)
_KEY_READS = (exp.Dot, exp.StructExtract, exp.Bracket, exp.GetExtract, *_JSON_READS)
_MAPS = (exp.Map, exp.VarMap)
_BUILDS_OBJECT = re.compile(r"jsonb?_build_object")
_NOT_CALLS = (exp.Connector, exp.Case, exp.If)
_JSON_TYPES = {exp.DType[name] for name in ("JSON", "JSONB", "VARIANT", "OBJECT", "SUPER")}
# Aggregates that sqlglot parses as unknown functions.
_AGGREGATES = re.compile(
    r"\w+_agg|(sum|count|avg|min|max|any|uniq\w*|argm(in|ax))if|uniq\w*|group(uniq)?array\w*"
    r"|every|list|histogram|product|arbitrary|total|geomean|fsum|favg|count_big|stdevp?|varp?"
)


def function_name(node: exp.Func) -> str:
    if isinstance(node, (exp.Anonymous, exp.AnonymousAggFunc)):
        return node.name.lower()
    kind: type = type(node)
    return _class_name(kind)


@cache
def _class_name(kind: Any) -> str:
    return kind.sql_name().lower() if issubclass(kind, exp.Func) else ""


def aggregate_name(node: exp.Expr) -> str:
    """Return what `node` aggregates with, or "" if it does not collapse rows."""
    if isinstance(node, exp.Anonymous):
        if not _AGGREGATES.fullmatch(node.name.lower()):
            return ""
    elif not isinstance(node, (exp.AggFunc, exp.List)) or not isinstance(node, exp.Func):
        return ""
    elif isinstance(node, (exp.Max, exp.Min)) and node.expressions:
        return ""  # SQLite's MAX(a, b) works within a row.
    call: exp.Expr = node
    while isinstance(call.parent, (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)):
        call = call.parent
    if isinstance(call.parent, exp.Window) and call.arg_key == "this":
        return ""
    return function_name(node) + " distinct" * isinstance(node.args.get("this"), exp.Distinct)


def _key_read(node: exp.Expr) -> str | None:
    """Return the constant path that `node` takes from its first argument."""
    if not isinstance(node, _KEY_READS):
        return None
    key = node.args.get("expression")
    if isinstance(node, (exp.Dot, exp.StructExtract)):
        return f"{key.name.lower()}." if isinstance(key, (exp.Identifier, exp.Literal)) else None
    if isinstance(node, exp.Bracket) and len(node.expressions) == 1:
        key = node.expressions[0]
    elif not isinstance(node, (*_JSON_READS, exp.GetExtract)) or node.expressions:
        return None
    if isinstance(key, exp.JSONPath):
        steps = key.expressions
        if all(
            isinstance(s, (exp.JSONPathRoot, exp.JSONPathKey, exp.JSONPathSubscript)) for s in steps
        ):
            keys = [step.this for step in steps if isinstance(step, exp.JSONPathKey)]
            if all(isinstance(key, str) for key in keys):
                return "".join(f"{key.lower()}." for key in keys)
    elif isinstance(key, exp.Literal) and key.is_string:
        is_list = isinstance(node, (exp.JSONBExtract, exp.JSONBExtractScalar))
        keys = key.name.strip("{}").split(",") if is_list else [key.name]
        return "".join(f"{key.strip().lower()}." for key in keys if not key.strip().isdigit())
    return None


def _has_varying_key(node: exp.Expr) -> bool:
    if not isinstance(node, _KEY_READS) or isinstance(node, exp.Dot):
        return False
    keys = (part for part in node.iter_expressions() if part.arg_key != "this")
    return any(key.find(exp.Column) for key in keys)


def _pairs(node: exp.Expr) -> list[tuple[str, exp.Expr]]:
    """Return the entries of a map or JSON object that is built from constant keys."""
    if isinstance(node, exp.Anonymous) and _BUILDS_OBJECT.fullmatch(node.name.lower()):
        keys, values = node.expressions[::2], node.expressions[1::2]
    elif isinstance(node, _MAPS) and all(isinstance(a, exp.Array) for a in node.iter_expressions()):
        keys, values = (children(node.args.get(key) or exp.Null()) for key in ("keys", "values"))
    else:
        return []
    if len(keys) != len(values) or not all(key.is_string for key in keys):
        return []
    return [(key.name.lower(), value) for key, value in zip(keys, values, strict=True)]


def _hands_on(node: exp.Expr) -> tuple[str, ...]:
    if isinstance(node, exp.Anonymous) and node.name in (BRANCHES, ELEMENT):
        return ("expressions",)
    if isinstance(node, exp.Cast) and (node.to.this in _JSON_TYPES or cast_names(node.this)):
        return ("this",)
    return _HANDS_ON.get(type(node), ())


@cache
def _plain_name(kind: Any) -> str | None:
    """Return the function of a node that uses all its arguments alike; "" for an operator."""
    special = (exp.Anonymous, exp.AggFunc, exp.List, exp.Struct, exp.JSONObject, exp.Cast)
    if kind in _HANDS_ON or issubclass(kind, (*special, *_KEY_READS, *_MAPS)):
        return None
    call: type = kind
    return "" if issubclass(kind, _NOT_CALLS) else _class_name(call)


def argument_usages(node: exp.Expr, usage: Usage) -> list[tuple[exp.Expr, Usage]]:
    """Return the arguments of `node`, each with how it is used when `node` is used as `usage`."""
    functions, aggregate, guessed = usage.functions, usage.aggregate, usage.guessed
    kind: type = type(node)
    if (name := _plain_name(kind)) is not None:
        functions = (*functions, name) if name and name not in functions else functions
        alike = Usage("", usage.writes, False, functions, aggregate, guessed)
        return list(zip(node.iter_expressions(), repeat(alike)))
    if isinstance(node, exp.Func) and not isinstance(node, _NOT_CALLS):
        name = function_name(node)
        if name not in functions and name not in (BRANCHES, ELEMENT):
            functions = (*functions, name)
        aggregate = aggregate_name(node) or aggregate
        guessed = guessed or name.startswith(UNKNOWN_MACRO)
    other = Usage("", usage.writes, False, functions, aggregate, guessed)
    arguments = list(node.iter_expressions())
    if isinstance(node, (exp.Struct, exp.JSONObject)) and usage.keeps_fields and not usage.reads:
        entries, names = [], field_names(node)
        for entry in arguments:
            name = names[entry.index or 0] if entry.arg_key == "expressions" else ""
            filled = Usage("", f"{usage.writes}{name}.", True, functions, aggregate, guessed)
            is_pair = isinstance(entry, (exp.PropertyEQ, exp.JSONKeyValue))
            entries.append(
                (entry.expression if name and is_pair else entry, filled if name else other)
            )
        return entries
    if usage.keeps_fields and not usage.reads and (pairs := _pairs(node)):
        return [
            (value, Usage("", f"{usage.writes}{name}.", True, functions, aggregate, guessed))
            for name, value in pairs
        ]
    key = _key_read(node)
    whole = _hands_on(node) if key is None else ("this",)
    keyed = key is None and _has_varying_key(node)
    if not whole:
        chosen = replace(other, keyed=True) if keyed else other
        return [(part, chosen if part.arg_key == "this" else other) for part in arguments]
    reads = (key or "") + usage.reads
    kept = Usage(reads, usage.writes, usage.keeps_fields, functions, aggregate, guessed, keyed)
    return [(argument, kept if argument.arg_key in whole else other) for argument in arguments]
