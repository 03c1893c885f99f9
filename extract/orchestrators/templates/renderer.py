"""Airflow's Jinja templates. What only a run knows stays a hole, and lines keep their places."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Any

from jinja2 import TemplateError, nodes
from jinja2.utils import missing

from ...dbt.jinja.limits import Budget, LimitExceeded, require_few_tags
from ...dbt.jinja.sandbox import Sandbox
from ...python import objects, standard
from ...python.evaluator import Evaluator
from ...python.files import absolute
from ...python.text import Text, hole, joined, located, piece
from ...python.values import Instance, Model, OneOf, Unknown, flattened, named

_INCLUDE = re.compile(r"""\{%-?\s*include\s+['"]([^'"]+)['"][^%]*%\}""")
_LINE = re.compile("\ue002(\\d+)\ue003")
_MAX_INCLUDES = 5
_CONTAINERS = {"params", "macros", "conf", "dag_run", "conn", "get"}


class _Hole(str):
    """A value that only a run knows. Whatever is done with it gives another."""

    __slots__ = ("_name", "_renderer")
    _name: str
    _renderer: Renderer

    def _named(self, name: object) -> _Hole:
        is_container = self._name in _CONTAINERS and isinstance(name, str)
        return self._renderer.hole(name if is_container else self._name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("jinja_pass_arg", "unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return self._named(name)

    def __getitem__(self, key: Any) -> _Hole:
        return self._named(key)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._name == "get" and len(args) > 1 and args[1] not in (None, ""):
            return self._renderer.variable(args[0], args[1])
        return self._named(args[0] if args else "")

    def __bool__(self) -> bool:
        self._renderer.doubts.append(f"a condition depends on {self}, and is taken to hold")
        return True

    def __eq__(self, other: object) -> bool:
        self._renderer.doubts.append(f"a condition depends on {self}, so one branch is left out")
        return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __iter__(self) -> Iterator[str]:
        self._renderer.doubts.append(f"a loop over {self} counts once")
        yield self

    def _itself(self, other: Any) -> _Hole:
        return self

    __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __floordiv__ = _itself

    def __add__(self, other: Any) -> str:
        return str.__add__(self, other) if type(other) is str else self


class _Values(dict[Any, Any]):
    """`params`, which a run may add to."""

    renderer: Renderer

    def __missing__(self, key: Any) -> Any:
        return self.renderer.hole(key)


class _Variables:
    """`var.value` or `var.json`."""

    def __init__(self, read: Callable[..., Any]) -> None:
        self.get = read

    def __getitem__(self, name: str) -> Any:
        return self.get(name)


@cache
def _sandbox() -> Sandbox:
    sandbox = Sandbox()
    for name in ("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz"):
        sandbox.filters[name] = lambda value: value
    for name in ("int", "float", "length", "count", "first", "last", "join", "list", "tojson"):
        sandbox.filters[name] = _keeping_holes(sandbox.filters[name])
    return sandbox


def _keeping_holes(run: Any) -> Any:
    first = int(hasattr(run, "jinja_pass_arg"))

    def keeping(*args: Any, **kwargs: Any) -> Any:
        return args[first] if isinstance(args[first], _Hole) else run(*args, **kwargs)

    keeping.__dict__.update(run.__dict__)
    return keeping


class Renderer:
    """Renders for one task. It is the scope of the sandbox meanwhile."""

    def __init__(
        self, ev: Evaluator, names: dict[str, Any], filters: Any, folders: list[Any]
    ) -> None:
        self._ev = ev
        self._names = names
        self._filters = filters if isinstance(filters, dict) else {}
        self._folders = folders
        self.budget = Budget()
        self.line = 1
        self.doubts: list[str] = []
        # Of a value that may be several things, which is used; and how many the most has.
        self._choice = 0
        self._choices = 1

    def file(self, name: str, near: str) -> Text | None:
        """Return the template `name`, from the DAG's folder or `template_searchpath`."""
        files = self._ev.files
        folders = [absolute(posixpath.dirname(near)), *(str(f) for f in flattened(self._folders))]
        found = [files.locate(folder, near) for folder in folders]
        paths = [
            posixpath.normpath(posixpath.join(f, name.lstrip("/"))) for f in found if f is not None
        ]
        path = next((p for p in paths if p in files.files), None) or files.locate(name, near)
        return self._ev.text_of(path or "")

    def render(self, template: str) -> list[str]:
        """Return what `template` may give. One that cannot be rendered stays as it is."""
        if "{{" not in template and "{%" not in template and "{#" not in template:
            return [template]
        for _ in range(_MAX_INCLUDES):
            template = self._with_includes(template)
        found: dict[str, None] = {}
        self._choice, self._choices, self.budget = 0, 1, Budget()
        try:
            while self._choice < self._choices:
                found[self._rendered(template)] = None
                self._choice += 1
        except (
            TemplateError,
            LimitExceeded,
            TypeError,
            ValueError,
            LookupError,
            ArithmeticError,
        ) as error:
            self.doubts.append(f"the template could not be rendered ({type(error).__name__})")
            return [
                re.sub(r"\{\{.*?\}\}", hole("value"), template)
                if not isinstance(template, Text)
                else template
            ]
        return list(found)

    def _with_includes(self, template: str) -> str:
        parts: list[str] = []
        end, near = 0, getattr(template, "file", self._ev.place.file)
        for found in _INCLUDE.finditer(template):
            if (text := self.file(found[1], near)) is not None:
                parts += piece(template, end, found.start()), text
                end = found.end()
        return joined([*parts, piece(template, end)], near) if parts else template

    def _rendered(self, template: str) -> str:
        sandbox = _sandbox()
        require_few_tags(template)
        tree = sandbox.parse(str(template))
        for data in tree.find_all(nodes.TemplateData):
            first, *rest = data.data.split("\n")
            marked = (
                f"\n\ue002{line}\ue003{text}" for line, text in enumerate(rest, data.lineno + 1)
            )
            data.data = first + "".join(marked)
        for applied in list(tree.find_all(nodes.Filter)):
            if applied.name in self._filters or applied.name not in sandbox.filters:
                applied.args.insert(0, nodes.Const(applied.name))
                applied.name = "of the DAG"
        sandbox.filters["of the DAG"] = self._filter
        outer, sandbox.scope = getattr(sandbox, "scope", self), self
        try:
            text = sandbox.compile_tree(tree).render()
        finally:
            sandbox.scope = outer
        if not isinstance(template, Text):
            return _LINE.sub("", text)
        lines = [1]
        for line in text.split("\n")[1:]:
            lines.append(int(mark[1]) if (mark := _LINE.match(line)) else lines[-1])
        own = template.lines
        return located(
            _LINE.sub("", text), template.file, [own[min(n, len(own)) - 1] for n in lines]
        )

    def _filter(self, value: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        if name not in self._filters:
            return value if isinstance(value, _Hole) else self.hole(name)
        return self.plain(self._filters[name], name)(value, *args, **kwargs)

    def variable(self, name: Any, default: Any = None, is_json: bool = False) -> Any:
        value = self._ev.variable(name, default)
        if is_json and name in self._ev.variables.stated:
            value = standard.load(self._ev, value, "json")
        return self.plain(value, name)

    def hole(self, name: object) -> _Hole:
        own = name._name if isinstance(name, _Hole) else str(name)
        made = _Hole(hole(own))
        made._name, made._renderer = own, self
        return made

    def plain(self, value: Any, name: str) -> Any:
        """Return an evaluated value as a template may see it: data, holes and functions."""
        self.budget.spend()
        if isinstance(value, OneOf):
            self._choices = max(self._choices, len(value.options))
            return self.plain(value.options[self._choice % len(value.options)], name)
        if isinstance(value, Instance) and value.text is not None:
            return str(value.text)
        if isinstance(value, dict | Instance):
            items = value if isinstance(value, dict) else value.attributes
            values = _Values(
                {k: self.plain(v, str(k)) for k, v in items.items() if isinstance(k, str | int)}
            )
            values.renderer = self
            return values
        if isinstance(value, list | tuple | set):
            return [
                self.plain(item, name)
                for item in (sorted(value, key=repr) if isinstance(value, set) else value)
            ]
        if objects.function_of(value) or hasattr(value, "run"):
            return self._callable(value, name)
        if isinstance(value, Unknown) and value.path in ("os.environ.get", "os.getenv"):
            return self._callable(value, name)
        if isinstance(value, Unknown | Model):
            return self.hole(name)
        return str(value) if isinstance(value, str | PurePosixPath) else value

    def _callable(self, function: Any, name: str) -> Callable[..., Any]:
        def evaluated(value: Any) -> Any:
            return named(value._name) if isinstance(value, _Hole) else value

        def call(*args: Any, **kwargs: Any) -> Any:
            given = {key: evaluated(value) for key, value in kwargs.items()}
            result = self._ev.call(function, *map(evaluated, args), **given)
            is_vague = isinstance(result, OneOf) and not any(" " in str(o) for o in result.options)
            own = result.name if isinstance(result, Unknown) and result.is_named else name
            return self.hole(name) if is_vague and name != "xcom_pull" else self.plain(result, own)

        return call

    def lookup(self, name: str) -> Any:
        if name in self._names:
            return self.plain(self._names[name], name)
        if name == "var":
            kinds = ("value", "json")
            return {k: _Variables(partial(self.variable, is_json=k == "json")) for k in kinds}
        return missing if name in _sandbox().globals else self.hole(name)

    def unknown_macro(self, name: str, arguments: list[Any]) -> str:
        return self.hole(name)

    def unknown_value(self, name: str) -> None:
        self.doubts.append(f"{name} is not defined")
