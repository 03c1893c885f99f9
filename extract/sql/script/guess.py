"""Tells the dialect of plain SQL files from syntax that only one dialect has."""

import re
from collections import Counter
from collections.abc import Iterable

# Telltales come early in a file, if at all.
MAX_CHARACTERS = 20_000

_NOISE = re.compile(r"--(?! Databricks notebook| COMMAND -)[^\n]*|/\*.*?\*/|'[^'\n]*'", re.S)
# For each dialect: syntax that is its own, and syntax that a few others share.
_TELLTALES = {
    "tsql": (
        r"\n\s*go[ \t]*(?:\n|$)|\[\w+\]\.\[|\bdeclare\s+@|\bnolock\b|\bset\s+nocount\b|\bdbo\."
        r"|\b(?:into|from|table)\s+##?\w|\bcreate\s+or\s+alter\s+proc|\bobject_id\s*\("
        r"|\bdatetime2\b",
        r"\bnvarchar\b|\bgetdate\s*\(|\bselect\s+top\b|\b(?:cross|outer)\s+apply\b",
    ),
    "postgres": (
        r"\bplpgsql\b|\bowner\s+to\b|\bjsonb|\b(?:big)?serial\b|\bpg_\w|\n\\\w|\bdo\s+\$"
        r"|\bsearch_path\b|\bfrom\s+stdin\b",
        r"\bdistinct\s+on\b|\bon\s+conflict\b"
        r"|\bgenerate_series\b|::\s*(?:text|numeric|interval)\b",
    ),
    "redshift": (
        r"\b(?:distkey|sortkey|diststyle|iam_role)\b|\bno\s+schema\s+binding\b",
        r"\bencode\s+(?:az64|zstd|lzo)\b",
    ),
    "snowflake": (
        r"\blateral\s+flatten\b|\btimestamp_ltz\b|\btransient\s+table\b"
        r"|\b(?:use|create)\s+warehouse\b"
        r"|\bfile_format\s*=|\bobject_construct\b|\bcopy\s+grants\b|\btarget_lag\b",
        r"\biff\s*\(|\bvariant\b|\btimestamp_ntz\b|\buse\s+role\b|\w:\w+::",
    ),
    "bigquery": (
        r"`[\w{}$ -]+\.[\w{}$ .*-]+`|\b(?:int64|float64)\b(?<![a-z]int64)(?!\s*\))"
        r"|\bsafe_(?:cast|divide)\b"
        r"|#standardsql|\b_table_suffix\b|\b(?:datetime|timestamp)_(?:diff|sub|trunc)\s*\(",
        r"\bas\s+(?:int64|float64)\b|\bselect\s+as\s+struct\b|\bcountif\s*\(",
    ),
    "mysql": (
        r"\bengine\s*=\s*(?:innodb|myisam)|\bauto_increment\b|\ndelimiter\s"
        r"|\bon\s+duplicate\s+key\b|\bdefiner\s*=",
        r"\bgroup_concat\s*\(|\bunsigned\b|\bstr_to_date\s*\(|\bcurdate\s*\(",
    ),
    "oracle": (
        r"\bn?varchar2\b|\bdbms_\w|\bpackage\s+body\b"
        r"|\bpls_integer\b|;\s*\n/[ \t]*(?:\n|$)|\(\+\)",
        r"\bfrom\s+dual\b|\brownum\b|\bsysdate\b|\bconnect\s+by\b",
    ),
    "databricks": (
        r"-- databricks notebook|-- command -|\busing\s+delta\b|\bzorder\s+by\b"
        r"|\b(?:live|streaming)\s+table\b",
        r"\blateral\s+view\b|\btblproperties\b|\binsert\s+overwrite\s+table\b",
    ),
    "hive": (
        r"\bstored\s+as\s+\w|\brow\s+format\s+(?:delimited|serde)\b|\bset\s+hive\.|\$\{hive",
        r"\bdistribute\s+by\b",
    ),
    "duckdb": (
        r"\bread_(?:csv|parquet|json)\w*\s*\(|\bcreate\s+(?:or\s+replace\s+)?macro\b|\bhugeint\b",
        r"\bunion\s+(?:all\s+)?by\s+name\b",
    ),
    "clickhouse": (
        r"mergetree\b|\blowcardinality\s*\(|\barray\s+join\b|\bprewhere\b",
        r"\btoyyyymm\b|\bnullable\s*\(",
    ),
    "teradata": (
        r"\bmultiset\s+(?:volatile\s+)?table\b|\bprimary\s+index\b|\n\.logon\b",
        r"\bcollect\s+stat",
    ),
    "trino": (r"\bexternal_location\s*=", r"\bapprox_distinct\s*\(|\bdate_parse\s*\("),
    "sqlite": (
        r"\bwithout\s+rowid\b|\bprimary\s+key\s+autoincrement\b",
        r"\bpragma\s+foreign_keys\b",
    ),
}


def guess_dialect(texts: Iterable[str]) -> str:
    """Return the dialect with the most telltales in `texts`, or "" if there are none."""
    votes: Counter[str] = Counter()
    for text in texts:
        code = "\n" + _NOISE.sub(" ", text[:MAX_CHARACTERS]).lower()
        for dialect, (own, shared) in _TELLTALES.items():
            votes[dialect] += 4 * bool(re.search(own, code)) + bool(re.search(shared, code))
    best = votes.most_common(1)
    return best[0][0] if best and best[0][1] else ""
