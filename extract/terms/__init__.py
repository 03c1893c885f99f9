"""Business terms. They name columns, so they are read once all SQL is bound."""

import posixpath

from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings

FILE_NAMES = ("definitions.yml", "definitions.yaml")


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    projects = inputs.dbt_projects
    folders = {".", *settings.repositories, *(project.root.folder for project in projects)}
    places = {posixpath.normpath(f"{folder}/{name}") for folder in folders for name in FILE_NAMES}
    files = sorted(places.intersection(workspace.files))
    semantic = [
        project
        for project in projects
        if project.semantic_files or any("semantic_model" in n.properties for n in project.nodes)
    ]
    if not files and not semantic:
        return
    from .definitions import read_definitions
    from .glossary import Glossary
    from .semantic import SemanticLayer

    glossary = Glossary(inputs.facts)
    for term in read_definitions(files, workspace, glossary):
        glossary.add(term)
    for project in semantic:
        for term in SemanticLayer(project, glossary).terms():
            glossary.add(term)
    glossary.record()
