"""Terraform's functions that people build names and lists with."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ....dbt.documents import parse_yaml
from ....python.text import hole
from .values import MAX_ITEMS, Encoded, Lazy, TooLarge, as_text, is_unknown, plain


def _encode(value: Any) -> Encoded:
    found = Encoded(hole("json"))
    found.value = value
    return found


def _decode(parse: Callable[[str], Any], text: str) -> Any:
    return text.value if isinstance(text, Encoded) else plain(parse(str(text)))


def _merge(*objects: Mapping[str, Any] | None) -> Lazy:
    given = [item for item in objects if item is not None]
    if any(map(is_unknown, given)):
        raise ValueError
    return Lazy({key: partial(item.__getitem__, key) for item in given for key in item})


def _flatten(items: list[Any]) -> list[Any]:
    found: list[Any] = []
    for item in _listed(items):
        found += _flatten(item) if isinstance(item, list) else [item]
        if len(found) > MAX_ITEMS:
            raise TooLarge
    return found


def _listed(items: Any) -> list[Any]:
    """A list that is not known stands as one item that is not known."""
    return [items] if isinstance(items, str) else list(items)


def _format(template: str, *values: Any) -> str:
    given = iter(values)
    return re.sub("%[sdv%]", lambda m: "%" if m[0] == "%%" else as_text(next(given)), template)


def _replace(text: str, old: str, new: str) -> str:
    if len(old) > 1 and old[0] == old[-1] == "/":
        return hole("value")
    if len(text) * len(new) > 10 * MAX_ITEMS:
        raise TooLarge
    return text.replace(old, new)


def _known(function: Callable[..., Any]) -> Callable[..., Any]:
    """Its result says nothing unless all that it is given is known."""

    def call(*values: Any) -> Any:
        items = [item for v in values for item in (v if isinstance(v, list) else [v])]
        return next((item for item in items if is_unknown(item)), None) or function(*values)

    return call


def _same(value: Any) -> Any:
    return value


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "jsonencode": _encode,
    "jsondecode": partial(_decode, json.loads),
    "yamldecode": partial(_decode, parse_yaml),
    "merge": _merge,
    "flatten": _flatten,
    "concat": lambda *lists: [item for items in lists for item in _listed(items)],
    "format": _format,
    "replace": _replace,
    "join": lambda separator, items: separator.join(map(as_text, _listed(items))),
    "lower": lambda text: text.lower(),
    "upper": lambda text: text if is_unknown(text) else text.upper(),
    "trimspace": lambda text: text if isinstance(text, Encoded) else text.strip(),
    "chomp": _same,
    "trimprefix": lambda text, prefix: text.removeprefix(prefix),
    "trimsuffix": lambda text, suffix: text.removesuffix(suffix),
    "tostring": as_text,
    "compact": lambda items: [item for item in _listed(items) if item],
    "coalesce": lambda *values: next(v for v in values if v not in (None, "")),
    "distinct": lambda items: list(dict.fromkeys(_listed(items))),
    "toset": lambda items: items if isinstance(items, str) else sorted(set(items)),
    "sort": lambda items: sorted(_listed(items)),
    "one": lambda items: next(iter(_listed(items)), None),
    "split": _known(lambda separator, text: text.split(separator)),
    "length": lambda items: items if is_unknown(items) else len(items),
    "keys": _known(sorted),
    "values": _known(lambda entries: [entries[key] for key in sorted(entries)]),
    "lookup": _known(lambda entries, key, default=None: entries.get(key, default)),
    "contains": _known(lambda items, item: item in items),
    "element": _known(lambda items, at: items[at % len(items)]),
    "zipmap": _known(lambda keys, items: dict(zip(keys, items, strict=True))),
    "startswith": _known(lambda text, prefix: text.startswith(prefix)),
    "endswith": _known(lambda text, suffix: text.endswith(suffix)),
    **dict.fromkeys(("tolist", "tomap", "nonsensitive"), _same),
}
