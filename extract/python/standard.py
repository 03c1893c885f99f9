"""The parts of the standard library, and of PyYAML, that DAG files are built with."""

from __future__ import annotations

import ast
import csv
import inspect
import itertools
import json
import math
import posixpath
import sys
import textwrap
import tomllib
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from . import builtins, formatting, imports, operators, paths, patterns
from .files import absolute
from .text import Text, is_known_text, like, located
from .values import (
    PASS,
    Call,
    Class,
    Function,
    Instance,
    Library,
    Model,
    Module,
    Native,
    Partial,
    Sample,
    Scope,
    Unknown,
    is_known,
    unless_secret,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

_PACKAGES = {*sys.stdlib_module_names, "yaml", "toml", "tomli"}
_PURE_PATHS = ("join", "dirname", "basename", "splitext", "split", "normpath")
_OPERATORS: dict[str, type[ast.operator]] = {
    **{f"operator.{name}": ast.Add for name in ("add", "iadd", "concat", "iconcat")},
    **{f"operator.{name}": ast.BitOr for name in ("or_", "ior")},
    "operator.and_": ast.BitAnd,
    "operator.sub": ast.Sub,
    "operator.rshift": ast.RShift,
    "operator.lshift": ast.LShift,
}
_SAME = {"os.fspath", "os.path.expanduser", "contextlib.closing"}


class Record(Model):
    """An object that is no more than its attributes."""

    def __init__(self, **attributes: Any) -> None:
        self.attributes = attributes

    def attribute(self, name: str) -> Any:
        return self.attributes.get(name, PASS)

    def assign(self, name: str, value: Any) -> None:
        self.attributes[name] = value


class Standard(Library):
    def __init__(self, ev: Evaluator) -> None:
        self._ev = ev
        self._options: dict[str, Any] = {}

    def _arguments(self, callee: Unknown, call: Call) -> Any:
        """An option of the command line is taken at its default."""
        flags = [flag for flag in call.args if is_known_text(flag)]
        if callee.last == "add_argument" and flags:
            name = str(call.kwargs.get("dest") or max(flags, key=len).lstrip("-").replace("-", "_"))
            is_switch = "action" in call.kwargs
            default = None if is_switch else call.kwargs.get("default")
            self._options[name] = self._ev.variable(name, default)
        elif callee.last in ("parse_args", "parse_known_args"):
            found = Record(**self._options)
            return found if callee.last == "parse_args" else (found, Unknown())
        return PASS

    def call(self, callee: Unknown, call: Call) -> Any:
        if callee.package == "argparse" and "()" in callee.path:
            return self._arguments(callee, call)
        if callee.package not in _PACKAGES or "()" in callee.path:
            return PASS
        try:
            for answer in (self._paths, self._texts, self._data, self._functions):
                if (found := answer(callee.path, call)) is not PASS:
                    return found
        except operators.MISTAKES:
            pass
        return PASS

    def _paths(self, path: str, call: Call) -> Any:
        ev, first = self._ev, call.get(0)
        match path.split("."):
            case ["pathlib", "Path" | "PurePath" | "PosixPath" | "PurePosixPath"]:
                return paths.make(ev, call)
            case ["pathlib", "Path", "cwd"]:
                return PurePosixPath()
            case ["os", "getcwd"]:
                return "."
            case ["os", "path", name] if name in _PURE_PATHS:
                run = getattr(posixpath, name)
                return operators.spread(
                    lambda *parts: run(*(formatting.as_text(ev, p) for p in parts)), *call.args
                )
            case ["os", "path", "abspath" | "realpath"]:
                return operators.spread(paths.whole, first)
            case ["os", "path", "exists" | "isfile" | "isdir" as question]:
                return paths.probe(ev, first, question)
            case ["os", "listdir"]:
                found = paths.children(ev, first)
                return PASS if found is None else list(map(posixpath.basename, found))
            case ["os", "walk"]:
                return paths.walk(ev, first)
            case ["glob", "glob" | "iglob"]:
                return paths.glob(ev, formatting.as_text(ev, first))
            case ["io" | "codecs", "open"]:
                return paths.opened(ev, first, call.get(1, "mode", default="r"))
            case ["importlib", "resources", "files" | "read_text" as name]:
                package = (
                    first if isinstance(first, Module) else imports.find(ev, first, ev.place.file)
                )
                folder = PurePosixPath(absolute(package.scope.file)).parent
                return folder if name == "files" else paths.read(ev, folder / call.args[1])
            case ["os", "getenv"] | ["os", "environ", "get"]:
                return ev.variable(call.get(0, "key"), call.get(1, "default"))
        return PASS

    def _texts(self, path: str, call: Call) -> Any:
        ev, first = self._ev, call.get(0)
        match path:
            case "textwrap.dedent" | "inspect.cleandoc":
                run = textwrap.dedent if path == "textwrap.dedent" else inspect.cleandoc
                return operators.spread(
                    lambda t: like(t, run(t)) if isinstance(t, str) else t, first
                )
            case "textwrap.indent":
                return first
            case "string.Template" if isinstance(first, str):

                def filling(is_safe: bool) -> Native:
                    return Native(
                        lambda c: formatting.substitute(
                            ev, first, c.get(0, default={}) | c.kwargs, is_safe and not c.is_open
                        )
                    )

                return Record(substitute=filling(False), safe_substitute=filling(True))
            case _ if path.startswith("re."):
                return patterns.call(path[3:], call)
            case "json.dumps" if is_known(first):
                return json.dumps(first)
        return PASS

    def _data(self, path: str, call: Call) -> Any:
        ev, first = self._ev, call.get(0)
        match path.split("."):
            case ["yaml" | "json" | "tomllib" | "toml" | "tomli" as kind, name] if "load" in name:
                text = first.text if isinstance(first, paths.Handle) else first
                return operators.spread(lambda option: load(ev, option, kind), text)
            case ["csv", "reader" | "DictReader" as name]:
                return _rows(ev, name, operators.items_of(ev, first), call.kwargs)
            case ["copy", "deepcopy"]:
                is_known(first)
                return _copied(first, lambda key, value: value)
            case ["itertools", "chain"] | ["itertools", "chain", "from_iterable"]:
                lists = call.args if path.endswith("chain") else operators.items_of(ev, first)
                total: Any = []
                for items in lists:
                    total = operators.binary(ev, ast.Add, total, operators.items_of(ev, items))
                return total
            case ["itertools", "product"]:
                columns = [operators.items_of(ev, value) for value in call.args]
                columns *= min(call.kwargs.get("repeat", 1), 100)
                ev.spend(math.prod(map(len, columns)))
                kind_ = Sample if any(isinstance(column, Sample) for column in columns) else list
                return kind_(itertools.product(*columns))
            case ["itertools", "pairwise"]:
                return type(items := operators.items_of(ev, first))(itertools.pairwise(items))
            case ["collections", "OrderedDict"]:
                return ev.apply(builtins.find(ev, "dict"), call)
            case ["collections", "defaultdict"]:
                return _DefaultDict(lambda: ev.call(first))
            case ["collections", "namedtuple"]:
                names = call.args[1]
                names = names.replace(",", " ").split() if isinstance(names, str) else names
                fields: dict[str, ast.expr] = dict.fromkeys(names, ast.Constant(None))
                base = Unknown(path="typing.NamedTuple")
                return Class(first, [base], Scope(ev.place.file, is_class=True), fields)
            case ["types", "SimpleNamespace"] | ["argparse", "Namespace"]:
                return Record(**call.kwargs)
            case ["dataclasses", "asdict"]:
                return dict(first.attributes)
            case ["dataclasses", "replace"]:
                return replace(first, attributes=first.attributes | call.kwargs)
            case ["typing", "cast"]:
                return call.args[1]
            case ["copy", "copy"]:
                if isinstance(first, Instance):
                    return replace(first, attributes=dict(first.attributes))
                return first.copy() if isinstance(first, dict | list | set) else first
        return first if path in _SAME else PASS

    def _functions(self, path: str, call: Call) -> Any:
        ev, first = self._ev, call.get(0)
        match path:
            case "functools.partial":
                return Partial(first, call.args[1:], call.kwargs)
            case "functools.wraps":
                return Native(lambda inner: _wrapping(first, inner.args[0]))
            case "functools.cached_property":
                return builtins.marking("property")(ev, call)
            case "contextlib.contextmanager":
                return builtins.marking("contextmanager")(ev, call)
            case "functools.reduce":
                total, *rest = [*call.args[2:], *operators.items_of(ev, call.args[1])]
                for item in rest:
                    total = ev.call(first, total, item)
                return total
            case "operator.itemgetter" if len(call.args) == 1:
                return Native(lambda inner: operators.item(ev, inner.args[0], first))
            case "operator.attrgetter" if len(call.args) == 1:
                return Native(lambda inner: reduce(ev.attribute, first.split("."), inner.args[0]))
            case _ if op := _OPERATORS.get(path):
                return operators.binary(ev, op, *call.args)
            case "importlib.import_module" if is_known_text(first):
                return imports.find(ev, first, ev.place.file)
        return PASS


class _DefaultDict(dict[Any, Any]):
    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self._make())


