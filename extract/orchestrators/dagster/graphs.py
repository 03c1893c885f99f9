"""Ops, and the graphs and jobs that compose them."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ...python import objects
from ...python.standard import Record
from ...python.text import Place
from ...python.values import PASS, Call, Model, Native, Unknown, flattened
from .. import causes
from .assets import inputs_of

if TYPE_CHECKING:
    from .library import Dagster

_SAME_NODE = ("tag", "with_hooks", "with_retry_policy", "with_resources")


@dataclass(eq=False, repr=False)
class Step(Model):
    """One use of an op in a job, which also stands for each of its outputs."""

    dagster: Dagster
    name: str
    function: Any
    place: Place
    upstream: list[Step]
    # What the graph's body passes it.
    inputs: Call
    # What it returns, once it has run.
    result: Any = field(default_factory=Unknown)

    def given(self, name: str) -> Any:
        """Return what another op gives the parameter `name`."""
        names = list(inputs_of(self.dagster.survey.ev, self.function, Call([], {}, self.place)))
        value = self.inputs.get(names.index(name) if name in names else None, name)
        is_known = isinstance(value, Step) and type(value.result) is not Unknown
        # Of several outputs, which one is passed is not kept.
        return value.result if is_known and not isinstance(value.result, list | tuple) else PASS

    def attribute(self, name: str) -> Any:
        if name == "map":
            return Native(lambda call: self.dagster.survey.ev.call(call.args[0], self))
        return Native(lambda _: self) if name == "collect" else self

    def item(self, key: Any) -> Any:
        return self


@dataclass(eq=False)
class Composition:
    """The graph whose body is being evaluated."""

    prefix: str
    steps: list[Step]
    names: set[str] = field(default_factory=set)

    def unique(self, name: str) -> str:
        numbered = (f"{name}_{number}" for number in itertools.count(2))
        free = next(n for n in itertools.chain([name], numbered) if n not in self.names)
        self.names.add(free)
        return self.prefix + free


@dataclass(eq=False, repr=False)
class Node(Model):
    """An op or a graph."""

    dagster: Dagster
    name: str
    function: Any
    given: Call
    is_graph: bool

    def attribute(self, name: str) -> Any:
        if name == "alias":
            return Native(lambda call: replace(self, name=str(call.get(0, "name"))))
        if name == "configured":
            return Native(
                lambda call: replace(self, name=str(call.get(1, "name", default=self.name)))
            )
        if name == "to_job":
            return Native(lambda call: self.dagster.add_job(call.get(0, "name") or self.name, self))
        if name in _SAME_NODE:
            return Native(lambda _: self)
        return self.name if name in ("name", "__name__") else PASS

    def called(self, call: Call) -> Any:
        dagster, ev = self.dagster, self.dagster.survey.ev
        outer = dagster.composition
        if outer is None:
            return ev.apply(self.function, call)
        name = outer.unique(self.name)
        if self.is_graph:
            return self._outputs(self.compose(f"{name}.", outer.steps, call))
        given = flattened([call.args, list(call.kwargs.values())])
        if any(isinstance(value, Unknown) and value.call for value in given):
            dagster.survey.gap(
                causes.UNKNOWN_TASKS, f"an input of {name} comes from an op that is not known"
            )
        target = objects.function_of(self.function)
        upstream = [value for value in given if isinstance(value, Step)]
        outer.steps.append(
            Step(
                dagster, name, self.function, target.place if target else call.place, upstream, call
            )
        )
        ev.definitions += 1
        return outer.steps[-1]

    def compose(self, prefix: str, steps: list[Step], call: Call) -> Any:
        outer, self.dagster.composition = self.dagster.composition, Composition(prefix, steps)
        try:
            return self.dagster.survey.ev.apply(self.function, call)
        finally:
            self.dagster.composition = outer

    def _outputs(self, result: Any) -> Any:
        """A graph that returns a dict gives its caller a named tuple."""
        if not isinstance(result, dict):
            return result
        declared = self.given.get(None, "out")
        names = list(declared if isinstance(declared, dict) else result)
        return _Outputs(**{str(name): result.get(name) for name in names})


class _Outputs(Record):
    def items(self) -> Any:
        return list(self.attributes.values())

    def item(self, key: Any) -> Any:
        return self.items()[key] if isinstance(key, int) else PASS


@dataclass(eq=False, repr=False)
class Job(Model):
    name: str
    place: Place
    steps: list[Step] = field(default_factory=list)

    def attribute(self, name: str) -> Any:
        if name in _SAME_NODE:
            return Native(lambda _: self)
        return self.name if name == "name" else PASS


def decorating(call: Call, make: Callable[[Any], Any]) -> Any:
    """Handle both `@name` and `@name(...)`."""
    if objects.function_of(call.get(0)):
        return make(call.args[0])
    return Native(lambda inner: make(inner.args[0]))
