"""Two formulas that compute different things never read alike. DuckDB is the judge."""

import random
import re
from collections import defaultdict
from itertools import product

import duckdb
import pytest
from english.speaking import formula, said
from konstruct.english import word

COLUMNS = {
    "INT": ["a", "b", "a_plus_b", "a plus b", "a] plus [b", "a (t)", "_a", 'a" if "b', "1"],
    "VARCHAR": ["s", "u", "s followed by u", "'x'", "s`, else `u"],
    "BOOLEAN": ["p", "q", "p] is true and [q", "true"],
}
TYPES = {name: sql_type for sql_type, names in COLUMNS.items() for name in names}
VALUES = {
    "INT": [None, -3, -1, 0, 1, 2, 7],
    "VARCHAR": [None, "", "x", "X ", "xy", "1", "no value"],
    "BOOLEAN": [None, True, False],
}
TEXTS = ["x", "y", "", "1", "no value", "[s]", "x' followed by 'y", "x', 'y", "x\ny", "x\\ny", "`"]


def quoted(mark, text):
    return mark + text.replace(mark, mark * 2) + mark


def columns(sql_type):
    return [quoted('"', name) for name in COLUMNS[sql_type]]


# In a form, #N stands for a number, #S for text and #B for a test.
ATOMS = {
    "N": [*columns("INT"), "0", "1", "-1", "NULL::INT"],
    "S": [*columns("VARCHAR"), *(quoted("'", text) for text in TEXTS)],
    "B": [*columns("BOOLEAN"), "TRUE", "FALSE"],
}
FORMS = {
    "N": """
        #N + #N; #N - #N; #N * #N; #N / #N; #N // #N; #N % #N; -#N; ABS(#N); POWER(#N, #N)
        ROUND(#N); ROUND(#N, -1); FLOOR(#N); CAST(#N AS INT); TRY_CAST(#S AS INT); LENGTH(#S)
        COALESCE(#N, #N); COALESCE(#N, #N, #N); NULLIF(#N, #N); GREATEST(#N, #N); LEAST(#N, #N)
        CASE WHEN #B THEN #N END; CASE WHEN #B THEN #N ELSE #N END; IF(#B, #N, #N)
        CASE #N WHEN #N THEN #N END; CASE WHEN #B THEN #N WHEN #B THEN #N END; STRPOS(#S, #S)
        SUM(#N) OVER (); SUM(DISTINCT #N) OVER (); COUNT(#N) OVER (PARTITION BY #N)
        SUM(#N) OVER (ORDER BY #N); SUM(#N) OVER (ORDER BY #N DESC NULLS FIRST)
        SUM(#N) OVER (ORDER BY #N, id ROWS UNBOUNDED PRECEDING); RANK() OVER (ORDER BY #N)
        SUM(#N) FILTER (WHERE #B) OVER (); LAG(#N) OVER (ORDER BY id)
        DENSE_RANK() OVER (ORDER BY #N)
        LAG(#N IGNORE NULLS) OVER (ORDER BY id); LAG(#N, 1, #N) OVER (ORDER BY id)
    """,
    "S": """
        #S || #S; CONCAT(#S, #S); CONCAT_WS(#S, #S, #S); UPPER(#S); TRIM(#S); LTRIM(#S, #S)
        REPLACE(#S, #S, #S); LEFT(#S, 1); SUBSTRING(#S, 2); CAST(#N AS TEXT); CAST(#B AS TEXT)
        COALESCE(#S, #S); NULLIF(#S, #S); CASE WHEN #B THEN #S ELSE #S END; LCASE(#S); HEX(#S)
    """,
    "B": """
        #B AND #B; #B OR #B; NOT #B; #B IS TRUE; #B IS NOT TRUE; #B IS FALSE; #B = #B; #B IS NULL
        #N = #N; #N <> #N; #N < #N; #N >= #N; #S = #S; #S <> #S; #N IS NULL; #N IS NOT NULL
        #N IS DISTINCT FROM #N; #N IN (#N); #N NOT IN (#N, #N); #S IN (#S, #S); #S IN (#S)
        #N BETWEEN #N AND #N; #N NOT BETWEEN #N AND #N; #S LIKE #S; #S NOT LIKE #S; #N = TRUE
        COALESCE(#B, #B); CASE WHEN #B THEN #B ELSE #B END; CAST(#N AS BOOLEAN)
    """,
}
FORMS = {kind: re.split(r"\s*[;\n]\s*", text.strip()) for kind, text in FORMS.items()}
HOLE = re.compile("#([NSB])")


def filled(form, operands):
    remaining = iter(operands)
    return HOLE.sub(lambda hole: f"({next(remaining)})", form)


