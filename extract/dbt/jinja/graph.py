"""What templates see of nodes, as `model`, `node` and `graph`."""

from typing import Any

from ..documents import Entry, as_dict, as_list, named, plain
from ..project import Node, Project


def node_view(node: Node) -> Entry:
    config = {"enabled": True, "materialized": node.materialized, "tags": [], "meta": {}}
    config |= plain(node.config)
    relation = node.relation
    columns: dict[str, Any] = {
        column["name"]: {"description": "", "data_type": None, "meta": {}, "tags": []}
        | {"meta": as_dict(as_dict(column.get("config")).get("meta"))}
        | column
        for column in named(node.properties.get("columns"))
    }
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


def graph_view(project: Project) -> dict[str, Any]:
    if not project.graph:
        sections = ("nodes", "sources", "exposures", "metrics", "groups", "semantic_models")
        project.graph = Entry({section: Entry() for section in sections})
        for node in project.nodes:
            section = f"{node.kind}s" if node.kind in ("source", "exposure") else "nodes"
            project.graph[section][node.unique_id] = node_view(node)
    return project.graph
