"""A long formula is told in stages, under the names that its authors gave its steps."""

import pytest
from konstruct.english.layout import alternatives, without_outer_joins
from support import many, printed

BANDS = " ".join(f"when amount < {n}00 then 'band {n}, else more'" for n in range(1, 9))
HASHED = " || ".join(f"coalesce(upper(trim(part_{n})), '')" for n in range(9))
SQL = f"""
create view priced as select
    id, kind,
    coalesce(list_price, last_price, 0) * quantity - coalesce(discount, 0) as net,
    case {BANDS} end as band
from sales;
create view refunded as
    with signed as (
        select case when kind = 'refund' then -net when kind = 'sale' then net end as amount, id
        from priced
    )
    select id, amount * (1 + rate) as gross from signed join taxes using (id);
create view revenue as select sum(gross) as total, sum(id) as short from refunded;
create view hashed as
    with keyed as (select md5({HASHED}) as digest, amount from sales)
    select amount from keyed where digest <> 'x';
create view spread as
    with early as (select max(case {BANDS} end) as band from sales where id < 5),
         late as (select min(case {BANDS} end) as band from sales where id > 7)
    select early.band || late.band as both_bands from early, late;
create table log as select id from sales where id > 0;
insert into log select id from (select * from sales where kind = 'new') where id > 0;
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return many(tmp_path_factory.mktemp("stages"), {"sales": ("duckdb", SQL)})


def test_each_stage_is_defined_after_it_is_used(project):
    english = project.english("revenue.total")
    assert [english.sentence, *english.parts] == [
        "revenue.total is the sum of ([amount] times (1 plus [rate])).",
        "[amount] is the negative of [net] if [kind] is 'refund',"
        " else [net] if [kind] is 'sale', else no value.",
        "[net] is ((the first of ([list price], [last price], 0) that has a value) times"
        " [quantity]) minus ([discount], or 0 when [discount] has no value).",
    ]
    assert english.names["[net]"] == "priced.net"
    assert english.names["[amount]"] == "refunded.signed.amount"


def test_a_short_formula_is_one_sentence(project):
    assert project.english("priced.net").parts == []


def test_a_long_condition_names_its_values(project):
    kept, defined = project.english("hashed.amount").conditions["hashed"]
    assert kept == "rows are kept where [digest] has a value other than 'x'"
    assert defined.startswith("here, [digest] is the MD5 hash of ")


def test_a_stage_keeps_the_number_of_its_reading(project):
    early, late = project.english("spread.both_bands").parts
    kept = project.english("spread.both_bands").conditions["spread"]
    for part, test in ((early, "is less than 5"), (late, "is greater than 7")):
        (reading,) = [w for w in ("first", "second") if f"the {w} reading of sales" in part]
        assert f"rows are kept where [id (the {reading} reading of sales)] {test}" in kept


def test_a_long_choice_has_a_line_for_each_alternative(project):
    lines = printed(project.root, "explain", "priced.band", "--english").splitlines()
    assert "  priced.band is 'band 1, else more' if [amount] is less than 100," in lines
    assert "      else 'band 8, else more' if [amount] is less than 800," in lines
    assert "      else no value." in lines


def test_a_choice_inside_an_alternative_is_cut_only_if_that_is_too_long():
    first = 'x is the row\'s number if ["a], else "] is (1 if `(`, else 2),'
    inner = ["else (3 if [a] is true,", "else 4 if [b] is true,", "else 5 if [c] is true) if [d],"]
    sentence = " ".join([first, *inner, "else 0."])
    assert alternatives(sentence, 100) == [(0, first), (1, " ".join(inner)), (1, "else 0.")]
    assert alternatives(sentence, 50) == [
        (0, first),
        *zip((1, 2, 2), inner, strict=True),
        (1, "else 0."),
    ]


def test_a_condition_of_one_statement_says_when_it_applies(project):
    assert project.english("log.id").conditions["log"] == [
        "rows are kept where [id] is greater than 0",
        "rows are kept where [kind] is 'new' (this applies only when rows are added to the table)",
    ]


def test_outer_joins_are_set_aside_with_what_only_they_name():
    join = "rows are joined where [a] is 1, keeping every row of the left side"
    others = ["rows are kept where [b] is 1", "here, [b] is [c] plus 1", "here, [c] is 2"]
    assert without_outer_joins([join, *others, "here, [a] is 3"]) == (others, 1)
