"""The kinds of gap that reading loaders can leave."""

from ..facts import Cause

BROKEN = Cause("Loader files that could not be read", "Mend the file, or exclude it.")
UNKNOWN_NAME = Cause(
    "Loader names that the repository does not give",
    "Give the variable a default or a committed value, and keep both ends of the sync here.",
)
NO_TABLES = Cause(
    "Syncs with no known table",
    "List their tables, or declare what they load as dbt sources, or connect the warehouse.",
)
ASSUMED_TABLE = Cause(
    "Loaded tables that are matched by part of their name",
    "Give the loader's destination the database and schema that the SQL reads.",
)
NOT_LOADED = Cause(
    "Columns that their loader does not fill",
    "Select the field in the loader, or stop reading and documenting the column.",
)
NOT_FOLLOWED = Cause(
    "Loader steps that are not followed",
    "Columns are linked by name across the step. Do the work in SQL to have it followed.",
)
