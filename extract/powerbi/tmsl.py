"""From a model in one JSON file, `model.bim`, to the objects that its TMDL would have."""

import json
import re
from bisect import bisect_left
from typing import Any

from .tmdl import Item

# The keys whose value is an expression that TMDL writes after the object's name.
_OWN = ("expression", "filterexpression")
# The keys whose value is an expression of its own.
_CHILDREN = ("targetexpression", "statusexpression", "trendexpression", "sourceexpression", "query")
_LEFT_OUT = ("annotations", "extendedproperties", "cultures", "perspectives", "credential")


class _Located(str):
    line: int


def parse(text: str, file: str) -> tuple[Item, list[tuple[int, str]]]:
    """Return the file's objects, or the line that is not a model with the reason."""
    top = Item("file", "", file, 1)
    try:
        document = _decoded(text)
        if not isinstance(document, dict) or not isinstance(document.get("model"), dict):
            return top, [(1, "this JSON has no `model`")]
        top.children.append(_item("model", document["model"], top))
    except (ValueError, RecursionError) as error:
        return top, [(getattr(error, "lineno", 1), "this is not valid JSON")]
    return top, []


def _decoded(text: str) -> Any:
    breaks = [found.start() for found in re.finditer("\n", text)]
    decoder: Any = json.JSONDecoder()
    scan_string = decoder.parse_string

    def located(whole: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = scan_string(whole, start, strict)
        found = _Located(value)
        found.line = bisect_left(breaks, start) + 1
        return found, end

    # Only the scanner that is written in Python calls `parse_string`.
    decoder.parse_string = located
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder.decode(text)


def _item(kind: str, given: dict[str, Any], parent: Item) -> Item:
    lines = (value.line for value in given.values() if isinstance(value, _Located))
    item = Item(kind, str(given.get("name", "")), parent.file, next(lines, parent.line))
    for key, value in given.items():
        key, values = key.lower(), value if isinstance(value, list) else [value]
        if key in _LEFT_OUT or value is None or not values:
            continue
        if all(isinstance(entry, dict) for entry in values):
            own = re.sub("ies$", "y", key).removesuffix("s") if isinstance(value, list) else key
            item.children += [_item(own, e, item) for e in values if e.get("type") != "rowNumber"]
            continue
        # A long text is a list of its lines.
        text, line = "\n".join(map(str, values)), getattr(values[0], "line", item.line)
        if key in _OWN:
            item.expression, item.start = text, line
        elif key in _CHILDREN:
            item.children.append(Item(key, "", item.file, line, text, line))
        elif key == "description":
            item.description = " ".join(text.split())
        else:
            item.properties[key] = text
    if kind == "partition" and (source := item.first("source")):
        item.expression = source.properties.get("type", "query")
    for end in ("from", "to") if kind == "relationship" else ():
        names = (item.properties.get(f"{end}{part}", "") for part in ("table", "column"))
        item.properties[f"{end}column"] = ".".join(map(_quoted, names))
    return item


def _quoted(name: str) -> str:
    return "'{}'".format(name.replace("'", "''"))
