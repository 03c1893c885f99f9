"""Shortens two long texts to where they differ."""

from difflib import SequenceMatcher
from itertools import takewhile

# How much of what two texts share is kept on each side of their difference.
CONTEXT = 50
# The share of their words from which two lines are taken to be one, before and after.
_ALIKE = 0.5


def around_difference(was: str | None, now: str | None) -> tuple[str | None, str | None]:
    """Shorten each line that has a counterpart on the other side."""
    if not was or not now or was == now:
        return was, now
    old, new = was.split("\n"), now.split("\n")
    free = list(range(len(new)))
    for at, line in enumerate(old):
        likeness = {to: SequenceMatcher(None, line.split(), new[to].split()) for to in free}
        best = max(free, key=lambda to: likeness[to].quick_ratio(), default=None)
        if best is not None and (len(old) == len(new) == 1 or likeness[best].ratio() >= _ALIKE):
            old[at], new[best] = _shortened(line, new[best])
            free.remove(best)
    return "\n".join(old), "\n".join(new)


def _shortened(was: str, now: str) -> tuple[str, str]:
    """Leave out most of a shared start and end, between words. A clause keeps its keyword."""
    if was == now:
        return was, now
    start = _shared(was, now)
    end = _shared(was[len(start) :][::-1], now[len(start) :][::-1])[::-1]
    before = after = ""
    first = last = 0
    if len(start) > 2 * CONTEXT and (first := start.rfind(" ", 0, -CONTEXT) + 1):
        keywords = takewhile(lambda word: word.isalpha() and word.isupper(), was[:first].split())
        before = " ".join([*keywords, "... "])
    if len(end) > 2 * CONTEXT and (space := end.find(" ", CONTEXT)) > 0:
        last, after = len(end) - space, " ..."
    was, now = (f"{before}{text[first : len(text) - last]}{after}" for text in (was, now))
    return was, now


def _shared(one: str, other: str) -> str:
    return "".join(a for a, _ in takewhile(lambda p: p[0] == p[1], zip(one, other, strict=False)))
