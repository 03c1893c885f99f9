"""What ordering and naming need of a statement. The rest stays packed until it is bound."""

from dataclasses import dataclass, field
from functools import partial

import msgspec

from ...inputs import Script
from ...work.memo import Job, digest, fingerprint
from ..outline import outline
from ..outline.model import Problem, Statement

CHARACTERS_PER_MILLISECOND = 2000

_decode = msgspec.msgpack.Decoder(Statement).decode


class Head(msgspec.Struct, array_like=True, gc=False):
    line: int
    action: str
    target: str
    kind: str
    tables: list[str]
    calls: list[str]
    spellings: list[tuple[str, str]]
    routine: str
    digest: str
    packed: memoryview


class Heads(msgspec.Struct, array_like=True):
    statements: list[Head]
    problems: list[Problem]


@dataclass(eq=False)
class Placed:
    """A statement, with its script and its id."""

    id: str
    script: Script
    statement: Head
    # The id of the relation that it writes, once names are settled.
    target: str = ""
    # For each call of a function that reads tables, the relations that may stand for it.
    functions: dict[str, list[str]] = field(default_factory=dict)


def unpacked(packed: bytes | memoryview) -> Statement:
    return _decode(packed)


def outlining(script: Script) -> Job:
    arguments = script.dialect, script.is_model, script.temps
    key = fingerprint("outline", digest(script.sql.encode(errors="surrogatepass")), *arguments)
    milliseconds = len(script.sql) / CHARACTERS_PER_MILLISECOND
    return Job(key, milliseconds, partial(_heads, script.sql, *arguments))


def _heads(sql: str, dialect: str, is_model: bool, temps: tuple[str, ...]) -> Heads:
    found = outline(sql, dialect, is_model, temps)
    return Heads(list(map(_head, found.statements)), found.problems)


def _head(whole: Statement) -> Head:
    packed = msgspec.msgpack.encode(whole)
    place = whole.line, whole.action, whole.target, whole.kind
    names = whole.tables, whole.calls, whole.spellings
    return Head(*place, *names, whole.routine, digest(packed), memoryview(packed))
