"""From a comparison to a `Diff`: its changes, what they break and reach, and the verdict."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from .comparing import settings
from .comparing.comparison import Comparison
from .comparing.consequences import Consequences, subject
from .comparing.dags import dag_changes
from .comparing.glossary import broken_bindings, term_changes
from .results import Change, Diff, Place, SettingChange
from .versions.sides import Side
from .words.wording import Wording


def report(comparison: Comparison, base: str, head: str | None, english: bool) -> Diff:
    configured = []
    if not comparison.doubts.is_total:
        configured = [
            *settings.setting_changes(comparison),
            *dag_changes(comparison),
            *term_changes(comparison),
        ]
    by_setting = list(_rows_by_setting(comparison.head, configured))
    consequences = Consequences(comparison, configured, {change.relation for change in by_setting})
    changes = [*_changes(comparison, consequences, english), *by_setting]
    for relation, places in consequences.missing.items():
        changes = _with_missing(changes, comparison.head, relation, places)
    unknown = sorted(comparison.doubts.found.values(), key=lambda found: found.name)
    verdicts = {
        "breaking": any(change.breaking for change in changes),
        "unknown": bool(unknown),
        "changed": bool(changes or configured),
        "unchanged": True,
    }
    lineage = Counter(comparison.head.lineage.values())
    listed = {change.column or change.relation for change in changes}
    affected = consequences.affected
    return Diff(
        base=base,
        head=head,
        verdict=next(verdict for verdict, holds in verdicts.items() if holds),
        changes=changes,
        settings=configured,
        unknown=unknown,
        downstream=[
            a for a in affected if a.kind not in ("exposure", "task") and a.id not in listed
        ],
        exposures=[node for node in affected if node.kind == "exposure"],
        tasks=[node for node in affected if node.kind == "task"],
        terms=consequences.terms,
        select=consequences.select(),
        coverage={degree: lineage[degree] for degree in ("complete", "partial", "none")},
        gaps=consequences.gaps,
    )


def _changes(comparison: Comparison, consequences: Consequences, english: bool) -> Iterator[Change]:
    wording, bindings = Wording(comparison, english), broken_bindings(comparison)
    for outcome in comparison.outcomes:
        is_gone = outcome.old is not None and outcome.old != outcome.new
        referrers = consequences.referrers(outcome.old or "") if is_gone else []
        for (relation, _), places in bindings.items() if is_gone else ():
            referrers += places if relation == outcome.old else []
        for change in wording.changes(outcome):
            readers = []
            if change.change in ("removed", "renamed") and change.column and outcome.new:
                own = change.column[len(outcome.new) + 1 :]
                lost = own if change.change == "removed" else change.was or ""
                readers = consequences.readers(outcome.new, lost)
                readers += bindings[outcome.old or "", lost]
            elif change.change in ("removed", "renamed"):
                readers = referrers
            yield replace(change, breaking=bool(readers), readers=readers)


def _with_missing(
    changes: list[Change], head: Side, relation: str, places: list[Place]
) -> list[Change]:
    """Blame each read of what does not exist on the change that names it, or else on the first."""
    own = [
        at
        for at, change in enumerate(changes)
        if change.relation == relation and change.change not in ("removed", "renamed")
    ]
    changes = list(changes)
    if not own:
        own, name = [len(changes)], head.store.short(relation)
        changes.append(Change(relation=relation, column=None, name=name, change="rows"))
    for place in places:
        word = re.compile(rf"(?<!\w){re.escape(subject(place.reason))}(?!\w)", re.IGNORECASE)
        at = next((at for at in own if word.search(changes[at].now or "")), own[0])
        changes[at] = replace(changes[at], breaking=True, missing=[*changes[at].missing, place])
    return changes


def _rows_by_setting(head: Side, configured: list[SettingChange]) -> Iterator[Change]:
    query = "SELECT node FROM property WHERE name = 'materialized' AND value = 'incremental'"
    incremental = set(head.store.values(query)) if configured else set()
    for change in configured:
        if settings.decides_rows(change, change.id in incremental):
            was, now = (
                value and f"{change.setting}: {value}" for value in (change.was, change.now)
            )
            file, line = head.places[change.id]
            yield Change(
                relation=change.id,
                column=None,
                name=change.name,
                change="rows",
                was=was,
                now=now,
                file=file,
                line=line,
            )
