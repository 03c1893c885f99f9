"""Configuration files, and values in them that may be of any shape."""

import json
import posixpath
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import yaml

from ..dbt.documents import Entry, as_dict, as_list, parse_yaml
from ..facts import Cause, Facts
from ..python.text import Place, hole
from ..workspace import Workspace
from . import causes

_VARIABLE = re.compile(r"\$(?:\{([\w.-]+)(?::?-[^}]*)?\}|([A-Z_][A-Z0-9_]*))")
_SECRET = re.compile(r"passw|pwd|secret|token|credential|(?<![a-z])(?:api_?)?key$|salt", re.I)
_MAX_DEPTH = 8


class Documents:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self.workspace = workspace
        self.facts = facts
        # The files with a gap that could hide the loader of any source.
        self.unsure: set[str] = set()
        # The files that another names, and that are read as part of it.
        self.included: set[str] = set()

    def gap(self, place: Place, cause: Cause, reason: str) -> None:
        self.facts.gap(*place, cause, reason)
        self.unsure.add(place.file)

    def text(self, file: str) -> str:
        return self.workspace.read(file, self.facts) or ""

    def matching(self, folder: str, patterns: list[str]) -> list[str]:
        """Return the files that fit globs which start at `folder`."""
        found: list[str] = []
        for pattern in patterns:
            glob = posixpath.normpath(posixpath.join(folder, pattern))
            forms = {glob, glob.replace("**/", "")}
            found += [
                file
                for file in self.workspace.files
                if any(fnmatchcase(file, form) for form in forms)
                if "**" in glob or file.count("/") == glob.count("/")
            ]
        return list(dict.fromkeys(found))

    def load(self, file: str) -> Any:
        return self.parse(self.text(file), file, file.endswith(".json"))

    def parse(self, text: str, file: str, is_json: bool) -> Any:
        """Return the document, or None with a gap. A parser's own words may quote a secret."""
        try:
            if not is_json:
                return parse_yaml(text)
            document = json.loads(text)
            # JSON is nearly always YAML too, whose parser knows the lines.
            with suppress(yaml.YAMLError, ValueError):
                return parse_yaml(text.replace("\t", " "))
            return document
        except json.JSONDecodeError as error:
            line, problem = error.lineno, f"this is not valid JSON: {error.msg}"
        except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            wording = getattr(error, "problem", None) or str(error).partition("\n")[0]
            line = mark.line + 1 if mark else 1
            problem = "this is not valid YAML: " + re.split("['\"]", wording)[0].rstrip(" :")
        self.gap(Place(file, line), causes.BROKEN, problem)
        return None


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
