"""gusty, which makes a DAG of a folder: a task of each file, and a group of each folder in it."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...python import imports, paths, standard
from ...python.files import absolute
from ...python.text import Place, piece
from ...python.values import Call, Function, Unknown, flattened, unwrapped
from .. import causes
from .graph import Dag, Group, Linkable, Task, link

if TYPE_CHECKING:
    from .library import Airflow

_METADATA = "METADATA.yml"
_SUFFIXES = (".yml", ".yaml", ".sql", ".py")
_FRONT_MATTER = re.compile(r"\s*(?:# )?---\s*\n(.*?\n)(?:# )?---\s*?\n", re.DOTALL)
_OWN_KEYS = {"operator", "dependencies", "external_dependencies", "multi_task_spec"}


def create(airflow: Airflow, name: str, call: Call) -> Any:
    ev = airflow.survey.ev
    folder = paths.located(ev, call.get(0, "dag_dir", "dags_dir"))
    if folder is None or folder not in ev.files.children:
        airflow.survey.gap(causes.UNKNOWN_TASKS, "the folder that gusty reads is not known")
        return Unknown()
    if name == "create_dag":
        return _Builder(airflow, call.kwargs).build(folder)
    for child in _folders(airflow, folder):
        _Builder(airflow, call.kwargs).build(child)
    return None


def _visible(airflow: Airflow, folder: str) -> list[str]:
    children = airflow.survey.ev.files.children[folder]
    return [path for path in children if not posixpath.basename(path).startswith("_")]


def _folders(airflow: Airflow, folder: str) -> list[str]:
    return [path for path in _visible(airflow, folder) if path in airflow.survey.ev.files.children]


@dataclass
class _Level:
    """A folder, with its tasks and groups by name, and what each of those says of itself."""

    metadata: dict[str, Any]
    group: Group | None
    members: dict[str, tuple[Linkable, dict[str, Any]]] = field(default_factory=dict)


class _Builder:
    def __init__(self, airflow: Airflow, given: dict[str, Any]) -> None:
        self._airflow = airflow
        self._ev = airflow.survey.ev
        self._given = given
        self._levels: list[_Level] = []
        self._sensors: dict[str, Task] = {}

    def build(self, folder: str) -> Dag:
        file, caller = posixpath.join(folder, _METADATA), self._ev.place
        own = self._yaml(self._ev.text_of(file))
        metadata = self._given | own
        defaults = [m.get("default_args") for m in (self._given, own)]
        metadata["default_args"] = {
            k: v for d in defaults if isinstance(d, dict) for k, v in d.items()
        }
        metadata.setdefault("template_searchpath", absolute(posixpath.dirname(caller.file)))
        self._place = Place(file, 1) if own else caller
        self._near = caller.file
        self._dag = self._airflow.add_dag(
            posixpath.basename(folder), Call([], metadata, self._place)
        )
        top = self._level(folder, metadata, None)
        self._wire_dependencies()
        self._wire_ends(top)
        return self._dag

    def _yaml(self, text: Any) -> dict[str, Any]:
        found = standard.load(self._ev, text, "yaml")
        return {str(k): v for k, v in found.items()} if isinstance(found, dict) else {}

    def _level(self, folder: str, metadata: dict[str, Any], group: Group | None) -> _Level:
        self._levels.append(level := _Level(metadata, group))
        name = posixpath.basename(folder)
        for file in _visible(self._airflow, folder):
            if file.endswith(_SUFFIXES) and posixpath.basename(file) != _METADATA:
                for id, spec in self._specs(file).items():
                    if group and metadata.get("suffix_group_id"):
                        id = f"{id}_{name}"
                    elif group and metadata.get("prefix_group_id"):
                        id = f"{name}_{id}"
                    if task := self._task(file, id, spec, group):
                        level.members[id] = task, spec
        for child in _folders(self._airflow, folder):
            own = self._yaml(self._ev.text_of(posixpath.join(child, _METADATA)))
            shared = self._given.get("task_group_defaults")
            own = {"prefix_group_id": False} | (shared if isinstance(shared, dict) else {}) | own
            holders = {"dag": self._dag, "parent_group": group}
            inner = self._airflow.add_group(posixpath.basename(child), own | holders)
            level.members[posixpath.basename(child)] = inner, own
            self._level(child, own, inner)
        return level

    def _specs(self, file: str) -> dict[str, dict[str, Any]]:
        text = self._ev.text_of(file) or ""
        header = _FRONT_MATTER.match(text)
        if file.endswith(".py"):
            spec = self._yaml(re.sub(r"(?m)^# ?", "", header[1]) if header else "")
            function = self._ev.load(file).scope.names.get(spec.get("python_callable", ""))
            spec = {"operator": "airflow.operators.python.PythonOperator"} | spec
            spec["python_callable"] = function if isinstance(function, Function) else None
        elif file.endswith(".sql"):
            spec = self._yaml(header and header[1]) | {
                "sql": piece(text, header.end() if header else 0)
            }
        else:
            spec = self._yaml(text)
        many = spec.get("multi_task_spec")
        if isinstance(many, dict):
            return {str(id): standard.merged(spec, own or {}) for id, own in many.items()}
        return {posixpath.splitext(posixpath.basename(file))[0].lower().strip(): spec}

    def _task(self, file: str, id: str, spec: dict[str, Any], group: Group | None) -> Task | None:
        ev = self._ev
        ev.place = place = Place(file, 1)
        module, _, name = str(spec.get("operator", "")).rpartition(".")
        if module == "local":
            module = "operators." + re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
        arguments = {key: value for key, value in spec.items() if key not in _OWN_KEYS}
        arguments |= {"task_id": id, "dag": self._dag, "task_group": group}
        operator = ev.attribute(imports.find(ev, module, self._near), name) if module else None
        task = unwrapped(ev.apply(operator, Call([], arguments, place)))
        if isinstance(task, Task):
            return task
        self._airflow.survey.gap(
            causes.UNKNOWN_TASKS, "gusty's file names no operator that is known", place
        )
        return None

    def _wire_dependencies(self) -> None:
        everything = {id: m for level in self._levels for id, (m, _) in level.members.items()}
        for level in self._levels:
            name = level.group.id.rpartition(".")[2] if level.group else ""
            for member, spec in level.members.values():
                for wanted in map(str, flattened(spec.get("dependencies"))):
                    spellings = [wanted]
                    if level.metadata.get("suffix_group_id") or level.metadata.get(
                        "prefix_group_id"
                    ):
                        spellings += [f"{name}_{wanted}", f"{wanted}_{name}"]
                    link(
                        self._airflow, [everything[s] for s in spellings if s in everything], member
                    )
        for level in self._levels:
            for member, spec in level.members.values():
                link(self._airflow, self._waits(spec), member)

    def _waits(self, spec: dict[str, Any]) -> list[Task]:
        written = spec.get("external_dependencies")
        if isinstance(written, dict):
            pairs = [(dag, task) for dag, entry in written.items() for task in entry["tasks"]]
        else:
            pairs = [pair for entry in flattened(written) for pair in entry.items()]
        found = []
        for dag, task in pairs:
            id = f"wait_for_DAG_{dag}" if task == "all" else f"wait_for_{dag}_{task}"
            if id not in self._sensors:
                awaited = {
                    "external_dag_id": dag,
                    "external_task_id": None if task == "all" else task,
                }
                self._sensors[id] = self._add("ExternalTaskSensor", id, awaited)
            found.append(self._sensors[id])
        return found

    def _add(self, operator: str, id: str, arguments: dict[str, Any]) -> Task:
        call = Call([], arguments | {"task_id": id, "dag": self._dag}, self._place)
        return self._airflow.add_task(operator, call)

    def _wire_ends(self, top: _Level) -> None:
        """`root_tasks`, the DAG's own sensors, `latest_only` and `leaf_tasks`."""
        airflow, members = self._airflow, {id: member for id, (member, _) in top.members.items()}
        roots, leaves = (
            [members[id] for id in flattened(top.metadata.get(key)) if id in members]
            for key in ("root_tasks", "leaf_tasks")
        )

        def first() -> list[Linkable]:
            candidates = [*members.values(), *self._sensors.values()]
            return [m for m in candidates if not any(task.upstream for task in m.roots())]

        last = [m for m in members.values() if not any(task.downstream for task in m.leaves())]
        link(airflow, [member for member in last if member not in roots + leaves], leaves)
        link(airflow, roots, [member for member in first() if member not in roots])
        starts = first()
        sensors = self._waits(top.metadata)
        link(airflow, sensors, [member for member in starts if member not in sensors])
        if top.metadata.get("latest_only", True):
            link(airflow, self._add("LatestOnlyOperator", "latest_only", {}), first())
