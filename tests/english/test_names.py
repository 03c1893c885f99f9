import pytest
from konstruct.english import word
from konstruct.formula import Leaf
from sqlglot import exp


def names(*leaves, columns=()):
    listed = exp.Array(expressions=[leaf.node() for leaf in leaves])
    return word("t.x", listed, "duckdb", [], columns_of=lambda relation: columns).names


@pytest.mark.parametrize(
    ("leaf", "name"),
    [
        (Leaf("orders", "customer_id"), "[customer id]"),
        (Leaf("orders", "_loaded__at"), "[loaded at]"),
        (Leaf("orders", "_"), "[_]"),
        (Leaf("orders", "ship_to", field="post_code"), "[ship to.post code]"),
        (Leaf("orders", "amount", 2), "[amount (the second reading of orders)]"),
        (Leaf("orders", "amount", 22), "[amount (the 22nd reading of orders)]"),
        (Leaf("orders", "amount", through=(("m", 0),)), "[amount (orders, through m)]"),
        (
            Leaf("orders", "amount", 1, (("base", 2),)),
            "[amount (the first reading of orders, through the second reading of base)]",
        ),
        (Leaf("orders", "a] plus [b"), '["a] plus [b"]'),
        (Leaf("orders", "amount (refunds)"), '["amount (refunds)"]'),
        (Leaf("orders", "a\nb"), r'["a\nb"]'),
    ],
)
def test_a_name_maps_back_to_its_column(leaf, name):
    assert names(leaf) == {name: leaf.node().sql()}


def test_columns_that_would_read_alike_name_their_relations():
    assert names(Leaf("b", "_id"), Leaf("a", "id"), Leaf("a", "n")) == {
        "[id (a)]": "a.id",
        "[id (b)]": "b._id",
        "[n]": "a.n",
    }


def test_columns_of_one_relation_that_would_read_alike_keep_their_spelling():
    assert names(Leaf("a", "id"), Leaf("a", "_id")) == {
        '["_id" (a)]': "a._id",
        '["id" (a)]': "a.id",
    }


def test_a_name_does_not_fit_a_column_that_the_formula_leaves_out():
    assert names(Leaf("a", "_id"), columns=["id", "_id"]) == {'["_id"]': "a._id"}


def test_a_column_has_one_name_whether_or_not_its_type_is_known():
    assert names(Leaf("a", "n", type="INT"), Leaf("a", "n")) == {"[n]": "a.n"}


def test_a_count_that_names_its_rows_says_whose():
    counts = [exp.Count(this=Leaf("orders", "*", reading).node()) for reading in (1, 2)]
    assert word("t.x", exp.Sub(this=counts[0], expression=counts[1]), "", []).sentence == (
        "t.x is (the number of rows of [the first reading of orders]) minus "
        "(the number of rows of [the second reading of orders])."
    )
