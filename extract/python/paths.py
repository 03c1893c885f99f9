"""Paths, and reading and listing the repository's files. Nothing is ever written."""

from __future__ import annotations

import posixpath
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from . import formatting, operators
from .files import absolute, is_under_root
from .text import has_hole
from .values import PASS, Call, Model, Native, Unknown, named

if TYPE_CHECKING:
    from .evaluator import Evaluator

_TEXT_SUFFIXES = (".json", ".sql", ".toml", ".txt", ".yaml", ".yml")
_PURE_VALUES = {"parent", "name", "stem", "suffix", "parts"}
_PURE_METHODS = {"joinpath", "with_suffix", "with_name", "with_stem", "relative_to", "as_posix"}


class Handle(Model):
    """A file that is open for reading."""

    def __init__(self, ev: Evaluator, text: Any) -> None:
        self._ev = ev
        self.text = text

    def attribute(self, name: str) -> Any:
        if name == "readlines":
            return Native(lambda _: self.items())
        return Native(lambda _: self.text) if name == "read" else PASS

    def items(self) -> Any:
        return self._ev.call(self._ev.attribute(self.text, "splitlines"), True)


def located(ev: Evaluator, path: Any) -> str | None:
    if not isinstance(path, str | PurePosixPath):
        return None
    return ev.files.locate(str(path), ev.place.file)


def read(ev: Evaluator, path: Any) -> Any:
    def one(option: Any) -> Any:
        text = ev.text_of(located(ev, option) or "")
        return named("file") if text is None else text

    return operators.spread(one, path)


def opened(ev: Evaluator, path: Any, mode: Any) -> Any:
    if "b" in str(mode) and not str(path).endswith(_TEXT_SUFFIXES):
        return Unknown()
    return Handle(ev, read(ev, path)) if str(mode).startswith("r") else Unknown()


def whole(path: Any) -> str:
    """`abspath`. What a relative path starts from is decided when it is used."""
    return posixpath.normpath(path) if not has_hole(str(path)) else str(path)


def probe(ev: Evaluator, path: Any, question: str) -> Any:
    """Answer `exists`, `isfile` or `isdir`."""
    found = located(ev, path)
    if found is None:
        return False if is_under_root(str(path)) and not has_hole(str(path)) else Unknown()
    return question == "exists" or (found in ev.files.files) == (question == "isfile")


def children(ev: Evaluator, path: Any) -> list[str] | None:
    folder = located(ev, path)
    return sorted(ev.files.children[folder]) if folder in ev.files.children else None


def glob(ev: Evaluator, pattern: str) -> Any:
    parts = pattern.split("/")
    fixed = next((at for at, part in enumerate(parts) if set(part) & set("*?[")), len(parts) - 1)
    folder = located(ev, "/".join(parts[:fixed]) or ".")
    if folder is None or has_hole("".join(parts[fixed:])):
        return Unknown("files")
    below = ev.files.below(folder)
    ev.spend(len(below) // 10)
    start = len(folder) + bool(folder)
    return sorted(absolute(p) for p in below if fits(p[start:].split("/"), parts[fixed:]))


def fits(parts: list[str], pattern: list[str]) -> bool:
    if not pattern or not parts:
        return not parts and not set(pattern) - {"**"}
    if pattern[0] == "**":
        return fits(parts, pattern[1:]) or fits(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and fits(parts[1:], pattern[1:])


def walk(ev: Evaluator, path: Any) -> Any:
    top = located(ev, path)
    if top not in ev.files.children:
        return Unknown("files")
    folders = ev.files.children
    return [
        (
            absolute(folder),
            [posixpath.basename(p) for p in folders[folder] if p in folders],
            [posixpath.basename(p) for p in folders[folder] if p not in folders],
        )
        for folder in (top, *ev.files.below(top))
        if folder in folders
    ]


def make(ev: Evaluator, call: Call) -> Any:
    return operators.spread(
        lambda *parts: PurePosixPath(*(formatting.as_text(ev, part) for part in parts)), *call.args
    )


def attribute(ev: Evaluator, path: PurePosixPath, name: str) -> Any:
    def listed(found: Any) -> Any:
        return list(map(PurePosixPath, found)) if isinstance(found, list) else Unknown("files")

    if name in _PURE_VALUES:
        return getattr(path, name)
    if name in _PURE_METHODS:
        return Native(lambda c: getattr(path, name)(*(formatting.as_text(ev, a) for a in c.args)))
    match name:
        case "parents":
            return list(path.parents)
        case "resolve" | "absolute" | "expanduser":
            return Native(lambda _: PurePosixPath(whole(path)))
        case "read_text" | "read_bytes":
            return Native(lambda _: read(ev, path))
        case "open":
            return Native(lambda call: opened(ev, path, call.get(0, "mode", default="r")))
        case "exists" | "is_file" | "is_dir":
            return Native(lambda _: probe(ev, path, name.replace("_", "")))
        case "iterdir":
            return Native(lambda _: listed(glob(ev, f"{path}/*")))
        case "glob" | "rglob":
            middle = "/**/" if name == "rglob" else "/"
            return Native(lambda call: listed(glob(ev, f"{path}{middle}{call.args[0]}")))
    return PASS
