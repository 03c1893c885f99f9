"""An expression as a template and its operands. The tree is consumed."""

import re
from functools import cache

from msgspec.structs import replace
from sqlglot import exp

from ..causes import THROUGH_VARIABLE, UNKNOWN_FIELDS
from ..script.families import family, grammar
from ..structs import as_field, field_names, name_fields
from ..templates import placeholder
from .context import Context, Unsupported, children, lower_names
from .model import WHOLE, Expr, Item, Name, Operand, Position, Star, Subquery, Usage
from .usage import aggregate_name, argument_usages, function_name

_ROW_MAKERS = (exp.Explode, exp.ExplodingGenerateSeries, exp.Stack, exp.Inline)
_LEAVES = {exp.Literal, exp.Identifier, exp.Var}
_OPERANDS = (
    *(exp.Select, exp.SetOperation, exp.Table, exp.Star, exp.Column, exp.Columns),
    *(exp.PositionalColumn, exp.Parameter, exp.SessionParameter, exp.DynamicIdentifier),
)
_SPECIAL = (
    *(exp.Window, exp.Dot, exp.Comprehension, exp.AggFunc, exp.List, exp.Anonymous, exp.Struct),
    *(exp.DataType, exp.Aliases, exp.Apply, exp.In, exp.Like, exp.ILike, *_OPERANDS, *_ROW_MAKERS),
)
_NOT_NAMED = (exp.Cast, exp.Binary)
ROW_MAKING_NAMES = re.compile(
    r"unnest|explode(_outer)?|arrayjoin|inline_outer|generate_subscripts|regexp_matches"
    r"|(regexp_split|string)_to_table|jsonb?_(array_elements|each|object_keys)(_text)?"
    r"|jsonb?_(to|populate)_recordset|jsonb_path_query|st_dump\w*|st_subdivide"
)
_DATE_PART_FIRST = re.compile(
    r"date_?(add|diff(_big)?|part|name|trunc|bucket)|time(stamp)?(add|diff)"
)
_DATE_PARTS = re.compile(
    r"(year|quarter|month|week|day|hour|minute|(milli|micro|nano)?second)s?|dayofyear|weekday"
    r"|iso_week|yy(yy)?|qq?|mm?|dy|y|dd?|wk|ww|dw|hh|mi|n|ss?|ms|mcs|ns"
)


@cache
def _is_ordinary(kind: type) -> bool:
    """Say whether such a node only combines its arguments, as most do."""
    return not issubclass(kind, _SPECIAL)


def expression(context: Context, node: exp.Expr) -> Expr:
    if not isinstance(node, exp.Column):
        return Outliner(context, node, context.line(node)).finish()
    line = context.line(node.this)
    if name := _name(context, node, line):
        return Expr("", [name], [WHOLE], line)
    return Outliner(context, node, line).finish()


def bare(name: str, line: int) -> Expr:
    return Expr("", [Name((name,), line)], [WHOLE], line)


def constant(sql: str, line: int) -> Expr:
    return Expr(sql, [], [], line)


def row_number_keys(context: Context, node: exp.Expr) -> list[Expr] | None:
    if not (isinstance(node, exp.Window) and isinstance(node.this, exp.RowNumber)):
        return None
    _inline_window(context, node)
    return [expression(context, key.copy()) for key in children(node, "partition_by")]


def star(context: Context, node: exp.Expr) -> Star | None:
    """Return `node` as a choice of columns, if it is `*`, `t.*`, `x.*` or COLUMNS()."""
    line = context.line(node)
    if not isinstance(node, (exp.Star, exp.Column, exp.Columns, exp.Dot)):
        return None
    qualifier: tuple[str, ...] = ()
    struct = None
    if isinstance(node, exp.Columns):
        return _chosen_columns(context, node.this, line)
    if isinstance(node, exp.Column) and isinstance(node.this, exp.Star):
        qualifier, node = lower_names(node.parts[:-1]), node.this
    elif isinstance(node, exp.Dot) and isinstance(node.expression, exp.Star):
        struct, node = expression(context, node.this.unnest()), node.expression
    if not isinstance(node, exp.Star):
        return None
    like = node.args.get("ilike")
    return Star(
        qualifier,
        tuple(".".join(context.parts(column)) for column in children(node, "except_")),
        {new.alias.lower(): expression(context, new.this) for new in children(node, "replace")},
        {new.this.name.lower(): new.alias.lower() for new in children(node, "rename")},
        _like_pattern(like.name) if like else "",
        struct,
        line,
    )