def _rows(ev: Evaluator, reader: str, lines: list[Any], settings: dict[str, Any]) -> Any:
    if not is_known([lines, settings]):
        return PASS
    ev.spend(len(lines))
    try:
        rows = list(getattr(csv, reader)(map(str, lines), **settings))
    except csv.Error:
        return PASS
    return _copied(rows, unless_secret)


def load(ev: Evaluator, text: Any, kind: str) -> Any:
    """Return the data in a YAML, JSON or TOML text, without its secrets."""
    import yaml

    from ..dbt.documents import parse_yaml

    if not is_known_text(text):
        return Unknown()
    ev.spend(len(text) // 100)
    parsers: dict[str, Callable[[str], Any]] = {"yaml": parse_yaml, "json": json.loads}
    try:
        data = parsers[kind](str(text)) if kind in parsers else tomllib.loads(text)
    except (yaml.YAMLError, ValueError, TypeError):
        return Unknown()
    return _copied(data, lambda key, value: _placed(text, unless_secret(key, value)))


def merged(base: Any, own: Any) -> Any:
    """Return the settings `own` over `base`, at any depth."""
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return base if own is None else own
    return base | {key: merged(base.get(key), value) for key, value in own.items()}


def _placed(document: str, value: Any) -> Any:
    """Find the lines of a string that may be SQL, by looking for its first one."""
    if not isinstance(value, str) or not isinstance(document, Text) or " " not in value.strip():
        return value
    at = max(document.find(value.strip().partition("\n")[0][:60]), 0)
    first = document.count("\n", 0, at)
    lines = [
        document.lines[min(first + n, len(document.lines) - 1)]
        for n in range(value.count("\n") + 1)
    ]
    return located(value, document.file, lines)


def _copied(value: Any, leaf: Callable[[Any, Any], Any], key: Any = None) -> Any:
    if isinstance(value, dict):
        return {name: _copied(item, leaf, name) for name, item in value.items()}
    if isinstance(value, list):
        return (Sample if isinstance(value, Sample) else list)(_copied(i, leaf, key) for i in value)
    if isinstance(value, Instance) and not value.model and value.cls.members is None:
        return replace(value, attributes=_copied(value.attributes, leaf))
    return leaf(key, value)


def _wrapping(inner: Any, wrapper: Any) -> Any:
    if isinstance(inner, Function) and isinstance(wrapper, Function):
        wrapper.name, wrapper.wrapped = inner.name, inner.wrapped or inner
    return wrapper
