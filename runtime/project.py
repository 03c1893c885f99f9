"""The public API."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import msgspec

from . import build, extraction
from .answers import listing, reach
from .checks.results import Verdict
from .datalog import choose_engine
from .errors import KonstructError
from .extraction import OUTPUT_FOLDER, Progress, with_room
from .freshness import Options, Provenance
from .names import Names
from .results import Build, Description, English, Explanation, Gap, Model, Reach, Route
from .store import Store

if TYPE_CHECKING:
    from pandas import DataFrame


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
        self._progress: Progress = lambda *_: None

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
        project = cls(engine=engine)
        facts = extraction.extract_sql(
            sql, extraction.dialect_named(dialect) if dialect else "", schema or {}
        )
        project._opened = Store(duckdb.connect())
        project._opened.fill(facts, engine, {"engine": choose_engine(engine)})
        return project

    def build(self, *, full: bool = False) -> Build:
        """Bring konstruct-out/ up to date, with this project's options alone."""
        if not self._is_in_memory:
            engine = choose_engine(build.settings_for(self.root, self._asked).engine)
            last = self._provenance()
            is_whole = all((self.root / OUTPUT_FOLDER / name).exists() for name in build.OUTPUTS)
            is_same = last and last.options == self._asked and self._built_with() == engine
            if full or not (is_whole and is_same) or self._staleness():
                self._build(self._asked, full)
        assert self._opened
        return listing.summary(self._opened)

    def close(self) -> None:
        """Let go of facts.duckdb. The next question opens it again."""
        if self._opened and not self._is_in_memory:
            self._opened.close()

    def edges(self) -> DataFrame:
        """Return one row for each kind of each one-hop edge."""
        return self._store().connection.execute(listing.EDGES).df()

    def table(self, name: str) -> DataFrame:
        """Return a stored relation, such as `reads` or `grain`."""
        store = self._store()
        names = store.values("SELECT table_name FROM information_schema.tables")
        if name not in names:
            from difflib import get_close_matches

            nearest = get_close_matches(name, names, n=1, cutoff=0)[0]
            raise KonstructError(f"There is no stored relation '{name}'. Did you mean '{nearest}'?")
        return store.connection.execute(f'FROM "{name}" ORDER BY ALL').df()

    def datalog(self, program: str, *, output: str | None = None) -> DataFrame:
        """Run a Datalog program. `output` chooses among several output relations."""
        from .datalog.adhoc import frame

        return frame(program, self._store, self._engine, output)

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

    def models(self) -> list[Model]:
        return listing.models(self._store())

    def gaps(self) -> list[Gap]:
        return listing.gaps(self._store())

    def trace(self, name: str) -> Reach:
        """Return what a column or relation comes from."""
        return reach.reach(self._store(), "trace", name)

    def impact(self, name: str) -> Reach:
        """Return what a change to a column or relation can change."""
        return reach.reach(self._store(), "impact", name)

    def path(self, one: str, other: str) -> Route:
        """Return how two columns or relations connect."""
        return reach.route(self._store(), one, other)

    def explain(self, column: str, *, english: bool = False) -> Explanation:
        """Return how a column is calculated."""
        from .answers.explanation import explain

        store = self._store()
        return with_room(lambda: explain(store, store.resolve(column, "column"), english))

    def english(self, column: str) -> English:
        """Return how a column is calculated, in plain English."""
        wording = self.explain(column, english=True).english
        assert wording
        return wording

    def describe(self, name: str) -> Description:
        from .answers.description import describe

        store = self._store()
        id = store.resolve(name)
        return with_room(lambda: describe(store, id))

    @property
    def _is_in_memory(self) -> bool:
        return self._opened is not None and self._opened.path is None

    @property
    def _names(self) -> Names:
        """The names of the build that gave the last answer."""
        assert self._opened
        return self._opened.names

    @property
    def _file(self) -> Path:
        return self.root / OUTPUT_FOLDER / build.STORE_FILE

    @property
    def _options(self) -> Options:
        last = self._provenance()
        given = {k: v for k, v in msgspec.structs.asdict(self._asked).items() if v is not None}
        return msgspec.structs.replace(last.options if last else Options(), **given)

    @property
    def _engine(self) -> str:
        return self._asked.engine or build.settings_for(self.root, self._options).engine

    def _built_with(self) -> str | None:
        return self._opened.about.get("engine") if self._opened else None

    def _provenance(self) -> Provenance | None:
        if self._opened is None or self._opened.closed:
            self._opened = Store.open(self._file)
        try:
            about = self._opened.about if self._opened else {}
            return msgspec.json.decode(about["provenance"], type=Provenance)
        except (KeyError, msgspec.DecodeError):
            return None

    def _staleness(self) -> list[str] | None:
        """Return the files that have changed since the last build, or None if there is none."""
        if (last := self._provenance()) is None:
            return None
        return last.changes(
            build.workspace_for(self.root, build.settings_for(self.root, last.options))
        )

    def _store(self) -> Store:
        if not self._is_in_memory:
            last = self._provenance()
            if not last or last.options != self._options or self._staleness():
                self._build(self._options, full=False)
        assert self._opened
        return self._opened

    def _build(self, options: Options, full: bool) -> None:
        before = self._provenance()
        written = build.build(self.root, options, full, self._progress)
        now = self._provenance()
        if now is None or (now == before and now != written):
            raise KonstructError(
                f"Close the other connection that this program has to {self._file}."
            )
