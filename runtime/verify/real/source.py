"""Runs an experiment on a sample of each input, from the warehouse that holds them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Protocol

from ...errors import KonstructError
from ...extraction import Client, Stored, Wanted, Warehouse, connect
from ..bench import Bench, CannotRun
from ..checker import Queries
from ..claims import STAR, Schema
from ..duckdb_bench import Sandbox
from ..experiment import Experiment
from ..queries import Query
from ..structure import Statement
from .copies import DuckDBCopies, RemoteCopies
from .links import Links

# The rest of a sample is rows that join nothing, or fail a filter.
MATCHING_SHARE = 0.9
MAX_PARTNERS = 6
MAX_SAMPLES = 3
MAX_WANTED = 1000
_WHOLE_NUMBER = re.compile(r"u?(tiny|small|big)?int(eger|64)?|number\(\d+,0\)", re.I)
_TEXT = re.compile(r"(text|string|varchar|character varying|uuid)(\(\d+\))?", re.I)


class Copies(Protocol):
    def copy(
        self, relation: str, stored: Stored, limit: int, wanted: Wanted, more: bool
    ) -> int: ...

    def calculate(self, relation: str, query: Query) -> None: ...

    def values(self, relation: str, column: str) -> list[str]: ...

    def bench(self, query: Query) -> Bench: ...

    def close(self) -> None: ...


class Real:
    data = "real"

    def __init__(
        self,
        warehouses: Sequence[Warehouse],
        queries: Queries,
        schema: Schema,
        seed: int,
        rows: int,
        seconds: float,
    ) -> None:
        self._queries, self._seed, self._rows, self._seconds = queries, seed, rows, seconds
        self._schema = schema
        self._now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
        self._open = ExitStack()
        self._warehouses: list[tuple[Warehouse, Client]] = []
        # A remote client serves one query at a time.
        self.is_parallel = all(warehouse.connection.is_local for warehouse in warehouses)
        for warehouse in warehouses:
            connection = warehouse.connection
            try:
                client = self._open.enter_context(closing(connect(connection)))
            except Exception as error:
                self.close()
                reason = connection.describe(error)
                raise KonstructError(f"The warehouse {connection.name}: {reason}.") from None
            self._warehouses.append((warehouse, client))

    def close(self) -> None:
        with suppress(Exception):  # A connection that has broken has been reported.
            self._open.close()

    def test(
        self, statement: Statement, query: Query, start: Callable[[Bench], Experiment]
    ) -> None:
        warehouse, client = max(
            self._warehouses,
            key=lambda pair: sum(
                r in pair[0].relations for r in (*query.reads, statement.relation)
            ),
        )
        # The first rows of one table may join nothing, where those of another do.
        for first in list(Links(statement).in_order(query.reads))[:MAX_SAMPLES] or [""]:
            with _reported(client), closing(self._copies(client)) as copies:
                sampler = _Sampler(copies, warehouse, self._queries, self._schema, self._rows)
                sampler.fill(statement, query, first)
                if start(copies.bench(query)).run(MAX_PARTNERS):
                    break

    def _copies(self, client: Client) -> Copies:
        if client.connection.kind == "postgres":
            from .postgres import PostgresCopies

            return PostgresCopies(client, self._seconds, self._seed)
        sandbox = Sandbox(self._seconds, client.files)
        return (DuckDBCopies if client.files else RemoteCopies)(
            client, sandbox, self._now, self._seed
        )


@contextmanager
def _reported(client: Client) -> Iterator[None]:
    try:
        yield
    except CannotRun:
        raise
    except Exception as error:
        if client.connection.is_local:
            raise
        # Clients raise errors of their own, whose messages may quote the values asked for.
        raise CannotRun(f"the warehouse would not give a sample ({type(error).__name__})") from None


class _Sampler:
    def __init__(
        self, copies: Copies, warehouse: Warehouse, queries: Queries, schema: Schema, rows: int
    ) -> None:
        self._copies, self._queries, self._rows = copies, queries, rows
        self._stored, self._schema = warehouse.relations, schema
        self._started: set[str] = set()
        self._done: set[str] = set()

    def fill(self, statement: Statement, query: Query, first: str = "") -> None:
        links = Links(statement)
        for relation in links.in_order([r for r in query.reads if r not in self._done], first):
            if relation in self._done:
                continue
            if (stored := self._stored.get(relation)) and not self._is_outdated(relation, stored):
                self._sample(relation, stored, self._wanted(relation, stored, links))
            else:
                self._calculate(relation)
            self._done.add(relation)

    def _is_outdated(self, relation: str, stored: Stored) -> bool:
        """Say whether a model has gained a column since it was last run."""
        gained = self._schema.columns[relation].keys() - {STAR, *map(str.lower, stored.columns)}
        return bool(gained and self._creating(relation))

    def _creating(self, relation: str) -> list[Statement]:
        return [s for s in self._queries.written.get(relation, []) if s.action == "create"]

    def _sample(self, relation: str, stored: Stored, wanted: Wanted) -> None:
        # A warehouse may refuse to search a table that it will give the first rows of.
        with suppress(Exception):
            if wanted:
                count = self._copies.copy(
                    relation, stored, int(self._rows * MATCHING_SHARE) or 1, wanted, False
                )
                self._copies.copy(relation, stored, self._rows - count, wanted, True)
                return
        self._copies.copy(relation, stored, self._rows, {}, False)

    def _calculate(self, relation: str) -> None:
        """An ephemeral model, or one that has not been run yet, is made from its own inputs."""
        creating = self._creating(relation)
        if not creating or relation in self._started:
            raise CannotRun(f"the warehouse does not have {relation}")
        self._started.add(relation)
        query, _ = self._queries.of(creating[0])
        self.fill(creating[0], query)
        self._copies.calculate(relation, query)

    def _wanted(self, relation: str, stored: Stored, links: Links) -> Wanted:
        wanted: dict[str, Sequence[int | str]] = {}
        for name, kind in stored.columns.items():
            column = f"{relation}.{name.lower()}"
            values = set(links.constants.get(column, ()))
            for partner in links.partners.get(column, ()):
                owner, _, other = partner.rpartition(".")
                values.update(self._copies.values(owner, other) if owner in self._done else ())
            if _WHOLE_NUMBER.fullmatch(kind):
                wanted[name] = sorted(int(v) for v in values if re.fullmatch(r"-?[0-9]{1,18}", v))
            elif _TEXT.fullmatch(kind):
                wanted[name] = sorted(values)
        return {name: values[:MAX_WANTED] for name, values in wanted.items() if values}
