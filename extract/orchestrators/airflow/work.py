"""Runs a task: each of its mapped runs, its Python, its templates and its XComs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ...python import objects, operators
from ...python.standard import Record
from ...python.text import shown
from ...python.values import (
    PASS,
    Call,
    Instance,
    Native,
    OneOf,
    Sample,
    Unknown,
    flattened,
    named,
    one_of,
)
from .. import causes
from ..clients import shell
from . import cosmos
from .graph import Mapped, Output, Task
from .operators import TEMPLATE_FILES, Operator

if TYPE_CHECKING:
    from ..templates.renderer import Renderer
    from .library import Airflow

# Names of the template context that a function may ask for.
_CONTEXT = {"ds", "ds_nodash", "ts", "ts_nodash", "logical_date", "execution_date", "run_id"}
_CONTEXT |= {"data_interval_start", "data_interval_end", "dag_run"}


class Work:
    def __init__(self, airflow: Airflow, task: Task, outer: Work | None = None) -> None:
        self._airflow = airflow
        self._survey = airflow.survey
        self._ev = airflow.survey.ev
        self._task = task
        # The task of the DAG. `task` may be an operator that this one executes.
        self._owner: Task = outer._owner if outer else task
        self._arguments = dict(task.arguments)
        self._renderer: Renderer | None = None

    def run(self) -> None:
        task, self._airflow.work = self._task, self
        try:
            results = []
            for more in task.expansion.runs(self._ev, self._resolved) if task.expansion else [{}]:
                self._arguments, self._renderer = self._with(more), None
                results.append(self._once())
            task.xcoms.setdefault("return_value", Sample(results) if task.expansion else results[0])
        finally:
            self._airflow.work = None

    def _with(self, mapped: dict[str, Any]) -> dict[str, Any]:
        arguments = self._task.arguments
        if self._task.operator.startswith("@task"):
            return arguments | {"op_kwargs": arguments["op_kwargs"] | mapped}
        if isinstance(mapped.get("params"), dict):
            mapped = mapped | {"params": arguments["params"] | mapped["params"]}
        return arguments | mapped

    def _once(self) -> Any:
        task, instance = self._task, self._task.instance
        if task.cls:
            made = self._ev.run_later(task.cls, Call([], dict(self._arguments), task.place))
            instance = made if isinstance(made, Instance) else None
        if instance is None:
            return self.of_operator()
        inner = (
            Work(self._airflow, instance.model, self) if isinstance(instance.model, Task) else self
        )
        method = next((m for m in ("execute", "poke") if instance.method(m)), "")
        if not method:
            return inner.of_operator()
        sent = len(self._survey.found.sql)
        for field in flattened(self._ev.attribute(instance, "template_fields")):
            if isinstance(field, str) and field in instance.attributes:
                instance.attributes[field] = self._rendered(instance.attributes[field], files=True)
        result = self._ev.run_later(
            self._ev.attribute(instance, method), Call([self.context()], {}, task.place)
        )
        self._ev.place = task.place
        for sql in self._survey.found.sql[sent:]:
            sql.calls.append(task.place)
        # Where its own code was not seen to run any SQL, its arguments say what it does.
        inner.of_operator(with_sql=len(self._survey.found.sql) == sent, with_python=False)
        return result

    def of_operator(self, with_sql: bool = True, with_python: bool = True) -> Any:
        """Do what an operator from outside the repository does with its arguments."""
        task, arguments = self._task, self._arguments
        if task.instance:
            own = task.instance.made_by.kwargs | arguments | task.instance.attributes
            self._arguments = arguments = own | {"params": arguments.get("params", {})}
        self._ev.place = task.place
        if task.operator == cosmos.GROUP:
            return cosmos.record_group(self._survey, task)
        self._operator().record(with_sql)
        is_python = with_python and arguments.get("python_callable") is not None
        return self._python() if is_python else Unknown()

    def _operator(self) -> Operator:
        return Operator(self._survey, self._task, self._arguments, self._get, self._doubts)

    def _get(self, *names: str, files: bool = False) -> Any:
        value = Call([], self._arguments, self._task.place).get(None, *names)
        return self._rendered(value, files)

    def _doubts(self) -> list[tuple[Any, str]]:
        reasons = self._renderer.doubts if self._renderer else []
        found = [(causes.TEMPLATE, shown(reason)) for reason in dict.fromkeys(reasons)]
        reasons.clear()
        return found

    def _python(self) -> Any:
        task, context = self._task, self.context()
        args, kwargs = self._get("op_args"), self._get("op_kwargs")
        call = Call(
            list(args) if isinstance(args, list | tuple) else [],
            {str(k): v for k, v in kwargs.items()} if isinstance(kwargs, dict) else {},
            task.place,
        )
        function = self._arguments["python_callable"]
        target = objects.function_of(function)
        if target and target.node.args.kwarg:
            taken = {parameter.arg for parameter in target.parameters[: len(call.args)]}
            call.kwargs = {k: v for k, v in context.items() if k not in taken} | call.kwargs
        result = self._ev.run_later(function, call, lambda name: context.get(name, PASS))
        self._ev.place = task.place
        if task.operator == "@task.bash":
            shell.run(self._survey, self._rendered(result), self._get("cwd"), self._get("env"))
        elif task.operator == "@task.sql":
            self._arguments["sql"] = result
            self._operator().record_sql()
        return result

    def context(self) -> dict[str, Any]:
        """Return the template context. A run may flip any switch in `params`."""
        given = self._resolved(self._arguments.get("params", {}))
        params: dict[Any, Any] = {
            key: named(str(key)) if value is None or isinstance(value, bool) else value
            for key, value in given.items()
        }
        names: dict[str, Any] = {name: named(name) for name in sorted(_CONTEXT)} | self._names()
        instance = Record(**names["ti"])
        return names | {
            "params": params | {Unknown(): Unknown()},
            "ti": instance,
            "task_instance": instance,
            "dag": self._owner.dag,
            "task": self._owner,
            "templates_dict": self._get("templates_dict", files=True),
        }

    def _names(self) -> dict[str, Any]:
        owner = self._owner
        dag_id = owner.dag.id if owner.dag else named("dag_id")
        instance = {"xcom_pull": Native(self._pull), "xcom_push": Native(self._push)}
        instance_ = instance | {"task_id": owner.id, "dag_id": dag_id}
        return {
            "params": self._resolved(
                owner.arguments.get("params", {}) | self._arguments.get("params", {})
            ),
            "ti": instance_,
            "task_instance": instance_,
            "dag": {"dag_id": dag_id},
            "task": {"task_id": owner.id},
        }

    def _push(self, call: Call) -> None:
        key, value, xcoms = call.get(0, "key"), call.get(1, "value"), self._owner.xcoms
        xcoms[key] = one_of([xcoms[key], value]) if key in xcoms else value

    def _pull(self, call: Call) -> Any:
        key, id = call.get(2, "key", default="return_value"), call.get(0, "task_ids")
        task = self._owner.dag.tasks.get(id) if self._owner.dag and isinstance(id, str) else None
        found = task.xcoms.get(key, Unknown()) if task else Unknown()
        return named(str(id if key == "return_value" else key)) if type(found) is Unknown else found

    def _resolved(self, value: Any) -> Any:
        """Return `value` with what other tasks give in place of their outputs."""
        return self._mapped(value, lambda text: text)

    def _mapped(self, value: Any, change: Any) -> Any:
        self._ev.spend()
        if isinstance(value, Output):
            return value.value()
        if isinstance(value, Mapped):
            return one_of(list(operators.items_of(self._ev, self._resolved(value.source))))
        if isinstance(value, OneOf):
            return one_of([self._mapped(option, change) for option in value.options])
        if isinstance(value, dict):
            return {key: self._mapped(item, change) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._mapped(item, change) for item in value)
        return change(value) if isinstance(value, str) else value

    def _rendered(self, value: Any, files: bool = False) -> Any:
        def render(text: str) -> Any:
            is_file = files and text.endswith(TEMPLATE_FILES) and len(text.split()) == 1
            if not is_file and not re.search(r"\{[{%#]", text):
                return text
            renderer = self._templates()
            if is_file:
                dag = self._owner.dag
                found = renderer.file(text, dag.place.file if dag else self._task.place.file)
                if found is None:
                    self._survey.gap(
                        causes.MISSING_FILE,
                        f"{text.rpartition('/')[2]} is not found",
                        self._task.place,
                    )
                    return None
                text = found
            return one_of(list(renderer.render(text)))

        return self._mapped(value, render)

    def _templates(self) -> Renderer:
        from ..templates.renderer import Renderer

        if self._renderer is None:
            dag = self._owner.dag.arguments if self._owner.dag else {}
            macros = dag.get("user_defined_macros")
            names = self._names() | (macros if isinstance(macros, dict) else {})
            filters, folders = dag.get("user_defined_filters"), [dag.get("template_searchpath")]
            self._renderer = Renderer(self._ev, names, filters, folders)
        return self._renderer
