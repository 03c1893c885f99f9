"""What a `Project` returns. `to_dict` gives what the command's `--json` prints."""

from dataclasses import dataclass, field
from typing import Any, cast

import msgspec


@dataclass(frozen=True, kw_only=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        return cast(dict[str, Any], msgspec.to_builtins(self))


@dataclass(frozen=True, kw_only=True)
class Gap(Result):
    """Something that could not be followed."""

    file: str
    line: int
    reason: str
    advice: str
    # The relation whose lineage it may hide, when that is known.
    relation: str | None


@dataclass(frozen=True, kw_only=True)
class Build(Result):
    engine: str
    relations: int
    columns: int
    edges: int
    models: int
    # How many models have each degree of column lineage.
    complete: int
    partial: int
    none: int
    gaps: list[Gap]


@dataclass(frozen=True, kw_only=True)
class Model(Result):
    """A relation that a query builds."""

    id: str
    name: str
    kind: str
    file: str
    line: int
    columns: list[str]
    # complete, partial or none.
    lineage: str


@dataclass(frozen=True, kw_only=True)
class Source(Result):
    """A relation whose rows come from outside."""

    id: str
    name: str
    kind: str
    # Where it is declared, if anywhere.
    file: str | None
    line: int | None
    columns: list[str]


@dataclass(frozen=True, kw_only=True)
class Task(Result):
    """An Airflow task, a Dagster op in a job, or a Dagster asset."""

    name: str
    dag: str
    # Its operator's class; or asset, op, or dbt for one node of a dbt project.
    kind: str
    file: str
    line: int
    # The relations that it builds or changes, and the others that it reads.
    runs: list[str]
    reads: list[str]
    # The tasks that it runs directly after.
    follows: list[str]
    # The Dagster jobs that materialise it.
    jobs: list[str]
    # The schedules, sensors and assets that start its DAG or one of its jobs.
    started_by: list[str]


@dataclass(frozen=True, kw_only=True)
class Node(Result):
    id: str
    # column, test, task, or a relation's kind.
    kind: str
    hops: int
    # "value" when a value reaches it, and "rows" when only the choice of rows does.
    via: str
    # The node that it was reached from.
    previous: str
    # A step on the way rests on an assumption.
    assumed: bool


@dataclass(frozen=True, kw_only=True)
class Reach(Result):
    """What lies upstream or downstream of `id`, and the gaps that could hide more."""

    id: str
    nodes: list[Node]
    gaps: list[Gap]


@dataclass(frozen=True, kw_only=True)
class Hop(Result):
    source: str
    target: str
    # Kinds of edge; `rows` where one relation feeds another, and `column` from one to its column.
    kinds: list[str]
    file: str | None
    line: int | None
    assumed: bool


@dataclass(frozen=True, kw_only=True)
class Route(Result):
    """A shortest way from `source` to `target`. With no hops, none is known."""

    source: str
    target: str
    via: str | None
    hops: list[Hop]
    gaps: list[Gap]


@dataclass(frozen=True, kw_only=True)
class Condition(Result):
    label: str
    sql: str


@dataclass(frozen=True, kw_only=True)
class Part(Result):
    """A shared part of a long formula, which the formula names and does not repeat."""

    name: str
    formula: str


@dataclass(frozen=True, kw_only=True)
class Step(Result):
    column: str
    formula: str
    parts: list[Part]
    conditions: list[Condition]
    file: str
    line: int
    # The data on which `verify` bore it out: "real" or "synthetic".
    verified: str | None = None


@dataclass(frozen=True, kw_only=True)
class Key(Result):
    """Columns that are unique together. With none, the relation has at most one row."""

    columns: list[str]
    rests_on: list[str]
    sentence: str


@dataclass(frozen=True, kw_only=True)
class English(Result):
    sentence: str
    # A sentence for each shared part.
    parts: list[str]
    # The wordings of each relation's conditions, nearest relation first.
    conditions: dict[str, list[str]]
    grain: str | None
    # The filters that the terms of the column require.
    required_filters: list[str] = field(default_factory=list)
    # From each name in square brackets to its column.
    names: dict[str, str]
    # All that is quoted as SQL.
    verbatim: list[str]


@dataclass(frozen=True, kw_only=True)
class Explanation(Result):
    column: str
    type: str | None
    formula: str
    composed: str
    parts: list[Part]
    sources: list[str]
    steps: list[Step]
    gaps: list[Gap]
    english: English | None = None

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in super().to_dict().items() if value or key != "english"}


@dataclass(frozen=True, kw_only=True)
class Column(Result):
    id: str
    name: str
    type: str | None
    description: str | None
    tags: list[str]
    # In terms of the relations that its own query reads; None for a source's column.
    formula: str | None
    parts: list[Part]


@dataclass(frozen=True, kw_only=True)
class Description(Result):
    """A relation, a task, or one column with what is known of its relation."""

    id: str
    kind: str
    relation: str
    file: str | None
    line: int | None
    description: str | None
    tags: list[str]
    lineage: str | None
    columns: list[Column]
    conditions: list[Condition]
    grain: list[Key]
    reads: list[str]
    read_by: list[str]
    tests: list[str]
    # The tasks that build or change the relation; for a task, that task.
    tasks: list[Task] = field(default_factory=list)
    gaps: list[Gap]
