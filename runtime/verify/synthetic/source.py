"""Runs an experiment on one set of made-up rows after another."""

from collections.abc import Callable, Iterable
from contextlib import closing
from random import Random

from ..bench import Bench, CannotRun, NotDeterministic, TooSlow
from ..claims import STAR, Schema
from ..duckdb_bench import DoesNotBind, DuckDBBench, Sandbox
from ..experiment import Experiment
from ..queries import Query, copy_name
from ..structure import Statement
from ..templates import parsed
from ..translation import for_duckdb
from .fitting import Fitting
from .pool import NOW, Pool
from .rows import Generator
from .shapes import Shape, Shapes

# Each round's share of the rows, and whether few of them share keys. Few rows are quick to make,
# and show some things that many hide.
ROUNDS = ((0.3, False), (1, False), (0.1, True), (1, False), (0.3, False), (1, True), (1, False))
# Rows on which one run takes more than this fraction of the time limit are replaced by fewer.
HASTE = 8
FRUITLESS_ROUNDS = 3
MIN_ROWS = 10


class Synthetic:
    data = "synthetic"
    is_parallel = True

    def __init__(
        self, statements: Iterable[Statement], schema: Schema, seed: int, rows: int, seconds: float
    ) -> None:
        self._shapes = Shapes(statements, schema.columns)
        self._schema, self._seed, self._rows, self._seconds = schema, seed, rows, seconds

    def test(
        self, statement: Statement, query: Query, start: Callable[[Bench], Experiment]
    ) -> None:
        with closing(Sandbox(self._seconds)) as sandbox:
            names = {relation: copy_name(relation) for relation in query.reads}
            guessed = {relation: self._columns(relation) for relation in query.reads}
            sql = for_duckdb(query.tree, query.dialect, NOW)
            try:
                tables = Fitting(sandbox, sql, guessed, names, self._shapes).tables()
            except DoesNotBind as error:
                unknown = [relation for relation in guessed if STAR in guessed[relation]]
                hint = f". Not all the columns of {unknown[0]} are known" if unknown else ""
                raise CannotRun(f"{error}{hint * ('olumn' in error.message)}") from None
            experiment = start(DuckDBBench(sandbox, query, names, NOW, self._seed))
            pool = Pool(sandbox, (parsed(e) for e in statement.expressions if e.template))
            keys = {relation: self._schema.keys[relation].values() for relation in tables}
            random = Random(f"{self._seed} {statement.relation}")
            generator = Generator(statement, tables, keys, pool, random)

            def fill(size: int, lean: bool) -> None:
                targets = [target for _, target in experiment.open_edges()]
                for relation, rows in generator.tables(size, targets, lean).items():
                    types = {name: shape.sql for name, shape in tables[relation].items()}
                    sandbox.fill(names[relation], types, rows)

            self._rounds(sandbox, experiment, fill)

    def _rounds(
        self, sandbox: Sandbox, experiment: Experiment, fill: Callable[[int, bool], None]
    ) -> None:
        fruitless, has_run, was_slow = 0, False, False
        failure: CannotRun | None = None
        for number, (share, lean) in enumerate(ROUNDS):
            before = len(experiment.open_edges())
            size = MIN_ROWS if was_slow else max(MIN_ROWS, int(self._rows * share))
            sandbox.limit(self._seconds)
            fill(min(size, self._rows), lean or was_slow)
            sandbox.limit(self._seconds / (1 if was_slow else HASTE))
            try:
                has_rows = experiment.run(partners=0 if number == 2 else None)
            except CannotRun as error:
                is_slow = isinstance(error, TooSlow)
                failure = error
                if (is_slow and was_slow) or isinstance(error, NotDeterministic):
                    break
                was_slow |= is_slow
                continue
            has_run, left = True, len(experiment.open_edges())
            fruitless = fruitless + has_rows if left == before else 0
            if (has_rows and not left) or fruitless == FRUITLESS_ROUNDS:
                break
        if failure and not has_run:
            raise failure

    def _columns(self, relation: str) -> dict[str, Shape]:
        names = self._schema.columns[relation] or [STAR]
        return {name: self._shapes.of(f"{relation}.{name}") for name in names}
