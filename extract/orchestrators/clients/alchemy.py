"""SQLAlchemy's statements, as the SQL that they stand for. Its queries give only their table."""

from dataclasses import dataclass
from typing import Any

from ...python import formatting
from ...python.text import is_known_text, starting_at
from ...python.values import PASS, Call, Class, Library, Model, Native, Unknown, flattened
from ..survey import Survey

_SAME_ROWS = ("values", "on_conflict_do_update", "on_conflict_do_nothing", "returning")


@dataclass(eq=False, repr=False)
class Statement(Model):
    """An INSERT of rows from Python, or a DELETE of every row."""

    text: str

    def attribute(self, name: str) -> Any:
        return Native(lambda _: self) if name in _SAME_ROWS else PASS


class Alchemy(Library):
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def call(self, callee: Unknown, call: Call) -> Any:
        if callee.package != "sqlalchemy":
            return PASS
        ev, name = self._survey.ev, callee.last
        if name in ("text", "DDL"):
            return call.get(0, "text")
        if name == "CreateSchema":
            return f"CREATE SCHEMA {formatting.as_text(ev, call.get(0, 'name'))}"
        if name not in ("insert", "update", "delete", "select"):
            return PASS
        table, columns = table_of(call.get(0, default=callee.parent))
        self._survey.names("reads" if name == "select" else "writes", table)
        if table and name == "delete":
            return Statement(starting_at(f"DELETE FROM {table}", call.place))
        if table and name == "insert" and columns:
            listed = ", ".join(f'"{column}"' for column in columns)
            values = ", ".join(["?"] * len(columns))
            text = f"INSERT INTO {table} ({listed}) VALUES ({values})"
            return Statement(starting_at(text, call.place))
        return PASS


def table_of(value: Any) -> tuple[str | None, list[str]]:
    """Return the name and the columns of a declarative class or a `Table`."""
    if isinstance(value, Class):
        name, settings = value.find("__tablename__"), flattened(value.find("__table_args__"))
        schema = next((item.get("schema") for item in settings if isinstance(item, dict)), None)
        members = [pair for cls in reversed(value.order) for pair in cls.scope.names.items()]
    elif isinstance(value, Unknown) and value.call and value.last == "Table":
        name, metadata = value.call.get(0), getattr(value.call.get(1), "call", None)
        schema = value.call.get(None, "schema") or (metadata and metadata.get(None, "schema"))
        members = [("", column) for column in value.call.args[2:]]
    else:
        return None, []
    columns = [
        stated if isinstance(stated := made.call.get(0), str) else key
        for key, made in members
        if isinstance(made, Unknown) and made.call and made.last in ("Column", "mapped_column")
    ]
    if not isinstance(name, str):
        return None, []
    return (
        f"{schema}.{name}" if isinstance(schema, str) else name,
        list(dict.fromkeys(columns)) if all(map(is_known_text, columns)) else [],
    )
