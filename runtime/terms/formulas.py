"""Columns in terms of their sources."""

from collections.abc import Iterable

from ..explain.composer import Composer
from ..explain.pieces import Pieces
from ..explain.trees import text
from ..extraction import with_room
from ..store import Store


def composed(store: Store, columns: Iterable[str]) -> dict[str, str]:
    if not (columns := sorted(set(columns))):
        return {}
    pieces = Pieces(store, columns, deep=columns)

    def formula(column: str) -> str:
        composer, dialect = Composer(pieces, column, [column], deep=True), pieces.dialect_of(column)
        return text(composer.formula(), dialect) + "".join(
            f"\nwhere {text(leaf.node(), dialect)} = {text(part, dialect)}"
            for leaf, part in composer.parts()
        )

    return with_room(lambda: {column: formula(column) for column in columns})
