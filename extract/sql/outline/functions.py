"""Table functions: UNNEST, FLATTEN, EXPLODE, JSON tables, files, and unknown ones."""

import re

from sqlglot import exp

from ..causes import OPAQUE_FUNCTION
from ..templates import BRANCHES, ELEMENT
from .context import Context, Unsupported, alias_columns, children, lower_names
from .expressions import ROW_MAKING_NAMES, constant, expression
from .model import Expr, Function, Item, Select, Source, Star, Table
from .usage import function_name

_FILE_READERS = re.compile(
    r"read_\w+|\w+_scan|parquet_\w+|s3|url|file|gcs|openrowset|cloud_files|external_query"
)
_FLATTEN = ("seq", "key", "path", "index", "value", "this")
# The columns of built-in functions that make rows from their arguments.
_KNOWN_COLUMNS = {
    "jsonb?_each(_text)?": ("key", "value"),
    "jsonb?_array_elements(_text)?": ("value",),
    "(strtok_)?split_to_table": ("seq", "index", "value"),
    "string_split": ("value", "ordinal"),
    "open_?json": ("key", "value", "type"),
    "numbers": ("number",),
    "generator": (),
}
_SERIES = re.compile(r"(exploding_)?generate_series|range|sequence")


def _element(array: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=ELEMENT, expressions=[array.copy()])


def _derived(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[argument.copy() for argument in arguments])


def _arguments(context: Context, arguments: list[exp.Expr]) -> Expr | None:
    if not any(argument.find(exp.Column, exp.Select) for argument in arguments):
        return None
    return expression(context, exp.Tuple(expressions=[argument.copy() for argument in arguments]))


def array_element(context: Context, node: exp.Expr) -> Source:
    """Return ClickHouse's `ARRAY JOIN a AS x`, or Redshift's `t.a AS x AT i`."""
    line = context.line(node)
    node = node.this if isinstance(node, exp.Pivot) else node
    index = node.expression.name.lower() if isinstance(node, exp.AtIndex) else ""
    node = node.this if index else node
    name, array = node.alias_or_name.lower(), node.unalias()
    if isinstance(array, exp.Table):
        array = exp.column(array.name, array.db or None)
    columns = [Item(expression(context, _element(array)), name)]
    if index:
        columns.append(Item(expression(context, _derived("ELEMENT_POSITION", array)), index))
    function = Function(columns, _arguments(context, [array]))
    return Source(function, line, role="unnest", lateral=True)


def generated_columns(context: Context, entry: exp.Expr) -> list[Item | Star]:
    """Return the columns of a select list's `posexplode(a)` or `stack(...) AS (x, y)`."""
    if isinstance(entry, exp.QueryTransform):
        names = lower_names(children(entry.args.get("schema") or exp.Null())) or ("key", "value")
        script = _derived("TRANSFORM_ROW", *entry.expressions)
        made = [Item(expression(context, script.copy()), name) for name in names]
        made[0].expr.multiplies = True
        return list(made)
    call = entry.this if isinstance(entry, exp.Aliases) else entry
    if not isinstance(call, (exp.Explode, exp.Stack)) or context.dialect in ("duckdb", "postgres"):
        return []
    names = lower_names(entry.aliases) if isinstance(entry, exp.Aliases) else ()
    columns = _exploded(context, call, names).columns
    for column in columns:
        column.expr.multiplies = True
    return list(columns)


