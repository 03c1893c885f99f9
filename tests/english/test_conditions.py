import pytest
import sqlglot
from english.speaking import bound, formula
from konstruct.english import word
from konstruct.formula import Condition
from sqlglot import exp


def worded(keyword, *parts, notes=()):
    clause = Condition(keyword, notes, parts)
    [(_, [text])] = word("t.x", formula("1"), "duckdb", [("t", [clause])]).conditions
    return text


def clauses(sql):
    return bound(sqlglot.parse_one(f"SELECT 1 FROM t {sql}", read="duckdb")).args


def test_a_sentence_and_its_conditions_share_their_names():
    amount = formula(
        "SUM(CASE WHEN raw_payments.payment_method = 'credit_card'"
        " THEN raw_payments.amount / 100 ELSE 0 END)"
    )
    group = Condition("GROUP BY", (), (formula("stg_payments.order_id"),))
    join = Condition("LEFT JOIN ON", (), (formula("stg_orders.order_id = stg_payments.order_id"),))
    result = word("orders.credit_card_amount", amount, "duckdb", [("orders", [group, join])])
    assert result.sentence == (
        "orders.credit_card_amount is the sum of"
        " ([amount] divided by 100 if [payment method] is 'credit_card', else 0)."
    )
    assert dict(result.conditions)["orders"] == [
        "rows are grouped by [order id (stg_payments)], one row for each distinct value",
        "rows are joined where [order id (stg_orders)] and [order id (stg_payments)] both have"
        " values and are equal, keeping every row of the left side, with no values from the right"
        " side where it has no match",
    ]
    assert list(result.names.items()) == [
        ("[amount]", "raw_payments.amount"),
        ("[order id (stg_orders)]", "stg_orders.order_id"),
        ("[order id (stg_payments)]", "stg_payments.order_id"),
        ("[payment method]", "raw_payments.payment_method"),
    ]
    assert result.verbatim == []


@pytest.mark.parametrize(
    ("keyword", "sqls", "expected"),
    [
        ("WHERE", ["a <> 'x'"], "rows are kept where [a] has a value other than 'x'"),
        ("HAVING", ["SUM(a) > 0"], "groups are kept where the sum of [a] is greater than 0"),
        ("ANTI JOIN ON", ["a"], "a row is kept when the other side has no row where [a] is true"),
        ("DELETE WHERE", ["a IS NULL"], "rows are deleted where [a] has no value"),
        ("CROSS JOIN", [], "every row of one side is paired with every row of the other"),
        (
            "GROUP BY",
            ["a", "b", "c"],
            "rows are grouped by [a], [b] and [c], one row for each distinct combination",
        ),
        (
            "DISTINCT",
            ["a"],
            "duplicate rows are removed, leaving one row for each distinct value of [a]",
        ),
        (
            "EXCEPT",
            ["(a, b)", "(c, d)"],
            "a row of ([a], [b]) is kept, once, unless it is also a row of ([c], [d])",
        ),
        ("UNNEST", ["tags"], "there is a row for each element of [tags]"),
        ("MATCH_RECOGNIZE", ["a"], "`MATCH_RECOGNIZE t.a` applies"),
    ],
)
def test_condition(keyword, sqls, expected):
    assert worded(keyword, *map(formula, sqls)) == expected


def test_notes_say_where_a_condition_applies():
    assert worded("WHERE", formula("a = 1"), notes=("before a window", "in a subquery")) == (
        "rows are kept where [a] is 1 (this applies before a window and in a subquery)"
    )


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("LIMIT 1", "only the first row is kept, in no set order"),
        ("LIMIT 5 PERCENT", "only the first 5 percent of the rows are kept, in no set order"),
        (
            "ORDER BY a DESC LIMIT 10 OFFSET 20",
            "the first 20 rows are skipped and only the next 10 rows are kept,"
            " ordered by [a] descending (no value last)",
        ),
    ],
)
def test_limit(sql, expected):
    parsed = clauses(sql)
    bounds = [parsed[key] for key in ("limit", "offset") if parsed.get(key)]
    order = parsed["order"].expressions if parsed.get("order") else []
    assert worded("LIMIT", *bounds, *order) == expected


def test_distinct_on():
    order = clauses("ORDER BY b NULLS FIRST")["order"].expressions
    assert worded("DISTINCT ON", formula("a"), *order) == (
        "of the rows with the same [a], only the first is kept,"
        " ordered by [b] ascending (no value first)"
    )


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "ROLLUP (a, b)",
            "[a] and [b], with subtotals at each level and a grand total",
        ),
        ("CUBE (a, b)", "[a] and [b], with subtotals for every choice of them and a grand total"),
        (
            "GROUPING SETS ((a, b), a, ())",
            "each of these in turn: [a] and [b]; [a]; nothing (a grand total)",
        ),
    ],
)
def test_subtotals(sql, expected):
    totals = clauses(f"GROUP BY {sql}")["group"].find(exp.Rollup, exp.Cube, exp.GroupingSets)
    assert worded("GROUP BY", totals) == f"rows are grouped by {expected}"