def _chosen_columns(context: Context, choice: exp.Expr, line: int) -> Star:
    if found := star(context, choice):
        return found
    if isinstance(choice, exp.Literal):
        try:
            return Star(pattern=re.compile(choice.name).pattern, line=line)
        except re.error as error:
            raise Unsupported(f"the pattern of COLUMNS() cannot be read: {error}") from error
    if isinstance(choice, exp.Array):
        names = "|".join(re.escape(name) for name in lower_names(choice.expressions))
        return Star(pattern=f"^({names})$", line=line)
    test = choice.this if isinstance(choice, exp.Lambda) else choice
    if isinstance(test, (exp.Like, exp.ILike)) and isinstance(test.expression, exp.Literal):
        pattern = _like_pattern(test.expression.name)
        return Star(pattern=f"^(?!{pattern})" if test.args.get("negate") else pattern, line=line)
    raise Unsupported("COLUMNS() chooses its columns with an expression")


def _like_pattern(text: str) -> str:
    return "^" + re.escape(text).replace("%", ".*").replace("_", ".") + "$"


def plain_name(context: Context, node: exp.Expr) -> Name | None:
    """Most entries of most select lists are `name` or `table.name`, so these go a short way."""
    if type(node) is not exp.Column or context.variables or context.dialect == "clickhouse":
        return None
    args = node.args
    this, table = args["this"], args.get("table")
    if type(this) is not exp.Identifier or args.get("db") or not (line := this.meta_get("line")):
        return None
    if table is None:
        parts: tuple[str, ...] = (this.name.lower(),)
    elif type(table) is exp.Identifier and not table.args.get("temporary"):
        parts = table.name.lower(), this.name.lower()
    else:
        return None
    line = context.last_line = line + context.offset
    return Name(parts, line, bool(this.args.get("quoted")))


def items(context: Context, node: exp.Expr) -> list[Item | Star]:
    """Return what one entry of a select list puts out."""
    name = ""
    if isinstance(node, exp.Alias):
        name, node = node.alias.lower(), node.this
    if isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier):
        return [Item(expression(context, node), name or node.name.lower())]
    kind: type = type(node)
    if name and _is_ordinary(kind):
        outliner = Outliner(context, node, context.line(node))
        return [Item(outliner.finish(), name, outliner.repeats)]
    if isinstance(node, exp.Aliases):
        return [Item(expression(context, node.this.copy()), n) for n in lower_names(node.aliases)]
    if isinstance(node, exp.Explode) and context.dialect == "duckdb":
        if isinstance(node.this, exp.Struct):
            return [Star(of=expression(context, node.this), line=context.line(node))]
        if node.expressions and not name:
            reason = "a recursive UNNEST is read as one column, though it gives one for each field"
            context.problem(context.line(node), UNKNOWN_FIELDS, reason)
    elif isinstance(node, exp.Apply):
        node = _applied(node)
    elif isinstance(node, (exp.Like, exp.ILike)) and isinstance(node.this, exp.Star):
        node = exp.Columns(this=node)
    if not (name and isinstance(node, exp.Columns)) and (found := star(context, node)):
        return [found]
    name = name or _implied_name(node)
    if not name and family(context.dialect) == "postgres":
        name = _postgres_name(node)
    outliner = Outliner(context, node, context.line(node))
    expr = outliner.finish()
    if not name and context.rules.names_calls and (call := re.match(r"(\w+)\(", expr.template)):
        is_call = isinstance(node, (exp.Func, exp.Window, exp.Filter, exp.WithinGroup))
        name = call[1].lower() if is_call and not isinstance(node, _NOT_NAMED) else ""
    return [Item(expr, name, outliner.repeats)]


def _applied(node: exp.Expr) -> exp.Expr:
    """Spell ClickHouse's `* APPLY(f)` as `f(COLUMNS(*))`."""
    if isinstance(node, exp.Apply):
        return exp.Anonymous(this=node.expression.name, expressions=[_applied(node.this)])
    return node if isinstance(node, exp.Columns) else exp.Columns(this=node)


