"""DAX's functions of single values, as SQL. One that SQL lacks keeps its name."""

import re
from functools import cache

from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from ...bi.sql import call

# By name and number of arguments.
_TEMPLATES = {
    ("SUM", 1): "SUM({})",
    ("AVERAGE", 1): "AVG({})",
    ("MIN", 1): "MIN({})",
    ("MAX", 1): "MAX({})",
    ("MEDIAN", 1): "MEDIAN({})",
    ("COUNT", 1): "COUNT({})",
    ("COUNTA", 1): "COUNT({})",
    ("DISTINCTCOUNT", 1): "COUNT(DISTINCT {})",
    ("DISTINCTCOUNTNOBLANK", 1): "COUNT(DISTINCT {})",
    ("MIN", 2): "LEAST({}, {})",
    ("MAX", 2): "GREATEST({}, {})",
    ("DIVIDE", 2): "({} / NULLIF({}, 0))",
    ("DIVIDE", 3): "CASE WHEN {1} <> 0 THEN {0} / {1} ELSE {2} END",
    ("IF", 2): "CASE WHEN {} THEN {} END",
    ("IF", 3): "CASE WHEN {} THEN {} ELSE {} END",
    ("AND", 2): "({} AND {})",
    ("OR", 2): "({} OR {})",
    ("NOT", 1): "(NOT {})",
    ("BLANK", 0): "NULL",
    ("TRUE", 0): "TRUE",
    ("FALSE", 0): "FALSE",
    ("TODAY", 0): "CURRENT_DATE",
    ("NOW", 0): "CURRENT_TIMESTAMP",
    ("ISBLANK", 1): "({} IS NULL)",
    ("CONCATENATE", 2): "({} || {})",
    ("LEN", 1): "LENGTH({})",
    ("INT", 1): "FLOOR({})",
    ("RELATED", 1): "{}",
    ("CALCULATE", 1): "{}",
    **{
        (unit, 1): f"EXTRACT({unit} FROM {{}})"
        for unit in ("YEAR", "QUARTER", "MONTH", "DAY", "HOUR")
    },
    **{(name, 1): name + "({})" for name in ("ABS", "UPPER", "LOWER", "SQRT", "EXP", "LN", "SIGN")},
    **{(name, 2): name + "({}, {})" for name in ("ROUND", "LEFT", "RIGHT", "POWER")},
}
# What these give for a whole table is the plain aggregate.
ITERATORS = {"SUMX": "SUM", "AVERAGEX": "AVG", "MINX": "MIN", "MAXX": "MAX", "COUNTX": "COUNT"}
OPERATORS = {"&&": "AND", "||": "OR", "&": "||", "==": "="}


def function(name: str, arguments: list[str]) -> str:
    if template := _TEMPLATES.get((name, len(arguments))):
        return template.format(*arguments)
    if name == "SWITCH" and len(arguments) > 2:
        subject, *rest = arguments
        cases = [f"WHEN {a} THEN {b}" for a, b in zip(rest[::2], rest[1::2], strict=False)]
        otherwise = [f"ELSE {rest[-1]}"] * (len(rest) % 2)
        return " ".join(["CASE", *[subject] * (subject != "TRUE"), *cases, *otherwise, "END"])
    return call(name if name == "COALESCE" and arguments else _spelled(name), arguments)


@cache
def _spelled(name: str) -> str:
    """A name that means something else in SQL gets a prefix."""
    name = re.sub(r"\W", "_", name)
    taken = (
        Parser.FUNCTIONS,
        Parser.FUNCTION_PARSERS,
        Parser.NO_PAREN_FUNCTION_PARSERS,
        Tokenizer.KEYWORDS,
    )
    return f"DAX_{name}" if any(name in names for names in taken) else name
