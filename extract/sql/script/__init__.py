"""From the text of a script, as people save it, to one syntax tree for each statement."""

from collections.abc import Iterator

from sqlglot import exp

from .blocks import statements
from .guess import guess_dialect
from .results import PAST_LIMIT, SYNTAX, NotFollowed, Parsed, Unparsed
from .rewrites import may_hold_traps
from .statement import parse_statement
from .trees import parse_tree

__all__ = ["Parsed", "Unparsed", "guess_dialect", "parse_model", "parse_script"]


def parse_script(text: str, dialect: str) -> Iterator[Parsed | Unparsed]:
    """Yield the statements that bear on lineage, in order, and what could not be followed."""
    for found in statements(text, dialect):
        if isinstance(found, Unparsed):
            yield found
        else:
            yield from parse_statement(found, dialect)


def parse_model(text: str, dialect: str) -> Parsed | Unparsed:
    """Parse the one query of a dbt model."""
    try:
        tree = None if may_hold_traps(text, dialect) else parse_tree(text, dialect)
        if isinstance(tree, exp.Query | exp.Values):
            return Parsed(tree)
    except NotFollowed as error:
        if error.cause is PAST_LIMIT:
            return Unparsed(1, error.cause, error.reason)
    found = list(parse_script(text, dialect))
    if gap := next((item for item in found if isinstance(item, Unparsed)), None):
        return gap
    parsed = [item for item in found if isinstance(item, Parsed) and not item.sets]
    if len(parsed) == 1 and isinstance(parsed[0].tree, exp.Query | exp.Values):
        return parsed[0]
    if not parsed:
        return Unparsed(1, SYNTAX, "the model holds no query")
    return Unparsed(parsed[0].line, SYNTAX, "the model is not a single query")
