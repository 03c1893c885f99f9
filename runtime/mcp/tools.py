"""The tools. A docstring is what an agent reads of its tool."""

from typing import Annotated, Any

from pydantic import Field

from ..project import Project
from ..results import Result
from ..search.finder import Embeddings
from . import programs
from .bounds import bounded

Reply = dict[str, Any]
_NAMES = "Any unambiguous suffix or dbt name works, as in orders.revenue."
Column = Annotated[str, Field(min_length=1, max_length=1000, description=f"A column. {_NAMES}")]
Name = Annotated[
    str, Field(min_length=1, max_length=1000, description=f"A column or relation. {_NAMES}")
]
Words = Annotated[str, Field(min_length=1, max_length=1000)]
English = Annotated[bool, Field(description="Also word formulas in plain English.")]
Limit = Annotated[int, Field(ge=1, le=500, description="The most items of any one list.")]
Offset = Annotated[int, Field(ge=0, description="Where the main list starts: a `next_offset`.")]
LIMIT = 50

NAMES = (
    *("search", "query", "explain", "trace", "impact", "path", "describe", "define", "ontology"),
    *("diff", "history", "check", "datalog"),
)


def _cut(result: Result, limit: int, offset: int = 0, *paged: str) -> Reply:
    return bounded(result.to_dict(), limit, offset, paged)


class Tools:
    def __init__(self, project: Project, embeddings: Embeddings) -> None:
        self._project = project
        self._embeddings = embeddings

    def search(self, words: Words, limit: Limit = 10, offset: Offset = 0) -> Reply:
        """Find columns, relations and business terms by the words of their names, descriptions,
        synonyms and formulas, best first. Start here when you have no exact name."""
        found = self._project.search(words, limit=offset + limit, embeddings=self._embeddings)
        result = found.to_dict()
        result["matches"] += [None] * (found.total - len(found.matches))
        return bounded(result, limit, offset, ["matches"])

    def query(self, question: Words, limit: Limit = 20) -> Reply:
        """Answer a question in plain words, such as "where does lifetime value come from?", with
        the best matches and the lineage of the first. Check that `subject` is what was meant."""
        return _cut(self._project.query(question, embeddings=self._embeddings), limit)

    def explain(
        self, column: Column, english: English = False, limit: Limit = LIMIT, offset: Offset = 0
    ) -> Reply:
        """Say how a column is calculated: its formula in terms of source columns, and each step
        with the joins, filters and grouping that decide its rows."""
        return _cut(self._project.explain(column, english=english), limit, offset, "steps")

    def trace(self, name: Name, limit: Limit = LIMIT, offset: Offset = 0) -> Reply:
        """List what a column or relation comes from. `via` is "value" where a value flows, and
        "rows" where a node only decides which rows there are."""
        return _cut(self._project.trace(name), limit, offset, "nodes")

    def impact(self, name: Name, limit: Limit = LIMIT, offset: Offset = 0) -> Reply:
        """List the columns, relations, dashboards, tasks and tests that a change to a column or
        relation can change. Use it before you edit, rename or drop one."""
        return _cut(self._project.impact(name), limit, offset, "nodes")

    def path(self, source: Name, target: Name, limit: Limit = LIMIT) -> Reply:
        """Give a shortest way between two columns or relations, with the file and line of each hop.
        With no hops, none is known."""
        return _cut(self._project.path(source, target), limit)

    def describe(self, name: Name, limit: Limit = LIMIT, offset: Offset = 0) -> Reply:
        """Describe a relation, column or task: its file, columns, types, formulas, conditions,
        unique keys, tests, and what it reads and is read by."""
        return _cut(self._project.describe(name), limit, offset, "columns")

    def define(self, term: Words | None = None, limit: Limit = LIMIT, offset: Offset = 0) -> Reply:
        """Give a business term by its name, a synonym or a bound column: its definition, owner,
        status, grain, required filters, columns and formulas. With no `term`, list them all."""
        if term is not None:
            return _cut(self._project.define(term), limit, offset, "columns")
        terms = [each.to_dict() for each in self._project.terms()]
        return bounded({"terms": terms}, limit, offset, ["terms"])

    def ontology(self, entity: Words | None = None, limit: Limit = 25, offset: Offset = 0) -> Reply:
        """List the entities, their relationships with cardinality and the columns to join on, and
        the measures with their formulas; or those of one `entity`. Each is inferred, declared or
        verified."""
        found = self._project._ontology(entity, slice(offset, offset + limit))
        return _cut(found, limit, offset, "entities", "relationships", "measures")

    def diff(
        self,
        base: Words | None = None,
        head: Words | None = None,
        english: English = False,
        limit: Limit = LIMIT,
        offset: Offset = 0,
    ) -> Reply:
        """Say which columns and rows differ between two git revisions, what that breaks, and what
        to rebuild. By default `head` is the working tree, and `base` is where it left main."""
        return _cut(self._project.diff(base, head, english=english), limit, offset, "changes")

    def history(self, column: Column, english: English = False, limit: Limit = 10) -> Reply:
        """List the last `limit` commits that changed how a column is calculated, oldest first."""
        found = self._project.history(column, limit=limit, english=english)
        result = _cut(found, limit)
        return result | {"truncated": found.truncated or result["truncated"]}

    def check(
        self, only: list[Words] | None = None, limit: Limit = 20, offset: Offset = 0
    ) -> Reply:
        """Run the repository's checks, or those named in `only`, such as fan-out, sensitive-flow,
        required-filter or one-formula-per-measure. Each finding has its file, line and proof."""
        return _cut(self._project.check(only=only or ()), limit, offset, "findings")

    def datalog(
        self,
        program: str | None = None,
        why: Annotated[bool, Field(description="Prove the first ten rows.")] = False,
        limit: Limit = 100,
        offset: Offset = 0,
    ) -> Reply:
        """Run a Soufflé Datalog program on the lineage, such as
        `pii(c) :- tag(s, "pii"), flows(s, c).` Declarations are optional, the last rule's head is
        the output, and constants resolve like names. It cannot read or write files. With no
        `program`, give the meaning of each relation."""
        if program is None:
            return bounded({"schema": programs.schema()}, limit, offset, ["schema"])
        result = programs.answer(self._project, program, 10 * why)
        return bounded(result, limit, offset, [f"outputs.{name}" for name in result["outputs"]])
