"""What reading a script gives, and the kinds of gap that it can report."""

from dataclasses import dataclass

from sqlglot import exp

from ...facts import Cause

SYNTAX = Cause(
    "Statements that could not be parsed",
    "Check the statement, and set the dialect with --dialect or in konstruct.toml.",
)
UNSUPPORTED = Cause(
    "Statements of a kind that is not followed",
    "Where you can, write them as INSERT, MERGE or CREATE ... AS.",
)
DYNAMIC = Cause(
    "Dynamic SQL",
    "SQL that is put together at run time is not followed. Write it as a static statement.",
)
FUNCTION_BODY = Cause(
    "Function bodies that are not followed",
    "A call is traced to its arguments only. Move table reads into a view or a join.",
)
TEMPLATE = Cause(
    "Templates that could not be filled in",
    "Keep placeholders to values and names, or build from the rendered SQL.",
)
PAST_LIMIT = Cause(
    "Statements past a limit of size or nesting",
    "Split the statement, or exclude the file in konstruct.toml.",
)


@dataclass(frozen=True)
class Parsed:
    """One statement: never an exp.Command, a procedure or a block."""

    tree: exp.Expr
    line: int = 1
    # Add to a node's meta["line"] to get its line in the text.
    line_offset: int = 0
    # Lower-case bare names in scope that may stand for something other than a column.
    # Variables that are written with a sign (@x, :x) are not among them.
    variables: frozenset[str] = frozenset()
    # The lower-case dotted name of the enclosing procedure or function.
    routine: str = ""
    # The statement is a query whose rows the routine returns.
    returns: bool = False
    # The routine returns the query's one value, not its rows.
    is_scalar: bool = False
    returned_columns: tuple[str, ...] = ()
    # The variables that take the query's columns, by position, in lower case and without a
    # sign. A record or a cursor takes them all.
    sets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unparsed:
    """A statement that may bear on lineage and could not be followed."""

    line: int
    cause: Cause
    reason: str
    # The lower-case dotted name of the relation that it appears to write, or `name()` for a scalar
    # function that reads tables.
    target: str = ""


def known_at_run_time(line: int, what: str, target: str = "") -> Unparsed:
    return Unparsed(line, DYNAMIC, f"{what} is known only at run time", target)


class NotFollowed(Exception):
    """Why a statement gives no tree. `line` counts from the start of the statement."""

    def __init__(self, cause: Cause, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.cause = cause
        self.reason = reason
        self.line = line
