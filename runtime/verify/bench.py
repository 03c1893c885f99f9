"""What an experiment needs of the database that it runs in."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

# How many orders of the same rows are tried before an output is taken not to depend on that.
REORDERINGS = 6
# Each is the positions of some outputs.
Groups = Sequence[Sequence[int]]


class CannotRun(Exception):
    """The message is written for the user, and holds no data value."""


class TooSlow(CannotRun):
    pass


class NotDeterministic(CannotRun):
    pass


class Way(StrEnum):
    NULL = "NULL"
    # Both shifts also give a NULL a value.
    SHIFT = "shift"
    SHUFFLE = "shuffle"
    FAR_SHIFT = "far shift"


class Change(NamedTuple):
    relation: str
    column: str
    way: Way


class Bench(Protocol):
    """Holds copies of one query's inputs, and runs the query on them."""

    # The lower-case names of the query's outputs, and of each input's columns.
    outputs: list[str]
    inputs: dict[str, list[str]]
    # The query may give other rows each time.
    is_volatile: bool
    # It has a window function, whose values can change rows and yet stay the same as a whole.
    has_windows: bool

    def measure(
        self, changes: Sequence[Change] = (), order: int = 0, groups: Groups = ()
    ) -> Sequence[object]:
        """Return the number of rows, then a hash of each output's values, taken in any order.

        Each `order` but 0 stores the inputs' rows in another order. With `groups`, there is a hash
        for each of them instead, of the values that its outputs have together in a row.
        """
        ...

    def repeats(self, outputs: Sequence[int]) -> bool:
        """Say whether two rows have the same values, none of them NULL, at these positions."""
        ...
