"""The kinds of gap in a dbt project."""

from ..facts import Cause

BAD_YAML = Cause("dbt YAML that could not be read", "Correct the file; `dbt parse` checks it.")
BAD_ARTIFACT = Cause(
    "dbt artefacts that could not be read",
    "Write them again with `dbt docs generate` (dbt 1.5 or later), or delete them.",
)
BAD_SEED = Cause("Seeds that could not be read", "Save the file as CSV with a header line.")
NOT_RENDERED = Cause(
    "Jinja that could not be rendered",
    "Correct the template, or run `dbt compile` so that its compiled SQL can be used.",
)
UNKNOWN_MACRO = Cause(
    "Macros that are not in the repository", "Run `dbt deps` to install the project's packages."
)
UNKNOWN_NODE = Cause(
    "References to models or sources that were not found",
    "Run `dbt deps`, or list the other project under `repositories` in konstruct.toml.",
)
UNSET_VARIABLE = Cause(
    "dbt variables with no value",
    "Give each a value under [dbt.vars] or [dbt.env] in konstruct.toml.",
)
WAREHOUSE_QUERY = Cause(
    "Macros that query the warehouse",
    "Run `dbt compile` so that the model's compiled SQL can be used.",
)
UNKNOWN_COLUMNS = Cause(
    "Macros that list columns which are not known",
    "List the relation's columns in YAML with a `data_type` each, or run `dbt docs generate`.",
)
ONE_BRANCH = Cause(
    "Incremental models read in one branch only",
    "Check by hand whether the other `is_incremental()` branch reads other columns.",
)
PYTHON_MODEL = Cause(
    "Python models", "List the model's columns in YAML, so that its readers can be traced to them."
)
WRITING_HOOK = Cause(
    "Hooks that change data", "Move the statement into a model, where it can be traced."
)
OWN_MATERIALIZATION = Cause(
    "Materializations that may read more than the model's SQL",
    "Check by hand which columns of these parents the materialization uses.",
)
SAME_NAME = Cause(
    "dbt models that build the same relation", "Give each its own alias or schema, or disable one."
)