def table_function(context: Context, node: exp.Expr, line: int) -> Source:
    alias = node.alias.lower()
    names = alias_columns(node)
    call = node if isinstance(node, exp.Unnest) else node.this
    if isinstance(call, exp.Anonymous) and call.name.lower() == "table" and call.expressions:
        call = call.expressions[0]
    if isinstance(call, exp.Window):
        # Snowflake's `TABLE(f(a) OVER (PARTITION BY b))`. What it partitions by is an input too.
        order = call.args.get("order")
        keys = [*children(call, "partition_by"), *(k.this for k in children(order or exp.Order()))]
        call = call.this
        for key in keys:
            (call.expression if isinstance(call, exp.Dot) else call).append("expressions", key)
    if isinstance(call, exp.Unnest) and call is not node:
        alias = alias or call.alias.lower()
        names = names or alias_columns(call)
    if isinstance(call, exp.SemanticView):
        return Source(_passed_table(context, call.this, line), line, alias, names)
    if isinstance(call, exp.Column):
        call = exp.Unnest(expressions=[call])
    function: Function
    if rows_from := children(node, "rows_from"):
        arguments = [table.this for table in rows_from]
        values = [expression(context, argument.copy()) for argument in arguments]
        function = Function(_named(values, names), _arguments(context, arguments))
    elif isinstance(call, exp.Unnest):
        function = _unnest(context, call, alias, names)
    elif isinstance(call, exp.Explode) and context.dialect == "snowflake":
        function = _flatten(context, call, names)
    elif isinstance(call, (exp.Explode, exp.Stack)):
        function = _exploded(context, call, names)
    elif isinstance(call, (exp.Func, exp.Dot)):
        named = call.expression if isinstance(call, exp.Dot) else call
        if table := _named_table(named):
            return Source(_passed_table(context, table, line), line, alias, names)
        if file := _file(named):
            context.tables[file] = None
            return Source(Table(file, stored=True), line, alias, names)
        function = _other(context, node, named, alias, names)
    else:
        raise Unsupported(f"{node.key.upper()} is used as a table")
    if node.args.get("ordinality"):
        position = constant("ELEMENT_POSITION()", line)
        if names[1:] and len(names) == len(function.columns):
            function.columns[-1].expr = position
        else:
            function.columns.append(Item(position, "ordinality"))
    return Source(function, line, alias, lateral=True)


def _named(
    values: list[Expr], names: tuple[str, ...], defaults: tuple[str, ...] = ()
) -> list[Item]:
    names = (*names, *defaults[len(names) :], *[""] * len(values))
    return [Item(value, name) for value, name in zip(values, names, strict=False)]


def _spelled_columns(array: exp.Expr, width: int) -> list[exp.Expr]:
    """Return the columns of `ARRAY[ROW(a, b), ROW(c, d)]`, which is an UNPIVOT by hand."""
    rows = array.expressions if isinstance(array, exp.Array) and width > 1 else []
    if not all(isinstance(row, exp.Struct | exp.Tuple) for row in rows):
        return []
    if {len(row.expressions) for row in rows} != {width} or array.find(exp.PropertyEQ, exp.Alias):
        return []
    return [_derived(BRANCHES, *(row.expressions[n] for row in rows)) for n in range(width)]


def _unnest(context: Context, call: exp.Unnest, alias: str, names: tuple[str, ...]) -> Function:
    arrays = call.expressions
    offset = call.args.get("offset")
    arguments = _arguments(context, arrays)
    spelled = _spelled_columns(arrays[0], len(names)) if len(arrays) == 1 else []
    is_positional = len(names) > len(arrays) and not spelled
    if is_positional:
        # A map gives two columns, and an array of rows one for each field.
        sides = arrays if len(arrays) == 1 else [exp.Tuple(expressions=[a.copy() for a in arrays])]
        values = [
            _derived("ELEMENT_PART", sides[0], exp.Literal.number(n + 1)) for n in range(len(names))
        ]
    else:
        values = spelled or [_element(array) for array in arrays]
    default = "unnest" if context.dialect == "duckdb" else alias
    columns = _named([expression(context, value) for value in values], names, (default,))
    function = Function(columns, arguments)
    if is_positional:
        function.positional, function.width = expression(context, _element(sides[0])), len(names)
    if len(arrays) == 1 and (context.dialect == "bigquery" or not names):
        function.row = expression(context, _element(arrays[0]))
        function.maybe_scalar = bool(names or alias)
        function.columns = [column for column in columns if column.name]
    if offset:
        name = offset.name.lower() if isinstance(offset, exp.Expr) else "ordinality"
        position = expression(context, _derived("ELEMENT_POSITION", *arrays))
        function.columns.append(Item(position, name))
    return function


def _flatten(context: Context, call: exp.Explode, names: tuple[str, ...]) -> Function:
    given = [call.this, *call.expressions]
    by_name = {a.name.lower(): a.expression for a in given if isinstance(a, exp.Kwarg)}
    array = by_name.get("input", call.this)
    if path := by_name.get("path"):
        array = _derived("GET_PATH", array, path)
    values = [
        _element(array) if name == "value" else _derived(f"ELEMENT_{name.upper()}", array)
        for name in _FLATTEN
    ]
    columns = _named([expression(context, value) for value in values], names, _FLATTEN)
    return Function(columns, _arguments(context, [array]))


