"""The `{{ ... }}` of a component's YAML, whose values may be any object."""

import ast
import posixpath
import re
from typing import Any

from ...python import formatting, imports, objects, operators
from ...python.evaluator import Evaluator
from ...python.standard import Record
from ...python.text import joined
from ...python.values import Call, Class, Function, Model, Module, Scope, Unknown, one_of, options

_EXPRESSION = re.compile(r"\{\{-?(.*?)-?\}\}", re.DOTALL)


class _Environment(Model):
    """`env.NAME` and `env("NAME")`."""

    def __init__(self, ev: Evaluator) -> None:
        self._ev = ev

    def attribute(self, name: str) -> Any:
        return self._ev.variable(name)

    def called(self, call: Call) -> Any:
        return self._ev.variable(call.get(0, "key"), call.get(1, "default"))


class Dotted(Record):
    """A dict as Jinja sees it, whose keys are attributes too."""

    def __init__(self, data: dict[Any, Any]) -> None:
        self.attributes = {k: Dotted(v) if isinstance(v, dict) else v for k, v in data.items()}

    def item(self, key: Any) -> Any:
        return self.attribute(key)


def scope_of(ev: Evaluator, cls: Any, module: Any, file: str) -> dict[str, Any]:
    """Return the names that a component of `cls` may use. `module` has its template variables."""
    names: dict[str, Any] = {"env": _Environment(ev), "dg": Unknown(path="dagster")}
    holders = [owner.scope for owner in cls.order] if isinstance(cls, Class) else []
    if isinstance(module, str):
        beside = module.startswith(".") and ev.files.member(posixpath.dirname(file), module[1:])
        found = ev.load(beside) if beside else imports.find(ev, module, file)
        holders += [found.scope] if isinstance(found, Module) else []
    for name, function in (pair for holder in holders for pair in list(holder.names.items())):
        if isinstance(function, Function) and _is_template_variable(function):
            names[name] = ev.call(function)
    if isinstance(cls, Class) and objects.function_of(cls.find("get_additional_scope")):
        more = ev.call(ev.attribute(cls, "get_additional_scope"))
        names |= more if isinstance(more, dict) else {}
    return names


def _is_template_variable(function: Function) -> bool:
    decorators = getattr(function.node, "decorator_list", ())
    return any("template_var" in ast.unparse(decorator) for decorator in decorators)


def resolved(ev: Evaluator, value: Any, names: dict[str, Any]) -> Any:
    """Return `value` with its templates filled in, at any depth."""
    if isinstance(value, dict):
        return {key: resolved(ev, item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [resolved(ev, item, names) for item in value]
    if not isinstance(value, str) or len(parts := _EXPRESSION.split(value)) == 1:
        return value
    values = [_evaluated(ev, source, names) for source in parts[1::2]]
    if len(parts) == 3 and not parts[0].strip() and not parts[2].strip():
        return values[0]
    parts[1::2] = [one_of([formatting.as_text(ev, o) for o in options(v)]) for v in values]
    return operators.spread(lambda *texts: joined(texts), *parts)


def _evaluated(ev: Evaluator, source: str, names: dict[str, Any]) -> Any:
    """Jinja's names, calls and subscripts are Python's. A filter gives what is not known."""
    try:
        tree = ast.parse(source.strip(), mode="eval")
    except SyntaxError:
        return Unknown()
    place = ev.place
    ast.increment_lineno(tree, place.line - 1)
    found = ev.value(tree.body, Scope(place.file, names=dict(names)))
    ev.place = place
    return found
