"""The ORDER BY of a result that has no LIMIT. It changes no row, and so reaches nothing."""

import re
from collections.abc import Iterable, Mapping

from .algebra import has_aggregates
from .statements import Scope, Statements

_ORDINAL = re.compile(r"(?:(?<=BY )|(?<=, ))\d+(?=$|,| [A-Z])")


def final_order(statements: Statements, relation: str, columns: Iterable[str]) -> str:
    names = {str(number): name for number, name in enumerate(columns, 1)}
    found: set[str] = set()
    for root in statements.results(relation):
        scope = statements.scopes.get(root)
        while scope and not statements.marks(scope.id, "order"):
            scope = statements.scopes.get(scope.entries[0].read) if _keeps_order(scope) else None
        found.update(statements.marks(scope.id, "order") if scope else ())
    return _ORDINAL.sub(lambda number: names.get(number[0], number[0]), "\n".join(sorted(found)))


def _keeps_order(scope: Scope) -> bool:
    only_filters = all(clause.keyword == "WHERE" for clause in scope.clauses)
    return len(scope.entries) == 1 and only_filters and not has_aggregates(scope)


def is_same_order(was: str, now: str, renamed: Mapping[str, str]) -> bool:
    """A key may be written under either of the names that its column has had."""
    old, new = (re.findall(r"'[^']*'|\w+|\S", text) for text in (was, now))
    return len(old) == len(new) and all(
        after in (before, renamed.get(before)) for before, after in zip(old, new, strict=True)
    )
