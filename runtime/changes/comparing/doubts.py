"""What cannot be compared, because one side of it could not be analysed."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping

from ...extraction import setup, written
from ...results import Gap
from ..results import Unknown
from ..versions.sides import Side

_PACKAGE_LISTS = ("packages.yml", "dependencies.yml", "package-lock.yml")


class Doubts:
    def __init__(self, base: Side, head: Side, matched: Mapping[str, str]) -> None:
        self.base, self.head = base, head
        self.found: dict[str, Unknown] = {}
        # Relations, by either side's id, of which no change can be believed.
        self.opaque: set[str] = set()
        # Relations of the head whose list of columns may have a new hole in it.
        self.holed: set[str] = set()
        # Files that one side could not read in full, and that differ.
        self.broken: set[str] = set()
        self._differing: dict[str, bool] = {}
        self._gaps: list[defaultdict[str, list[Gap]]] = [defaultdict(list), defaultdict(list)]
        for side, gaps, label in zip((base, head), self._gaps, ("base", "head"), strict=True):
            for gap in side.gaps:
                gaps[gap.relation or ""].append(gap)
            self._files(side, label, gaps[""])
        for old, new in matched.items():
            self._relation(old, new)
        for side, lone in (
            (base, base.made - matched.keys()),
            (head, head.made - set(matched.values())),
        ):
            for id in lone:
                if side.file(id) in self.broken and side.file(id) in self.found:
                    self.opaque.add(id)
                    self.add(id, self.found[side.file(id)].reason, side)
                elif side is head and head.lineage.get(id) == "none":
                    self.add(id, f"it is new, and {self._why(id, 1)}")
        self._scripts()
        self._packages()

    def add(self, relation: str, reason: str, side: Side | None = None) -> None:
        side = side or self.head
        name, file = side.store.short(relation), side.file(relation)
        self.found.pop(file, None)
        self.found.setdefault(
            relation, Unknown(relation=relation, name=name, file=file, reason=reason)
        )

    def _add_file(self, file: str, reason: str) -> None:
        self.found.setdefault(file, Unknown(relation=None, name=file, file=file, reason=reason))

    def differs(self, file: str) -> bool:
        """Say whether a file differs in more than its layout and comments."""
        if file not in self._differing:
            was, now = self.base.text(file), self.head.text(file)
            self._differing[file] = was != now and (
                was is None
                or now is None
                or written.without_layout(file, was) != written.without_layout(file, now)
            )
        return self._differing[file]

    @property
    def is_total(self) -> bool:
        """Whether nothing on one side can be trusted."""
        names = {posixpath.basename(file) for file in self.broken}
        return bool(
            self.base.failure or self.head.failure or names & {"dbt_project.yml", "profiles.yml"}
        )

    def _files(self, side: Side, label: str, gaps: list[Gap]) -> None:
        if side.failure:
            self._add_file(".", f"the {label} cannot be built: {side.failure}")
        other = self.head if side is self.base else self.base
        known = {(gap.file, gap.reason) for gap in other.gaps}
        of_terms = set(side.store.rows("SELECT file, line, reason FROM term_gap"))
        for gap in (gap for gap in gaps if (gap.file, gap.line, gap.reason) not in of_terms):
            is_own = (gap.file, gap.reason) not in known
            texts = side.text(gap.file), other.text(gap.file)
            if texts[0] != texts[1] if is_own else self.differs(gap.file):
                self._add_file(gap.file, f"in the {label}, line {gap.line}: {gap.reason}")
                if is_own and None not in texts:
                    self.broken.add(gap.file)
        for file, reason in side.mistakes.items():
            self._add_file(file, f"in the {label}: {reason}")
            self.broken.add(file)
        for file in {file for file, _ in other.places.values()}.intersection(side.absent):
            self._add_file(file, f"this clone lacks the file as it is in the {label}")
            self.broken.add(file)

    def _why(self, relation: str, at: int) -> str:
        gaps = self._gaps[at].get(relation)
        reason = f": {gaps[0].reason} (line {gaps[0].line})" if gaps else ""
        return f"the {('base', 'head')[at]} could not be analysed{reason}"

    def _relation(self, old: str, new: str) -> None:
        base, head = self.base, self.head
        before, after = base.texts.get(old), head.texts.get(new)
        is_blind = base.lineage.get(old) == "none", head.lineage.get(new) == "none"
        was, now = self._gaps[0].get(old, []), self._gaps[1].get(new, [])
        if any(is_blind):
            self.opaque |= {old, new}
            files = {gap.file for gap in (*was, *now)}
            if not all(is_blind) or (before != after if before else any(map(self.differs, files))):
                self.add(new, self._why(new, 1) if is_blind[1] else self._why(old, 0))
        elif before and after and before[1] != after[1]:
            fresh = [gap for gap in now if gap.reason not in {known.reason for known in was}]
            self.holed |= {new} if fresh else set()
            unrendered = [gap for gap in (*fresh, *now, *was) if not gap.reason.startswith("* ")]
            why = unrendered[0].reason if unrendered else "a branch for another target or var"
            self.add(new, f"Jinja that could not be rendered has changed: {why}")
        elif was or now:
            # A statement that was not read leaves the rest of the relation to be compared.
            for at, (side, gaps) in enumerate(((base, was), (head, now))):
                unread = (
                    side.store.values(
                        "SELECT DISTINCT file FROM may_touch WHERE file IN ?",
                        [g.file for g in gaps],
                    )
                    if (gaps and before != after) or not before
                    else []
                )
                if any(before or self.differs(file) for file in unread):
                    self.opaque |= {old, new} if len(was) != len(now) else set()
                    self.add(new, self._why((old, new)[at], at))

    def _scripts(self) -> None:
        """A script's variables, branches and functions shape its statements from outside."""
        query = """SELECT DISTINCT file FROM statement
            WHERE suffix(file, 'sql')
            AND file NOT IN (SELECT file FROM declared WHERE kind IN ('model', 'snapshot'))"""
        writes = self.head.grouped(
            "SELECT DISTINCT file, relation FROM writes w JOIN statement s ON s.id = w.statement"
        )
        for file in self.head.store.values(query):
            was, now = self.base.text(file), self.head.text(file)
            if was and now and was != now and setup.script_setup(was) != setup.script_setup(now):
                for relation in writes[file]:
                    self.add(
                        relation,
                        "the variables, conditions or functions of its script have changed",
                    )

    def _packages(self) -> None:
        for project in self.head.store.values("SELECT file FROM dbt_project"):
            for name in _PACKAGE_LISTS:
                file = posixpath.join(posixpath.dirname(project), name)
                was, now = (_listed(side.text(file)) for side in (self.base, self.head))
                if was - now and now:
                    self._add_file(
                        file, "packages have changed, and both sides use those installed now"
                    )


def _listed(text: str | None) -> set[str]:
    lines = (
        line.partition(" #")[0].strip(" -").replace('"', "").replace("'", "")
        for line in (text or "").splitlines()
    )
    return {line for line in lines if line.startswith(("version", "revision", ">", "<"))}
