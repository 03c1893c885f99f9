import pytest
from changes.repositories import commit, edit, git
from changes.shop import SHOP, replaced
from konstruct import Project

ORDERS, PAID = "models/stg_orders.sql", "models/paid.sql"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, files = tmp_path_factory.mktemp("history"), dict(SHOP)

    def change(subject, *edits, **about):
        files.update(edited := replaced(*edits, files=files))
        commit(root, edited, subject, **about)

    commit(root, SHOP, "Start")
    git(root, "checkout", "-q", "-b", "topic")
    change(
        "Use thousands",
        ("macros/money.sql", "100", "1000"),
        author="other",
        date="2024-02-03T04:05:06+01:00",
    )
    git(root, "checkout", "-q", "main")
    change("Change another model", ("models/contacts.sql", "id, ", ""))
    git(root, "merge", "-q", "--no-ff", "topic", "-m", "Merge")
    change(
        "Reformat", (ORDERS, "select", "-- orders\nSELECT"), ("models/schema.yml", "each", "every")
    )
    change("Change another column", (ORDERS, "id as order_id", "id + 1 as order_id"))
    moved = files.pop("models/spending.sql").replace("as total", "as spent")
    commit(root, {"models/spending.sql": None, "models/marts/outlay.sql": moved}, "Rename")
    change("Count open orders", (PAID, "= 'paid'", "in ('paid', 'open')"))
    return edit(root, {"models/marts/outlay.sql": moved.replace("sum(", "max(")})


def test_the_commits_that_changed_a_calculation_are_listed_oldest_first(root):
    history = Project(root).history("outlay.spent")
    assert [(r.subject, r.was, r.now) for r in history.revisions] == [
        ("Start", None, "SUM(raw_orders.cents / 100)"),
        ("Use thousands", "SUM(raw_orders.cents / 100)", "SUM(raw_orders.cents / 1000)"),
        (
            "Count open orders",
            "WHERE stg_orders.status = 'paid'",
            "WHERE stg_orders.status IN ('paid', 'open')",
        ),
        ("Uncommitted edits", "SUM(raw_orders.cents / 1000)", "MAX(raw_orders.cents / 1000)"),
    ]
    macro, last = history.revisions[1], history.revisions[-1]
    assert (macro.author, macro.date) == ("other", "2024-02-03T04:05:06+01:00")
    assert (macro.commit, last.commit, history.shallow) == (
        git(root, "rev-parse", "topic"),
        None,
        False,
    )


def test_a_shallow_clone_is_noted(root, tmp_path):
    git(tmp_path, "clone", "-q", "--depth", "1", root.as_uri(), "clone")
    history = Project(tmp_path / "clone").history("outlay.spent")
    assert history.shallow
    assert "shallow" in history.revisions[0].changes[0].note
