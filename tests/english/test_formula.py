import pytest
from konstruct.formula import Leaf, branches, branches_of, leaf_of, unnested, unnested_of
from sqlglot import exp


@pytest.mark.parametrize(
    ("leaf", "sql"),
    [
        (Leaf("orders", "amount"), "orders.amount"),
        (Leaf("shop.orders", "amount"), "shop.orders.amount"),
        (Leaf("orders", "net amount"), 'orders."net amount"'),
        (Leaf("orders", "*"), "orders.*"),
        (Leaf("orders", "address", field="home.city"), "orders.address.home.city"),
        (Leaf("orders", "amount", 1), '"orders#1".amount'),
        (Leaf("orders", "amount", through=(("base", 1),)), '"orders#(base#1)".amount'),
        (Leaf("orders", "amount", through=(("m", 0),)), '"orders#(m)".amount'),
        (Leaf("orders", "amount", 1, (("base", 2),)), '"orders#1#(base#2)".amount'),
    ],
)
def test_a_leaf_prints_with_its_reading_and_survives_a_copy(leaf, sql):
    assert leaf.node().sql() == sql
    assert leaf_of(leaf.node().copy()) == leaf


def test_a_plain_column_has_no_leaf():
    assert leaf_of(exp.column("amount", "orders")) is None


def test_branches_are_told_from_a_function_of_the_same_name():
    nodes = [Leaf("a", "amount").node(), Leaf("b", "amount").node()]
    union = branches("UNION", nodes)
    assert union.sql() == "UNION(a.amount, b.amount)"
    assert branches_of(union.copy()) == ("UNION", nodes)
    assert branches_of(exp.Anonymous(this="UNION", expressions=nodes)) is None


def test_an_element_gives_its_array_back():
    element = unnested(Leaf("orders", "tags").node())
    assert element.sql() == "UNNEST(orders.tags)"
    assert unnested_of(element).sql() == "orders.tags"
