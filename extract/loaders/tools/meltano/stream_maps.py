"""The stream maps of the Singer SDK, whose expressions are Python's."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ....dbt.documents import as_dict
from ...config.values import text, texts
from ...syncs import Record, literal

_NULLS = (None, "__NULL__")
_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Mod: "%",
    ast.FloorDiv: "//",
    ast.Eq: "=",
    ast.NotEq: "<>",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "IS",
    ast.IsNot: "IS NOT",
    ast.And: "AND",
    ast.Or: "OR",
}
_FUNCTIONS = {
    "str": "CAST({} AS TEXT)",
    "int": "CAST({} AS BIGINT)",
    "float": "CAST({} AS DOUBLE)",
    "len": "LENGTH({})",
    "strip": "TRIM({})",
    **{name: f"{name.upper()}({{}})" for name in ("md5", "sha256", "lower", "upper", "abs")},
}
_WHOLE = ("record", "_")
# Names that an expression has besides the fields. `config` may hold a salt, so it is not read.
_PROVIDED = (
    "config",
    "fake",
    "Faker",
    "datetime",
    "json",
    "__stream_name__",
    "__original_stream_name__",
)


class Flow(NamedTuple):
    """A stream under its present name."""

    name: str
    record: Record
    doubts: tuple[str, ...] = ()


def names_before(maps: Any, name: str) -> list[str]:
    """Return the streams that `maps` may turn into `name`."""
    found = []
    for key, entry in as_dict(maps).items():
        if text(as_dict(entry).get("__alias__")).lower() == name.lower():
            found.append(str(key))
        elif "__source__" in as_dict(entry) and str(key).lower() == name.lower():
            found.append(text(entry["__source__"]))
    return found


def listed_streams(maps: Any) -> Iterator[str]:
    for key, entry in as_dict(maps).items():
        if isinstance(entry, dict) and "*" not in (
            name := text(entry.get("__source__")) or str(key)
        ):
            yield name


def mapped(maps: Any, flow: Flow) -> Iterator[Flow]:
    maps = as_dict(maps)
    primary: Any = None if "__else__" in maps else {}
    for key, entry in maps.items():
        source = text(as_dict(entry).get("__source__"))
        if fnmatchcase(flow.name.lower(), (source or str(key)).lower()):
            if source:
                yield _through(entry, flow._replace(name=str(key)))
            else:
                primary = entry
    if isinstance(primary, dict):
        alias = text(primary.get("__alias__"))
        if "__stream_name__" in alias:
            flow = flow._replace(doubts=(*flow.doubts, "its `__alias__` is an expression"))
        elif alias:
            flow = flow._replace(name=alias.strip("'\""))
        yield _through(primary, flow)


def _through(entry: dict[Any, Any], flow: Flow) -> Flow:
    before, doubts = flow.record, list(flow.doubts)
    after = replace(before, fields=dict(before.fields), filters=list(before.filters))
    if "__else__" in entry:
        after.keep_only(texts(entry.get("__key_properties__")))
    for key, written in entry.items():
        name = str(key)
        if name.startswith("__") and name != "__filter__":
            continue
        if written in _NULLS:
            after.set(name, None)
        elif (sql := _Translator(before, name).of(str(written))) is None:
            doubts.append(f"the expression of {name} in its stream map could not be parsed")
        elif name == "__filter__":
            after.filters.append(sql)
        else:
            after.set(name, sql)
    return Flow(flow.name, after, tuple(doubts))


class _Translator:
    def __init__(self, record: Record, own: str) -> None:
        self._record, self._own = record, own
        self._is_hashing = False

    def of(self, written: str) -> str | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._sql(ast.parse(" ".join(written.split("\n")).strip(), mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None

    def _field(self, name: str) -> str:
        return self._record.get(name) or "NULL"

    def _sql(self, node: ast.expr) -> str:
        sql = self._sql
        match node:
            case ast.Constant(value=value):
                is_salt = self._is_hashing and isinstance(value, str) and len(value) > 1
                return literal("***" if is_salt else value)
            case ast.Name(id=name) if name not in (*_PROVIDED, *_WHOLE):
                return self._field(self._own if name == "self" else name)
            case ast.Subscript(ast.Name(id=name), ast.Constant(value=str(key))) if name in _WHOLE:
                return self._field(key)
            case ast.Subscript(ast.Name(id="config"), ast.Constant(value=str(key))):
                return f"CONFIG({literal(key)})"
            case ast.Subscript(owner, ast.Constant(value=str(key))):
                return f"({sql(owner)} ->> {literal(key)})"
            case ast.Subscript(owner, ast.Slice(None, ast.Constant(value=int(size)), None)):
                return f"LEFT({sql(owner)}, {size})"
            case ast.Call(
                ast.Attribute(ast.Name(id=name), "get"), [ast.Constant(value=str(key)), *rest]
            ) if name in _WHOLE:
                given = ", ".join([self._field(key), *map(sql, rest)])
                return f"COALESCE({given})" if rest else given
            case ast.Call(ast.Name(id=name), [argument], []) if name in _FUNCTIONS:
                was, self._is_hashing = (
                    self._is_hashing,
                    self._is_hashing or name in ("md5", "sha256"),
                )
                inner, self._is_hashing = sql(argument), was
                return _FUNCTIONS[name].format(inner)
            case ast.Call(ast.Attribute(owner, "lower" | "upper" | "strip" as name), [], []):
                return _FUNCTIONS[name].format(sql(owner))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                is_text = isinstance(operator, ast.Add) and (self._is_hashing or _has_text(node))
                return (
                    f"({sql(left)} {'||' if is_text else _OPERATORS[type(operator)]} {sql(right)})"
                )
            case ast.BoolOp(operator, values) if all(map(_is_test, values)):
                return "({})".format(f" {_OPERATORS[type(operator)]} ".join(map(sql, values)))
            case ast.UnaryOp(ast.Not() | ast.USub() as operator, operand):
                return f"({'NOT ' if isinstance(operator, ast.Not) else '-'}{sql(operand)})"
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
                is_list = isinstance(right, ast.List | ast.Tuple | ast.Set)
                items = ", ".join(map(sql, getattr(right, "elts", ())))
                test = (
                    f"{sql(left)} IN ({items})"
                    if is_list
                    else f"CONTAINS({sql(right)}, {sql(left)})"
                )
                return f"({'NOT ' * isinstance(operator, ast.NotIn)}{test})"
            case ast.Compare(left, [operator], [right]):
                return f"({sql(left)} {_OPERATORS[type(operator)]} {sql(right)})"
            case ast.IfExp(test, body, other):
                return f"CASE WHEN {sql(test)} THEN {sql(body)} ELSE {sql(other)} END"
            case ast.JoinedStr(values):
                return f"CONCAT({', '.join(map(sql, values)) or literal('')})"
            case ast.FormattedValue(value, _, None):
                return sql(value)
        return self._opaque(node)

    def _opaque(self, node: ast.expr) -> str:
        """What SQL has no word for is still known to come from the fields that it names."""
        name, children = "expression", list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", name)
            owner = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            children = [*owner, *node.args, *(keyword.value for keyword in node.keywords)]
        inner = [
            self._sql(c)
            for c in children
            if isinstance(c, ast.expr) and not isinstance(c, ast.Constant)
        ]
        arguments = ", ".join(sql for sql in inner if sql != "PYTHON_EXPRESSION()")
        return f"PYTHON_{re.sub('[^A-Z0-9]', '_', name.upper())}({arguments})"


def _is_test(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Call)


def _has_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _has_text(node.left) or _has_text(node.right)
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
