"""What Airflow's classes, decorators and functions mean to the evaluator."""

from __future__ import annotations

import re
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ...python import formatting, objects, standard
from ...python.text import Place, has_hole, is_known_text
from ...python.values import (
    PASS,
    Call,
    Class,
    Instance,
    Library,
    Native,
    Unknown,
    flattened,
    options,
    unwrapped,
)
from .. import causes
from ..survey import Survey
from . import cosmos, dag_factory, gusty
from .decorators import DagDecorator, GroupDecorator, Mapping, TaskDecorator
from .graph import Asset, Dag, Group, Label, Task, assets_in, chain, link, numbered, outputs_in
from .work import Work

_TASK_DECORATOR = re.compile(r"airflow\..*\b(?:task(?:\.(\w+))?|setup|teardown)")
_NOT_OPERATORS = re.compile(r"(?:TaskInstance(?:Key)?|XCom|TaskMetadata|Builder|Hook|Trigger)$")


class Airflow(Library):
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.dags: list[Dag] = []
        self.tasks: list[Task] = []
        # The DAGs and groups whose `with` blocks are open, outermost first.
        self.open: list[Dag | Group] = []
        self.work: Work | None = None

    @property
    def dag(self) -> Dag | None:
        inner = self.open[-1] if self.open else None
        return inner.dag if isinstance(inner, Group) else inner

    def call(self, callee: Unknown, call: Call) -> Any:
        name, package = callee.last, callee.package
        if package == "airflow" and "()" not in callee.path:
            if (found := self._of_airflow(callee, call)) is not PASS:
                return found
        elif package == "cosmos" and name in ("DbtDag", "DbtTaskGroup"):
            return cosmos.render(self, name, call)
        elif package == "gusty" and name in ("create_dag", "create_dags"):
            return Unknown() if self.survey.is_borrowed else gusty.create(self, name, call)
        elif package == "dagfactory" and name in ("DagFactory", "load_yaml_dags"):
            if not self.survey.is_borrowed:
                dag_factory.load(self, name, call)
            return Unknown()
        if name == "partial" and "task_id" in call.kwargs:
            operator = callee.path.removesuffix(".partial")
            cls = callee.parent if isinstance(callee.parent, Class) else None
            return Mapping(lambda expansion, _: self._mapped(operator, cls, call, expansion))
        if _is_operator(callee, call):
            return self.add_task(callee.path, call)
        return PASS

    def _of_airflow(self, callee: Unknown, call: Call) -> Any:
        name = callee.last
        if found := _TASK_DECORATOR.fullmatch(callee.path):
            return self.task_decorator(found[1] or name.replace("task", ""), call)
        match name:
            case "DAG":
                return self.add_dag(call.get(0, "dag_id"), call)
            case "dag":
                return _decorating(
                    call, lambda function, given: DagDecorator(self, function, given)
                )
            case "asset":
                return _decorating(call, self._asset_dag)
            case "TaskGroup":
                return self.add_group(call.get(0, "group_id"), call.kwargs)
            case "task_group":
                return _decorating(
                    call, lambda function, given: GroupDecorator(self, function, given)
                )
            case "chain" | "chain_linear" | "cross_downstream":
                steps = [
                    *call.args,
                    *(call.kwargs[k] for k in ("from_tasks", "to_tasks") if k in call.kwargs),
                ]
                if call.is_open:
                    steps.append(Unknown())
                return chain(self, steps, crosswise=name != "chain")
            case "Label":
                return Label(self)
            case "XComArg":
                return self.survey.ev.attribute(call.get(0), "output")
            case "Dataset" | "Asset" | "AssetAlias" | "DatasetAlias":
                return self._asset(call)
            case "ref" if ".Asset." in callee.path:
                return self._asset(call)
            case "AssetAll" | "AssetAny" | "DatasetAll" | "DatasetAny":
                return Asset(assets_in(call.args))
            case "AssetOrTimeSchedule" | "DatasetOrTimeSchedule":
                return Asset(assets_in(call.get(None, "assets", "datasets")))
            case "Param":
                return call.get(0, "default", default=Unknown())
            case "get" if callee.path.endswith("Variable.get"):
                return self._variable(call)
            case "get_current_context" if self.work:
                return self.work.context()
        return PASS

    def _variable(self, call: Call) -> Any:
        ev, name = self.survey.ev, call.get(0, "key")
        value = ev.variable(name, call.get(1, "default_var", "default"))
        is_stated = isinstance(name, str) and name in ev.variables.stated
        is_json = is_stated and call.get(2, "deserialize_json") is True
        return standard.load(ev, value, "json") if is_json else value

    def _asset(self, call: Call) -> Asset:
        """Others may know it by its name or by its URI."""
        given = flattened([call.get(0, "name"), call.get(1, "uri")]) or [Unknown()]
        return Asset([formatting.as_text(self.survey.ev, name) for name in given])

    def initialise(self, instance: Instance, base: Unknown, call: Call) -> Any:
        call = Call(call.args, call.kwargs, instance.made_by.place)
        if base.last in ("DAG", "TaskGroup", "DbtDag", "DbtTaskGroup"):
            return self.call(base, call)
        if _is_operator(base, call):
            task = self.add_task(base.path, call)
            task.instance, task.kind = instance, instance.cls.name
            return task
        return PASS

    def task_decorator(self, kind: str, call: Call, **fixed: Any) -> Any:
        if kind in ("run_if", "skip_if"):
            return Native(lambda inner: inner.args[0])
        return _decorating(
            call, lambda function, given: TaskDecorator.of(self, kind, function, given | fixed)
        )

    def add_dag(self, id: Any, call: Call) -> Dag:
        dag = Dag(self, self._id("DAG", id, call.place), dict(call.kwargs), call.place)
        self.dags.append(dag)
        self.survey.ev.definitions += 1
        return dag

    def add_group(self, id: Any, arguments: dict[str, Any], is_numbered: bool = False) -> Group:
        dag, parent = self._holders(arguments, "parent_group")
        id = self._id("task group", id, self.survey.ev.place)
        if dag and (is_numbered or arguments.get("add_suffix_on_collision") is True):
            id = numbered(id, lambda name: _inside(parent, name) in dag.groups)
        group = Group(self, id, arguments, dag, parent)
        if dag:
            dag.groups[group.id] = group
        return group

    def add_task(self, operator: str, call: Call, is_numbered: bool = False) -> Task:
        ev = self.survey.ev
        dag, group = self._holders(call.kwargs, "task_group")
        arguments: dict[str, Any] = {}
        holders: list[Dag | Group | None] = [*(group.lineage() if group else ()), dag]
        for holder in filter(None, reversed(holders)):
            arguments = _inherit(arguments, holder.arguments)
        arguments = _inherit(arguments, call.kwargs)
        arguments |= {key: value for key, value in call.kwargs.items() if key != "params"}
        if ev.is_running:  # An operator that a task makes in order to execute it.
            return Task(self, operator, "", arguments, call.place)
        id = self._id("task", arguments.get("task_id", call.get(0)), call.place)
        if dag and is_numbered:
            id = numbered(id, lambda name: _inside(group, name) in dag.tasks)
        task = Task(self, operator, _inside(group, id), arguments, call.place)
        task.inherited = arguments.keys() - call.kwargs.keys()
        if dag:
            task.join(dag)
        for holder in group.lineage() if group else ():
            holder.tasks.append(task)
        task.is_borrowed = self.survey.is_borrowed
        self.tasks.append(task)
        ev.definitions += 1
        link(self, list(outputs_in(list(call.kwargs.values()))), task)
        return task

    def _mapped(self, operator: str, cls: Class | None, call: Call, expansion: Any) -> Task:
        task = self.add_task(operator, call)
        task.expansion, task.cls, task.kind = expansion, cls, cls.name if cls else task.kind
        link(self, list(outputs_in(expansion.source)), task)
        return task

    def _asset_dag(self, function: Any, given: dict[str, Any]) -> Asset:
        """`@asset` is a DAG of one task, which updates the asset."""
        target = objects.function_of(function)
        assert target
        asset = Asset([given.get("name") or target.name])
        dag = self.add_dag(given.get("dag_id") or target.name, Call([], given, target.place))
        arguments = {
            "task_id": target.name,
            "dag": dag,
            "python_callable": function,
            "outlets": asset,
        }
        self.add_task("@asset", Call([], arguments, target.place))
        return asset

    def _holders(self, arguments: dict[str, Any], key: str) -> tuple[Dag | None, Group | None]:
        dag, group = (unwrapped(options(arguments.get(name))[0]) for name in ("dag", key))
        if not isinstance(group, Group):
            inner = self.open[-1] if self.open else None
            is_other = isinstance(dag, Dag) and dag is not self.dag
            group = inner if isinstance(inner, Group) and not is_other else None
        if not isinstance(dag, Dag):
            dag = group.dag if group else self.dag
        return dag, group

    def _id(self, what: str, value: Any, place: Place) -> str:
        id = str(formatting.as_text(self.survey.ev, Unknown(what) if value is None else value))
        if has_hole(id):
            self.survey.gap(causes.UNKNOWN_TASKS, f"the id of the {what} {id} is not known", place)
        return id

    def execute(self, task: Task) -> Any:
        """Do the work of `task`'s own operator, as part of the task that is running."""
        if self.work:
            Work(self, task, self.work).of_operator()
        elif self.survey.ev.is_running:
            Work(self, task).of_operator()
        return Unknown()

    def finish(self) -> None:
        survey = self.survey
        for dag in self.dags:
            survey.add("dag", dag.id, "airflow", *dag.place)
            schedule = next(
                (dag.arguments[k] for k in ("schedule", "schedule_interval") if k in dag.arguments),
                None,
            )
            if is_known_text(schedule):
                survey.add("started_by", dag.id, "schedule", str(schedule))
            for asset in assets_in(schedule):
                survey.add("scheduled_on", dag.id, asset)
                survey.add("started_by", dag.id, "asset", asset)
        for task in list(self.tasks):
            if task.dag is None:
                survey.gap(
                    causes.UNKNOWN_TASKS, f"the DAG of the task {task.id} is not known", task.place
                )
                task.join(Dag(self, task.place.file.rpartition("/")[2][:-3], {}, task.place))
        for task in _in_order(self.tasks):
            assert task.dag
            if task.operator != cosmos.GROUP:
                survey.add(
                    "declared_task",
                    task.name,
                    task.dag.id,
                    task.kind,
                    *task.dag.tasks[task.id].place,
                )
            for upstream in task.upstream:
                survey.add("put_after", task.name, upstream.name)
            for asset in assets_in(task.arguments.get("outlets")):
                survey.add("outlet", task.name, asset)
            if not task.is_borrowed:
                with survey.working([task.name], task.place):
                    Work(self, task).run()


