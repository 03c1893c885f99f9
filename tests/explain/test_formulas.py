import pytest
from support import many

POSTGRES = """
create table orders (id int primary key, customer_id int, amount int, cost int, note text);
create table refunds (id int, amount int);
create view base as select id, customer_id, amount * 2 as doubled from orders;
create view spread as
    select max(a.doubled - b.doubled) as widest
    from base a join base b on a.customer_id = b.customer_id;
create view beside as select m.doubled + o.amount as total from base m join orders o on o.id = m.id;
create view margins as
    with m as (select amount - cost as margin, -cost as debit from orders)
    select 100 / margin as inverse, 1 - debit as lost, sum(margin) over () as total from m;
create view movements as select amount from orders union all select -amount from refunds;
create table ledger (amount int);
insert into ledger select amount from orders;
insert into ledger select amount from refunds;
update ledger set amount = amount + 1;
create view shares as
    select amount / (select sum(amount) from refunds where id > 0) as share from orders;
create view counted as
    with recursive r as (select id as n from orders union all select n + 1 from r where n < 9)
    select n from r;
create view guessed as select mystery + 1 as x from left_side, right_side;
create view parsed as select (parse_note(note)).code from orders;
create view apart as with p as (select count(*) n from a), q as (select count(*) n from b)
    select p.n - q.n as d, p.n * p.n as square from p, q;
create view twice as select p.n - q.n as d
    from (select count(*) n from a where x) p, (select count(*) n from a where y) q;
"""
BIGQUERY = """
create table contacts as select struct(id, note as email) as contact from orders;
create table contact_ids as select contact.id from contacts;
create table typed as select s.y from (select struct<x int64, y float64>(id, cost) s from orders);
create table halves as select safe_divide(doubled, 2) as half from base;
create table codes as select s.code, s.a.b.c.d.e from (select parse_json(note) as s from orders);
"""
STEP = "create view m{0} as select l.id, l.x + r.x as x from m{1} l join m{1} r on l.id = r.id;"
DIAMOND = "create table m0 (id int, x int);" + "".join(STEP.format(n + 1, n) for n in range(60))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    scripts = {
        "one": ("postgres", POSTGRES),
        "two": ("bigquery", BIGQUERY),
        "diamond": ("duckdb", DIAMOND),
        "parts": ("tsql", "create view parts as select split_part(a, b, 1) as c from t"),
        "method": ("duckdb", "create view method as select a.my_macro(b) as c from t"),
    }
    return many(tmp_path_factory.mktemp("formulas"), scripts)


@pytest.mark.parametrize(
    ("column", "composed"),
    [
        ("spread.widest", 'MAX(("orders#(base#1)".amount * 2) - ("orders#(base#2)".amount * 2))'),
        ("beside.total", '("orders#(base)".amount * 2) + orders.amount'),
        ("margins.inverse", "100 / (orders.amount - orders.cost)"),
        ("margins.lost", "1 - (-orders.cost)"),
        ("margins.total", "SUM(orders.amount - orders.cost) OVER ()"),
        ("movements.amount", "UNION(orders.amount, -refunds.amount)"),
        ("ledger.amount", "UNION(orders.amount, refunds.amount, ledger.amount + 1)"),
        (
            "shares.share",
            "orders.amount / (SELECT SUM(refunds.amount) FROM refunds WHERE refunds.id > 0)",
        ),
        ("counted.n", "UNION(orders.id, r.n + 1)"),
        ("contact_ids.id", "orders.id"),
        ("typed.y", "CAST(orders.cost AS FLOAT64)"),
        ("halves.half", "SAFE_DIVIDE(orders.amount * 2, 2)"),
        ("parsed.code", "(PARSE_NOTE(orders.note)).code"),
        ("codes.code", "(PARSE_JSON(orders.note)).code"),
        ("codes.e", "(PARSE_JSON(orders.note)).a.b.c.d.e"),
        # sqlglot takes it that T-SQL has no such function.
        ("parts.c", "SPLIT_PART(t.a, t.b, 1)"),
        ("apart.d", "COUNT(a.*) - COUNT(b.*)"),
        ("apart.square", "COUNT(*) * COUNT(*)"),
    ],
)
def test_formula_is_composed_down_to_the_sources(project, column, composed):
    assert project.explain(column).composed == composed


def test_a_field_comes_only_from_what_fills_it_across_models(project):
    assert project.explain("contact_ids.id").sources == ["orders.id"]
    assert "contact_ids.id" not in {n.id for n in project.impact("orders.note").nodes}
    assert "contacts.contact" in {n.id for n in project.impact("orders.note").nodes}


def test_a_gap_is_named_where_it_stops_the_formula(project):
    explanation = project.explain("guessed.x")
    assert (explanation.composed, explanation.sources) == ("mystery + 1", [])
    assert [gap.line for gap in explanation.gaps] == [22]


def test_a_source_is_its_own_formula(project):
    explanation = project.explain("orders.amount")
    assert (explanation.formula, explanation.steps, explanation.type) == (
        "orders.amount",
        [],
        "INT",
    )


def test_type_is_inferred_only_from_known_types(project):
    assert project.explain("base.doubled").type == "INT"
    assert project.explain("guessed.x").type is None


def test_a_diamond_of_models_names_its_shared_parts(project):
    explanation = project.explain("m60.x", english=True)
    assert len(explanation.steps) == 60
    assert explanation.sources == ["m0.x"]
    assert max(len(part.formula) for part in explanation.parts) < 400
    assert "m0#" in explanation.parts[-1].formula
    readings = explanation.english.sentence.removeprefix("m60.x is ").rstrip(".").split(" plus ")
    assert sorted(readings) == [f"[x (the {n} reading of m59)]" for n in ("first", "second")]


def test_a_method_call_is_composed_with_its_column(project):
    assert project.explain("method.c").composed.lower() == "t.a.my_macro(t.b)"


def test_counts_of_two_readings_say_which(project):
    counts = project.explain("twice.d").composed.split(" - ")
    assert sorted(counts) == ['COUNT("a#1".*)', 'COUNT("a#2".*)']
