"""What `Project.verify` returns. None of it holds a data value."""

from dataclasses import dataclass

from ..results import Result


@dataclass(frozen=True, kw_only=True)
class CheckedEdge(Result):
    source: str
    # None for a filter, join or group edge, which counts once for the whole relation.
    target: str | None
    kind: str
    confirmed: bool


@dataclass(frozen=True, kw_only=True)
class Movement(Result):
    """A change to `source` moved `target`, and the lineage does not say that it can."""

    source: str
    target: str
    perturbation: str


@dataclass(frozen=True, kw_only=True)
class CheckedKey(Result):
    columns: list[str]
    holds: bool


@dataclass(frozen=True, kw_only=True)
class CheckedModel(Result):
    model: str
    # "real" or "synthetic".
    data: str
    # Changes with the model's formulas and conditions.
    fingerprint: str
    # Whether its query gave any row.
    has_rows: bool
    edges: list[CheckedEdge]
    movements: list[Movement]
    keys: list[CheckedKey]
    # Columns that move by chance, or with the order in which rows are stored.
    not_deterministic: list[str]
    # Why some of the statements that write it were not run.
    not_run: list[str]


@dataclass(frozen=True, kw_only=True)
class SkippedModel(Result):
    model: str
    reason: str
    # How many edges go unchecked. They are not among those `claimed`.
    edges: int


@dataclass(frozen=True, kw_only=True)
class Verification(Result):
    data: str
    seed: int
    rows: int
    claimed: int
    confirmed: int
    not_exercised: int
    unexplained: int
    broken_keys: int
    skipped: list[SkippedModel]
    models: list[CheckedModel]
