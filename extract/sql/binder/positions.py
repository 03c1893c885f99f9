"""Matches two lists of columns by position, where a star may hide how many there are."""

from collections.abc import Sequence


def align(left: Sequence[bool], right: Sequence[bool]) -> dict[int, int]:
    """Return the places of `right` by those of `left` that surely match them.

    Each list says which of its columns have a sure place. Those before the first doubtful
    column match from the start, and those after the last match from the end.
    """
    pairs: dict[int, int] = {}
    size = min(len(left), len(right))
    while len(pairs) < size and left[len(pairs)] and right[len(pairs)]:
        pairs[len(pairs)] = len(pairs)
    for back in range(1, size - len(pairs) + 1):
        if not (left[-back] and right[-back]):
            break
        pairs[len(left) - back] = len(right) - back
    return pairs
