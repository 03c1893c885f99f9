"""Runs the cases in cases/*.txt. A case is a title with its dialect, SQL, and what is expected.

`tk (a, b, c)` and `tj (a, x, y)` have known columns; `tu` and `tv` do not; `to1` and so on are
outputs. `tk.a=x` is a copy into column x of the query, and `tk.a>x` a modify; `filter:tk.a` is a
filter edge. A line that starts with `!` is part of a gap's reason, and no other gap is allowed.
"""

import re
from pathlib import Path

import pytest
from konstruct import Project
from support import grouped, many, write

TABLE = re.compile(r"\b(t[kjuv]|to\d)\b", re.IGNORECASE)
SCHEMA = "CREATE TABLE tk (a INT, b INT, c INT); CREATE TABLE tj (a INT, x INT, y INT);\n"


def read_cases():
    for path in sorted(Path(__file__).parent.glob("cases/*.txt")):
        for block in path.read_text(encoding="utf-8").split("\n\n"):
            title, dialect, sql, expected = re.fullmatch(
                r"# (.*) \((\w+)\)\n((?s:.*?))\n=>((?s:.*))", block.strip()
            ).groups()
            yield f"{path.stem}: {title}", dialect, sql, expected


CASES = list(read_cases())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    scripts = {
        f"query_n{n}": (dialect, TABLE.sub(rf"\1_n{n}", sql))
        for n, (_, dialect, sql, _) in enumerate(CASES)
    }
    schema = "".join(TABLE.sub(rf"\1_n{n}", SCHEMA) for n in range(len(CASES)))
    project = many(tmp_path_factory.mktemp("cases"), scripts | {"schema": ("duckdb", schema)})
    edges = grouped(project.edges(), lambda row: int(re.search(r"_n(\d+)", row[2])[1]))
    return edges, grouped(project.table("gap"), lambda row: row[0])


def spelled(source, source_column, target, target_column, kind):
    if kind in ("copy", "modify"):
        owner = "" if target.startswith("query") else f"{target}."
        text = f"{source}.{source_column}{'=' if kind == 'copy' else '>'}{owner}{target_column}"
    else:
        text = f"{kind}:{source}.{source_column}"
    return re.sub(r"_n\d+", "", text)


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case[0] for case in CASES])
def test_case_gives_the_expected_edges_and_gaps(built, number):
    edges, gaps = built
    expected, *warnings = (part.strip() for part in CASES[number][3].split("\n!"))
    assert {spelled(*edge) for edge in edges[number]} == set(expected.split())
    reasons = [re.sub(r"_n\d+", "", gap[2]) for gap in gaps[f"query_n{number}.sql"]]
    assert all(any(warning in reason for reason in reasons) for warning in warnings), reasons
    assert all(any(warning in reason for warning in warnings) for reason in reasons), reasons


def test_a_filter_or_a_join_goes_to_every_column(built):
    number = next(n for n, case in enumerate(CASES) if "a rename is a modify" in case[0])
    found = [(edge[1], edge[3]) for edge in built[0][number] if edge[4] in ("filter", "join")]
    assert sorted(found) == sorted((source, target) for source in "aay" for target in "axz")


def test_the_quotes_of_a_rendered_ref_are_no_other_spelling(tmp_path):
    files = {
        "dbt_project.yml": "{name: p, profile: p}",
        "profiles.yml": "p: {outputs: {dev: {type: snowflake, database: db, schema: sc}}}",
        "models/one.sql": "select 1 as a",
        "models/two.sql": "select a from {{ ref('one') }}",
        "load.sql": "create table three as select a from sc.one",
    }
    project = Project(write(tmp_path, files))
    assert (len(project.edges()), project.gaps()) == (2, [])


@pytest.mark.parametrize(("database", "other"), [("shop", "shop.raw.t"), ("lake", "raw.t")])
def test_a_name_without_a_database_is_in_the_models_own(tmp_path, database, other):
    output = "{type: snowflake, database: shop, schema: main}"
    source = f"{{name: raw, database: {database}, tables: [{{name: t}}]}}"
    files = {
        "dbt_project.yml": "{name: p, profile: p}",
        "profiles.yml": f"p: {{target: a, outputs: {{a: {output}}}}}",
        "models/sources.yml": f"sources: [{source}]",
        "models/m.sql": "select s.a, (select max(o.b) from raw.t o) as b "
        "from {{ source('raw', 't') }} s",
    }
    edges = Project(write(tmp_path, files)).edges().itertuples(index=False)
    assert {tuple(edge[:2]) for edge in edges} == {(f"{database}.raw.t", "a"), (other, "b")}
