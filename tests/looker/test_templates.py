"""Liquid and filter expressions."""

import duckdb
import pytest
from konstruct.extract.bi.sql import tidy
from konstruct.extract.looker.filters import condition
from konstruct.extract.looker.liquid import BadLiquid, renderings

ALLOWED = {"unit": ["day", "week"]}.get


@pytest.mark.parametrize(
    ("template", "texts"),
    [
        ("{% if a._in_query %}x{% endif %}", ["x"]),
        ("{% unless a._in_query %}x{% else %}y{% endunless %}", ["x", "y"]),
        ("{% if 'a' == 'b' %}x{% else %}y{% endif %}", ["y"]),
        ("{% if a._in_query and b._in_query %}x{% else %}y{% endif %}", ["x", "y"]),
        # A bracket that one test opens is closed by the same test.
        (
            "{% if a._in_query %}f({% else %}-{% endif %}x{% if a._in_query %}){% endif %}",
            ["-x", "f(x)"],
        ),
        ("by_{% parameter unit %}", ["by_day", "by_week"]),
        (
            "{% assign u = unit._parameter_value | upcase %}{{ u | append: '_n' }}",
            ["DAY_n", "WEEK_n"],
        ),
        (
            "{% case unit._parameter_value %}{% when 'day' %}d{% when 'week', 'x' %}w"
            "{% else %}o{% endcase %}",
            ["d", "o", "w"],
        ),
        # The text is not made with `c` left unset.
        ("{% if a._in_query %}{% assign c = 'x' %}{% endif %}t.{{ c }}", ["t.x"]),
        ("{% capture c %}x{% endcapture %}{{ c }}{% comment %}{% if %}{% endcomment %}", ["x"]),
        ("a  {%- raw -%}  {{ b }}{% endraw %}", ["a{{ b }}"]),
    ],
)
def test_every_branch_is_rendered(template, texts):
    found, problems = renderings(template, ALLOWED)
    assert (sorted(found), problems) == (texts, [])


def test_independent_tests_do_not_multiply():
    template = "".join(
        f"{{% if f{n}._in_query %}} a{n}{{% else %}} b{n}{{% endif %}}" for n in range(40)
    )
    texts, problems = renderings(template, ALLOWED)
    assert len({word for text in texts for word in text.split()}) == 80
    assert len(texts) <= 41
    assert problems == []


def test_a_branch_stays_on_its_line():
    texts, _ = renderings("{% if a._in_query %}\nx\n{% else %}\ny\n{% endif %}\nz", ALLOWED)
    assert {(t.split("\n").index(t.split()[0]), t.split("\n").index("z")) for t in texts} == {
        (1, 5),
        (3, 5),
    }


@pytest.mark.parametrize("template", ["{% if a %}x", "x{% endif %}", "{% if a %}{% endfor %}"])
def test_unbalanced_tags_are_refused(template):
    with pytest.raises(BadLiquid):
        renderings(template, ALLOWED)


WORDS, NUMBERS = ["ab", "b", "it's", "", None], [1, 5, 9, None]


@pytest.mark.parametrize(
    ("kind", "values", "expression", "kept"),
    [
        ("string", WORDS, "ab, it's", ["ab", "it's"]),
        ("string", WORDS, "%b,-ab", ["b"]),
        ("string", WORDS, "-b", ["ab", "it's", "", None]),
        ("string", WORDS, "-EMPTY", ["ab", "b", "it's"]),
        ("string", WORDS, "NULL", [None]),
        ("number", NUMBERS, ">1 AND <=5, 9", [5, 9]),
        ("number", NUMBERS, "1 to 5", [1, 5]),
        ("number", NUMBERS, "NOT NULL", [1, 5, 9]),
        ("yesno", [True, False, None], "No", [False, None]),
    ],
)
def test_a_filter_keeps_these_rows(kind, values, expression, kept):
    test = condition("v", kind, expression, "duckdb")
    rows = duckdb.execute(f"SELECT v FROM unnest(?) AS t(v) WHERE {test}", [values]).fetchall()
    assert [value for (value,) in rows] == kept


def test_a_filter_on_dates_keeps_its_words():
    assert condition("v", "time", "7 days", "") == "MATCHES_FILTER(v, '7 days')"


@pytest.mark.parametrize(
    ("sql", "tidied"),
    [
        ("SUM((a * b))", "SUM(a * b)"),
        (
            "CASE WHEN (a > 1) THEN (b + 1) * 2 ELSE (c) END",
            "CASE WHEN a > 1 THEN (b + 1) * 2 ELSE c END",
        ),
        ("f((SELECT 1), ((a, b)), '((x))')", "f((SELECT 1), (a, b), '((x))')"),
    ],
)
def test_only_spare_brackets_are_dropped(sql, tidied):
    assert tidy(sql) == tidied
