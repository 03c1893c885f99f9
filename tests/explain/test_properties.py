"""Seeded properties of composed formulas and of reading numbers."""

import random
import re

import duckdb
import pytest
from konstruct import Project

CHAINS = 12
SELF_JOINS = 12
COLUMNS = ["a", "b", "c"]


def number(rng, depth=2):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*COLUMNS, *COLUMNS, "2", "-1"])
    x, y = number(rng, depth - 1), number(rng, depth - 1)
    column, other = rng.sample(COLUMNS, 2)
    return rng.choice(
        [
            f"{column} - {other}",
            f"{column} * ({x})",
            f"({x}) - {column}",
            f"-{column}",
            f"{column} // nullif({y}, 0)",
            f"{column} % 3",
            f"coalesce({x}, {y})",
            f"case when not {column} between 0 and {other} then {x} else {y} end",
            f"({column} in (1, {other}))::bigint",
            f"({column} is null or {other} > 1)::bigint",
        ]
    )


def chain(seed):
    rng, previous = random.Random(seed), "source"
    for step in range(3):
        inner, outer = (", ".join(f"{number(rng)} as {c}" for c in COLUMNS) for _ in range(2))
        name = f"m{seed}_{step}"
        query = f"with t as (select id, {inner} from {previous}) select id, {outer} from t"
        yield f"create view {name} as {query};"
        previous = name


def test_a_composed_formula_gives_the_last_models_values():
    sql = "create table source (id int, a hugeint, b hugeint, c hugeint);\n"
    sql += "\n".join(view for seed in range(CHAINS) for view in chain(seed))
    project, database = Project.from_sql(sql, dialect="duckdb"), duckdb.connect()
    database.execute(sql)
    database.execute("""
        insert into source select row_number() over (), *
        from (values (null), (-2), (0), (1)), (values (null), (1), (2)),
            (values (null), (-1), (2))""")
    for seed in range(CHAINS):
        explanation = project.explain(f"m{seed}_2.a")
        formula = explanation.composed
        for part in explanation.parts:
            formula = re.sub(rf"{re.escape(part.name)}\b", f"({part.formula})", formula)
        expected = database.execute(f"select id, a from m{seed}_2 order by id").fetchall()
        assert (
            database.execute(f"select id, {formula} from source order by id").fetchall() == expected
        )


def self_join(seed, disguise):
    """Return one query for `seed`, with aliases, order and mirroring that depend on `disguise`."""
    rng, style = random.Random(seed), random.Random(f"{seed} {disguise}")
    size = rng.randint(2, 6)
    aliases = [f"x{n}" for n in style.sample(range(50), size)]
    names = [f"cte{n}" for n in style.sample(range(50), 3)]
    renamed = dict(zip(COLUMNS, style.sample(["p", "q", "r"], 3), strict=True))
    listed = ", ".join(f"{old} as {new}" for old, new in style.sample(list(renamed.items()), 3))
    bodies = [f"select {listed} from t", f"select {listed} from t where a > 0"]
    ctes = [f"{name} as ({body})" for name, body in zip(names, bodies, strict=False)]
    tables = [
        f"{rng.choice([names[0], names[0], names[0], names[1]])} {alias}" for alias in aliases
    ]

    def column(at):
        return f"{aliases[at]}.{renamed[rng.choice('aab')]}"

    tests = []
    for at in range(1, size + (rng.random() < 0.5)):
        left, right = column(at % size), column(at - 1)
        plain, mirrored = rng.choice([("=", "="), ("=", "="), ("<", ">")])
        tests.append(style.choice([f"{left} {plain} {right}", f"{right} {mirrored} {left}"]))
    outputs = [
        f"{column(rng.randrange(size))} - {column(rng.randrange(size))} as o{n}" for n in range(2)
    ]
    for parts in (ctes, tables, tests, outputs):
        style.shuffle(parts)
    joined = f"{' cross join '.join(tables[:-1])} join {tables[-1]} on {' and '.join(tests)}"
    inner = f"select {', '.join(outputs)} from {joined}"
    return f"with {', '.join(ctes)}, {names[2]} as ({inner}) select * from {names[2]}"


@pytest.fixture(scope="module")
def disguised():
    views = [
        f"create view v{s}_{d} as {self_join(s, d)};" for s in range(SELF_JOINS) for d in range(3)
    ]
    return Project.from_sql("create table t (a int, b int, c int);\n" + "\n".join(views), "duckdb")


def said(description):
    """Return the formulas and conjuncts, with each comparison facing one way."""
    tests = set()
    for condition in description.conditions:
        for test in condition.sql.split(" AND ") if condition.label != "CROSS JOIN" else ():
            left, operator, right = test.split(" ")
            sides = {"=": sorted([left, right]), "<": [left, right], ">": [right, left]}[operator]
            tests.add((operator == "=", *sides))
    return {column.name: column.formula for column in description.columns}, tests


@pytest.mark.parametrize("seed", range(SELF_JOINS))
def test_aliases_order_and_mirroring_never_change_a_readings_number(disguised, seed):
    first, *others = (said(disguised.describe(f"v{seed}_{d}")) for d in range(3))
    assert "#" in first[0]["o0"]
    assert others == [first, first], self_join(seed, 0)
