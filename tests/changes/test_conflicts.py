import pytest
from konstruct import Project

SQL = """
create table orders (id int, customer int, amount int, tax int, status text);
create table refunds (id int, amount int);
create view paid as select id, customer, amount / 100 as dollars from orders where status = 'paid';
create view by_customer as select customer, sum(dollars) as revenue, count(*) as n
    from paid group by 1;
create view report as select revenue from by_customer where revenue > 10;
create view overall as select sum(amount / 100) as revenue, count(*) as n
    from orders where not 'paid' <> status;
create view gross as select sum(amount / 100) as revenue from orders;
create view tenths as select sum(amount / 10) as revenue from orders where status = 'paid';
create view returned as select count(*) as n, max(id) as last_id from refunds;
create view one as select id, amount + tax as charged from orders where id > 1;
create view other as select id, tax + amount as charged from orders;
create view amounts as select id, amount from orders;
create view before_tax as select amount as net from amounts;
create view after_tax as select amount - tax as net from orders;
create view refund_ids as select id from refunds;
"""


@pytest.fixture(scope="module")
def project():
    return Project.from_sql(SQL, dialect="duckdb")


def ways(conflicts):
    return {c.name: [(way.columns, way.differences) for way in c.calculations] for c in conflicts}


def test_namesakes_are_grouped_by_calculation_with_what_differs(project):
    assert ways(project.conflicts()) == {
        "revenue": [
            (["by_customer.revenue", "report.revenue", "overall.revenue"], []),
            (["gross.revenue"], ["lacks WHERE orders.status = 'paid'"]),
            (["tenths.revenue"], ["10 in place of 100"]),
        ],
        "net": [
            (["after_tax.net"], []),
            (["before_tax.net"], ["orders.amount in place of orders.amount - orders.tax"]),
        ],
        "n": [
            (["by_customer.n", "overall.n"], []),
            (
                ["returned.n"],
                ["has FROM refunds", "lacks WHERE orders.status = 'paid'", "lacks FROM orders"],
            ),
        ],
    }


def test_plain_copies_of_different_sources_conflict_only_when_asked_about(project):
    (conflict,) = project.conflicts("id")
    assert [way.formula for way in conflict.calculations] == ["orders.id", "refunds.id"]
