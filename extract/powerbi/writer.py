"""A table is a relation whose columns are its columns and its measures."""

from collections.abc import Iterator

from ..bi import sql
from ..bi.output import Field, Output
from ..inputs import Table as Columns
from . import causes
from .causes import Problem
from .dax.parser import parse
from .dax.translator import Translator
from .model import Model, Table
from .partitions import Partitions
from .tmdl import Item

_TYPES = {
    "string": "TEXT",
    "int64": "BIGINT",
    "double": "DOUBLE",
    "decimal": "DECIMAL",
    "datetime": "TIMESTAMP",
    "boolean": "BOOLEAN",
}
# The further expressions that a measure can have, each a column named as Power BI names a KPI's.
_EXTRAS = {
    "targetexpression": "goal",
    "statusexpression": "status",
    "trendexpression": "trend",
    "formatstringdefinition": "format",
    "detailrowsdefinition": "detail rows",
}


def write_model(model: Model, output: Output) -> None:
    partitions = Partitions(model, output)
    for table in model.tables.values():
        partitions.add(table)
        _table(model, table, output)
    partitions.write()
    for role in model.all("role"):
        _role(model, role, output)
    _relationships(model, output)


def _table(model: Model, table: Table, output: Output) -> None:
    id, first = table.id, table.parts[0]
    output.declare(id, "Power BI table", first.file, first.line)
    formulas = dict(_formulas(table))
    types = {
        n: _TYPES.get(c.properties.get("datatype", "").lower(), "")
        for n, c in table.columns.items()
    }
    output.tables.append(Columns(id, dict.fromkeys([*types, *formulas], "") | types, complete=True))
    described = [(id, part) for part in table.parts]
    described += [(f"{id}.{name}", item) for name, item in (table.columns | formulas).items()]
    for node, item in described:
        if item.description:
            output.add("description", node, item.description)
    for name, column in table.columns.items():
        if column.flag("iskey") or column.flag("isunique"):
            output.key(
                id, name, "isKey" if column.flag("iskey") else "isUnique", column.file, column.line
            )
    fields = [_field(model, table, id, name, item, output) for name, item in formulas.items()]
    if table.all("calculationgroup"):
        stored = [(n, c) for n, c in table.columns.items() if c.expression is None]
        fields += [Field(name, "CALCULATION_ITEM()", "", c.file, c.line) for name, c in stored]
    output.fields(id, filter(None, fields), "")


def _formulas(table: Table) -> Iterator[tuple[str, Item]]:
    """Yield each column that DAX calculates."""
    items = [
        item for group in table.all("calculationgroup") for item in group.all("calculationitem")
    ]
    for item in (*table.columns.values(), *table.all("measure"), *items):
        name = item.name.lower()
        if item.kind == "calculationitem" and name in table.columns:
            name += " item"
        if item.expression is not None or item.kind == "measure":
            yield name, item
        for extra in (*item.children, *(part for kpi in item.all("kpi") for part in kpi.children)):
            if extra.kind in _EXTRAS and extra.expression:
                yield f"_{name} {_EXTRAS[extra.kind]}", extra


def _field(
    model: Model, home: Table, id: str, name: str, item: Item, output: Output
) -> Field | None:
    def warn(problem: Problem) -> None:
        line = (item.start or item.line) + problem.line
        output.gap(item.file, line, problem.cause, f"{item.name or name}: {problem}", id)

    translator = Translator(model, home, warn)
    try:
        tree = parse((item.expression or "").rstrip() or "BLANK()")
        if (tree.kind, tree.text) == ("call", "EXTERNALMEASURE") and tree.args:
            if not home.remote:
                raise Problem(causes.NOT_FOLLOWED, "the model that has this measure is not known")
            value, source = sql.quoted(tree.args[0].text), sql.table(home.remote)
            return Field(name, f"remote.{value}", f"{source} AS remote", item.file, item.line)
        text = translator.scalar(tree, in_row=item.kind in ("column", "tablepermission"))
    except Problem as problem:
        warn(problem)
        return None
    except RecursionError:
        warn(Problem(causes.NOT_FOLLOWED, "the DAX nests too deeply"))
        return None
    if isinstance(reason := sql.parsed(f"SELECT {text}", ""), str):
        warn(Problem(causes.NOT_FOLLOWED, reason))
        return None
    # A calculated column looks up what RELATED names from a row of its own table.
    tables = [*translator.tables, *[home] * (item.kind == "column" and bool(translator.tables))]
    return Field(name, text, model.joined(tables, home), item.file, item.line)


def _role(model: Model, role: Item, output: Output) -> None:
    """A role has a column for each table whose rows it limits."""
    id, fields = model.id(f"{role.name}__role"), []
    for permission in role.all("tablepermission"):
        table = model.tables.get(permission.name.lower())
        if not table:
            reason = f"there is no table {permission.name}"
            output.gap(permission.file, permission.line, causes.UNDEFINED, reason, id)
        elif permission.expression:
            fields.append(_field(model, table, id, table.name.lower(), permission, output))
    if fields:
        output.declare(id, "Power BI role", role.file, role.line)
        output.fields(id, filter(None, fields), "")


def _relationships(model: Model, output: Output) -> None:
    for item, many, one in model.relationships:
        if not (many and one and all(end.column in end.table.columns for end in (many, one))):
            ends = " to ".join(
                item.properties.get(key, "nothing") for key in ("fromcolumn", "tocolumn")
            )
            reason = f"the relationship from {ends} names a column that is not defined"
            output.gap(
                item.file, item.line, causes.UNDEFINED, reason, many.table.id if many else ""
            )
            continue
        output.add("refers_to", many.id, one.id, item.file, item.line)
        for end, key, default in ((many, "fromcardinality", "many"), (one, "tocardinality", "one")):
            is_keyed = any(end.table.columns[end.column].flag(k) for k in ("iskey", "isunique"))
            if item.properties.get(key, default).lower() == "one" and not is_keyed:
                column = end.table.columns[end.column]
                output.key(end.table.id, end.column, "a relationship", column.file, column.line)
