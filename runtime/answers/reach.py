"""`trace`, `impact` and `path`. The rules find the steps; here they are counted and ordered."""

from collections import defaultdict, deque
from typing import NamedTuple

from ..results import Gap, Hop, Node, Reach, Route
from ..store import Store
from .listing import as_gaps, places


class _Arrival(NamedTuple):
    previous: str
    hops: int
    assumed: bool


class _Steps:
    def __init__(self, store: Store, question: str, start: str) -> None:
        answer = store.ask(question, asked=[(start,)])
        self.start = start
        self.gaps: list[Gap] = as_gaps(answer["doubt"])
        self.following: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for origin, end, via in answer["step"]:
            self.following[origin].append((end, via))
        query = "SELECT source, target FROM assumed WHERE source IN ? OR target IN ?"
        pairs = store.rows(query, list(self.following), list(self.following))
        self.assumed = {pair if question == "impact" else pair[::-1] for pair in pairs}

    def arrivals(self, *allowed: str) -> dict[str, _Arrival]:
        """Return a shortest way to each node. Going between a relation and its column is no hop."""
        found = {self.start: _Arrival("", 0, False)}
        pending = deque([self.start])
        while pending:
            origin = pending.popleft()
            here = found[origin]
            for end, via in self.following.get(origin, ()):
                hops = here.hops + (via != "column")
                if via in allowed and (end not in found or hops < found[end].hops):
                    found[end] = _Arrival(
                        origin, hops, here.assumed or (origin, end) in self.assumed
                    )
                    (pending.appendleft if via == "column" else pending.append)(end)
        return found

    def by_value(self) -> dict[str, _Arrival]:
        return self.arrivals("value", "use")

    def by_rows(self) -> dict[str, _Arrival]:
        return self.arrivals("value", "rows", "column", "use")


def reach(store: Store, question: str, name: str) -> Reach:
    """Answer "trace" or "impact". A relation is answered with relations."""
    start = store.resolve(name)
    steps = _Steps(store, question, start)
    by_value = steps.by_value()
    arrivals = steps.by_rows() | by_value
    kinds = dict(
        store.rows("""
            SELECT id, kind FROM relation UNION ALL SELECT test, 'test' FROM data_test
            UNION ALL SELECT id, 'task' FROM task""")
    )
    nodes = [
        Node(
            id=id,
            kind=kinds.get(id, "column"),
            hops=arrival.hops,
            via="value" if id in by_value else "rows",
            previous=arrival.previous,
            assumed=arrival.assumed,
        )
        for id, arrival in arrivals.items()
        if arrival.hops and (id in kinds or start not in kinds)
    ]
    nodes.sort(key=lambda node: (node.via != "value", node.hops, node.id))
    return Reach(id=start, nodes=nodes, gaps=steps.gaps)


def route(store: Store, one: str, other: str) -> Route:
    """Return how two things connect, whichever is upstream."""
    ends = store.resolve(one), store.resolve(other)
    gaps: list[Gap] = []
    for source, target in (ends, ends[::-1]):
        steps = _Steps(store, "impact", source)
        gaps += [gap for gap in steps.gaps if gap not in gaps]
        for via, arrivals in (("value", steps.by_value()), ("rows", steps.by_rows())):
            # A relation is also reached when one of its columns is.
            arrived = [
                id for id in arrivals if target in (id, store.names.split(id)[0]) and id != source
            ]
            if arrived:
                end = min(arrived, key=lambda id: (arrivals[id].hops, id))
                hops = _hops(store, steps, arrivals, end)
                return Route(source=source, target=target, via=via, hops=hops, gaps=[])
    return Route(source=ends[0], target=ends[1], via=None, hops=[], gaps=gaps)


def _hops(store: Store, steps: _Steps, arrivals: dict[str, _Arrival], end: str) -> list[Hop]:
    pairs = []
    while end != steps.start:
        pairs.append((arrivals[end].previous, end))
        end = arrivals[end].previous
    details = defaultdict(list)
    for source, target, kind, file, line in store.ask("hops", asked=pairs)["hop_detail"]:
        details[source, target].append((kind, file, line))
    defined = places(store, [target for _, target in pairs])
    hops = []
    for source, target in reversed(pairs):
        found = details[source, target]
        vias = [via for node, via in steps.following[source] if node == target]
        file, line = found[0][1:] if found else defined.get(target, (None, None))
        kinds = sorted({kind for kind, _, _ in found if kind}) or vias[-1:]
        assumed = (source, target) in steps.assumed
        hops.append(
            Hop(source=source, target=target, kinds=kinds, file=file, line=line, assumed=assumed)
        )
    return hops
