"""The schemas that dlt exports to files, and stores in a warehouse."""

import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....dbt.documents import as_dict, line_of
from ....python.text import Place
from ...config.files import ConfigFiles
from ...config.values import at, first
from ...marks.signatures import is_mark
from ...syncs import Name, Sync
from ...warehouse_records import Records
from .naming import SEPARATOR, Shape, stream_of

_TYPES = {"bool": "BOOLEAN", "binary": "BLOB", "complex": "JSON", "wei": "DECIMAL"}


class Table(NamedTuple):
    resource: str
    parent: str
    types: dict[str, str]
    line: int


@dataclass(eq=False)
class Schema:
    name: str
    place: Place
    tables: dict[str, Table]
    # Only a stored schema knows these.
    dataset: str = ""
    pipeline: str = ""

    def origin(self, name: str) -> tuple[str, list[str]]:
        """Return the table at the top, and the lists that lead from it to `name`."""
        lists: list[str] = []
        while (parent := self.tables[name].parent) in self.tables and len(parent) < len(name):
            lists.insert(0, name.removeprefix(parent + SEPARATOR))
            name = parent
        return name, lists

    def sync(self) -> Sync:
        sync = Sync("dlt", self.pipeline or self.name, self.place, self.name, is_part=True)
        for name, table in self.tables.items():
            root, lists = self.origin(name)
            source = Name("", "", self.tables[root].resource or root)
            destination = Name("", self.dataset, name)
            sync.streams.append(
                stream_of(source, destination, table.line, lists, Shape(), table.types)
            )
        return sync


def exported(configs: ConfigFiles, files: list[str]) -> Iterator[Schema]:
    found: dict[str, Schema] = {}
    # The import folder has what people wrote, and the export folder all that dlt found.
    for file in sorted(files, key=lambda file: "export" in file):
        if tables := _tables(at(document := configs.load(file), "tables")):
            name = first(document, "name") or posixpath.basename(file).partition(".")[0]
            found[name] = Schema(name, Place(file, line_of(document)), tables)
    yield from found.values()


def stored(records: Records) -> Iterator[Schema]:
    for key, rows in records.items():
        owner, _, table = key.rpartition(".")
        pipelines = [
            first(row, "pipeline_name") for row in records.get(f"{owner}._dlt_pipeline_state", ())
        ]
        for row in rows if table == "_dlt_version" else ():
            place = Place(f"warehouse:{key.lstrip('.')}", 1)
            tables = _tables(json.loads(row.get("schema", "{}")))
            pipeline = pipelines[0] if len(pipelines) == 1 else ""
            yield Schema(
                first(row, "schema_name"), place, tables, owner.partition(".")[2], pipeline
            )


def _tables(given: Any) -> dict[str, Table]:
    found = {}
    for name, table in as_dict(given).items():
        kinds = {
            str(c).lower(): first(about, "data_type")
            for c, about in as_dict(at(table, "columns")).items()
        }
        # A column with no type has had no value, and dlt has not made it.
        types = {name: _TYPES.get(kind, kind.upper()) for name, kind in kinds.items() if kind}
        if types and not is_mark(str(name)):
            parent = first(table, "parent").lower()
            found[str(name).lower()] = Table(
                first(table, "resource"), parent, types, line_of(table)
            )
    return found
