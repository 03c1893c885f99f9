"""Reads a package's files into macros, doc blocks and nodes."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...facts import Facts
from ...files.workspace import Workspace
from ...work.memo import Memo
from ..documents import Entry, as_dict, as_list, line_of, named
from ..jinja.macros import blocks
from ..models import python
from ..packages import Package
from ..project import Node, Project
from ..values import Values
from .configs import merged
from .properties import read_properties

_SHARED_BY_TABLES: tuple[str, ...] = (
    "database",
    "project",
    "catalog",
    "schema",
    "dataset",
    "loader",
)
_Entries = dict[tuple[str, str], tuple[dict[str, Any], str]]


def read_macros(project: Project, workspace: Workspace, facts: Facts) -> None:
    for package in project.packages:
        for file, _ in package.files.get("macro", ()):
            if file.endswith((".sql", ".jinja", ".j2", ".jinja2")):
                project.macros.add(package.name, workspace.read(file, facts) or "", "files")
        for file in package.ending(".md"):
            for block in blocks(workspace.read(file, facts) or "", "docs"):
                project.docs[package.name, block.name] = block.body.strip()


def read_nodes(package: Package, workspace: Workspace, values: Values, memo: Memo) -> list[Node]:
    """Return the package's nodes, each with its YAML entry but not yet its config."""
    nodes = list(_file_nodes(package, workspace, values.facts))
    entries: _Entries = {}
    digests = {}
    files = package.ending(".yml", ".yaml")
    for file, digest, document in read_properties(files, workspace, memo, values.facts):
        digests[file] = digest
        if "semantic_models" in document or "metrics" in document:
            values.project.semantic_files.append((package, file, document))
        for kind in ("model", "seed", "snapshot"):
            for entry in named(document.get(f"{kind}s")):
                name = str(values.of(entry["name"], package, file))
                entries[kind, name] = entry, file
                if kind == "snapshot" and "relation" in entry:
                    code = f"select * from {{{{ {entry['relation']} }}}}"
                    fqn = [package.name, *package.folders_of(file), name]
                    nodes.append(Node(kind, name, package, file, fqn, line_of(entry), code))
        for source in named(document.get("sources")):
            nodes += _source_tables(source, package, file, values)
        for entry in named(document.get("exposures")):
            name = str(entry["name"])
            fqn = [package.name, *package.folders_of(file), name]
            node = Node("exposure", name, package, file, fqn, line_of(entry))
            nodes.append(replace(node, properties=entry, properties_file=file))
    _attach(nodes, entries)
    for node in nodes:
        node.properties_digest = digests.get(node.properties_file, "")
    return nodes


def _file_nodes(package: Package, workspace: Workspace, facts: Facts) -> Iterator[Node]:
    for kind in ("model", "snapshot", "seed"):
        for file, path in package.files.get(kind, ()):
            stem, suffix = posixpath.splitext(path)
            fqn = [package.name, *stem.split("/")]
            node = Node(kind, fqn[-1], package, file, fqn)
            match kind, suffix.lower():
                case "seed", ".csv":
                    yield node
                case "model", ".sql":
                    node.code = _code(workspace, file, facts)
                    yield node
                case "model", ".py":
                    node.code, node.language = _code(workspace, file, facts), "python"
                    if config := python.config(node.code or ""):
                        node.config = config
                        yield node
                case "snapshot", ".sql":
                    for block in blocks(_code(workspace, file, facts) or "", "snapshot"):
                        own = [*fqn, block.name]
                        yield replace(
                            node, name=block.name, fqn=own, line=block.line, code=block.body
                        )


def _code(workspace: Workspace, file: str, facts: Facts) -> str | None:
    text = workspace.read(file, facts)
    # The renderer marks its output with these.
    return text and text.replace("\0", " ").replace("\x02", " ").replace("\x03", " ")


def _source_tables(
    source: dict[str, Any], package: Package, file: str, values: Values
) -> Iterator[Node]:
    source_name = str(values.of(source["name"], package, file))
    shared = {key: source[key] for key in _SHARED_BY_TABLES if key in source}
    layers = [{key: source[key] for key in ("meta", "tags") if key in source}, source.get("config")]
    config = merged(*(as_dict(values.of(x, package, file, line_of(source))) for x in layers))
    folders = package.folders_of(file)
    for table in named(source.get("tables")):
        name = str(values.of(table["name"], package, file))
        properties = Entry(merged(shared) | table)
        properties.line = line_of(table)
        fqn = [package.name, *folders, source_name, name]
        node = Node("source", name, package, file, fqn, properties.line, config=config)
        node.properties, node.properties_file, node.source_name = properties, file, source_name
        yield node


def _attach(nodes: list[Node], entries: _Entries) -> None:
    versions: dict[tuple[str, str], tuple[str, str, bool, Entry, str]] = {}
    for (kind, name), (entry, file) in entries.items():
        listed = [v for v in map(as_dict, as_list(entry.get("versions"))) if "v" in v]
        latest = entry.get("latest_version", max((v["v"] for v in listed), key=_rank, default=""))
        for version in listed:
            number = str(version["v"])
            found = name, number, number == str(latest), _versioned(entry, version), file
            versions[kind, str(version.get("defined_in") or f"{name}_v{number}")] = found
            if number == str(latest):
                versions.setdefault((kind, name), found)
    for node in nodes:
        key = node.kind, node.name
        if key in versions:
            node.name, node.version, node.is_latest, *_ = versions[key]
            node.properties, node.properties_file = versions[key][3:]
            node.fqn[-1:] = [node.name, f"v{node.version}"]
        elif key in entries:
            node.properties, node.properties_file = entries[key]


def _rank(version: object) -> tuple[float, str]:
    try:
        return float(str(version)), ""
    except ValueError:
        return float("inf"), str(version)


def _versioned(entry: dict[str, Any], version: dict[str, Any]) -> Entry:
    """Return a model's entry as one of its versions changes it."""
    own = named(version.get("columns"))
    choices = [as_dict(item) for item in as_list(version.get("columns")) if item not in own]
    choice = choices[0] if choices else {}
    included = choice.get("include", "all")
    dropped = [*as_list(choice.get("exclude")), *(column["name"] for column in own)]
    inherited = [
        column
        for column in named(entry.get("columns"))
        if (included in ("all", "*") or column["name"] in as_list(included))
        and column["name"] not in dropped
    ]
    config = merged(as_dict(entry.get("config")), as_dict(version.get("config")))
    properties = Entry(entry | version | {"columns": inherited + own, "config": config})
    properties.line = line_of(version)
    return properties
