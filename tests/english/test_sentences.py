"""Each file in cases/ pairs SQL with the wording that it must get."""

from pathlib import Path

import pytest
from english.speaking import CAVEAT, bound, formula, said, wording
from konstruct.english import word
from konstruct.english.grammar import GRAMMAR
from konstruct.english.rules import SLOT
from konstruct.formula import Condition, Leaf, branches, unnested
from sqlglot import exp


def cases():
    """A case is a line of SQL and an indented wording. `[dialect]` holds for those below it."""
    for path in sorted((Path(__file__).parent / "cases").glob("*.txt")):
        dialect, sql = "duckdb", ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("    "):
                yield pytest.param(sql, dialect, line.strip(), id=f"{path.stem}-{dialect}-{sql}")
            elif line.startswith("["):
                dialect = line.strip("[]")
            else:
                sql = line


@pytest.mark.parametrize(("sql", "dialect", "expected"), list(cases()))
def test_wording(sql, dialect, expected):
    assert said(sql, dialect) == expected


@pytest.mark.parametrize("rule", [rule for rule in GRAMMAR if isinstance(rule.wording, str)])
def test_a_wording_says_every_operand_of_its_pattern(rule):
    operands = {column.name for column in rule.tree.find_all(exp.Column)}
    for text in filter(None, (rule.wording, rule.negated)):
        assert operands <= {name for slot in SLOT.finditer(text) for name in slot[1].split("+")}


@pytest.mark.parametrize(
    "sql", ["SUM(a)", "a + b", "CAST(a AS INT)", "CASE WHEN a THEN 1 END", "SUM(a) OVER ()"]
)
def test_an_argument_that_no_rule_accounts_for_has_the_node_quoted(sql):
    tree = formula(sql)
    assert word("t.x", tree, "duckdb", []).verbatim == []
    tree.set("added_by_a_later_parser", True)
    assert len(word("t.x", tree, "duckdb", []).verbatim) == 1


@pytest.mark.parametrize(
    ("sql", "warns"),
    [
        ("a > 1", True),
        ("a IS NULL OR b = 1", True),
        ("NOT (a AND b)", True),
        ("COALESCE(a, b) > 1", True),
        ("COUNT(*) > SUM(a)", True),
        ("CASE WHEN a THEN 1 END = 1", True),
        ("a IS NULL", False),
        ("a IS DISTINCT FROM b", False),
        ("COALESCE(a, 0) + 1 > 1", False),
        ("CASE WHEN a THEN 1 ELSE 0 END = 1", False),
        ("COUNT(a) > 1", False),
        ("ROW_NUMBER() OVER (ORDER BY a) = 1", False),
    ],
)
def test_a_column_that_is_a_test_says_when_it_can_have_no_value(sql, warns):
    sentence = wording(sql).sentence
    assert sentence.startswith("t.x is whether ")
    assert sentence.endswith(f"{CAVEAT}.") == warns


def test_a_count_can_have_no_value_after_an_outer_join():
    joined = [("t", [Condition("LEFT JOIN ON", (), (formula("a = b"),))])]
    assert CAVEAT in word("t.x", formula("COUNT(*) > 1"), "duckdb", joined).sentence


def test_a_column_of_nulls_has_no_value():
    assert wording("CAST(NULL AS INT)").sentence == "t.x has no value."


def test_types_choose_between_words():
    types = {"day": "DATE", "n": "INTEGER", "s": "VARCHAR(10)"}
    assert said("day < b", types=types) == "whether [day] is before [b]"
    assert said("MAX(day)", types=types) == "the latest value of [day]"
    assert said("IF(n, 1, 2)", types=types) == "1 if [n] has a value other than 0, else 2"
    assert said("s + b", "tsql", types) == "[s] followed by [b]"
    assert said("s + n", "tsql", types) == "[s] plus [n]"


