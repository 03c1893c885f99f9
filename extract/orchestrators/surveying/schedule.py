"""Runs the surveys in rounds, through the cache."""

import posixpath
from collections import defaultdict

from msgspec import structs

from ...files.workspace import Workspace
from ...inputs import Inputs
from ...python.files import Files
from ...python.text import Place
from ...work.memo import Job, Memo, fingerprint
from ..entries import AIRFLOW, COMPONENT_FILES, DAGSTER, SCRIPT
from ..survey import Findings
from .defaults import with_assumptions
from .surveyor import Surveyor

MILLISECONDS_PER_FILE = 15


def survey_all(
    entries: dict[str, str], workspace: Workspace, stated: dict[str, str], inputs: Inputs
) -> list[Findings]:
    """Evaluate each entry, and then the calls with SQL that none of them reached."""
    files, projects = Files(workspace, inputs.facts), inputs.dbt_projects
    dag_files = {file for file, tool in entries.items() if tool == AIRFLOW}
    # Which file an import or a path finds depends on what files there are.
    roots = [(project.root.file, project.root.name) for project in projects]
    context = fingerprint(workspace.files, entries, roots, stated)

    def loading(tool: str, group: list[str]) -> Job:
        nodes = [node for project in projects if tool == DAGSTER for node in project.nodes]
        return Job(
            fingerprint(
                "python", context, group, [(n.fingerprint(), n.relation.id) for n in nodes]
            ),
            len(group) * MILLISECONDS_PER_FILE,
            lambda: with_assumptions(
                files,
                stated,
                lambda ev: Surveyor(ev, projects, tool, group[0]).entries(group, dag_files),
            ),
        )

    def exploring(tool: str, file: str, places: list[Place]) -> Job:
        return Job(
            fingerprint("unreached", context, tool, places),
            MILLISECONDS_PER_FILE,
            lambda: with_assumptions(
                files, stated, lambda ev: Surveyor(ev, projects, tool, file).missed(file, places)
            ),
        )

    groups = [(tool, [file]) for file, tool in entries.items() if tool != DAGSTER]
    # A Dagster file can rename the assets of another, so they are all evaluated together.
    if modules := [file for file, tool in entries.items() if tool == DAGSTER]:
        components = [f for f in workspace.files if posixpath.basename(f) in COMPONENT_FILES]
        groups.append((DAGSTER, modules + components))
    found = _results(files, inputs, [loading(*group) for group in groups])

    launchers = defaultdict(list)
    for relation, row in (row for findings in found for row in findings.rows):
        if relation == "launches":
            launchers[str(row[1])].append(str(row[0]))
    scripts = [(SCRIPT, [f]) for f in sorted(launchers) if f.endswith(".py") and f not in entries]
    groups += scripts
    found += _results(files, inputs, [loading(*group) for group in scripts])
    # A job's SQL may be written in the files that it imports or reads.
    for (_, group), findings in zip(groups, found, strict=True):
        if tasks := launchers.get(group[0]):
            findings.sql = [structs.replace(sql, tasks=sql.tasks or tasks) for sql in findings.sql]

    visited = {place for findings in found for place in findings.visited}
    missed: defaultdict[str, set[Place]] = defaultdict(set)
    tools = dict(entries)
    for (tool, _), findings in zip(groups, found, strict=True):
        for place in set(findings.sites) - visited:
            missed[place.file].add(place)
            tools.setdefault(place.file, tool)
    jobs = [exploring(tools[file], file, sorted(missed[file])) for file in sorted(missed)]
    return found + _results(files, inputs, jobs)


def _results(files: Files, inputs: Inputs, jobs: list[Job]) -> list[Findings]:
    """What a survey will read is known only afterwards, so a remembered one is checked."""

    def is_current(findings: Findings) -> bool:
        return all(files.digest(file) == digest for file, digest in findings.read.items())

    found = Memo(inputs.cache, inputs.kept).results(jobs, Findings)
    stale = [at for at, findings in enumerate(found) if not is_current(findings)]
    afresh = Memo({}, inputs.kept).results([jobs[at] for at in stale], Findings)
    for at, findings in zip(stale, afresh, strict=True):
        found[at] = findings
        is_current(findings)  # A worker read the files. The build has to know that it needs them.
    return found
