"""What the lineage says of each model, and which models a user asks about."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..errors import KonstructError
from ..store import Store

STAR = "*"


@dataclass
class Claims:
    """The edges into one relation."""

    # Source, target and kind.
    values: list[tuple[str, str, str]] = field(default_factory=list)
    # Source and kind.
    rows: list[tuple[str, str]] = field(default_factory=list)
    # The columns that may move any output. One that is unnested may, though it has no edge.
    deciding: set[str] = field(default_factory=set)
    # The numbers of the keys that the relation's own tests and constraints state.
    stated_keys: set[int] = field(default_factory=set)

    @cached_property
    def targets(self) -> dict[str, set[str]]:
        targets = defaultdict(set)
        for source, target, _ in self.values:
            targets[source].add(target)
        return dict(targets)

    @cached_property
    def copies(self) -> set[str]:
        """The targets that nothing is calculated for."""
        calculated = {target for _, target, kind in self.values if kind != "copy"}
        return {target for _, target, _ in self.values} - calculated

    def __len__(self) -> int:
        return len(self.values) + len(self.rows)


def claims_of(store: Store, relations: Sequence[str]) -> dict[str, Claims]:
    rows = store.ask("verify", asked=[(relation,) for relation in relations])
    claims = {relation: Claims() for relation in relations}
    for relation, source, target, kind in rows["value_claim"]:
        claims[relation].values.append((source, target, kind))
    for relation, source, kind in rows["row_claim"]:
        claims[relation].deciding.add(source)
        if kind != "unnest":
            claims[relation].rows.append((source, kind))
    for relation, key in rows["stated_here"]:
        claims[relation].stated_keys.add(key)
    return claims


class Schema:
    """Every relation's columns, with their stated types, and its keys by number."""

    def __init__(self, store: Store) -> None:
        self.columns: dict[str, dict[str, str]] = defaultdict(dict)
        query = "SELECT relation, name, type FROM has_column ORDER BY relation, position"
        for relation, name, kind in store.rows(query):
            self.columns[relation][name] = kind
        self.keys: dict[str, dict[int, list[str]]] = defaultdict(dict)
        for relation, key, name in store.rows(
            """SELECT DISTINCT b.relation, key, c.name FROM grain_basis b
            LEFT JOIN grain g USING (relation, key) LEFT JOIN "column" c ON c.id = g."column"
            ORDER BY ALL"""
        ):
            self.keys[relation].setdefault(key, []).extend([name] if name else [])


def selected(store: Store, selectors: Sequence[str]) -> list[str]:
    """Return the models that `name`, `+name`, `name+` and `tag:name` stand for; all by default."""
    # What a BI tool holds is no SQL, and is in no warehouse.
    models = store.values(
        "SELECT relation FROM coverage EXCEPT SELECT node FROM property WHERE name = 'bi' "
        "ORDER BY ALL"
    )
    words = [word for selector in selectors for word in selector.split()]
    if not words:
        return models
    chosen, parents, children = set(), [], []
    for word in words:
        name = word.strip("+")
        if tag := re.fullmatch("tag:(.+)", name):
            found = store.values("SELECT node FROM tag WHERE tag IN ?", [tag[1]])
        else:
            found = [store.resolve(name, "relation")]
        chosen.update(found)
        parents += [(relation,) for relation in found if word.startswith("+")]
        children += [(relation,) for relation in found if word.endswith("+")]
    reached = store.ask("selection", with_parents=parents, with_children=children)["selected"]
    chosen.update(relation for (relation,) in reached)
    if not chosen.intersection(models):
        raise KonstructError(f"'{' '.join(words)}' selects no model.")
    return [model for model in models if model in chosen]