def _in_order(tasks: list[Task]) -> list[Task]:
    """A task may use what an earlier one returns."""
    try:
        order = TopologicalSorter({task: task.upstream for task in tasks}).static_order()
        return [task for task in order if task.dag]
    except CycleError:
        return list(tasks)


def _is_operator(callee: Unknown, call: Call) -> bool:
    name = callee.last
    if not name[:1].isupper() or _NOT_OPERATORS.search(name) or callee.path.endswith("()"):
        return False
    is_named_so = name.endswith(("Operator", "Sensor")) and callee.package in ("airflow", "cosmos")
    return is_named_so or ("task_id" in call.kwargs and not callee.package.startswith("dagster"))


def _decorating(call: Call, make: Any) -> Any:
    """Handle both `@name` and `@name(...)`. An argument by position is the id."""
    first = call.get(0, "python_callable")
    if objects.function_of(first) or (
        isinstance(first, TaskDecorator | Unknown) and not call.kwargs
    ):
        return make(first, dict(call.kwargs))
    given = call.kwargs | ({"id": first} if call.args else {})
    return Native(lambda inner: make(inner.args[0], given))


def _inside(group: Group | None, id: str) -> str:
    return group.child_id(id) if group else id


def _inherit(arguments: dict[str, Any], holder: dict[str, Any]) -> dict[str, Any]:
    """Add the `default_args` and `params` of a DAG, a group or a call."""
    defaults = [d for d in options(holder.get("default_args")) if isinstance(d, dict)][:1] or [{}]
    layers = (arguments.get("params"), holder.get("params"), defaults[0].get("params"))
    params = {k: v for layer in layers if isinstance(layer, dict) for k, v in layer.items()}
    named = {key: value for key, value in defaults[0].items() if isinstance(key, str)}
    return arguments | named | {"params": params}
