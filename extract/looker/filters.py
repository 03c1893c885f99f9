"""Looker's filter expressions, such as `-NULL` or `>=5`, as SQL."""

import re

from ..bi.sql import literal

_NUMBER = r"-?\d+(?:\.\d+)?"
_NUMBER_TYPES = re.compile(r"number|int|count.*|sum.*|average.*|median.*|percent.*|duration.*")


def condition(value: str, kind: str, expression: str, dialect: str) -> str:
    """Return the test that `expression` makes of `value`, a field of the LookML type `kind`."""
    expression = expression.strip()
    if expression.upper() in ("NULL", "-NULL", "NOT NULL"):
        return f"{value} IS {'NULL' if expression.upper() == 'NULL' else 'NOT NULL'}"
    if kind == "yesno" and expression.lower() in ("yes", "no"):
        # A yesno field is No wherever its SQL is not true.
        return value if expression.lower() == "yes" else f"NOT COALESCE({value}, FALSE)"
    found = None
    if kind == "string" and not re.search(r"[{^\"]", expression):
        found = _string(value, expression, dialect)
    elif _NUMBER_TYPES.fullmatch(kind):
        found = _number(value, expression)
    return found or f"MATCHES_FILTER({value}, {literal(expression, dialect)})"


def _string(value: str, expression: str, dialect: str) -> str:
    wanted, unwanted = [], []
    for term in filter(None, map(str.strip, expression.split(","))):
        text = term.removeprefix("-")
        if text == "NULL":
            test = f"{value} IS NULL"
        elif text == "EMPTY":
            test = f"({value} IS NULL OR {value} = '')"
        else:
            test = f"{value} {'LIKE' if '%' in text else '='} {literal(text, dialect)}"
        if text == term:
            wanted.append(test)
        elif text in ("NULL", "EMPTY"):
            unwanted.append(f"NOT {test}")
        else:
            # To leave a value out does not leave the NULLs out.
            opposite = "NOT LIKE" if "%" in text else "<>"
            unwanted.append(f"({value} {opposite} {literal(text, dialect)} OR {value} IS NULL)")
    return " AND ".join([*([_either(wanted)] if wanted else []), *unwanted])


def _number(value: str, expression: str) -> str | None:
    tests = []
    for term in map(str.strip, expression.split(",")):
        parts = [
            re.fullmatch(rf"(<=?|>=?|=|)\s*({_NUMBER})", p)
            for p in re.split(r"(?i)\s+and\s+", term)
        ]
        if span := re.fullmatch(rf"(?i)({_NUMBER})\s+to\s+({_NUMBER})", term):
            tests.append(f"{value} BETWEEN {span[1]} AND {span[2]}")
        elif all(parts):
            tests.append(" AND ".join(f"{value} {p[1] or '='} {p[2]}" for p in parts if p))
        else:
            return None
    return _either(tests)


def _either(tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"
