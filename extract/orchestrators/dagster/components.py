"""Components: definitions that a YAML file asks a class for."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING, Any

from ...python import imports, standard
from ...python.evaluator import Evaluator
from ...python.text import Place, hole
from ...python.values import Call, Class, Unknown
from .. import causes

if TYPE_CHECKING:
    from .library import Dagster


def load(dagster: Dagster, file: str) -> None:
    ev, line = dagster.survey.ev, 1
    for text in re.split(r"(?m)^---[ \t]*$", ev.text_of(file) or ""):
        ev.place = place = Place(file, line + len(text) - len(text.lstrip("\n")))
        line += text.count("\n")
        document = standard.load(ev, text, "yaml")
        if not isinstance(document, dict) or not isinstance(document.get("type"), str):
            continue
        module, _, name = document["type"].rpartition(".")
        cls, given = (
            ev.attribute(imports.find(ev, module, file), name),
            document.get("attributes") or {},
        )
        ev.place = place
        if isinstance(cls, Class) and "build_defs" in {n for c in cls.order for n in c.scope.names}:
            ev.call(
                ev.attribute(_built(ev, cls, given), "build_defs"), Unknown("context", "?context")
            )
        elif (
            name == "DbtProjectComponent"
            and not {"translation", "translation_settings"} & given.keys()
        ):
            project = given.get("project")
            folder = project.get("project_dir") if isinstance(project, dict) else project
            folder = re.sub(r"\{\{.*?\}\}", hole("root"), str(folder))
            dagster.add_dbt_assets(Call([], given | {"project": folder}, place))
        elif name not in ("DefinitionsComponent", "DefsFolderComponent"):
            dagster.survey.gap(
                causes.UNKNOWN_TASKS, f"the assets of the component {name} are not followed"
            )


def _built(ev: Evaluator, cls: Class, given: Any) -> Any:
    """Make an instance, and so too of each field whose annotation names a class."""
    if isinstance(given, list):
        return [_built(ev, cls, item) for item in given]
    if not isinstance(given, dict):
        return given
    values = {str(key): value for key, value in given.items()}
    for owner in cls.order:
        for name in owner.fields.keys() & values.keys():
            names = [node for node in ast.walk(owner.fields[name]) if isinstance(node, ast.Name)]
            kinds = [
                kind for node in names if isinstance(kind := ev.value(node, owner.scope), Class)
            ]
            if kinds:
                values[name] = _built(ev, kinds[0], values[name])
    return ev.call(cls, **values)
