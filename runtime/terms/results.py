"""What `define` and `ontology` return."""

from dataclasses import dataclass

from ..results import Gap, Result


@dataclass(frozen=True, kw_only=True)
class Term(Result):
    name: str
    # entity, measure or term.
    kind: str
    definition: str | None
    synonyms: list[str]
    owner: str | None
    # draft, approved or deprecated.
    status: str | None
    approved_on: str | None
    grain: str | None
    required_filters: list[str]
    sensitivity: list[str]
    # The columns that it is bound to, and each in terms of sources. A listing has no `formulas`.
    columns: list[str]
    formulas: dict[str, str]
    # For a dbt metric: its formula, the other columns that this reads, and the terms that it uses.
    formula: str | None
    inputs: list[str]
    uses: list[str]
    file: str
    line: int
    gaps: list[Gap]


@dataclass(frozen=True, kw_only=True)
class Entity(Result):
    name: str
    # inferred, declared or verified.
    status: str
    definition: str | None
    # The key of each relation whose rows are these entities, and the other columns that name one.
    keys: list[str]
    references: list[str]


@dataclass(frozen=True, kw_only=True)
class Evidence(Result):
    """A test or join that ties two columns together."""

    # test, foreign_key, semantic_model or join.
    kind: str
    source: str
    target: str
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Relationship(Result):
    """A `child` refers to a `parent`, by `column`."""

    child: str
    parent: str
    column: str
    # many_to_one, one_to_one or many_to_many.
    cardinality: str
    status: str
    evidence: list[Evidence]


@dataclass(frozen=True, kw_only=True)
class Measure(Result):
    name: str
    # None for a dbt metric that no column holds.
    column: str | None
    # What each of its rows is about, when that is one entity.
    entity: str | None
    status: str
    # In terms of sources; for a dbt metric that no column holds, as dbt defines it.
    formula: str


@dataclass(frozen=True, kw_only=True)
class Ontology(Result):
    entities: list[Entity]
    relationships: list[Relationship]
    measures: list[Measure]
    gaps: list[Gap]
