"""Iceberg catalogues, through PyIceberg."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from pyiceberg import expressions, types
from pyiceberg.catalog import load_catalog

from ..metadata import Stored
from .base import Client, Relations, Wanted

_OWN_OPTIONS = ("type", "catalog", "catalog_type", "schemas", "schema", "timeout")
# Types are written as Spark does.
_TYPES = {
    "long": "bigint",
    "timestamp": "timestamp_ntz",
    "timestamptz": "timestamp",
    "uuid": "string",
}


class Warehouse(Client):
    def open(self) -> None:
        given = self.connection
        self.database = str(given.get("catalog") or given.name)
        properties = {k: str(v) for k, v in given.options.items() if k not in _OWN_OPTIONS}
        if kind := given.get("catalog_type"):
            properties["type"] = kind
        # A SQL catalogue would otherwise create its own tables where they are missing.
        self.session = load_catalog(self.database, **properties, init_catalog_tables="false")

    def schemas(self, database: str) -> list[str]:
        return list(self._namespaces(()))

    def _namespaces(self, parent: tuple[str, ...]) -> Iterator[str]:
        for namespace in self.session.list_namespaces(parent):
            if len(namespace) > len(parent):
                yield ".".join(namespace)
                yield from self._namespaces(namespace)

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        tables = ((s, name[-1]) for s in schemas for name in self.session.list_tables(s))
        return [Stored("", schema, name) for schema, name in sorted(tables)]

    def describe(self, database: str, relations: Relations) -> None:
        for stored in relations.values():
            with self.tolerant(f"{stored.schema}.{stored.name}"):
                schema = self._table(stored).schema()
                stored.columns = {
                    field.name: self._type(field.field_type) for field in schema.fields
                }
                key = [name for name in stored.columns if name in schema.identifier_field_names()]
                if key and len(key) == len(schema.identifier_field_ids):
                    stored.keys.append(("primary key", key))

    def sample(
        self, stored: Stored, limit: int, wanted: Wanted, matching: bool
    ) -> list[Sequence[Any]]:
        build: Any = expressions
        tests = [build.In(name, values) for name, values in wanted.items()]
        test = reduce(build.And, tests, build.AlwaysTrue())
        if wanted and not matching:
            test = reduce(build.Or, map(build.IsNull, wanted), build.Not(test))
        rows = self._table(stored).scan(row_filter=test, limit=limit).to_arrow().to_pylist()
        return [[row.get(name) for name in stored.columns] for row in rows]

    def _table(self, stored: Stored) -> Any:
        return self.session.load_table((*stored.schema.split("."), stored.name))

    def _type(self, kind: types.IcebergType) -> str:
        if isinstance(kind, types.StructType):
            fields = (f"{self.name(f.name)}: {self._type(f.field_type)}" for f in kind.fields)
            return f"struct<{', '.join(fields)}>"
        if isinstance(kind, types.ListType):
            return f"array<{self._type(kind.element_type)}>"
        if isinstance(kind, types.MapType):
            return f"map<{self._type(kind.key_type)}, {self._type(kind.value_type)}>"
        if isinstance(kind, types.FixedType):
            return "binary"
        name = str(kind).removesuffix("_ns")
        return _TYPES.get(name, name)
