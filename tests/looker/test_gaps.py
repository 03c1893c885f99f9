"""What cannot be followed is said, with its line, and costs nothing else."""

import pytest
from bi_support import Lineage
from konstruct import Project
from support import write

FILES = {
    "konstruct.toml": 'dialect = "bigquery"\n',
    "a/manifest.lkml": 'project_name: "a"\n',
    "a/open_sql.view.lkml": "view: open_sql {\n  dimension: x {\n    sql: ${TABLE}.x\n  }\n}\n",
    "a/open_string.view.lkml": 'view: open_string {\n  label: "x\n}\n',
    "a/semicolon.view.lkml": "view: semicolon {\n\n  ; }\n",
    "a/no_colon.view.lkml": "view: no_colon {\n  dimension: x {}\n  dimension y {}\n}\n",
    "a/broken.dashboard.lookml": "- dashboard: d\n  title: a: b\n",
    "a/fields.view.lkml": """view: fields {
  sql_table_name: `p.d.t` ;;
  parameter: free { type: unquoted }
  dimension: good { label: "a" label: "b" sql: ${TABLE}.good ;; }
  dimension: bad { sql: UPPER(${TABLE}.x ;; }
  dimension: dangling { sql: ${nothing} ;; }
  dimension: named_late { sql: ${TABLE}.{% parameter free %} + ${TABLE}.known ;; }
  dimension: constant { sql: @{NOWHERE} ;; }
  dimension: unclosed { sql: {% if x %} 1 ;; }
  dimension: in_string { sql: CONCAT("{{ _user_attributes['a'] }}", ${good}) ;; }
}
view: tenant {
  sql_table_name: {{ _user_attributes['schema'] }}.invoices ;;
  dimension: id {}
}
view: ring { extends: [ring] dimension: id { sql: 1 ;; } }
""",
    "a/m.model.lkml": """include: "//hub/*.view"
include: "//absent/*.view"
include: "fields.view"
view: +shared { dimension: twice { sql: ${id} * 2 ;; } }
view: +elsewhere {
  dimension: id { hidden: yes }
  dimension: kind { case: { when: { sql: ${id} > 0 ;; label: "a" } } }
}
""",
    "a/one/m1.model.lkml": "view: twin { sql_table_name: d.first ;; dimension: id {} }",
    "a/two/m2.model.lkml": "view: twin { sql_table_name: d.second ;; dimension: id {} }",
    "hub/manifest.lkml": 'project_name: "hub"\nconstant: D { value: "d" }\n',
    "hub/shared.view.lkml": "view: shared { sql_table_name: @{D}.shared ;; dimension: id {} }",
    # The repository leaves out the database of one table, and has another's in development.
    "dbt/dbt_project.yml": "name: d\n",
    "dbt/models/sales.sql": "{{ config(schema='marts') }} select 1 as id",
    "warehouse.sql": "create table dev.stock (id int64);",
    "a/linked.view.lkml": """view: sales { sql_table_name: prod.marts.sales ;; dimension: id {} }
view: stock { sql_table_name: prod.marts.stock ;; dimension: id {} }
view: visits {
  dimension: id { alias: [key] }
  dimension_group: seen { type: time timeframes: [date] alias: [at] }
  dimension: former { sql: ${key} ;; }
  dimension: day { sql: ${at_date::date} ;; }
}
explore: visits { sql_always_where: ${visits.key} > 0 ;; }
""",
}


@pytest.fixture(scope="module")
def lineage(tmp_path_factory):
    return Lineage(Project(write(tmp_path_factory.mktemp("gaps"), FILES)), "looker.a.", "looker.")


GAPS = [
    ("a/broken.dashboard.lookml", 2, "mapping values are not allowed"),
    ("a/fields.view.lkml", 5, "bad: syntax error"),
    ("a/fields.view.lkml", 6, "nothing is not a column of looker.a.fields"),
    ("a/fields.view.lkml", 7, "{free}` is known only at run time"),
    ("a/fields.view.lkml", 8, "the constant NOWHERE is not defined"),
    ("a/fields.view.lkml", 9, "{% if %} is not closed"),
    ("a/fields.view.lkml", 13, "is fully named only at run time"),
    ("a/fields.view.lkml", 16, "the view ring"),
    ("a/linked.view.lkml", 2, "prod.marts.stock is not linked to dev.stock"),
    ("a/m.model.lkml", 5, "the view elsewhere is not defined here"),
    ("a/no_colon.view.lkml", 3, "not valid LookML"),
    ("a/open_sql.view.lkml", 3, "not closed with `;;`"),
    ("a/open_string.view.lkml", 2, "this string is not closed"),
    ("a/semicolon.view.lkml", 3, "a single `;`"),
]


def test_each_gap_has_its_line_and_reason(lineage):
    assert [gap[:2] for gap in lineage.gaps] == [gap[:2] for gap in GAPS]
    for (_, _, reason), (_, _, wanted) in zip(lineage.gaps, GAPS, strict=True):
        assert wanted in reason


@pytest.mark.parametrize(
    ("field", "source"),
    [
        ("fields.good", "p.d.t.good"),
        ("fields.named_late", "p.d.t.known"),
        ("fields.in_string", "fields.good"),
        ("tenant.id", "invoices.id"),
        ("hub.shared.id", "d.shared.id"),
        ("hub.shared.twice", "hub.shared.id"),
        ("elsewhere.kind", "elsewhere.id"),
        ("m1.twin.id", "d.first.id"),
        ("m2.twin.id", "d.second.id"),
        ("sales.id", "marts.sales.id"),
        ("stock.id", "prod.marts.stock.id"),
        # The table that a view is named after is not the view.
        ("visits.id", "visits.id"),
        ("visits.former", "visits.id"),
        ("visits.day", "visits.seen_date"),
    ],
)
def test_the_rest_is_still_linked(lineage, field, source):
    assert lineage.sources(field) == {source}
