"""The values that M has when its tables are symbols. Text, numbers and lists are Python's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...bi.sql import call, literal, quoted
from ..causes import NOT_FOLLOWED, Problem
from ..syntax import Node
from .steps import Step

MAX_CHARACTERS = 200_000
Value = Any


@dataclass(frozen=True)
class Sql:
    """A value that is known only when the data is refreshed."""

    text: str
    # Where it is text with known parts, those parts, with a 0 for each of the others.
    outline: str | None = None


class Builtin(NamedTuple):
    """A name of the standard library, such as Text.Upper or JoinKind.Inner."""

    name: str


class Type(NamedTuple):
    name: str
    columns: tuple[str, ...] = ()


class Row(NamedTuple):
    step: Step


class Group(NamedTuple):
    """The rows of one group, of those that meet `test`."""

    step: Step
    test: str = ""


class ColumnList(NamedTuple):
    step: Step
    name: str


class Lookup(NamedTuple):
    """The row of a table that `{0}` or `{[key = value]}` picks."""

    step: Step
    key: dict[str, Value]


class Failure:
    """What `error` gives."""


@dataclass(frozen=True)
class Location:
    """A file or address, with no user, password or query string."""

    path: str


@dataclass(frozen=True)
class Catalog:
    """A server, or a place in it that navigation has reached."""

    connector: str
    # Of its native queries; None when they are not SQL.
    dialect: str | None
    parts: tuple[str, ...] = ()
    is_table: bool = False


@dataclass(eq=False)
class Scope:
    """The names of a `let`, record or call. Each is evaluated when it is first needed."""

    outer: Scope | None
    # Where the expression that it is a part of starts.
    file: str
    start: int
    values: dict[str, Value] = field(default_factory=dict)
    waiting: dict[str, Node] = field(default_factory=dict)


class Closure(NamedTuple):
    node: Node
    scope: Scope


def sql_of(value: Value) -> str:
    text = _sql_of(value)
    if len(text) > MAX_CHARACTERS:
        raise Problem(NOT_FOLLOWED, f"a formula is past the limit of {MAX_CHARACTERS:,} characters")
    return text


def _sql_of(value: Value) -> str:
    match value:
        case Sql(text):
            return text
        case None | Failure():
            return "NULL"
        case bool():
            return str(value).upper()
        case int() | float():
            return str(value)
        case str():
            return literal(value)
        case Builtin(name) | Type(name):
            return literal(name)
        case ColumnList(step, name):
            return step.subquery(step.ref(name))
        case Step():
            value.expose()
            return value.subquery("*")
        case Row(step) | Group(step):
            step.expose()
            return f"M_ROW({step.name}.*)"
        case list():
            return call("M_LIST", map(sql_of, value))
        case dict():
            return call("STRUCT", (f"{sql_of(v)} AS {quoted(k)}" for k, v in value.items()))
    return "M_SOURCE()"


def texts(value: Value, what: str) -> list[str]:
    """Return the names in `value`, which is one name or a list of them."""
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise Problem(NOT_FOLLOWED, f"{what} are known only when the data is refreshed")
    return names


def entries(value: Value, what: str) -> list[list[Value]]:
    """Return a list of lists that each start with a name. One such list may stand alone."""
    found = [value] if isinstance(value, list) and value and isinstance(value[0], str) else value
    if not isinstance(found, list) or not all(isinstance(e, list) and e[1:] for e in found):
        raise Problem(NOT_FOLLOWED, f"{what} are known only when the data is refreshed")
    texts([entry[0] for entry in found], what)
    return found
