"""One model-written, model-labelled case for each kind of fault in public bug reports."""

import json
from pathlib import Path

import pytest
from konstruct import Project

LINES = (Path(__file__).parent / "reported_faults.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reported_fault_is_not_made(case):
    project = Project.from_sql(case["sql"], dialect=case["dialect"], schema=case["schema"])
    rows = project.edges().values.tolist()
    values = {tuple(row[:4]) for row in rows if row[4] in ("copy", "modify")}
    assert values == set(map(tuple, case["edges"]))
    if "influences" in case:
        others = {(*row[:3], row[4]) for row in rows if row[4] not in ("copy", "modify")}
        assert others == set(map(tuple, case["influences"]))
