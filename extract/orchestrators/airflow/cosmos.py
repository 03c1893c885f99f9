"""dbt's operators, and Cosmos's DAGs and task groups."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from ...python.text import is_known_text
from ...python.values import Call, Unknown
from .. import causes
from ..dbt import commands
from ..dbt.selectors import Parser
from ..survey import Survey
from .graph import Task

if TYPE_CHECKING:
    from .library import Airflow

# The operator of the one task that stands for a group. The rules put the real tasks in its place.
GROUP = "cosmos.DbtTaskGroup"
_OPERATOR = re.compile(r"\bDbt(Run|Build|Seed|Snapshot|Test)(?!Operation)\w*Operator$")
_RENAMING = (
    "normalize_task_id",
    "group_nodes_by_folder",
    "node_converters",
    "should_detach_multiple_parents_tests",
)


def render(airflow: Airflow, name: str, call: Call) -> Any:
    """`DbtDag` or `DbtTaskGroup`."""
    arguments = {key: value for key, value in call.kwargs.items() if key.endswith("_config")}
    holder: Any
    if name == "DbtDag":
        holder = arguments["dag"] = airflow.add_dag(call.get(0, "dag_id"), call)
    else:
        id = call.get(0, "group_id", default="dbt_task_group")
        holder = arguments["task_group"] = airflow.add_group(id, call.kwargs)
    # The id ends where those of the real tasks go on.
    airflow.add_task(GROUP, Call([], arguments | {"task_id": ""}, call.place))
    return holder


def _config(task: Task, name: str) -> Call:
    value = task.arguments.get(name)
    if isinstance(value, Unknown) and value.call and value.package == "cosmos":
        return value.call
    return Call([], {}, task.place, is_open=value is not None)


def record_group(survey: Survey, task: Task) -> None:
    assert task.dag
    source, shape, execution = (
        _config(task, f"{n}_config") for n in ("project", "render", "execution")
    )
    folder = source.get(0, "dbt_project_path") or shape.get(None, "dbt_project_path")
    folder = (
        folder
        or execution.get(None, "dbt_project_path")
        or source.get(None, "manifest_path", "project_name")
    )
    project = commands.find_project(survey, folder)
    if shape.is_open:
        survey.gap(causes.UNKNOWN_SELECTION, "the RenderConfig is not known")
    if not project or shape.is_open:
        survey.add("declared_task", task.name + "dbt", task.dag.id, "DbtTaskGroup", *task.place)
        survey.add("unsure_order", task.dag.id, *task.place)
        return
    for option in _RENAMING:
        if shape.kwargs.get(option):
            survey.gap(
                causes.UNKNOWN_TASKS, f"Cosmos's tasks are listed as if `{option}` were not set"
            )
    parser = Parser(survey, project)
    chosen = parser.arguments(*(shape.get(None, key) for key in ("select", "exclude", "selector")))
    behaviour = shape.get(None, "test_behavior", default="after_each")
    tests = (behaviour.last if isinstance(behaviour, Unknown) else str(behaviour)).lower()
    selection = (chosen & parser.built_by("build")).record(survey)
    survey.add("dbt_group", task.name, task.dag.id, task.name, selection, tests, *task.place)
    if tests == "after_all":
        # Cosmos names a project after its folder, and not as dbt does.
        path = shape.get(None, "dbt_project_path") or source.get(0, "dbt_project_path")
        name = PurePosixPath(str(path or source.get(None, "project_name"))).stem
        name = name if is_known_text(name) else PurePosixPath(project.root.folder).stem
        survey.add("cosmos_final_test", task.name, f"{task.name}{name}_test")


def run_operator(survey: Survey, operator: str, get: Callable[..., Any]) -> None:
    """Cosmos, airflow-dbt and airflow-dbt-python name their operators and arguments alike."""
    found = _OPERATOR.search(operator)
    if found and (project := commands.find_project(survey, get("project_dir", "dir"))):
        parser = Parser(survey, project)
        chosen = parser.arguments(
            get("select", "models"), get("exclude"), get("selector", "selector_name")
        )
        commands.record_run(survey, parser, found[1].lower(), chosen)
