"""The macros of a project, found by name. None is compiled until it is called."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

BUILT_IN = "dbt"

_TAG = re.compile(
    r"\{#.*?(?:#\}|\Z)"
    r"|\{%[-+]?\s*raw\s*-?%\}.*?(?:\{%[-+]?\s*endraw\s*-?%\}|\Z)"
    r"|\{%[-+]?\s*(?:(?P<start>macro|snapshot|docs)\s+(?P<name>[\w-]+)(?:\s*-?%\})?"
    r"|end(?P<end>macro|snapshot|docs)\s*-?%\})",
    re.DOTALL,
)
_WORD = re.compile(r"\w+")
_CALLED = re.compile(r"\b(\w++)\s*\(")
_DISPATCHED = re.compile(r"dispatch\(\s*(?:macro_name\s*=\s*)?['\"](\w+)")
_CONFIGURES = re.compile(r"config(?<!\wconfig)\s*(?:\(|\.set\b)")
_READS_GRAPH = re.compile(r"graph\b")


class Block(NamedTuple):
    name: str
    text: str
    body: str
    line: int  # where the body starts


class Macro(NamedTuple):
    package: str
    name: str
    text: str
    origin: str  # files, manifest or stand-ins


def blocks(text: str, kind: str) -> Iterator[Block]:
    """Yield the outermost `{% kind name %}` blocks, so that one broken block spoils no other."""
    opened: list[re.Match[str]] = []
    line, counted = 1, 0
    for tag in _TAG.finditer(text):
        if tag["start"] == kind:
            opened.append(tag)
        elif tag["end"] == kind and opened:
            start = opened.pop()
            if not opened:
                line += text.count("\n", counted, start.end())
                counted = start.end()
                whole, body = text[start.start() : tag.end()], text[start.end() : tag.start()]
                yield Block(start["name"], whole, body, line)


@cache
def stand_ins() -> dict[str, dict[str, Macro]]:
    """Our own versions of dbt's macros and of the commonest packages, by package and name."""
    found = {}
    for file in files(__package__).joinpath("standins").iterdir():
        if (package := file.name.removesuffix(".jinja")) != file.name:
            defined = blocks(file.read_text("utf-8"), "macro")
            found[package] = {b.name: Macro(package, b.name, b.text, "stand-ins") for b in defined}
    return found


class Macros:
    def __init__(self) -> None:
        self.packages: dict[str, dict[str, Macro]] = {}
        self._reaching: dict[re.Pattern[str], set[str]] = {}

    def add(self, package: str, text: str, origin: str) -> None:
        known = self.packages.setdefault(package, {})
        for block in blocks(text, "macro"):
            known[block.name] = Macro(package, block.name, block.text, origin)

    def has_package(self, package: str) -> bool:
        return package in self.packages or package in stand_ins()

    def get(self, package: str, name: str) -> Macro | None:
        if package in self.packages:
            return self.packages[package].get(name)
        found = stand_ins().get(package, {}).get(name)
        # Until 1.0, dbt_utils held the cross-database macros that dbt has now.
        return found or (self.get(BUILT_IN, name) if package == "dbt_utils" else None)

    def named_in(self, text: str) -> set[Macro]:
        """Return the macros that `text` names, at any depth, with their adapters' versions."""
        found: set[Macro] = set()
        words = set(_WORD.findall(text))
        while new := {macro for word in words for macro in self._by_name.get(word, ())} - found:
            found |= new
            words = {word for macro in new for word in _WORD.findall(macro.text)}
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[Macro]]:
        """Ask only once all are added."""
        found = defaultdict(list)
        for macro in (macro for package in self.packages.values() for macro in package.values()):
            for name in {macro.name, macro.name.partition("__")[2]}:
                found[name].append(macro)
        return found

    def may_configure(self, text: str) -> bool:
        return self._may_reach(_CONFIGURES, text)

    def may_read_graph(self, text: str) -> bool:
        return self._may_reach(_READS_GRAPH, text)

    def _may_reach(self, pattern: re.Pattern[str], text: str) -> bool:
        """Whether `text`, or a macro that it might come to call, has `pattern`."""
        if pattern.search(text):
            return True
        if pattern not in self._reaching:
            self._reaching[pattern] = self._names_reaching(pattern)
        names = self._reaching[pattern]
        return bool(names) and not names.isdisjoint(_called(text))

    def _names_reaching(self, pattern: re.Pattern[str]) -> set[str]:
        macros = [macro for package in self.packages.values() for macro in package.values()]
        pending = [macro.name for macro in macros if pattern.search(macro.text)]
        callers = defaultdict(list)
        for macro in macros if pending else ():
            for name in _called(macro.text):
                callers[name].append(macro.name)
        found: set[str] = set()
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += [*callers[name], name.partition("__")[2] or name]
        return found


def _called(text: str) -> set[str]:
    return {*_CALLED.findall(text), *_DISPATCHED.findall(text)}
