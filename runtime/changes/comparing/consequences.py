"""What a comparison's changes reach and break. queries/consequences.dl does the reasoning."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...answers.listing import as_gaps
from ..results import Affected, ChangedTerm, Place, SettingChange
from . import settings
from .comparison import Comparison, Outcome
from .glossary import OF_FORMULAS

# Up to this many nodes are each named. More are shortened with `+`.
MAX_NAMED = 20


def subject(reason: str) -> str:
    """Return the name that a gap such as "x is not a column of t" is about."""
    return reason.partition(" is ")[0]


class Consequences:
    def __init__(
        self, comparison: Comparison, configured: list[SettingChange], rows: set[str]
    ) -> None:
        """`rows` are the relations whose rows a setting changes."""
        self.comparison = comparison
        self.head = head = comparison.head
        self._configured = configured
        self._given: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
        for outcome in comparison.outcomes:
            self._give(outcome)
        doubted = {found.relation for found in comparison.doubts.found.values() if found.relation}
        doubted |= head.made if comparison.doubts.is_total else set()
        self._given["changed"] |= {(id,) for id in (rows | doubted) & head.kinds.keys()}
        for change in configured:
            if settings.needs_building(change):
                self._given["edited"].add((self._owner(change),))
            if change.kind == "term" and change.setting in OF_FORMULAS:
                self._given["redefined"].add((change.id,))
            if change.setting == "materialized" and "ephemeral" in (change.was, change.now):
                self._given["renamed"].add((change.id,))
        self._give_columns()
        answer = head.store.ask("consequences", **{k: sorted(v) for k, v in self._given.items()})
        self._selection: dict[str, str] = dict(answer["selection"])
        self.gaps = as_gaps(answer["doubt"])
        self.affected = [
            Affected(id=id, name=id if kind == "task" else head.store.short(id), kind=kind, via=via)
            for id, kind, via in answer["affected"]
        ]
        self.terms = [
            ChangedTerm(id=id, name=name, status=status, via=via)
            for id, name, status, via in sorted(
                answer["changed_term"], key=lambda t: t[2] != "approved"
            )
        ]
        self._readers: defaultdict[tuple[str, str], dict[tuple[str, int], str]] = defaultdict(dict)
        for relation, name, reader, file, line in answer["broken"]:
            self._readers[relation, name][file, line] = self._called(reader)
        self._search(answer["unseen"])
        # For each relation of the head, the names that it newly reads and nothing makes.
        self.missing = self._newly(answer["unmade"])

    def _newly(self, unmade: list[tuple[str, str, str, int]]) -> dict[str, list[Place]]:
        base, matched = self.comparison.base, self.comparison.matched
        before = {
            (matched.get(id := gap.relation or "", id), subject(gap.reason)) for gap in base.gaps
        }
        # What still refers to one of these is listed with its removal.
        lost = {name for id in base.made - self.head.made for name in base.aliases[id]}
        found = defaultdict(list)
        for reader, reason, file, line in sorted(unmade):
            if (reader, subject(reason)) not in before and subject(reason) not in lost:
                found[reader].append(Place(file=file, line=line, reason=reason))
        return found

    def _owner(self, change: SettingChange) -> str:
        return self.head.store.names.split(change.id)[0] if change.kind == "column" else change.id

    def _called(self, reader: str) -> str:
        if reader in self.head.kinds:
            return self.head.store.short(reader)
        return "a test" if reader.startswith("test.") else "a relationship"

    def _give(self, outcome: Outcome) -> None:
        old, new, found, given = outcome.old, outcome.new, outcome.difference, self._given
        if old and old != new and (orphan := self.comparison.orphans.get(old)):
            given["gone_relation"].add((orphan,))
        if not new:
            return
        given["edited"].add((new,))
        if old:
            given["changed"] |= {(f"{new}.{name}",) for name in (*found.changed, *found.displaced)}
            given["changed"] |= {(new,)} if found.rows and not outcome.is_harmless else set()
            given["widened"] |= {(new,)} if found.added else set()
            given["gone_column"] |= {(new, name) for name in (*found.removed, *found.renamed)}
            given["renamed"] |= {(f"{new}.{name}",) for name in found.renamed.values()}
            given["renamed"] |= {(new,)} if old != new else set()

    def _give_columns(self) -> None:
        base, head = self.comparison.base, self.head
        lost = {name for _, name in self._given["gone_column"]}
        for old, new in self.comparison.matched.items():
            was, now = base.columns[old], head.columns[new]
            if [name for name in was if name in now] != [name for name in now if name in was]:
                self._given["reordered"].add((new,))
        for id in head.kinds.keys() - head.made if lost else ():
            new_names = lost.intersection(head.columns[id]).difference(base.columns[id])
            known = id in base.kinds
            self._given["presumed"] |= {
                (f"{id}.{n}",) for n in new_names if known and not head.columns[id][n]
            }

    def _search(self, unseen: list[tuple[str, str, str]]) -> None:
        """Look for the lost names in files and settings that are not followed."""
        lost = defaultdict(list)
        for relation, name in sorted(self._given["gone_column"]):
            lost[relation].append(name)
            file, line = self.head.places.get(relation, ("", 1))
            for setting in settings.mentions(self.head, relation, name) if name != "*" else ():
                query = "SELECT file, line FROM data_test WHERE node IN ? AND kind IN ?"
                tests = self.head.store.rows(
                    query, [relation], [setting.rpartition(".")[2].removeprefix("test ")]
                )
                if tests or not setting.startswith("test "):
                    self._readers[relation, name].setdefault(
                        tests[0] if tests else (file, line), f"its {setting}"
                    )
        for relation, reader, file in unseen:
            text = re.sub(r"--.*", "", self.head.text(file) or "")
            is_test = reader.startswith("test.")
            for name in lost.get(relation, [""]):
                word = name or relation.rpartition(".")[2]
                if not (
                    found := re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE)
                ):
                    continue
                line = text.count("\n", 0, found.start()) + 1
                who = (
                    "a test"
                    if is_test
                    else f"{self._called(reader) if reader else 'a script'}, going by its text"
                )
                self._readers[relation, name].setdefault((file, line), who)

    def readers(self, relation: str, name: str = "") -> list[Place]:
        """Return what still reads a lost column, or a lost relation."""
        found = self._readers.get((relation, name), {})
        return [
            Place(file=file, line=line, reason=who) for (file, line), who in sorted(found.items())
        ]

    def referrers(self, old: str) -> list[Place]:
        """Return what still names a relation of the base that is gone, or has another name."""
        base = self.comparison.base
        found = self.readers(self.comparison.orphans.get(old, ""))
        if not (names := base.aliases[old][:1]) or self.head.store.names.relations(
            names[0]
        ) not in ([], [self.comparison.orphans.get(old)]):
            return found
        # A `ref` in YAML or in a test that leads nowhere leaves no fact behind.
        query = """
            SELECT file, 'a test' FROM data_test WHERE kind = 'singular' AND node IN ?
            UNION SELECT file, 'an exposure or a test' FROM depends_on
                JOIN relation r ON r.id = relation WHERE upstream IN ? AND kind = 'exposure'
            UNION SELECT file, 'an exposure or a test' FROM refers_to
                WHERE parent IN (SELECT id FROM "column" WHERE relation IN ?)"""
        call = re.compile(rf"""^[^#\n]*\bref\([^)]*['"]{re.escape(names[0])}['"]""", re.I | re.M)
        for file, who in sorted(base.store.rows(query, [old], [old], [old])):
            text = self.head.text(file) or ""
            lines = (text.count("\n", 0, match.end()) + 1 for match in call.finditer(text))
            found += [Place(file=file, line=line, reason=who) for line in lines]
        return found

    def select(self) -> str:
        return " ".join(sorted(set(self._selectors())))

    def _selectors(self) -> Iterator[str]:
        head, selection = self.head, self._selection
        paths: dict[str, str] = dict(
            head.store.rows("SELECT node, value FROM property WHERE name = 'fqn'")
        )
        # dbt also takes a bare name for a package, or for a folder at the top of one.
        taken = {part for path in paths.values() for part in path.split(".")[:-1][:2]}

        def name(id: str) -> str:
            if head.kinds[id] == "source":
                return f"source:{head.aliases[id][0]}"
            *folders, last = paths[id].split(".")
            if re.fullmatch(r"v\d+", last) and f"{folders[-1]}.{last}".lower() in head.aliases[id]:
                return f"{folders[-1]}.{last}"
            return paths[id] if last in taken else last

        for id, how in selection.items():
            if len(selection) <= MAX_NAMED or how != "implied":
                yield name(id) + "+" * (len(selection) > MAX_NAMED and how != "alone")
        for change in self._configured:
            owner = self._owner(change)
            if change.kind == "test" and change.now:
                yield f"{change.name},resource_type:test"
            elif settings.is_test(change) and change.now and owner not in selection:
                yield f"{name(owner)},resource_type:test"
