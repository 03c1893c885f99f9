"""`trace`, `impact` and `path`. The rules find the steps; here they are counted and ordered."""

from collections import defaultdict, deque
from itertools import groupby
from operator import itemgetter

from ..results import Gap, Hop, Node, Reach, Route
from ..store import Store
from .listing import as_gaps, places

# The hops to a node, the node before it, and whether a step on the way was assumed.
_Arrivals = dict[str, tuple[int, str, bool]]


class _Steps:
    def __init__(self, store: Store, question: str, start: str) -> None:
        answer = store.ask(question, asked=[(start,)])
        self.start = start
        self.gaps: list[Gap] = as_gaps(answer["doubt"])
        self.assumed = set(answer["assumed_step"])
        self.following: dict[str, list[tuple[str, str, str]]] = {
            origin: list(steps) for origin, steps in groupby(answer["step"], itemgetter(0))
        }

    def arrivals(self, *allowed: str) -> _Arrivals:
        """Return a shortest way to each node. Going between a relation and its column is no hop."""
        following, assumed = self.following, self.assumed
        found = {self.start: (0, "", False)}
        pending = deque([self.start])
        while pending:
            origin = pending.popleft()
            so_far, _, is_assumed = found[origin]
            for _, end, via in following.get(origin, ()):
                hops = so_far + (via != "column")
                if via in allowed and (end not in found or hops < found[end][0]):
                    found[end] = hops, origin, is_assumed or (origin, end) in assumed
                    if end in following:
                        (pending.appendleft if via == "column" else pending.append)(end)
        return found

    def by_value(self) -> _Arrivals:
        return self.arrivals("value", "use")

    def by_rows(self) -> _Arrivals:
        return self.arrivals("value", "rows", "column", "use")


def reach(store: Store, question: str, name: str) -> Reach:
    """Answer "trace" or "impact". A relation is answered with relations."""
    start, kinds = store.resolve(name), store.kinds
    steps = _Steps(store, question, start)
    by_value = steps.by_value()
    nearest_first = sorted(
        (id not in by_value, hops, id, previous, assumed)
        for id, (hops, previous, assumed) in (steps.by_rows() | by_value).items()
        if hops and (id in kinds or start not in kinds)
    )
    nodes = [
        Node(
            id=id,
            kind=kinds.get(id, "column"),
            hops=hops,
            via="rows" if only_rows else "value",
            previous=previous,
            assumed=assumed,
        )
        for only_rows, hops, id, previous, assumed in nearest_first
    ]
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
                end = min(arrived, key=lambda id: (arrivals[id][0], id))
                hops = _hops(store, steps, arrivals, end)
                return Route(source=source, target=target, via=via, hops=hops, gaps=[])
    return Route(source=ends[0], target=ends[1], via=None, hops=[], gaps=gaps)


def _hops(store: Store, steps: _Steps, arrivals: _Arrivals, end: str) -> list[Hop]:
    pairs = []
    while end != steps.start:
        _, previous, _ = arrivals[end]
        pairs.append((previous, end))
        end = previous
    details = defaultdict(list)
    for source, target, kind, file, line in store.ask("hops", asked=pairs)["hop_detail"]:
        details[source, target].append((kind, file, line))
    defined = places(store, [target for _, target in pairs])
    hops = []
    for source, target in reversed(pairs):
        found = details[source, target]
        vias = [via for _, node, via in steps.following[source] if node == target]
        file, line = found[0][1:] if found else defined.get(target, (None, None))
        kinds = sorted({kind for kind, _, _ in found if kind}) or vias[-1:]
        assumed = (source, target) in steps.assumed
        hops.append(
            Hop(source=source, target=target, kinds=kinds, file=file, line=line, assumed=assumed)
        )
    return hops
