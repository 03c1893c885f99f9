"""Which relation of one version is which in the other."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from ..versions.sides import Side

# The share of a file's words that must stay for it to count as renamed: with most of its columns,
# and with few.
SIMILAR_ENOUGH = 0.7
NEARLY_THE_SAME = 0.9


def match_relations(base: Side, head: Side) -> dict[str, str]:
    """Return the head's id for each relation that both versions make."""
    matched = {id: id for id in base.made & head.made}
    lost, new = sorted(base.made - head.made), sorted(head.made - base.made)
    taken: set[str] = set()
    for _, old, other in sorted(_candidates(base, head, lost, new)):
        if old not in matched and other not in taken:
            matched[old] = other
            taken.add(other)
    return matched


def _candidates(
    base: Side, head: Side, lost: list[str], new: list[str]
) -> Iterator[tuple[float, str, str]]:
    # A model that keeps its dbt name has only moved to another schema.
    by_alias = {name: id for id in new for name in head.aliases[id][-1:]}
    moved = {
        id: by_alias[name] for id in lost for name in base.aliases[id][-1:] if name in by_alias
    }
    yield from ((-2, old, other) for old, other in moved.items())
    new = sorted(set(new) - set(moved.values()))
    words = {other: _words(head, other) for other in new} if len(moved) < len(lost) else {}
    for old in (id for id in lost if id not in moved):
        names = base.columns[old].keys()
        matcher = SequenceMatcher(None, b=_words(base, old), autojunk=False)
        for other in new:
            theirs = head.columns[other].keys()
            shared = len(names & theirs) / (len(names | theirs) or 1)
            if base.kinds[old] != head.kinds[other] or not (shared or not names | theirs):
                continue
            matcher.set_seq1(words[other])
            ratio = matcher.quick_ratio()
            is_alike = ratio >= (SIMILAR_ENOUGH if shared >= 0.5 else NEARLY_THE_SAME)
            if is_alike and _reads_alike(base, head, old, other):
                yield -(ratio + shared) / 2, old, other


def _reads_alike(base: Side, head: Side, old: str, new: str) -> bool:
    """Two staging models may look alike, and yet be of different tables."""
    was, now = set(base.upstream[old]), set(head.upstream[new])
    return not was or bool(was & now) or not was <= head.kinds.keys()


def _words(side: Side, relation: str) -> list[str]:
    return re.findall(r"\w+", (side.text(side.file(relation)) or "").lower())


def stand_ins(base: Side, head: Side, lost: set[str]) -> dict[str, str]:
    """Return, for each of the `lost` relations, what a reference to it now resolves to."""
    orphans = {id for id, kind in head.kinds.items() if kind == "source" and id not in head.places}
    found = {}
    for id in lost:
        parts = id.split(".")
        names = [*(".".join(parts[at:]) for at in range(len(parts))), *base.aliases[id]]
        if orphan := next(
            (n for n in names if n in orphans and (n == id or n not in base.kinds)), None
        ):
            found[id] = orphan
    return found
