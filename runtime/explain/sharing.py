"""Chooses the parts of a formula to name, where expanding them all would be too long to read."""

from collections import Counter
from collections.abc import Callable

from .pieces import Pieces

# In characters, roughly.
READABLE_LENGTH = 2000
SHORT_PART = 60
NAME_LENGTH = 20
MAX_DEPTH = 150
_BRANCH = "in another branch"

# For each node, the nodes that its formula holds, and how many times.
Uses = dict[str, dict[str, int]]


def parts_to_name(pieces: Pieces, roots: list[str], expands: Callable[[str], bool]) -> list[str]:
    """Return the nodes to name, outermost first. `expands` says which columns are composed."""
    uses = _leaves_first(pieces, roots, expands)
    if _longest(pieces, uses, roots) <= READABLE_LENGTH:
        return []
    times: Counter[str] = Counter()
    for counted in uses.values():
        times.update(counted)
    lengths: dict[str, int] = {}
    depths: dict[str, int] = {}
    named = set()
    for node, reads in uses.items():
        expression = pieces.expressions.get(node)
        template = expression.template if expression else ""
        length = _length(template, reads, lengths)
        depth = bool(template) + max((depths.get(read, 0) for read in reads), default=0)
        is_shared = length > SHORT_PART and times[node] > 1
        is_value = node not in roots and not (expression and expression.keyword)
        if is_value and (is_shared or depth > MAX_DEPTH):
            named.add(node)
            length, depth = NAME_LENGTH, 0
        lengths[node], depths[node] = length, depth
    return [node for node in reversed(uses) if node in named]


def stages_to_name(pieces: Pieces, roots: list[str], expands: Callable[[str], bool]) -> list[str]:
    """Return each big or repeated value that another is calculated from, outermost first.

    A value goes by the first column that stores it, since its author chose that name for readers.
    """
    uses = _leaves_first(pieces, roots, expands)
    lengths: dict[str, int] = {}
    # The node under whose name a node's value would be told.
    told_as: dict[str, str] = {}
    times: Counter[str] = Counter()
    named = set()
    for node, reads in uses.items():
        expression = pieces.expressions.get(node)
        template = expression.template if expression else ""
        if not template and len(reads) == 1:
            (read,) = reads
            lengths[node] = lengths.get(read, NAME_LENGTH)
            if inner := told_as.get(read):
                told_as[node] = node if not expression and inner in pieces.expressions else inner
        elif reads:
            own = {read: lengths.get(read, NAME_LENGTH) for read in reads}
            for read, count in reads.items():
                if (stage := told_as.get(read)) and stage not in roots:
                    times[stage] += count
                    if times[stage] > 1 or own[read] > _longest_unnamed(pieces, stage):
                        named.add(stage)
                        own[read] = NAME_LENGTH
            lengths[node] = _length(template or _BRANCH * len(reads), reads, own)
            if not (expression and expression.keyword):
                told_as[node] = node
    return [node for node in reversed(uses) if node in named]


def _longest_unnamed(pieces: Pieces, node: str) -> int:
    """A union's branch or a subquery has no name that would tell a reader anything."""
    expression = pieces.expressions.get(node)
    is_nameless = expression and not pieces.scopes[expression.scope].name
    return READABLE_LENGTH if is_nameless else SHORT_PART


def _longest(pieces: Pieces, uses: Uses, roots: list[str]) -> int:
    lengths: dict[str, int] = {}
    for node, reads in uses.items():
        expression = pieces.expressions.get(node)
        lengths[node] = _length(expression.template if expression else "", reads, lengths)
    return max((lengths[root] for root in roots), default=0)


def _length(template: str, reads: dict[str, int], lengths: dict[str, int]) -> int:
    length = len(template)
    for read, count in reads.items():
        length += lengths.get(read, NAME_LENGTH) * count
    return length or NAME_LENGTH


def _leaves_first(pieces: Pieces, roots: list[str], expands: Callable[[str], bool]) -> Uses:
    found: Uses = {}
    seen: set[str] = set()

    def visit(node: str) -> None:
        seen.add(node)
        reads = pieces.uses(node) if node in pieces.expressions or expands(node) else {}
        for read in reads:
            if read not in seen:
                visit(read)
        found[node] = reads

    for root in roots:
        if root not in seen:
            visit(root)
    return found
