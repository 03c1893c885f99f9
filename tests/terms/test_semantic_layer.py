"""dbt's semantic models and metrics, in both of the ways that dbt has them written."""

import pytest
from konstruct import Project
from support import write

SECTIONS = """
semantic_models:
  - name: tickets
    model: ref('tickets')
    description: "{{ doc('ticket') }}"
    entities:
      - {name: ticket, type: primary, expr: code}
      - {name: venue_id, type: foreign, expr: place}
    dimensions:
      - {name: state, type: categorical}
      - {name: is_dear, type: categorical, expr: price > 100}
    measures:
      - {name: sales, agg: sum, expr: price, description: What tickets fetched.}
      - {name: buyers, agg: count_distinct, expr: buyer}
      - {name: fees, agg: sum, expr: fee}
  - {name: lost, model: ref('nowhere')}
metrics:
  - name: sales
    label: Ticket sales
    type: simple
    type_params: {measure: sales}
    config: {meta: {status: approved, owner: Box office}}
  - name: paid_sales
    type: simple
    type_params: {measure: {name: sales}}
    filter: "{{ Dimension('ticket__state') }} = 'paid'"
  - {name: paid_share, type: ratio, type_params: {numerator: paid_sales, denominator: sales}}
  - name: growth
    type: derived
    type_params:
      expr: sales - before
      metrics: [sales, {name: sales, alias: before, offset_window: 1 month}]
  - {name: retired, type: simple, type_params: {measure: sales}, config: {enabled: false}}
"""
INLINE = """
models:
  - name: venues
    semantic_model: {enabled: true}
    columns:
      - {name: number, description: Where events are held., entity: {type: primary, name: venue}}
      - {name: state, dimension: categorical}
    metrics:
      - {name: mean_seats, type: simple, agg: average, expr: seats}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "dbt_project.yml": "name: events",
        "models/tickets.sql": "select code, place, state, price, buyer from raw.t",
        "models/acts.sql": "{{ config(alias='t_17') }} select id from raw.t_16_x",
        "models/venues.sql": "select number, state, seats from raw.v",
        "models/docs.md": "{% docs ticket %}One seat at one event.{% enddocs %}",
        "models/sections.yml": SECTIONS,
        "models/inline.yml": INLINE,
        "definitions.yml": "terms:\n- {name: Buyers, status: approved, definition: Who paid.}",
    }
    return Project(write(tmp_path_factory.mktemp("dbt"), files))


def test_every_part_becomes_a_term(project):
    assert {t.name: (t.kind, t.formula, t.columns, t.inputs) for t in project.terms()} == {
        "ticket": ("entity", None, ["tickets.code"], []),
        "venue": ("entity", None, ["venues.number"], []),
        "ticket__state": ("term", None, ["tickets.state"], []),
        "venue__state": ("term", None, ["venues.state"], []),
        "is_dear": ("term", "price > 100", [], ["tickets.price"]),
        "sales": ("measure", "SUM(price)", ["tickets.price"], []),
        "Buyers": ("measure", "COUNT(DISTINCT buyer)", [], ["tickets.buyer"]),
        "fees": ("measure", "SUM(fee)", [], []),
        "mean_seats": ("measure", "AVG(seats)", [], ["venues.seats"]),
        "paid_sales": (
            "measure",
            "SUM(price) where ticket__state = 'paid'",
            [],
            ["tickets.price", "tickets.state"],
        ),
        "paid_share": ("measure", "paid_sales / sales", [], []),
        "growth": ("measure", "sales - (sales 1 month earlier)", [], []),
    }


def test_descriptions_labels_and_meta_are_kept(project):
    sales = project.define("ticket sales")
    assert (sales.definition, sales.status) == ("What tickets fetched.", "approved")
    assert (sales.owner, sales.file, sales.line) == ("Box office", "models/sections.yml", 18)
    assert project.define("ticket").definition == "One seat at one event."
    assert project.define("venue").definition == "Where events are held."
    assert project.define("paid share").uses == ["paid_sales", "sales"]
    assert project.define("buyers").definition == "Who paid."


def test_what_is_not_there_is_a_warning(project):
    assert [(gap.line, gap.reason) for gap in project.gaps()] == [
        (15, "the term 'fees' names tickets.fee, which is not a known column"),
        (16, "the semantic model lost reads ref('nowhere'), which was not found"),
    ]


def test_a_foreign_entity_is_a_declared_relationship(project):
    ontology = project.ontology()
    (found,) = ontology.relationships
    # `acts` is named by its dbt name, and not by that of its table.
    assert [entity.name for entity in ontology.entities] == ["act", "ticket", "venue"]
    assert (found.child, found.parent, found.column) == ("ticket", "venue", "tickets.place")
    assert (found.status, found.evidence[0].kind) == ("declared", "semantic_model")
