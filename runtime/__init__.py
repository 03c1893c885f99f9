"""Konstruct: where a column comes from, how it is calculated, and what a change will break."""

from .checks.results import Check, Doubt, Finding, ProofStep, Verdict
from .errors import KonstructError
from .project import Project
from .results import (
    Build,
    Column,
    Condition,
    Description,
    English,
    Explanation,
    Gap,
    Hop,
    Key,
    Model,
    Node,
    Part,
    Reach,
    Route,
    Step,
)

__all__ = [
    "Build",
    "Check",
    "Column",
    "Condition",
    "Description",
    "Doubt",
    "English",
    "Explanation",
    "Finding",
    "Gap",
    "Hop",
    "Key",
    "KonstructError",
    "Model",
    "Node",
    "Part",
    "Project",
    "ProofStep",
    "Reach",
    "Route",
    "Step",
    "Verdict",
]
