"""The Jinja environment, and the changes to syntax trees that let it count and locate."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from jinja2 import Template, Undefined, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment, safe_range
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from ..documents import as_bool
from .limits import CHARACTERS_PER_STEP, Budget, check_call, check_operator, require_few_tags
from .unknown import Missing, Unknown, excused, unpacked

_RESULT = "konstruct_result"
_PRINTING_FILTERS = {"string", "join", "tojson", "pprint", "format", "trim", "lower", "upper"}
_PRINTING_FILTERS |= {"replace", "sort", "unique", "min", "max", "e", "escape", "indent"}


class Scope(Protocol):
    """The rendering that is under way."""

    budget: Budget
    line: int

    def lookup(self, name: str) -> Any: ...

    def unknown_macro(self, name: str, arguments: list[Any]) -> str: ...

    def unknown_value(self, name: str) -> None: ...


class BoundMacro:
    """A project's macro, as a template sees it."""

    def __init__(self, call: Callable[[Any, Any, Any], Any], macro: object) -> None:
        self._call, self._macro = call, macro

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(self._macro, args, kwargs)


class _ScopedContext(Context):
    """A macro is compiled once, yet sees the names of whichever model calls it."""

    environment: "Sandbox"

    def resolve_or_missing(self, key: str) -> Any:
        if key in self.vars:
            return self.vars[key]
        value = self.environment.scope.lookup(key)
        return self.parent.get(key, missing) if value is missing else value


class Sandbox(SandboxedEnvironment):
    """It has no loader, so a template can include no file."""

    context_class = _ScopedContext
    intercepted_binops = frozenset(("*", "**", "+", "%"))
    scope: Scope

    def __init__(self) -> None:
        super().__init__(
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            undefined=Missing,
            optimized=False,
            finalize=self.printed,
        )
        del self.globals["lipsum"]
        self.globals["range"] = safe_range
        self.filters["random"] = self.filters["first"]  # Builds must be repeatable.
        self.filters = {name: self._limited(name, run) for name, run in self.filters.items()}
        self.filters |= {
            "as_text": str,
            "as_native": lambda value: value,
            "as_number": lambda value: value,
            "as_bool": as_bool,
            "is_list": lambda value: isinstance(value, list),
            # These cannot be written in a template: only the tree's rewriting adds them.
            "at line": self._at_line,
            "each counted": lambda items, steps: self.scope.budget.each(items, steps),
            "walked through": lambda value: self.scope.budget.walked(value),
            "joined up": self._joined,
            "unpacked into": unpacked,
        }
        self._macros: dict[str, Callable[..., Any]] = {}

    def printed(self, value: Any) -> Any:
        # dbt prints nothing for an undefined name, but fails on a part of one.
        if isinstance(value, Missing) and "." in str(value._undefined_name):
            self.scope.unknown_value(str(value._undefined_name))
        return self.scope.budget.walked(value)

    def compile_tree(self, tree: nodes.Template, is_located: bool = False) -> Template:
        tree = _Instrumenter(is_located).visit(tree)
        return self.from_string(tree.set_environment(self))

    def macro(self, text: str) -> Callable[..., Any]:
        """Return the one macro that `text` defines."""
        if text not in self._macros:
            require_few_tags(text)
            tree = self.parse(text)
            # Under its own name it would hide the macro or function that it overrides.
            next(tree.find_all(nodes.Macro)).name = _RESULT
            self._macros[text] = self._result(self.compile_tree(tree), {})
        return self._macros[text]

    def expression(self, value: nodes.Expr) -> Callable[[dict[str, Any]], Any]:
        """Return a function from the values of some names to that of the expression."""
        assignment = nodes.Assign(nodes.Name(_RESULT, "store"), value, lineno=1)
        return functools.partial(self._result, self.compile_tree(nodes.Template([assignment])))

    def _result(self, template: Template, names: dict[str, Any]) -> Any:
        context = template.new_context(self.globals, shared=True)
        context.vars.update(names)
        for _ in template.root_render_func(context):
            pass
        return context.vars[_RESULT]

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        budget = self.scope.budget
        budget.spend()
        if isinstance(function, Undefined):
            arguments = [*args, *(v for key, v in kwargs.items() if not key.endswith("_vars"))]
            return self.scope.unknown_macro(str(function._undefined_name), arguments)
        if type(function) is BoundMacro:
            return budget.made(super().call(context, function, *args, **kwargs))
        for value in (*args, *kwargs.values()):
            budget.walked(value)
        subject = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        if isinstance(subject, str | bytes | int):
            args = tuple(budget.walked(self._listed(value)) for value in args)
            check_call(function.__name__, subject, args, kwargs)
        try:
            result = super().call(context, function, *args, **kwargs)
        except (TypeError, ValueError) as error:
            return excused(error, *args, *kwargs.values())
        if type(subject) is list and function.__name__ == "extend":
            budget.made(subject)
        return budget.made(result)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        budget = self.scope.budget
        check_operator(operator, left, budget.walked(right) if operator == "%" else right)
        try:
            return budget.made(super().call_binop(context, operator, left, right))
        except TypeError as error:
            return excused(error, left, right)

    def _limited(self, name: str, run: Callable[..., Any]) -> Callable[..., Any]:
        first = 1 if hasattr(run, "jinja_pass_arg") else 0

        @functools.wraps(run)
        def limited(*args: Any, **kwargs: Any) -> Any:
            budget = self.scope.budget
            budget.spend()
            subject, rest = self._listed(args[first]), args[first + 1 :]
            if isinstance(subject, Unknown) and name not in ("default", "d"):
                return 0 if name in ("length", "count") else subject
            if name in _PRINTING_FILTERS:
                budget.walked(subject)
            check_call(name, subject, rest, kwargs)
            return budget.made(run(*args[:first], subject, *rest, **kwargs))

        return limited

    def _listed(self, value: Any) -> Any:
        return list(self.scope.budget.each(value)) if isinstance(value, Iterator) else value

    def _at_line(self, value: Any, line: int) -> Any:
        self.scope.line = line
        return value

    def _joined(self, parts: list[Any]) -> str:
        return "".join(map(str, self.scope.budget.walked(parts)))


class _Instrumenter(NodeTransformer):
    def __init__(self, is_located: bool) -> None:
        self._is_located = is_located

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        text = sum(len(data.data) for data in node.find_all(nodes.TemplateData))
        node.iter = _filtered(node.iter, "each counted", 1 + text // CHARACTERS_PER_STEP)
        return node

    def visit_Assign(self, node: nodes.Assign) -> nodes.Node:
        self.generic_visit(node)
        if isinstance(node.target, nodes.Tuple):
            node.node = _filtered(node.node, "unpacked into", len(node.target.items))
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _filtered(nodes.List(node.nodes, lineno=node.lineno), "joined up")

    def visit_Operand(self, node: nodes.Operand) -> nodes.Node:
        self.generic_visit(node)
        if not isinstance(node.expr, nodes.Const):
            node.expr = _filtered(node.expr, "walked through")
        return node

    def visit_List(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        is_built_from_others = node.find(nodes.Name) and getattr(node, "ctx", "load") == "load"
        return _filtered(node, "walked through") if is_built_from_others else node

    visit_Tuple = visit_Dict = visit_List

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        self.generic_visit(node)
        if self._is_located:
            node.node = _filtered(node.node, "at line", node.lineno)
        return node


def _filtered(value: nodes.Node, name: str, *args: int) -> nodes.Expr:
    constants = [nodes.Const(arg) for arg in args]
    return nodes.Filter(value, name, constants, [], None, None, lineno=value.lineno)
