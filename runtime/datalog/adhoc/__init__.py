"""Users' own programs, with the library in scope."""

from ..limits import Limits
from .answers import Answer, Proof, Table
from .runner import frame, run

__all__ = ["Answer", "Limits", "Proof", "Table", "frame", "run"]
