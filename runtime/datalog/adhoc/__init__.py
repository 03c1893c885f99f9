"""Users' own programs, with the library in scope."""

from ..limits import Limits
from .answers import Answer, Proof, Table
from .runner import check_text, frame, run, run_shipped

__all__ = ["Answer", "Limits", "Proof", "Table", "check_text", "frame", "run", "run_shipped"]
