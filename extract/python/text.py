"""Strings that remember where each of their lines was written, and may have holes."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_CHARACTERS = 10 * 2**20
# Private-use characters, so that `str.format` and Jinja leave a hole alone.
_OPEN, _CLOSE = "\ue000", "\ue001"
HOLE = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")


class TooMuch(Exception):
    """A limit is passed. The message says which."""


class Place(NamedTuple):
    file: str
    line: int


class Text(str):
    file: str
    # For each of its lines, the line of `file`.
    lines: Sequence[int]


def located(text: str, file: str, lines: Sequence[int]) -> Text:
    found = Text(text)
    found.file, found.lines = file, lines
    return found


def starting_at(text: str, place: Place, last: int = 0) -> Text:
    """Return `text` as written from `place` on, but not past the line `last` if there is one."""
    lines = range(place.line, place.line + text.count("\n") + 1)
    return located(text, place.file, [min(line, last) for line in lines] if last else lines)


def hole(name: str) -> str:
    words = "_".join(re.findall(r"[^\W_]+", name.lower()))[:40]
    return f"{_OPEN}{words if words[:1].isalpha() else 'value' + words}{_CLOSE}"


def has_hole(text: str) -> bool:
    return _OPEN in text


def is_known_text(value: object) -> bool:
    return isinstance(value, str) and not has_hole(value)


def shown(text: str) -> str:
    """Return `text` with each hole as `{name}`, which the SQL reader takes for a placeholder."""
    return HOLE.sub(r"{\1}", text).encode(errors="replace").decode().replace("\0", "")


def require_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise TooMuch(f"it makes a value past the limit of {MAX_CHARACTERS >> 20} MB")


def joined(parts: Iterable[str], file: str = "") -> str:
    """Concatenate. The result belongs to `file`, or else to that of its longest part."""
    parts = list(parts)
    require_size(sum(map(len, parts)))
    texts = [part for part in parts if isinstance(part, Text) and file in ("", part.file)]
    if not texts:
        return "".join(parts)
    file = max(texts, key=len).file
    lines = [next(text for text in texts if text.file == file).lines[0]]
    is_blank = True
    for part in parts:
        if isinstance(part, Text) and part.file == file:
            if is_blank:
                lines[-1] = part.lines[0]
            lines += part.lines[1:]
        else:
            lines += lines[-1:] * part.count("\n")
        _, newline, tail = part.rpartition("\n")
        is_blank = (is_blank or bool(newline)) and not tail.strip()
    return located("".join(parts), file, lines)


def piece(text: str, start: int, end: int | None = None) -> str:
    part = text[start:end]
    if not isinstance(text, Text):
        return part
    first = text.count("\n", 0, start)
    return located(part, text.file, text.lines[first : first + part.count("\n") + 1])


def like(original: str, changed: str) -> str:
    """Return `changed`, which was made from `original`, with the best lines that can be told."""
    if not isinstance(original, Text):
        return changed
    count = changed.count("\n") + 1
    if count == len(original.lines):
        return located(changed, original.file, original.lines)
    if (at := original.find(changed)) >= 0:
        return piece(original, at, at + len(changed))
    first = max(_blank_lines(original) - _blank_lines(changed), 0)
    lines = list(original.lines[first : first + count])
    return located(changed, original.file, lines + lines[-1:] * (count - len(lines)))


def _blank_lines(text: str) -> int:
    return text.count("\n", 0, len(text) - len(text.lstrip()))
