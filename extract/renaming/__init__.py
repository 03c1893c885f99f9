"""Works out the edits that rename a column. It changes no file."""

from ..facts import Facts
from ..files.workspace import Workspace
from ..settings import Settings
from .marks import Marked
from .properties import YamlEdits, edit_header, edit_terms
from .queries import SqlEdits
from .request import Edit, Plan, Request

__all__ = ["Edit", "Plan", "Request", "plan_edits"]


def plan_edits(
    workspace: Workspace, settings: Settings, request: Request, cache: dict[str, bytes]
) -> Plan:
    """`cache` is that of a build, so that only the files with the name are rendered again."""
    plan = Plan()
    SqlEdits(Marked(workspace, settings, request, cache), plan).run()
    if request.kind == "seed":
        edit_header(request.file, workspace.read(request.file, Facts()) or "", request, plan)
    for file in workspace.files if request.names else ():
        if file.endswith((".yml", ".yaml")):
            YamlEdits(file, workspace.read(file, Facts()) or "", request, plan).run()
    for file in request.glossaries:
        edit_terms(file, workspace.read(file, Facts()) or "", request, plan)
    return plan
