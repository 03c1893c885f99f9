"""One model-written, model-labelled case for each kind of fault in public bug reports."""

import json
import re
from pathlib import Path

import pytest
from sqlglot import exp
from support import grouped, many

LINES = (Path(__file__).parent / "reported_faults.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


def definition(table, columns, dialect):
    listed = (f"{exp.to_identifier(name).sql(dialect)} {kind}" for name, kind in columns.items())
    return f"CREATE TABLE {table} ({', '.join(listed)});"


def numbered(case, number):
    """Return a case's schema and SQL, with its number on the name of each table."""
    tables = {*case["schema"], *(edge[at] for edge in case["edges"] for at in (0, 2))} - {"query"}
    names = "|".join(re.escape(table.rpartition(".")[2]) for table in tables)
    schema = "".join(definition(*table, case["dialect"]) for table in case["schema"].items())
    text = f"{schema}\n{case['sql']}"
    return re.sub(rf"(?<!\w)({names})(?!\w)", rf"\1_n{number}", text, flags=re.IGNORECASE)


@pytest.fixture(scope="module")
def edges(tmp_path_factory):
    scripts = {f"query_n{n}": (case["dialect"], numbered(case, n)) for n, case in enumerate(CASES)}
    project = many(tmp_path_factory.mktemp("faults"), scripts)
    return grouped(project.edges(), lambda row: int(re.search(r"_n(\d+)", row[2])[1]))


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case["id"] for case in CASES])
def test_reported_fault_is_not_made(edges, number):
    case = CASES[number]
    rows = [[re.sub(r"_n\d+", "", cell) for cell in row] for row in edges[number]]
    values = {tuple(row[:4]) for row in rows if row[4] in ("copy", "modify")}
    assert values == set(map(tuple, case["edges"]))
    if "influences" in case:
        others = {(*row[:3], row[4]) for row in rows if row[4] not in ("copy", "modify")}
        assert others == set(map(tuple, case["influences"]))
