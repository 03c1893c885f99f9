"""Terms from every file, with the names in them bound to columns."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..facts import Cause, Facts

STATUSES = ("draft", "approved", "deprecated")
UNBOUND = Cause(
    "Business terms that could not be bound", "Correct the name in the term, or remove it."
)
# Between them, these read the ways in which people quote names.
_DIALECTS = ("", "bigquery", "snowflake", "tsql")


class Written(NamedTuple):
    text: str
    file: str
    line: int


@dataclass
class Term:
    name: str
    kind: str
    file: str
    line: int
    status: str = ""
    details: dict[str, str] = field(default_factory=dict)
    synonyms: list[str] = field(default_factory=list)
    sensitivity: list[str] = field(default_factory=list)
    filters: list[Written] = field(default_factory=list)
    columns: list[Written] = field(default_factory=list)
    inputs: list[Written] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    # The columns of a dbt entity, each with its role.
    keys: list[tuple[Written, str]] = field(default_factory=list)

    @property
    def id(self) -> str:
        return term_id(self.name)


def term_id(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").split())


def parsed(sql: str, dialects: tuple[str, ...] = _DIALECTS) -> exp.Expr | None:
    """Return the one expression that `sql` is."""
    for dialect in dialects:
        try:
            (query,) = sqlglot.parse(f"SELECT 1 WHERE {sql}", dialect=dialect)
        except (SqlglotError, ValueError, RecursionError):
            continue
        if query and {key for key, value in query.args.items() if value} == {
            "expressions",
            "where",
        }:
            tree: exp.Expr = query.args["where"].this
            return tree
    return None


class Glossary:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._terms: dict[str, Term] = {}

    def add(self, term: Term) -> None:
        """A second account of a term adds to the first, and replaces nothing of it."""
        first = self._terms.setdefault(term.id, term)
        if first is not term:
            first.kind = first.kind or term.kind
            first.status = first.status or term.status
            first.details = term.details | first.details
            for listed in ("synonyms", "sensitivity", "columns", "inputs", "uses", "keys"):
                getattr(first, listed).extend(getattr(term, listed))

    def warn(self, file: str, line: int, reason: str, term: str = "") -> None:
        self.facts.gap(file, line, UNBOUND, reason)
        self.facts.add("term_gap", term, file, line, reason)
        # The file builds no relation, so the gap hides no lineage.
        self.facts.add("may_touch", file, "")

    def record(self) -> None:
        add = self.facts.add
        for id, term in self._terms.items():
            add("term", id, term.name, term.kind or "term", term.status, term.file, term.line)
            details = [
                *term.details.items(),
                *(("synonym", name) for name in term.synonyms if term_id(name) != id),
                *(("sensitivity", label) for label in term.sensitivity),
            ]
            for detail, value in details:
                if value:
                    add("term_detail", id, detail, value)
            for column in filter(None, (self._column(term, each) for each in term.columns)):
                add("term_column", id, column)
                for label in term.sensitivity:
                    add("tag", column, label)
            for column in filter(None, (self._column(term, each) for each in term.inputs)):
                add("term_input", id, column)
            for written, role in term.keys:
                if key := self._column(term, written):
                    add("term_key", id, key, role, written.file, written.line)
            for other in term.uses:
                add("term_uses", id, other)
            for written in term.filters:
                self._filter(term, written)

    def _filter(self, term: Term, written: Written) -> None:
        self.facts.add("term_filter", term.id, *written)
        for node in (parsed(written.text) or exp.Null()).find_all(exp.Column):
            name = ".".join(part.name.lower() for part in node.parts)
            if not node.table:
                if name not in self._by_name:
                    reason = f"the filter of '{term.name}' reads {name}, which no relation has"
                    self.warn(written.file, written.line, reason, term.id)
            elif column := self._column(term, written._replace(text=name)):
                self.facts.add("term_filter_column", term.id, written.text, name, column)

    def _column(self, term: Term, written: Written) -> str | None:
        name = written.text.strip().lower()
        found = self._matches(name) or self._matches(name := re.sub(r'["`\[\]]', "", name))
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"could be {' or '.join(sorted(found)[:3])}"
        else:
            owner, _, own = name.rpartition(".")
            others = [c for relation in self._relations(owner) for c in self._columns[relation]]
            near = get_close_matches(own, others, n=1)
            problem = "is not a known column" + (f" (is it {owner}.{near[0]}?)" if near else "")
        reason = f"the term '{term.name}' names {written.text}, which {problem}"
        self.warn(written.file, written.line, reason, term.id)
        return None

    def _matches(self, name: str) -> list[str]:
        splits = [(name[:at], name[at + 1 :]) for at, char in enumerate(name) if char == "."]
        for find in (self._relations, lambda owner: self._by_suffix.get(owner, [])):
            found = [f"{r}.{c}" for o, c in splits for r in find(o) if c in self._columns[r]]
            if found:
                return found
        return [f"{relation}.{name}" for relation in self._by_name.get(name, ())]

    def _relations(self, name: str) -> list[str]:
        """As on the command line, an id wins over a dbt name, and that over a suffix."""
        if name in self._columns:
            return [name]
        return sorted(self._by_alias.get(name, ())) or self._by_suffix.get(name, [])

    @cached_property
    def _columns(self) -> dict[str, set[str]]:
        columns = defaultdict(set)
        for _, relation, name, *_ in self.facts.rows["has_column"]:
            columns[str(relation)].add(str(name))
        return dict(columns)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for relation, names in self._columns.items():
            for name in names:
                found[name].append(relation)
        return found

    @cached_property
    def _by_suffix(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for relation in self._columns:
            parts = relation.split(".")
            for start in range(len(parts)):
                found[".".join(parts[start:])].append(relation)
        return found

    @cached_property
    def _by_alias(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for relation, name in self.facts.rows["alias"]:
            if relation in self._columns:
                found[str(name).lower()].add(str(relation))
        return found
