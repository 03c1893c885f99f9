"""Octavia's YAML, and what the API answers."""

import posixpath
from collections.abc import Iterator
from functools import partial
from typing import Any

from ....dbt.documents import as_dict, line_of
from ....python.text import Place
from ... import causes
from ...config.files import ConfigFiles
from ...config.values import at, expanded, first, mappings, text
from ...syncs import Sync
from .connections import End, connection_sync, end


def read_octavia(configs: ConfigFiles, files: list[str]) -> Iterator[Sync]:
    loaded = {file: configs.load(file) for file in files}
    found = {file: as_dict(document) for file, document in loaded.items() if document is not None}
    ends: dict[str, End] = {}
    for file, document in found.items():
        if document.get("definition_type") not in ("source", "destination", "connection"):
            reason = "its `definition_type` is not source, destination or connection"
            configs.gap(Place(file, line_of(document)), causes.BROKEN, reason)
        if document.get("definition_type") in ("source", "destination"):
            name, image = first(document, "resource_name"), first(document, "definition_image")
            ends[file] = end(name, image, partial(_setting, document.get("configuration")))
            for id in _applied_ids(configs, posixpath.dirname(file)):
                ends[id] = ends[file]
    for file, document in found.items():
        if document.get("definition_type") == "connection":
            name = first(document, "resource_name")
            both = [_octavia_end(document, file, ends, role) for role in ("source", "destination")]
            place = Place(file, line_of(document))
            sync = connection_sync(name, place, document.get("configuration"), *both)
            sync.ids += _applied_ids(configs, posixpath.dirname(file))
            yield sync


def _applied_ids(configs: ConfigFiles, folder: str) -> Iterator[str]:
    """Older connections give ids, which `octavia apply` wrote beside each configuration."""
    for file in configs.workspace.files:
        if file.startswith(f"{folder}/state") and file.endswith(".yaml"):
            yield first(configs.load(file), "resource_id")


def _octavia_end(document: Any, file: str, ends: dict[str, End], role: str) -> End:
    path = first(document, f"{role}_configuration_path").replace("\\", "/")
    project = posixpath.dirname(posixpath.dirname(posixpath.dirname(file)))
    key = (
        posixpath.normpath(posixpath.join(project, path)) if path else first(document, f"{role}_id")
    )
    folder = posixpath.basename(posixpath.dirname(path))
    return (ends.get(key) if key else None) or End(folder or first(document, "resource_name"))


def read_exports(configs: ConfigFiles, files: list[str]) -> Iterator[Sync]:
    """A file holds one object or a list. Sources and destinations may be in other files."""
    items = [(file, item) for file in files for item in _objects(configs.load(file))]
    ends = {}
    for _, item in items:
        roles = [role for role in ("source", "destination") if at(item, f"{role}_id")]
        if len(roles) == 1:
            config = at(item, "configuration") or at(item, "connection_configuration")
            kind = first(item, f"{roles[0]}_type", f"{roles[0]}_name")
            id = first(item, f"{roles[0]}_id")
            ends[id] = end(first(item, "name"), kind, partial(_setting, config))
    for file, item in items:
        ids = [first(item, "source_id"), first(item, "destination_id")]
        if all(ids) and first(item, "status") != "deprecated" and not at(item, "job_id"):
            name = first(item, "name") or posixpath.basename(file).partition(".")[0]
            # Airbyte's own name for a connection has both of its ends.
            sides = [*name.replace("<>", "→").replace("->", "→").split("→"), "destination"]
            both = [ends.get(id) or End(side.strip()) for id, side in zip(ids, sides, strict=False)]
            sync = connection_sync(name, Place(file, line_of(item)), item, *both)
            sync.ids += filter(None, [first(item, "connection_id")])
            yield sync


def _objects(document: Any, depth: int = 0) -> Iterator[dict[Any, Any]]:
    for item in mappings(document) if depth < 4 else ():
        if at(item, "source_id") or at(item, "destination_id"):
            yield item
        for key in ("data", "connections", "sources", "destinations", "source", "destination"):
            yield from _objects(item.get(key), depth + 1)


def _setting(config: Any, *keys: str) -> str:
    return expanded(text(first(config, *keys)), {})
