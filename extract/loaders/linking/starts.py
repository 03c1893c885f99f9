"""Which sync a task of a DAG starts."""

import posixpath
from collections import defaultdict
from typing import NamedTuple

from ...facts import Cause, Facts
from ...inputs import Relations, SyncStart
from ..syncs import Sync, slug

UNKNOWN_SYNC = Cause(
    "Syncs that a task starts and does not name",
    "Add the loader's configuration to the repository. If the task takes the sync's id from a "
    "variable, give the sync's name for it under [variables] in konstruct.toml.",
)


class _Known(NamedTuple):
    task: str
    file: str
    ids: frozenset[str]

    @property
    def name(self) -> str:
        return self.task.partition(".")[2]


def record_starts(
    starts: list[SyncStart], syncs: list[Sync], relations: Relations, facts: Facts
) -> None:
    ids = {sync.task: frozenset(sync.ids) for sync in syncs}
    known = defaultdict(list)
    for task, tool, kind, file, _ in facts.rows["declared_task"] if starts else ():
        if kind == "sync":
            known[tool].append(_Known(str(task), str(file), ids.get(str(task), frozenset())))
    with_other_gaps = {row[0] for row in facts.rows["warning"]}
    unknown = defaultdict(list)
    for start in starts:
        own = known[start.tool]
        found = [s for s in own if start.name in {s.file, *s.ids} or slug(start.name) == s.name]
        if not found and (found := _guessed(start, own, starts)):
            reason = f"{start.task} is taken to start {found[0].task}"
            facts.gap(start.file, start.line, UNKNOWN_SYNC, reason)
        elif not found:
            unknown[start.file, start.tool].append(start)
        for sync in found:
            facts.add("starts_sync", start.task, sync.task)
    for (file, tool), (first, *others) in unknown.items():
        who = f"{first.task} and {len(others)} more start" if others else f"{first.task} starts"
        facts.gap(file, first.line, UNKNOWN_SYNC, f"{who} a sync of {tool} that is not known")
    for file in {start.file for start in starts} - with_other_gaps:
        for id in ["", *(id for id in relations.ids if id not in relations.built)]:
            facts.add("may_touch", file, id)


def _guessed(start: SyncStart, known: list[_Known], starts: list[SyncStart]) -> list[_Known]:
    """Return the one sync that the task is named after, or the one that is near its file."""
    possible = [sync for sync in known if not sync.ids or "{" in start.name]
    words = f"_{slug(start.task)}_{slug(start.name)}_"
    found = [sync for sync in possible if f"_{sync.name}_" in words]
    folder = start.file
    while folder and not found:
        folder = posixpath.dirname(folder)
        near = [sync for sync in known if sync.file.startswith(folder and f"{folder}/")]
        asked = {s.name for s in starts if s.tool == start.tool and s.file.startswith(folder)}
        if near and (len(asked) > 1 or near[0] not in possible):
            return []
        found = near
    return found if len(found) == 1 else []
