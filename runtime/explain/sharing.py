"""Chooses the parts of a formula to name, where expanding them all would be too long to read."""

from collections import Counter
from collections.abc import Callable, Iterator

from ..extraction import templates
from .pieces import Pieces

# In characters, roughly.
READABLE_LENGTH = 2000
SHORT_PART = 60
NAME_LENGTH = 20
MAX_DEPTH = 150

Reads = Callable[[str], list[str]]


def parts_to_name(pieces: Pieces, roots: list[str], expands: Callable[[str], bool]) -> list[str]:
    """Return the nodes to name, outermost first. `expands` says which columns are composed."""

    def reads(node: str) -> list[str]:
        return pieces.reads(node) if node in pieces.expressions or expands(node) else []

    order = list(_leaves_first(roots, reads))
    times = {node: _times_written(pieces, node, reads) for node in order}
    uses: Counter[str] = Counter()

    def measure(may_name: bool) -> tuple[int, list[str]]:
        lengths: dict[str, int] = {}
        depths: dict[str, int] = {}
        named = []
        for node in order:
            template = pieces.expressions[node].template if node in pieces.expressions else ""
            inner = sum(
                lengths.get(read, NAME_LENGTH) * count for read, count in times[node].items()
            )
            length = len(template) + inner or NAME_LENGTH
            depth = bool(template) + max((depths.get(read, 0) for read in times[node]), default=0)
            is_shared = length > SHORT_PART and uses[node] > 1
            is_clause = node in pieces.expressions and pieces.expressions[node].keyword
            if (
                may_name
                and (is_shared or depth > MAX_DEPTH)
                and not is_clause
                and node not in roots
            ):
                named.append(node)
                length, depth = NAME_LENGTH, 0
            lengths[node], depths[node] = length, depth
        return max((lengths[root] for root in roots), default=0), named

    if measure(False)[0] <= READABLE_LENGTH:
        return []
    for counted in times.values():
        uses.update(counted)
    return measure(True)[1][::-1]


def _times_written(pieces: Pieces, node: str, reads: Reads) -> dict[str, int]:
    """An operand that a template holds twice is written out twice."""
    counted: dict[str, int] = {}
    for read in reads(node):
        counted[read] = counted.get(read, 0) + 1
    if (expression := pieces.expressions.get(node)) and expression.template:
        for number, count in Counter(templates.PLACEHOLDER.findall(expression.template)).items():
            for operand in expression.operands.get(int(number), ()):
                if operand.read in counted:
                    counted[operand.read] += count - 1
    return counted


def _leaves_first(roots: list[str], reads: Reads) -> Iterator[str]:
    seen: set[str] = set()
    path = [("", iter(roots))]
    while path:
        node, waiting = path[-1]
        if (following := next((read for read in waiting if read not in seen), None)) is not None:
            seen.add(following)
            path.append((following, iter(reads(following))))
        elif path.pop()[0]:
            yield node
