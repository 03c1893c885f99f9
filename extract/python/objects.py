"""Functions, classes and their instances: making them, calling them and reading attributes."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from . import causes, methods, operators, statements
from .values import (
    PASS,
    Call,
    Class,
    Function,
    Instance,
    Model,
    Module,
    Native,
    OneOf,
    Partial,
    Scope,
    Unknown,
    named,
    one_of,
    unless_secret,
    unwrapped,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

MAX_RECURSION = 30
_ON_YIELD = "<on yield>"
_ENUMS = ("Enum", "StrEnum", "IntEnum")


@dataclass(eq=False, repr=False)
class _Super(Model):
    instance: Any
    after: Class


@dataclass(eq=False, repr=False)
class _Manager(Model):
    """A call of a `@contextmanager` function, which runs when a `with` needs it."""

    function: Function
    call: Call


def make_function(
    ev: Evaluator, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope
) -> Function:
    spec = node.args
    positional = [*spec.posonlyargs, *spec.args]
    written = [
        *zip(reversed(positional), reversed(spec.defaults), strict=False),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]
    defaults = {
        p.arg: unless_secret(p.arg, ev.value(value, scope)) for p, value in written if value
    }
    outer = scope.parent if scope.is_class and scope.parent else scope
    function = Function(getattr(node, "name", "<lambda>"), node, outer, defaults)
    ev.functions.append(function)
    return function


def make_class(
    ev: Evaluator, name: str, bases: list[Any], body: Scope, fields: dict[str, ast.expr]
) -> Class:
    cls = Class(name, bases, body, fields)
    for value in body.names.values():
        while isinstance(value, Function):
            value.owner, value = value.owner or cls, value.wrapped
    if any(base.last in _ENUMS for base in cls.foreign):
        prints = any(b.last == "StrEnum" for b in cls.foreign) or any(
            isinstance(base, methods.Type) for base in bases
        )
        cls.members = []
        for key, value in body.names.items():
            if not key.startswith("_") and not isinstance(value, Function):
                value = (
                    key.lower() if isinstance(value, Unknown) and value.last == "auto" else value
                )
                member = Instance(cls, Call([], {}, ev.place), {"name": key, "value": value})
                member.text = value if prints and isinstance(value, str) else None
                body.names[key] = member
                cls.members.append(member)
    return cls


def make_super(scope: Scope) -> Any:
    for holder in scope.chain():
        if holder.function and holder.function.owner and holder.function.node.args.args:
            instance = holder.names.get(holder.function.node.args.args[0].arg)
            return _Super(instance, holder.function.owner)
    return Unknown()


def function_of(value: Any) -> Function | None:
    while isinstance(value, Partial):
        value = value.function
    return value if isinstance(value, Function) else None


def attribute(ev: Evaluator, value: Any, name: str) -> Any:
    found = PASS
    if isinstance(value, OneOf):
        return one_of(
            [attribute(ev, option, name) for option in value.options if option is not None]
        )
    if isinstance(value, Unknown):
        return value.attribute(name)
    if isinstance(value, Module):
        found = _of_module(ev, value, name)
    elif isinstance(value, Instance):
        found = _of_instance(ev, value, name)
    elif isinstance(value, Class):
        found = value.name if name == "__name__" else _bound(ev, value.find(name), None, value)
        if found is PASS and value.foreign:
            found = _of_foreign_class(ev, value, name)
    elif isinstance(value, _Super):
        found = _of_super(ev, value, name)
    elif isinstance(value, Function) and name == "__name__":
        found = value.name
    elif isinstance(value, Model):
        found = value.attribute(name)
    else:
        found = methods.find(ev, value, name)
    return Unknown(name, f"?.{name}") if found is PASS else found


def _of_module(ev: Evaluator, module: Module, name: str) -> Any:
    if name in module.scope.names:
        return module.scope.names[name]
    if module.folder is not None and (path := ev.files.member(module.folder, name)):
        return ev.load(path)
    return module.scope.starred[-1].attribute(name) if module.scope.starred else PASS


def _of_foreign_class(ev: Evaluator, cls: Class, name: str) -> Any:
    if name in ("model_validate", "parse_obj"):
        return Native(lambda call: ev.call(cls, **call.args[0]))
    return Unknown(name, f"{cls.foreign[0].path}.{name}", cls)


def _of_instance(ev: Evaluator, instance: Instance, name: str) -> Any:
    if name in instance.attributes:
        return instance.attributes[name]
    if name == "__class__":
        return instance.cls
    if name == "__dict__":
        return instance.attributes
    found = _bound(ev, instance.cls.find(name), instance, instance.cls)
    if found is PASS and instance.model:
        found = instance.model.attribute(name)
    if found is PASS and instance.text is not None:
        found = methods.find(ev, instance.text, name)
    return _inherited(instance, name) if found is PASS else found


def _inherited(instance: Instance, name: str) -> Any:
    """Return an attribute that comes from a class outside the repository."""
    if not instance.cls.foreign:
        return PASS
    base = instance.cls.foreign[0]
    return Unknown(base.name, f"{base.path}()", instance, instance.made_by).attribute(name)


def _of_super(ev: Evaluator, proxy: _Super, name: str) -> Any:
    instance = proxy.instance
    if not isinstance(instance, Instance):
        return PASS
    found = _bound(ev, instance.cls.find(name, proxy.after), instance, instance.cls)
    if found is PASS and name == "__init__":
        return Native(lambda call: _initialise_foreign(ev, instance, call))
    if found is PASS and instance.model:
        found = instance.model.attribute(name)
    return _inherited(instance, name) if found is PASS else found


def _bound(ev: Evaluator, value: Any, instance: Instance | None, cls: Class) -> Any:
    if not isinstance(value, Function) or value.kind == "staticmethod":
        return value
    if value.kind == "classmethod":
        return Partial(value, [cls])
    if instance is None:
        return value
    return ev.call(value, instance) if value.kind == "property" else Partial(value, [instance])


def apply(ev: Evaluator, callee: Any, call: Call) -> Any:
    ev.spend()
    if isinstance(callee, OneOf):
        with statements.in_doubt(ev):
            return one_of(
                [apply(ev, option, call) for option in callee.options if option is not None]
            )
    if isinstance(callee, Partial):
        args, kwargs = [*callee.args, *call.args], callee.kwargs | call.kwargs
        return apply(ev, callee.function, replace(call, args=args, kwargs=kwargs))
    if isinstance(callee, Function):
        return _Manager(callee, call) if callee.kind == "contextmanager" else _run(ev, callee, call)
    if isinstance(callee, Class):
        return _instantiate(ev, callee, call)
    if isinstance(callee, Instance) and callee.method("__call__"):
        return apply(ev, attribute(ev, callee, "__call__"), call)
    if isinstance(callee, Unknown):
        for library in ev.libraries:
            if (found := library.call(callee, call)) is not PASS:
                return found
        return callee.result(call)
    try:
        model = unwrapped(callee)
        found = model.called(call) if isinstance(model, Model) else PASS
    except operators.MISTAKES:
        if not isinstance(callee, Native | methods.Type):
            raise
        found = PASS
    return Unknown() if found is PASS else found


def _run(ev: Evaluator, function: Function, call: Call, on_yield: Any = None) -> Any:
    node = function.node
    # Under a condition that is not known, recursion would never end.
    if ev.active[node] >= (2 if ev.doubt else MAX_RECURSION):
        if not ev.is_running:
            ev.gap(causes.NOT_FOLLOWED, f"{function.name} calls itself too often to follow")
        return Unknown()
    scope = Scope(function.scope.file, function.scope, function=function)
    _bind(ev, function, call, scope)
    if on_yield:
        scope.names[_ON_YIELD] = on_yield
    ev.active[node] += 1
    try:
        if isinstance(node, ast.Lambda):
            return ev.value(node.body, scope)
        flow = statements.run(ev, node.body, scope)
    finally:
        ev.active[node] -= 1
    ev.failures += flow == statements.Flow.RAISE
    if _is_generator(node):
        return scope.yielded or []
    return one_of(scope.returned + [None] * (flow == statements.Flow.ON))


@lru_cache(maxsize=4096)
def _is_generator(node: ast.AST) -> bool:
    pending = list(ast.iter_child_nodes(node))
    while pending:
        if isinstance(inner := pending.pop(), ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(inner, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(inner)
    return False


def emit(scope: Scope, value: Any) -> None:
    """`yield`. A generator runs to its end at once, and gives a list."""
    frame = next((holder for holder in scope.chain() if holder.function), scope)
    if on_yield := frame.names.get(_ON_YIELD):
        on_yield(value)
    frame.yielded = frame.yielded or []
    frame.yielded.append(value)


def _bind(ev: Evaluator, function: Function, call: Call, scope: Scope) -> None:
    spec, kwargs = function.node.args, dict(call.kwargs)
    positional = [*spec.posonlyargs, *spec.args]
    for at, parameter in enumerate([*positional, *spec.kwonlyargs]):
        name = parameter.arg
        if at < min(len(positional), len(call.args)):
            value = unless_secret(name, call.args[at])
        elif name in kwargs:
            value = kwargs.pop(name)
        elif name in function.defaults and not call.is_open:
            value = function.defaults[name]
        else:
            value = described(ev, name, parameter.annotation, function.scope)
        if type(value) is Unknown and not value.path:
            value = described(
                ev, value.name if value.is_named else name, parameter.annotation, function.scope
            )
        scope.names[name] = value
    if spec.vararg:
        scope.names[spec.vararg.arg] = tuple(call.args[len(positional) :])
    if spec.kwarg:
        scope.names[spec.kwarg.arg] = kwargs | ({Unknown(): Unknown()} if call.is_open else {})


def described(ev: Evaluator, name: str, annotation: ast.expr | None, scope: Scope) -> Any:
    """Return an unknown value, with what its annotation says of it."""
    while isinstance(annotation, ast.Subscript | ast.BinOp):
        annotation = (
            annotation.left
            if isinstance(annotation, ast.BinOp)
            else annotation.slice
            if getattr(annotation.value, "id", "") in ("Optional", "ResourceParam")
            else None
        )
    kind = ev.value(annotation, scope) if isinstance(annotation, ast.Name | ast.Attribute) else None
    if isinstance(kind, Class) and kind.members is None:
        return unknown_instance(ev, kind)
    return named(name, f"{kind.path}()" if isinstance(kind, Unknown) else f"?{name}")


def unknown_instance(ev: Evaluator, cls: Class, initialised: bool = False) -> Instance:
    instance = Instance(cls, Call([], {}, ev.place, is_open=True))
    for owner in reversed(cls.order):
        for name, annotation in owner.fields.items():
            if (default := _default(ev, cls.find(name))) is not PASS:
                instance.attributes[name] = default
            elif not ev.active[annotation]:
                ev.active[annotation] += 1
                instance.attributes[name] = described(ev, name, annotation, owner.scope)
                ev.active[annotation] -= 1
    if initialised and isinstance(initialiser := cls.find("__init__"), Function):
        ev.call(initialiser, instance)
    return instance


def _default(ev: Evaluator, written: Any) -> Any:
    if isinstance(written, Unknown) and written.call and written.last in ("field", "Field"):
        factory = written.call.get(None, "default_factory")
        return ev.call(factory) if factory else written.call.get(0, "default", default=PASS)
    return written


def _instantiate(ev: Evaluator, cls: Class, call: Call) -> Any:
    if cls.members is not None:
        wanted = call.get(0)
        fitting = [
            m for m in cls.members if operators.compare(ev, ast.Eq, m.attributes["value"], wanted)
        ]
        return one_of(list(fitting))
    instance = Instance(cls, call)
    if isinstance(initialiser := cls.find("__init__"), Function):
        apply(ev, Partial(initialiser, [instance]), call)
        return instance
    fields = list({name: None for owner in reversed(cls.order) for name in owner.fields})
    given = dict(zip(fields, call.args, strict=False)) | call.kwargs
    for name in fields:
        default = PASS if name in given else _default(ev, cls.find(name))
        instance.attributes[name] = given.get(name, named(name) if default is PASS else default)
    instance.is_tuple = any(base.last == "NamedTuple" for base in cls.foreign)
    if any(base.last == "TypedDict" for base in cls.foreign):
        return given
    _initialise_foreign(ev, instance, call)
    if isinstance(finish := cls.find("__post_init__"), Function):
        ev.call(finish, instance)
    return instance


def _initialise_foreign(ev: Evaluator, instance: Instance, call: Call) -> None:
    for base in instance.cls.foreign:
        for library in ev.libraries:
            if (
                not instance.model
                and (model := library.initialise(instance, base, call)) is not PASS
            ):
                instance.model = model


def within(ev: Evaluator, manager: Any, inside: Callable[[Any], None]) -> None:
    """`with manager as value: inside(value)`."""
    model = unwrapped(manager)
    if isinstance(manager, _Manager):
        _run(ev, manager.function, manager.call, inside)
    elif isinstance(manager, Instance) and manager.method("__enter__"):
        inside(ev.call(attribute(ev, manager, "__enter__")))
        ev.call(attribute(ev, manager, "__exit__"), None, None, None)
    elif isinstance(model, Model):
        entered = model.enter()
        try:
            inside(manager if entered is model else entered)
        finally:
            model.leave()
    else:
        inside(manager)