def test_an_inlined_part_keeps_its_own_dialect():
    inner = formula("LOG(a) + AVG(b)", "redshift")
    inner.meta["dialect"] = "redshift"
    tree = exp.Mul(this=exp.Paren(this=inner), expression=formula("AVG(b)"))
    assert word("t.x", tree, "duckdb", []).sentence == (
        "t.x is ((the logarithm to base 10 of [a]) plus (the average of the values of [b], rounded"
        " towards zero when they are whole numbers)) times (the average of [b])."
    )


@pytest.mark.parametrize(
    ("kind", "sqls", "expected"),
    [
        ("UNION", ["a.n", "b.n"], "[n (a)] or, in the other branch, [n (b)]"),
        (
            "UNION",
            ["p", "q + 1", "0"],
            "[p] or, in another branch, ([q] plus 1) or, in another branch, 0",
        ),
        ("INTERSECT", ["p", "q"], "[p] and equally, in the other branch, [q]"),
    ],
)
def test_branches(kind, sqls, expected):
    tree = branches(kind, map(formula, sqls))
    assert word("t.x", tree, "duckdb", []).sentence == f"t.x is {expected}."


def test_a_union_of_unions_is_one_list_of_branches():
    tree = branches("UNION", [branches("UNION", map(formula, "pq")), formula("r")])
    assert word("t.x", tree, "duckdb", []).sentence == (
        "t.x is [p] or, in another branch, [q] or, in another branch, [r]."
    )


def test_an_unnested_element():
    tree = exp.Sum(this=unnested(formula("prices")))
    assert word("t.x", tree, "duckdb", []).sentence == "t.x is the sum of an element of [prices]."


def test_shared_parts_get_a_sentence_each():
    part = Leaf("base", "net_amount")
    tree = exp.Add(this=part.node(), expression=part.node())
    result = word("t.x", tree, "duckdb", [], [(part, formula("mystery(price) - tax"))])
    assert result.sentence == "t.x is [net amount] plus [net amount]."
    assert result.parts == ["[net amount] is `MYSTERY(t.price)` minus [tax]."]
    assert result.verbatim == ["MYSTERY(t.price)"]


def test_what_is_quoted_is_listed_once():
    where = [("t", [Condition("WHERE", (), (formula("g(b) > f(a)"),))])]
    result = word("t.x", formula("f(a) + f(a)"), "duckdb", where)
    assert result.verbatim == ["F(t.a)", "G(t.b)"]


def test_quoted_sql_keeps_the_arguments_that_a_dialect_seems_to_lack():
    assert said("f(split_part(a, b, 1))", "tsql") == "`F(SPLIT_PART(t.a, t.b, 1))`"


def test_a_variable_is_not_taken_for_a_column():
    result = word("t.x", exp.column("rate"), "duckdb", [])
    assert (result.sentence, result.names) == ("t.x is `rate`.", {})


def test_wording_leaves_the_tree_as_it_was():
    tree = formula("CASE a WHEN 1 THEN f(b) END + COALESCE(c, 0)")
    before = tree.copy()
    word("t.x", tree, "duckdb", [])
    assert tree == before
    assert all(child.parent is node for node in tree.walk() for child in node.iter_expressions())


def test_a_5000_term_or():
    sentence = said(" OR ".join(f"a = {n}" for n in range(5000)))
    assert sentence == "whether " + " or ".join(f"[a] is {n}" for n in range(5000))


def test_a_5000_arm_case():
    arms = " ".join(f"WHEN a = {n} THEN {n}" for n in range(5000))
    expected = "".join(f"{n} if [a] is {n}, else " for n in range(5000)) + "no value"
    assert said(f"CASE {arms} END") == expected


def test_5000_nested_coalesces_do_not_double_the_sentence_at_each_level():
    tree = bound(exp.column("a"))
    for _ in range(5000):
        tree = exp.Coalesce(this=tree, expressions=[exp.Literal.number(0)])
    sentence = word("t.x", tree, "duckdb", []).sentence
    assert sentence.count("[a]") == 2
    assert sentence.count("when the former has no value") == 4999
