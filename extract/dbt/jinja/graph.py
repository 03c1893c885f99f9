"""What templates see of nodes, as `model`, `node` and `graph`."""

from typing import Any

from ..documents import Entry, as_dict, as_list, named, plain
from ..project import Node, Project
from ..references import literal_parents


def node_view(node: Node) -> Entry:
    config = {"enabled": True, "materialized": node.materialized, "tags": [], "meta": {}}
    config |= plain(node.config)
    relation = node.relation
    columns = {c["name"]: _column_view(c) for c in named(node.properties.get("columns"))}
    return Entry(
        name=node.name,
        unique_id=node.unique_id,
        resource_type=node.kind,
        package_name=node.package.name,
        fqn=list(node.fqn),
        path="/".join([*node.fqn[1 : -2 if node.version else -1], node.file.rpartition("/")[2]]),
        original_file_path=node.file.removeprefix(f"{node.package.folder}/"),
        database=relation.database,
        schema=relation.schema,
        alias=relation.identifier or node.config.get("alias") or node.name,
        identifier=relation.identifier,
        relation_name=relation.render(),
        source_name=node.source_name,
        version=node.version or None,
        language=node.language,
        raw_code=node.code,
        description=node.properties.get("description") or "",
        config=config,
        unrendered_config=config,
        tags=as_list(config["tags"]),
        meta=config["meta"],
        columns=columns,
        depends_on={"nodes": [], "macros": []},
        batch=None,
    )


def _column_view(column: dict[str, Any]) -> dict[str, Any]:
    config = as_dict(column.get("config"))
    both = {
        "meta": as_dict(column.get("meta")) | as_dict(config.get("meta")),
        "tags": as_list(column.get("tags")) + as_list(config.get("tags")),
    }
    return {"description": "", "data_type": None, **column, **both, "config": both}


def linked_view(node: Node, project: Project) -> Entry:
    view = node_view(node)
    parents = literal_parents(node.code or "", node, project)
    view["depends_on"]["nodes"] = [parent.unique_id for parent in parents]
    view["refs"] = [
        {"name": parent.name, "package": None, "version": parent.version or None}
        for parent in parents
        if parent.kind != "source"
    ]
    view["sources"] = [[p.source_name, p.name] for p in parents if p.kind == "source"]
    return view


def graph_view(project: Project) -> dict[str, Any]:
    if not project.graph:
        sections = ("nodes", "sources", "exposures", "metrics", "groups", "semantic_models")
        project.graph = Entry({section: Entry() for section in sections})
        for node in project.nodes:
            section = f"{node.kind}s" if node.kind in ("source", "exposure") else "nodes"
            project.graph[section][node.unique_id] = linked_view(node, project)
    return project.graph
