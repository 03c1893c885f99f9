"""Evaluate a program on DuckDB."""

import re
from collections.abc import Collection
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from ..language.strata import Stratum, stratify
from ..language.syntax import Aggregate, Program, atoms, walk
from .functors import Faults
from .stratum_sql import StratumQuery
from .tables import Tables, scratch_name

_SHARED = "#stratum"


class Step(NamedTuple):
    """SQL that creates the tables of some `relations` from those of the ones it `reads`."""

    relations: list[str]
    reads: set[str]
    sql: str


class Plan:
    """The steps that derive every relation of `program` from the `given` tables, in order.

    The tables are temporary, or else in `database`. A `lazy` relation that only rearranges stored
    ones becomes a view, so that a reader's conditions reach into its rules. It may repeat rows
    unless an aggregate reads it: a recursive reader would pay for DISTINCT in every round.
    """

    def __init__(
        self, program: Program, given: Tables, lazy: Collection[str] = (), database: str = "temp"
    ) -> None:
        self.tables = dict(given)
        self.steps: list[Step] = []
        self._program = program
        self._database = database
        self._faults = Faults()
        self._counted = {
            atom.relation
            for rule in program.rules
            for node in walk(rule.body, deep=False)
            if isinstance(node, Aggregate)
            for atom in atoms(node.body)
        }
        rearranged = {name for name, each in program.relations.items() if each.table}
        for stratum in stratify(program):
            name = stratum.relations[0]
            if stratum.rules or name not in self.tables:
                reads = {atom.relation for rule in stratum.rules for atom in atoms(rule.body)}
                if stratum.rules and name in lazy and name not in given and reads <= rearranged:
                    rearranged.add(name)
                sql = self._statements(stratum, name in rearranged)
                self.steps.append(Step(stratum.relations, reads - {*stratum.relations}, sql))

    def _statements(self, stratum: Stratum, is_view: bool) -> str:
        query = StratumQuery(stratum, self._program.relations, self.tables, self._faults)
        name = stratum.relations[0]
        sql = query.sql(may_repeat=is_view and name not in self._counted)
        if not query.is_mutual:
            return self._create("VIEW" if is_view else "TABLE", name, sql)
        statements = [self._create("TABLE", _SHARED, sql)]
        shared = self.tables.pop(_SHARED)
        statements += [self._create("TABLE", n, query.part(n, shared)) for n in stratum.relations]
        return "; ".join([*statements, f"DROP TABLE {shared}"])

    def _create(self, what: str, relation: str, query: str) -> str:
        self.tables[relation] = f"{self._database}.main.{scratch_name(relation)}"
        temporary = "TEMP " if self._database == "temp" else ""
        return f"CREATE {temporary}{what} {self.tables[relation]} AS {query}"

    def run(self, connection: DuckDBPyConnection, step: Step) -> None:
        try:
            connection.execute(step.sql)
        except duckdb.InvalidInputException as error:
            if number := re.search(rf"{Faults.PREFIX}(\d+)", str(error)):
                raise self._faults.errors[int(number[1])] from None
            raise


def evaluate(
    connection: DuckDBPyConnection, program: Program, given: Tables, lazy: Collection[str] = ()
) -> dict[str, str]:
    """Derive every relation of `program` from the `given` tables, and say where each is."""
    plan = Plan(program, given, lazy)
    for step in plan.steps:
        plan.run(connection, step)
    return plan.tables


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