def nestings():
    """Every form inside every other, read over the same operands in the same order."""
    for forms in FORMS.values():
        for outer in forms:
            for hole in HOLE.finditer(outer):
                for inner in FORMS[hole[1]]:
                    if "OVER" not in outer or "OVER" not in inner:
                        yield f"{outer[: hole.start()]}({inner}){outer[hole.end() :]}"


def over_plain_columns(form):
    seen = defaultdict(int)

    def column(hole):
        seen[hole[1]] += 1
        return ATOMS[hole[1]][seen[hole[1]] % 2]

    return HOLE.sub(column, form)


def generated(rng, kind, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS[kind][:2] if rng.random() < 0.5 else ATOMS[kind])
    form = rng.choice([form for form in FORMS[kind] if depth == 1 or "OVER" not in form])
    return filled(form, [generated(rng, hole, depth - 1) for hole in HOLE.findall(form)])


@pytest.fixture(scope="module")
def sentences():
    rng = random.Random(4)
    sqls = {over_plain_columns(form) for form in nestings()}
    sqls |= {generated(rng, rng.choice("NSB"), rng.randint(1, 3)) for _ in range(800)}
    sqls |= {atom for atoms in ATOMS.values() for atom in atoms}
    for kind, form in (("N", "#N + #N"), ("S", "#S || #S"), ("B", "#B AND #B")):
        sqls |= {filled(form, pair) for pair in product(ATOMS[kind], repeat=2)}
    sqls |= {f"s IN ({left}, {right})" for left, right in product(ATOMS["S"], repeat=2)}
    sqls |= {f"s IN ({atom})" for atom in ATOMS["S"]}
    return {sql: sentence(sql) for sql in sorted(sqls)}


def sentence(sql):
    tree = formula(sql, types=TYPES)
    return word("t.x", tree, "duckdb", [], columns_of=lambda relation: TYPES).sentence


@pytest.fixture(scope="module")
def database():
    rng = random.Random(4)
    with duckdb.connect(config={"threads": 1}) as connection:
        typed = ", ".join(f"{quoted(chr(34), name)} {kind}" for name, kind in TYPES.items())
        connection.execute(f"CREATE TABLE t (id INT, {typed})")
        rows = [[n, *(rng.choice(VALUES[kind]) for kind in TYPES.values())] for n in range(150)]
        connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
        yield connection


def computed(database, sql):
    """The values of `sql`, or None when DuckDB stops, as it does on dividing by 0."""
    try:
        rows = database.execute(f"SELECT {sql} FROM t ORDER BY id").fetchall()
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.OutOfRangeException):
        return None
    return tuple("NaN" if value != value else value for (value,) in rows)


def confusions(database, sentences):
    """The sets of formulas that read alike and compute different things."""
    alike = defaultdict(list)
    for sql, text in sentences.items():
        alike[text].append(sql)
    for sqls in alike.values():
        if len(sqls) > 1 and len({computed(database, sql) for sql in sqls} - {None}) > 1:
            yield sqls


def test_formulas_that_read_alike_compute_the_same(database, sentences):
    assert len(set(sentences.values())) < len(sentences), "nothing was put to DuckDB"
    assert list(confusions(database, sentences)) == []


@pytest.mark.parametrize(
    "careless",
    [
        pytest.param(lambda text: re.sub("[()]", "", text), id="no brackets"),
        pytest.param(lambda text: text.replace("''", "'"), id="no doubled quotes"),
        pytest.param(lambda text: text.replace('"', ""), id="no quoted names"),
    ],
)
def test_a_careless_grammar_would_be_caught(database, sentences, careless):
    spoiled = {sql: careless(text) for sql, text in sentences.items()}
    assert next(confusions(database, spoiled), None)


def test_dbt_s_postgres_datediff_reads_like_the_function_and_computes_the_same(database):
    moments = (
        "SELECT TIMESTAMP '2024-02-28' + INTERVAL (range * 7919311) MILLISECOND FROM range(40)"
    )
    spelled = "b::date - a::date"
    for unit, factor in (("hour", 24), ("minute", 60), ("second", 60)):
        start, end = (f"DATE_PART('{unit}', {name}::timestamp)" for name in "ab")
        if unit == "second":
            start, end = f"FLOOR({start})", f"FLOOR({end})"
        spelled = f"({spelled}) * {factor} + {end} - {start}"
        function = f"DATE_DIFF('{unit}', a, b)"
        assert said(spelled, "postgres") == said(function)
        pairs = f"({moments}) AS starts(a), ({moments}) AS ends(b)"
        query = f"SELECT COUNT(*) FROM {pairs} WHERE {spelled} = {function}"
        assert database.execute(query).fetchall() == [(1600,)]
