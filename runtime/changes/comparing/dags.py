"""Changes to DAGs, jobs and their tasks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ...extraction import written
from ..results import NOT_SHOWN, SettingChange
from ..versions.sides import Side
from .comparison import Comparison
from .settings import collected, differing

_SAID = {
    "dag": """
        SELECT id, '', tool FROM dag
        UNION ALL SELECT dag, kind, name FROM started_by""",
    # Tasks that are made from dbt's graph come and go with its models, so they are left out.
    "task": """
        SELECT id, '', kind FROM declared_task
        UNION ALL SELECT id, '', 'dbt' FROM dbt_group WHERE id <> dag || '.'
        UNION ALL SELECT task, 'follows', upstream FROM put_after
        UNION ALL SELECT task, 'triggers', dag FROM triggers
        UNION ALL SELECT task, 'waits for', rtrim(dag || '.' || awaited, '.') FROM senses
        UNION ALL SELECT task, 'updates', asset FROM outlet""",
}
_BUILT = {
    "dag": """
        SELECT dag, relation FROM runs r JOIN task t ON t.id = r.task
        WHERE dag IN (SELECT dag FROM dbt_group)""",
    "task": "SELECT task, relation FROM runs WHERE task IN (SELECT id FROM declared_task)",
}
_PLACES = {
    "dag": "SELECT id, file, line FROM dag",
    "task": "SELECT id, file, line FROM declared_task",
}
# The arguments whose meaning is compared, as SQL or as one of the facts above, or that have none.
_UNDERSTOOD = re.compile(
    r"(task|dag)_id|dag|name|operator|(\w+_)?(sql|query)|configuration|params"
    r"|deps|dependencies|ins|outlets|selection|trigger_dag_id|external_\w+_ids?|doc(_md)?"
)


def dag_changes(comparison: Comparison) -> Iterator[SettingChange]:
    base, head = comparison.base, comparison.head
    for kind in ("dag", "task"):
        places = [
            {id: (file, line) for id, file, line in side.store.rows(_PLACES[kind])}
            for side in (base, head)
        ]
        broken = comparison.doubts.broken
        doubted = {id for own in places for id, (file, _) in own.items() if file in broken}
        was, now = (collected(_said(comparison, side, kind)) for side in (base, head))
        found = [
            (id, name, before, after)
            for id, name, before, after in differing(was, now)
            if id not in doubted or None not in (before, after)
        ]
        told = {(id, name.replace("asset", "schedule")) for id, name, *_ in found}
        found += [change for change in _arguments(comparison, *places) if change[:2] not in told]
        for id, name, before, after in sorted(found, key=lambda change: change[:2]):
            yield SettingChange(id=id, name=id, kind=kind, setting=name, was=before, now=after)


def _said(comparison: Comparison, side: Side, kind: str) -> list[tuple[str, str, str]]:
    """Of what a node builds or materialises, only what both sides have can be a change to it."""
    base, head, matched = comparison.base, comparison.head, comparison.matched
    in_head = matched if side is base else {id: id for id in matched.values()}
    built = {(node, in_head[id]) for node, id in side.store.rows(_BUILT[kind]) if id in in_head}
    found = side.store.rows(_SAID[kind])
    found += [(node, "builds", head.store.short(id)) for node, id in built]
    if kind == "dag" and (assets := side.store.rows("SELECT job, task FROM job_asset")):
        tasks = set((head if side is base else base).store.values("SELECT id FROM task"))
        found += [(job, "materialises", task) for job, task in assets if task in tasks]
    return found


def _arguments(
    comparison: Comparison, old: dict[str, tuple[str, int]], new: dict[str, tuple[str, int]]
) -> Iterator[tuple[str, str, str | None, str | None]]:
    """Yield the constant arguments that differ, such as `retries` or `bash_command`."""
    base, head = comparison.base, comparison.head
    sharing = Counter(file for file, _ in new.values())
    at: defaultdict[tuple[tuple[str, int], tuple[str, int]], list[str]] = defaultdict(list)
    for id in old.keys() & new.keys():
        at[old[id], new[id]].append(id)
    for (before, after), ids in at.items():
        if before[0] == after[0] and not comparison.doubts.differs(after[0]):
            continue
        is_alone = sharing[after[0]] == 1
        was, now = _given(base, *before, is_alone), _given(head, *after, is_alone)
        if was is None or now is None:
            continue
        for name in was.keys() | now.keys():
            pair = was.get(name), now.get(name)
            is_constant = all(value.is_constant for value in pair if value)
            if pair[0] != pair[1] and is_constant and not _UNDERSTOOD.fullmatch(name):
                has_text = any(value.has_text for value in pair if value)
                shown = [value and (NOT_SHOWN if has_text else value.code) for value in pair]
                yield from ((id, name, shown[0], shown[1]) for id in ids)


def _given(side: Side, file: str, line: int, is_alone: bool) -> dict[str, written.Argument] | None:
    text = side.text(file) or ""
    found = None
    if file.endswith(".py"):
        found = written.call_arguments(text, line)
    elif is_alone and file.endswith((".yml", ".yaml")):
        found = written.yaml_arguments(text)
    return found and {name.replace("schedule_interval", "schedule"): found[name] for name in found}
