"""Takes from the manifest the macros and nodes of packages whose files are not there."""

from collections import defaultdict
from typing import Any

import msgspec

from ..documents import as_dict, as_list
from ..jinja.macros import BUILT_IN
from ..packages import Package
from ..parsing.configs import merged
from ..project import Node, Project
from .files import ManifestNode

_KINDS = ("model", "seed", "snapshot", "source", "exposure")


def add_recorded_macros(project: Project) -> None:
    present = {package.name for package in project.packages if package.files}
    manifest = project.artifacts.manifest
    adapter = manifest.metadata.adapter_type
    # dbt's own macros need a live adapter.
    built_in = {BUILT_IN, f"dbt_{adapter}", "dbt_postgres", "dbt_spark", "dbt_fabric"}
    for macro in manifest.macros.values():
        if macro.package_name not in present and macro.package_name not in built_in:
            project.macros.add(macro.package_name, macro.macro_sql, "manifest")


def recorded_nodes(project: Project) -> list[Node]:
    present = {package.name for package in project.packages if package.files}
    present |= project.neighbours.keys() - {project.root.name}
    manifest, file = project.artifacts.manifest, project.artifacts.manifest_file
    everything = manifest.nodes | manifest.sources | manifest.exposures
    absent = {id: node for id, node in everything.items() if node.package_name not in present}
    tests: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for recorded in absent.values():
        if recorded.resource_type == "test" and recorded.depends_on.nodes:
            tested = recorded.attached_node or recorded.depends_on.nodes[-1]
            tests[tested] += _test_entry(recorded)
    packages = {package.name: package for package in project.packages}
    nodes = []
    for id, recorded in absent.items():
        if recorded.resource_type not in _KINDS:
            continue
        name = recorded.package_name
        package = packages.setdefault(name, Package(name, project.root.folder, {}))
        node = Node(recorded.resource_type, recorded.name, package, file, recorded.fqn)
        node.recorded_id, node.properties_file = id, file
        node.language, node.source_name = recorded.language, recorded.source_name
        node.code = recorded.raw_code or recorded.compiled_code
        if node.kind == "model" and not node.code:
            node.kind = "source"  # Another project's public model: dbt records only its name.
        node.config = merged(recorded.config)
        node.version = "" if recorded.version is None else str(recorded.version)
        node.is_latest = str(recorded.version) == str(recorded.latest_version)
        parents = [everything[id] for id in recorded.depends_on.nodes if id in everything]
        node.properties = {
            "description": recorded.description,
            "loader": recorded.loader,
            "columns": list(as_dict(msgspec.json.decode(recorded.columns)).values()),
            "constraints": as_list(msgspec.json.decode(recorded.constraints)),
            "data_tests": tests[id],
            "depends_on": list(map(_reference, parents)),
        }
        nodes.append(node)
    return nodes


def _test_entry(test: ManifestNode) -> list[dict[str, Any]]:
    metadata = as_dict(msgspec.json.decode(test.test_metadata))
    options = as_dict(metadata.get("kwargs")) | {"name": test.name, "config": test.config}
    return [{metadata["name"]: options}] if "name" in metadata else []


def _reference(node: ManifestNode) -> str:
    if node.source_name:
        return f"source('{node.source_name}', '{node.name}')"
    version = "" if node.version is None else f", v={node.version}"
    return f"ref('{node.package_name}', '{node.name}'{version})"
