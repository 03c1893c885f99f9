"""Runs the surveys, through the cache, and hands what they found to the binder."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import replace

from msgspec import structs
from pathspec import GitIgnoreSpec

from .. import plain
from ..inputs import Inputs, Script
from ..memo import Job, Memo, fingerprint
from ..python.files import Files
from ..python.text import Place
from ..settings import Settings
from ..sql.script import guess_dialect
from ..workspace import Workspace
from . import routines, sql_text
from .databases import dialect_of
from .dbt_labels import record_labels
from .entries import AIRFLOW, COMPONENT_FILES, DAGSTER, SCRIPT
from .survey import Findings, Sql
from .surveys import Surveyor

MILLISECONDS_PER_FILE = 15
_STREAM = re.compile(r"\b(?:from|join)\s+stream\b", re.IGNORECASE)


def read_entries(
    entries: dict[str, str], workspace: Workspace, settings: Settings, inputs: Inputs
) -> None:
    found = survey(entries, workspace, inputs)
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
    _add_scripts(sent, workspace, settings, inputs)


def survey(entries: dict[str, str], workspace: Workspace, inputs: Inputs) -> list[Findings]:
    """Evaluate each entry, and then the calls with SQL that none of them reached."""
    files, projects = Files(workspace, inputs.facts), inputs.dbt_projects
    dag_files = {file for file, tool in entries.items() if tool == AIRFLOW}
    # Which file an import or a path finds depends on what files there are.
    context = fingerprint(workspace.files, entries, [(p.root.file, p.root.name) for p in projects])

    def loading(tool: str, group: list[str]) -> Job:
        nodes = [node for project in projects if tool == DAGSTER for node in project.nodes]
        return Job(
            fingerprint(
                "python", context, group, [(n.fingerprint(), n.relation.id) for n in nodes]
            ),
            len(group) * MILLISECONDS_PER_FILE,
            lambda: Surveyor(files, projects, tool, group[0]).entries(group, dag_files),
        )

    def exploring(tool: str, file: str, places: list[Place]) -> Job:
        return Job(
            fingerprint("unreached", context, tool, places),
            MILLISECONDS_PER_FILE,
            lambda: Surveyor(files, projects, tool, file).missed(file, places),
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


def _add_scripts(
    found: list[Sql], workspace: Workspace, settings: Settings, inputs: Inputs
) -> None:
    names = plain.query_names(
        [
            f
            for f in workspace.files
            if f.lower().endswith(plain.SUFFIXES) and f not in inputs.claimed
        ]
    )
    with_temps = {sql.session for sql in found if sql_text.TEMPORARY.search(sql.text)}
    scripts: dict[tuple[object, ...], Script] = {}
    for sql, dialect in zip(found, dialects_of(found, settings, inputs), strict=True):
        if sql_text.sole_call(sql.text):
            continue  # It would be a query with nothing in it. The routine is what does the work.
        if sql.tasks and not sql.doubts and sql_text.probed(sql.text):
            continue  # It builds nothing, and its tasks are known to read the table.
        session = _as_name(sql.session) if sql.session in with_temps else ""
        # The same SQL in the same place is one statement, however many tasks run it.
        key = sql.file, sql.lines[0], sql.text, dialect, session
        target = names.get(sql.file) or _as_name(sql.session) + "_query" * bool(sql.tasks)
        new = Script(
            sql.file,
            sql.text,
            dialect,
            target,
            lines=sql.lines,
            is_open=sql.is_open,
            session=session,
        )
        script = scripts.get(key, new)
        scripts[key] = replace(
            script,
            tasks=tuple(dict.fromkeys([*script.tasks, *sql.tasks])),
            doubts=tuple(dict.fromkeys([*script.doubts, *sql.doubts])),
        )
    inputs.scripts += scripts.values()
    inputs.claimed.update(sql.file for sql in found)


def _as_name(session: str) -> str:
    return re.sub(r"[^\w.]+", "_", session).strip("_")


def dialects_of(found: list[Sql], settings: Settings, inputs: Inputs) -> list[str]:
    patterns = [(GitIgnoreSpec.from_lines([p]), name) for p, name in settings.dialects.items()]

    def own(sql: Sql) -> str:
        by_path = [name for spec, name in patterns if spec.match_file(sql.file)]
        stated = settings.connections.get(sql.connection) or (by_path[-1] if by_path else "")
        is_databricks = settings.dialect == "databricks" or _STREAM.search(sql.text)
        if not stated and sql.dialect == "spark" and is_databricks:
            return "databricks"
        return stated or sql.dialect or settings.dialect or dialect_of(sql.connection)

    dialects = list(map(own, found))
    votes = Counter(
        project.target.dialect for project in inputs.dbt_projects if project.target.dialect
    )
    votes = votes or Counter(dialect for dialect in dialects if dialect not in ("", "spark"))
    unsure = (sql.text for sql, dialect in zip(found, dialects, strict=True) if not dialect)
    default = votes.most_common(1)[0][0] if votes else guess_dialect(unsure)
    return [dialect or default for dialect in dialects]
