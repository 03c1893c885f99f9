"""Trino, through its client. It has no keys, and cannot say what has changed."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import requests
from trino import auth, dbapi

from ..connection import WarehouseError
from ..metadata import Stored
from .base import Client, Relations, add_columns, add_definitions

_METHODS = "none, ldap, jwt, certificate, oauth, oauth_console"


class Warehouse(Client):
    def open(self) -> None:
        given = self.connection
        self.database = given.need("catalog", "database").lower()
        credentials = self._credentials()
        limit = {"query_max_run_time": f"{int(given.seconds) + 1}s"}
        connect: Any = dbapi.connect
        self.session = connect(
            host=given.need("host"),
            user=given.get("impersonation_user", "user"),
            catalog=self.database,
            auth=credentials,
            # A password or token is never sent in the clear.
            http_scheme="https" if credentials else given.get("http_scheme") or "http",
            http_session=self._http(),
            session_properties=(given.get("session_properties") or {}) | limit,
            request_timeout=given.seconds,
            source="konstruct",
            **{key: int(port) for key, port in given.given("port").items()},
            **given.given("http_headers", "roles", "client_tags"),
        )

    def _http(self) -> Any:
        session, trusted = requests.Session(), self.connection.get("cert")
        if trusted is not None:
            # Set on the session, it would give way to REQUESTS_CA_BUNDLE.
            trusted = str(self.connection.path(trusted)) if isinstance(trusted, str) else trusted
            session.request = partial(session.request, verify=trusted)
        return session

    def _credentials(self) -> auth.Authentication | None:
        given = self.connection
        match given.get("method") or "none":
            case "none":
                return None
            case "ldap":
                return auth.BasicAuthentication(given.need("user"), given.need("password"))
            case "jwt":
                return auth.JWTAuthentication(given.need("jwt_token"))
            case "certificate":
                files = (given.need(key) for key in ("client_certificate", "client_private_key"))
                return auth.CertificateAuthentication(*(str(given.path(file)) for file in files))
            case "oauth" | "oauth_console":
                return auth.OAuth2Authentication()
            case method:
                raise WarehouseError(
                    f"the method {method} is not supported. Choose from: {_METHODS}"
                )

    def other_databases(self, names: Sequence[str]) -> list[str]:
        return [name for (name,) in self.rows("SHOW CATALOGS") if name.lower() in names]

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        rows = self.rows(f"""
            SELECT table_schema, table_name, table_type = 'VIEW'
            FROM {self.name(database)}.information_schema.tables
            WHERE table_schema IN ({self.listed(schemas)}) ORDER BY 1, 2""")
        return [Stored("", *row) for row in rows]

    def describe(self, database: str, relations: Relations) -> None:
        source, among = f"{self.name(database)}.information_schema", self.among(relations)
        columns = f"""
            SELECT table_schema, table_name, column_name, data_type FROM {source}.columns
            WHERE {among} ORDER BY ordinal_position"""
        add_columns(relations, self.rows(columns))
        with self.tolerant("view definitions"):
            views = f"SELECT table_schema, table_name, view_definition FROM {source}.views"
            add_definitions(relations, self.rows(f"{views} WHERE {among}"), self.dialect)
