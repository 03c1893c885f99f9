"""`@sling_assets`, which makes an asset of each stream of a replication."""

import re
from typing import Any

from ...dbt.documents import as_dict
from ...python import paths, standard
from ...python.evaluator import Evaluator
from ...python.standard import Record
from ...python.values import Call, Instance, Native, Unknown, flattened, options
from .assets import Key, Spec, path_of, paths_of


def _meta(stream: dict[str, Any]) -> dict[str, Any]:
    return as_dict(as_dict(stream["config"].get("meta")).get("dagster"))


def default_translator(ev: Evaluator, made: Call, instance: Instance | None = None) -> Record:
    """What `instance`, of a subclass of `DagsterSlingTranslator`, inherits."""

    def own(name: str) -> Any:
        return ev.attribute(instance or inherited, name)

    def method(answer: Any) -> Native:
        return Native(lambda call: answer(call.get(0, "stream_definition", "stream_name")))

    def parts(name: Any) -> list[str]:
        return str(ev.call(own("sanitize_stream_name"), name)).split(".")

    def key(stream: dict[str, Any]) -> Key:
        if stated := _meta(stream).get("asset_key"):
            return Key(tuple(stated.split(".")))
        name = stream["config"].get("object") or stream["name"]
        return Key(path_of([own("target_prefix"), parts(name)]))

    def deps(stream: dict[str, Any]) -> list[list[str]]:
        stated = flattened(_meta(stream).get("deps"))
        return [name.split(".") for name in stated] or [parts(stream["name"])]

    def spec(stream: dict[str, Any]) -> Spec:
        names = ("get_asset_key", "get_deps_asset_key", "get_group_name")
        key, deps, group = (ev.call(own(name), stream) for name in names)
        return Spec(path_of(key), paths_of(deps), group, {"dagster/kind/sling": ""})

    inherited = Record(
        target_prefix=made.get(0, "target_prefix", default="target"),
        sanitize_stream_name=method(
            lambda name: re.sub(r"[^A-Za-z0-9_.]+", "_", name.replace('"', "")).lower()
        ),
        get_asset_key=method(key),
        get_deps_asset_key=method(deps),
        get_group_name=method(lambda stream: _meta(stream).get("group")),
        get_asset_spec=method(spec),
    )
    return inherited


def specs_of(ev: Evaluator, given: Call) -> list[Spec] | None:
    """Return None unless every stream's asset is known."""
    translator = given.get(None, "dagster_sling_translator")
    translator = translator or default_translator(ev, Call([], {}, given.place))
    found = {}
    for replication in options(given.get(None, "replication_config")):
        if not isinstance(replication, dict):
            replication = as_dict(standard.load(ev, paths.read(ev, replication), "yaml"))
        if not isinstance(streams := replication.get("streams"), dict):
            return None
        shared = {"meta": as_dict(replication.get("defaults")).get("meta")}
        for name, config in streams.items():
            stream = {"name": name, "config": standard.merged(shared, as_dict(config))}
            if not stream["config"].get("disabled"):
                spec = ev.call(ev.attribute(translator, "get_asset_spec"), stream)
                if not isinstance(spec, Spec) or isinstance(name, Unknown):
                    return None
                found[spec.key] = spec
    return list(found.values())
