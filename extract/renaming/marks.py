"""Renders a repository with a mark on each occurrence of a name, to see where each ends up."""

import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..facts import Facts
from ..files.workspace import Workspace
from ..inputs import Inputs, Script, Table
from ..repository import READERS
from ..settings import Settings
from .request import Request

MARK = re.compile(r"__mark(\d+)__", re.IGNORECASE)

_TAG = re.compile(r"\{#.*?#\}|\{%.*?%\}|\{\{.*?\}\}", re.DOTALL)
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_NAMES_A_NODE = re.compile(r"\b(ref|source|var|env_var)\s*\([^()]*\)")
_CONFIG = re.compile(r"\{\{[-\s]*config\s*\(")
_DEFINES_MACRO = re.compile(r"\{%[-+]?\s*macro\s")
_REF = re.compile(
    r"""\{\{[-\s]*(?:ref|source)\s*\([^()]*?['"](\w+)['"]\s*(?:,\s*v[^()]*)?\)[-\s]*\}\}"""
)


class Mark(NamedTuple):
    file: str
    start: int
    end: int
    # text, jinja (in a string inside a tag) or config.
    setting: str


class Marked:
    def __init__(
        self, workspace: Workspace, settings: Settings, request: Request, cache: dict[str, bytes]
    ) -> None:
        self.request = request
        self.texts: dict[str, str] = {}
        self.marks: list[Mark] = []
        self._workspace, self._settings = workspace, settings
        self._cache = cache
        for file in workspace.files:
            is_own = file in request.files or file in request.tests
            if (is_own and not file.endswith((".yml", ".yaml", ".csv"))) or file.endswith(".sql"):
                text = workspace.read(file, Facts()) or ""
                if is_own or _DEFINES_MACRO.search(text):
                    self.texts[file] = text
                    self.marks += _marks(file, text, request)

    def scripts(self) -> Iterator[Script]:
        """Yield every script, with as many marks as leave it what it was."""
        plain = self._rendered(())
        attempts = [self._rendered(("text", "jinja"))]
        for file, scripts in plain.items():
            for at, settings in enumerate((("text", "jinja"), ("text",))):
                attempts += [self._rendered(settings)] if at == len(attempts) else []
                marked = attempts[at].get(file, [])
                if [MARK.sub("", script.sql) for script in marked] == [s.sql for s in scripts]:
                    yield from marked
                    break
            else:
                yield from scripts
        for file in sorted(self.request.tests):
            text = _REF.sub(self._referred, self._text(file, ("text",)))
            text = _TAG.sub(
                lambda tag: "\n" * tag[0].count("\n") if _is_silent(tag[0]) else tag[0], text
            )
            yield Script(file, text, self.request.dialect, "", is_model=True)

    def _referred(self, call: re.Match[str]) -> str:
        request = self.request
        last = request.relation.rpartition(".")[2]
        return (last if call[1].lower() in request.names else call[1]) + "\n" * call[0].count("\n")

    def _text(self, file: str, settings: tuple[str, ...]) -> str:
        text = self.texts[file]
        for number, mark in reversed(list(enumerate(self.marks))):
            if mark.file == file and mark.setting in settings:
                text = f"{text[: mark.end]}__mark{number}__{text[mark.end :]}"
        return text

    def _rendered(self, settings: tuple[str, ...]) -> dict[str, list[Script]]:
        marked = {file: self._text(file, settings) for file in {mark.file for mark in self.marks}}
        inputs = Inputs(cache=self._cache)
        for read in READERS:
            read(_Overlay(self._workspace, marked), self._settings, inputs)
        self._cache |= inputs.kept
        scripts = list(inputs.scripts)
        for model in inputs.deferred:
            scripts += model.render(self._table, Facts())
        found = defaultdict(list)
        for script in scripts:
            found[script.file].append(script)
        return found

    def _table(self, id: str) -> Table:
        names = self.request.columns.get(id, [])
        return Table(
            id, {name: "" for name in names if name != "*"}, bool(names) and "*" not in names
        )


class _Overlay(Workspace):
    def __init__(self, workspace: Workspace, texts: dict[str, str]) -> None:
        vars(self).update(vars(workspace))
        self._texts = texts

    def read(self, file: str, facts: Facts, relation: str = "") -> str | None:
        return self._texts.get(file) or super().read(file, facts, relation)


def _is_silent(tag: str) -> bool:
    return tag.startswith("{#") or bool(_CONFIG.match(tag))


def _marks(file: str, text: str, request: Request) -> Iterator[Mark]:
    for start, end, setting in _python_spans(text) if file.endswith(".py") else _spans(text):
        for found in request.word.finditer(text, start, end):
            yield Mark(file, found.start(), found.end(), setting)


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the stretches of a template that may hold SQL."""
    at = 0
    for tag in _TAG.finditer(text):
        yield at, tag.start(), "text"
        at = tag.end()
        code = _NAMES_A_NODE.sub(lambda call: " " * len(call[0]), tag[0])
        for string in _STRING.finditer(code) if not code.startswith("{#") else ():
            setting = "config" if _CONFIG.match(code) else "jinja"
            yield tag.start() + string.start(), tag.start() + string.end(), setting
    yield at, len(text), "text"


def _python_spans(text: str) -> Iterator[tuple[int, int, str]]:
    starts = [0, 0, *(found.end() for found in re.finditer("\n", text))]
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if tokenize.tok_name[token.type] in ("STRING", "FSTRING_MIDDLE"):
                start, end = (starts[line] + column for line, column in (token.start, token.end))
                yield start, end, "text"
