"""The words that an expression's template adds to SQL."""

import re
from functools import cache, lru_cache

# A call of this stands for one of its arguments, a different one in each row.
BRANCHES = "_branches"
# A call of this stands for each element of an array.
ELEMENT = "_element"
PLACEHOLDER = re.compile(r"_k(\d+)")


@cache
def placeholder(number: int) -> str:
    return f"_k{number}"


def placeholders(count: int) -> str:
    return ", ".join(map(placeholder, range(1, count + 1)))


@lru_cache(maxsize=1024)
def operand_number(name: str) -> int:
    """Return the operand that `name` stands for, or 0 if it is no placeholder."""
    found = PLACEHOLDER.fullmatch(name)
    return int(found[1]) if found else 0
