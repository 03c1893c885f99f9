"""Aggregates and window functions."""

from __future__ import annotations

from sqlglot import exp

from ...formula import leaf_of
from ..names import place
from ..phrases import Phrase, Shape
from ..rules import EITHER, built, each, test, value
from ..values import is_constant, is_time
from .dialects import POSTGRES, SPARK, TRINO, TSQL
from .windows import window, within_group

_dated = each(is_time, "a")
_WHOLE_AVERAGES = (*TSQL, "redshift")
# sqlglot reads VARIANCE and VAR_SAMP alike, and in MySQL and Hive they differ.
_SAMPLE_VARIANCE = (*POSTGRES, *SPARK, *TRINO, *TSQL, "duckdb", "snowflake", "bigquery", "redshift")
_WHEN_WHOLE = ", rounded towards zero when they are whole numbers"
_SKIPPING = " (skipping rows where it has no value)"
_OTHERWISE = " (or {c} when there is no such row)"


def _rows_of(node: exp.Expr, dialect: str) -> Phrase | None:
    """`COUNT(orders.*)`, as the composer writes a count where a formula has several."""
    leaf = leaf_of(node.this) if node.this else None
    if leaf is None or leaf.column != "*":
        return None
    return Phrase(Shape.PREFIXED, [f"the number of rows of [{place(leaf)}]"])


RULES = (
    value("SUM(a)", "the sum of {a}"),
    value("SUM(DISTINCT a)", "the sum of the distinct values of {a}"),
    value("AVG(a)", "the average of the values of {a}" + _WHEN_WHOLE, dialects=_WHOLE_AVERAGES),
    value("AVG(a)", "the average of {a}"),
    value(
        "AVG(DISTINCT a)",
        "the average of the distinct values of {a}" + _WHEN_WHOLE,
        dialects=_WHOLE_AVERAGES,
    ),
    value("AVG(DISTINCT a)", "the average of the distinct values of {a}"),
    value("MIN(a)", "the earliest value of {a}", when=_dated),
    value("MAX(a)", "the latest value of {a}", when=_dated),
    value("MIN(a)", "the smallest value of {a}"),
    value("MAX(a)", "the largest value of {a}"),
    value("MIN(DISTINCT a)", "the smallest value of {a}"),
    value("MAX(DISTINCT a)", "the largest value of {a}"),
    value("COUNT(*)", "the number of rows", Shape.PREFIXED),
    value("COUNT()", "the number of rows", Shape.PREFIXED),
    value("COUNT(1)", "the number of rows", Shape.PREFIXED),
    built(exp.Count, _rows_of, "this"),
    value("COUNT(a)", "the number of values of {a}"),
    value("COUNT(DISTINCT a)", "the number of distinct values of {a}"),
    value("COUNT(DISTINCT a, b)", "the number of distinct pairs {a+b:list} where both have values"),
    value("COUNT_IF(a)", "the number of rows where {a:inner_test}", zero_on_all_null=EITHER),
    value(exp.ApproxDistinct, "the estimated number of distinct values of {this}"),
    # sqlglot adds this conversion when it prints DuckDB's SQL.
    test("BOOL_OR(CAST(a AS BOOLEAN))", "{a:inner_test} in at least one row"),
    test("BOOL_AND(CAST(a AS BOOLEAN))", "{a:inner_test} in every row where that is known"),
    test(exp.LogicalOr, "{this:inner_test} in at least one row"),
    test(exp.LogicalAnd, "{this:inner_test} in every row where that is known"),
    value(exp.AnyValue, "any one value of {this}"),
    value(exp.Median, "the median of {this}"),
    value(exp.Mode, "the most common value of {this}"),
    value(exp.Stddev, "the population standard deviation of {this}", dialects=("mysql", "hive")),
    value(exp.Stddev, "the sample standard deviation of {this}"),
    value(exp.StddevSamp, "the sample standard deviation of {this}"),
    value(exp.StddevPop, "the population standard deviation of {this}"),
    value(exp.Variance, "the sample variance of {this}", dialects=_SAMPLE_VARIANCE),
    value(exp.VariancePop, "the population variance of {this}"),
    value(exp.Corr, "the correlation of {this} with {expression}", null_on_zero_variance=EITHER),
    value(exp.CovarSamp, "the sample covariance of {this} with {expression}"),
    value(exp.CovarPop, "the population covariance of {this} with {expression}"),
    value(
        exp.PercentileCont,
        "the interpolated value {expression} of the way up the values of {this}",
        when=each(is_constant, "expression"),
    ),
    value(
        exp.PercentileDisc,
        "the first value at least {expression} of the way up the values of {this}",
        when=each(is_constant, "expression"),
    ),
    value(exp.ArgMax, "the value of {this} in the row with the largest {expression}"),
    value(exp.ArgMin, "the value of {this} in the row with the smallest {expression}"),
    value(exp.First, "the first of {this:values}"),
    value(exp.Last, "the last of {this:values}"),
    value(exp.ArrayAgg, "the list of {this:values}"),
    value(exp.ArrayAgg, "the list of {this:values}" + _SKIPPING, nulls_excluded=True),
    value(exp.GroupConcat, "{this:values}, joined with {separator} between them"),
    value(exp.GroupConcat, "{this:values}, joined into one text"),
    value("GROUPING(a)", "1 if the row is a subtotal across {a}, else 0"),
    value(exp.Filter, "{this:whole}, taking only the rows where {expression:where}"),
    value(exp.IgnoreNulls, "{this:whole}" + _SKIPPING),
    value(exp.RespectNulls, "{this:whole} (counting rows where it has no value)"),
    built(exp.WithinGroup, within_group, "this", "expression"),
    built(exp.Window, window, "this", "partition_by", "order", "spec", "over"),
    value("ROW_NUMBER()", "the row's number (from 1)"),
    value("RANK()", "the row's rank (ties share a rank and leave a gap after it)"),
    value("DENSE_RANK()", "the row's rank (ties share a rank and leave no gap)"),
    value("PERCENT_RANK()", "the share of the other rows that come before this row"),
    value("CUME_DIST()", "the share of rows that come before this row or tie with it"),
    value("NTILE(a)", "the number of the row's group out of {a:count=near-equal group}"),
    *(
        rule
        for function, next_to, way in (("LAG", "previous", "earlier"), ("LEAD", "next", "later"))
        for adjacent in [f"the value of {{a}} in the {next_to} row"]
        for distant in [f"the value of {{a}} from {{b:count=row}} {way}"]
        for rule in (
            value(f"{function}(a)", adjacent),
            value(f"{function}(a, 1)", adjacent),
            value(f"{function}(a, b)", distant),
            value(f"{function}(a, 1, c)", adjacent + _OTHERWISE),
            value(f"{function}(a, b, c)", distant + _OTHERWISE),
        )
    ),
    value(exp.FirstValue, "the first value of {this}"),
    value(exp.LastValue, "the last value of {this}"),
    value(exp.NthValue, "value number {offset} of {this}"),
)
