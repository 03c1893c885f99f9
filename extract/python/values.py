"""What an expression can evaluate to, besides Python's own constants and containers."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath
from typing import Any, Final, Self

from .text import Place, has_hole, hole, is_known_text, require_size

MAX_OPTIONS = 8
_MAX_PATH = 400
# Returned by a library or a model for what it has nothing to say about.
PASS: Final[Any] = object()
_SECRET = re.compile(
    r"(?:passw(?:or)?d|pwd|secret|token|credentials?|(?:api|access|private|secret)_?key(?:_id)?)$",
    re.IGNORECASE,
)


_serials = count()


class _Numbered:
    """Numbered as it is made, so that a set of such objects has an order."""

    serial: int

    def __new__(cls, /, *_: Any, **__: Any) -> Self:
        made = super().__new__(cls)
        vars(made)["serial"] = next(_serials)
        return made


class Unknown(_Numbered):
    """A value that the repository does not determine, with what is known of how it was made.

    `path` reads like code: `psycopg2.connect().cursor()`. It starts with `?` when its origin is a
    name that nothing defines.
    """

    def __init__(
        self, name: str = "", path: str = "", parent: Any = None, call: Call | None = None
    ) -> None:
        # What its placeholder is called. The first variable to hold it may name it.
        self.name = name
        self.is_named = False
        self.path = path
        self.parent = parent
        self.call = call

    @property
    def last(self) -> str:
        """The last name in `path`."""
        return self.path.rpartition(".")[2].removesuffix("()").lstrip("?")

    @property
    def package(self) -> str:
        return self.path.partition(".")[0]

    def attribute(self, name: str) -> Unknown:
        return Unknown(name, f"{self.path[:_MAX_PATH]}.{name}", self)

    def result(self, call: Call) -> Unknown:
        """Return what calling it gives. A method's result is named after its object."""
        owner, key = self.parent, call.get(0)
        if self.last == "get" and is_known_text(key) and key.isidentifier():
            return Unknown(key, f"{self.path}()", self, call)
        is_method = isinstance(owner, Unknown) and (owner.call or owner.is_named)
        return Unknown(owner.name if is_method else self.name, f"{self.path}()", self, call)

    def calls(self) -> Iterator[Call]:
        """Yield the calls that led to it, latest first."""
        value: Any = self
        while isinstance(value, Unknown):
            if value.call:
                yield value.call
            value = value.parent

    def __repr__(self) -> str:
        return hole(self.name)

    def __format__(self, spec: str) -> str:
        return repr(self)


def named(name: str, path: str = "") -> Unknown:
    value = Unknown(name, path)
    value.is_named = True
    return value


class OneOf(Unknown):
    """One of several values, as a condition that is not known decides."""

    def __init__(self, options: list[Any]) -> None:
        super().__init__()
        self.options = options


class Sample(list[Any]):
    """A list of unknown length, whose items stand for those that it has."""


class Model(_Numbered):
    """An object of a library. Each method may answer PASS."""

    def attribute(self, name: str) -> Any:
        return PASS

    def assign(self, name: str, value: Any) -> None:
        pass

    def called(self, call: Call) -> Any:
        return PASS

    def item(self, key: Any) -> Any:
        return PASS

    def items(self) -> Any:
        return PASS

    def operate(self, operator: type[ast.AST], other: Any, is_left: bool) -> Any:
        return PASS

    def enter(self) -> Any:
        return self

    def leave(self) -> None:
        pass

    def __repr__(self) -> str:
        return hole("value")

    def __format__(self, spec: str) -> str:
        return repr(self)


class Native(Model):
    """A function of our own."""

    def __init__(self, run: Callable[[Call], Any]) -> None:
        self.run = run

    def called(self, call: Call) -> Any:
        return self.run(call)


@dataclass(eq=False)
class Call:
    args: list[Any]
    kwargs: dict[str, Any]
    place: Place
    # `*` or `**` of something unknown may have passed more.
    is_open: bool = False

    def get(self, position: int | None, *names: str, default: Any = None) -> Any:
        """Return the argument at `position`, or else the first of `names` that is not None."""
        if position is not None and position < len(self.args):
            return self.args[position]
        return next((self.kwargs[n] for n in names if self.kwargs.get(n) is not None), default)


@dataclass(eq=False, repr=False)
class Scope:
    """The variables of a module, a class body or one call."""

    file: str
    parent: Scope | None = None
    names: dict[str, Any] = field(default_factory=dict)
    function: Function | None = None
    # Names that `global` or `nonlocal` gives to another scope.
    outer: dict[str, Scope] = field(default_factory=dict)
    # Outside modules of which `import *` may have brought any name.
    starred: list[Unknown] = field(default_factory=list)
    returned: list[Any] = field(default_factory=list)
    yielded: list[Any] | None = None
    # How often a condition that is not known guarded a `break` or `return`.
    possible_exits: int = 0
    is_class: bool = False

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @property
    def module(self) -> Scope:
        return self.parent.module if self.parent else self


@dataclass(eq=False, repr=False)
class Module(Model):
    """A file of the repository, or a folder that is imported as a package."""

    scope: Scope
    folder: str | None


@dataclass(eq=False, repr=False)
class Function(Model):
    name: str
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Any]
    owner: Class | None = None
    # staticmethod, classmethod, property or contextmanager.
    kind: str = ""
    wrapped: Function | None = None

    @property
    def place(self) -> Place:
        return Place(self.scope.file, self.node.lineno)

    @property
    def parameters(self) -> list[ast.arg]:
        spec = (self.wrapped or self).node.args
        return [*spec.posonlyargs, *spec.args, *spec.kwonlyargs]


