"""`adapter`, `api` and `config`, with no warehouse behind them.

Templates can reach every public member.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from ..documents import as_dict, plain
from .library import nothing
from .relations import Column, PartialColumns, Relation, unquoted
from .unknown import Empty, Unknown

if TYPE_CHECKING:
    from .rendering import Rendering

_TYPES = {
    "bigquery": {"string": "string", "text": "string", "float": "float64", "integer": "int64"},
    "spark": {"string": "string", "text": "string"},
    "databricks": {"string": "string", "text": "string"},
    "trino": {"string": "varchar", "text": "varchar", "float": "double"},
    "athena": {"string": "varchar", "text": "varchar", "float": "double"},
    "tsql": {"string": "varchar(8000)", "timestamp": "datetime2(6)", "boolean": "bit"},
    "fabric": {"string": "varchar(8000)", "timestamp": "datetime2(6)", "boolean": "bit"},
}


class EmptyTable(Empty):
    def __init__(self, value: Unknown, on_loop: Callable[[], None]) -> None:
        super().__init__(value, 1, on_loop)
        self.rows = self.columns = Empty(value, 1, on_loop)
        self.column_names = self.column_types = Empty(value, 0, on_loop)
        self.print_table = nothing


class Adapter:
    def __init__(self, rendering: "Rendering") -> None:
        self._rendering = rendering
        self._target = rendering.project.target
        self.dispatch = rendering.dispatch

    def type(self) -> str:
        return self._target.adapter

    def quote(self, name: object) -> str:
        return f"{self._target.quote}{name}{self._target.quote}"

    def quote_as_configured(self, name: object, kind: str) -> str:
        return self.quote(name)

    def get_relation(
        self, database: object = None, schema: object = None, identifier: object = None
    ) -> Relation | None:
        return self._rendering.existing(
            self._rendering.project.relation(database, schema, identifier)
        )

    def get_columns_in_relation(self, relation: object) -> list[Column]:
        columns, is_complete = self._rendering.columns(relation)
        if is_complete:
            return columns
        return PartialColumns(columns, lambda: self._rendering.lacks_columns(relation))

    def get_missing_columns(self, from_relation: object, to_relation: object) -> list[Column]:
        present = {column.name for column in self.get_columns_in_relation(to_relation)}
        return [c for c in self.get_columns_in_relation(from_relation) if c.name not in present]

    def check_schema_exists(self, *_: object, **__: object) -> bool:
        return True

    def execute(self, *_: object, **__: object) -> tuple[str, EmptyTable]:
        return "OK", self._rendering.query("adapter.execute")

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("drop_", "create_", "rename_", "truncate_", "commit", "expand_")):
            return nothing
        if name.startswith(("get_", "list_")):
            return lambda *_, **__: self._rendering.query(f"adapter.{name}")
        raise AttributeError(name)


def api(rendering: "Rendering") -> SimpleNamespace:
    project = rendering.project
    types = _TYPES.get(project.target.dialect, {"string": "text"})

    def relation(
        database: object = None,
        schema: object = None,
        identifier: object = None,
        *_: Any,
        **__: Any,
    ) -> Relation:
        return project.relation(database, schema, identifier)

    def column(*args: Any, **kwargs: Any) -> Column:
        return Column(*args, **kwargs, quote=project.target.quote)

    vars(column).update(
        create=column,
        from_description=column,
        translate_type=lambda name: types.get(name.lower(), name),
        string_type=lambda size: f"varchar({size})",
        numeric_type=lambda name, precision, scale: f"{name}({precision}, {scale})",
    )
    return SimpleNamespace(Relation=SimpleNamespace(create=relation), Column=column)


def relation_id(relation: object) -> str:
    """Macros are also given relations as text."""
    if isinstance(relation, Relation):
        return relation.id
    return ".".join(unquoted(part).strip("`") for part in str(relation).split(".")).lower()


class Config:
    def __init__(self, rendering: "Rendering") -> None:
        self._values = rendering.node.config if rendering.node else {}
        self._rendering = rendering

    def __call__(self, *args: Any, **kwargs: Any) -> str:
        if not self._rendering.execute:
            given = as_dict(args[0]) if args else kwargs
            self._rendering.configs.append(plain(self._rendering.budget.walked(given)))
        return ""

    def set(self, name: str, value: Any) -> str:
        return self({name: value})

    def get(self, name: str, default: Any = None, validator: object = None) -> Any:
        value = self._values.get(name)
        return self.meta_get(name, default) if value is None else plain(value)

    def meta_get(self, name: str, default: Any = None, validator: object = None) -> Any:
        return plain(as_dict(self._values.get("meta"))).get(name, default)

    require = __getitem__ = get
    meta_require = meta_get

    def persist_relation_docs(self) -> bool:
        return False

    persist_column_docs = persist_relation_docs
