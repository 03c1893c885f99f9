"""The shipped checks take BI models for what they are."""

from konstruct import Project
from support import write

FILES = {
    "warehouse.sql": """
        create table s.people (id int primary key, budget int);
        create table s.orders (person int, amount int);
    """,
    "M.SemanticModel/definition/model.tmdl": """
table People
\tcolumn id
\tcolumn budget
\tmeasure Share = SUM(People[budget]) / SUM(Orders[amount])
\tpartition p = m
\t\tsource = Sql.Database("h", "d"){[Schema="s",Item="people"]}[Data]
table Orders
\tcolumn person
\tcolumn amount
\tcolumn budget
\tmeasure Inflated = SUM(Orders[budget])
\tpartition p = m
\t\tsource = Sql.Database("h", "d",
\t\t\t[Query="select person, amount, budget from s.orders join s.people on id = person"])
relationship r
\tfromColumn: Orders.person
\ttoColumn: People.id
""",
    "v.model.lkml": """
view: o { sql_table_name: s.orders ;; dimension: amount {} dimension: spare { sql: 1 ;; } }
view: p {
  sql_table_name: s.people ;;
  measure: mixed { type: number sql: SUM(${TABLE}.budget) - SUM(${o.amount}) ;; }
}
""",
}


def test_only_a_real_join_inflates_a_total_and_no_field_is_unused(tmp_path):
    findings = Project(write(tmp_path, FILES)).check(only=["fan-out", "unused-column"]).findings
    assert [finding.check for finding in findings] == ["fan-out"]
    assert "for inflated" in findings[0].message
