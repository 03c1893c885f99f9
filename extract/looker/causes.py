"""The kinds of gap that LookML can leave."""

from ..facts import Cause

SYNTAX = Cause("LookML that could not be parsed", "Correct the file at that line.")
BAD_SQL = Cause(
    "SQL in LookML that could not be parsed",
    "If it is valid, give the project's folder its dialect under [dialects] in konstruct.toml.",
)
UNDEFINED = Cause(
    "LookML names that are not defined here",
    "Correct the name. If it is an imported project's, list that project under `repositories` "
    "in konstruct.toml.",
)
LIQUID = Cause(
    "Liquid that is not followed",
    "Give the parameter its `allowed_value`s, or choose between the names with {% if %}.",
)
NOT_FOLLOWED = Cause(
    "LookML that is not followed", "Check by hand what it reads, or write it with `sql`."
)
