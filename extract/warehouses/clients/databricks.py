"""Databricks with Unity Catalog, through its SQL connector."""

from collections.abc import Sequence
from typing import Any

from databricks import sql

from ..metadata import Stored
from .base import Client, Relations, add_columns, add_definitions, add_keys


class Warehouse(Client):
    def open(self) -> None:
        given = self.connection
        self.database = given.need("catalog", "database").lower()
        self.session = sql.connect(
            server_hostname=given.need("host"),
            http_path=given.need("http_path"),
            catalog=self.database,
            enable_telemetry=False,
            user_agent_entry="konstruct",
            _socket_timeout=given.seconds,
            _retry_stop_after_attempts_duration=max(given.seconds, 1),
            # Nested values then come as lists and dictionaries.
            _disable_pandas=True,
            **self._credentials(),
        )

    def _credentials(self) -> dict[str, Any]:
        given = self.connection
        if given.get("token"):
            return {"access_token": given.need("token")}
        if given.get("azure_client_secret"):
            names = "azure_client_id", "azure_client_secret", "azure_tenant_id"
            return {"auth_type": "azure-sp-m2m", **given.given(*names)}
        is_federated = given.get("auth_type") in ("env-oidc", "file-oidc")
        if not (is_federated or given.get("client_secret")):
            return {"auth_type": "databricks-oauth"}  # In a browser.
        from databricks.sdk.core import Config

        config = Config(
            host=given.need("host"),
            auth_type=given.need("auth_type") if is_federated else "oauth-m2m",
            **given.given("client_id", "client_secret", "oidc_token_filepath"),
        )
        return {"credentials_provider": lambda: config.authenticate}

    def other_databases(self, names: Sequence[str]) -> list[str]:
        return [name for (name,) in self.rows("SHOW CATALOGS") if name.lower() in names]

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        rows = self.rows(f"""
            SELECT table_schema, table_name, table_type, last_altered
            FROM {self.name(database)}.information_schema.tables
            WHERE table_schema IN ({self.listed(schemas)}) ORDER BY 1, 2""")
        return [
            Stored("", schema, name, "VIEW" in kind, str(changed or ""))
            for schema, name, kind, changed in rows
        ]

    def describe(self, database: str, relations: Relations) -> None:
        source, among = f"{self.name(database)}.information_schema", self.among(relations)
        columns = f"""
            SELECT table_schema, table_name, column_name, full_data_type FROM {source}.columns
            WHERE {among} ORDER BY ordinal_position"""
        add_columns(relations, self.rows(columns))
        with self.tolerant("keys"):
            keys = f"""
                SELECT k.table_schema, k.table_name, k.constraint_name, c.constraint_type,
                    k.column_name
                FROM {source}.key_column_usage k JOIN {source}.table_constraints c
                    ON c.constraint_schema = k.constraint_schema
                    AND c.constraint_name = k.constraint_name
                WHERE {self.among(relations, "k.")} ORDER BY k.ordinal_position"""
            add_keys(relations, self.rows(keys))
        with self.tolerant("view definitions"):
            views = f"SELECT table_schema, table_name, view_definition FROM {source}.views"
            add_definitions(relations, self.rows(f"{views} WHERE {among}"), self.dialect)
