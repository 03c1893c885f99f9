"""`history`: from the working tree backwards, each commit that matters against its parents."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..answers.explanation import explain
from ..errors import KonstructError
from ..extraction import Progress, with_room
from .comparing.comparison import Comparison, Outcome
from .meaning.differences import Difference
from .results import Change, History, Revision
from .versions.building import Builder
from .versions.checkouts import Versions
from .versions.excerpts import Excerpts, Tree, stem
from .versions.git import Commit, Repository
from .versions.sides import Side
from .words.wording import Wording, new_conditions

if TYPE_CHECKING:
    from ..project import Project

_SHALLOW = "The clone is shallow, so the column may be older than this commit."
_APPROVALS = """
    SELECT name, coalesce(value, '') FROM term t
    LEFT JOIN term_detail d ON d.term = t.id AND detail = 'approved_on'
    WHERE status = 'approved'
    AND id IN (SELECT term FROM (FROM term_column UNION FROM term_input) WHERE "column" IN ?)
    ORDER BY ALL"""


@dataclass(frozen=True)
class _Trail:
    """The column as it is in `tree`, and in each older commit up to one that touches `watched`."""

    relation: str
    name: str
    tree: Tree
    # The columns of each relation that go into it.
    needed: Mapping[str, set[str]]
    models: set[str]
    watched: set[str]


def history(project: Project, column: str, limit: int | None, english: bool) -> History:
    if limit is not None and limit < 1:
        raise KonstructError("The limit must be at least 1.")
    repository = Repository(project.root)
    store = project._store()
    id = store.resolve(column, "column")
    with Builder(project, shows_progress=False) as builder:
        walk = _Walk(builder, repository, Side(project.root, store), id, english)
        revisions, truncated = with_room(lambda: walk.run(limit, project._progress))
    project._progress("Done", 0, 0)
    approvals = store.rows(_APPROVALS, [id])
    revisions = [_with_terms(revision, approvals) for revision in revisions]
    return History(
        column=id, revisions=revisions[::-1], shallow=repository.is_shallow, truncated=truncated
    )


def _with_terms(revision: Revision, approvals: list[tuple[str, str]]) -> Revision:
    if all(change.change == "added" for change in revision.changes):
        return revision
    names = [name for name, day in approvals if not revision.date or day <= revision.date]
    return replace(revision, approved_terms=names)


class _Walk:
    def __init__(
        self, builder: Builder, repository: Repository, whole: Side, column: str, english: bool
    ) -> None:
        self.repository = repository
        self.english = english
        self.versions = Versions(repository, builder.files)
        relation, name = whole.store.names.split(column)
        needed = _needed(whole, relation, name)
        self.excerpts = Excerpts(builder, self.versions, whole, set(needed))
        self.head = repository.find("HEAD")
        tree = self.versions.working_files(self.versions.files(self.head) if self.head else ())
        self.start = _Trail(
            relation, name, tree, needed, {stem(whole.file(id)) for id in needed}, set()
        )
        self._last: tuple[_Trail, Side] | None = None

    def run(self, limit: int | None, progress: Progress) -> tuple[list[Revision], bool]:
        commits = self.repository.log(self.head) if self.head else []
        uncommitted = Commit("", [self.head] if self.head else [], "", "", "Uncommitted edits")
        trails = {"": self.start}
        revisions: list[Revision] = []
        for done, commit in enumerate((uncommitted, *commits)):
            if (trail := trails.pop(commit.id, None)) is None:
                continue
            if len(revisions) == limit:
                return revisions, True
            touched = {parent: self._touched(commit, parent) for parent in commit.parents}
            same = (
                p for p, files in touched.items() if commit.id and not self._matters(trail, files)
            )
            if parent := next(same, None):
                trails.setdefault(parent, trail)
                continue
            progress("Searching commits", done, len(commits))
            steps = [
                self._step(commit, trail, parent, touched[parent]) for parent in commit.parents
            ]
            steps = steps or [(self._birth(commit, trail), None)]
            # A merge that takes the column from one parent says nothing of the others.
            kept = [at for at, (revision, _) in enumerate(steps) if revision is None][:1]
            for at in kept or range(len(steps)):
                if earlier := steps[at][1]:
                    trails.setdefault(commit.parents[at], earlier)
            if not kept and steps[0][0]:
                revisions.append(steps[0][0])
        return revisions, False

    def _touched(self, commit: Commit, parent: str) -> Mapping[str, str]:
        return self.repository.changed(parent, commit.id) if commit.parents[1:] else commit.files

    def _matters(self, trail: _Trail, files: Mapping[str, str]) -> bool:
        watched = {path: files[path] for path in trail.watched.intersection(files)}
        if not self.excerpts.says_the_same(trail.tree, watched):
            return True
        # A script that no longer writes a table, or is gone, once did.
        names = {relation.rpartition(".")[2] for relation in trail.needed}
        return not self.excerpts.is_all_dbt and self.excerpts.mention(files, names)

    def _side(self, trail: _Trail) -> Side:
        if not (self._last and self._last[0] is trail):
            self._last = trail, self.excerpts.side(trail.tree, trail.models, None)
        return self._last[1]

    def _step(
        self, commit: Commit, trail: _Trail, parent: str, touched: Mapping[str, str]
    ) -> tuple[Revision | None, _Trail | None]:
        """Return what `commit` did to the column, and the column in `parent` if it is there."""
        now, tree = self._side(trail), self.versions.files(parent)
        lost = {stem(path) for path in (touched if commit.id else tree) if path not in trail.tree}
        was = self.excerpts.side(tree, trail.models | lost, now)
        comparison = Comparison(was, now, trail.needed)
        former = {new: old for old, new in comparison.matched.items()}
        unknown = [
            found
            for found in comparison.doubts.found.values()
            if found.relation in trail.needed or (comparison.doubts.is_total and not found.relation)
        ]
        relation = former.get(trail.relation, trail.relation)
        outcomes = [found for found in comparison.outcomes if found.new == trail.relation]
        own = outcomes[0].difference if outcomes else Difference()
        name = next((old for old, new in own.renamed.items() if new == trail.name), trail.name)
        is_unsure = comparison.doubts.is_total or trail.relation in comparison.doubts.opaque
        if not is_unsure and (
            relation not in was.kinds
            or trail.name in own.added
            or trail.relation in now.made - former.keys()
        ):
            return self._birth(commit, trail), None
        new = [found.new for found in comparison.outcomes if found.new and not found.old]
        comparison.outcomes = [
            kept for found in comparison.outcomes if (kept := _calculating(found))
        ]
        wording = Wording(comparison, self.english)
        changes = [
            change
            for found in comparison.outcomes
            for change in wording.changes(found)
            if change.change != "renamed"
        ]
        changes += new_conditions(now, new, self.english) if changes else []
        revision = None
        if changes or unknown:
            texts: tuple[str | None, str | None] = None, None
            if any(change.column for change in changes):
                texts = _composed(was, relation, name), _composed(now, trail.relation, trail.name)
            via = "rows" if texts[0] == texts[1] else "value"
            if via == "rows":
                texts = _joined([c.was for c in changes]), _joined([c.now for c in changes])
            revision = replace(_revision(commit, via, *texts, changes), unknown=unknown)
        is_same = all(was.digests.get(id) == now.digests.get(id) for id in trail.needed)
        needed = trail.needed if is_same else _needed(was, relation, name)
        needed = {**trail.needed, **needed} if is_unsure else needed
        models = {stem(was.file(id)) for id in needed} | (trail.models if is_unsure else set())
        watched = self.excerpts.watched(tree, was, needed) | (
            {*trail.watched, *touched} if is_unsure else set()
        )
        earlier = _Trail(relation, name, tree, needed, models, watched)
        self._last = earlier, was
        return revision, earlier

    def _birth(self, commit: Commit, trail: _Trail) -> Revision:
        side = self._side(trail)
        formula = _composed(side, trail.relation, trail.name)
        file, line = side.places.get(trail.relation, (None, None))
        id = f"{trail.relation}.{trail.name}"
        is_cut = self.repository.is_shallow and not commit.parents
        added = Change(
            relation=trail.relation,
            column=id,
            name=side.store.short(id),
            change="added",
            now=formula,
            file=file,
            line=line,
            note=_SHALLOW if is_cut else None,
        )
        return _revision(commit, "value", None, formula, [added])


def _revision(
    commit: Commit, via: str, was: str | None, now: str | None, changes: list[Change]
) -> Revision:
    return Revision(
        commit=commit.id or None,
        date=commit.date or None,
        author=commit.author or None,
        subject=commit.subject,
        via=via,
        was=was,
        now=now,
        changes=changes,
        unknown=[],
    )


def _calculating(outcome: Outcome) -> Outcome | None:
    """Keep what changes a calculation: not a name, a seed's data, or a join that does nothing."""
    found = outcome.difference
    kept = Difference(
        rows=found.rows and not outcome.is_harmless,
        changed=found.changed,
        displaced=found.displaced,
    )
    return replace(outcome, difference=kept) if kept != Difference() and not outcome.sizes else None


def _held(side: Side, relation: str, name: str) -> str | None:
    """Return the column; or the star that passes it on, when no model at hand names it."""
    return next((f"{relation}.{n}" for n in (name, "*") if n in side.columns[relation]), None)


def _needed(side: Side, relation: str, name: str) -> dict[str, set[str]]:
    column = _held(side, relation, name)
    nodes = side.store.ask("bearings", asked=[(column,)])["needed"] if column else []
    found = {relation: {name}}
    for (node,) in nodes:
        owner, own = (node, "") if node in side.kinds else side.store.names.split(node)
        found.setdefault(owner, set()).update(filter(None, [own, name * (own == "*")]))
    return found


def _composed(side: Side, relation: str, name: str) -> str | None:
    if not (column := _held(side, relation, name)):
        return None
    found = explain(side.store, column, english=False)
    composed = found.composed.replace(".*", f".{name}") if column.endswith(".*") else found.composed
    return "\n".join([composed, *(f"where {part.name} = {part.formula}" for part in found.parts)])


def _joined(texts: list[str | None]) -> str | None:
    return "\n".join(filter(None, texts)) or None
