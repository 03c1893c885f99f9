"""Turns what the surveys found into facts, and into SQL for the binder."""

from collections import defaultdict

from ..inputs import Inputs
from ..settings import Settings
from ..workspace import Workspace
from . import routines
from .dbt.labels import record_labels
from .scripts import add_scripts
from .surveying.schedule import survey_all


def read_entries(
    entries: dict[str, str], workspace: Workspace, settings: Settings, inputs: Inputs
) -> None:
    found = survey_all(entries, workspace, inputs)
    for findings in found:
        for relation, row in findings.rows:
            inputs.facts.add(relation, *row)
        for place, cause, reason in findings.gaps:
            inputs.facts.gap(*place, cause, reason)
    methods: defaultdict[object, set[str]] = defaultdict(set)
    for _, graph, method, *_ in inputs.facts.rows["criterion"]:
        methods[graph] |= (
            {str(method), "task_name"} if inputs.facts.rows["dbt_group"] else {str(method)}
        )
    for project in inputs.dbt_projects:
        if project.root.file in methods:
            record_labels(project, methods[project.root.file], inputs.facts)
    sent = [sql for findings in found for sql in findings.sql]
    routines.record(sent, workspace, inputs)
    add_scripts(sent, workspace, settings, inputs)
