"""The public API."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import msgspec

from . import extraction
from .building.freshness import OUTPUTS, STATE_FILE, STORE_FILE, Options, State, settings_for
from .datalog import choose_engine
from .errors import KonstructError
from .extraction import OUTPUT_FOLDER, Progress, stamp, with_room
from .results import Build

# Each question imports what it needs, so that a build with nothing to do is quick.
if TYPE_CHECKING:
    from pandas import DataFrame

    from .changes.results import Conflict, Diff, History, Rename
    from .checks.results import Verdict
    from .extraction import Inputs
    from .names import Names
    from .results import Description, English, Explanation, Gap, Model, Reach, Route, Source, Task
    from .search.finder import Embeddings
    from .search.results import Reply, Search
    from .store import Store
    from .terms.results import Ontology, Term
    from .verify.results import CheckedModel, Verification


_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


def mending(
    question: Callable[Concatenate[Project, _Arguments], _Answer],
) -> Callable[Concatenate[Project, _Arguments], _Answer]:
    """DuckDB checks a block when it first reads it, so damage may show only in mid-question."""

    @wraps(question)
    def ask(project: Project, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Answer:
        try:
            return question(project, *args, **kwargs)
        except Exception as error:
            from .store import is_damage, note_damage

            if not is_damage(error):
                raise
        note_damage(project.root / OUTPUT_FOLDER / STORE_FILE)
        project._build(project._options, full=True)
        return question(project, *args, **kwargs)

    return ask


class Project:
    """A repository's lineage. Each question builds first if the files have changed.

    An option that is left out is that of the last build, or else of konstruct.toml.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        dialect: str | None = None,
        engine: str | None = None,
        compiled: bool | None = None,
    ) -> None:
        self.root = Path(path).resolve()
        self._asked = Options(dialect, engine, compiled)
        self._opened: Store | None = None
        self._opened_as = "", "", ""
        # The stamp of the state's file, and what it held.
        self._read: tuple[str, State | None] = "", None
        self._progress: Progress = lambda *_: None
        # A project in memory has no files to read again.
        self._read_sql: Callable[[], Inputs] | None = None

    @classmethod
    def from_sql(
        cls,
        sql: str,
        dialect: str | None = None,
        schema: Mapping[str, Mapping[str, str]] | None = None,
        *,
        engine: str = "auto",
    ) -> Project:
        """Analyse SQL text, in memory. `schema` maps each table to its columns and their types."""
        import duckdb

        from .building.filling import fill
        from .store import Store

        project, chosen = cls(engine=engine), choose_engine(engine)
        given = sql, extraction.dialect_named(dialect) if dialect else "", schema or {}
        facts = extraction.extract_sql(*given)
        project._read_sql = partial(extraction.read_sql, *given)
        project._opened = Store(duckdb.connect())
        fill(project._opened.connection, facts, chosen)
        return project

    def build(self, *, full: bool = False, warehouse: bool = False) -> Build:
        """Bring konstruct-out/ up to date, with this project's options alone.

        With `warehouse`, remote warehouses are first asked what has changed.
        """
        if self._is_in_memory:
            from .answers.listing import summary

            return summary(self._store())
        if warehouse:
            self._inputs(self._asked, connect=True)
        last = self._last_state()
        if (
            full
            or last is None
            or last.options != self._asked
            or not all(last.vouches_for(self.root, name) for name in OUTPUTS)
            or not last.is_current(self.root)
            or last.engine != choose_engine(last.engine_setting)
        ):
            last = self._build(self._asked, full)
        return msgspec.msgpack.decode(last.found.summary, type=Build)

    def close(self) -> None:
        """Let go of facts.duckdb. The next question opens it again."""
        if self._opened and not self._is_in_memory:
            self._opened.close()

    @mending
    def edges(self) -> DataFrame:
        """Return one row for each kind of each one-hop edge."""
        from .answers.listing import edges_query

        return self._store().connection.execute(edges_query()).df()

    @mending
    def table(self, name: str) -> DataFrame:
        """Return a stored relation, such as `reads` or `grain`."""
        store = self._store()
        names = store.values("SELECT table_name FROM information_schema.tables")
        if name not in names:
            from difflib import get_close_matches

            nearest = get_close_matches(name, names, n=1, cutoff=0)[0]
            raise KonstructError(f"There is no stored relation '{name}'. Did you mean '{nearest}'?")
        return store.connection.execute(f'FROM "{name}" ORDER BY ALL').df()

    @mending
    def datalog(self, program: str, *, output: str | None = None) -> DataFrame:
        """Run a Datalog program. `output` chooses among several output relations."""
        from .datalog.adhoc import frame

        return frame(program, self._store, self._engine, output)

    @mending
    def check(
        self,
        *files: str | os.PathLike[str],
        only: str | Sequence[str] = (),
        strict: bool | None = None,
        fail_on: str | None = None,
        baseline: str | os.PathLike[str] | bool = True,
        update_baseline: bool = False,
    ) -> Verdict:
        """Run the checks in `files` and those named by `only`; with neither, all that are on."""
        from .checks.verdict import Checker, Request

        request = Request(
            files=[Path(file) for file in files],
            only=[only] if isinstance(only, str) else only,
            strict=strict,
            fail_on=fail_on,
            baseline=baseline if isinstance(baseline, bool) else Path(baseline),
            update_baseline=update_baseline,
        )
        checker = Checker(None if self._is_in_memory else self.root)
        return checker.verdict(request, self._store, self._engine)

    @mending
    def diff(
        self, base: str | None = None, head: str | None = None, *, english: bool = False
    ) -> Diff:
        """Compare the working tree, or `head`, with `base`, or with where it left main."""
        from .changes.diff import diff

        return diff(self._on_disk(), base, head, english)

    @mending
    def history(self, column: str, *, limit: int | None = None, english: bool = False) -> History:
        """Return the commits that changed how a column is calculated, or the last `limit`."""
        from .changes.history import history

        return history(self._on_disk(), column, limit, english)

    def rename(self, column: str, new_name: str, *, write: bool = False) -> Rename:
        """Return a patch that renames a column. `write` applies it, if nothing is in the way."""
        from .changes.rename import rename

        return rename(self._on_disk(), column, new_name, write)

    @mending
    def conflicts(self, name: str | None = None) -> list[Conflict]:
        """Return the columns that share a name, or this `name`, but not a calculation."""
        from .changes.conflicts import conflicts

        store = self._store()
        return with_room(lambda: conflicts(store, name))

    def _on_disk(self) -> Project:
        if self._is_in_memory:
            raise KonstructError("This needs a project in a folder, and not one made from text.")
        return self

    @mending
    def verify(
        self,
        *,
        synthetic: bool = False,
        warehouse: bool = False,
        select: str | Sequence[str] = (),
        seed: int = 0,
        rows: int | None = None,
        timeout: float = 20,
    ) -> Verification:
        """Test the lineage against data. A remote warehouse is read only with `warehouse`."""
        from .verify import record, run

        selectors = [select] if isinstance(select, str) else select
        request = run.Request(synthetic, warehouse, selectors, seed, rows, timeout)
        asked = self._inputs(self._options, connect=True) if warehouse else None
        store = self._store()
        inputs = asked or self._inputs(self._options, connect=False)
        found = with_room(lambda: run.verify(store, inputs, request, self._progress))
        if self._is_in_memory:
            store.verified = found.models + record.not_replaced(store, store.verified, found)
        else:
            with_room(lambda: record.write(self.root, store, found))
        return found

    @mending
    def models(self) -> list[Model]:
        from .answers.listing import models

        return models(self._store())

    @mending
    def sources(self) -> list[Source]:
        from .answers.listing import sources

        return sources(self._store())

    @mending
    def tasks(self) -> list[Task]:
        from .answers.listing import tasks

        return tasks(self._store())

    @mending
    def gaps(self) -> list[Gap]:
        from .answers.listing import gaps

        return gaps(self._store())

    @mending
    def trace(self, name: str) -> Reach:
        """Return what a column or relation comes from."""
        from .answers.reach import reach

        return reach(self._store(), "trace", name)

    @mending
    def impact(self, name: str) -> Reach:
        """Return what a change to a column or relation can change."""
        from .answers.reach import reach

        return reach(self._store(), "impact", name)

    @mending
    def path(self, one: str, other: str) -> Route:
        """Return how two columns or relations connect."""
        from .answers.reach import route

        return route(self._store(), one, other)

    @mending
    def explain(self, column: str, *, english: bool = False) -> Explanation:
        """Return how a column is calculated."""
        from .answers.explanation import explain
        from .verify.record import marked

        store = self._store()
        id = store.resolve(column, "column")
        results = self._verifications()
        return with_room(lambda: marked(store, results, explain(store, id, english)))

    def english(self, column: str) -> English:
        """Return how a column is calculated, in plain English."""
        wording = self.explain(column, english=True).english
        assert wording
        return wording

    @mending
    def describe(self, name: str) -> Description:
        from .answers.description import describe

        store = self._store()
        id = store.resolve(name)
        return with_room(lambda: describe(store, id))

    @mending
    def terms(self) -> list[Term]:
        """Return every business term."""
        from .terms.glossary import terms

        return list(terms(self._store()).values())

    @mending
    def define(self, term: str) -> Term:
        """Return the business term with this name, synonym or bound column."""
        from .terms.glossary import define

        return define(self._store(), term)

    def ontology(self, entity: str | None = None) -> Ontology:
        """Return the entities, relationships and measures, or those of one `entity`."""
        return self._ontology(entity, slice(None))

    @mending
    def _ontology(self, entity: str | None, formulas_for: slice) -> Ontology:
        from .terms.ontology import ontology

        return ontology(self._store(), entity, formulas_for)

    @mending
    def search(
        self, words: str, *, limit: int | None = 10, embeddings: Embeddings = None
    ) -> Search:
        """Return the columns, relations and terms that fit `words` best.

        `embeddings` is whether to rank by meaning too, or the folder or hub name of the model.
        """
        from .search.finder import search

        return search(self._store(), words, limit, embeddings)

    def query(
        self, question: str, *, limit: int | None = 5, embeddings: Embeddings = None
    ) -> Reply:
        """Return the matches for a question, and the lineage that it asks for."""
        from .search.questions import query

        return query(self, question, limit, embeddings)

    @property
    def _is_in_memory(self) -> bool:
        return self._opened is not None and self._opened.path is None

    @property
    def _answering(self) -> Store:
        """The build that gave the last answer."""
        assert self._opened
        return self._opened

    @property
    def _names(self) -> Names:
        return self._answering.names

    @property
    def _options(self) -> Options:
        last = self._last_state()
        given = {k: v for k, v in msgspec.structs.asdict(self._asked).items() if v is not None}
        return msgspec.structs.replace(last.options if last else Options(), **given)

    @property
    def _engine(self) -> str:
        return self._asked.engine or settings_for(self.root, self._options).engine

    def _verifications(self) -> list[CheckedModel]:
        """Return all that `verify` has recorded, of which `record.current` still holds."""
        from .verify.record import recorded

        return self._answering.verified if self._is_in_memory else recorded(self.root)

    def _inputs(self, options: Options, connect: bool) -> Inputs:
        from .building.build import read

        return self._read_sql() if self._read_sql else read(self.root, options, connect)

    def _last_state(self) -> State | None:
        if (now := stamp(self.root / OUTPUT_FOLDER / STATE_FILE)) != self._read[0]:
            self._read = now, State.read(self.root)
        return self._read[1]

    def _staleness(self) -> list[str] | None:
        """Return the files that have changed since the last build, or None if there is none."""
        last = self._last_state()
        return last.changes(self.root) if last else None

    def _store(self) -> Store:
        if self._opened and self._is_in_memory:
            return self._opened
        last, options = self._last_state(), self._options
        is_sound = last and last.options == options and last.vouches_for(self.root, STORE_FILE)
        if not (last and is_sound and last.is_current(self.root)):
            last = self._build(options, full=False)
        if store := self._open(last) or self._open(self._build(options, full=True)):
            return store
        path = self.root / OUTPUT_FOLDER / STORE_FILE
        raise KonstructError(f"Close the other connection that this program has to {path}.")

    def _open(self, state: State) -> Store | None:
        from .store import Store

        # Another process's build of the same files leaves the open store as good as its own.
        wanted = state.found.content, state.engine, state.code
        if self._opened is None or self._opened.closed or wanted != self._opened_as:
            self.close()
            self._opened_as = wanted
            self._opened = Store.open(self.root / OUTPUT_FOLDER / STORE_FILE, state.found.content)
        return self._opened

    def _build(self, options: Options, full: bool) -> State:
        from .building.build import build

        state = build(self.root, options, full, self._progress)
        self._last_state()
        return state
