"""Values of a row that is being searched for, as SQL over cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .cells import Cell
from .pool import fill

MAX_TERM = 2_000
_CAST = re.compile(r"\(*(TRY_CAST\(+)?<0>\)*( AS (TEXT|\w*INT)\)+)?")


class Term(NamedTuple):
    """DuckDB's SQL for a value, in which `<0>` stands for the first cell."""

    sql: str
    cells: tuple[Cell, ...] = ()

    @property
    def cell(self) -> Cell | None:
        return self.cells[0] if self.cells and _CAST.fullmatch(self.sql) else None


def combined(sql: str, terms: Sequence[Term | None]) -> Term | None:
    """Put `terms` in the places of `sql`."""
    cells: list[Cell] = []
    filled = []
    for term in terms:
        if term is None or len(term.sql) > MAX_TERM:
            return None
        cells += [cell for cell in term.cells if cell not in cells]
        filled.append(f"({fill(term.sql, [f'<{cells.index(cell)}>' for cell in term.cells])})")
    return Term(fill(sql, filled), tuple(cells))
