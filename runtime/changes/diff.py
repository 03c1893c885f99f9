"""`diff`."""

from __future__ import annotations

import filecmp
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import KonstructError
from ..extraction import with_room
from .comparing import settings
from .comparing.comparison import Comparison
from .comparing.consequences import Consequences
from .comparing.dags import dag_changes
from .comparing.glossary import broken_bindings, term_changes
from .results import Change, Diff, SettingChange
from .versions.checkouts import Checkout, Versions, checkout
from .versions.git import Blob, Repository
from .versions.sides import Side, built, in_place, listed_files, uses_compiled_sql
from .words.wording import Wording

if TYPE_CHECKING:
    from ..project import Project


def diff(project: Project, base: str | None, head: str | None, english: bool) -> Diff:
    repository = Repository(project.root)
    head_commit = repository.commit(head) if head is not None else None
    base_commit = repository.merge_base(head or "HEAD") if base is None else repository.commit(base)
    versions = Versions(repository, listed_files(project))
    with ExitStack() as stack:

        def laid_out(files: Mapping[str, Blob]) -> Checkout:
            folder = stack.enter_context(checkout(project.root))
            folder.hold(versions, files)
            return folder

        older = laid_out(versions.files(base_commit))
        if head_commit or uses_compiled_sql(project):
            files = versions.files(head_commit or repository.commit("HEAD"))
            newer = laid_out(files if head_commit else versions.working_files(files))
            newer.borrow_build(project.root)
            now = built(newer, project, stack)
        else:
            if _is_nearer_to_base(project, older):
                older.borrow_build(project.root)
            now = in_place(project)
        older.borrow_build(now.root)
        was = built(older, project, stack)
        if was.failure and now.failure:
            raise KonstructError(now.failure)
        if not (was.kinds or now.kinds or was.failure or now.failure):
            raise KonstructError(f"There is nothing to read in {project.root}, on either side.")
        return with_room(lambda: report(Comparison(was, now), base_commit, head_commit, english))


def _is_nearer_to_base(project: Project, base: Checkout) -> bool:
    """Say whether the last build is from before the edits, and not from before a pull."""
    stale = project._staleness() or []
    same, *_ = filecmp.cmpfiles(project.root, base.root, stale, shallow=False)
    return 2 * len(same) < len(stale)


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
