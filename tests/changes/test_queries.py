"""One query before and after, and what `diff` must say of it. All are compared in one project."""

import pytest
from changes.repositories import by_relation, compared

SCHEMA = """
create table orders (
    id int primary key, customer int, amount int, status text, tags int[], day date);
create table customers (id int primary key, name text, tier int, referrer int);
create table notes (order_id int, body text);
"""
JOIN = "from orders o left join customers c on c.id = o.customer"
NOTES = "from orders o left join notes n on n.order_id = o.id"
STAFF = "from customers a join customers b on b.id = a.referrer"
VALUES = "select x from (values {}) t(x)".format(", ".join(f"({n})" for n in range(30)))
DIAMOND = ", ".join(
    f"d{n + 1} as (select a.id, a.x + b.x as x from d{n} a join d{n} b on a.id < b.id)"
    for n in range(25)
)
DIAMOND = f"with d0 as (select id, amount as x from orders), {DIAMOND} select x from d25"


def ring(order):
    """Eight readings, of which the query says exactly the same."""
    tests = " and ".join(f"r{n}.referrer = r{(n + 1) % 8}.id" for n in sorted(order, reverse=True))
    return f"select count(*) as x from {', '.join(f'customers r{n}' for n in order)} where {tests}"


def where(test):
    return f"select id from orders where {test}"


def value(sql, source="orders"):
    return f"select {sql} as x from {source}"


REFACTORS = {
    "layout": (
        value("Sum(amount) over (order by id rows 1 preceding)"),
        "SELECT /* total */ SUM(AMOUNT)\nOVER (ORDER BY ID ASC ROWS 1 PRECEDING) X FROM ORDERS",
    ),
    "spelling": (value("amount::int != 1"), value("(CAST(amount AS INTEGER) <> 1)")),
    "commuted": (value("amount * 2 + id"), value("id + 2 * amount")),
    "de_morgan": (
        where("not (amount >= 1 or status = 'a')"),
        where("'a' <> status and 1 > amount"),
    ),
    "not_between": (where("amount not between 1 and 2"), where("amount > 2 or amount < 1")),
    "not_in": (where("status not in ('a', 'b')"), where("not status in ('b', 'a')")),
    "not_like": (where("status not like 'a%'"), where("not (status like 'a%')")),
    "flag_in_a_cte": (
        where("amount < 1 and id > 2"),
        "with t as (select *, amount >= 1 as big from orders where id > 2) select id from t "
        "where not big",
    ),
    "having": (
        "select customer, sum(amount) as x from orders group by 1 having sum(amount) > 1",
        "with t as (select customer, sum(amount) as x from orders group by customer) select "
        "* from t where x > 1",
    ),
    "filter_on_a_key": (
        "select customer, sum(amount) as x from orders where customer > 1 group by 1",
        "select * from (select customer, sum(amount) as x from orders group by all) where "
        "customer > 1",
    ),
    "qualify": (
        "select id from orders qualify row_number() over (partition by customer order by day) = 1",
        "with t as (select id, row_number() over w as n from orders window w as (partition "
        "by customer order by day)) select id from t where n = 1",
    ),
    "optional_filter": (
        f"select o.id, c.name {JOIN} and c.tier = 1",
        "with gold as (select * from customers where tier = 1) select o.id, c.name from "
        "orders o left join gold c on o.customer = c.id",
    ),
    "strict_value_before_a_join": (
        f"select upper(c.name) as x {JOIN}",
        "select c.x from orders o left join (select id, upper(name) as x from customers) c "
        "on c.id = o.customer",
    ),
    "join_into_a_cte": (
        f"select o.id, c.name, n.body {JOIN} join notes n on n.order_id = o.id",
        f"with j as (select o.id, c.name {JOIN}) select j.*, body from j join notes on "
        "order_id = j.id",
    ),
    "right_join": (
        f"select c.name {JOIN}",
        "select c.name from customers c right join orders o on c.id = o.customer",
    ),
    "using": (
        "select amount from orders join customers using (id)",
        "select amount from customers c join orders o on o.id = c.id",
    ),
    "self_join_aliases": (
        f"select a.name, b.name as other {STAFF}",
        "select b.name, a.name as other from customers a join customers b on b.referrer = a.id",
    ),
    "branches": (
        "select 'a' as k, amount as v from orders union all select 'b', id from orders union "
        "all select 'c', 1",
        "with t as (select 'c' as k, 1 as v union all select 'b', id from orders) select * "
        "from t union all select 'a', amount from orders",
    ),
    "nested_unions": (
        "select id from orders union select id from customers union select order_id from notes",
        "select id from customers union (select order_id from notes union select id from orders)",
    ),
    "subquery_into_a_cte": (
        where("id in (select order_id from notes where body > '')"),
        "with n as (select order_id as k from notes where body > '') select id from orders "
        "where id in (select k from n)",
    ),
    "star_spelled_out": ("select * from notes", "select body, order_id from notes"),
    "limit_in_a_cte": (
        "select id from orders order by 1 limit 3",
        "with t as (select id from orders order by id limit 3) select * from t",
    ),
    "into_each_branch": (
        "select id + 1 as x, 'k' as k from orders where amount > 1 "
        "union all select id + 1, 'k' from customers where tier > 1 and name > ''",
        "with t as (select id, amount as n from orders union all select id, tier from customers "
        "where name > '') select id + 1 as x, 'k' as k from t where n > 1",
    ),
    "order_by_an_alias": (
        "select o.id as x from orders o order by o.id",
        "with t as (select id as x from orders) select * from t order by 1",
    ),
    "alike_readings": (ring(range(8)), ring([3, 0, 6, 1, 7, 5, 2, 4])),
    "unread_cte_added": (value("id"), f"with n as (select 1 {NOTES} where id > 1) {value('id')}"),
    "unread_cte_removed": (f"with n as (from notes where body > '') {value('id')}", value("id")),
    "between": (where("amount between 1 and 2"), where("amount >= 1 and 2 >= amount")),
    "negated_comparison": (where("not amount >= id"), where("amount < id")),
    "diamond": (DIAMOND, DIAMOND.replace("a.id < b.id", "b.id > a.id")),
}

