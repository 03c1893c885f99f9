"""Helps to lay out wordings that are too long, or too many, to read as they come."""

import re

DEFINITION = "here, "
_KEEPING = ", keeping every row of "
# Text, a name, quoted SQL, or a sign of the grammar's own.
_TOKEN = re.compile(
    r"""(?<![a-z])'(?:[^']|'')*'|\[(?:"(?:[^"\\]|\\.)*"|[^]"])*\]|(`+).*?\1|[()]"""
    r"|,(?= else )|(?= or, in another branch, )",
    re.DOTALL,
)


def alternatives(sentence: str) -> list[str]:
    """Cut `sentence` before each alternative of its outermost choice."""
    cuts, depth = [0], 0
    for token in _TOKEN.finditer(sentence):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] in (",", "") and not depth:
            cuts.append(token.end())
    return [sentence[start:end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def without_outer_joins(wordings: list[str]) -> tuple[list[str], int]:
    """Return a relation's other conditions with the definitions they need, and the joins' count."""
    joins = [w for w in wordings if w.startswith("rows are joined where") and _KEEPING in w]
    kept: list[str] = []
    for wording in wordings:
        name = _TOKEN.search(wording) if wording.startswith(DEFINITION) else None
        if any(name[0] in each for each in kept) if name else wording not in joins:
            kept.append(wording)
    return kept, len(joins)
