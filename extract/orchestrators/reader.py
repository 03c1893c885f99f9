"""Turns what the surveys found into facts, and into SQL for the binder."""

from collections import defaultdict

from ..facts import Facts
from ..files.workspace import Workspace
from ..inputs import Inputs
from ..settings import Settings
from . import routines
from .dbt.labels import record_labels
from .scripts import add_scripts
from .survey import Findings
from .surveying import defaults
from .surveying.schedule import survey_all

_MAX_GAPS_OF_A_LINE = 2


def read_entries(
    entries: dict[str, str], workspace: Workspace, settings: Settings, inputs: Inputs
) -> None:
    found = survey_all(entries, workspace, settings.variables, inputs)
    defaults.record(found, inputs.facts)
    for findings in found:
        for relation, row in findings.rows:
            inputs.facts.add(relation, *row)
        inputs.sync_starts += findings.sync_starts
    _record_gaps(found, inputs.facts)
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


def _record_gaps(surveys: list[Findings], facts: Facts) -> None:
    """A line in a loop or a factory gives one warning, and not one for each task."""
    by_line = defaultdict(set)
    for place, cause, reason in (gap for findings in surveys for gap in findings.gaps):
        by_line[place, cause].add(reason)
    for (place, cause), distinct in by_line.items():
        reasons = sorted(distinct)
        if len(reasons) > _MAX_GAPS_OF_A_LINE:
            reasons = [f"{reasons[0]}, and {len(reasons) - 1} more like it"]
        for reason in reasons:
            facts.gap(*place, cause, reason)
