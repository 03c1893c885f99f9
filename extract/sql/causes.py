"""The kinds of gap that reading a statement can leave."""

from ..facts import Cause

UNKNOWN_COLUMNS = Cause(
    "SELECT * over a relation whose columns are not known",
    "List the relation's columns and their types in dbt YAML, add its CREATE TABLE, "
    "or name the columns in the query.",
)
AMBIGUOUS_COLUMN = Cause(
    "Columns that could belong to several relations",
    "Qualify the column with its table's alias, or declare the tables' columns.",
)
MISSING_COLUMN = Cause(
    "Columns that no input has",
    "Correct the name, or bring the declared columns of its table up to date.",
)
AMBIGUOUS_RELATION = Cause(
    "Names that fit several relations", "Qualify the name with its schema or database."
)
OTHER_ENVIRONMENT = Cause(
    "BI tables that have a namesake in another database or schema",
    "If they are one table, give production's `target`, `database` or `schema` under [dbt] in "
    "konstruct.toml. If not, declare the BI tool's table as a dbt source or with CREATE TABLE.",
)
MISMATCHED_COLUMNS = Cause(
    "Columns that cannot be matched by position",
    "Name the columns on both sides, or declare the columns of the tables involved.",
)
OPAQUE_FUNCTION = Cause(
    "Table functions whose insides are not followed",
    "Their columns are taken to come from their arguments. Check what else they read.",
)
UNKNOWN_FIELDS = Cause(
    "Parts of a map or a row that cannot be told apart",
    "The whole column is traced. Use a constant key, or declare the column's type with its fields.",
)
SAME_BUT_FOR_CASE = Cause(
    "Names that are repeated, or differ only by case",
    "They are taken to be one. If they are two, rename one; if not, spell them alike.",
)
ALIKE_READINGS = Cause(
    "Readings of a relation that cannot be told apart",
    "Lineage is whole, but writing them in another order may show as a change.",
)
THROUGH_VARIABLE = Cause(
    "Values that pass through a variable",
    "Lineage stops at the variable. Put its query in the statement to have it followed.",
)
UNSUPPORTED = Cause(
    "SQL that parses but is not followed",
    "Write the statement another way, or report it with a small example.",
)
