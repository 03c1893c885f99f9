"""Column expressions and windows, as SQL."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, replace
from typing import Any

from ...python.text import has_hole, hole, require_size
from ...python.values import PASS, Call, Model, Native, Unknown, flattened

# Which frame or alias a column belongs to is settled where the column is used.
OWNER = re.compile("\ue004([^\ue005]*)\ue005")
# Marks an expression that may read any column.
LOST = "\ue006"

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Mod: "%",
    ast.BitAnd: "AND",
    ast.BitOr: "OR",
    ast.Eq: "=",
    ast.NotEq: "<>",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_TEMPLATES = {
    "isNull": "({} IS NULL)",
    "isNotNull": "({} IS NOT NULL)",
    "between": "({} BETWEEN {} AND {})",
    "like": "({} LIKE {})",
    "ilike": "({} ILIKE {})",
    "rlike": "({} RLIKE {})",
    "eqNullSafe": "({} <=> {})",
    "getItem": "{}[{}]",
    "substr": "SUBSTRING({}, {}, {})",
    **{name: name.upper() + "({}, {})" for name in ("contains", "startswith", "endswith")},
}
_ORDERS = re.compile(r"(asc|desc)(?:_nulls_(first|last))?")
# A string is a column's name, but after the first argument of these functions.
_CONSTANTS_FOLLOW = re.compile(
    r"array_(?:append|contains|insert|join|position|prepend|remove)|assert_true|collate|date_format"
    r"|(?:de|en)code|element_at|(?:from|to)_(?:csv|json|xml|unixtime|utc_timestamp)|get_json_object"
    r"|instr|json_tuple|lag|lead|(?:listagg|string_agg)(?:_distinct)?|[lr]pad|map_contains_key"
    r"|next_day|regexp_(?:extract|replace)|(?:session_)?window|split|substring(?:_index)?"
    r"|(?:try_)?to_date|(?:to|unix)_timestamp|translate|trunc|(?:try_)?variant_\w+"
    r"|b?round|sha2|format_number|percentile(?:_approx)?|approx_\w+|first|last|nth_value"
)
# And as the first argument of these.
_CONSTANT_FIRST = re.compile(
    r"call_(?:function|udf)|concat_ws|date_trunc|format_string|locate|raise_error"
    r"|timestamp_(?:add|diff)|schema_of_\w+"
)
_RENAMED = {"mean": "avg", "create_map": "map", "countDistinct": "count_distinct"}
_RENAMED |= {"sumDistinct": "sum_distinct"}
_TYPES = {"Integer": "INT", "Long": "BIGINT", "Short": "SMALLINT", "Byte": "TINYINT"}


@dataclass(eq=False, repr=False)
class Column(Model):
    sql: str
    name: str = ""
    # ASC or DESC, where it sorts.
    order: str = ""
    # It is a CASE that `when` and `otherwise` may add to.
    is_case: bool = False

    def __post_init__(self) -> None:
        require_size(len(self.sql))

    def operate(self, operator: type[ast.AST], other: Any, is_left: bool) -> Any:
        if operator in (ast.Invert, ast.USub):
            return Column(f"({'NOT ' if operator is ast.Invert else '-'}{self.sql})")
        left, right = [self.sql, value(other)][:: 1 if is_left else -1]
        if operator is ast.Pow:
            return Column(f"POWER({left}, {right})")
        return (
            Column(f"({left} {_OPERATORS[operator]} {right})") if operator in _OPERATORS else PASS
        )

    def item(self, key: Any) -> Any:
        return Column(f"{self.sql}[{value(key)}]")

    def attribute(self, name: str) -> Any:
        is_method = name in _TEMPLATES or _ORDERS.fullmatch(name)
        if is_method or name in (
            "alias",
            "name",
            "cast",
            "astype",
            "try_cast",
            "isin",
            "when",
            "otherwise",
            "over",
            "getField",
        ):
            return Native(lambda call: self._method(name, call))
        return Column(f"{self.sql}.{quoted(name)}")

    def called(self, call: Call) -> Any:
        return Column(LOST)

    def _method(self, name: str, call: Call) -> Column:
        first = call.get(0, "value", "dataType", "window")
        if name in _TEMPLATES:
            return Column(_TEMPLATES[name].format(self.sql, *map(value, call.args)))
        if order := _ORDERS.fullmatch(name):
            return replace(self, order=f" {order[1]}" + (f" NULLS {order[2]}" if order[2] else ""))
        match name:
            case "alias" | "name":
                return Column(self.sql if len(call.args) == 1 else LOST, str(first))
            case "isin":
                return Column(
                    f"({self.sql} IN ({', '.join(map(value, flattened(call.args))) or 'NULL'}))"
                )
            case "when" if self.is_case:
                return Column(
                    f"{self.sql[:-3]}WHEN {value(first)} THEN {value(call.get(1))} END",
                    is_case=True,
                )
            case "otherwise" if self.is_case:
                return Column(f"{self.sql[:-3]}ELSE {value(first)} END")
            case "over":
                return Column(
                    f"{self.sql} OVER ({first.sql if isinstance(first, Window) else LOST})"
                )
            case "getField":
                return Column(f"{self.sql}.{quoted(first)}")
            case "cast" | "astype" | "try_cast":
                return Column(f"CAST({self.sql} AS {_type(first)})")
        return Column(LOST)

    @property
    def projected(self) -> str:
        return f"{self.sql} AS {quoted(self.name)}" if self.name else self.sql


class AllColumns(Unknown):
    """`df.columns`, whose names only the binder can know."""

    def __init__(self, owner: str) -> None:
        super().__init__("columns", "?.columns")
        self.owner = owner


@dataclass(eq=False, repr=False)
class Window(Model):
    partition: str = ""
    order: str = ""
    frame: str = ""

    @property
    def sql(self) -> str:
        return " ".join(filter(None, (self.partition, self.order, self.frame)))

    def attribute(self, name: str) -> Any:
        if name == "partitionBy":
            return Native(
                lambda c: replace(self, partition=f"PARTITION BY {listed(c.args)}" * bool(c.args))
            )
        if name == "orderBy":
            return Native(lambda call: replace(self, order=f"ORDER BY {ordering(call.args)}"))
        if name in ("rowsBetween", "rangeBetween"):
            return Native(lambda call: replace(self, frame=_frame(name[:-7], *call.args)))
        return PASS


def _frame(unit: str, start: Any, end: Any) -> str:
    return f"{unit} BETWEEN {_bound(start, 'PRECEDING')} AND {_bound(end, 'FOLLOWING')}"


def _bound(offset: Any, side: str) -> str:
    if isinstance(offset, int) and abs(offset) < 2**31:
        return (
            f"{abs(offset)} {'PRECEDING' if offset < 0 else 'FOLLOWING'}"
            if offset
            else "CURRENT ROW"
        )
    return "CURRENT ROW" if getattr(offset, "last", "") == "currentRow" else f"UNBOUNDED {side}"


def _type(written: Any) -> str:
    if isinstance(written, Unknown) and written.call and written.last.endswith("Type"):
        name = written.last.removesuffix("Type")
        sizes = [str(size) for size in written.call.args if isinstance(size, int)]
        if name not in ("Array", "Map", "Struct"):
            return _TYPES.get(name, name.upper()) + (f"({', '.join(sizes)})" if sizes else "")
    return written if isinstance(written, str) and not has_hole(written) else "VARIANT"


def quoted(name: Any) -> str:
    return "`" + str(name).strip("`").replace("`", "``") + "`"


def owned(owner: object) -> str:
    return f"\ue004{owner}\ue005"


def column(written: Any) -> Column:
    """Return the column that a name, or a column, means."""
    if isinstance(written, Column):
        return Column(written.sql, written.name, written.order)
    if isinstance(written, AllColumns):
        return Column(f"{owned(written.owner)}*")
    if not isinstance(written, str) or has_hole(written):
        return Column(LOST)
    *owners, name = [
        p if p == "*" else quoted(p) for p in re.findall(r"`[^`]*`|[^.`]+", written)
    ] or [LOST]
    start = owned(owners.pop(0).strip("`")) if owners else ""
    return Column(start + ".".join([*owners, name]))


def value(given: Any) -> str:
    """Return the SQL for an operand, where a string is a constant."""
    if isinstance(given, Column):
        return given.sql
    if given is None or isinstance(given, int | float):
        return "NULL" if given is None else str(given).upper()
    if isinstance(given, str):
        return "'" + given.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
    if isinstance(given, list | tuple):
        return f"ARRAY({', '.join(map(value, flattened(given)))})"
    is_spark = (
        isinstance(given, Unknown)
        and given.call
        and any(isinstance(a, Column) for a in given.call.args)
    )
    return LOST if is_spark or isinstance(given, Model) else f"'{hole(getattr(given, 'name', ''))}'"


def listed(columns: Any) -> str:
    return ", ".join(column(item).sql for item in flattened(columns))


def ordering(columns: Any) -> str:
    return ", ".join(c.sql + c.order for c in map(column, flattened(columns)))


def function(name: str, call: Call) -> Any:
    """A function of `pyspark.sql.functions`."""
    name, args = _RENAMED.get(name, name), list(call.args) or list(call.kwargs.values())[:1]
    first = args[0] if args else None
    match name:
        case "col" | "column":
            return column(first)
        case "lit":
            return Column(value(first))
        case "expr":
            return Column(str(first) if isinstance(first, str) else LOST)
        case "broadcast":
            return first
        case "when":
            return Column(
                f"CASE WHEN {value(first)} THEN {value(call.get(1, 'value'))} END", is_case=True
            )
        case "udf" | "pandas_udf":
            return _user_function(first)
    if _ORDERS.fullmatch(name):
        return column(first).attribute(name).called(call)
    args += [v for v in call.kwargs.values() if v is not first]
    has_constants = _CONSTANTS_FOLLOW.fullmatch(name)
    args = args if has_constants else flattened(args)

    def operand(at: int, given: Any) -> str:
        is_name = not (has_constants if at else _CONSTANT_FIRST.fullmatch(name))
        return column(given).sql if is_name and isinstance(given, str | Unknown) else value(given)

    operands = ", ".join(operand(at, given) for at, given in enumerate(args))
    if name.endswith("_distinct") and name.startswith(("count", "sum")):
        return Column(f"{name.removesuffix('_distinct')}(DISTINCT {operands})")
    return Column(f"{name}({operands})")


def _user_function(function: Any) -> Any:
    if not hasattr(function, "node"):  # `@udf("string")` has yet to be given its function.
        return Native(
            lambda call: (
                _user_function(call.args[0])
                if hasattr(call.args[0], "node")
                else Column(f"udf({listed(call.args)})")
            )
        )
    name = function.name if function.name.isidentifier() else "udf"
    return Native(lambda call: Column(f"{name}({listed(call.args)})"))
