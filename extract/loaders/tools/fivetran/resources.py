"""Fivetran's Terraform provider."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ....dbt.documents import as_dict, line_of
from ....python.text import hole
from ...config.files import ConfigFiles
from ...config.terraform.modules import Module
from ...config.terraform.reading import decoded, owner, setting, whole
from ...config.terraform.values import Resource
from ...config.values import at, first, is_off, is_on, mappings
from ...syncs import Name, Stream, Sync, Wildcard, is_given


def read_module(configs: ConfigFiles, module: Module) -> Iterator[Sync]:
    choices = list(module.resources(("fivetran_connector_schema_config",)))
    destinations = list(module.resources(("fivetran_destination",)))
    for connector in module.resources(("fivetran_connector", "fivetran_connection")):
        layout = connector.get("destination_schema")
        name = setting(layout, "name", "prefix")
        own = [c for c in choices if owner(c.get("connector_id")) is connector]
        own += [c for c in choices if is_given(name) and setting(c, "connector_name") == name]
        choices = [config for config in choices if not any(config is taken for taken in own)]
        database = _database(configs, connector, destinations)
        yield _Connector(configs, connector, next(iter(own), None), database).sync
    # The connector of each of these was made outside this repository.
    for config in choices:
        yield _Connector(configs, config, config, "").sync


def _database(configs: ConfigFiles, connector: Resource, destinations: list[Resource]) -> str:
    def group(resource: Resource) -> object:
        given = resource.get("group_id")
        return id(owner(given)) if owner(given) is not None else given

    for destination in destinations:
        if owner(connector.get("group_id")) is destination or group(destination) == group(
            connector
        ):
            config = decoded(configs, destination.get("config"), destination)
            return setting(config, "database", "project_id", "catalog")
    return ""


class _Connector:
    def __init__(
        self, configs: ConfigFiles, connector: Resource, config: Resource | None, database: str
    ) -> None:
        layout = connector.get("destination_schema")
        self._database, self._prefix = database, setting(layout, "prefix")
        self._schema = setting(layout, "name") or setting(connector, "connector_name")
        given = setting(layout, "name", "prefix") or self._schema
        table = setting(layout, "table")
        name = "_".join(filter(None, [given, table])) if is_given(given) else connector.label
        self.sync = Sync("fivetran", name, connector.place, name, setting(connector, "service"))
        self._place = (config or connector).place
        self._schemas = _schemas(configs, config) if config is not None else {}
        self._lists_all = setting(config, "schema_change_handling") in (
            "BLOCK_ALL",
            "ALLOW_COLUMNS",
        )
        if table:
            self.sync.streams.append(self._stream("", table, {}, connector.place.line))
            self.sync.streams[0].file = ""
            return
        for schema, entry in self._schemas.items():
            for table, columns in _children(entry, "table").items():
                if not is_off(at(entry, "enabled")) and not is_off(at(columns, "enabled")):
                    line = max(line_of(columns), self._place.line)
                    self.sync.streams.append(self._stream(schema, table, columns, line))
        wording = "" if self.sync.streams else f"tables into {self._destination('*', '*')}"
        self.sync.wildcards.append(Wildcard(self._guess, wording, connector.place.line))

    def _destination(self, schema: str, table: str) -> Name:
        spelled = partial(_normalised, is_database=bool(self._prefix))
        if self._prefix:
            return Name(self._database, f"{self._prefix}_{spelled(schema)}", spelled(table))
        return Name(self._database, self._schema or hole("schema"), spelled(table))

    def _stream(self, schema: str, table: str, entry: Any, line: int) -> Stream:
        source = Name("", schema if self._prefix else "", table)
        stream = Stream(source, self._destination(schema, table), line, file=self._place.file)
        for name, column in _children(entry, "column").items():
            if is_off(at(column, "enabled")):
                stream.record.set(name, None)
            else:
                stream.record.rename(
                    name, name, "SHA256({})" if is_on(at(column, "hashed")) else "{}"
                )
        stream.record.respell(partial(_normalised, is_database=bool(self._prefix)))
        return stream

    def _guess(self, table: Name) -> Iterator[Stream]:
        schema = table.schema.removeprefix(f"{self._prefix.lower()}_") if self._prefix else ""
        entries = [
            entry
            for name, entry in self._schemas.items()
            if not self._prefix or _normalised(name, True) == schema
        ]
        listed = [name for entry in entries for name in _children(entry, "table")]
        is_listed = any(self._destination(schema, name).table == table.table for name in listed)
        if not (self._lists_all or is_listed or any(is_off(at(e, "enabled")) for e in entries)):
            yield self._stream(schema, table.table, {}, self._place.line)


def _schemas(configs: ConfigFiles, config: Resource) -> dict[str, Any]:
    given = {key: whole(configs, config.get(key), config) for key in ("schemas", "schema")}
    given["schemas"] = given["schemas"] or whole(configs, config.get("schemas_json"), config)
    return _children(given, "schema")


def _children(entry: Any, level: str) -> dict[str, Any]:
    """Return a level's entries, from its map or from its deprecated blocks."""
    blocks = {first(block, "name"): block for block in mappings(at(entry, level))}
    return blocks | {str(name): child for name, child in as_dict(at(entry, f"{level}s")).items()}


def _normalised(name: str, is_database: bool) -> str:
    """An application's names are split at capitals. A database's are only put in lower case."""
    if not is_database:
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"^(?=\d)", "_", re.sub(r"[^\w\ue000\ue001*]+", "_", name)).lower()
