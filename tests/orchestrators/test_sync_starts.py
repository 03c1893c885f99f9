"""Which sync a task is taken to start when its id is nowhere in the repository."""

import pytest
from konstruct.extract.facts import Facts
from konstruct.extract.inputs import Relations, SyncStart
from konstruct.extract.loaders.linking.starts import record_starts


@pytest.mark.parametrize(
    ("file", "ids", "expected"),
    [
        ("shop/dags/a.py", ["x"], {"airbyte.one"}),
        ("shop/dags/a.py", ["x", "y"], set()),
        ("dags/a.py", ["x"], set()),
    ],
)
def test_only_sync_near_a_dag_is_the_one_that_it_starts(file, ids, expected):
    facts = Facts()
    for task, folder in (("airbyte.one", "shop"), ("airbyte.two", "depot")):
        facts.add("declared_task", task, "airbyte", "sync", f"{folder}/infra/main.tf", 1)
    starts = [SyncStart(f"d.{id}", "airbyte", id, file, 1) for id in ids]
    record_starts(starts, [], Relations((), (), (), list), facts)
    assert {sync for _, sync in facts.rows["starts_sync"]} == expected
    assert len(facts.rows["warning"]) == 1
