"""DuckDB is the oracle. Set KONSTRUCT_TEST_QUERIES to try more than CI does."""

import os
import random
from collections import Counter
from itertools import count, islice

import duckdb
import pytest
from changes.edits import MUTATIONS, REWRITES, enrich, parse
from changes.repositories import by_relation, compared
from generated_queries import SCHEMA, Generator, fill

QUERIES = int(os.environ.get("KONSTRUCT_TEST_QUERIES", "40"))


def results(connections, sql):
    """Return the rows on each database, or None if the query does not run."""
    found = []
    for connection in connections:
        try:
            rows = connection.execute(sql).fetchall()
        except duckdb.Error:
            return None
        names = [column[0] for column in connection.description]
        found.append([dict(zip(names, row, strict=True)) for row in rows])
    return found


def differ(one, other, without=()):
    def bag(rows):
        return Counter(
            frozenset(cell for cell in row.items() if cell[0] not in without) for row in rows
        )

    return list(map(bag, one)) != list(map(bag, other))


def edited(sql, edits, most, rng):
    applied = []
    for edit in rng.sample(edits, len(edits)):
        if len(applied) < most and edit(tree := parse(sql), rng):
            sql = tree.sql("duckdb", pretty=rng.random() < 0.5)
            applied.append(edit.__name__)
    return sql, applied


def queries(connections):
    """Yield generated queries that give rows, and those rows."""
    for seed in count():
        rng = random.Random(seed)
        enrich(tree := parse(Generator(seed).statement()[0]), rng)
        sql = tree.sql("duckdb")
        if len(sql) < 1200 and (rows := results(connections, sql)) and len(rows[0]) > 1:
            yield seed, sql, rows


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """Each trial is a name, its edits, DuckDB's rows before and after, and what diff reported."""
    connections = [duckdb.connect(config={"threads": 1}) for _ in range(2)]
    for seed, connection in enumerate(connections):
        fill(connection, seed)
    before = {"schema.sql": SCHEMA, "konstruct.toml": 'dialect = "duckdb"'}
    after, listed = {}, []
    for seed, sql, expected in islice(queries(connections), QUERIES):
        rng = random.Random(seed)
        rewritten, rewrites = edited(sql, REWRITES, 6, rng)
        variants = {
            f"rewritten_{seed}": (rewritten, rewrites),
            f"mutated_{seed}": edited(sql, MUTATIONS, 1, rng),
            # A mutation that hides among the rewrites.
            f"both_{seed}": edited(rewritten, MUTATIONS, 1, rng),
        }
        for name, (text, edits) in variants.items():
            if (found := results(connections, text)) is not None:
                before[f"{name}.sql"], after[f"{name}.sql"] = sql, f"-- edited\n{text}"
                listed.append((name, edits, expected, found))
    diff = compared(tmp_path_factory.mktemp("generated"), before, after)
    assert diff.unknown == []
    reported = by_relation(diff)
    return [(*trial, reported.get(trial[0], set())) for trial in listed]


def test_rewrites_give_no_change(trials):
    rewritten = [trial for trial in trials if trial[0].startswith("rewritten")]
    print(f"{len(rewritten)} rewritten queries, {sum(len(t[1]) for t in rewritten)} rewrites")
    assert len(rewritten) > 0.8 * QUERIES
    assert len({edit for _, edits, *_ in rewritten for edit in edits}) > 0.8 * len(REWRITES)
    assert [(name, edits) for name, edits, was, now, _ in rewritten if differ(was, now)] == []
    assert [(name, edits, said) for name, edits, _, _, said in rewritten if said] == []


def test_every_mutation_that_changes_the_result_is_reported(trials):
    real = [(name, edits, said) for name, edits, was, now, said in trials if differ(was, now)]
    print(f"{len(real)} mutations changed the result")
    assert len(real) > 0.5 * QUERIES
    assert len({edits[0] for _, edits, _ in real}) > 0.5 * len(MUTATIONS)
    assert [(name, edits) for name, edits, said in real if not said] == []


def test_with_the_same_rows_the_columns_not_reported_hold_the_same_data(trials):
    judged = [trial for trial in trials if trial[4] and "rows" not in trial[4]]
    assert len(judged) > 0.1 * QUERIES
    for name, edits, was, now, said in judged:
        blamed = {change.split()[1] for change in said}
        assert any("renamed" in c for c in said) or not differ(was, now, blamed), (name, edits)