def _implied_name(node: exp.Expr) -> str:
    while isinstance(node, (exp.Paren, exp.Cast, exp.Collate)):
        node = node.this
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return node.expression.name.lower()
    return node.name.lower() if isinstance(node, exp.Column) else ""


def _postgres_name(node: exp.Expr) -> str:
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
        return "" if node.is_star else "".join(node.this.named_selects[:1]).lower()
    if isinstance(node, exp.Case):
        return _implied_name(node.args.get("default") or exp.Null()) or "case"
    return ""


def _name(context: Context, node: exp.Column, line: int) -> Name | None:
    """Return the column that `node` names, or None if it is a variable or no plain name."""
    args = node.args
    this = args["this"]
    if not isinstance(this, exp.Identifier):
        return None
    parts: tuple[str, ...]
    if (table := args.get("table")) is None:
        parts = (this.name.lower(),)
    elif table.args.get("temporary"):
        parts = (*context.parts(table), this.name.lower())
    elif isinstance(table, exp.Identifier) and args.get("db") is None:
        parts = table.name.lower(), this.name.lower()
    else:
        parts = lower_names(node.parts)
    if parts[0] in context.variables:
        _note_variable(context, parts, line)
        return None
    return Name(parts, line, bool(this.args.get("quoted")))


def _note_variable(context: Context, parts: tuple[str, ...], line: int) -> None:
    if parts[0] in context.queried_variables or (parts[0] in ("new", "old") and parts[1:]):
        reason = f"{'.'.join(parts)} holds data that was read outside this statement"
        context.problem(line, THROUGH_VARIABLE, reason)


def _inline_window(context: Context, window: exp.Expr) -> None:
    seen = set()
    while (base := window.args.get("alias")) and (name := base.name.lower()) not in seen:
        seen.add(name)
        if (named := context.windows.get(name)) is None:
            return
        named = named.copy()
        window.set("alias", named.args.get("alias"))
        for key in ("partition_by", "order", "spec"):
            window.set(key, window.args.get(key) or named.args.get(key))


