"""The procedures and functions that tasks call, and what those call in turn."""

import re
from itertools import pairwise

from ..facts import Facts
from ..files.workspace import Workspace
from ..inputs import Inputs
from ..sql import plain
from . import causes, sql_text
from .survey import Sql

_HEADER = re.compile(
    r"\b(?:create|alter)\s+(?:[\w=@`%]+\s+){0,2}?(?:function|proc|procedure)\s+"
    r"(?:if\s+not\s+exists\s+)?([\w.\"`\[\]-]+)(?=([^;]{0,2000}))",
    re.IGNORECASE,
)
_NO_BODY = re.compile(r"\b(?:owner|rename)\s+to\b|\bset\s+schema\b", re.IGNORECASE)


def record(sent: list[Sql], workspace: Workspace, inputs: Inputs) -> None:
    if not any(role == "calls" for sql in sent for role, _ in sql_text.mentions(sql.text)):
        return
    files = (f for f in workspace.files if f.lower().endswith(plain.SUFFIXES))
    texts = [workspace.read(file, Facts()) or "" for file in files if file not in inputs.claimed]
    bodies = [body for text in (*texts, *(sql.text for sql in sent)) for body in _bodies(text)]
    whole = {name for name, _ in bodies}
    endings = {ending for name in whole for ending in _endings(name)}

    def is_defined(name: str) -> bool:
        return name in endings or not whole.isdisjoint(_endings(name))

    for routine, body in bodies:
        for role, written in sql_text.mentions(body):
            if is_defined(name := _plain(written)) or role != "calls":
                inputs.facts.add("routine_names", routine, role, name)
    for sql in sent:
        if (name := sql_text.sole_call(sql.text)) and not is_defined(name):
            reason = f"{name} is called, but not defined in the repository"
            inputs.facts.gap(*sql.calls[0], causes.MISSING_ROUTINE, reason)


def _endings(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[at:]) for at in range(len(parts))]


def _plain(name: str) -> str:
    return re.sub(r'["`\[\]]', "", name).lower()


def _bodies(text: str) -> list[tuple[str, str]]:
    """Return each routine's name, and the text up to the end of its quotes or the next routine."""
    found = []
    for header, following in pairwise([*_HEADER.finditer(text), None]):
        if header and not (header[0][0] in "aA" and _NO_BODY.search(header[2])):
            body = text[header.end() : following.start() if following else None]
            quoted = re.match(r"[^$;]*(\$\w*\$)(.*?)\1", body, re.DOTALL)
            found.append(
                (_plain(header[1]), quoted[2] if quoted else re.split(r"(?im)^go\b", body)[0])
            )
    return found
