"""Writing SQL for the binder."""

import re
from collections.abc import Iterable
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect

from ..sql.script.results import NotFollowed
from ..sql.script.trees import parse_tree


@cache
def _keywords(dialect: str) -> frozenset[str]:
    words = Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS
    return frozenset(part.lower() for word in words for part in word.split())


@cache
def quoted(name: str, dialect: str = "") -> str:
    name = name.lower().replace("\n", " ")
    if re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in _keywords(dialect):
        return name
    return exp.to_identifier(name, quoted=True).sql(dialect)


def table(id: str, dialect: str = "") -> str:
    """Return how SQL names the relation `id`."""
    return ".".join(quoted(part, dialect) for part in id.split(".", 2))


def literal(text: str, dialect: str = "") -> str:
    return exp.Literal.string(text.replace("\n", " ")).sql(dialect)


def call(function: str, arguments: Iterable[str]) -> str:
    return f"{function}({', '.join(arguments)})"


def parsed(query: str, dialect: str) -> exp.Expr | str:
    """Return the tree of `query`, or why there is none."""
    try:
        return parse_tree(query, dialect)
    except NotFollowed as error:
        return error.reason


class Text:
    """SQL whose every line comes from some line of a file."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.lines: list[int] = []

    def add(self, sql: str, line: int, runs_on: bool = False) -> "Text":
        """With `runs_on`, the further lines of `sql` are the file's next lines."""
        self.parts.append(sql)
        self.lines += [line + at * runs_on for at in range(sql.count("\n") + 1)]
        return self

    def __str__(self) -> str:
        return "\n".join(self.parts)
