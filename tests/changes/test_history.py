import pytest
from changes.repositories import commit, edit, git, konstruct
from changes.shop import SHOP, replaced
from konstruct import Project
from konstruct.extraction import written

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
    moved, people = moved.replace("stg_customers", "people"), files["models/stg_customers.sql"]
    renamed = {"models/spending.sql": None, "models/marts/outlay.sql": moved}
    renamed |= {"models/stg_customers.sql": None, "models/people.sql": people}
    commit(root, renamed, "Rename it, and a model that it reads")
    edit(root, {"models/known.sql": "select * from {{ ref('stg_orders') }} where customer > 0"})
    change(
        "Count open orders",
        (PAID, "= 'paid'", "in ('paid', 'open')"),
        (PAID, "stg_orders", "known"),
    )
    return edit(root, {"models/marts/outlay.sql": moved.replace("sum(", "max(")})


@pytest.fixture(scope="module")
def history(root):
    return Project(root).history("outlay.spent")


def test_the_commits_that_changed_a_calculation_are_listed_oldest_first(root, history):
    assert [(r.subject, r.was, r.now) for r in history.revisions] == [
        ("Start", None, "SUM(raw_orders.cents / 100)"),
        ("Use thousands", "SUM(raw_orders.cents / 100)", "SUM(raw_orders.cents / 1000)"),
        (
            "Count open orders",
            "FROM stg_orders\nWHERE stg_orders.status = 'paid'\nstg_orders.customer\n"
            "stg_orders.amount",
            "FROM known\nWHERE known.status IN ('paid', 'open')\nknown.customer\nknown.amount\n"
            "WHERE stg_orders.customer > 0",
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


def test_only_a_new_formula_is_printed_in_terms_of_sources(root, history, monkeypatch):
    assert [revision.via for revision in history.revisions] == ["value", "value", "rows", "value"]
    monkeypatch.setattr(Project, "history", lambda project, *_, **__: project._store() and history)
    _, _, macro, rows, _ = konstruct(root, "history", "outlay.spent").stdout.split("\n\n")
    assert macro.splitlines()[1:3] == [
        "  in terms of sources",
        "      was  SUM(raw_orders.cents / 100)",
    ]
    assert rows.splitlines()[1:4] == [
        "  The formula in terms of sources is the same, but the rows can differ.",
        "  known  added  models/known.sql:1",
        "      now  WHERE stg_orders.customer > 0",
    ]


def test_a_shallow_clone_is_noted(root, tmp_path):
    git(tmp_path, "clone", "-q", "--depth", "1", root.as_uri(), "clone")
    history = Project(tmp_path / "clone").history("outlay.spent")
    assert history.shallow
    assert "shallow" in history.revisions[0].changes[0].note


def test_a_commit_that_only_documents_a_source_needs_no_build():
    def said(table):
        text = f"sources: [{{name: crm, tables: [{{name: leads, {table}}}]}}]"
        return written.without_documentation("sources.yml", text)

    assert said("description: Old") == said("description: New, tests: [unique]")
    assert said("identifier: one") != said("identifier: two")
    assert said("columns: [{name: tests}]") != said("columns: [{name: docs}]")
