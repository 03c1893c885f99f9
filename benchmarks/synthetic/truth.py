"""The lineage that the generator knows to be right."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from .relations import Json, Ref, Relation


def value_edges(relations: Iterable[Relation]) -> list[tuple[Ref, Ref]]:
    """Return (source, target) pairs, each after every edge into its source."""
    return [
        (origin, (relation.name, column.name))
        for relation in relations
        for column in relation.table.columns
        for origin in sorted(column.origins)
    ]


def reachable(start: Ref, neighbours: dict[Ref, list[Ref]]) -> set[Ref]:
    seen: set[Ref] = set()
    stack = [start]
    while stack:
        new = set(neighbours.get(stack.pop(), ())) - seen
        seen |= new
        stack += new
    return seen


def probes(edges: Iterable[tuple[Ref, Ref]]) -> Json:
    """Pick the deepest column with most ancestors, and the staging one with most reach."""
    up: dict[Ref, list[Ref]] = defaultdict(list)
    down: dict[Ref, list[Ref]] = defaultdict(list)
    hops: dict[Ref, int] = {}
    for source, target in edges:
        up[target].append(source)
        down[source].append(target)
        hops[target] = max(hops.get(target, 0), hops.get(source, 0) + 1)

    def widest(depth: int, neighbours: dict[Ref, list[Ref]], label: str) -> Json:
        candidates = (ref for ref in hops if hops[ref] == depth)
        size, (model, column) = max((len(reachable(r, neighbours)), r) for r in candidates)
        return {"model": model, "column": column, "hops_from_source": depth, label: size}

    return {
        "deep": widest(max(hops.values()), up, "upstream_columns"),
        "early": widest(1, down, "downstream_columns"),
    }