CHANGES = {
    "case_of_a_literal": (value("status = 'paid'"), value("status = 'Paid'"), "changed x"),
    "number_to_text": (value("coalesce(status, 1)"), value("coalesce(status, '1')"), "changed x"),
    "cast": (value("amount::decimal(9, 2)"), value("amount::decimal(9, 1)"), "changed x"),
    "try_cast": (value("cast(status as int)"), value("try_cast(status as int)"), "changed x"),
    "frame": (
        value("sum(amount) over (order by day rows 1 preceding)"),
        value("sum(amount) over (order by day range 1 preceding)"),
        "changed x",
    ),
    "nulls_first": (
        value("rank() over (order by day)"),
        value("rank() over (order by day nulls first)"),
        "changed x",
    ),
    "distinct_count": (value("count(customer)"), value("count(distinct customer)"), "changed x"),
    "order_of_cases": (
        value("case when id > 1 then 1 when id > 0 then 2 end"),
        value("case when id > 0 then 2 when id > 1 then 1 end"),
        "changed x",
    ),
    "concatenation": (value("status || id"), value("id || status"), "changed x"),
    "brackets": (value("id - (amount - 1)"), value("id - amount - 1"), "changed x"),
    "not_all": (
        where("not id >= all (select tier from customers)"),
        where("id < all (select tier from customers)"),
        "rows",
    ),
    "is_not_true": (where("not (id > 1)"), where("(id > 1) is not true"), "rows"),
    "distinct": (value("status"), "select distinct status as x from orders", "rows"),
    "union_all": (
        "select id from orders union select id from customers",
        "select id from orders union all select id from customers",
        "rows",
    ),
    "repeated_branch": (
        "select id from orders",
        "select id from orders union all select id from orders",
        "rows",
        "changed id",
    ),
    "crossed_branches": (
        "select 'a' as k, 1 as v from orders union all select 'b', 2 from customers",
        "select 'a' as k, 2 as v from orders union all select 'b', 1 from customers",
        "changed v",
    ),
    "left_to_inner": (f"select o.id {NOTES}", f"select o.id {NOTES.replace('left ', '')}", "rows"),
    "on_to_where": (
        f"select o.id {NOTES} and n.body > ''",
        f"select o.id {NOTES} where n.body > ''",
        "rows",
    ),
    "inner_on_to_where": (
        "select body from orders join notes on order_id = id and id > 1",
        "select body from orders join notes on order_id = id where id > 1",
        "rows",
    ),
    "repeating_join": ("select id from orders", f"select o.id {NOTES}", "rows"),
    "across_a_window": (
        "select id, rank() over (order by day) as x from orders where id > 1",
        "select * from (select id, rank() over (order by day) as x from orders) where id > 1",
        "rows",
    ),
    "across_a_limit": (
        "select id from orders where id > 1 order by day limit 2",
        "select * from (select id from orders order by day limit 2) where id > 1",
        "rows",
    ),
    "coalesce_before_a_join": (
        f"select coalesce(c.tier, 0) as x {JOIN}",
        "select c.x from orders o left join (select id, coalesce(tier, 0) as x from "
        "customers) c on c.id = o.customer",
        "changed x",
    ),
    "readings_swapped": (
        f"select a.name, b.name as other {STAFF}",
        f"select b.name, a.name as other {STAFF}",
        "changed name",
        "changed other",
    ),
    "other_reading": (
        f"select a.id, b.name {STAFF}",
        f"select a.id, a.name {STAFF}",
        "changed name",
    ),
    "one_more_column": (
        "select a.id from customers a join customers b on a.tier = b.tier",
        "select a.id, b.name from customers a join customers b on a.tier = b.tier",
        "added name",
    ),
    "total_of_one_reading": (
        "select count(*) as n from orders a join orders b on a.day = b.day",
        "select count(*) as n, max(b.amount) as x from orders a join orders b on a.day = b.day",
        "added x",
    ),
    "window_added": (
        where("id > 1"),
        "select id, rank() over (order by id) as x from orders where id > 1",
        "added x",
    ),
    "subquery": (
        value("(select max(tier) from customers where tier > 1)"),
        value("(select max(tier) from customers where tier > 2)"),
        "changed x",
    ),
    "correlation": (
        where("exists (from notes where order_id = id)"),
        where("exists (from notes where order_id = customer)"),
        "rows",
    ),
    "offset": (
        "select id from orders order by id limit 3",
        "select id from orders order by id limit 3 offset 1",
        "rows",
    ),
    "order_into_a_list": (
        value("list(id)", "(select id from orders order by id)"),
        value("list(id)", "(select id from orders order by id desc)"),
        "changed x",
    ),
    "final_order": (
        "select id from orders order by id",
        "from orders select id order by -id",
        "rows",
    ),
    "into_one_branch": (
        "select id from orders where id > 1 union all select id from customers",
        "from (select id from orders union all select id from customers) where id > 1",
        "rows",
    ),
    "window_into_each_branch": (
        "select sum(id) over () as x from orders union all select sum(id) over () from customers",
        value("sum(id) over ()", "(select id from orders union all select id from customers)"),
        "changed x",
    ),
    "natural": ("select 1 as x from here natural join there", value("1", "here, there"), "rows"),
    "method": (value("status.upper()"), value("day.upper()"), "changed x"),
    "rollup": (
        "select status, count(*) as n from orders group by status",
        "select status, count(*) as n from orders group by rollup (status)",
        "rows",
    ),
    "left_unnest": (
        value("id", "orders cross join unnest(tags)"),
        value("id", "orders left join unnest(tags) on true"),
        "rows",
    ),
    "series": (value("1", "generate_series(1, 5)"), value("1", "generate_series(1, 6)"), "rows"),
    "late_value": (VALUES, VALUES.replace("(27)", "(72)"), "rows"),
    "sample": (
        value("id", "orders using sample 10"),
        value("id", "orders using sample 20"),
        "rows",
    ),
    "random_twice": (
        "select r as a, r as b from (select random() as r)",
        "select random() as a, random() as b",
        "changed b",
    ),
    "recursion": (
        "with recursive t as (select 1 as n union all select n + 1 from t where n < 5) from t",
        "with recursive t as (select 1 as n union all select n + 1 from t where n < 6) from t",
        "rows",
    ),
    "renamed": (
        "select id, amount / 100 as x from orders",
        "select amount / 100 as y, id from orders",
        "renamed y",
    ),
    "replaced": (value("amount"), "select amount + 1 as y from orders", "removed x", "added y"),
    "hidden_by_a_star": (
        "select * exclude (a) from outside",
        "select * exclude (b) from outside",
        "changed *",
    ),
    "deep_in_a_diamond": (DIAMOND, DIAMOND.replace("amount as x", "-amount as x"), "changed x"),
    "inserted_by_position": (
        "create table {0} (a int, b int); insert into {0} select id, amount from orders",
        "create table {0} (a int, b int); insert into {0} select amount, id from orders",
        "changed a",
        "changed b",
    ),
    "declared_type": (
        "create table {0} (a int, b int)",
        "create table {0} (a bigint, c text)",
        "changed a",
        "removed b",
        "added c",
    ),
    "second_insert": (
        "insert into {0} select id from orders",
        "insert into {0} select id from orders; insert into {0} select id from orders where id > 1",
        "rows",
    ),
    "deletion": (
        "create table {0} as from notes; delete from {0} where body = ''",
        "create table {0} as from notes; delete from {0} where body <> ''",
        "rows",
    ),
}

