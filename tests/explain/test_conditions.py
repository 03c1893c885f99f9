import pytest
from konstruct import Project
from support import grouped, write

SCHEMA = """
create table o (id int primary key, customer int, amount int);
create table c (id int primary key, name text);
create table p (order_id int, paid int);
"""
PAID = "select * from p where paid > 0"
RANKED = "select id as x, amount, rank() over (order by amount) as r from o"
CONDITIONS = {
    "select id as x from o where amount > 0": ["WHERE  o.amount > 0"],
    "select customer as x from o group by 1 having sum(amount) > 9": [
        "GROUP BY  o.customer",
        "HAVING  SUM(o.amount) > 9",
    ],
    "select id as x from o qualify rank() over (order by amount) = 1": [
        "QUALIFY  RANK() OVER (ORDER BY o.amount) = 1"
    ],
    "select distinct customer as x, amount from o": ["DISTINCT  o.customer, o.amount"],
    "select distinct on (customer) id as x from o order by customer, amount desc": [
        "DISTINCT ON  o.customer ORDER BY o.customer, o.amount DESC"
    ],
    "select id as x from o order by amount desc limit 3": ["LIMIT  3 ORDER BY o.amount DESC"],
    "select id as x from o order by amount": [],
    "select id as x from o except select order_id from p": ["EXCEPT  (o.id) EXCEPT (p.order_id)"],
    "select id as x from o union select order_id from p": ["UNION  UNION(o.id, p.order_id)"],
    "select o.id as x from o full join c using (id)": ["FULL JOIN ON  o.id = c.id"],
    "select o.id as x from o cross join c": ["CROSS JOIN  c"],
    "with unread as (select * from p where paid > 0) select id as x from o": [],
    f"select paid as x from o left join ({PAID}) q on order_id = id": [
        "LEFT JOIN ON  p.order_id = o.id",
        "WHERE (on the optional side of an outer join)  p.paid > 0",
    ],
    "select paid as x from o left join p on order_id = id where paid > 0": [
        "LEFT JOIN ON  p.order_id = o.id",
        "WHERE  p.paid > 0",
    ],
    f"{RANKED} where amount > 0": ["WHERE (before a window)  o.amount > 0"],
    f"select * from ({RANKED}) where amount > 0": ["WHERE  o.amount > 0"],
    f"select x from ({RANKED} where amount > 0)": ["WHERE  o.amount > 0"],
    "select id as x from o where amount > 0 limit 3": [
        "LIMIT  3",
        "WHERE (before a LIMIT)  o.amount > 0",
    ],
    "select * from (select id as x from o limit 3) where x > 0": ["LIMIT  3", "WHERE  o.id > 0"],
    # A LEFT JOIN is left out only if it cannot repeat a row and nothing uses it.
    "select amount as x, name from o left join c on c.id = customer": [],
    "select name as x from o left join c on c.id = customer": ["LEFT JOIN ON  c.id = o.customer"],
    "select amount as x from o left join p on order_id = id": ["LEFT JOIN ON  p.order_id = o.id"],
    "select amount as x from o join c on c.id = customer": ["JOIN ON  c.id = o.customer"],
    "select amount as x from o left join c on c.id = customer where name <> ''": [
        "LEFT JOIN ON  c.id = o.customer",
        "WHERE  c.name <> ''",
    ],
    "select a.amount as x, b.amount from o a left join o b on b.id = a.customer where a.id > 0": [
        "WHERE  o.id > 0"
    ],
    "select b.amount as x from o a left join o b on b.id = a.customer": [
        'LEFT JOIN ON  "o#2".id = "o#1".customer'
    ],
}
NUMBERED = "select *, row_number() over (partition by order_id order by paid) as n from p"
GRAINS = {
    "select id as order_id, amount from o where amount > 0": [{"order_id"}],
    "select amount from o": [],
    "select id + 0 as id from o": [],
    "select order_id, paid, count(*) as n from p group by 1, 2": [{"order_id", "paid"}],
    "select order_id, count(*) as n from p group by order_id, paid": [],
    "select order_id, count(*) as n from p group by rollup (order_id)": [],
    "select distinct paid from p": [{"paid"}],
    f"select * from ({NUMBERED}) where n = 1": [{"order_id"}],
    f"select order_id from ({NUMBERED}) where n <= 2": [],
    f"{NUMBERED} qualify n = 1": [{"order_id"}],
    "select o.id, name from o left join c on c.id = customer": [{"id"}],
    "select o.id, name from c join o on c.id = customer": [{"id"}],
    "select o.id, name from o, c where c.id = customer": [{"id"}],
    "select o.id from c left join o on c.id = customer": [],
    "select o.id from o join c on c.id = customer or c.id = amount": [],
    "select id from o join p on order_id = id": [],
    "select id from o join (select order_id from p group by 1) q on order_id = id": [{"id"}],
    "select id from o join (select distinct * from p) q on order_id = id and paid = 1": [{"id"}],
    "select id, total from o cross join (select sum(paid) as total from p)": [{"id"}],
    "select id, unnest([1, 2]) as n from o": [],
    "select id from o union all select id from c": [],
    "select a.id as l, b.id as r from o a join o b using (id)": [{"l"}, {"r"}],
    "select order_id as id from g0": [{"id"}],
}


