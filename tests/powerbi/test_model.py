import shutil
from pathlib import Path

import pytest
from bi_support import Lineage
from konstruct import Project

PREFIX = "powerbi.store."


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("powerbi") / "project"
    return Project(shutil.copytree(Path(__file__).parent / "project", folder))


@pytest.fixture(scope="module")
def lineage(project):
    return Lineage(project, PREFIX, "dw.sales.")


def test_nothing_is_left_unread(lineage):
    assert lineage.gaps == []


@pytest.mark.parametrize(
    ("column", "sources"),
    [
        ("sales.quantity", {"orders.quantity"}),
        ("sales.unit price", {"orders.price"}),
        ("sales.size", {"orders.quantity"}),
        ("sales.country", {"clean customers__query.country"}),
        ("clean customers__query.country", {"customers.country"}),
        ("product's list.unit cost", {"products.cost"}),
        ("sales.unit margin", {"sales.unit price", "product's list.unit cost"}),
        ("sales.revenue", {"sales.quantity", "sales.unit price"}),
        ("sales._revenue goal", {"sales.cost"}),
        ("sales.orders", set()),
        ("sales.french revenue", {"sales.revenue", "sales.country"}),
        ("sales.best country", {"sales.quantity", "sales.country"}),
        ("sales.taxed", {"sales.revenue"}),
        ("sales.cost", {"sales.quantity", "product's list.unit cost"}),
        ("countries.country", {"sales.country"}),
        ("countries.units", {"sales.quantity"}),
        ("periods.bulk", {"sales.size"}),
        ("europe__role.sales", {"sales.country"}),
        ("store__report.sales__revenue", {"sales.revenue"}),
        ("store__report.product's list__unit cost", {"product's list.unit cost"}),
    ],
)
def test_a_column_comes_from(lineage, column, sources):
    assert lineage.sources(column) == sources


def test_a_column_that_only_passes_through_is_a_copy(lineage):
    assert lineage.sources("sales.quantity", ["copy"]) == {"orders.quantity"}
    assert lineage.sources("sales.unit price", ["copy"]) == set()


def test_filters_merges_and_relationships_decide_rows(lineage):
    relationship = {"sales.product key", "product's list.key"}
    merge = {"orders.customer_id", "clean customers__query.id"}
    assert lineage.deciders("sales", "filter") == {"orders.status"}
    assert lineage.deciders("sales", "join") == merge | relationship
    assert lineage.deciders("store__report", "join") == relationship
    assert lineage.deciders("countries", "filter") == {"sales.size"}
    assert lineage.deciders("countries", "group") == {"sales.country"}


def test_the_one_side_of_a_relationship_is_a_key(project):
    grain = project.table("grain")
    keyed = grain[grain.relation == f"{PREFIX}product's list"]
    assert list(keyed.column) == [f"{PREFIX}product's list.key"]


def test_explain_composes_a_measure_down_to_the_sources(project):
    explanation = project.explain("Sales.[Taxed]")
    assert explanation.composed == "SUM(orders.quantity * orders.price) * 1.2"
    assert explanation.sources == ["dw.sales.orders.price", "dw.sales.orders.quantity"]


def test_impact_reaches_only_the_reports_that_use_the_column(project):
    def reports(column):
        return [node.id for node in project.impact(column).nodes if node.kind == "exposure"]

    assert reports("dw.sales.orders.price") == [f"{PREFIX}store__report"]
    assert reports("dw.sales.orders.placed_on") == []
