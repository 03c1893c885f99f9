"""The marks that loaders leave on tables, and what a dbt source calls them."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple


class Marks(NamedTuple):
    tool: str
    # What a dbt source's `loader:` may say, besides `tool`, without case or punctuation.
    spellings: str = ""
    # Columns of its own. Any one of them marks a table.
    columns: str = ""
    # Tables of its own, with a schema where the name alone would not tell.
    tables: str = ""
    # Ordinary columns that mark a table when it has them all.
    layout: str = ""
    # If given, a marked table needs one of these too: a column, or a table beside it.
    proof: str = ""
    # It reads the warehouse, and writes only its own tables there.
    is_reverse: bool = False


_EVENT = "anonymous_id received_at sent_at"
_SINGER = "_sdc_*"

# Each entry is a list of patterns with spaces between. The first row that fits a table wins.
MARKS = (
    Marks("fivetran", columns="_fivetran_*", tables="fivetran_audit fivetran_metadata.*"),
    Marks(
        "airbyte",
        columns="_airbyte_* _ab_cdc_* _ab_source_*",
        tables="_airbyte_raw_* airbyte_internal.*",
    ),
    Marks("dlt", "dlthub dataloadtool", "_dlt_*", "_dlt_loads _dlt_version _dlt_pipeline_state"),
    Marks("stitch", "stitchdata", _SINGER, "_sdc_rejected", proof="_sdc_rejected _sdc_level_0_id"),
    Marks("meltano", columns=_SINGER, proof="_sdc_sync_started_at"),
    Marks("singer", columns=_SINGER),
    Marks("sling", "slingdata", "_sling_*"),
    Marks("dms", "awsdms databasemigrationservice", tables="awsdms_*"),
    Marks("lakeflow"),
    Marks("hevo", "hevodata", "__hevo*"),
    Marks("datastream", columns="datastream_metadata"),
    Marks("openflow", columns="_snowflake_inserted_at _snowflake_updated_at _snowflake_deleted"),
    Marks("matillion", columns="mtln_cdc_*"),
    Marks("rivery", columns="_rivery_*"),
    Marks("polytomic", columns="_polytomic_* __polytomic_*"),
    Marks("peerdb", columns="_peerdb_*", tables="_peerdb_raw*"),
    Marks(
        "rudderstack",
        "rudder",
        tables="rudder_discards",
        layout=_EVENT,
        proof="rudder_discards context_request_ip context_passed_ip",
    ),
    Marks("segment", "segmentio", layout=_EVENT),
    Marks("segment", layout="received_at context_library_name"),
    Marks("snowplow", layout="collector_tstamp derived_tstamp"),
    Marks("snowplow", layout="v_collector v_etl"),
    Marks("snowplow", layout="root_id root_tstamp"),
    Marks("census", "getcensus", tables="census.sync_log", is_reverse=True),
    Marks("hightouch", tables="hightouch_audit.* hightouch_planner.*", is_reverse=True),
    Marks("portable", "portableio"),
    Marks("supermetrics"),
    Marks("windsor", "windsorai"),
    Marks("adf", "datafactory"),
)

_OWN = {name for marks in MARKS for name in f"{marks.columns} {marks.tables}".split()}
# Lakeflow keeps history in these, but so does every other Databricks pipeline.
_OWN |= {"__start_at", "__end_at"}
_OWN_STARTS = tuple(name.removesuffix("*") for name in _OWN if name.endswith("*"))


def is_mark(name: str) -> bool:
    """Whether a column or table is a loader's own, and so comes from no source system."""
    return name.startswith(_OWN_STARTS) or name in _OWN


@lru_cache(maxsize=256)
def named_by(loader: str) -> Marks | None:
    """Return the first loader that is among the words, as in `Fivetran (EU)` or `AWS-DMS`."""
    words = re.findall(r"[a-z0-9]+", loader.lower())[:20]
    for start in range(len(words)):
        runs = {"".join(words[start : start + size]) for size in (1, 2, 3)}
        for marks in MARKS:
            if not runs.isdisjoint([marks.tool, *marks.spellings.split()]):
                return marks
    return None


def owns(marks: Marks, schema: str, table: str) -> bool:
    return any(
        fnmatchcase(f"{schema}.{table}" if "." in p else table, p) for p in marks.tables.split()
    )


def marking(
    schema: str, table: str, columns: Collection[str], beside: Collection[str]
) -> Marks | None:
    """Return the loader whose marks a table has. `beside` are the tables of its schema."""
    own = [column for column in columns if is_mark(column)]
    for marks in MARKS:
        if marks.tables and owns(marks, schema, table):
            return marks
        is_marked = any(fnmatchcase(c, p) for c in own for p in marks.columns.split())
        if is_marked or (marks.layout and all(c in columns for c in marks.layout.split())):
            proofs = marks.proof.split()
            if not proofs or any(name in columns or name in beside for name in proofs):
                return marks
    return None
