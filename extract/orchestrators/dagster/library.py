"""What Dagster's decorators, classes and functions mean to the evaluator."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import reduce
from typing import Any

from ...python import formatting, objects
from ...python.evaluator import MAX_STEPS
from ...python.text import Place, has_hole
from ...python.values import (
    PASS,
    Call,
    Instance,
    Library,
    Module,
    Native,
    Unknown,
    flattened,
    options,
)
from .. import causes
from ..dbt import commands
from ..selection import Selection
from ..survey import Survey
from . import assets, components, selections, sling
from .assets import DAG, Assets, Key, Spec, task_of
from .dbt_assets import DbtAssets, default_key, default_translator
from .graphs import Composition, Job, Node, Step, decorating
from .selections import Chosen
from .starters import Starters

_MAKES_ASSETS = re.compile(r"_asset(?:s|s_definitions|_specs)?$|^load_assets_from_")


class Dagster(Library):
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.composition: Composition | None = None
        self._assets: list[Assets] = []
        self._jobs: list[Job] = []
        self._resources: dict[str, Any] = {}
        # The functions that Dagster calls for definitions, once their modules are loaded.
        self._loaders: list[Any] = []
        self._starters = Starters(self)

    def call(self, callee: Unknown, call: Call) -> Any:
        if callee.last == "cli" and self.survey.tasks and "dbt" in callee.path.lower():
            words = [formatting.as_text(self.survey.ev, w) for w in flattened(call.get(0, "args"))]
            made = next((c for c in callee.calls() if c.get(0, "project_dir")), call)
            folder = made.get(0, "project_dir")
            folder = (
                folder.call.get(0, "project_dir")
                if isinstance(folder, Unknown) and folder.call
                else folder
            )
            commands.run_command(
                self.survey,
                words,
                folder if made is not call and not isinstance(folder, Unknown) else "",
            )
        if self.composition and callee.package.startswith("dagster_") and callee.call:
            self.survey.gap(
                causes.UNKNOWN_TASKS, f"the op that {callee.last} makes is not followed"
            )
        if callee.path.endswith(".EnvVar().get_value"):
            return self.survey.ev.variable(next(callee.calls()).get(0), call.get(0, "default"))
        if not callee.package.startswith("dagster") or "()" in callee.path:
            return PASS
        if callee.last == "file_relative_path":
            ev = self.survey.ev
            folder = ev.call(Unknown(path="os.path.dirname"), call.get(0, "dunderfile"))
            return ev.call(Unknown(path="os.path.join"), folder, call.get(1, "relative_path"))
        if ".AssetSelection." in callee.path:
            return Chosen(self.survey, selections.made_by(self.survey, callee.last, call))
        for answer in (self._of_assets, self._of_jobs, self._starters.call, self._of_dbt):
            if (found := answer(callee.last, call)) is not PASS:
                return found
        name = callee.last
        if _MAKES_ASSETS.search(name) and "check" not in name:
            self.survey.gap(causes.UNKNOWN_TASKS, f"the assets that {name} makes are not followed")
        return PASS

    def initialise(self, instance: Instance, base: Unknown, call: Call) -> Any:
        if base.last == "DagsterSlingTranslator":
            return sling.default_translator(self.survey.ev, call, instance)
        is_translator = base.last == "DagsterDbtTranslator"
        return default_translator(self.survey.ev, instance) if is_translator else PASS

    def _of_assets(self, name: str, call: Call) -> Any:
        ev = self.survey.ev
        match name:
            case _ if re.fullmatch(r"(?:graph_)?(?:multi_)?(?:observable_source_)?asset", name):
                return decorating(call, lambda function: self._define(name, function, call))
            case "from_graph" | "from_op" if isinstance(
                node := call.get(0, "graph_def", "op_def"), Node
            ):
                keys = call.get(None, "keys_by_output_name")
                specs = [
                    spec
                    for key in (keys.values() if isinstance(keys, dict) else [None])
                    for spec in assets.single(
                        ev,
                        node.function,
                        Call([], call.kwargs | {"key": key, "name": node.name}, call.place),
                    )
                ]
                return self.add(Assets(specs, node, call.place))
            case "define_dagstermill_asset":
                given = Call([], call.kwargs | {"name": call.get(0, "name")}, call.place)
                return self.add(Assets(assets.single(ev, None, given), None, call.place))
            case "sling_assets" if streams := sling.specs_of(ev, call):
                return Native(lambda _: self.add(Assets(streams, None, call.place)))
            case "DagsterSlingTranslator":
                return sling.default_translator(ev, call)
            case "AssetKey" | "from_user_string":
                return Key(assets.path_of(call.get(0, "path")))
            case "AssetSpec" | "SourceAsset":
                return assets.spec_of(None, call, 0)
            case "with_resources" | "with_source_code_references" | "link_code_references_to_git":
                return call.get(0)
            case "Definitions":
                for given in options(call.get(None, "resources")):
                    self._resources |= given if isinstance(given, dict) else {}
            case _ if name.startswith("load_assets_from_") and name.endswith(
                ("module", "modules", "package_name")
            ):
                return self._load(name, call)
        return PASS

    def _define(self, decorator: str, function: Any, given: Call) -> Assets:
        ev, target = self.survey.ev, objects.function_of(function)
        specs = (assets.several if "multi" in decorator else assets.single)(ev, function, given)
        place = target.place if target else given.place
        if not specs:
            self.survey.gap(
                causes.UNKNOWN_TASKS, "the assets of this function are not known", place
            )
        body = Node(self, "", function, given, is_graph="graph" in decorator)
        return self.add(Assets(specs, body, place))

    def add(self, defined: Assets) -> Assets:
        self._assets.append(defined)
        self.survey.ev.definitions += 1
        return defined

    def _load(self, name: str, call: Call) -> list[Assets]:
        ev, given = self.survey.ev, call.get(0, "modules", "package_module", "package_name")
        if name.endswith("package_name"):
            given = ev.call(Unknown(path="importlib.import_module"), given)
        elif name.endswith("current_module"):
            given = ev.modules.get(call.place.file)
        modules = [module for module in flattened(given) if isinstance(module, Module)]
        for module in list(modules) if "package" in name else ():
            modules += [
                ev.load(f)
                for f in ev.files.below(module.folder or "")
                if f.endswith(".py") and module.folder
            ]
        values = flattened([list(module.scope.names.values()) for module in modules])
        loaded = list(dict.fromkeys(value for value in values if type(value) is Assets))
        if prefix := assets.path_of(call.get(None, "key_prefix")):
            for original in loaded:
                original.is_replaced = True
            loaded = list(map(self.add, assets.prefixed(loaded, prefix)))
        for spec in (spec for defined in loaded for spec in defined.specs):
            spec.group = call.get(None, "group_name") or spec.group
        return loaded + [value for value in values if isinstance(value, DbtAssets)]

    def _of_jobs(self, name: str, call: Call) -> Any:
        def node(function: Any) -> Node:
            own = call.get(None, "name") or self.survey.ev.attribute(function, "__name__")
            return Node(self, formatting.as_text(self.survey.ev, own), function, call, name != "op")

        if name in ("definitions", "repository"):
            return decorating(call, self._postpone)
        if name in ("op", "graph"):
            return decorating(call, node)
        if name == "job":
            return decorating(call, lambda f: self.add_job((graph := node(f)).name, graph))
        if name == "define_asset_job":
            chosen = call.get(1, "selection")
            selection = (
                selections.EVERYTHING
                if chosen is None
                else selections.selection_of(self.survey, chosen)
            )
            return self.asset_job(call.get(0, "name"), selection)
        return PASS

    def _postpone(self, function: Any) -> Any:
        self._loaders.append(function)
        return function

    def add_job(self, name: Any, graph: Node | None = None) -> Job:
        ev = self.survey.ev
        self._jobs.append(job := Job(str(formatting.as_text(ev, name)), ev.place))
        ev.definitions += 1
        if graph:
            graph.compose("", job.steps, Call([], {}, job.place))
        return job

    def asset_job(self, name: Any, selection: Selection) -> Job:
        job = self.add_job(name)
        self.survey.add("job_selects", job.name, selection.record(self.survey))
        return job

    def _of_dbt(self, name: str, call: Call) -> Any:
        given = [
            item for item in flattened(call.get(0, "dbt_assets")) if isinstance(item, DbtAssets)
        ]
        match name:
            case "dbt_assets":
                return Native(lambda _: self.add_dbt_assets(call))
            case "DagsterDbtTranslator":
                return default_translator(self.survey.ev)
            case "default_asset_key_fn" if isinstance(call.get(0), dict):
                return default_key(call.args[0])
            case "get_asset_key_for_model" | "get_asset_key_for_source" if given:
                wanted = call.get(1, "model_name", "source_name")
                return next(iter(given[0].key_of(wanted, name.rpartition("_")[2])), Unknown())
            case "get_asset_keys_by_output_name_for_source" if given:
                keys = given[0].key_of(call.get(1, "source_name"), "source")
                return {"_".join(key.path): key for key in keys}
            case "build_dbt_asset_selection" | "build_schedule_from_dbt_selection" if given:
                is_schedule = "schedule" in name
                select, exclude = (
                    call.get(3 if is_schedule else 1, "dbt_select"),
                    call.get(None, "dbt_exclude"),
                )
                parts = (
                    a.selection & a.parser.arguments(select or "fqn:*", exclude, None)
                    for a in given
                )
                selection = reduce(Selection.__or__, parts)
                if not is_schedule:
                    return Chosen(self.survey, selection)
                job = self.asset_job(call.get(1, "job_name"), selection)
                named = {"job": job, "name": call.get(None, "schedule_name")}
                return self._starters.add(
                    "schedule",
                    Call([], named | {"cron_schedule": call.get(2, "cron_schedule")}, call.place),
                )
        return PASS

    def add_dbt_assets(self, call: Call) -> Any:
        self.survey.ev.place = call.place
        found = DbtAssets.of(self.survey, call)
        return self.add(found) if found else Assets([], None, call.place)

    def load_components(self, file: str) -> None:
        components.load(self, file)

    def finish(self) -> None:
        survey = self.survey
        while self._loaders:
            with survey.ev.guarded(MAX_STEPS):
                survey.ev.call(self._loaders.pop(0))
        self._starters.finish()
        for job in list(self._jobs):
            survey.add("dag", job.name, "dagster", *job.place)
            for step in job.steps:
                task = f"{job.name}.{step.name}"
                self._declare(task, job.name, "op", step.place)
                for upstream in step.upstream:
                    survey.add("put_after", task, f"{job.name}.{upstream.name}")
                with survey.working([task], step.place):
                    step.result = self.run(step.function, step)
        self._record_assets([defined for defined in self._assets if not defined.is_replaced])

    def _declare(self, task: str, dag: str, kind: str, place: Place) -> None:
        self.survey.add("declared_task", task, dag, kind, *place)
        if has_hole(task):
            self.survey.gap(
                causes.UNKNOWN_TASKS, f"the name of the {kind} {task} is not known", place
            )

    def _record_assets(self, everything: list[Assets]) -> None:
        survey = self.survey
        specs: list[Spec] = [spec for defined in everything for spec in defined.specs]
        keys, namesakes = {spec.key for spec in specs}, defaultdict(list)
        for spec in specs:
            namesakes[spec.group, spec.key[-1:]].append(spec.key)
        for defined in everything:
            if isinstance(defined, DbtAssets):
                defined.record()
            for spec in defined.specs:
                self._declare(task := task_of(spec.key), DAG, "asset", defined.place)
                for method, text in assets.labels(spec):
                    survey.add("selector_label", DAG, task, method, text)
                for key in spec.deps:
                    in_group = [k for k in namesakes[spec.group, key] if k != spec.key]
                    if key in spec.by_name and key not in keys and len(in_group) == 1:
                        key = in_group[0]
                    if has_hole("".join(key)) and key not in keys:
                        survey.gap(
                            causes.UNKNOWN_TASKS,
                            f"a dependency of {task} is not known",
                            defined.place,
                        )
                    if key != spec.key:
                        survey.add("put_after", task, task_of(key))
            if defined.specs and defined.body:
                with survey.working([task_of(spec.key) for spec in defined.specs], defined.place):
                    self._run_node(defined.body, defined.place)

    def _run_node(self, node: Node, place: Place) -> None:
        steps: list[Step] = []
        if node.is_graph:
            node.compose("", steps, Call([], {}, place))
        else:
            self.run(node.function)
        for step in steps:
            step.result = self.run(step.function, step)

    def run(self, function: Any, step: Step | None = None) -> Any:
        ev = self.survey.ev

        def given(name: str) -> Any:
            value = self._resources.get(name)
            is_made = isinstance(value, Instance) or (isinstance(value, Unknown) and value.call)
            return value if is_made else step.given(name) if step else PASS

        return ev.run_later(function, Call([], {}, ev.place), given)
