"""Evaluate a program on DuckDB."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import duckdb
from duckdb import DuckDBPyConnection

from ..language.strata import stratify
from ..language.syntax import Program
from .functors import Faults
from .stratum_sql import StratumQuery
from .tables import Tables, create_scratch, scratch_name


def evaluate(
    connection: DuckDBPyConnection, program: Program, given: Tables, lazy: Collection[str] = ()
) -> dict[str, str]:
    """Derive every relation of `program` from the `given` tables, and say where each is.

    A `lazy` relation that does not recurse becomes a view, so that a reader's conditions reach
    into its rules.
    """
    tables = dict(given)
    faults = Faults()
    with reporting(faults):
        for stratum in stratify(program):
            name = stratum.relations[0]
            if not stratum.rules and name in tables:
                continue
            query = StratumQuery(stratum, program.relations, tables, faults)
            if query.is_mutual:
                shared = scratch_name(name)
                connection.execute(f"CREATE TEMP TABLE {shared} AS {query.sql()}")
                for name in stratum.relations:
                    part = query.part(name, shared)
                    tables[name] = create_scratch(connection, program.relations[name], part)
                connection.execute(f"DROP TABLE {shared}")
                continue
            fault_count = len(faults.errors)
            sql = query.sql()
            if name in lazy and not stratum.is_recursive and len(faults.errors) == fault_count:
                tables[name] = scratch_name(name)
                connection.execute(f"CREATE TEMP VIEW {tables[name]} AS {sql}")
            else:
                tables[name] = create_scratch(connection, program.relations[name], sql)
    return tables


def single_query(program: Program, given: Tables, relation: str) -> str:
    """`relation` as one query over the `given` tables, for a view."""
    tables = dict(given)
    definitions = []
    for index, stratum in enumerate(stratify(program)):
        if not stratum.rules and stratum.relations[0] in tables:
            continue
        query = StratumQuery(stratum, program.relations, tables, Faults())
        how = "MATERIALIZED" if stratum.is_recursive else "NOT MATERIALIZED"
        definitions.append(f"_stratum{index} AS {how} ({query.sql()})")
        for name in stratum.relations:
            tables[name] = f"({query.part(name, f'_stratum{index}')})"
    return f"WITH {', '.join(definitions)} FROM {tables[relation]}"


@contextmanager
def reporting(faults: Faults) -> Iterator[None]:
    """Raise a fault from SQL as the error that it stands for."""
    try:
        yield
    except duckdb.InvalidInputException as error:
        if number := re.search(rf"{Faults.PREFIX}(\d+)", str(error)):
            raise faults.errors[int(number[1])] from None
        raise
