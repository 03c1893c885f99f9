"""`explain`."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from ..explain.column_types import Types
from ..explain.composer import Composer
from ..explain.local import Local, Locals, printed
from ..explain.pieces import Pieces
from ..explain.trees import text
from ..results import Explanation, Gap, Step
from ..store import Store
from .listing import gaps

if TYPE_CHECKING:
    from .narration import Narrator


class Shared:
    """What the explanations of `columns` have in common, each part worked out once."""

    def __init__(self, store: Store, columns: list[str]) -> None:
        self._store = store
        self._columns = columns
        self.pieces = Pieces(store, columns, deep=columns)
        self.types = Types(self.pieces)
        self.local = Locals(self.pieces).of
        self._gaps: dict[frozenset[str], list[Gap]] = {}

    @cached_property
    def narrator(self) -> Narrator:
        from .narration import Narrator

        return Narrator(self._store, self.pieces, self._columns)

    def gaps(self, columns: list[str]) -> list[Gap]:
        relations = frozenset(self._store.names.split(column)[0] for column in columns)
        if relations not in self._gaps:
            self._gaps[relations] = gaps(self._store, sorted(relations))
        return self._gaps[relations]


def explain(store: Store, column: str, english: bool, shared: Shared | None = None) -> Explanation:
    shared = shared or Shared(store, [column])
    pieces = shared.pieces
    dialect = pieces.dialect_of(column)
    upstream = _nearest_first(pieces, column)
    steps = {step: shared.local(step) for step in upstream if pieces.writers[step]}
    composer = Composer(pieces, column, [column], deep=True)
    composed = composer.formula()
    parts = composer.parts()
    sql = text(composed, dialect)
    explanation = Explanation(
        column=column,
        type=shared.types.name(column),
        formula=steps[column].formula if steps else sql,
        composed=sql,
        parts=printed(parts, dialect),
        sources=sorted(source for source in upstream if pieces.is_source(source)),
        steps=[_step(pieces, step, found) for step, found in steps.items()],
        gaps=shared.gaps(upstream),
    )
    if not english:
        return explanation
    return replace(explanation, english=shared.narrator.told(column, composed, parts, steps))


def _nearest_first(pieces: Pieces, column: str) -> list[str]:
    order, seen = [column], {column}
    for target in order:
        order += [source for source in pieces.comes_from[target] if source not in seen]
        seen.update(pieces.comes_from[target])
    return order


def _step(pieces: Pieces, column: str, found: Local) -> Step:
    writer = pieces.writers[column][0]
    expression = pieces.expressions[writer.projection]
    # The line where the value is worked out, not those that pass it on.
    while not expression.template and len(reads := pieces.reads(expression.id)) == 1:
        if reads[0] not in pieces.expressions:
            break
        expression = pieces.expressions[reads[0]]
    return Step(
        column=column,
        formula=found.formula,
        parts=found.parts,
        conditions=found.conditions,
        file=writer.file,
        line=expression.line,
    )