def _exploded(context: Context, call: exp.Expr, names: tuple[str, ...]) -> Function:
    """Return Spark's and Hive's generators."""
    values: list[exp.Expr]
    if isinstance(call, exp.Stack):
        rows = int(call.this.name) if call.this.is_int else 1
        width = max(1, -(-len(call.expressions) // max(rows, 1)))
        values = [_derived(BRANCHES, *call.expressions[n::width]) for n in range(width)]
        defaults = tuple(f"col{n}" for n in range(width))
        return Function(_named([expression(context, v) for v in values], names, defaults))
    array = call.this
    numbered = isinstance(call, exp.Posexplode)
    if len(names) > 1 + numbered:
        values = [_derived("ELEMENT_KEY", array), _element(array)]
    else:
        values = [_element(array)]
    if numbered:
        values.insert(0, _derived("ELEMENT_POSITION", array))
    defaults = ("pos", "col") if numbered else ("col",)
    columns = _named([expression(context, value) for value in values], names, defaults)
    function = Function(columns, _arguments(context, [array]))
    if not names:
        function.row, function.maybe_scalar = expression(context, _element(array)), True
    return function


def _file(call: exp.Expr) -> str:
    """Return the file that a function such as `read_csv` reads."""
    if not isinstance(call, exp.Func) or not _FILE_READERS.fullmatch(function_name(call)):
        return ""
    path = next((text.name for text in call.find_all(exp.Literal, bfs=False) if text.is_string), "")
    # A URL or a connection string may hold a password.
    path = re.sub(r"//[^/]*@|\?.*", lambda found: "//" * (found[0][0] == "/"), path)
    return path.lower() if path and not re.search(r"\s\w+=|;|^\w+=", path) else function_name(call)


def _named_table(call: exp.Expr) -> exp.Expr | None:
    """Return the table of DuckDB's `query_table('t')`."""
    is_lookup = isinstance(call, exp.Anonymous) and call.name.lower() == "query_table"
    return call.expressions[0] if is_lookup and call.expressions[0].is_string else None


def _passed_table(context: Context, table: exp.Expr, line: int) -> Select:
    name = context.relation(table)
    context.tables[name] = None
    return Select(line, [Source(Table(name, stored=True), line)], [Star(line=line)])


def _other(
    context: Context, node: exp.Expr, call: exp.Func, alias: str, names: tuple[str, ...]
) -> Function:
    name = function_name(call)
    definitions = list(call.find_all(exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef))
    if definitions:
        document = next(iter(children(call, "passing")), call.this)
        declared = lower_names([column for column in definitions if column.name])
        values = [
            exp.Dot(this=_element(document), expression=exp.to_identifier(n)) for n in declared
        ]
        columns = _named([expression(context, value) for value in values], names, declared)
        return Function(columns, _arguments(context, [document]))
    given: list[exp.Expr] = [
        argument for argument in call.iter_expressions() if argument.arg_key != "schema"
    ]
    arguments = _arguments(context, given)
    known = next((c for key, c in _KNOWN_COLUMNS.items() if re.fullmatch(key, name)), None)
    if known is None and (_SERIES.fullmatch(name) or ROW_MAKING_NAMES.fullmatch(name)):
        known = (name.removeprefix("exploding_") if context.dialect == "duckdb" else alias or name,)
    if known is not None or isinstance(call, exp.Inline):
        count = max(len(names), len(known or ()))
        value = _derived("ELEMENT_PART", *given) if count > 1 else call
        columns = _named(
            [expression(context, value.copy()) for _ in range(count)], names, known or ()
        )
        row = None if names or known == () else expression(context, call.copy())
        function = Function(columns, arguments, row, maybe_scalar=bool(known))
        if isinstance(call, exp.Inline):
            element = expression(context, _element(call.this))
            function.row, function.positional = (None, element) if names else (element, None)
            function.width = len(names)
        return function
    columns = [Item(expression(context, _opaque(call, given)), column) for column in names]
    is_record = bool(re.fullmatch(r"jsonb?_(to|populate)_record|json_tuple|parse_url_tuple", name))
    function = Function(
        columns, arguments, None if names else expression(context, _opaque(call, given))
    )
    if isinstance(call, exp.Anonymous) and not is_record:
        written = node.this.this if isinstance(node.this, exp.Window) else node.this
        function.name = ".".join(context.parts(node if isinstance(node, exp.Table) else written))
        context.tables.setdefault(f"{function.name}()", None)
    elif not is_record:
        context.problem(context.last_line, OPAQUE_FUNCTION, f"{name}() is not followed")
    return function


def _opaque(call: exp.Func, given: list[exp.Expr]) -> exp.Expr:
    """Return the call in a form that parses again, whatever special syntax it had."""
    is_model = "ml" in call.parent.text("db").lower() if call.parent else False
    return _derived(function_name(call), *(given[1:] if is_model else given))
