"""What `Project.check` returns."""

from dataclasses import dataclass

from ..results import Result


@dataclass(frozen=True, kw_only=True)
class ProofStep(Result):
    """One fact behind a finding. It supports the nearest earlier step of a lesser `depth`."""

    text: str
    file: str | None
    line: int | None
    depth: int


@dataclass(frozen=True, kw_only=True)
class Finding(Result):
    check: str
    # The output relation of the check that holds `row`.
    rule: str
    # error or warning.
    level: str
    message: str
    file: str
    line: int
    row: dict[str, str | int | float]
    proof: list[ProofStep]
    # The same for as long as the finding is, wherever its lines move.
    fingerprint: str


@dataclass(frozen=True, kw_only=True)
class Doubt(Result):
    """Why `check` may have missed a finding: mostly a gap."""

    check: str
    message: str
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Check(Result):
    name: str
    question: str
    # failed if it has findings, else inconclusive if it has doubts, else passed.
    status: str


@dataclass(frozen=True, kw_only=True)
class Verdict(Result):
    # Whether `konstruct check` exits with 0.
    passed: bool
    findings: list[Finding]
    inconclusive: list[Doubt]
    checks: list[Check]
    # How many findings the baseline accepts, and how many of its entries no longer occur.
    baselined: int
    fixed: int
    notes: list[str]
