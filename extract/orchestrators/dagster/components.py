"""Components: definitions that a YAML file asks a class for."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...python import imports, standard
from ...python.evaluator import Evaluator
from ...python.standard import Record
from ...python.text import Place
from ...python.values import Call, Class, Native, Unknown, flattened
from .. import causes
from . import sling
from .assets import Assets, Key, Spec, path_of, spec_of
from .dbt_assets import default_translator
from .templating import Dotted, resolved, scope_of

if TYPE_CHECKING:
    from .library import Dagster


def load(dagster: Dagster, file: str) -> None:
    ev, line = dagster.survey.ev, 1
    for text in re.split(r"(?m)^---[ \t]*$", ev.text_of(file) or ""):
        ev.place = Place(file, line + len(text) - len(text.lstrip("\n")))
        line += text.count("\n")
        document = standard.load(ev, text, "yaml")
        if isinstance(document, dict) and isinstance(document.get("type"), str):
            _define(dagster, document, ev.place)


def _define(dagster: Dagster, document: dict[str, Any], place: Place) -> None:
    survey, ev = dagster.survey, dagster.survey.ev
    module, _, name = document["type"].rpartition(".")
    cls = ev.attribute(imports.find(ev, module, place.file), name)
    names = scope_of(ev, cls, document.get("template_vars_module"), place.file)
    ev.place = place
    written = document.get("attributes") or {}
    given = resolved(ev, written, names)
    if "'deps'" in str(document.get("post_processing")):
        survey.gap(causes.UNKNOWN_TASKS, "the dependencies of post_processing are not followed")
    if isinstance(cls, Class) and "build_defs" in {n for c in cls.order for n in c.scope.names}:
        ev.call(ev.attribute(_built(ev, cls, given), "build_defs"), Unknown("context", "?context"))
    elif name == "DbtProjectComponent":
        project = given.get("project")
        folder = project.get("project_dir") if isinstance(project, dict) else project
        default = default_translator(ev).attributes
        translator = _translator(
            ev,
            default,
            written,
            lambda c: names | {"node": Dotted(ev.apply(default["get_resource_props"], c))},
        )
        more = {"project": folder, "dagster_dbt_translator": translator}
        dagster.add_dbt_assets(Call([], given | more, place))
    elif name == "SlingReplicationCollectionComponent":
        for replication in flattened(written.get("replications")):
            _replicate(dagster, replication, names, place)
    elif name not in ("DefinitionsComponent", "DefsFolderComponent"):
        survey.gap(causes.UNKNOWN_TASKS, f"the assets of the component {name} are not followed")


def _replicate(
    dagster: Dagster, written: dict[str, Any], names: dict[str, Any], place: Place
) -> None:
    ev = dagster.survey.ev
    default = sling.default_translator(ev, Call([], {}, place)).attributes
    translator = _translator(
        ev, default, written, lambda c: names | {"stream_definition": Dotted(c.args[0])}
    )
    given = {
        "replication_config": resolved(ev, written.get("path"), names),
        "dagster_sling_translator": translator,
    }
    if (specs := sling.specs_of(ev, Call([], given, place))) is not None:
        dagster.add(Assets(specs, None, place))
    else:
        dagster.survey.gap(causes.UNKNOWN_TASKS, "the assets of a replication are not known", place)


def _translator(
    ev: Evaluator,
    default: dict[str, Any],
    written: dict[str, Any],
    names: Callable[[Call], dict[str, Any]],
) -> Record:
    """Return the `default` translator with the `translation` that is written."""

    def translated(call: Call) -> Any:
        spec: Spec = ev.apply(default["get_asset_spec"], call)
        changes = resolved(ev, written.get("translation") or {}, names(call) | {"spec": spec})
        if not isinstance(changes, dict):
            return changes
        key = path_of(changes.get("key_prefix")) + path_of(changes.get("key", spec))
        return spec.changed(changes | {"key": Key(key)}, merges=True)

    return Record(get_asset_spec=Native(translated))


def _built(ev: Evaluator, kind: Any, given: Any) -> Any:
    """Make an instance, and so too of each field whose annotation names a class."""
    if isinstance(given, list):
        return [_built(ev, kind, item) for item in given]
    if not isinstance(given, dict):
        return given
    values = {str(key): value for key, value in given.items()}
    if not isinstance(kind, Class):
        return spec_of(None, Call([], values, ev.place))
    for owner in kind.order:
        for name in sorted(owner.fields.keys() & values.keys()):
            nodes = ast.walk(owner.fields[name])
            named = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
            if inner := next(filter(_is_made, (ev.value(n, owner.scope) for n in named)), None):
                values[name] = _built(ev, inner, values[name])
    return ev.call(kind, **values)


def _is_made(kind: Any) -> bool:
    return isinstance(kind, Class) or getattr(kind, "last", "") == "ResolvedAssetSpec"
