"""DAGs, task groups and tasks, wired together as Airflow does it."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...python.text import Place
from ...python.values import PASS, Call, Instance, Model, Native, Sample, Unknown, flattened
from .. import causes

if TYPE_CHECKING:
    from .library import Airflow


class Dag(Model):
    def __init__(self, airflow: Airflow, id: str, arguments: dict[str, Any], place: Place) -> None:
        self.airflow = airflow
        self.id = id
        self.arguments = arguments
        self.place = place
        self.tasks: dict[str, Task] = {}
        self.groups: dict[str, Group] = {}

    def enter(self) -> Any:
        self.airflow.open.append(self)
        return self

    def leave(self) -> None:
        self.airflow.open.remove(self)

    def assign(self, name: str, value: Any) -> None:
        self.arguments[name] = value

    def attribute(self, name: str) -> Any:
        tasks = list(self.tasks.values())
        match name:
            case "dag_id":
                return self.id
            case "tasks":
                return tasks
            case "task_ids":
                return list(self.tasks)
            case "task_dict":
                return dict(self.tasks)
            case "roots":
                return [task for task in tasks if not task.upstream]
            case "leaves":
                return [task for task in tasks if not task.downstream]
            case "task":
                return Native(lambda call: self.airflow.task_decorator("", call, dag=self))
            case "get_task":
                return Native(lambda call: self.tasks[call.get(0, "task_id")])
            case "add_task" | "add_tasks":
                return Native(lambda call: [task.join(self) for task in flattened(call.args)])
            case "set_dependency":
                return Native(lambda c: link(self.airflow, *(self.tasks[id] for id in c.args)))
        return self.arguments.get(name, PASS)


class Linkable(Model):
    """What can stand on either side of `>>`."""

    airflow: Airflow

    def roots(self) -> list[Task]:
        raise NotImplementedError

    def leaves(self) -> list[Task]:
        raise NotImplementedError

    def operate(self, operator: type[ast.AST], other: Any, is_left: bool) -> Any:
        if operator not in (ast.RShift, ast.LShift):
            return PASS
        link(
            self.airflow, *((self, other) if is_left == (operator is ast.RShift) else (other, self))
        )
        return other if is_left else self

    def attribute(self, name: str) -> Any:
        if name == "set_downstream":
            return Native(lambda call: link(self.airflow, self, call.get(0, "task_or_task_list")))
        if name == "set_upstream":
            return Native(lambda call: link(self.airflow, call.get(0, "task_or_task_list"), self))
        if name in ("as_setup", "as_teardown"):
            return Native(lambda call: self._mark(name, call))
        return getattr(self, name)() if name in ("roots", "leaves") else PASS

    def _mark(self, name: str, call: Call) -> Linkable:
        for task in self.roots():
            task.role = name.removeprefix("as_")
        for setup in flattened(call.kwargs.get("setups")):
            self.airflow.survey.ev.call(self.airflow.survey.ev.attribute(setup, "as_setup"))
            link(self.airflow, setup, self)
        return self


class Task(Linkable):
    def __init__(
        self, airflow: Airflow, operator: str, id: str, arguments: dict[str, Any], place: Place
    ) -> None:
        self.airflow = airflow
        # The dotted path of its operator, or of the outside class that its operator extends.
        self.operator = operator
        self.kind = operator.rpartition(".")[2]
        self.id = id
        self.arguments = arguments
        # Those of `arguments` that come from `default_args`, and may be meant for other operators.
        self.inherited: set[str] = set()
        self.place = place
        self.dag: Dag | None = None
        self.group: Group | None = None
        self.instance: Instance | None = None
        self.upstream: dict[Task, None] = {}
        self.downstream: dict[Task, None] = {}
        # setup, teardown or "".
        self.role = ""
        # For a mapped task: what makes the arguments of each of its runs, and its class.
        self.expansion: Any = None
        self.cls: Any = None
        self.is_borrowed = False
        self.xcoms: dict[Any, Any] = {}

    @property
    def name(self) -> str:
        return f"{self.dag.id}.{self.id}" if self.dag else self.id

    def join(self, dag: Dag) -> None:
        if self.dag is None:
            self.dag = dag
            # The same id twice is an error in Airflow, so here it comes from two branches.
            dag.tasks.setdefault(self.id, self)

    def roots(self) -> list[Task]:
        return [self]

    leaves = roots

    def assign(self, name: str, value: Any) -> None:
        self.arguments[name] = value

    def attribute(self, name: str) -> Any:
        match name:
            case "task_id":
                return self.id
            case "dag" | "dag_id" if self.dag:
                return self.dag if name == "dag" else self.dag.id
            case "output":
                return Output(self)
            case "upstream_list" | "downstream_list":
                return list(self.upstream if name == "upstream_list" else self.downstream)
            case "execute" | "poke":
                return Native(lambda call: self.airflow.execute(self))
        return self.arguments[name] if name in self.arguments else super().attribute(name)


class Output(Linkable):
    """An XComArg: what a task returns, or something made from that."""

    def __init__(self, task: Task, key: Any = None, others: list[Output] | None = None) -> None:
        self.airflow = task.airflow
        self.task = task
        self.key = key
        # Set once it is mapped, zipped or joined with these, and so no longer the task's value.
        self.others = others

    def roots(self) -> list[Task]:
        return [self.task, *(task for other in self.others or () for task in other.roots())]

    leaves = roots

    def item(self, key: Any) -> Any:
        return Output(self.task, key)

    def attribute(self, name: str) -> Any:
        if name in ("map", "zip", "concat"):
            return Native(lambda call: Output(self.task, None, list(outputs_in(call.args))))
        return self.task if name == "operator" else super().attribute(name)

    def value(self) -> Any:
        found = self.task.xcoms.get("return_value", Unknown())
        if self.key is not None:
            found = found.get(self.key, Unknown()) if isinstance(found, dict) else Unknown()
        return found if self.others is None else Unknown()


class Mapped(Model):
    """The argument of a mapped task group: each item of `source` in turn."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __repr__(self) -> str:
        return repr(Unknown("item"))


