"""`diff`: lays out and builds the two versions."""

from __future__ import annotations

import filecmp
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..errors import KonstructError
from ..extraction import with_room
from .comparing.comparison import Comparison
from .report import report
from .results import Diff
from .versions.building import Builder
from .versions.checkouts import Checkout, Versions
from .versions.git import Blob, Repository

if TYPE_CHECKING:
    from ..project import Project


def diff(project: Project, base: str | None, head: str | None, english: bool) -> Diff:
    repository = Repository(project.root)
    head_commit = repository.commit(head) if head is not None else None
    base_commit = repository.merge_base(head or "HEAD") if base is None else repository.commit(base)
    with Builder(project) as builder:
        versions = Versions(repository, builder.files)

        def laid_out(files: Mapping[str, Blob]) -> Checkout:
            folder = builder.checkout()
            folder.hold(versions, files)
            return folder

        older = laid_out(versions.files(base_commit))
        if head_commit or builder.uses_compiled_sql:
            files = versions.files(head_commit or repository.commit("HEAD"))
            newer = laid_out(files if head_commit else versions.working_files(files))
            newer.borrow_build(project.root)
            now = builder.built(newer)
        else:
            if _is_nearer_to_base(project, older):
                older.borrow_build(project.root)
            now = builder.in_place()
        older.borrow_build(now.root)
        was = builder.built(older)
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
