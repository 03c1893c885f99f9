"""Statements that sqlglot has no tree for, said in statements that it has."""

from .routines import Routine
from .tokens import Tokens


def rewrite(tokens: Tokens, dialect: str, routine: Routine) -> list[Tokens] | None:
    return None