@pytest.fixture(scope="module")
def project():
    views = [f"create view c{n} as {sql};" for n, sql in enumerate(CONDITIONS)]
    views += [f"create view g{n} as {sql};" for n, sql in enumerate(GRAINS)]
    added = "create table added as select id from o; insert into added select id from c;"
    return Project.from_sql("\n".join([SCHEMA, *views, added]), dialect="duckdb")


@pytest.mark.parametrize(("number", "sql"), list(enumerate(CONDITIONS)))
def test_a_step_lists_the_conditions_that_bear_on_it(project, number, sql):
    step = project.explain(f"c{number}.x").steps[0]
    assert [f"{c.label}  {c.sql}" for c in step.conditions] == CONDITIONS[sql]


def test_a_relation_keeps_the_join_that_its_column_leaves_out(project):
    sql = "select amount as x, name from o left join c on c.id = customer"
    name = f"c{list(CONDITIONS).index(sql)}"
    assert [condition.label for condition in project.describe(name).conditions] == ["LEFT JOIN ON"]
    assert (name, "LEFT JOIN ON", "c.id = customer") in grouped(project.table("condition"), len)[3]


@pytest.fixture(scope="module")
def keys(project):
    found = {}
    for (relation, _), rows in sorted(grouped(project.table("grain"), lambda row: row[:2]).items()):
        found.setdefault(relation, []).append({row[2].partition(".")[2] for row in rows})
    return found


@pytest.mark.parametrize(("number", "sql"), list(enumerate(GRAINS)))
def test_grain_is_only_what_the_query_proves(keys, number, sql):
    assert keys.get(f"g{number}", []) == GRAINS[sql]


def test_rows_added_later_spoil_a_key(keys):
    assert "added" not in keys


def test_a_key_names_its_entity_and_what_it_rests_on(project):
    assert project.english("g0.amount").grain == (
        "one row per order: g0.order_id is its key, by the primary key on o.id"
    )
    assert project.describe("g6").grain[0].rests_on == ["the DISTINCT in g6"]


@pytest.mark.parametrize(("width", "sizes"), [(100, [100]), (101, [])])
def test_a_key_of_very_many_columns_is_not_derived(tmp_path, width, sizes):
    names = ", ".join(f"c{n}" for n in range(width))
    write(tmp_path, {"wide.sql": f"select {names}, count(*) as n from t group by {names}"})
    assert [len(key.columns) for key in Project(tmp_path).describe("wide").grain] == sizes
