"""Writing SQL for the binder."""

import re
from collections.abc import Iterable
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect

from ..sql.script.results import NotFollowed
from ..sql.script.trees import parse_tree

_PUNCTUATION = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`|--.*|[(),]""")
_BEFORE = re.compile(r"(?:[(,] ?|\b(?:WHEN|THEN|ELSE|DISTINCT) )\Z")
_AFTER = re.compile(r"[),]| (?:WHEN|THEN|ELSE|END)\b")
_QUERY = re.compile(r"[\s(]*(?:select|with|from|values)\b|\s*(?:\)|--|/\*)", re.IGNORECASE)
_NAME = r'(?:"(?:[^"]|"")*"|[a-z_]\w*)'
_READ = re.compile(rf"'(?:[^']|'')*'|(\(SELECT {_NAME}\.{_NAME} FROM {_NAME}\)|{_NAME}\.{_NAME})")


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


def columns_in(sql: str) -> list[str]:
    """Return the columns that `sql` reads, and none of its constants."""
    return list(dict.fromkeys(filter(None, _READ.findall(sql))))


def tidy(sql: str) -> str:
    """Drop the brackets around a whole argument or branch. Formulas are built with too many."""
    opened: list[tuple[int, bool]] = []
    dropped: set[int] = set()
    for found in _PUNCTUATION.finditer(sql):
        if found[0] == "(":
            before = sql[max(found.start() - 12, 0) : found.start()]
            is_spare = _BEFORE.search(before) and not _QUERY.match(sql, found.end())
            opened.append((found.start(), bool(is_spare)))
        elif found[0] == "," and opened:
            opened[-1] = opened[-1][0], False
        elif found[0] == ")" and opened:
            start, is_spare = opened.pop()
            if is_spare and _AFTER.match(sql, found.end()):
                dropped |= {start, found.start()}
    return "".join(c for at, c in enumerate(sql) if at not in dropped) if dropped else sql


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
