"""Keeps a result small enough for an agent's context, and says what was left out."""

import json
from collections.abc import Collection
from typing import Any

MAX_CHARACTERS = 40_000
MAX_TEXT = 8_000
_MAX_NOTED = 20


def bounded(
    result: dict[str, Any], limit: int, offset: int, paged: Collection[str]
) -> dict[str, Any]:
    """Cut each list to `limit` items. Those at the `paged` paths start at `offset`."""
    items, text = limit, MAX_TEXT
    while True:
        cutter = _Cutter(items, text, offset, paged)
        found = {key: cutter.cut(value, key) for key, value in result.items()}
        notes = sorted(cutter.notes, key=lambda note: note["path"].count("["))[:_MAX_NOTED]
        found |= {"truncated": bool(notes), "cut": notes}
        if len(json.dumps(found, ensure_ascii=False)) <= MAX_CHARACTERS or (items, text) == (
            1,
            100,
        ):
            return found
        items, text = max(items * 2 // 3, 1), max(text * 2 // 3, 100)


class _Cutter:
    def __init__(self, items: int, text: int, offset: int, paged: Collection[str]) -> None:
        self._items = items
        self._text = text
        self._offset = offset
        self._paged = paged
        self.notes: list[dict[str, Any]] = []

    def cut(self, value: Any, path: str) -> Any:
        if isinstance(value, str) and len(value) > self._text:
            self._note(path, self._text, len(value), "characters")
            return f"{value[: self._text]}…"
        if isinstance(value, dict):
            # A small mapping is a record, whose fields all stay.
            kept = list(value.items())[: max(self._items, 30)]
            self._note(path, len(kept), len(value), "entries")
            return {key: self.cut(item, f"{path}.{key}") for key, item in kept}
        if not isinstance(value, list | tuple):
            return value
        start = self._offset if path in self._paged else 0
        shown = value[start : start + self._items]
        self._note(path, len(shown), len(value), "items")
        if path in self._paged and start + len(shown) < len(value):
            self.notes[-1]["next_offset"] = start + len(shown)
        return [self.cut(item, f"{path}[{at}]") for at, item in enumerate(shown)]

    def _note(self, path: str, shown: int, total: int, unit: str) -> None:
        if shown < total:
            self.notes.append({"path": path, "shown": shown, "total": total, "unit": unit})
