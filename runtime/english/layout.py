"""Helps to lay out wordings that are too long, or too many, to read as they come."""

import re

DEFINITION = "here, "
_DEEPEST = 2
_KEEPING = ", keeping every row of "
# Text, a name, quoted SQL, or a sign of the grammar's own.
_TOKEN = re.compile(
    r"""(?<![a-z])'(?:[^']|'')*'|\[(?:"(?:[^"\\]|\\.)*"|[^]"])*\]|(`+).*?\1|[()]"""
    r"|,(?= else )|(?= or, in another branch, )",
    re.DOTALL,
)


def alternatives(text: str, longest: int, depth: int = 0) -> list[tuple[int, str]]:
    """Cut a text that is too long before each alternative. Give each line its indentation."""
    cuts, level = [0], 0
    for token in _TOKEN.finditer(text):
        level += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] in (",", "") and level == depth:
            cuts.append(token.end())
    if len(text) <= longest or depth > _DEEPEST:
        return [(0, text)]
    if len(cuts) < 3:
        return alternatives(text, longest, depth + 1)
    lines = []
    for start, end in zip(cuts, [*cuts[1:], None], strict=True):
        # An inner choice's lines do not hold the brackets around it, so they are cut no further.
        arm = text[start:end].strip()
        inner = [(0, arm)] if depth else alternatives(arm, longest, 1)
        lines += [(indent + bool(start or indent), line) for indent, line in inner]
    return lines


def without_outer_joins(wordings: list[str]) -> tuple[list[str], int]:
    """Return a relation's other conditions with the definitions they need, and the joins' count."""
    joins = [w for w in wordings if w.startswith("rows are joined where") and _KEEPING in w]
    kept: list[str] = []
    for wording in wordings:
        name = _TOKEN.search(wording) if wording.startswith(DEFINITION) else None
        if any(name[0] in each for each in kept) if name else wording not in joins:
            kept.append(wording)
    return kept, len(joins)
