"""What a BI reader makes of its files, in a form that can be kept from build to build."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..facts import Cause, Facts, Row
from ..inputs import BI_PROPERTY, Inputs, Script, Table
from ..work.memo import Job, Memo, fingerprint
from .sql import Text, quoted, tidy

CHARACTERS_PER_MILLISECOND = 500


class Field(NamedTuple):
    """One way in which a column is calculated."""

    name: str
    sql: str
    # What `sql` reads, as it would follow FROM; "" for a constant.
    source: str
    file: str
    line: int


@dataclass
class Output:
    scripts: list[Script] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    rows: dict[str, list[Row]] = field(default_factory=dict)

    def add(self, relation: str, *row: str | int) -> None:
        self.rows.setdefault(relation, []).append(row)

    def gap(self, file: str, line: int, cause: Cause, reason: str, relation: str = "") -> None:
        facts = Facts()
        facts.gap(file, line, cause, reason, relation)
        self.add("warning", *facts.rows["warning"][0])

    def declare(self, id: str, what: str, file: str, line: int, kind: str = "view") -> None:
        """Record a relation that is `what` in its tool, such as a Looker explore."""
        self.add("declared", id, kind, file, line)
        self.add("property", id, BI_PROPERTY, what)
        self.add("alias", id, f"{id.partition('.')[0]}.{id.rpartition('.')[2]}")

    def key(self, id: str, name: str, claim: str, file: str, line: int) -> None:
        basis = f"key:{id}.{name}"
        self.add("declared_key", basis, id, 1, claim, file, line)
        self.add("declared_key_part", basis, 1, f"{id}.{name}")

    def query(
        self, id: str, text: Text, file: str, dialect: str, appends: bool, is_aligned: bool = False
    ) -> None:
        script = Script(
            file,
            str(text),
            dialect,
            id,
            is_model=True,
            appends=appends,
            lines=text.lines,
            # The order of the objects in a file says nothing of which needs which.
            session=f"{id}#{len(self.scripts)}",
            is_bi=True,
            is_aligned=is_aligned,
        )
        self.scripts.append(script)

    def fields(self, id: str, fields: Iterable[Field], dialect: str) -> None:
        """Fill the relation `id` by one query for each set of fields that read the same."""
        groups: defaultdict[tuple[str, str, int], list[Field]] = defaultdict(list)
        seen: Counter[tuple[str, str, str]] = Counter()
        for found in dict.fromkeys(fields):
            seen[key := (found.file, found.source, found.name)] += 1
            groups[found.file, found.source, seen[key]].append(found)
        for (file, source, _), group in groups.items():
            text = Text().add("SELECT", group[0].line)
            for found in group:
                comma = "," * (found is not group[-1])
                text.add(tidy(found.sql), found.line, runs_on=True)
                text.add(f"AS {quoted(found.name, dialect)}{comma}", found.line)
            if source:
                text.add(f"FROM {source}", group[0].line)
            self.query(id, text, file, dialect, appends=True, is_aligned=True)


def job(name: str, texts: Mapping[str, str], make: Callable[[], Output], *options: object) -> Job:
    size = sum(map(len, texts.values()))
    return Job(fingerprint(name, texts, options), size / CHARACTERS_PER_MILLISECOND, make)


def hand_over(jobs: list[Job], texts: Mapping[str, str], inputs: Inputs) -> None:
    for output in Memo(inputs.cache, inputs.kept).results(jobs, Output):
        inputs.scripts += output.scripts
        inputs.tables += output.tables
        # A gap may hide a use of any table that its file names. One of no relation may hide more.
        gaps = [(str(row[0]), row[-1]) for row in output.rows.get("warning", ())]
        files = {file for file, _ in gaps} - {file for file, relation in gaps if not relation}
        inputs.partly_read |= {file: texts[file] for file in sorted(files) if file in texts}
        for relation, rows in output.rows.items():
            inputs.facts.rows[relation] += dict.fromkeys(rows)
