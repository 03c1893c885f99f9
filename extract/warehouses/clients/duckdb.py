"""DuckDB files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..connection import Connection, WarehouseError
from ..metadata import Stored
from .base import Client, Relations, add_columns, add_definitions, add_keys, add_references

IN_USE = "is open in another program"


def database_files(connection: Connection) -> dict[str, Path]:
    """Return the local files of a connection, by the name that SQL calls each; its own first."""
    own = {"path": connection.get("path"), "alias": connection.get("database")}
    attached = connection.get("attach")
    files = {}
    for entry in [own, *(attached if isinstance(attached, list) else ())]:
        path = str(entry.get("path") or ":memory:") if isinstance(entry, dict) else ":memory:"
        # `md:` and `s3:` are remote, and `C:` is a drive.
        if not re.match(r":memory:|\w{2,}:", path) and entry.get("type", "duckdb") == "duckdb":
            files[str(entry.get("alias") or Path(path).stem)] = connection.path(path)
    return files


class Warehouse(Client):
    is_cheap = True

    def open(self) -> None:
        import duckdb

        self.session = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        )
        files = database_files(self.connection)
        self.files = {name: path for name, path in files.items() if path.is_file()}
        self.database = next(iter(files), "")
        for name, path in self.files.items():
            try:
                source = self.listed([str(path)])
                self.session.execute(
                    f"ATTACH {source} AS {self.name(name)} (READ_ONLY, TYPE duckdb)"
                )
            except duckdb.Error as error:
                is_locked = re.search("lock on file|already open|conflict", str(error), re.I)
                reason = IN_USE if is_locked else "is no DuckDB file that can be read"
                raise WarehouseError(f"{path.name} {reason}") from None
        self.session.execute("SET enable_external_access = false")

    def other_databases(self, names: Sequence[str]) -> list[str]:
        return [name for name in self.files if name.lower() in names]

    def schemas(self, database: str) -> list[str]:
        return [name for (name,) in self._of(database, "schema_name FROM duckdb_schemas()")]

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        tables = self._of(database, "schema_name, table_name, false FROM duckdb_tables()")
        views = self._of(database, "schema_name, view_name, true FROM duckdb_views()")
        return [Stored("", *row) for row in sorted([*tables, *views]) if row[0] in schemas]

    def describe(self, database: str, relations: Relations) -> None:
        table = "schema_name, table_name"
        columns = f"{table}, column_name, data_type FROM duckdb_columns()"
        add_columns(relations, self._of(database, columns, "ORDER BY column_index"))
        parts, constraints = "unnest(constraint_column_names)", "FROM duckdb_constraints()"
        keys = f"{table}, constraint_index, constraint_type, {parts} {constraints}"
        add_keys(relations, self._of(database, keys))
        parent = "schema_name, referenced_table, unnest(referenced_column_names)"
        foreign = "AND constraint_type = 'FOREIGN KEY'"
        add_references(
            relations, self._of(database, f"{table}, {parts}, {parent} {constraints}", foreign)
        )
        views = self._of(database, "schema_name, view_name, sql FROM duckdb_views()")
        add_definitions(relations, views, self.dialect)

    def _of(self, database: str, selection: str, rest: str = "") -> list[Any]:
        return self.rows(
            f"SELECT {selection} WHERE database_name = {self.listed([database])} {rest}"
        )