class Group(Linkable):
    def __init__(
        self,
        airflow: Airflow,
        id: str,
        arguments: dict[str, Any],
        dag: Dag | None,
        parent: Group | None,
    ) -> None:
        self.airflow = airflow
        self.id = parent.child_id(id) if parent else id
        self.arguments = arguments
        self.dag = dag
        self.parent = parent
        self.tasks: list[Task] = []
        # The tasks that were put before it while it may have been empty.
        self.before: list[Task] = []

    def child_id(self, label: str) -> str:
        return label if self.arguments.get("prefix_group_id") is False else f"{self.id}.{label}"

    def lineage(self) -> Iterator[Group]:
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def enter(self) -> Any:
        self.airflow.open.append(self)
        return self

    def leave(self) -> None:
        self.airflow.open.remove(self)

    def roots(self) -> list[Task]:
        own = set(self.tasks)
        return [task for task in self.tasks if own.isdisjoint(task.upstream)]

    def leaves(self) -> list[Task]:
        """What follows a group does not wait for its teardowns."""
        own = set(self.tasks)
        working = {task for task in own if task.role != "teardown"}
        leaves = [t for t in self.tasks if t in working and working.isdisjoint(t.downstream)]
        leaves = [t for t in leaves if t.role != "setup" or own.isdisjoint(t.downstream)]
        return leaves or self.before

    def items(self) -> Any:
        return list(self.tasks)

    def attribute(self, name: str) -> Any:
        if name in ("get_roots", "get_leaves"):
            return Native(lambda _: getattr(self, name[4:])())
        return {"group_id": self.id, "dag": self.dag}.get(name) or super().attribute(name)


class Label(Linkable):
    """It stands between two tasks, and joins them."""

    def __init__(self, airflow: Airflow) -> None:
        self.airflow = airflow
        self.before: list[Task] = []
        self.after: list[Task] = []

    def roots(self) -> list[Task]:
        return self.after

    def leaves(self) -> list[Task]:
        return self.before


class Asset(Model):
    """One Airflow asset or dataset, or a condition on several."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def attribute(self, name: str) -> Any:
        return self.names[-(name == "uri")] if name in ("uri", "name") and self.names else PASS

    def operate(self, operator: Any, other: Any, is_left: bool) -> Any:
        return Asset(assets_in([self, other])) if operator.__name__.startswith("Bit") else PASS


def assets_in(value: Any) -> list[str]:
    return [name for item in flattened(value) if isinstance(item, Asset) for name in item.names]


def link(airflow: Airflow, earlier: Any, later: Any) -> None:
    """`earlier >> later`. Either may be a list."""
    firsts, seconds = flattened(earlier), flattened(later)
    airflow.survey.ev.spend(len(firsts) * len(seconds))
    for first, second in itertools.product(firsts, seconds):
        if not (isinstance(first, Linkable) and isinstance(second, Linkable)):
            _report_unknown(airflow, first, second)
            continue
        leaves, roots = list(first.leaves()), list(second.roots())
        airflow.survey.ev.spend(len(leaves) * len(roots))
        if isinstance(second, Label | Group):
            second.before += leaves
        if isinstance(first, Label):
            first.after += roots
        for leaf, root in itertools.product(leaves, roots):
            if dag := leaf.dag or root.dag:
                leaf.join(dag)
                root.join(dag)
            if leaf is not root:
                leaf.downstream[root] = root.upstream[leaf] = None


def _report_unknown(airflow: Airflow, *ends: Any) -> None:
    survey = airflow.survey
    if any(isinstance(end, Dag) for end in ends):  # Airflow 1's `dag >> task`.
        return
    name = next((end.name for end in ends if isinstance(end, Unknown) and end.name), "something")
    if name in ("override", "expand", "expand_kwargs"):
        path = next(end.path for end in ends if isinstance(end, Unknown) and end.name)
        name = re.findall(r"\w*(?=\.(?:override|partial|expand))|$", path)[0] or name
    survey.gap(causes.UNKNOWN_TASKS, f"`{name}` is ordered like a task, but its code is not known")
    known = [task.dag for end in ends if isinstance(end, Linkable) for task in end.roots()]
    if dag := next(filter(None, known), airflow.dag):
        survey.add("unsure_order", dag.id, *survey.ev.place)


def chain(airflow: Airflow, steps: list[Any], crosswise: bool) -> None:
    for first, second in itertools.pairwise(steps):
        are_lists = all(isinstance(step, list | tuple) for step in (first, second))
        if (
            are_lists
            and not crosswise
            and len(first) == len(second)
            and not isinstance(first, Sample)
        ):
            for pair in zip(first, second, strict=True):
                link(airflow, *pair)
        else:
            link(airflow, first, second)


def outputs_in(value: Any) -> Iterator[Output]:
    for item in flattened(value):
        if isinstance(item, Output):
            yield item
        elif isinstance(item, Mapped):
            yield from outputs_in(item.source)
        elif isinstance(item, dict):
            yield from outputs_in(list(item.values()))


def numbered(id: str, is_taken: Any) -> str:
    """Return `id`, or the first of `id__1`, `id__2`, ... that is free."""
    if not is_taken(id):
        return id
    stem = re.sub(r"__\d+$", "", id)
    return next(name for n in itertools.count(1) if not is_taken(name := f"{stem}__{n}"))
