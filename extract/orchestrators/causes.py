"""The kinds of gap that reading DAGs and jobs can leave."""

from ..facts import Cause

UNKNOWN_SQL = Cause(
    "SQL that is known only at run time",
    "Keep the SQL in a constant or a file of the repository, with placeholders for what varies.",
)
MISSING_FILE = Cause(
    "Files that a task runs and the repository lacks",
    "Check the path and `template_searchpath`, and that the file is not ignored or excluded.",
)
MISSING_ROUTINE = Cause(
    "Procedures that a task calls and the repository lacks",
    "Add the CREATE statement of the procedure, so that what it writes is tied to the task.",
)
PLACEHOLDER = Cause(
    "Tables, columns and clauses that are filled in at run time",
    "The rest of the statement is followed. If the value is a variable of the deployment, give it "
    "under [variables] in konstruct.toml.",
)
TEMPLATE = Cause(
    "Templates that depend on the run",
    "Put the value in `params`, or keep conditions and loops to `params`.",
)
UNKNOWN_TASKS = Cause(
    "Tasks, assets or their order that are not followed",
    "Define them in code that is in the repository, and give the variables of the deployment "
    "that they use under [variables] in konstruct.toml.",
)
UNKNOWN_SELECTION = Cause(
    "Selections that cannot be resolved",
    "The models or assets that they name are not tied to the task. Select by name, tag or path.",
)
DATAFRAME = Cause(
    "DataFrames that give table lineage only",
    "Write the step with select, withColumn or spark.sql to have its columns followed.",
)
DEFAULT = Cause(
    "Variables that are taken at their defaults",
    "Give the value that production has under [variables] in konstruct.toml.",
)
