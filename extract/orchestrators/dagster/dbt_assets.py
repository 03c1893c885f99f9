"""`@dbt_assets`, and the translators that give dbt nodes their asset keys."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...dbt.documents import as_dict, as_list
from ...python.evaluator import Evaluator
from ...python.standard import Record
from ...python.text import Place, has_hole
from ...python.values import Call, Instance, Native, Unknown
from .. import causes
from ..dbt import commands
from ..dbt.labels import path_of as dbt_path
from ..dbt.selectors import Parser
from ..selection import Criterion, Selection
from ..survey import Survey
from .assets import Assets, Key, Spec, labels, task_of

if TYPE_CHECKING:
    from ...dbt.project import Node, Project


def _meta(props: dict[str, Any]) -> dict[str, Any]:
    return as_dict(as_dict(props.get("meta")).get("dagster"))


def default_key(props: dict[str, Any]) -> Key:
    if stated := _meta(props).get("asset_key"):
        return Key(tuple(map(str, as_list(stated))))
    if props["resource_type"] == "source":
        return Key((props["source_name"], props["name"]))
    if props.get("version"):
        return Key((props["alias"],))
    schema = props["config"].get("schema")
    return Key((schema, props["name"]) if schema else (props["name"],))


def default_translator(ev: Evaluator, instance: Instance | None = None) -> Record:
    """What `instance`, of a subclass of `DagsterDbtTranslator`, inherits."""

    def method(answer: Any) -> Native:
        return Native(lambda call: answer(call.get(0, "dbt_resource_props")))

    def properties(call: Call) -> Any:
        return call.get(0, "manifest")["nodes"][call.get(1, "unique_id")]

    def spec(call: Call) -> Any:
        key, group, tags = (
            ev.call(ev.attribute(instance or inherited, name), properties(call))
            for name in ("get_asset_key", "get_group_name", "get_tags")
        )
        is_known = isinstance(key, Key)
        return (
            Spec(key.path, [], group, tags if isinstance(tags, dict) else {}) if is_known else key
        )

    inherited = Record(
        get_asset_key=method(default_key),
        get_group_name=method(
            lambda props: _meta(props).get("group") or props["config"].get("group")
        ),
        get_tags=method(lambda props: dict.fromkeys(props["tags"], "")),
        get_resource_props=Native(properties),
        get_asset_spec=Native(spec),
    )
    return inherited


def _properties(node: Node) -> dict[str, Any]:
    """Return what the manifest would say of `node`."""
    path = dbt_path(node, node.file)
    parts = [None, None, *node.relation.id.split(".")]
    meta = as_dict(node.properties.get("meta")) | as_dict(node.config.get("meta"))
    return {
        "unique_id": node.unique_id,
        "name": node.name,
        "resource_type": node.kind,
        "package_name": node.package.name,
        "fqn": list(node.fqn),
        "original_file_path": path,
        "path": path if node.kind == "source" else path.partition("/")[2],
        "database": node.relation.database or parts[-3],
        "schema": node.relation.schema or parts[-2],
        "identifier" if node.kind == "source" else "alias": node.relation.identifier,
        "version": node.version or None,
        "config": node.config | {"materialized": node.materialized, "meta": meta},
        "meta": meta,
        "tags": as_list(node.config.get("tags")),
        "description": str(node.properties.get("description", "")),
    } | ({"source_name": node.source_name} if node.source_name else {})


class DbtAssets(Assets):
    def __init__(self, survey: Survey, project: Project, given: Call, place: Place) -> None:
        super().__init__([], None, place)
        self._survey = survey
        self._project = project
        self._translator = given.get(None, "dagster_dbt_translator") or default_translator(
            survey.ev
        )
        self.parser = parser = Parser(survey, project)
        chosen = parser.arguments(
            *(given.get(None, key) for key in ("select", "exclude", "selector"))
        )
        ephemeral = Criterion(project.root.file, "config.materialized", "ephemeral")
        self.selection = (chosen & parser.built_by("build")) - Selection.of(ephemeral)

    @classmethod
    def of(cls, survey: Survey, given: Call) -> DbtAssets | None:
        folder = given.get(None, "project", "manifest")
        while isinstance(folder, Unknown):
            folder = (
                folder.call.get(0, "project_dir")
                if folder.call and folder.last[:3] == "Dbt"
                else folder.parent
            )
        project = commands.find_project(survey, folder)
        return cls(survey, project, given, given.place) if project else None

    @cached_property
    def translated(self) -> dict[Node, Spec]:
        ev, translator = self._survey.ev, self._translator
        nodes = {node.unique_id: _properties(node) for node in self._project.nodes}
        manifest, found = {"nodes": nodes, "sources": nodes, Unknown(): Unknown()}, {}
        for node in self._project.nodes:
            call = Call([manifest, node.unique_id, Unknown()], {}, self.place)
            spec = ev.run_later(ev.attribute(translator, "get_asset_spec"), call)
            if not isinstance(spec, Spec) or has_hole("".join(spec.key)):
                reason = (
                    "the keys that the translator gives are not known, so Dagster's own are used"
                )
                self._survey.gap(causes.UNKNOWN_TASKS, reason, self.place)
                spec = Spec(default_key(nodes[node.unique_id]).path)
            found[node] = replace(spec, tags=spec.tags | {"dagster/kind/dbt": ""})
        return found

    def key_of(self, name: Any, kind: str) -> list[Key]:
        """Return the keys of the model `name`, or of the tables of the source `name`."""
        return [
            Key(spec.key)
            for node, spec in self.translated.items()
            if (node.source_name if kind == "source" else node.name * (not node.source_name))
            == name
        ]

    def record(self) -> None:
        survey = self._survey
        id = self.selection.record(survey, self.place)
        survey.add("dbt_assets", id, *self.place)
        for node, spec in self.translated.items():
            if node.kind != "exposure" and node.materialized != "ephemeral":
                survey.add("dbt_asset_key", id, node.relation.id, task_of(spec.key))
                for method, text in labels(spec) if node.kind != "source" else ():
                    survey.add("selector_label", "assets", task_of(spec.key), method, text)
