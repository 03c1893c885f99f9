"""From any dialect to SQL that DuckDB runs. Lineage must survive it; exact values need not."""

from datetime import datetime

from sqlglot import ErrorLevel, exp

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
# One value that these refuse would otherwise fail the whole query.
_FUSSY = (exp.Ln, exp.Log, exp.Sqrt, exp.StrToTime, exp.StrToDate, exp.ParseJSON)
_NOT_IN_TRY = (exp.AggFunc, exp.Window, exp.Query, exp.Rand, exp.Explode)


def for_duckdb(tree: exp.Expr, dialect: str, now: datetime) -> str:
    """Print `tree` with the clock stopped at `now`, and NULL for a value that cannot be cast."""
    holder = exp.Paren(this=tree.copy())
    for node in reversed(list(holder.this.walk())):
        if (replacement := _replacement(node, now)) is not None:
            node.replace(replacement)
    try:
        sql = holder.this.sql("duckdb", unsupported_level=ErrorLevel.IGNORE, comments=False)
    except Exception:  # sqlglot's printers raise all sorts on trees that they do not expect.
        raise CannotRun(f"its {dialect} SQL could not be translated for DuckDB") from None
    return str(sql)


def _replacement(node: exp.Expr, now: datetime) -> exp.Expr | None:
    is_call = isinstance(node, exp.Anonymous) and node.name.lower() in _CLOCK_CALLS
    if kind := "TIMESTAMP" if is_call else _CLOCKS.get(type(node)):
        moment = exp.cast(exp.Literal.string(now.isoformat(" ")), "TIMESTAMP")
        return exp.cast(moment, kind)
    if type(node) is exp.Cast and not isinstance(node.this, exp.Struct | exp.Array | exp.Literal):
        return exp.TryCast(**node.args)
    if isinstance(node, exp.JSONBExtract | exp.JSONBExtractScalar):
        pointer = "/" + "/".join(listed_keys(node))
        name = "json_extract" + "_string" * isinstance(node, exp.JSONBExtractScalar)
        return exp.Anonymous(this=name, expressions=[node.this, exp.Literal.string(pointer)])
    if isinstance(node, _FUSSY) and not node.find(*_NOT_IN_TRY):
        return exp.Anonymous(this="TRY", expressions=[node.copy()])
    return None
