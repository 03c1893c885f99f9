"""Konstruct: where a column comes from, how it is calculated, and what a change will break."""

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
    "Column",
    "Condition",
    "Description",
    "English",
    "Explanation",
    "Gap",
    "Hop",
    "Key",
    "KonstructError",
    "Model",
    "Node",
    "Part",
    "Project",
    "Reach",
    "Route",
    "Step",
]
