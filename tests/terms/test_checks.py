"""The checks required-filter and one-formula-per-measure."""

import itertools
import random

import duckdb
import pytest
import sqlglot
from konstruct import Project
from konstruct.terms.implication import implies
from support import write

SOURCES = """
create table orders (id int primary key, shop int, status text, amount int);
create table lines (order_id int, price int);
create table shops (id int primary key, rate int, status text);
create table drafts (id int, status text, amount int);
create view pairs as select a.amount, a.status, b.status as other_status
    from orders a join orders b on a.shop = b.shop;
create view staged as select id, shop, status as state, amount from orders;
create view valid as select id, shop, amount from staged where state <> 'void';
"""
TOTAL = "select sum(amount) as x from "
TWICE = "select sum(a.amount) as x from orders a "
PASSING = {
    "own_reading": TWICE + "join orders b on a.shop = b.shop where a.status <> 'void'",
    "own_reading_later": TOTAL + "pairs where status <> 'void'",
    "both_readings": TOTAL + "pairs where other_status <> 'void' and status <> 'void'",
    "own_reading_in_a_case": "select sum(if(status = 'paid', amount, 0)) as x from pairs",
    "same_row": TWICE + "join valid using (id)",
    "same_row_tested": TWICE + "join staged b on a.id = b.id where b.state <> 'void'",
    "same_row_in": TWICE + "where id in (select id from valid)",
    "same_row_exists": TWICE + "where exists (from staged b where b.id = a.id and state = 'paid')",
    "above_average": TOTAL + "valid where amount > (select avg(amount) from orders)",
    "counted_pairs": "select count(*) as x from valid join orders using (shop)",
    "direct": TOTAL + "orders where amount > 0 and 'void' != status",
    "upstream": TOTAL + "valid",
    "stricter": TOTAL + "staged where state in ('paid', 'sent')",
    "negated": TOTAL + "orders where not (status = 'void' or amount < 0)",
    "joined": "select sum(price) as x from lines join valid on valid.id = order_id",
    "semi": "select sum(price) as x from lines where order_id in (select id from valid)",
    "in_the_on": TOTAL + "shops s left join orders o on o.shop = s.id and o.status <> 'void'",
    "in_a_case": "select sum(case when status <> 'void' then amount else 0 end) as x from orders",
    "in_a_filter": "select count(*) filter (where status <> 'void') as x from orders",
    "counted": "select count(*) as x from valid",
    "both_branches": "select count(*) as x from (from valid union all from valid)",
    "with_a_rate": "select s.rate * t.total as x from shops s left join "
    "(select shop, sum(amount) as total from valid group by shop) t on t.shop = s.id",
}
FAILING = {
    "other_reading": TWICE + "join orders b on a.shop = b.shop where b.status <> 'void'",
    "other_reading_later": TOTAL + "pairs where other_status <> 'void'",
    "either_reading": TOTAL + "pairs where other_status = 'paid' or status = 'sent'",
    "other_reading_in_a_case": "select sum(if(other_status = 'paid', amount, 0)) as x from pairs",
    "other_row": TWICE + "join valid using (shop)",
    "other_row_in": TWICE + "where shop in (select shop from valid)",
    "next_row": TWICE + "join valid on valid.id = a.id + 1",
    "absent": TOTAL + "orders",
    "other_value": TOTAL + "orders where status <> 'held'",
    "either": TOTAL + "orders where status <> 'void' or amount > 5",
    "namesake": TOTAL + "orders o join shops s on s.id = o.shop where s.status <> 'void'",
    "outer": "select sum(price) as x from lines left join valid on valid.id = order_id",
    "kept_side": TOTAL + "orders o left join shops s on o.shop = s.id and o.status <> 'void'",
    "anti": "select sum(price) as x from lines where order_id not in (select id from valid)",
    "one_branch": TOTAL + "(select amount from valid union all select amount from orders)",
    "other_arm": "select sum(case when status <> 'void' then 0 else amount end) as x from orders",
    "zeros": "select count(case when status <> 'void' then 1 else 0 end) as x from orders",
    "unused": "with v as (from valid) " + TOTAL + "orders",
    "all_counted": "select count(*) as x from orders",
    "regrouped": TOTAL + "orders join (select shop from valid group by shop) using (shop)",
}
UNSURE = {
    "no_key": TOTAL + "drafts where id in (select id from drafts where status <> 'void')",
}
FORMULAS = {
    "by_order": "select id, sum(amount * 2) as gross from valid group by id",
    "by_shop": "select shop, coalesce(sum(2 * amount), 0) as y from valid group by shop",
    "rolled_up": "select sum(gross) as y from by_order",
    "tripled": "select sum(amount * 3) as y from valid",
    "unfiltered": "select sum(amount * 2) as y from orders",
    "unbound": "select sum(amount) as gross from valid",
}
DEFINITIONS = f"""terms:
  - name: Sales
    required_filters: orders.status <> 'void'
    columns: {", ".join(f"{name}.x" for name in PASSING | FAILING)}
  - name: Bare
    required_filters: status <> 'void'
    columns: upstream.x, absent.x, namesake.x
  - name: Drafted
    required_filters: drafts.status <> 'void'
    columns: no_key.x
  - name: Gross
    kind: measure
    columns: by_order.gross, by_shop.y, rolled_up.y, tripled.y, unfiltered.y
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {f"{name}.sql": sql for name, sql in (PASSING | FAILING | UNSURE | FORMULAS).items()}
    files |= {"sources.sql": SOURCES, "definitions.yml": DEFINITIONS}
    files["konstruct.toml"] = (
        'dialect = "duckdb"\n[checks.one-formula-per-measure]\nname = "wide"\nnamesakes = true'
    )
    return Project(write(tmp_path_factory.mktemp("checks"), files))


def test_required_filter(project):
    verdict = project.check(only="required-filter")
    assert {(f.row["term"], f.row["column"], f.file) for f in verdict.findings} == {
        *(("Sales", f"{name}.x", f"{name}.sql") for name in FAILING),
        ("Bare", "absent.x", "absent.sql"),
    }
    doubts = {(doubt.file, doubt.line): doubt.message for doubt in verdict.inconclusive}
    assert "no known key makes them one row" in doubts.pop(("no_key.sql", 1))
    assert doubts == {
        ("definitions.yml", 6): "status could be orders.status or shops.status: write which"
    }
    assert (verdict.findings[0].proof[0].file, verdict.findings[0].proof[0].line) in {
        ("definitions.yml", 3),
        ("definitions.yml", 6),
    }


def test_one_formula_per_measure(project):
    findings = project.check(only="wide").findings
    usual = "SUM(orders.amount * 2)"
    assert {f.file: (f.row["other"], f.row["difference"]) for f in findings} == {
        "tripled.sql": ("by_order.gross", f"it is SUM(orders.amount * 3), and not {usual}"),
        "unfiltered.sql": ("by_order.gross", "it lacks WHERE orders.status <> 'void'"),
        "unbound.sql": ("by_order.gross", f"it is SUM(orders.amount), and not {usual}"),
    }


def test_with_no_terms_neither_check_passes():
    verdict = Project.from_sql("select 1 as x").check(
        only=["required-filter", "one-formula-per-measure"]
    )
    assert [check.status for check in verdict.checks] == ["inconclusive"] * 2


def test_an_implication_is_never_claimed_against_the_data():
    chance = random.Random(11)
    tests = [f"a {sign} {n}" for sign in ("=", "<>", "<", "<=", ">", ">=") for n in (1, 2)]
    tests += ["2 > a", "a in (1, 2)", "a not in (1, 3)", "a in (1, null)", "a between 1 and 2"]
    tests += ["a is null", "a is not null", "b", "b = false", "b is true", "b is not true", "a = a"]
    shapes = ("not ({})", "({}) and ({})", "({}) or ({})", "not (({}) or ({}))")
    tests += [chance.choice(shapes).format(*chance.sample(tests, 2)) for _ in range(60)]
    rows = duckdb.sql(
        f"select {', '.join(f'coalesce({test}, false)' for test in tests)} "
        "from unnest([0, 1, 1.5, 2, 3, null]) t(a), unnest([true, false, null]) u(b)"
    ).fetchall()
    kept = [{at for at, row in enumerate(rows) if row[n]} for n in range(len(tests))]
    trees = [sqlglot.parse_one(test) for test in tests]
    claimed = [
        (one, other)
        for one, other in itertools.product(range(len(tests)), repeat=2)
        if implies(trees[one], trees[other])
    ]
    assert len(claimed) > 10 * len(tests)
    assert not [(tests[one], tests[other]) for one, other in claimed if kept[one] - kept[other]]
