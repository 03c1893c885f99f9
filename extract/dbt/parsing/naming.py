"""Gives each node its physical name."""

from collections import defaultdict
from typing import Any

from .. import causes
from ..documents import line_of
from ..jinja.graph import node_view
from ..jinja.relations import Relation
from ..jinja.rendering import Rendering, describe
from ..project import Node, Project
from ..values import Values


def name_nodes(project: Project, values: Values) -> None:
    manifest = project.artifacts.manifest
    recorded = manifest.nodes | manifest.sources
    for node in project.nodes:
        node.recorded = recorded.get(node.unique_id)
        if node.kind == "exposure":
            node.relation = project.relation(None, "exposure", node.name)
        elif node.is_absent and node.recorded:
            identifier = node.recorded.identifier or node.recorded.alias or node.name
            node.relation = project.relation(
                node.recorded.database, node.recorded.schema, identifier
            )
        elif node.kind == "source":
            node.relation = _source_relation(node, values)
        else:
            node.relation = _built_relation(node, values)
    _part_namesakes(project, values)
    project.sources = {node.relation.id for node in project.nodes if node.kind == "source"}


def join_sources(projects: list[Project]) -> None:
    """Make a source the model that another project builds, where one has no known database."""
    built = defaultdict(list)
    for project in projects:
        for node in project.nodes:
            if node.kind not in ("source", "exposure") and node.materialized != "ephemeral":
                built[_schema_and_name(node)].append((project, node.relation))
    for project in projects:
        for node in [node for node in project.nodes if node.kind == "source"]:
            id = node.relation.id
            fitting = [
                relation
                for owner, relation in built[_schema_and_name(node)]
                # A project that has this source too is making a copy of it.
                if owner is not project and id not in owner.sources
                if f".{id}".endswith(f".{relation.id}") or relation.id.endswith(f".{id}")
            ]
            if len(fitting) == 1 and min(id.count("."), fitting[0].id.count(".")) > 0:
                node.relation = fitting[0]


def _schema_and_name(node: Node) -> tuple[str, ...]:
    return tuple(node.relation.id.split(".")[-2:])


def _is_pinned(project: Project) -> bool:
    """Whether the settings, and not the manifest, say where the project is built."""
    dbt = project.settings.dbt
    return bool(dbt.target or dbt.database or dbt.schema or dbt.env)


def _source_relation(node: Node, values: Values) -> Relation:
    project = values.project

    def part(key: str, default: str) -> Any:
        written = node.properties.get(key)
        value, depends_on_run = written, written is None and key == "database"
        if isinstance(written, str) and "{" in written:
            value, used = values.traced(written, node.package, node.file, line_of(node.properties))
            depends_on_run = used.depends_on_run
        if depends_on_run and node.recorded and not _is_pinned(project):
            return getattr(node.recorded, key) or value or default
        return value or default

    database = part("database", project.target.database)
    return project.relation(
        database, part("schema", node.source_name), part("identifier", node.name)
    )


def _built_relation(node: Node, values: Values) -> Relation:
    project, recorded = values.project, node.recorded

    def part(key: str) -> Any:
        custom = node.config.get(key)
        fixed = node.config.get(f"target_{key}") if node.kind == "snapshot" else None
        if recorded and not _is_pinned(project) and _is_named_as_recorded(node, key, project):
            return getattr(recorded, key)
        return fixed or _generated(node, key, custom, values)

    return project.relation(part("database"), part("schema"), part("alias") or node.name)


def _is_named_as_recorded(node: Node, key: str, project: Project) -> bool:
    assert node.recorded
    root, name = project.root.name, f"generate_{key}_name"
    macro = project.macros.get(root, name)
    was = project.artifacts.manifest.macros.get(f"macro.{root}.{name}")
    if (macro and macro.text.strip()) != (was and was.macro_sql.strip().replace("\r\n", "\n")):
        return False
    keys = (key, f"target_{key}")
    return all(node.config.get(key) == node.recorded.config.get(key) for key in keys)


def _generated(node: Node, key: str, custom: Any, values: Values) -> Any:
    project, name = values.project, f"generate_{key}_name"
    macros, root, target = project.macros, project.root.name, project.target
    names = (name, f"{target.adapter}__{name}", f"default__{name}")
    found = (macros.get(owner, name) for owner in (node.package.name, root) for name in names)
    if macro := next(filter(None, found), None):
        rendering = Rendering(values.templates, project, node.package)
        try:
            with rendering.active():
                generated = str(rendering.bound(macro)(custom, node_view(node)) or "").strip()
            if not rendering.gaps:
                return generated if generated != "None" else None
            reason = rendering.gaps[0].reason
        except Exception as error:
            reason = describe(error)
        reason = f"{name} failed, so dbt's default names are used: {reason}"
        values.facts.gap(project.root.file, 1, causes.NOT_RENDERED, reason)
    custom = "" if custom is None else str(custom).strip()
    if key == "database":
        return custom or target.database
    if key == "schema":
        return f"{target.schema}_{custom}" if custom else target.schema
    return custom or node.name + (f"_v{node.version.replace('.', '_')}" if node.version else "")


def _part_namesakes(project: Project, values: Values) -> None:
    """Keep apart nodes that only seem to be one relation."""
    sources = {node.relation.id: node for node in project.nodes if node.kind == "source"}
    built: dict[str, Node] = {}
    # dbt lets an ephemeral model have any name, as it is never built.
    for node in sorted(project.nodes, key=lambda node: node.materialized == "ephemeral"):
        if node.kind in ("source", "exposure"):
            continue
        relation, is_ephemeral = node.relation, node.materialized == "ephemeral"
        if relation.id in sources and node.kind != "seed":
            # The parts of its name that are not known may be what tells it from the source.
            source = sources[relation.id]
            if is_ephemeral or all(name in (node.code or "") for name in ("source(", source.name)):
                node.relation = _renamed(node, project)
        elif other := built.get(relation.id):
            node.relation = _renamed(node, project)
            if not is_ephemeral:
                reason = f"{other.file} builds {relation.id} too, so this is {node.relation.id}"
                values.facts.gap(node.file, node.line, causes.SAME_NAME, reason)
        built[node.relation.id] = node


def _renamed(node: Node, project: Project) -> Relation:
    return project.relation(
        None, node.package.name, node.name + f"_v{node.version}" * bool(node.version)
    )
