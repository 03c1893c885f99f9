"""`diff`: lays out and builds the two versions."""

from __future__ import annotations

import filecmp
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ..errors import KonstructError
from ..extraction import with_room
from .comparing.comparison import Comparison
from .report import report
from .results import Diff
from .versions.checkouts import Checkout, Versions, checkout
from .versions.git import Blob, Repository
from .versions.sides import built, in_place, listed_files, uses_compiled_sql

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
