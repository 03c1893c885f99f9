"""Entities, relationships and measures. Each expected value follows from the SQL."""

import json

import duckdb
import pytest
from datalog.oracle import needs_souffle
from konstruct import KonstructError, Project
from support import printed, write

SQL = """
create table raw.customers (id int primary key, referred_by int, country text);
create table raw.orders (id int, buyer int, payer int, total int, placed date);
create table stg_stripe__payments (id int, order_ref int references raw.orders (id), cents int);
create table crm.customers (customer_id int, tier text);
create table invoices (id int, order_id int unique);
create table categories (id int);
create table order_categories (order_id int, category_id int, primary key (order_id, category_id));
create table tbl_sup (sup_no int, name text);
create table raw.addresses (id int, owner int);
create table größe_line_items (id int);
create view stg_orders as
    select id as order_id, cast(buyer as bigint) as customer_id, payer, total from raw.orders;
create view bought as select o.order_id, c.country from stg_orders o
    join raw.customers c on c.id = o.customer_id;
create view paid as select o.order_id from stg_orders o, raw.customers c
    where o.payer = c.id;
create view referrals as select c.id as referred, r.country from raw.customers c
    left join raw.customers r on r.id = c.referred_by;
create view billed as select i.id as invoice from invoices i join stg_orders o using (order_id);
create view tagged as select 1 as one from order_categories x
    join stg_orders o on o.order_id = x.order_id join categories c on c.id = x.category_id;
create view parties as select id as party_id from raw.customers union select sup_no from tbl_sup;
create view offset_join as select a.owner from raw.addresses a
    join raw.customers c on c.id = a.owner + 1;

create view spend as with totals as (
        select customer_id, sum(total) as spent, count(*) as n, max(order_id) as last_order
        from stg_orders group by customer_id)
    select customer_id, spent, spent / n as basket, last_order, n > 1 as is_regular,
        case when spent > 9 then 'big' else 'small' end as size
    from totals;
create view spend_copy as select spent as outlay, spent * 2 as doubled from spend;
"""
DEFINITIONS = """
terms:
  - {name: Supplier, kind: entity, synonyms: vendor, columns: tbl_sup.sup_no,
     definition: Sells to us.}
  - {name: Order value, kind: measure, columns: stg_orders.total}
"""
PROGRAM = """
.output entity, entity_key, entity_column, relationship, relationship_evidence
.output measure, measure_formula
"""
SETTINGS = '[warehouses.w]\ntype = "duckdb"\npath = "w.duckdb"'
CUSTOMER = "customer (raw.customers)"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"a.sql": SQL, "definitions.yml": DEFINITIONS}
    return Project(write(tmp_path_factory.mktemp("ontology"), files), dialect="duckdb")


@pytest.fixture(scope="module")
def ontology(project):
    return project.ontology()


def test_entities_are_named_by_convention_or_term_and_told_apart_by_lineage(ontology):
    assert {entity.name: entity.status for entity in ontology.entities} == {
        CUSTOMER: "declared",
        "customer (crm.customers)": "inferred",
        "order": "inferred",
        "payment": "inferred",
        "invoice": "inferred",
        "category": "inferred",
        "address": "inferred",
        "größe line item": "inferred",
        "supplier": "declared",
        "party": "inferred",
    }


def test_a_key_is_followed_through_renames_and_casts(ontology):
    (customer,) = (entity for entity in ontology.entities if entity.name == CUSTOMER)
    assert {"raw.customers.id", "spend.customer_id"} <= {*customer.keys}
    assert {"raw.orders.buyer", "stg_orders.customer_id"} <= {*customer.references}
    assert not {"raw.addresses.owner", "parties.party_id"} & {*customer.references}


def test_each_relationship_has_its_cardinality_and_only_its_own_evidence(ontology):
    assert {
        (r.child, r.parent, r.column): (r.cardinality, r.status, [e.line for e in r.evidence])
        for r in ontology.relationships
    } == {
        ("order", CUSTOMER, "raw.orders.buyer"): ("many_to_one", "inferred", [15]),
        ("order", CUSTOMER, "raw.orders.payer"): ("many_to_one", "inferred", [17]),
        (CUSTOMER, CUSTOMER, "raw.customers.referred_by"): ("many_to_one", "inferred", [19]),
        ("payment", "order", "stg_stripe__payments.order_ref"): ("many_to_one", "declared", [4]),
        ("invoice", "order", "invoices.order_id"): ("one_to_one", "inferred", [20]),
        ("category", "order", "order_categories.order_id"): ("many_to_many", "inferred", [22, 22]),
    }


def test_measures_are_totals_and_terms_but_not_labels_or_copies(ontology):
    total = "SUM(orders.total)"
    assert {m.column: (m.name, m.entity, m.status, m.formula) for m in ontology.measures} == {
        "stg_orders.total": ("Order value", "order", "declared", "orders.total"),
        "spend.spent": ("spent", CUSTOMER, "inferred", total),
        "spend.basket": ("basket", CUSTOMER, "inferred", f"{total} / COUNT(*)"),
        "spend_copy.doubled": ("doubled", None, "inferred", f"{total} * 2"),
    }


def test_one_entity_is_shown_by_name_or_synonym(project):
    found = project.ontology("Vendor")
    assert [(e.name, e.definition) for e in found.entities] == [("supplier", "Sells to us.")]
    assert (found.relationships, found.measures) == ([], [])
    with pytest.raises(KonstructError, match="Did you mean 'invoice'"):
        project.ontology("invoise")


def test_it_can_be_queried_in_datalog_and_is_not_stored(project):
    rows = project.datalog('q(f) :- measure(c, "spent", _), measure_formula(c, f).')
    assert rows.values.tolist() == [["SUM(orders.total)"]]
    with pytest.raises(KonstructError, match="no stored relation 'entity'"):
        project.table("entity")


@needs_souffle
def test_both_engines_agree(project):
    project.close()
    one, other = (
        json.loads(printed(project.root, "datalog", "--json", "--engine", engine, PROGRAM))
        for engine in ("duckdb", "souffle")
    )
    assert all(one.values())
    assert one == other


def test_the_command(project):
    shown = printed(project.root, "ontology", "payments")
    assert "payment → order  many to one, by stg_stripe__payments.order_ref  declared" in shown
    assert "foreign key  stg_stripe__payments.order_ref → orders.id  a.sql:4" in shown
    assert "unless a term of kind entity gives one" in printed(project.root, "ontology")


def test_what_verify_bears_out_is_verified_until_it_changes(tmp_path):
    with duckdb.connect(tmp_path / "w.duckdb") as warehouse:
        warehouse.execute("""
            create table raw_shops as from (values (1), (2), (3)) t(id);
            create table raw_sales as
                from (values (1, 1, 5), (2, 1, 7), (3, 2, 9)) t(id, shop, amount)""")
    shops = (
        "create view shops as select s.id as shop_id, {}(x.amount) as takings "
        "from raw_shops s join raw_sales x on x.shop = s.id group by s.id"
    )
    write(tmp_path, {"shops.sql": shops.format("sum"), "konstruct.toml": SETTINGS})
    project = Project(tmp_path)

    def statuses():
        found = project.ontology("shop")
        return [each.status for each in (*found.entities, *found.relationships, *found.measures)]

    project.verify()
    assert statuses() == ["verified"] * 3
    assert project.datalog('q(e) :- entity(e, "verified").').values.tolist() == [["shop"]]
    write(tmp_path, {"shops.sql": shops.format("avg")})
    assert statuses() == ["inferred"] * 3
