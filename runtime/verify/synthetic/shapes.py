"""A type for every column: the stated one, or else one that suits all that queries do with it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..structure import Expression, Statement
from ..templates import is_element, json_path, operand, parsed

SQL_TYPES = {
    "integer": "INTEGER",
    "number": "DOUBLE",
    "text": "VARCHAR",
    "timestamp": "TIMESTAMP",
    "date": "DATE",
    "boolean": "BOOLEAN",
    "time": "TIME",
    "json": "JSON",
}
MAX_DEPTH = 5
_STATED, _SURE, _LIKELY, _HINT = 50, 8, 3, 1
_BY_NAME = {
    "boolean": r"(is|has|was|are|can)_.*|.*_(deleted|enabled)",
    "timestamp": r"(.*_)?(at|ts|timestamp|datetime|synced|created|updated)(_utc)?|.*time",
    "date": r"(.*_)?(date|dt|dob)|date_.*",
    "number": r"(.*_)?(amount|price|cost|total|rate|revenue|pct|percent)",
    "integer": r"(.*_)?(id|key|sk|count|num|number|qty|quantity|year|sequence|seconds|sec)",
}
# By the name of sqlglot's class: what its first argument is, and what it gives.
_FUNCTIONS = {
    r"(Date|Datetime|Timestamp|TsOrDs)Diff|MonthsBetween": ("timestamp", "integer"),
    r"Extract|Year\w*|Quarter|Month|Week\w*|Day|DayOf\w+|Hour|Minute|Second|TimeToUnix"
    r"|Unix(Date|Seconds|Millis|Micros)": ("timestamp", "integer"),
    r"TimeToStr|Dayname|Monthname": ("timestamp", "text"),
    r"Date|TsOrDsToDate|LastDay": ("timestamp", "date"),
    r"(Date|Datetime|Timestamp|TsOrDs)(Add|Sub|Trunc)?|AtTimeZone|FromTimeZone|AddMonths"
    r"|TsOrDsTo(Timestamp|Datetime)": ("timestamp", "timestamp"),
    r"UnixToTime": ("integer", "timestamp"),
    r"StrTo(Time|Date)|ParseDatetime": ("text", "timestamp"),
    r"Sum|Avg|Round|Abs|Ceil|Floor|Ln|Log|Exp|Sqrt|Neg|Sign|Median|Stddev\w*|Variance\w*"
    r"|Percentile\w+": ("number", "number"),
    r"ApproxQuantiles?": ("number", ""),
    r"Lower|Upper|Trim|Substring\w*|Left|Right|Replace|Initcap|Pad|SplitPart|Regexp(Extract|Replace)"
    r"|MD5\w*|SHA\w*|Translate|Reverse": ("text", "text"),
    r"Length|StrPosition": ("text", "integer"),
    r"I?Like|RegexpI?Like|RegexpFullMatch|SimilarTo|StartsWith|EndsWith|Contains": (
        "text",
        "boolean",
    ),
    r"Split|RegexpSplit|StringToArray|ParseJSON": ("text", ""),
    r"Not|LogicalOr|LogicalAnd": ("boolean", "boolean"),
    r"CountIf": ("boolean", "integer"),
    r"Count|RowNumber|Rank|DenseRank|Ntile": ("", "integer"),
    r"Concat\w*|DPipe|GroupConcat|ToChar|LowerHex|Hex": ("", "text"),
    r"Current(Timestamp|Datetime)": ("", "timestamp"),
    r"CurrentDate|DateFromParts": ("", "date"),
}
_ON_LISTS = (exp.ArraySize, exp.ArrayToString, exp.ArrayContains, exp.Explode, exp.ArrayConcat)
_TRANSPARENT = (
    *(exp.Paren, exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.Ordered, exp.Order),
    *(exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue),
    *(exp.Lag, exp.Lead, exp.NthValue, exp.ArgMax, exp.ArgMin, exp.Subquery, exp.Any, exp.Limit),
)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ)


@dataclass(frozen=True)
class Shape:
    """`kind` is list, struct, or a key of SQL_TYPES."""

    kind: str
    # For text, the kind of value that it spells.
    spells: str = "text"
    # A list's one part is called "".
    parts: tuple[tuple[str, Shape], ...] = ()
    stated: str = ""

    @property
    def sql(self) -> str:
        if self.kind == "list":
            return f"{self.parts[0][1].sql}[]"
        if self.kind == "struct":
            fields = (f"{exp.to_identifier(n, True).sql()} {part.sql}" for n, part in self.parts)
            return f"STRUCT({', '.join(fields)})"
        return self.stated or SQL_TYPES[self.kind]


@dataclass(eq=False)
class _Slot:
    """What is known of values that must have one type."""

    votes: dict[str, int] = field(default_factory=dict)
    parts: dict[str, _Slot] = field(default_factory=dict)
    merged: _Slot | None = None

    @property
    def root(self) -> _Slot:
        root = self
        while root.merged:
            root = root.merged
        if root is not self:
            self.merged = root
        return root

    def vote(self, kind: str, weight: int) -> _Slot:
        if kind:
            votes = self.root.votes
            votes[kind] = max(votes.get(kind, 0), weight) + 1 * (kind in votes and weight >= _SURE)
        return self

    def part(self, name: str) -> _Slot:
        return self.root.parts.setdefault(name, _Slot().vote(_named(name), _HINT + 1))


def _same(slots: Iterable[_Slot]) -> _Slot:
    first, *others = [*slots] or [_Slot()]
    for other in others:
        kept, gone = first.root, other.root
        if kept is not gone:
            gone.merged = kept
            for kind, weight in gone.votes.items():
                kept.votes[kind] = max(kept.votes.get(kind, 0), weight)
            for name, part in gone.parts.items():
                _same([kept.root.parts.setdefault(name, part), part])
    return first


@cache
def _named(name: str) -> str:
    return next((kind for kind, form in _BY_NAME.items() if re.fullmatch(form, name)), "")


@cache
def _signature(function: str) -> tuple[str, str]:
    return next((v for form, v in _FUNCTIONS.items() if re.fullmatch(form, function)), ("", ""))


class Shapes:
    """Works on the whole project at once, so that each model learns from its neighbours."""

    def __init__(
        self, statements: Iterable[Statement], columns: Mapping[str, Mapping[str, str]]
    ) -> None:
        self._stated: dict[str, Shape | None] = {}
        self._columns: dict[str, _Slot] = defaultdict(_Slot)
        self._values: dict[Expression, _Slot] = {}
        statements = list(statements)
        dialects = {r: s.scope.dialect for s in statements for r in (*s.reads, s.relation)}
        for relation, dialect in dialects.items():
            for name, written in columns.get(relation, {}).items():
                shape = self._stated[f"{relation}.{name}"] = stated_shape(written, dialect)
                slot = self._columns[f"{relation}.{name}"].vote(_named(name), _HINT + 1)
                if shape:
                    _declare(slot, shape)
        for statement in statements:
            for expression in statement.expressions:
                self._value(expression)
            for column, expression in statement.assigns:
                _same([self._columns[column], self._value(expression)])

    def of(self, column: str) -> Shape:
        inferred = _shape(self._columns[column], MAX_DEPTH)
        stated = self._stated.get(column)
        return _completed(stated, inferred) if stated else inferred

    def group(self, column: str) -> object:
        """Return what columns that must have one type have in common."""
        return self._columns[column].root

    def is_stated(self, column: str) -> bool:
        return bool(self._stated.get(column))

    def _value(self, expression: Expression) -> _Slot:
        if expression not in self._values:
            slot = self._values[expression] = _Slot()
            if expression.template:
                found = self._infer(parsed(expression), expression)
            else:
                found = _same(self._operand(expression, n) for n in list(expression.operands))
            _same([slot, found])
            if re.search(r"WHERE|HAVING|QUALIFY|JOIN ON", expression.keyword):
                slot.vote("boolean", _SURE)
        return self._values[expression]

    def _operand(self, expression: Expression, number: int) -> _Slot:
        return _same(
            self._value(read.projection) if read.projection else self._columns[read.column]
            for read in expression.operands.get(number, ())
            if read.projection or read.column
        )

    def _infer(self, node: exp.Expr, owner: Expression) -> _Slot:
        if number := operand(node):
            return self._operand(owner, number)
        slots = {id(child): self._infer(child, owner) for child in node.iter_expressions()}

        def of(*keys: str, parent: exp.Expr = node) -> list[_Slot]:
            values = [parent.args.get(key) for key in keys]
            nodes = [n for v in values for n in (v if isinstance(v, list) else [v])]
            return [slots[id(child)] for child in nodes if id(child) in slots]

        this = _same(of("this"))
        if isinstance(node, exp.Literal):
            return _literal(node)
        if isinstance(node, _TRANSPARENT):
            return this
        if isinstance(node, exp.Cast):
            return _cast(this, stated_shape(node.to.sql(), ""))
        if isinstance(node, (*_COMPARISONS, exp.In, exp.Between)):
            _same(of("this", "expression", "expressions", "query", "low", "high"))
            for listed in of("unnest"):
                _same([this, listed])
            return _Slot().vote("boolean", _SURE)
        if isinstance(node, exp.Connector):
            return _same(of("this", "expression")).vote("boolean", _SURE)
        if isinstance(node, exp.Is | exp.Boolean):
            this.vote("boolean" * isinstance(node.args.get("expression"), exp.Boolean), _SURE)
            return _Slot().vote("boolean", _SURE)
        if isinstance(node, exp.If):
            if isinstance(node.parent, exp.Case) and node.parent.this and node.arg_key == "ifs":
                _same([this, self._infer(node.parent.this, owner)])
            else:
                this.vote("boolean", _SURE)
            return _same(of("true", "false"))
        if isinstance(node, exp.Case):
            return _same(of("ifs", "default"))
        if isinstance(node, exp.Coalesce | exp.Greatest | exp.Least | exp.Nullif):
            return _same(of("this", "expression", "expressions"))
        if isinstance(node, exp.Select | exp.Distinct) and len(node.expressions) == 1:
            return _same(of("expressions"))
        if isinstance(node, exp.Add | exp.Sub):
            if isinstance(node.expression.unnest(), exp.Interval | exp.Mul) and node.find(
                exp.Interval
            ):
                return this.vote("timestamp", _SURE)
            for slot in of("this", "expression"):
                slot.vote("number", _HINT)
            return _Slot()
        if isinstance(node, exp.Mul | exp.Div | exp.Mod | exp.Pow | exp.SafeDivide | exp.IntDiv):
            for slot in of("this", "expression"):
                slot.vote("number", _SURE)
            return _Slot().vote("number", _SURE)
        if nested := _nested(node, this, of("expressions")):
            return nested
        takes, gives = _signature(type(node).__name__)
        this.vote(takes, _SURE)
        for slot in of("expression") if type(node).__name__.endswith("Diff") else ():
            slot.vote(takes, _SURE)
        return _Slot().vote(gives, _SURE)


def _nested(node: exp.Expr, this: _Slot, items: list[_Slot]) -> _Slot | None:
    if (path := json_path(node)) is not None:
        for step in path:
            this = this.vote("json", _SURE).part(step)
        is_scalar = isinstance(node, exp.JSONExtractScalar | exp.JSONBExtractScalar)
        return this if is_scalar else _Slot(parts=this.root.parts)
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return this.part(node.name.lower())
    if is_element(node) or isinstance(node, exp.Unnest):
        return _same(items[:1]).part("")
    if isinstance(node, exp.Bracket):
        key = node.expressions[0] if node.expressions else exp.Null()
        return this.vote("json", _SURE).part(key.name) if key.is_string else this.part("")
    if isinstance(node, _ON_LISTS):
        this.part("")
    if isinstance(node, exp.ArrayAgg):
        return _Slot(parts={"": this})
    if isinstance(node, exp.Array):
        return _Slot(parts={"": _same(items)})
    return None


def _literal(node: exp.Literal) -> _Slot:
    if not node.is_string:
        return _Slot().vote("integer" if node.is_int else "number", _LIKELY)
    for kind, form in (("date", r"\d{4}-\d\d-\d\d"), ("timestamp", r"\d{4}-\d\d-\d\d[ T].*")):
        if re.fullmatch(form, node.name):
            return _Slot().vote(kind, _LIKELY)
    return _Slot().vote("text", _LIKELY if node.name.isdigit() else _SURE)


def _cast(value: _Slot, to: Shape | None) -> _Slot:
    if to is None:
        return _Slot()
    value.vote(to.kind if to.kind not in ("text", "list", "struct") else "", _LIKELY)
    return _declare(_Slot(), to, _SURE + 2)


def _declare(slot: _Slot, shape: Shape, weight: int = _STATED) -> _Slot:
    for name, part in shape.parts:
        _declare(slot.part(name), part, weight)
    return slot.vote(shape.kind if shape.kind in SQL_TYPES else "", weight)


def _shape(slot: _Slot, depth: int) -> Shape:
    votes, held = slot.root.votes, slot.root.parts if depth else {}
    parts = tuple((name, _shape(part, depth - 1)) for name, part in sorted(held.items()))
    if parts and "json" not in votes:
        return Shape("list", parts=parts[:1]) if "" in held else Shape("struct", parts=parts)
    kind, *others = sorted(votes, key=lambda name: (-votes[name], name)) or ["text"]
    # What a date function takes may be a date, and what a sum takes may be a whole number.
    narrower = {"timestamp": "date", "number": "integer"}.get(kind, "")
    if votes.get(narrower, 0) > (0 if narrower == "date" else _LIKELY):
        kind = narrower if votes[kind] < _STATED else kind
    spelled = [other for other in others if votes[other] >= _LIKELY and other != "text"]
    if kind == "text":
        return Shape(kind, "json" if parts else [*spelled, kind][0], parts)
    return Shape(kind, kind, parts if kind == "json" else ())


def _completed(stated: Shape, inferred: Shape) -> Shape:
    """Add what a stated type leaves open: what its text spells, and the keys of its JSON."""
    if stated.kind in ("text", "json"):
        spells = "json" if inferred.parts else inferred.spells
        return replace(stated, spells=spells, parts=inferred.parts)
    return stated


@cache
def stated_shape(written: str, dialect: str) -> Shape | None:
    for grammar in (dialect, "postgres", "bigquery") if written else ():
        try:
            return _of_type(exp.DataType.build(written, dialect=grammar))
        except (SqlglotError, ValueError):
            continue
    return None


def _of_type(kind: exp.Expr | None) -> Shape | None:
    if not isinstance(kind, exp.DataType):
        return None
    if kind.is_type("array") and kind.expressions:
        element = _of_type(kind.expressions[0])
        return element and Shape("list", parts=(("", element),))
    if kind.is_type("struct") and kind.expressions:
        fields = [(f.name.lower(), _of_type(f.args.get("kind"))) for f in kind.expressions]
        return Shape("struct", parts=tuple((n, part or Shape("text")) for n, part in fields))
    for name, members in (
        ("boolean", ["boolean", "bit"]),
        ("integer", exp.DataType.INTEGER_TYPES),
        ("number", exp.DataType.NUMERIC_TYPES),
        ("text", [*exp.DataType.TEXT_TYPES, "uuid", "enum"]),
        ("date", ["date"]),
        ("time", ["time", "timetz"]),
        ("timestamp", exp.DataType.TEMPORAL_TYPES),
        ("json", ["json", "jsonb", "variant", "object", "super"]),
    ):
        if kind.is_type(*members):
            return Shape(name, name)
    return Shape("time", "time", stated="INTERVAL") if kind.is_type("interval") else None
