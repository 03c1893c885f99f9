"""From any dialect to SQL that DuckDB runs. Lineage must survive it; exact values need not."""

import re
from collections import Counter
from datetime import datetime

import sqlglot
from sqlglot import exp

from ..extraction import UNKNOWN_MACRO, printing
from .bench import CannotRun
from .templates import listed_keys

_CLOCKS: dict[type, str] = {
    exp.CurrentDate: "DATE",
    exp.CurrentTime: "TIME",
    exp.Localtime: "TIME",
    exp.CurrentTimestamp: "TIMESTAMP",
    exp.CurrentTimestampLTZ: "TIMESTAMP",
    exp.CurrentDatetime: "TIMESTAMP",
    exp.Localtimestamp: "TIMESTAMP",
    exp.Systimestamp: "TIMESTAMP",
}
_CLOCK_CALLS = (
    *("now", "getdate", "sysdate", "get_current_timestamp"),
    *("transaction_timestamp", "statement_timestamp", "clock_timestamp"),
)
_PARTS_AS_TYPES = {"DATE": "DATE", "TIME": "TIME", "DATETIME": "TIMESTAMP"}
# One value that these refuse would otherwise fail the whole query.
_FUSSY = (exp.Ln, exp.Log, exp.Sqrt, exp.StrToTime, exp.StrToDate, exp.ParseJSON)
_ZONED = (exp.Timestamp, exp.Date, exp.AtTimeZone, exp.FromTimeZone)
# A made-up row names no real zone, so any other text stands for one.
_REAL_ZONE = """CASE WHEN regexp_full_match(:zone, 'UTC|[A-Z][A-Za-z]+/[A-Za-z_/]+') THEN :zone
    ELSE 'Etc/GMT+' || (hash(:zone) % 12) END"""
_NOT_IN_TRY = (exp.AggFunc, exp.Window, exp.Query, exp.Rand, exp.Explode)


def for_duckdb(tree: exp.Expr, dialect: str, now: datetime) -> str:
    """Print `tree` with the clock stopped at `now`, and NULL for a value that cannot be cast."""
    holder = exp.Paren(this=printing.copied(tree))
    if dialect == "bigquery":
        for at, unnest in enumerate(holder.find_all(exp.Unnest)):
            _qualify_elements(unnest, f"konstruct_elements{at}")
        for pivot in list(holder.find_all(exp.Pivot)):
            _name_pivoted(pivot)
    for node in reversed(list(holder.this.walk())):
        if (replacement := _replacement(node, now)) is not None:
            node.replace(replacement)
    try:
        return _printed(holder.this)
    except Exception:  # sqlglot's printers raise all sorts on trees that they do not expect.
        raise CannotRun(f"its {dialect} SQL could not be translated for DuckDB") from None


def _printed(tree: exp.Expr) -> str:
    """A translation may leave out a constant, such as a format, but never a column."""
    printer = printing.printer("duckdb")
    sql = printer.generate(printing.copied(tree), copy=False)
    if printer.unsupported_messages:
        uses = Counter(column.name.lower() for column in tree.find_all(exp.Column))
        words = Counter(re.findall(r"\w+", sql.lower()))
        if any(words[name] < count for name, count in uses.items() if name.isidentifier()):
            return printing.printed(tree, printer)
    return sql


def _qualify_elements(unnest: exp.Unnest, table: str) -> None:
    """In BigQuery, `UNNEST(t.tags) AS tags` hides the column. DuckDB finds the name ambiguous."""
    alias, select = unnest.args.get("alias"), unnest.parent_select
    if not (alias and select and alias.columns) or alias.this:
        return
    alias.set("this", exp.to_identifier(table))
    inside = {id(column) for column in unnest.find_all(exp.Column)}
    for column in select.find_all(exp.Column):
        is_named = not column.table and column.name.lower() == alias.columns[0].name.lower()
        if is_named and column.parent_select is select and id(column) not in inside:
            column.set("table", exp.to_identifier(table))


