"""From the text of a TMDL file to objects that know their lines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

NAME = r"'(?:[^']|'')*'"
_PROPERTY = re.compile(r"([A-Za-z]\w*)\s*:\s*(.*)")
_OBJECT = re.compile(rf"(?:ref\s+)?([A-Za-z]\w*)(?:\s+({NAME}|[^='\s][^=]*?))?\s*(?:=\s*(.*))?")
_FENCE = "```"


@dataclass(eq=False)
class Item:
    """An object, or a property whose value is an expression."""

    kind: str  # in lower case
    name: str
    file: str
    line: int
    # What follows `=`, and where that starts.
    expression: str | None = None
    start: int = 0
    description: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    children: list[Item] = field(default_factory=list)

    def all(self, kind: str) -> list[Item]:
        return [child for child in self.children if child.kind == kind]

    def first(self, kind: str) -> Item | None:
        return next(iter(self.all(kind)), None)

    def flag(self, key: str, default: bool = False) -> bool:
        if key in self.properties:
            return self.properties[key].lower() == "true"
        return default or bool(self.first(key))


def unquoted(text: str, quote: str = "'") -> str:
    if len(text) > 1 and text[0] == text[-1] == quote:
        return text[1:-1].replace(quote * 2, quote)
    return text


def parse(text: str, file: str) -> tuple[Item, list[tuple[int, str]]]:
    """Return the file's objects, and each line that is not TMDL with the reason."""
    lines = text.split("\n")
    depths = [len(line[: len(line) - len(line.lstrip())].expandtabs(4)) for line in lines]
    step = min((d for d, line in zip(depths, lines, strict=True) if d and line.strip()), default=4)
    top = Item("file", "", file, 1)
    opened = [(-1, top)]
    problems: list[tuple[int, str]] = []
    described: list[str] = []
    at = 0
    while at < len(lines):
        line, depth, at = lines[at].strip(), depths[at], at + 1
        if line.startswith("///"):
            described.append(line[3:].strip())
        if not line or line.startswith("//"):
            continue
        while opened[-1][0] >= depth:
            opened.pop()
        if found := _PROPERTY.fullmatch(line):
            opened[-1][1].properties[found[1].lower()] = unquoted(found[2], '"')
        elif found := _OBJECT.fullmatch(line):
            item = Item(found[1].lower(), unquoted(found[2] or ""), file, at, found[3], at)
            item.description = " ".join(described)
            if found[3] == _FENCE:
                ends = (n for n in range(at, len(lines)) if lines[n].strip() == _FENCE)
                if (end := next(ends, None)) is None:
                    return top, [*problems, (at, f"this {_FENCE} is not closed")]
                item.expression, item.start, at = "\n".join(lines[at:end]), at + 1, end + 1
            elif found[3] is not None:
                # An object's properties are one level in, and its expression is further in.
                end = _end_of_body(lines, depths, at, depth, depth + step * bool(item.name))
                item.expression, at = "\n".join([found[3], *lines[at:end]]).rstrip(), end
            opened[-1][1].children.append(item)
            opened.append((depth, item))
        else:
            problems.append((at, "this line is neither an object nor a property"))
        described = []
    if top.properties:
        problems.append((1, f"`{next(iter(top.properties))}` belongs to no object"))
    return top, problems


def _end_of_body(lines: list[str], depths: list[int], start: int, own: int, inner: int) -> int:
    for at in range(start, len(lines)):
        line = lines[at].strip()
        if line and (depths[at] <= own or (depths[at] <= inner and _is_tmdl(line))):
            return at
    return len(lines)


def _is_tmdl(line: str) -> bool:
    """Tell a property from an expression that was typed one level too far out."""
    if _PROPERTY.fullmatch(line) or line.startswith("///"):
        return True
    found = _OBJECT.fullmatch(line)
    return bool(found and not re.match(r"(?i)(var|return|let|in|and|or|not)\b|\w+\s*[(\[]", line))
