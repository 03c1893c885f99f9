"""The kinds of gap that a Power BI project can leave."""

from ..facts import Cause

NOT_A_PROJECT = Cause(
    "Power BI files that are not saved as a project",
    "In Power BI Desktop, choose File > Save as > Power BI project files (.pbip), and commit the "
    "folders that it makes.",
)
SYNTAX = Cause(
    "Power BI files, M or DAX that could not be parsed", "Correct the file at that line."
)
UNDEFINED = Cause(
    "Power BI names that the model does not define", "Correct the name, or add what it names."
)
NOT_FOLLOWED = Cause(
    "M or DAX that is not followed",
    "Check by hand what it reads, or move that work into the warehouse.",
)
NOT_SQL = Cause(
    "Power BI queries in KQL, MDX, DAX or another language",
    "Lineage ends at such a query. Check by hand what it reads.",
)
OTHER_MODEL = Cause(
    "Power BI semantic models that are not here",
    "List the repository that has the model under `repositories` in konstruct.toml.",
)


class Problem(Exception):
    """Why an expression gives no lineage. `line` counts from the expression's first, as 0."""

    def __init__(self, cause: Cause, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.cause = cause
        self.line = line
