"""`rename`: edits from the extractors, checked by building them and comparing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from .. import extraction
from ..building.build import last_cache
from ..building.freshness import settings_for
from ..errors import KonstructError
from ..extraction import renaming, with_room
from . import patches
from .comparing.comparison import Comparison
from .report import report
from .results import Place, Rename
from .versions.building import Builder
from .versions.sides import Side

if TYPE_CHECKING:
    from ..project import Project

_INSTALLED = re.compile(r"(^|/)(dbt_packages|dbt_modules)/|^\.\./|manifest\.json$")


def rename(project: Project, column: str, new_name: str, write: bool) -> Rename:
    id = project._store().resolve(column, "column")
    relation, old = project._names.split(id)
    with Builder(project) as builder:
        side = builder.working_side()
        _refuse_bad_names(side, relation, old, new_name)
        request = _request(side, relation, old, new_name)
        settings = replace(settings_for(project.root, project._options), compiled=False)
        workspace = extraction.workspace(project.root, settings)
        cache = last_cache(side.root)
        plan = with_room(lambda: renaming.plan_edits(workspace, settings, request, cache))
        obstacles = [Place(file=file, line=line, reason=why) for file, line, why in plan.obstacles]
        obstacles += _unfollowed(side, request)
        files = {}
        for file, edits in sorted(plan.edits.items()):
            before = side.content(file) or b""
            if after := patches.edited(before, edits):
                files[file] = before, after
            else:
                obstacles.append(
                    Place(file=file, line=1, reason="the file is not UTF-8: save it as that")
                )
        if not obstacles:
            folder = builder.working_copy(side.root)
            for file, (_, after) in files.items():
                folder.write(project.root / file, after)
            renamed = builder.built(folder)
            obstacles += with_room(lambda: list(_surprises(side, renamed, request)))
        notes = list(_notes(side, request))
    if write and not obstacles:
        patches.write_all(project.root, files)
    return Rename(
        column=id,
        new_name=new_name,
        patch=patches.patch(files),
        files=list(files),
        obstacles=sorted(set(obstacles), key=lambda place: (place.file, place.line, place.reason)),
        notes=notes,
        written=write and not obstacles,
    )


def _refuse_bad_names(side: Side, relation: str, old: str, new: str) -> None:
    short = side.store.short(relation)
    reserved = """SELECT keyword_name FROM duckdb_keywords()
        WHERE keyword_category IN ('reserved', 'type_function')"""
    if not re.fullmatch(r"[^\W\d]\w*", new) or new.lower() in side.store.values(reserved):
        raise KonstructError(
            f"'{new}' would need quotes. Use letters, digits and _, and no reserved word."
        )
    if new.lower() in side.columns[relation]:
        raise KonstructError(f"{short} already has a column '{new.lower()}'.")
    if relation not in side.made or old == "*":
        raise KonstructError(
            f"{short}.{old} is not made in this repository, so it cannot be renamed here."
        )


def _request(side: Side, relation: str, old: str, new: str) -> renaming.Request:
    store = side.store
    query = """
        SELECT file, dialect FROM statement WHERE id IN (
            SELECT statement FROM writes WHERE relation IN ?
            UNION SELECT statement FROM reads WHERE relation IN ?)"""
    dialects = dict(store.rows(query, [relation], [relation]))
    query = """SELECT file FROM depends_on WHERE upstream IN ?
        UNION SELECT file FROM refers_to WHERE parent IN ?"""
    files = {*dialects, *store.values(query, [relation], [f"{relation}.{old}"])}
    tests = store.values(
        "SELECT file FROM data_test WHERE kind = 'singular' AND node IN ?", [relation]
    )
    is_whole = side.made | side.defined
    return renaming.Request(
        relation=relation,
        old=old,
        new=new,
        kind=side.kinds[relation],
        file=side.file(relation),
        names=frozenset(side.aliases[relation]),
        files=frozenset(files),
        tests=frozenset(tests),
        glossaries=frozenset(store.values("SELECT file FROM term")),
        dialect=next(iter(dialects.values()), ""),
        columns={
            id: [*known, *["*"] * (id not in is_whole and not all(known.values() or [""]))]
            for id in side.kinds
            for known in [side.columns[id]]
        },
    )


def _unfollowed(side: Side, request: renaming.Request) -> Iterator[Place]:
    """Yield the readers that no edit can reach, and that no rebuild would show to be broken."""
    query = """
        SELECT file FROM may_touch WHERE relation IN ? AND file NOT IN (SELECT file FROM statement)
        UNION SELECT file FROM depends_on JOIN coverage USING (relation)
            WHERE upstream IN ? AND lineage = 'none'"""
    for file in side.store.values(query, [request.relation], [request.relation]):
        text = side.text(file) or ""
        found = request.word.search(text)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        if found or file in request.files:
            yield Place(
                file=file, line=line, reason="it reads the relation, and has no column lineage"
            )
    for file in filter(_INSTALLED.search, request.files):
        if request.word.search(side.text(file) or ""):
            yield Place(
                file=file, line=1, reason="it belongs to a package or to another repository"
            )
    if request.kind == "snapshot":
        reason = "a snapshot's table keeps its history under the old name"
        yield Place(file=request.file, line=side.places[request.relation][1], reason=reason)


def _surprises(before: Side, after: Side, request: renaming.Request) -> Iterator[Place]:
    """Yield each way in which the edited project is not the same one under the new name."""
    relation, new = request.relation, request.new.lower()
    found = report(
        Comparison(before, after, expected={(relation, request.old): new}), "", None, False
    )
    expected = [
        c
        for c in found.changes
        if (c.change, c.column, c.was) == ("renamed", f"{relation}.{new}", request.old)
    ]
    for change in found.changes:
        if change not in expected and not (
            change.change == "rows"
            and (change.now or "").partition(":")[0]
            in {s.setting for s in found.settings if s.id == relation}
        ):
            verb = change.change.replace("rows", "changed")
            reason = f"after the edits, {change.name} would be {verb}"
            yield Place(file=change.file or request.file, line=change.line or 1, reason=reason)
        for reader in change.readers:
            yield replace(
                reader, reason=f"after the edits, {reader.reason} would still read the old name"
            )
    # A file's old gaps do not bear on edits to the rest of it, and new ones are listed below.
    for unknown in (u for u in found.unknown if u.relation or after.failure):
        yield Place(
            file=unknown.file, line=1, reason=f"the edits cannot be checked: {unknown.reason}"
        )
    for setting in (
        s
        for s in found.settings
        if s.kind not in ("dag", "task") and s.setting != "required filter"
    ):
        if not f"{setting.id}.".startswith(f"{relation}.") and not setting.setting.startswith(
            ("test ", "constraints", "sql")
        ):
            yield Place(
                file=request.file,
                line=1,
                reason=f"the edits would change the {setting.setting} of {setting.name}",
            )
    known = {(gap.file, request.word.sub(new, gap.reason)) for gap in before.gaps}
    for gap in after.gaps:
        if (gap.file, request.word.sub(new, gap.reason)) not in known:
            yield Place(file=gap.file, line=gap.line, reason=f"after the edits, {gap.reason}")
    if not expected and not found.changes:
        yield Place(
            file=request.file, line=1, reason="no place was found that gives the column its name"
        )


def _notes(side: Side, request: renaming.Request) -> Iterator[str]:
    store, relation = side.store, request.relation
    short = store.short(relation)
    query = "SELECT value FROM property WHERE name = 'materialized' AND node IN ?"
    if request.kind == "seed" or "incremental" in store.values(query, [relation]):
        yield f"The table of {short} has the old name until it is built with --full-refresh."
    elif relation in side.defined:
        yield f"Where {short} exists already, rename its column with ALTER TABLE."
    for reader, kind in sorted(side.kinds.items()):
        if kind == "exposure" and relation in side.upstream[reader]:
            yield f"{store.short(reader)} uses {short} from outside, and is not edited."
