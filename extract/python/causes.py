"""The kinds of gap that evaluating Python can leave."""

from ..facts import Cause

BAD_PYTHON = Cause(
    "Python that could not be parsed",
    "Correct it. For newer syntax, install Konstruct on the Python that runs the file.",
)
PAST_LIMIT = Cause(
    "Python past a limit of steps or size",
    "What came before the limit is kept. Simplify the code, or exclude the file in konstruct.toml.",
)
UNKNOWN_LOOP = Cause(
    "Loops over values that are known only at run time",
    "The body counts once. Loop over a constant, a file of the repository, or a variable that is "
    "under [variables] in konstruct.toml.",
)
NOT_FOLLOWED = Cause(
    "Python that is not followed",
    "Use constants and functions of the repository, or report it with a small example.",
)
