"""The tables in which Airbyte keeps each record as it came."""

import re

from ...syncs import Name

PAYLOAD = "_airbyte_data"


def raw_names(final: Name) -> list[Name]:
    """Return the raw table of Destinations V2, then that of V1."""
    longest = max(map(len, re.findall("_+", final.schema + final.table)), default=0)
    joined = f"{final.schema}_raw{'_' * (max(longest, 1) + 1)}stream_{final.table}"
    return [
        Name(final.database, "airbyte_internal", joined),
        Name(final.database, final.schema, f"_airbyte_raw_{final.table}"),
    ]
