"""Snowflake, through its connector."""

import base64
import os
from collections.abc import Sequence
from contextlib import closing
from itertools import product
from operator import itemgetter
from typing import Any

import snowflake.connector

from ..metadata import Stored
from .base import Client, Relations, add_columns, add_definitions, add_keys

_KEYS = {"PRIMARY KEYS": "PRIMARY KEY", "UNIQUE KEYS": "UNIQUE"}
_PASSED_ON = (
    *("user", "password", "warehouse", "role", "host", "protocol", "proxy_host", "proxy_port"),
    *("authenticator", "token", "workload_identity_provider", "workload_identity_entra_resource"),
)


class Warehouse(Client):
    def open(self) -> None:
        given = self.connection
        # Otherwise the connector probes cloud metadata addresses, to report where it runs.
        os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
        written = given.need("database")
        self.database = written.strip('"') if written.startswith('"') else written.upper()
        self.session = snowflake.connector.connect(
            account=given.need("account"),
            database=written,
            login_timeout=int(given.seconds) + 1,
            network_timeout=int(given.seconds) + 1,
            # From version 5, it warns unless it is told.
            enable_server_session_keep_alive_auto_detection=False,
            session_parameters={
                "STATEMENT_TIMEOUT_IN_SECONDS": int(given.seconds) + 1,
                "CLIENT_TELEMETRY_ENABLED": False,
                "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False,
                "QUERY_TAG": "konstruct",
            },
            **self._credentials(),
        )

    def _credentials(self) -> dict[str, Any]:
        given = self.connection
        options = given.given(*_PASSED_ON) | {k: int(v) for k, v in given.given("port").items()}
        if options.get("authenticator") == "jwt":
            options["authenticator"] = "oauth"  # dbt's name for a token of an outside provider.
        elif options.get("authenticator") == "oauth" and given.get("oauth_client_secret"):
            options["token"] = self._access_token()
        if given.get("private_key", "private_key_path"):
            options["private_key"] = self._private_key()
        return options

    def _access_token(self) -> str:
        """With an OAuth client, a profile's `token` is a refresh token."""
        import requests

        given = self.connection
        host = given.get("host") or f"{given.need('account')}.snowflakecomputing.com"
        address = f"{given.get('protocol') or 'https'}://{host}:{given.get('port') or 443}"
        answer = requests.post(
            f"{address}/oauth/token-request",
            data={"grant_type": "refresh_token", "refresh_token": given.need("token")},
            auth=(given.need("oauth_client_id"), given.need("oauth_client_secret")),
            timeout=given.seconds,
        )
        answer.raise_for_status()
        given.from_environment.append(token := str(answer.json()["access_token"]))
        return token

    def _private_key(self) -> bytes:
        from cryptography.hazmat.primitives import serialization as keys

        given = self.connection
        text, phrase = given.get("private_key"), given.get("private_key_passphrase")
        data = text.encode() if text else given.path(given.need("private_key_path")).read_bytes()
        password = str(phrase).encode() if phrase else None
        if b"-----BEGIN" in data:
            key = keys.load_pem_private_key(data, password)
        else:
            key = keys.load_der_private_key(base64.b64decode(data), password)
        return bytes(
            key.private_bytes(keys.Encoding.DER, keys.PrivateFormat.PKCS8, keys.NoEncryption())
        )

    def other_databases(self, names: Sequence[str]) -> list[str]:
        return [row["name"] for row in self._shown("DATABASES") if row["name"].lower() in names]

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        # LAST_ALTERED also moves when only rows change.
        found = {
            (schema, name): Stored("", schema, name, listing == "views", str(changed or ""))
            for listing in ("tables", "views")
            for schema, name, changed in self.rows(f"""
                SELECT table_schema, table_name, last_ddl
                FROM {self.name(database)}.information_schema.{listing}
                WHERE table_schema IN ({self.listed(schemas)})""")
        }
        return [found[key] for key in sorted(found)]

    def describe(self, database: str, relations: Relations) -> None:
        source, among = f"{self.name(database)}.information_schema", self.among(relations)
        rows = self.rows(f"""
            SELECT table_schema, table_name, column_name, data_type,
                numeric_precision, numeric_scale
            FROM {source}.columns WHERE {among} ORDER BY ordinal_position""")
        add_columns(
            relations,
            (
                (*names, f"NUMBER({digits},{scale})" if kind == "NUMBER" and digits else kind)
                for *names, kind, digits, scale in rows
            ),
        )
        # The information schema names constraints, but not their columns.
        schemas = sorted({schema for (schema, _), found in relations.items() if not found.is_view})
        for schema, (shown, kind) in product(schemas, _KEYS.items()):
            with self.tolerant(f"{shown.lower()} of {schema}"):
                parts = self._shown(f"{shown} IN SCHEMA {self.name(database, schema)}")
                parts.sort(key=lambda part: int(part["key_sequence"]))
                named = itemgetter("schema_name", "table_name", "constraint_name")
                add_keys(relations, ((*named(part), kind, part["column_name"]) for part in parts))
        with self.tolerant("view definitions"):
            views = f"SELECT table_schema, table_name, view_definition FROM {source}.views"
            add_definitions(relations, self.rows(f"{views} WHERE {among}"), self.dialect)

    def _shown(self, what: str) -> list[dict[str, Any]]:
        with closing(self.session.cursor(snowflake.connector.DictCursor)) as cursor:
            return list(cursor.execute(f"SHOW {what}").fetchall())
