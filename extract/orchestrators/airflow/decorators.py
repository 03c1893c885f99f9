"""`@dag`, `@task`, `@task_group`, and `partial` with `expand`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ...python import objects, operators
from ...python.evaluator import Evaluator
from ...python.values import PASS, Call, Model, Native, Unknown
from .graph import Mapped, Output, link, outputs_in

if TYPE_CHECKING:
    from .library import Airflow


@dataclass(eq=False)
class Expansion:
    """The arguments of `expand`, by name, or the list of `expand_kwargs`."""

    source: Any
    is_crossed: bool

    def runs(self, ev: Evaluator, resolve: Callable[[Any], Any]) -> list[dict[str, Any]]:
        source = resolve(self.source)
        if not self.is_crossed:
            return [r if isinstance(r, dict) else {} for r in operators.items_of(ev, source)]
        columns = [
            list(value.items()) if isinstance(value, dict) else operators.items_of(ev, value)
            for value in source.values()
        ]
        ev.spend(math.prod(map(len, columns)))
        return [dict(zip(source, row, strict=True)) for row in itertools.product(*columns)]


class Mapping(Model):
    """What `partial` returns."""

    def __init__(self, make: Callable[[Expansion, Call], Any]) -> None:
        self._make = make

    def attribute(self, name: str) -> Any:
        if name == "expand":
            return Native(lambda call: self._make(Expansion(dict(call.kwargs), True), call))
        if name == "expand_kwargs":
            return Native(lambda call: self._make(Expansion(call.get(0, "kwargs"), False), call))
        return PASS


@dataclass(eq=False, repr=False)
class _Decorated(Model):
    airflow: Airflow
    function: Any
    given: dict[str, Any]
    # The function's arguments that `partial` has fixed.
    fixed: dict[str, Any] = field(default_factory=dict)

    def id(self, key: str) -> Any:
        target = objects.function_of(self.function)
        own = target.name if target else getattr(self.function, "name", None)
        return self.given.get(key) or self.given.get("id") or own

    def make(self, call: Call, expansion: Expansion | None) -> Any:
        raise NotImplementedError

    def called(self, call: Call) -> Any:
        return self.make(call, None)

    def attribute(self, name: str) -> Any:
        match name:
            case "override":
                return Native(lambda call: replace(self, given=self.given | call.kwargs))
            case "partial":
                return Native(lambda call: replace(self, fixed=self.fixed | call.kwargs))
            case "function" | "__wrapped__":
                return self.function
            case "__name__":
                return self.id("")
        return Mapping(
            lambda expansion, call: self.make(Call([], dict(self.fixed), call.place), expansion)
        ).attribute(name)


class DagDecorator(_Decorated):
    def make(self, call: Call, expansion: Expansion | None) -> Any:
        ev, target = self.airflow.survey.ev, objects.function_of(self.function)
        params = (target.defaults if target else {}) | call.kwargs
        if isinstance(stated := self.given.get("params"), dict):
            params = stated | params
        arguments = self.given | {"params": params}
        dag = self.airflow.add_dag(
            self.id("dag_id"), Call([], arguments, target.place if target else call.place)
        )
        objects.within(ev, dag, lambda _: ev.apply(self.function, call))
        return dag


class GroupDecorator(_Decorated):
    def make(self, call: Call, expansion: Expansion | None) -> Any:
        ev, results = self.airflow.survey.ev, []
        group = self.airflow.add_group(self.id("group_id"), self.given, is_numbered=True)
        if expansion and expansion.is_crossed:
            call.kwargs |= {name: Mapped(value) for name, value in expansion.source.items()}
        objects.within(ev, group, lambda _: results.append(ev.apply(self.function, call)))
        if expansion:
            link(self.airflow, list(outputs_in(expansion.source)), group)
        return group if results[0] is None else results[0]


@dataclass(eq=False, repr=False)
class TaskDecorator(_Decorated):
    # What follows `task.`, such as bash or branch; or setup or teardown.
    kind: str = ""
    role: str = ""

    @classmethod
    def of(cls, airflow: Airflow, kind: str, function: Any, given: dict[str, Any]) -> TaskDecorator:
        role = kind if kind in ("setup", "teardown") else ""
        if isinstance(function, TaskDecorator):
            return replace(function, role=role)
        return cls(airflow, function, given, kind=kind * (not role), role=role)

    def make(self, call: Call, expansion: Expansion | None) -> Any:
        if self.airflow.survey.ev.is_running:
            return Unknown()
        target = objects.function_of(self.function)
        arguments = self.given | {
            "task_id": self.id("task_id"),
            "python_callable": self.function,
            "op_args": call.args,
            "op_kwargs": call.kwargs,
        }
        place = target.place if target and target.place.file == call.place.file else call.place
        operator = f"@task.{self.kind}".rstrip(".")
        task = self.airflow.add_task(operator, Call([], arguments, place), is_numbered=True)
        task.kind, task.role, task.expansion = operator, self.role, expansion
        if expansion:
            link(self.airflow, list(outputs_in(expansion.source)), task)
        return Output(task)
