import shutil
from pathlib import Path

import pytest
from bi_support import Lineage
from konstruct import Project

PREFIX = "looker.store."


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("looker") / "project"
    return Project(shutil.copytree(Path(__file__).parent / "project", folder))


@pytest.fixture(scope="module")
def lineage(project):
    return Lineage(project, PREFIX, "sales.")


def test_nothing_is_left_unread(lineage):
    assert lineage.gaps == []


@pytest.mark.parametrize(
    ("field", "sources"),
    [
        ("purchases.id", "orders.id"),
        ("stepped__derived.paid", "orders.amount orders_archive.amount"),
        ("stepped__derived.who", "orders.customer_id orders_archive.id"),
        ("purchases.status", "orders.status"),
        ("purchases.tax", ""),
        ("purchases.gross", "purchases.amount orders.tax"),
        ("purchases.size", "purchases.is_large"),
        ("purchases.band", "purchases.amount"),
        ("purchases.is_local", "persons.country orders.region"),
        ("purchases.placed_month", "orders.placed_at"),
        ("purchases.days_to_ship", "purchases.placed_raw orders.shipped_at"),
        ("purchases.count", ""),
        ("purchases.paid", "purchases.amount purchases.status"),
        ("purchases.large_count", "purchases.is_large"),
        ("purchases.paid_share", "purchases.paid purchases.total"),
        ("lines.sku", "purchases.items"),
        # Liquid
        ("purchases.sliced", "orders.channel orders.region"),
        ("purchases.converted", "orders.tax"),
        ("purchases.in_period", "purchases.placed_raw"),
        ("purchases.shown", "orders.tax orders.region purchases.status"),
        ("history.amount", "orders.amount orders_archive.amount"),
        # Extends and refinements
        ("persons.id", "people.id"),
        ("persons.label", "people.country"),
        ("persons.code", "people.id people.email"),
        ("persons.contact", "people.email"),
        ("persons.age", "people.age"),
        # Derived tables
        ("facts.spend", "facts__derived.spend"),
        ("facts__derived.spend", "orders.amount"),
        ("facts__derived.age", "people.age"),
        ("ranks__derived.place", "facts__derived.spend"),
        ("by_country__derived.country", "purchases__explore.buyer__country"),
        ("by_country__derived.doubled", "purchases__explore.purchases__total"),
        ("purchases__explore.buyer__country", "persons.country"),
    ],
)
def test_a_field_comes_from(lineage, field, sources):
    assert lineage.sources(field) == set(sources.split())


def test_a_group_has_only_its_listed_timeframes(lineage):
    placed = {name for name in lineage.columns("purchases") if name.startswith("placed")}
    assert placed == {"placed_raw", "placed_date", "placed_month"}


def test_abstract_views_and_parameters_are_not_data(lineage):
    assert not lineage.columns("keyed")
    assert not {"slice", "rate", "period"} & lineage.columns("purchases")


def test_an_explore_has_the_fields_that_its_joins_allow(lineage):
    joined = {n for n in lineage.columns("purchases__explore") if not n.startswith("purchases__")}
    assert joined == {"buyer__id", "buyer__country", "facts__spend", "lines__sku"}


def test_joins_and_filters_decide_an_explores_rows(lineage):
    keys = {"purchases.customer_id", "persons.id", "facts.customer_id"}
    filters = {"purchases.status", "orders.region"}
    assert lineage.deciders("purchases__explore", "join") == keys
    assert lineage.deciders("purchases__explore", "filter") == filters
    assert lineage.deciders("staff_purchases__explore", "filter") == {*filters, "persons.is_staff"}


def test_a_native_derived_table_groups_by_its_dimensions(lineage):
    assert lineage.deciders("by_country__derived", "group") == {"purchases__explore.buyer__country"}
    filters = {"purchases__explore.purchases__status", "purchases__explore.purchases__amount"}
    assert lineage.deciders("by_country__derived", "filter") == filters


def test_a_dashboard_has_the_fields_that_it_and_its_parent_use(lineage):
    fields = {"buyer__country", "purchases__placed_month", "purchases__paid_share"}
    assert lineage.columns("sales__dashboard") == fields


def test_impact_reaches_only_the_dashboards_that_use_the_column(project):
    def dashboards(column):
        return [node.id for node in project.impact(column).nodes if node.kind == "exposure"]

    assert dashboards("sales.orders.amount") == [f"{PREFIX}sales__dashboard"]
    assert dashboards("sales.orders.shipped_at") == []


def test_explain_composes_a_measure_down_to_the_sources(project):
    explanation = project.explain("purchases.paid_share")
    assert explanation.composed == (
        "SUM(CASE WHEN orders.status = 'paid' THEN orders.amount * 100 END)"
        " / NULLIF(SUM(orders.amount * 100), 0)"
    )
    lines = (project.root / "views/purchases.view.lkml").read_text().split("\n")
    step = explanation.steps[0]
    assert step.file == "views/purchases.view.lkml"
    assert "${paid} / NULLIF" in lines[step.line - 1]


def test_descriptions_tags_and_keys_are_kept(project):
    total = project.describe("purchases.total").columns[0]
    assert (total.description, total.tags) == ("In cents.", ["finance"])
    grain = project.table("grain")
    assert list(grain[grain.relation == f"{PREFIX}purchases"].column) == [f"{PREFIX}purchases.id"]
