"""Business terms in `diff`, `history`, `rename` and `conflicts`."""

import shutil

import pytest
from changes.repositories import commit, edit
from changes.shop import replaced
from konstruct import Project

TERMS, PAID = "definitions.yml", "paid.sql"
FILES = {
    PAID: "create view paid as select id, cents / 100 as amount from orders where status = 'paid'",
    "totals.sql": "create view totals as select sum(amount) as revenue, count(*) as n from paid",
    "report.sql": "create view report as select max(amount) as sales, min(id) as id from paid",
    TERMS: """\
terms:
  - name: Turnover
    kind: measure
    status: approved
    approved_on: 2024-03-01
    columns: [totals.revenue, report.sales]
  - name: Orders placed
    kind: measure
    columns: [totals.n]
  - name: Order
    kind: entity
    columns:
      - paid.id
""",
}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    root = tmp_path_factory.mktemp("terms")
    first = replaced((PAID, "100", "1"), (TERMS, "kind: entity", "knid: entity"), files=FILES)
    commit(root, FILES | first, "Start")
    commit(root, replaced((PAID, "100", "10"), files=FILES), "Tens", date="2024-02-01T00:00:00Z")
    commit(root, FILES, "Hundreds", date="2024-04-01T00:00:00Z")
    Project(root).build()
    return root


@pytest.fixture
def root(committed, tmp_path):
    return shutil.copytree(committed, tmp_path / "root")


def test_diff_names_the_terms_that_change_and_the_bindings_that_break(root):
    files = replaced(
        (PAID, "100", "1000"),
        (PAID, "= 'paid'", "<> 'open'"),
        (PAID, "select id", "select id as order_id"),
        ("report.sql", "min(id)", "min(order_id)"),
        (TERMS, "columns: [totals.n]", "columns: [totals.n]\n    owner: Sales"),
        files=FILES,
    )
    diff = Project(edit(root, files)).diff()
    assert [(term.name, term.status, term.via) for term in diff.terms] == [
        ("Turnover", "approved", "value"),
        ("Orders placed", "", "rows"),
    ]
    assert [(s.name, s.setting, s.now) for s in diff.settings] == [
        ("Orders placed", "owner", "Sales")
    ]
    readers = [(c.name, p.file, p.line) for c in diff.changes for p in c.readers]
    assert (readers, diff.unknown) == ([("paid.order_id", TERMS, 14)], [])


def test_history_marks_what_came_after_approval_and_passes_a_mistaken_glossary(committed):
    revisions = Project(committed).history("totals.revenue").revisions
    assert [(r.subject, r.approved_terms, r.unknown) for r in revisions] == [
        ("Start", [], []),
        ("Tens", [], []),
        ("Hundreds", ["Turnover"], []),
    ]


def test_rename_edits_a_binding(root):
    assert Project(root).rename("report.sales", "most", write=True).obstacles == []
    assert (root / TERMS).read_text() == FILES[TERMS].replace("report.sales", "report.most")


def test_columns_of_one_term_conflict_whatever_their_names(committed):
    (conflict,) = Project(committed).conflicts("turnover")
    assert (conflict.name, conflict.shared) == ("Turnover", "term")
    assert [(way.columns, way.formula) for way in conflict.calculations] == [
        (["report.sales"], "MAX(orders.cents / 100)"),
        (["totals.revenue"], "SUM(orders.cents / 100)"),
    ]