def _name_pivoted(pivot: exp.Pivot) -> None:
    """BigQuery puts an aggregate's alias before each value, and DuckDB after it."""
    source, aliases = pivot.parent, [item.alias for item in pivot.expressions if item.alias]
    if pivot.unpivot or not aliases or source is None:
        return
    renames = [
        exp.alias_(exp.column(f"{value}_{alias}", quoted=True), f"{alias}_{value}", quoted=True)
        for value in [item.alias_or_name for field in pivot.fields for item in field.expressions]
        for alias in aliases
    ]
    renamed = exp.Select(expressions=[exp.Star(rename=renames)])
    source.replace(exp.Subquery(this=renamed, alias=pivot.args.pop("alias", None)))
    renamed.set("from_", exp.From(this=source))


def _zone_in_rows(node: exp.Expr) -> exp.Expr | None:
    """Return the time zone that `node` converts to or from, if a column gives it."""
    zone = node.args.get("zone") if isinstance(node, _ZONED) else None
    # BigQuery's DATETIME takes a date and a time, or else an instant and a zone.
    if isinstance(node, exp.Datetime) and node.expression:
        zone = node.expression if re.search("zone|tz", node.expression.name, re.I) else None
    return zone if isinstance(zone, exp.Expr) and zone.find(exp.Column) else None


def _in_zone(node: exp.Expr, zone: exp.Expr) -> exp.Expr:
    zone = exp.replace_placeholders(sqlglot.parse_one(_REAL_ZONE), zone=zone)
    if isinstance(node, exp.AtTimeZone):
        return exp.AtTimeZone(this=node.this, zone=exp.paren(zone))
    is_local = isinstance(node, exp.Timestamp | exp.FromTimeZone)
    time = exp.cast(node.this, "TIMESTAMP" if is_local else "TIMESTAMPTZ")
    moved = exp.Anonymous(this="timezone", expressions=[zone, time])
    return exp.cast(moved, "DATE" if isinstance(node, exp.Date) else "TIMESTAMP")


def _replacement(node: exp.Expr, now: datetime) -> exp.Expr | None:
    is_call = isinstance(node, exp.Anonymous) and node.name.lower() in _CLOCK_CALLS
    if kind := "TIMESTAMP" if is_call else _CLOCKS.get(type(node)):
        moment = exp.cast(exp.Literal.string(now.isoformat(" ")), "TIMESTAMP")
        return exp.cast(moment, kind)
    if node.is_string and node.name.startswith(UNKNOWN_MACRO):
        # What a macro would have fetched is most often a date, and a date is text too.
        return exp.Literal.string(now.date().isoformat())
    if type(node) is exp.Cast and not isinstance(node.this, exp.Struct | exp.Array | exp.Literal):
        return exp.TryCast(this=node.this, to=node.args["to"])
    if isinstance(node, exp.ArrayAgg) and isinstance(limit := node.this, exp.Limit):
        limit.replace(limit.this)
        bounds = [exp.Literal.number(1), limit.expression]
        if not isinstance(node.parent, exp.Window | exp.Filter | exp.IgnoreNulls):
            return exp.Anonymous(this="list_slice", expressions=[node.copy(), *bounds])
    if isinstance(node, exp.Extract) and (kind := _PARTS_AS_TYPES.get(node.name.upper())):
        return exp.TryCast(this=node.expression, to=exp.DataType.build(kind))
    if zone := _zone_in_rows(node):
        return _in_zone(node, zone)
    if isinstance(node, exp.FarmFingerprint):
        return exp.Anonymous(this="hash", expressions=node.expressions)
    if isinstance(node, exp.JSONBExtract | exp.JSONBExtractScalar):
        pointer = "/" + "/".join(listed_keys(node))
        name = "json_extract" + "_string" * isinstance(node, exp.JSONBExtractScalar)
        return exp.Anonymous(this=name, expressions=[node.this, exp.Literal.string(pointer)])
    if isinstance(node, _FUSSY) and not node.find(*_NOT_IN_TRY):
        return exp.Anonymous(this="TRY", expressions=[node.copy()])
    return None