class Outliner:
    """Walks an expression once, and puts placeholders where its operands were."""

    def __init__(self, context: Context, node: exp.Expr, line: int) -> None:
        self.context = context
        node = node if isinstance(node, exp.Subquery) else _unbracketed(node)
        self.expr = Expr("", [], [], line, partition=row_number_keys(context, node))
        self.repeats = 0
        self._numbers: dict[tuple[tuple[str, ...], Usage], int] = {}
        # A parent, so that the root can be replaced like any other node.
        self._holder = exp.Alias(this=node)
        pending = [(node, WHOLE)]
        # sqlglot puts one node in two places where it spells a call out, as in NULLIFZERO.
        visited: dict[int, exp.Expr] = {}
        while pending:
            node, usage = pending.pop()
            kind: type = type(node)
            if kind in _LEAVES or id(node) in visited:
                continue
            visited[id(node)] = node
            if type(node) is exp.Column and type(node.args["this"]) is not exp.Star:
                self._column(node, usage)
            elif _is_ordinary(kind):
                pending += reversed(argument_usages(node, usage))
            else:
                pending += reversed(self._visit(node, usage))

    @property
    def tree(self) -> exp.Expr:
        tree: exp.Expr = self._holder.this
        return tree

    def finish(self) -> Expr:
        tree = self.tree
        is_bare = isinstance(tree, exp.Column) and len(self.expr.operands) == 1
        self.expr.template = "" if is_bare else self.context.sql(tree)
        return self.expr

    def _visit(self, node: exp.Expr, usage: Usage) -> list[tuple[exp.Expr, Usage]]:
        if isinstance(node, exp.Column) and not isinstance(node.this, exp.Star):
            self._column(node, usage)
        elif isinstance(node, exp.DataType):
            pass
        elif not isinstance(node, _OPERANDS):
            self._prepare(node, usage)
            found = argument_usages(node, usage)
            if self.context.dialect == "duckdb" and _may_name_a_schema(node):
                return [(n, replace(u, guessed=True) if n is node.this else u) for n, u in found]
            return found
        elif isinstance(node, (exp.Select, exp.SetOperation, exp.Table)):
            self._subquery(node, usage)
        elif isinstance(node, (exp.Star, exp.Column, exp.Columns)):
            self._star(node, usage)
        elif isinstance(node, exp.PositionalColumn):
            self._put(node, self._add(Position(int(node.name)), usage))
        elif isinstance(node, (exp.Parameter, exp.SessionParameter)):
            self._parameter(node, usage)
        elif isinstance(node, exp.DynamicIdentifier) and isinstance(node.this, exp.Literal):
            name = Name(tuple(self.context.parts(node)), self.expr.line)
            self._put(node, self._add(name, usage))
        else:
            return argument_usages(node, usage)
        return []

    def _prepare(self, node: exp.Expr, usage: Usage) -> None:
        """Note what `node` does to rows, and mark the words in it that are not columns."""
        expr = self.expr
        if isinstance(node, exp.Window):
            expr.windowed = True
            _inline_window(self.context, node)
        elif isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
            self._method_call(node)
        elif isinstance(node, exp.In):
            self._in_table(node)
        elif isinstance(node, exp.Comprehension):
            _hide_local_names(node)
        elif isinstance(node, exp.Func):
            if function := aggregate_name(node):
                expr.aggregates = True
                if not node.find(exp.Column):
                    expr.counts_rows = function
            if isinstance(node, _ROW_MAKERS):
                expr.multiplies = True
            elif isinstance(node, exp.Anonymous):
                self._unknown_function(node)
            elif isinstance(node, exp.Struct):
                name_fields(node, by_position=self.context.dialect == "bigquery")
                if usage.keeps_fields and not (usage.reads or usage.writes):
                    expr.fields = field_names(node)

    def _in_table(self, node: exp.In) -> None:
        """Spell `x IN t`, as SQLite and ClickHouse allow, with a subquery."""
        field, context = node.args.get("field"), self.context
        if not (isinstance(field, exp.Column) and context.dialect in ("sqlite", "clickhouse")):
            return
        is_cte = not field.table and any(name == field.name.lower() for name, _ in context.ctes)
        if is_cte or context.dialect == "sqlite":
            table = exp.Table(this=field.this, db=field.args.get("table"))
            node.set("field", None)
            node.set("query", exp.select("*").from_(table).subquery())

    def _unknown_function(self, node: exp.Anonymous) -> None:
        name = node.name.lower()
        self.expr.multiplies |= bool(ROW_MAKING_NAMES.fullmatch(name))
        self._note_call(node, name)
        first = next(iter(node.expressions), None)
        if (
            self.context.dialect == "clickhouse"
            and re.match("(dict|join)(get|has)", name)
            and first
        ):
            self._dictionary(node, first)
        elif (
            isinstance(first, exp.Column)
            and _DATE_PART_FIRST.fullmatch(name)
            and _DATE_PARTS.fullmatch(first.name.lower())
        ):
            first.replace(exp.var(first.name))

    def _note_call(self, node: exp.Anonymous, name: str) -> None:
        owner = node.parent.this if isinstance(node.parent, exp.Dot) else node
        if owner is not node and not owner.find(exp.Column, exp.Func, exp.Query):
            schema = re.sub(r'["`\[\]]', "", self.context.sql(owner, copy=True))
            name = f"{schema.lower()}.{name}"
        if name not in self.expr.calls:
            self.expr.calls += (name,)
            self.context.calls[name] = None

    def _dictionary(self, call: exp.Anonymous, dictionary: exp.Expr) -> None:
        """Spell ClickHouse's `dictGet(d, 'a', key)` with a subquery on `d`."""
        if isinstance(dictionary, (exp.Literal, exp.Column)):
            attribute = call.expressions[1] if len(call.expressions) > 2 else None
            value = exp.column(attribute.name) if attribute and attribute.is_string else "1"
            *schema, name = self.context.parts(dictionary)
            table = exp.table_(name, schema[-1] if schema else None)
            dictionary.replace(exp.select(value).from_(table).subquery())

    def _method_call(self, node: exp.Dot) -> None:
        """DuckDB's `name.upper()` reads a column where others name a function's schema."""
        owner = node.this
        if not isinstance(owner, (exp.Identifier, exp.Column)):
            return
        parts = self.context.parts(owner)
        is_tsql = self.context.dialect in ("tsql", "fabric") and _is_tsql_method(node.expression)
        if is_tsql or (self.context.dialect == "duckdb" and parts[0] not in ("main", "pg_catalog")):
            owner.replace(exp.column(parts[-1], ".".join(parts[-2:-1]) or None))
        elif isinstance(owner, exp.Column):
            owner.replace(exp.var(self.context.sql(owner, copy=True)))

    def _column(self, node: exp.Column, usage: Usage) -> None:
        line = self.context.line(node.this)
        if isinstance(node.this, exp.Parameter) and node.this.name.isdigit():
            position = Position(int(node.this.name), (node.table.lower(),))
            self._put(node, self._add(position, usage))
        elif isinstance(node.this, exp.Literal) and node.table:
            # ClickHouse's `pair.1`.
            owner = exp.column(node.table, node.db or None)
            node.replace(exp.Dot(this=owner, expression=node.this))
            self._column(owner, Usage(functions=usage.functions, aggregate=usage.aggregate))
        elif name := _name(self.context, node, line):
            key = (name.parts, usage)
            if not (number := self._numbers.get(key)):
                number = self._numbers[key] = self._add(name, usage)
            node.args = {"this": exp.Identifier(this=placeholder(number))}

    def _parameter(self, node: exp.Expr, usage: Usage) -> None:
        if node.name.isdigit() and self.context.dialect == "snowflake":
            self._put(node, self._add(Position(int(node.name)), usage))
        else:
            for name in (node.name.lower(), f"@{node.name.lower()}"):
                _note_variable(self.context, (name,), self.expr.line)

    def _subquery(self, node: exp.Expr, usage: Usage) -> None:
        exists = isinstance(node.parent, exp.Exists)
        stand_in = exp.Select()
        node.replace(stand_in)
        for select in node.find_all(exp.Select) if self.context.dialect == "bigquery" else ():
            select.meta["is_operand"] = select is node or select.parent_select is None
        if node.args.get("kind") == "STRUCT" and not node.is_star:
            fields = [as_field(entry) for entry in node.expressions]
            node.set("expressions", [exp.Struct(expressions=fields)])
        number = self._add(Subquery(self.context.query(node), exists), usage)
        stand_in.set("expressions", [exp.column(placeholder(number))])

    def _star(self, node: exp.Expr, usage: Usage) -> None:
        call = node.parent
        if node.is_star and isinstance(call, exp.Func) and function_name(call).startswith("count"):
            self.expr.counts_rows = aggregate_name(call) or self.expr.counts_rows
            node.replace(exp.Star())
        elif isinstance(node, exp.Column) and node.table.lower() in self.context.variables:
            _note_variable(self.context, (node.table.lower(), "*"), self.expr.line)
        elif found := star(self.context, node):
            number = self._add(found, usage)
            if isinstance(node, exp.Columns) and not node.args.get("unpack"):
                self.repeats = self.repeats or number
            self._put(node, number)

    def _add(self, operand: Operand, usage: Usage) -> int:
        self.expr.operands.append(operand)
        self.expr.usages.append(usage)
        return len(self.expr.operands)

    @staticmethod
    def _put(node: exp.Expr, number: int) -> None:
        node.replace(exp.column(placeholder(number)))


def _unbracketed(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren):
        node = node.this
    return exp.Subquery(this=node) if isinstance(node, (exp.Select, exp.SetOperation)) else node


def _may_name_a_schema(node: exp.Expr) -> bool:
    """Say whether `a.f(x)` could be the macro `f` of the schema `a`, and not `f(a, x)`."""
    call = node.expression
    return (
        isinstance(node, exp.Dot)
        and isinstance(node.this, exp.Column)
        and isinstance(call, exp.Anonymous)
        and bool(call.expressions)
        and call.name.upper() not in grammar("duckdb").parser_class.FUNCTIONS
    )


def _is_tsql_method(call: exp.Expr) -> bool:
    return bool(re.fullmatch(r"value|query|exist|nodes|tostring|st[a-z]+", call.name.lower()))


def _hide_local_names(node: exp.Comprehension) -> None:
    local = {
        name.name.lower() for key in ("expression", "position") if (name := node.args.get(key))
    }
    for key in ("this", "expression", "position", "condition"):
        part = node.args.get(key)
        for column in list(part.find_all(exp.Column)) if part else ():
            if column.parts[0].name.lower() in local:
                column.replace(exp.var(column.sql()))
