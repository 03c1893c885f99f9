"""The part of the graph that `--select` asks for, as queries over the store."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..answers.listing import edges_query
from ..checks.selection import Selector
from ..datalog.engines.tables import listed
from ..errors import KonstructError
from ..store import Store


@dataclass(frozen=True)
class Selection:
    """The edges that lead `into` some nodes, and those that lead `out_of` some. None is all."""

    into: list[str] | None = None
    out_of: list[str] | None = None

    def keeps(self, source: str, target: str) -> str:
        """Return the SQL condition on a link whose ends are the expressions given."""
        if self.into is None or self.out_of is None:
            return "true"
        return f"({target} IN {listed(self.into)} OR {source} IN {listed(self.out_of)})"

    def edges(self) -> str:
        return edges_query(self.keeps("e.source", "e.target"))


def select(store: Store, selectors: Sequence[str]) -> Selection:
    if not selectors:
        return Selection()
    selector = Selector(store)
    asked: dict[str, list[tuple[str]]] = {"named": [], "with_parents": [], "with_children": []}
    for word in (word for text in selectors for word in _words(selector, text)):
        name, has_parents, has_children = _parsed(selector, word)
        found = [(id,) for id in sorted(selector.select(name, "any"))]
        asked["with_parents"] += found * has_parents
        asked["with_children"] += found * has_children
        asked["named"] += found * (not has_parents and not has_children)
    rows = store.ask("export", **asked)
    return Selection([id for (id,) in rows["into"]], [id for (id,) in rows["out_of"]])


def _is_name(selector: Selector, text: str) -> bool:
    with suppress(KonstructError):
        return bool(selector.select(text, "any"))
    return False


def _words(selector: Selector, text: str) -> list[str]:
    """Spaces separate selectors, as in dbt, unless they are part of one name."""
    if not text.strip("+ "):
        raise KonstructError("--select needs a name, such as +orders.revenue, or tag:NAME.")
    words = text.split()
    return [text] if len(words) > 1 and _is_name(selector, _parsed(selector, text)[0]) else words


def _parsed(selector: Selector, word: str) -> tuple[str, bool, bool]:
    name = word.removeprefix("+")
    # A column may be called `c++`.
    has_children = name.endswith("+") and not _is_name(selector, name)
    return name[:-1] if has_children else name, word.startswith("+"), has_children