IN_DIALECTS = {
    "tsql": (value("a + b", "letters"), value("b + a", "letters"), "changed x"),
    "bigquery": (
        value("id", "t, unnest(t.items)"),
        value("id", "t left join unnest(t.items)"),
        "rows",
    ),
    "snowflake": (
        value("f.value", "t, lateral flatten(input => items) f"),
        value("f.value", "t, lateral flatten(input => items, outer => true) f"),
        "rows",
    ),
    "spark": (value("id", "t version as of 1"), value("id", "t version as of 2"), "rows"),
}
CASES = REFACTORS | CHANGES | IN_DIALECTS


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    dialects = "".join(f'"{name}.sql" = "{name}"\n' for name in IN_DIALECTS)
    before = {"schema.sql": SCHEMA, "konstruct.toml": f'dialect = "duckdb"\n[dialects]\n{dialects}'}
    before |= {f"{name}.sql": case[0].format(name) for name, case in CASES.items()}
    after = {f"{name}.sql": case[1].format(name) for name, case in CASES.items()}
    return compared(tmp_path_factory.mktemp("queries"), before, after, english=True)


@pytest.mark.parametrize("name", CASES)
def test_the_changes_are_those_that_the_sql_makes(diff, name):
    assert by_relation(diff).get(name, set()) == set(CASES[name][2:])


def test_everything_could_be_compared_and_each_change_is_named(diff):
    assert diff.unknown == []
    assert [
        change.name for change in diff.changes if change.was == change.now and not change.note
    ] == []


def said(diff, name):
    change = next(change for change in diff.changes if change.relation == name)
    return change.was, change.now


def test_only_the_conditions_that_differ_are_shown(diff):
    assert said(diff, "across_a_window") == (
        "WHERE (before a window) orders.id > 1",
        "WHERE orders.id > 1",
    )
    assert said(diff, "repeating_join") == (
        None,
        "FROM notes\nLEFT JOIN ON notes.order_id = orders.id",
    )
    assert said(diff, "renamed") == ("x", "y")


def test_a_change_is_worded_in_english(diff):
    change = next(change for change in diff.changes if change.relation == "distinct_count")
    assert "distinct" not in change.was_english.removeprefix("distinct_count")
    assert "the number of distinct values of [customer]" in change.now_english
