"""PostgreSQL, through psycopg."""

from collections.abc import Sequence
from typing import Any

import psycopg

from ..metadata import Stored
from .base import Client, Relations, add_columns, add_definitions, add_keys, add_references

_TABLES = """(
    SELECT c.oid, n.nspname AS table_schema, c.relname AS table_name,
        c.relkind IN ('v', 'm') AS is_view
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
) AS t"""


class Warehouse(Client):
    is_cheap = True

    def open(self) -> None:
        given = self.connection
        self.database = given.need("database", "dbname")
        self.session = psycopg.connect(
            host=given.need("host"),
            dbname=self.database,
            password=given.get("password", "pass"),
            connect_timeout=int(given.get("connect_timeout") or 10),
            application_name="konstruct",
            **given.given("port", "user", "sslmode", "sslcert", "sslkey", "sslrootcert"),
        )
        # Everything happens in one read-only transaction, which is never committed.
        self.session.read_only = True
        self.set("standard_conforming_strings", "on")
        self.set("statement_timeout", str(int(given.seconds * 1000) + 1))
        for setting in ("role", "search_path"):
            if given.get(setting):
                self.set(setting, str(given.get(setting)))

    def set(self, setting: str, value: str) -> None:
        self.session.execute("SELECT set_config(%s, %s, true)", (setting, value))

    def close(self) -> None:
        self.session.close()  # The server rolls the transaction back.

    def rows(self, sql: str) -> list[Sequence[Any]]:
        return list(self.result(sql)[1])

    def result(self, sql: str) -> tuple[list[psycopg.Column], list[Sequence[Any]]]:
        with self.session.transaction(force_rollback=True):
            # The protocol of prepared statements takes no more than one.
            cursor = self.session.execute(sql, prepare=True)
            return cursor.description, cursor.fetchall()

    def schemas(self, database: str) -> list[str]:
        return [
            name
            for (name,) in self.rows("SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_'")
        ]

    def relations(self, database: str, schemas: Sequence[str]) -> list[Stored]:
        rows = self.rows(f"""
            SELECT table_schema, table_name, is_view FROM {_TABLES}
            WHERE table_schema IN ({self.listed(schemas)}) ORDER BY 1, 2""")
        return [Stored("", *row) for row in rows]

    def describe(self, database: str, relations: Relations) -> None:
        # With no path to search, definitions name every table in full.
        self.set("search_path", "pg_catalog")
        among = self.among(relations)
        columns = f"""
            SELECT table_schema, table_name, attname, format_type(atttypid, atttypmod)
            FROM {_TABLES} JOIN pg_attribute ON attrelid = t.oid
            WHERE {among} AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
        add_columns(relations, self.rows(columns))
        keys = f"""
            SELECT table_schema, table_name, indexrelid,
                CASE WHEN indisprimary THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, attname
            FROM {_TABLES} JOIN pg_index ON indrelid = t.oid
            CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY AS k(number, place)
            JOIN pg_attribute ON attrelid = t.oid AND attnum = k.number
            WHERE {among} AND indisunique AND indisvalid AND k.place <= indnkeyatts
                AND indpred IS NULL AND indexprs IS NULL
            ORDER BY indexrelid, k.place"""
        add_keys(relations, self.rows(keys))
        references = f"""
            SELECT table_schema, table_name, own.attname, n.nspname, parent.relname, other.attname
            FROM {_TABLES} JOIN pg_constraint f ON f.conrelid = t.oid AND f.contype = 'f'
            CROSS JOIN unnest(f.conkey, f.confkey) AS k(own, other)
            JOIN pg_attribute own ON own.attrelid = f.conrelid AND own.attnum = k.own
            JOIN pg_attribute other ON other.attrelid = f.confrelid AND other.attnum = k.other
            JOIN pg_class parent ON parent.oid = f.confrelid
            JOIN pg_namespace n ON n.oid = parent.relnamespace
            WHERE {among} ORDER BY f.oid, k.own"""
        add_references(relations, self.rows(references))
        # This waits for a lock on each table that a view reads.
        with self.tolerant("view definitions"):
            views = f"""
                SELECT table_schema, table_name, pg_get_viewdef(t.oid, true)
                FROM {_TABLES} WHERE {among} AND is_view"""
            add_definitions(relations, self.rows(views), self.dialect)
