"""definitions.yml, `define`, and terms in plain English."""

import json

import pytest
from konstruct import KonstructError, Project
from support import printed, write

SQL = """
create table raw.sales (id int primary key, shop int, amount int, state text,
    _state text, email text);
create table totals as select shop, sum(amount) as takings, max(email) as contact
from raw.sales where state <> 'void' group by shop;
create table copies as select shop, takings from totals;
"""
DEFINITIONS = """\
terms:
  - &finance
    name: Net takings
    kind: measure
    synonyms: [Turnover, NO]
    definition: |
      What a shop took.
      Voids do not count.
    owner: Finance
    status: Approved
    approved_on: 2025-02-03
    columns: totals.takings
    grain: One row per shop
    required_filters: state <> 'void'
  - <<: *finance
    name: Copied takings
    status: draft
    synonyms: Turnover, receipts
    grain:
    required_filters: []
    columns: ['"COPIES".Takings']
  - name: Branch
    kind: entity
    columns: [totals.shop]
  - name: Contact
    sensitivity: PII
    columns:
      - totals.contact
      - totals.contacts
      - takings
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    text = DEFINITIONS.replace("\n", "\r\n").encode("utf-8-sig")
    return Project(write(tmp_path_factory.mktemp("terms"), {"a.sql": SQL, "definitions.yml": text}))


def test_a_term_has_all_that_the_file_says(project):
    assert project.define("net_takings").to_dict() == {
        "name": "Net takings",
        "kind": "measure",
        "definition": "What a shop took.\nVoids do not count.",
        "synonyms": ["NO", "Turnover"],
        "owner": "Finance",
        "status": "approved",
        "approved_on": "2025-02-03",
        "grain": "shop",
        "required_filters": ["state <> 'void'"],
        "sensitivity": [],
        "columns": ["totals.takings"],
        "formulas": {"totals.takings": "SUM(sales.amount)"},
        "formula": None,
        "inputs": [],
        "uses": [],
        "file": "definitions.yml",
        "line": 2,
        "gaps": [],
    }


@pytest.mark.parametrize("written", ["COPIED  takings", "receipts", "receipt", "copies.takings"])
def test_a_term_is_found_by_name_synonym_or_column(project, written):
    term = project.define(written)
    assert (term.name, term.owner, term.status) == ("Copied takings", "Finance", "draft")


@pytest.mark.parametrize(
    ("written", "message"),
    [("turnover", "Copied takings\n  Net takings"), ("net takins", "Did you mean 'Net takings'")],
)
def test_an_unclear_name_is_an_error(project, written, message):
    with pytest.raises(KonstructError, match=message):
        project.define(written)


def test_a_binding_that_fails_is_a_warning_which_hides_no_lineage(project):
    gone, ambiguous = project.gaps()
    assert (gone.file, gone.line, ambiguous.line) == ("definitions.yml", 29, 30)
    assert "totals.contacts, which is not a known column (is it totals.contact?)" in gone.reason
    assert "could be copies.takings or totals.takings" in ambiguous.reason
    assert project.define("contact").gaps == [gone, ambiguous]
    assert project.trace("copies.takings").gaps == []


def test_sensitivity_tags_the_bound_columns(project):
    assert project.table("tag").values.tolist() == [["totals.contact", "pii"]]


def test_an_approved_measure_leads_the_sentence(project):
    english = project.english("totals.takings")
    assert english.sentence == "Net takings (totals.takings) is the sum of [amount]."
    assert english.grain == "one row per shop, by the term Net takings"
    # `state` and `_state` have the same words, so the name is spelled out.
    assert english.required_filters == [
        """Net takings must count only rows where ["state"] has a value other than 'void'"""
    ]


def test_a_draft_does_not_lead_and_an_entity_names_the_grain(project):
    assert project.english("copies.takings").sentence.startswith("copies.takings is ")
    assert project.english("totals.contact").grain.startswith("one row per branch: totals.shop is")


def test_the_command(project):
    shown = printed(project.root, "define", "net", "takings")
    assert "approved on 2025-02-03" in shown
    assert "totals.takings  = SUM(sales.amount)" in shown
    listed = json.loads(printed(project.root, "define", "--json"))
    assert [t["name"] for t in listed] == ["Branch", "Contact", "Copied takings", "Net takings"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("terms:\n- name: a\n  knd: term", "3: unknown key 'knd'. Did you mean 'kind'?"),
        ("terms:\n- name: a\n\n  status: aproved", "4: unknown status 'aproved'"),
        ("terms:\n- name: a\n  approved_on: 01/02/2024", "3: `approved_on` is '01/02/2024'"),
        ("terms:\n- name: a\n  approved_on: 2024-02-31", "3: `approved_on` is '2024-02-31'"),
        ("terms:\n- name: a b\n- name: A_B", "3: 'A_B' is already defined at definitions.yml:2"),
        ("terms:\n- name: a\n  name: b", "3: `name` is given twice"),
        ("terms:\n- kind: term", "2: this term has no `name`"),
        ("terms:\n- revenue", "2: a term needs keys"),
        ("terms:\n- name: a\nkind: term", "3: `kind` must be indented"),
        ("terms:\n  a: {kind: term}", "2: `terms` must be a list"),
        ("term:\n- name: a", "1: the terms must be a list under `terms:`"),
        ("- name: a", "1: the terms must be a list under `terms:`"),
        ("terms:\n- name: a\n  owner: {name: b}", "3: `owner` must be text"),
        (
            "terms:\n- name: a\n  required_filters:\n  - x = 1\n  - x = = 1",
            "5: the filter `x = = 1`",
        ),
        ("terms:\n- name: a\n  required_filters: x = 1; drop table t", "3: the filter"),
        ("terms:\n- name: a\n  required_filters: x = \u2018a\u2019", "curly quotes"),
        ("terms:\n- name: a\n\tkind: term", "3: this is not valid YAML"),
        ("terms: []\n---\nterms: []", "2: this is not valid YAML"),
        ("terms: " + "[" * 100_000, "nest"),
        ("terms:\n- name: caf\xe9".encode("latin-1"), "2: some characters are not UTF-8"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_is_an_error_with_its_line(tmp_path, text, message):
    write(tmp_path, {"a.sql": "select 1 as x", "definitions.yml": text})
    with pytest.raises(KonstructError, match=r"^definitions\.yml:") as caught:
        Project(tmp_path).build()
    assert message in str(caught.value)


def test_an_edit_is_noticed_and_another_tool_s_file_is_passed_over(tmp_path):
    write(tmp_path, {"a.sql": "select 1 as x", "definitions.yml": "openapi: 3.1.0"})
    project = Project(tmp_path)
    assert project.terms() == []
    assert "has no `terms:`" in project.gaps()[0].reason
    write(tmp_path, {"definitions.yml": "terms:\n- {name: One, columns: a.x}"})
    assert (project.define("one").columns, project.gaps()) == (["a.x"], [])
