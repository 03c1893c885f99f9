"""Konstruct: where a column comes from, how it is calculated, and what a change will break."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import KonstructError
from .project import Project

if TYPE_CHECKING:
    from .changes.results import (
        Affected,
        Calculation,
        Change,
        ChangedTerm,
        Conflict,
        Diff,
        History,
        Place,
        Rename,
        Revision,
        SettingChange,
        Unknown,
    )
    from .checks.results import Check, Doubt, Finding, ProofStep, Verdict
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
        Source,
        Step,
        Task,
    )
    from .search.results import Match, Reply, Search
    from .terms.results import Entity, Evidence, Measure, Ontology, Relationship, Term
    from .verify.results import (
        CheckedEdge,
        CheckedKey,
        CheckedModel,
        Movement,
        SkippedModel,
        Verification,
    )

__all__ = [
    "Affected",
    "Build",
    "Calculation",
    "Change",
    "ChangedTerm",
    "Check",
    "CheckedEdge",
    "CheckedKey",
    "CheckedModel",
    "Column",
    "Condition",
    "Conflict",
    "Description",
    "Diff",
    "Doubt",
    "English",
    "Entity",
    "Evidence",
    "Explanation",
    "Finding",
    "Gap",
    "History",
    "Hop",
    "Key",
    "KonstructError",
    "Match",
    "Measure",
    "Model",
    "Movement",
    "Node",
    "Ontology",
    "Part",
    "Place",
    "Project",
    "ProofStep",
    "Reach",
    "Relationship",
    "Rename",
    "Reply",
    "Revision",
    "Route",
    "Search",
    "SettingChange",
    "SkippedModel",
    "Source",
    "Step",
    "Task",
    "Term",
    "Unknown",
    "Verdict",
    "Verification",
]

# Making every result class would add a tenth to a look-up, so they load when first named.
_RESULTS = (
    ".results",
    ".checks.results",
    ".verify.results",
    ".changes.results",
    ".terms.results",
    ".search.results",
)


def __getattr__(name: str) -> object:
    for module in _RESULTS if name in __all__ else ():
        if found := getattr(import_module(module, __name__), name, None):
            return found
    raise AttributeError(f"module 'konstruct' has no attribute '{name}'")
