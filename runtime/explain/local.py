"""Columns and relations in terms of their own queries' inputs."""

from dataclasses import dataclass
from functools import cache

from ..results import Condition, Part
from .composer import Composer, NamedParts
from .conditions import Shown, conditions
from .pieces import Pieces
from .trees import text


@dataclass(frozen=True)
class Local:
    formula: str
    shown: list[Shown]
    parts: list[Part]

    @property
    def conditions(self) -> list[Condition]:
        return [Condition(label=each.label, sql=each.sql) for each in self.shown]


class Locals:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        # Most columns of a relation have the same conditions.
        self._shown: dict[object, list[Shown]] = {}
        self.of = cache(self._of)

    def _of(self, subject: str, with_conditions: bool = True) -> Local:
        pieces = self._pieces
        clauses = [clause for clause, _ in pieces.labels[subject] if with_conditions]
        composer = Composer(pieces, subject, [subject, *clauses], deep=False)
        dialect = pieces.dialect_of(subject)
        own = text(composer.formula(), dialect) if subject in pieces.focused else ""
        shown: list[Shown] = []
        if clauses and composer.names_parts:
            shown = conditions(composer)
        elif clauses:
            if (bearing := pieces.bearing(subject)) not in self._shown:
                self._shown[bearing] = conditions(composer)
            shown = self._shown[bearing]
        return Local(own, shown, printed(composer.parts(), dialect))


def printed(parts: NamedParts, dialect: str) -> list[Part]:
    return [
        Part(name=text(leaf.node(), dialect), formula=text(tree, dialect)) for leaf, tree in parts
    ]
