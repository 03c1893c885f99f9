"""Hands the SQL that Python sends to the binder, each piece in its dialect."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from pathspec import GitIgnoreSpec

from ..files.workspace import Workspace
from ..inputs import Inputs, Script
from ..settings import Settings
from ..sql import plain
from ..sql.script import guess_dialect
from . import sql_text
from .clients.connections import dialect_of
from .survey import Sql

_STREAM = re.compile(r"\b(?:from|join)\s+stream\b", re.IGNORECASE)


def add_scripts(found: list[Sql], workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    names = plain.query_names(
        [
            f
            for f in workspace.files
            if f.lower().endswith(plain.SUFFIXES) and f not in inputs.claimed
        ]
    )
    temps: defaultdict[str, set[str]] = defaultdict(set)
    for sql in found:
        temps[sql.session] |= sql_text.temps(sql.text)
    scripts: dict[tuple[object, ...], Script] = {}
    for sql, dialect in zip(found, dialects_of(found, settings, inputs), strict=True):
        if sql_text.sole_call(sql.text):
            continue  # It would be a query with nothing in it. The routine is what does the work.
        if sql.tasks and not sql.doubts and sql_text.probed(sql.text):
            continue  # It builds nothing, and its tasks are known to read the table.
        session = _as_name(sql.session) if temps[sql.session] else ""
        # The same SQL in the same place is one statement, however many tasks run it.
        text = sql.connection.preamble(dialect) + sql.text
        key = sql.file, sql.lines[0], text, dialect, session
        target = names.get(sql.file) or _as_name(sql.session) + "_query" * bool(sql.tasks)
        new = Script(
            sql.file,
            text,
            dialect,
            target,
            lines=sql.lines,
            is_open=sql.is_open,
            session=session,
            temps=tuple(sorted(temps[sql.session])),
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
        stated = settings.connections.get(sql.connection.id) or (by_path[-1] if by_path else "")
        is_databricks = settings.dialect == "databricks" or _STREAM.search(sql.text)
        if not stated and sql.dialect == "spark" and is_databricks:
            return "databricks"
        return stated or sql.dialect or settings.dialect or dialect_of(sql.connection.id)

    dialects = list(map(own, found))
    votes = Counter(
        project.target.dialect for project in inputs.dbt_projects if project.target.dialect
    )
    votes = votes or Counter(dialect for dialect in dialects if dialect not in ("", "spark"))
    unsure = (sql.text for sql, dialect in zip(found, dialects, strict=True) if not dialect)
    default = votes.most_common(1)[0][0] if votes else guess_dialect(unsure)
    return [dialect or default for dialect in dialects]
