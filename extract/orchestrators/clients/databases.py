"""Database clients: hooks, cursors, engines and the like, and the calls that hand them SQL."""

import re
from typing import Any

from ...python import formatting, operators
from ...python.text import is_known_text
from ...python.values import PASS, Call, Class, Library, Unknown, flattened
from .. import sql_text
from ..survey import Survey
from . import alchemy, shell
from .connections import connection_made_by, dialect_of

# A client's methods that take SQL first. The common names count only on what looks like a client.
_SURE = {"get_records", "get_first", "get_pandas_df", "get_df", "copy_expert", "exec_driver_sql"}
_SURE |= {"executemany", "execute_string", "executescript", "read_sql", "read_sql_query", "sql"}
_SURE |= {"read_gbq", "run_query", "query_and_wait", "read_database"}
_COMMON = {"execute", "run", "query", "execute_query", "execute_sql", "execute_queries"}
_COMMON |= {"fetch", "fetchrow", "fetchval", "copy", "command"}
_SECOND = {"execute_values", "execute_batch"}
METHODS = _SURE | _COMMON | _SECOND
_CLIENT = re.compile(r"cur|conn|\bcon\b|hook|engine|session|\bdb\b|sql", re.IGNORECASE)
_NOT_A_DATABASE = re.compile(r"^(?:subprocess|requests|asyncio|dlt)\b|Http|SSH|Operator|Sensor|ssh")


class Databases(Library):
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def call(self, callee: Unknown, call: Call) -> Any:
        name, survey = callee.last, self._survey
        if (composed := self._composed(callee, call)) is not PASS:
            return composed
        if callee.package == "subprocess" or callee.path == "os.system":
            if survey.tasks:
                shell.run(survey, call.get(0, "args"), call.kwargs.get("cwd"))
        elif name in ("to_sql", "insert_rows", "bulk_load", "read_sql_table", "write_pandas"):
            table = call.get(2 if name == "write_pandas" else 0, "name", "table", "table_name")
            parts = [part for part in (call.kwargs.get("schema"), table) if isinstance(part, str)]
            if isinstance(table, str):
                survey.names("reads" if name == "read_sql_table" else "writes", ".".join(parts))
        elif name in METHODS or "sql" in call.kwargs:
            self._send(callee, call)
        return PASS

    def _send(self, callee: Unknown, call: Call) -> None:
        name = callee.last
        value = call.get(1 if name in _SECOND else 0, "sql", "query", "statement", "operation")
        value = call.kwargs.get("sql", value)
        value = value.text if isinstance(value, alchemy.Statement) else value
        clients = [
            callee,
            *(
                v
                for v in (*call.args, *call.kwargs.values())
                if isinstance(v, Unknown) and v is not value
            ),
        ]
        words = " ".join(client.path for client in clients[: 1 if name in _COMMON else None])
        receiver = callee.path.removesuffix(name)
        is_client = (
            name in _SURE | _SECOND
            or "sql" in call.kwargs
            or (
                name in ("execute", "run", "query")
                and bool(_CLIENT.search(receiver) or dialect_of(receiver))
                and not _NOT_A_DATABASE.search(receiver)
            )
        )
        texts = [text for text in flattened(value) if isinstance(text, str)]
        if value is None or not (is_client or any(sql_text.is_sql(t) and " " in t for t in texts)):
            return
        if isinstance(value, Class) or (
            isinstance(value, Unknown)
            and value.path[:1] != "?"
            and value.last[:1].isupper()
            and not value.last.isupper()
            and not value.call
        ):
            self._survey.names("reads", alchemy.table_of(value)[0])  # `session.query(Model)`
            return
        if name == "query" and not texts and "session" in receiver.lower():
            return  # The ORM's query of some columns.
        if texts and not any(map(sql_text.is_sql, texts)) and all(map(is_known_text, texts)):
            return
        calls = [made for client in clients for made in client.calls()]
        connection = connection_made_by(calls)
        urls = [
            str(made.args[0]).partition("://")[0]
            for made in calls
            if made.args and isinstance(made.args[0], str) and "://" in made.args[0]
        ]
        dialect = dialect_of(" ".join([words, *urls]))
        self._survey.sql(value, dialect, connection, place=call.place)

    def _composed(self, callee: Unknown, call: Call) -> Any:
        """psycopg's wrappers, as the text that they stand for."""
        ev, name = self._survey.ev, callee.last
        if not callee.package.startswith("psycopg") or ".sql." not in callee.path:
            return PASS
        match name:
            case "SQL":
                return call.get(0)
            case "Identifier":
                return operators.spread(
                    lambda *parts: ".".join(f'"{formatting.as_text(ev, p)}"' for p in parts),
                    *call.args,
                )
            case "Literal":
                return operators.spread(lambda value: _literal(self._survey, value), call.get(0))
            case "Placeholder":
                return "%s"
            case "Composed":
                return formatting.join(ev, "", operators.items_of(ev, call.get(0)))
        return PASS


def _literal(survey: Survey, value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "NULL" if value is None else str(value)
    return "'" + formatting.as_text(survey.ev, value).replace("'", "''") + "'"