@dataclass(eq=False, repr=False)
class Partial(Model):
    """A bound method, or `functools.partial`."""

    function: Any
    args: list[Any]
    kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Class(Model):
    name: str
    bases: list[Any]
    scope: Scope
    # Its annotated names, which are the fields of a dataclass or the like.
    fields: dict[str, ast.expr]
    # Those of an enum.
    members: list[Instance] | None = None

    def items(self) -> Any:
        return PASS if self.members is None else self.members

    def item(self, key: Any) -> Any:
        return next((m for m in self.members or () if m.attributes["name"] == key), PASS)

    def __post_init__(self) -> None:
        inherited = [c for base in self.bases if isinstance(base, Class) for c in base.order]
        # A base that two share comes after both, as in Python's own order.
        self.order: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]
        self.foreign = [b for c in self.order for b in c.bases if isinstance(b, Unknown)]

    def find(self, name: str, after: Class | None = None) -> Any:
        start = self.order.index(after) + 1 if after in self.order else 0
        return next(
            (c.scope.names[name] for c in self.order[start:] if name in c.scope.names), PASS
        )


@dataclass(eq=False, repr=False)
class Instance(Model):
    cls: Class
    made_by: Call
    attributes: dict[str, Any] = field(default_factory=dict)
    # What a library made of it, when its class extends one of the library's.
    model: Model | None = None
    is_tuple: bool = False
    # It is a member of an enum of strings, and prints as this.
    text: str | None = None

    def method(self, name: str) -> Partial | None:
        """Return the method `name`, if the repository defines it."""
        found = self.cls.find(name)
        return Partial(found, [self]) if isinstance(found, Function) else None


class Library:
    """Gives meaning to the calls of an outside package."""

    def call(self, callee: Unknown, call: Call) -> Any:
        return PASS

    def item(self, owner: Unknown, key: str) -> Any:
        return PASS

    def initialise(self, instance: Instance, base: Unknown, call: Call) -> Any:
        """Return the model of `instance`, whose class extends `base` and gives it `call`."""
        return PASS


def unwrapped(value: Any) -> Any:
    return value.model if isinstance(value, Instance) and value.model else value


def options(value: Any) -> list[Any]:
    return value.options if isinstance(value, OneOf) else [value]


def flattened(value: Any) -> list[Any]:
    """Return all that `value` may be or hold, but None."""
    found, pending, size = [], [value], 0
    while pending:
        item = pending.pop()
        require_size(size := size + 10)
        if isinstance(item, OneOf | list | tuple | set):
            pending += reversed(item.options if isinstance(item, OneOf) else ordered(item))
        elif item is not None:
            found.append(unwrapped(item))
    return found


def ordered(items: list[Any] | tuple[Any, ...] | set[Any]) -> list[Any]:
    """A set's own order changes from run to run."""
    return sorted(items, key=_rank) if isinstance(items, set) else list(items)


def _rank(item: Any) -> tuple[str, int, list[Any]]:
    if isinstance(item, tuple):
        return "(", 0, [*map(_rank, item)]
    return ("<", item.serial, []) if isinstance(item, _Numbered) else (repr(item), 0, [])


def one_of(values: list[Any]) -> Any:
    """Return what stands for any of `values`."""
    distinct: dict[Any, Any] = {}
    for option in (option for value in values for option in options(value)):
        is_scalar = option is None or isinstance(option, str | int | float | PurePosixPath)
        is_blank = type(option) is Unknown and not option.call
        distinct.setdefault((option,) if is_scalar else "?" if is_blank else id(option), option)
    found = list(distinct.values())
    if len(found) == 1:
        return found[0]
    # A name with a default, as in `args.schema or "dev"`, is better shown as one placeholder.
    if "?" in distinct and all(value is distinct["?"] or _is_word(value) for value in found):
        return distinct["?"]
    if len(found) > MAX_OPTIONS and all(map(_is_word, found)):
        return Unknown()
    if len(found) > MAX_OPTIONS and all(isinstance(value, str) for value in found):
        # Optional pieces double the variants of a query, and the longest has them all.
        found = sorted(found, key=len)[-MAX_OPTIONS:]
    return OneOf(found[: MAX_OPTIONS**2]) if found else Unknown()


def _is_word(value: Any) -> bool:
    return (
        value is None
        or isinstance(value, int | float)
        or (isinstance(value, str) and not re.search(r"\s|\.sql$", value))
    )


def truth(value: Any) -> bool | None:
    """Return None when it cannot be told."""
    if isinstance(value, OneOf):
        verdicts = {truth(option) for option in value.options}
        return verdicts.pop() if len(verdicts) == 1 else None
    if isinstance(value, Unknown | Sample):
        return None
    if isinstance(value, Instance) and (value.method("__bool__") or value.method("__len__")):
        return None
    if isinstance(value, str) and has_hole(value):
        return True if re.sub("\ue000.*?\ue001", "", value) else None
    return bool(value)


def is_known(value: Any) -> bool:
    """Whether Python itself can compare or print `value`. It refuses one that is too large."""
    pending, size, verdict = [value], 0, True
    while pending:
        item = pending.pop()
        if isinstance(item, Unknown | Sample) or (isinstance(item, str) and has_hole(item)):
            verdict = False
        if isinstance(item, list | tuple | set | dict):
            pending += [*item, *item.values()] if isinstance(item, dict) else item
        require_size(size := size + (len(item) if isinstance(item, str) else 0) + 10)
    return verdict


def unless_secret(name: object, value: Any) -> Any:
    """Forget a string that is kept under a name such as `password`."""
    is_suspect = isinstance(value, str) and isinstance(name, str) and _SECRET.search(name)
    return named(str(name)) if is_suspect and not re.search(r"\s\S+\s|\.sql$", value) else value
