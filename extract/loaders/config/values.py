"""Values in a configuration, which may be of any shape."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ...dbt.documents import Entry, as_dict, as_list
from ...python.text import hole

_VARIABLE = re.compile(r"\$(?:\{([\w.-]+)(?::?-[^}]*)?\}|([A-Z_][A-Z0-9_]*))")
_SECRET = re.compile(r"passw|pwd|secret|token|credential|(?<![a-z])(?:api_?)?key$|salt", re.I)
_MAX_DEPTH = 8


def text(value: Any) -> str:
    is_scalar = isinstance(value, str | int | float) and not isinstance(value, bool)
    return str(value).strip() if is_scalar else ""


def texts(value: Any) -> list[str]:
    return [found for item in as_list(value) if (found := text(item))]


def mappings(value: Any) -> list[dict[Any, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def at(value: Any, *path: str) -> Any:
    """Follow keys, each in snake_case or camelCase. A block is a list of one mapping."""
    for key in path:
        entry = as_dict(value[0] if isinstance(value, list) and value else value)
        value = entry.get(key if key in entry else re.sub(r"_(.)", lambda m: m[1].upper(), key))
    return value


def first(value: Any, *keys: str) -> str:
    return next((found for key in keys if (found := text(at(value, key)))), "")


def is_off(value: Any) -> bool:
    return str(value).lower() == "false"


def is_on(value: Any) -> bool:
    return str(value).lower() == "true"


def merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    found = Entry(base | {key: merged(base.get(key), value) for key, value in over.items()})
    found.line = getattr(base, "line", 1)
    return found


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(name))


def expanded(
    value: Any, variables: Mapping[str, Any] | Callable[[str], Any], depth: int = 0
) -> str:
    """Fill in `${name}`. One that has no value here, or that names a secret, leaves a hole."""
    lookup = variables if callable(variables) else variables.get

    def fill(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        given = None if is_secret(name) or depth > _MAX_DEPTH else lookup(name)
        if given is None or len(str(given)) > 200:
            return hole(name.removeprefix("var."))
        return expanded(given, variables, depth + 1)

    filled = _VARIABLE.sub(fill, text(value), count=4 if depth else 0)
    return filled if len(filled) < 1000 else hole("value")


def line_with(text: str, word: str, after: int = 1) -> int:
    """Return the line where `word` is a key, for an entry that does not know its own."""
    pattern = re.compile(rf"""(?<![\w.]){re.escape(word)}["']?\s*:""")
    lines = text.split("\n")
    return next((n for n in range(after, len(lines) + 1) if pattern.search(lines[n - 1])), after)
