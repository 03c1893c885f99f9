"""The rows that loaders keep about themselves in a warehouse. Only names are fetched."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..warehouses.clients.base import Client
    from ..warehouses.metadata import Stored

# Rows by `database.schema.table`, in lower case. The connection's own database is "".
Records = dict[str, list[dict[str, str]]]

# Worth listing even if the repository never names them.
SCHEMAS = frozenset({"fivetran_metadata", "fivetran_log", "census", "hightouch_audit"})

_NAMED = ("id", "name", "table_id", "schema_id", "connection_id", "connector_id")
_CONNECTION = ("connection_id", "connection_name", "connector_id", "connector_name")
_FIVETRAN = {
    "table_lineage": ("source_table_id", "destination_table_id"),
    "column_lineage": ("source_column_id", "destination_column_id"),
    "connection": (*_CONNECTION, "connector_type_id"),
    "connector": (*_CONNECTION, "connector_type_id"),
    **{
        f"{end}_{level}{suffix}": _NAMED
        for end in ("source", "destination")
        for level in ("schema", "table", "column")
        for suffix in ("", "_metadata")
    },
}
# A pipeline's `state` may hold tokens.
_DLT: dict[str, tuple[str, ...]] = {
    "_dlt_version": ("schema_name", "schema"),
    "_dlt_pipeline_state": ("pipeline_name",),
}
_HIGHTOUCH: dict[str, tuple[str, ...]] = {"sync_runs": ("model_name", "destination")}


def read_records(client: "Client", relations: Iterable["Stored"]) -> Records:
    relations = list(relations)
    with_lineage = {(r.database, r.schema) for r in relations if r.name.lower() == "table_lineage"}
    found: Records = {}
    for stored in relations:
        name, tables = stored.name.lower(), _DLT
        if (stored.database, stored.schema) in with_lineage:
            tables = _DLT | _FIVETRAN
        elif stored.schema.lower() == "hightouch_audit":
            tables = _HIGHTOUCH
        if columns := [c for c in stored.columns if c.lower() in tables.get(name, ())]:
            with client.tolerant(name):
                key = f"{stored.database}.{stored.schema}.{name}".lower()
                found[key] = _rows(client, stored, columns)
    return found


def _rows(client: "Client", stored: "Stored", columns: list[str]) -> list[dict[str, str]]:
    table = client.name(stored.database or client.database, stored.schema, stored.name)
    query = f"SELECT DISTINCT {', '.join(map(client.name, columns))} FROM {table}"
    spelled = {column.lower(): client.name(column) for column in stored.columns}
    if "schema" in spelled and {"inserted_at", "schema_name"} <= spelled.keys():
        at, name = spelled["inserted_at"], spelled["schema_name"]
        query += f" WHERE {at} IN (SELECT MAX({at}) FROM {table} GROUP BY {name})"
    elif "_fivetran_deleted" in spelled:
        query += f" WHERE NOT COALESCE({spelled['_fivetran_deleted']}, FALSE)"
    rows = [
        {c.lower(): _text(c.lower(), value) for c, value in zip(columns, row, strict=True)}
        for row in client.rows(query)
    ]
    return sorted(rows, key=lambda row: list(row.values()))


def _text(column: str, value: Any) -> str:
    if column != "schema":
        return "" if value is None else str(value)
    # Hints in a dlt schema can quote data.
    tables: dict[str, Any] = {
        name: {key: table[key] for key in ("resource", "parent") if key in table}
        | {"columns": {c: {"data_type": a.get("data_type")} for c, a in table["columns"].items()}}
        for name, table in json.loads(value)["tables"].items()
    }
    return json.dumps(tables)
