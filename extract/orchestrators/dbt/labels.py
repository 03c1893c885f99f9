"""The texts by which a selection can name each dbt node."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from ...dbt.documents import as_dict, as_list
from ...dbt.project import Node, Project
from ...facts import Facts
from ...python.files import ancestors

_BUILT_BY = {"model": "run", "seed": "seed", "snapshot": "snapshot"}


def record_labels(project: Project, methods: set[str], facts: Facts) -> None:
    """Record only the labels of the `methods` that some selection uses."""
    for node in project.nodes:
        for method in methods | {"all"}:
            for text in _labels(node, method):
                facts.add("selector_label", project.root.file, node.relation.id, method, text)


def path_of(node: Node, file: str) -> str:
    return posixpath.relpath(f"/{file}", f"/{node.package.folder}")


def _labels(node: Node, method: str) -> Iterable[str]:
    match method:
        case "all":
            return [""]
        case "built_by":
            return [_BUILT_BY[node.kind], "build"] if node.kind in _BUILT_BY else []
        case "task_name":
            return [f"{node.name}_v{node.version}" if node.version else node.name.replace(".", "_")]
        case "fqn" | "whole_fqn":
            return _names(node, method == "fqn") if node.kind != "source" else []
        case "path":
            path = path_of(node, node.file)
            described = [path_of(node, node.properties_file)] if node.properties_file else []
            return [path, *(folder or "." for folder in ancestors(path)), *described]
        case "file":
            name = posixpath.basename(node.file)
            return [name, posixpath.splitext(name)[0]]
        case "package":
            return [node.package.name]
        case "resource_type":
            return [node.kind]
        case "source" if node.kind == "source":
            return [f"{node.package.name}/{node.source_name}/{node.name}"]
        case "exposure" if node.kind == "exposure":
            return [node.name, f"{node.package.name}.{node.name}"]
        case "tag":
            return _texts(
                [*as_list(node.config.get("tags")), *as_list(node.properties.get("tags"))]
            )
        case "group":
            return _texts(node.config.get("group") or node.properties.get("group"))
        case "access" if node.kind == "model":
            return _texts(node.config.get("access") or node.properties.get("access") or "protected")
        case "version" if node.kind == "model":
            return [_standing(node)]
        case "config.materialized":
            return [node.materialized]
    value: Any = node.config if method.startswith("config.") else None
    for key in method.split(".")[1:]:
        value = as_dict(value).get(key)
    return _texts(value)


def _texts(value: Any) -> list[str]:
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in as_list(value)]


def _names(node: Node, with_prefixes: bool) -> Iterator[str]:
    yield node.name
    if node.version:
        yield from (f"{node.name}_v{node.version}", f"{node.name}.v{node.version}")
    for fqn in (node.fqn, node.fqn[1:]):
        parts = ".".join(fqn).split(".")
        for size in range(1 if with_prefixes else len(parts), len(parts) + 1):
            yield ".".join(parts[:size])


def _standing(node: Node) -> str:
    if not node.version or node.is_latest:
        return "latest" if node.version else "none"
    try:
        is_ahead = float(node.version) > float(node.properties.get("latest_version", "inf"))
    except ValueError:
        is_ahead = node.version > str(node.properties.get("latest_version", "~"))
    return "prerelease" if is_ahead else "old"
