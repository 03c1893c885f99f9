"""BigQuery, through Google's client."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from google.api_core.exceptions import GoogleAPICallError
from google.cloud import bigquery

from ..connection import WarehouseError
from ..metadata import Stored
from .base import Client, Relations, Wanted, add_columns, add_definitions, add_keys

# A LIMIT does not lower what a query costs.
DEFAULT_BYTES_BILLED = 10**9
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_OAUTH_SECRETS = ("refresh_token", "client_id", "client_secret", "token_uri")


class Warehouse(Client):
    def open(self) -> None:
        given = self.connection
        self.database = given.need("project", "database")
        billed = int(given.get("maximum_bytes_billed") or DEFAULT_BYTES_BILLED)
        self.session = bigquery.Client(
            project=given.get("execution_project") or self.database,
            credentials=self._credentials(),
            location=given.get("location"),
            client_options=given.given("api_endpoint"),
            default_query_job_config=bigquery.QueryJobConfig(
                maximum_bytes_billed=billed, job_timeout_ms=int(given.seconds * 1000) + 1
            ),
        )

    def _credentials(self) -> Any:
        import google.auth
        from google.auth import impersonated_credentials
        from google.oauth2 import credentials, service_account

        given = self.connection
        method, scopes = given.need("method"), given.get("scopes") or _SCOPES
        accounts: Any = service_account.Credentials
        if method == "oauth":
            found, _ = google.auth.default(scopes=scopes)
        elif method == "oauth-secrets":
            found = credentials.Credentials(given.get("token"), **given.given(*_OAUTH_SECRETS))
        elif method == "service-account":
            found = accounts.from_service_account_file(
                given.path(given.need("keyfile")), scopes=scopes
            )
        elif method == "service-account-json":
            info = given.get("keyfile_json")
            if isinstance(info, str):
                info = json.loads(info if info.lstrip().startswith("{") else base64.b64decode(info))
            found = accounts.from_service_account_info(info, scopes=scopes)
        else:
            raise WarehouseError(
                f"the method {method} is not supported. Choose from: oauth, oauth-secrets, "
                "service-account, service-account-json"
            )
        if account := given.get("impersonate_service_account"):
            return impersonated_credentials.Credentials(found, account, list(scopes))
        return found

    def rows(self, sql: str) -> list[Sequence[Any]]:
        seconds = self.connection.seconds
        return [
            row.values() for row in self.session.query(sql, timeout=seconds).result(timeout=seconds)
        ]

    def other_databases(self, names: Sequence[str]) -> list[str]:
        return list(names)  # A project that may be read need not be one that may be listed.

    def schemas(self, database: str) -> list[str]:
        listed = self.session.list_datasets(database, timeout=self.connection.seconds)
        return [dataset.dataset_id for dataset in listed]

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        found = []
        for schema in schemas:
            versions: dict[str, Any] = {}
            # Without this, which needs the right to read data, every table is described again.
            with suppress(GoogleAPICallError):
                tables = f"{self.name(database, schema)}.__TABLES__"
                query = f"SELECT table_id, last_modified_time FROM {tables}"
                versions = {row[0]: row[1] for row in self.rows(query)}
            with self.tolerant(schema):
                for table in self.session.list_tables(f"{database}.{schema}"):
                    version = str(versions.get(table.table_id, ""))
                    is_view = "VIEW" in (table.table_type or "")
                    found.append(Stored("", schema, table.table_id, is_view, version))
        return found

    def describe(self, database: str, relations: Relations) -> None:
        for schema in sorted({schema for schema, _ in relations}):
            source = f"{self.name(database, schema)}.INFORMATION_SCHEMA"
            with self.tolerant(schema):
                columns = f"""
                    SELECT table_schema, table_name, column_name, data_type FROM {source}.COLUMNS
                    WHERE ordinal_position IS NOT NULL ORDER BY ordinal_position"""
                add_columns(relations, self.rows(columns))
            if any(stored.is_view for stored in relations.values() if stored.schema == schema):
                with self.tolerant(f"view definitions of {schema}"):
                    views = f"SELECT table_schema, table_name, view_definition FROM {source}.VIEWS"
                    add_definitions(relations, self.rows(views), self.dialect)
            with self.tolerant(f"keys of {schema}"):
                # Only the columns of a foreign key have a position in another constraint.
                keys = f"""
                    SELECT table_schema, table_name, constraint_name, 'PRIMARY KEY', column_name
                    FROM {source}.KEY_COLUMN_USAGE WHERE position_in_unique_constraint IS NULL
                    ORDER BY ordinal_position"""
                add_keys(relations, self.rows(keys))

    def sample(
        self, stored: Stored, limit: int, wanted: Wanted, matching: bool
    ) -> list[Sequence[Any]]:
        if wanted or stored.is_view:
            return super().sample(stored, limit, wanted, matching)
        # Listing rows runs no query, so the size of the table does not matter.
        table = f"{stored.database or self.database}.{stored.schema}.{stored.name}"
        rows = self.session.list_rows(table, max_results=limit, timeout=self.connection.seconds)
        return [[row.get(name) for name in stored.columns] for row in rows]
