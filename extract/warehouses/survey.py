"""Brings a warehouse's listing up to date, as far as the warehouse lets it."""

import re
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager

from msgspec.structs import replace

from ..loaders.warehouse_records import SCHEMAS, read_records
from .clients import connect
from .clients.base import Client
from .connection import Connection
from .metadata import Listing, Stored

WORD = re.compile(r"[\w$]+(?:-[\w$]+)*")


class Survey:
    def __init__(self, connection: Connection, kept: Listing, words: set[str], databases: set[str]):
        self.problems: list[str] = []
        self._connection, self._kept = connection, kept
        # With no words, the repository names nothing, and every schema is wanted.
        self._words, self._databases = set(words), databases
        self._named = [name.lower() for name in connection.get("schemas") or ()]

    def listing(self) -> Listing:
        """Return the new listing, or the kept one if the warehouse is down or too slow."""
        outcome: Future[Listing] = Future()

        def run() -> None:
            try:
                with closing(connect(self._connection)) as client:
                    outcome.set_result(self._read(client))
            except BaseException as error:
                if not outcome.done():
                    outcome.set_exception(error)

        # Clients retry and wait in ways of their own. A daemon can be left behind.
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join(self._connection.seconds)
        if not outcome.done():
            self.problems = [f"it did not answer within {self._connection.seconds:g} s"]
        elif error := outcome.exception():
            self.problems = [self._connection.describe(error)]
        else:
            return outcome.result()
        return replace(self._kept, problems=self.problems)

    def _read(self, client: Client) -> Listing:
        client.tolerant = self._tolerating
        written = {name.rpartition(".")[0] for name in self._named} | self._databases
        others = sorted(written - {"", client.database.lower(), self._connection.known_as})
        relations = self._read_database(client, "")
        known = client.other_databases(others) if others else []
        for database in known:
            found = [old for old in self._kept.relations if old.database == database]
            with self._tolerating(database):
                found = self._read_database(client, database)
            relations += found
        is_secret = self._connection.known_as is not None
        for relation in relations if is_secret and client.database else ():
            seen = f"{self._connection.known_as}." if self._connection.known_as else ""
            real = rf'(?<![\w.])(["`]?){re.escape(client.database)}\1\.'
            relation.definition = re.sub(real, seen, relation.definition, flags=re.I)
        records = read_records(client, relations)
        database = "" if is_secret else client.database
        return Listing(self._connection.kind, database, relations, self.problems, records=records)

    def _read_database(self, client: Client, database: str) -> list[Stored]:
        kept = {(r.schema, r.name): r for r in self._kept.relations if r.database == database}
        real = database or client.database
        unread = client.schemas(real)
        found: list[Stored] = []
        # A view may read schemas that the repository does not name.
        while wanted := [schema for schema in unread if self._is_wanted(client, real, schema)]:
            unread = [schema for schema in unread if schema not in wanted]
            listed, changed = client.relations(real, wanted), []
            for at, relation in enumerate(listed):
                old = kept.get((relation.schema, relation.name))
                if old and relation.version and old.version == relation.version:
                    listed[at] = old
                else:
                    changed.append(relation)
            problems = len(self.problems)
            if changed:
                client.describe(real, {(r.schema, r.name): r for r in changed})
            for relation in listed:
                relation.database = database
                self._words.update(WORD.findall(relation.definition.lower()) if self._words else ())
            has_failed = len(self.problems) > problems
            for relation in changed if has_failed else ():
                relation.version = ""  # So that it is asked for again.
            found += self._described(listed, kept, has_failed)
        return found

    def _described(
        self, relations: Iterable[Stored], kept: dict[tuple[str, str], Stored], has_failed: bool
    ) -> Iterator[Stored]:
        for relation in relations:
            if relation.columns:
                yield relation
                continue
            if old := kept.get((relation.schema, relation.name)):
                yield old
            if relation.name.lower() in self._words and not has_failed:
                self.problems.append(f"it does not show the columns of {relation.name.lower()}")

    def _is_wanted(self, client: Client, database: str, schema: str) -> bool:
        name = schema.lower()
        if name in ("information_schema", "pg_catalog"):
            return False
        if name in SCHEMAS and not self._named:
            return True
        if self._named:
            own = name if database == client.database else None
            return own in self._named or f"{database.lower()}.{name}" in self._named
        default = str(self._connection.get("schema", "dataset") or "").lower()
        return not self._words or client.is_cheap or name == default or name in self._words

    @contextmanager
    def _tolerating(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.problems.append(self._connection.describe(Exception(f"{what}: {error}")))
