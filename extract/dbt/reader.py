"""Reads every dbt project of a workspace, in the order that their parts need each other."""

import posixpath
from collections import Counter

from ..facts import Facts
from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings
from ..work.memo import Memo
from .artifacts.files import ArtifactFinder, project_name
from .artifacts.recorded import add_recorded_macros, recorded_nodes
from .declarations.batches import Declaring
from .jinja.macros import stand_ins
from .jinja.templates import Templates
from .models.sql import Models
from .packages import Finder, Layout, Package
from .parsing.configs import Configurer
from .parsing.naming import join_sources, name_nodes
from .parsing.nodes import read_macros, read_nodes
from .parsing.profile import choose_target
from .project import Project
from .values import Values


def read_projects(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    facts, templates = inputs.facts, Templates()
    memo = Memo(inputs.cache, inputs.kept)
    loaded = []
    for layout, project in _find_projects(workspace, settings, inputs):
        values = Values(templates, project, facts)
        _load(project, workspace, values, memo)
        _record_project(project, layout, facts)
        loaded.append(values)
        inputs.dbt_projects.append(project)

    # A `ref` may lead into another project, so all are named before any is rendered.
    join_sources([values.project for values in loaded])
    nodes = [node for values in loaded for node in values.project.nodes]
    built = {node.relation.id for node in nodes if node.kind != "source"}
    seen: set[str] = set()
    for values in loaded:
        own = []
        for node in values.project.nodes:
            # Two projects that install one package may build the same relation.
            if node.kind == "source" or node.relation.id not in seen:
                own.append(node)
            if node.kind != "source":
                seen.add(node.relation.id)
        Declaring(templates, values.project, workspace, built).declare(own, inputs, memo)
        models = [node for node in own if node.kind in ("model", "snapshot")]
        Models(templates, values.project).read(models, inputs, memo)


def _find_projects(
    workspace: Workspace, settings: Settings, inputs: Inputs
) -> list[tuple[Layout, Project]]:
    finder, artifacts = Finder(workspace, inputs.facts), ArtifactFinder(workspace, inputs.facts)
    layouts = finder.layouts()
    names = Counter(layout.root.name for layout in layouts)
    found = [(layout, artifacts.of(layout, names)) for layout in layouts]
    for alone in [] if layouts else artifacts.without_project():
        folder = posixpath.dirname(alone.manifest_file) or "."
        found.append((Layout(Package(project_name(alone.manifest), folder, {})), alone))
        finder.claim_generated(folder)
    inputs.claimed |= finder.claimed
    neighbours: dict[str, Project] = {}
    projects = []
    for layout, own in found:
        project = Project(layout.root, [layout.root, *layout.installed], settings, own, neighbours)
        neighbours.setdefault(layout.root.name, project)
        projects.append((layout, project))
    return projects


def _load(project: Project, workspace: Workspace, values: Values, memo: Memo) -> None:
    read_macros(project, workspace, values.facts)
    add_recorded_macros(project)
    # What is rendered before the target is known must not be remembered.
    choose_target(project, workspace, Values(values.templates, project, values.facts))
    for package in project.packages:
        project.nodes += read_nodes(package, workspace, values, memo)
    Configurer(values, memo).configure(project.nodes)
    project.nodes += recorded_nodes(project)
    project.keep_enabled()
    name_nodes(project, values)


def _record_project(project: Project, layout: Layout, facts: Facts) -> None:
    file, target, artifacts = project.root.file, project.target, project.artifacts
    facts.add("dbt_project", file, project.root.name, target.adapter, target.evidence, target.name)
    for kind, path, metadata in (
        ("manifest", artifacts.manifest_file, artifacts.manifest.metadata),
        ("catalog", artifacts.catalog_file, artifacts.catalog.metadata),
    ):
        if path:
            facts.add("dbt_artifact", file, kind, path, metadata.dbt_version, metadata.generated_at)
    origins = dict.fromkeys(stand_ins(), "stand-ins") | dict.fromkeys(
        project.macros.packages, "manifest"
    )
    origins |= {package.name: "files" for package in layout.installed}
    for wanted in [package.name for package in layout.installed] + layout.wanted:
        name = wanted.replace("-", "_")
        name = name if name in origins or name[4:] not in origins else name.removeprefix("dbt_")
        facts.add("dbt_package", file, name, origins.get(name, "missing"))
