"""dag-factory, which makes DAGs of YAML files."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING, Any

from ...python import imports, objects, paths, standard
from ...python.files import ancestors
from ...python.text import Place
from ...python.values import Call, Unknown, flattened, unwrapped
from .. import causes
from .graph import Asset, Group, Linkable, link

if TYPE_CHECKING:
    from .library import Airflow

_SUFFIXES = (".yaml", ".yml")
_OWN_KEYS = {"operator", "decorator", "dependencies", "task_group_name", "expand", "partial"}
_OWN_KEYS |= {"python_callable_name", "python_callable_file"}
_OUTPUT = re.compile(r"\+(.+)|(.+)\.output")


def load(airflow: Airflow, name: str, call: Call) -> None:
    """`load_yaml_dags`, or `DagFactory` of the versions before it."""
    ev, is_class = airflow.survey.ev, name == "DagFactory"
    given = call.get(1 if is_class else 4, "config_dict", "config")
    path = call.get(0 if is_class else 2, "config_filepath")
    if isinstance(given, dict):
        _Builder(airflow, call.place.file, call).build(given)
        return
    if path is None and not is_class and given is None:
        folders = ancestors(call.place.file)
        default = next((f for f in folders if posixpath.basename(f) == "dags"), folders[0])
        stated = call.get(1, "dags_folder")
        folder = default if stated is None else paths.located(ev, stated)
        suffixes = tuple(map(str, flattened(call.get(6, "suffix")))) or _SUFFIXES
        files = [f for f in ev.files.below(folder) if f.endswith(suffixes)] if folder else []
    else:
        files = list(filter(None, [paths.located(ev, path)]))
    if not files:
        airflow.survey.gap(causes.UNKNOWN_TASKS, "the files that dag-factory reads are not known")
    for file in files:
        if isinstance(document := standard.load(ev, ev.text_of(file), "yaml"), dict):
            _Builder(airflow, file, call).build(document)
        else:
            reason = "dag-factory's file is not a mapping in plain YAML"
            airflow.survey.gap(causes.UNKNOWN_TASKS, reason, Place(file, 1))


def _entries(written: Any, key: str) -> dict[str, dict[str, Any]]:
    """Tasks and groups are a mapping by name, or a list in which each has its name at `key`."""
    pairs = (
        written.items() if isinstance(written, dict) else ((None, e) for e in flattened(written))
    )
    return {str(e.get(key, name)): e for name, e in pairs if isinstance(e, dict)}


def _assets(written: Any) -> Asset:
    """An asset is its URI, or a mapping that has one, at any depth of a condition."""
    names = []
    for item in flattened(written):
        if isinstance(item, dict):
            own = item.get("uri") or [v for k, v in item.items() if k != "__type__"]
            names += _assets(own).names
        elif isinstance(item, str):
            names.append(str(item))
    return Asset(names)


class _Builder:
    def __init__(self, airflow: Airflow, file: str, call: Call) -> None:
        self._airflow = airflow
        self._ev = ev = airflow.survey.ev
        self._file = file
        self._near = call.place.file
        self._text = ev.text_of(file) or ""
        self._defaults = call.get(None, "defaults_config_dict") or {}
        for folder in () if self._defaults else reversed(ancestors(file)):
            for suffix in _SUFFIXES:
                if text := ev.text_of(posixpath.join(folder, f"defaults{suffix}")):
                    self._defaults = standard.merged(
                        self._defaults, standard.load(ev, text, "yaml")
                    )

    def build(self, document: dict[Any, Any]) -> None:
        defaults = standard.merged(self._defaults, document.get("default"))
        for id, own in document.items():
            if (
                id != "default"
                and isinstance(own, dict)
                and "tasks" in (whole := standard.merged(defaults, own))
            ):
                self._dag(str(id), whole)

    def _place(self, name: str, after: int = 1) -> Place:
        """Return the first line, from `after` on, that has `name` as a key or as an id."""
        word = rf"""["']?{re.escape(name)}["']?"""
        pattern = re.compile(rf"\s*{word}:|.*\b(?:task_id|group_name): *{word}\s*$")
        lines = list(enumerate(self._text.split("\n"), 1))
        self._ev.spend(len(lines) // 50)
        fitting = (at for at, line in lines[after - 1 :] if pattern.match(line))
        return Place(self._file, next(fitting, after))

    def _dag(self, id: str, given: dict[str, Any]) -> None:
        airflow, place = self._airflow, self._place(id)
        if isinstance(schedule := given.get("schedule"), list | dict):
            is_assets = isinstance(schedule, list) or "cron" not in str(schedule).lower()
            given = given | {"schedule": _assets(schedule) if is_assets else None}
        dag = airflow.add_dag(given.get("dag_id", id), Call([], given, place))
        groups = _entries(given.get("task_groups"), "group_name")
        tasks = _entries(given["tasks"], "task_id")
        made: dict[str, Any] = {}

        def group(name: Any) -> Group | None:
            if name in groups and name not in made:
                holders = {"dag": dag, "parent_group": group(groups[name].get("parent_group_name"))}
                made[name] = airflow.add_group(name, groups[name] | holders)
            return made.get(name)

        def task(name: str) -> Any:
            if name not in made:
                made[name], own = Unknown(name), tasks[name]
                own = own | {key: output(value) for key, value in own.items()}
                holders = {"dag": dag, "task_group": group(own.get("task_group_name"))}
                made[name] = self._task(
                    own | holders | {"task_id": name}, self._place(name, place.line)
                )
            return made[name]

        def output(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: output(item) for key, item in value.items()}
            found = _OUTPUT.fullmatch(value) if isinstance(value, str) else None
            if not found or (name := found[1] or found[2]) not in tasks:
                return value
            earlier = task(name)
            return earlier if "decorator" in tasks[name] else self._ev.attribute(earlier, "output")

        members = {name: task(name) for name in tasks} | {name: group(name) for name in groups}
        for name, own in (tasks | groups).items():
            self._ev.place = self._place(name, place.line)
            earlier = [members.get(d, Unknown(str(d))) for d in flattened(own.get("dependencies"))]
            link(airflow, earlier, members[name])

    def _imported(self, path: Any) -> Any:
        module, _, name = str(path).rpartition(".")
        return self._ev.attribute(imports.find(self._ev, module, self._near), name)

    def _callable(self, given: dict[str, Any]) -> Any:
        if "python_callable" in given:
            return self._imported(given["python_callable"])
        if file := paths.located(self._ev, given.get("python_callable_file")):
            return self._ev.attribute(self._ev.load(file), str(given.get("python_callable_name")))
        return Unknown() if "python_callable_file" in given else None

    def _task(self, given: dict[str, Any], place: Place) -> Any:
        ev = self._ev
        ev.place = place
        function, partial = self._callable(given), given.get("partial") or {}
        maker = self._imported(given.get("operator") or given.get("decorator"))
        arguments = {key: value for key, value in given.items() if key not in _OWN_KEYS}
        arguments |= {"python_callable": function, "outlets": _assets(given.get("outlets"))}
        if "decorator" in given:
            target = objects.function_of(function)
            names = [p.arg for p in target.parameters] if target else []
            passed = {name: arguments.pop(name) for name in names if name in arguments}
            del arguments["python_callable"]
            maker = ev.call(ev.apply(maker, Call([], arguments, place)), function)
            arguments = passed
        call = Call([], arguments | partial, place)
        if expansion := given.get("expand"):
            maker = ev.attribute(ev.apply(ev.attribute(maker, "partial"), call), "expand")
            call = Call([], expansion, place)
        made = ev.apply(maker, call)
        if not isinstance(unwrapped(made), Linkable):
            reason = f"the operator of the task {given['task_id']} is not known"
            self._airflow.survey.gap(causes.UNKNOWN_TASKS, reason, place)
        return made
