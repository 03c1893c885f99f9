"""The SQL that writes a relation, as its file has it, and the lines that matter to a column."""

import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..explain.pieces import Pieces
from ..store import Store

MAX_LINES = 2000
# Other files that hold SQL, such as a DAG or a Power BI model, keep credentials beside it.
_SHOWN = re.compile(r"\.(\w*sql|ddl|hql|bql?|pk[sb]|prc|lkml)$", re.IGNORECASE)
_SECRET_WORD = r"password|passwd|pwd|secret|credential|token|(?:access|api|private|master)_?key"
_QUOTED = r"'(?:[^']|'')*'"
_SECRET = re.compile(
    rf"""(?P<lead>(?:{_SECRET_WORD}|identified\s+by)\w*\s*(?:=>?|:)?\s*)N?(?:{_QUOTED}|"[^"]*")
    | '[^'\n]*(?:(?:{_SECRET_WORD}|sig)\w*=|://[^'\s/]*:[^'\s/]*@)[^'\n]*'""",
    re.IGNORECASE | re.VERBOSE,
)
_ENDS_STATEMENT = re.compile(r"\s*(go|/)?\s*", re.IGNORECASE)
_CLOSES = re.compile(r"\s*(\)|end\b|and\b|or\b)", re.IGNORECASE)

# Each line on which something of a statement starts.
_STARTS = """
    WITH own AS (
        SELECT DISTINCT s.id, w.relation, s.file, s.line, kind IN ('model', 'snapshot') AS is_whole
        FROM writes w JOIN statement s ON s.id = w.statement JOIN relation r ON r.id = w.relation
        WHERE w.relation IN ?
    ), scopes AS (SELECT c.id AS scope, own.id FROM scope c JOIN own ON own.id = c.statement)
    SELECT relation, file, own.line, is_whole, list(DISTINCT part.line)
    FROM own JOIN scopes USING (id) JOIN (
        SELECT scope, line FROM projection UNION ALL SELECT scope, line FROM clause
        UNION ALL SELECT scope, line FROM scope_input
    ) part USING (scope) GROUP BY ALL ORDER BY ALL"""


class Mark(NamedTuple):
    file: str
    line: int
    # "value" or "rows".
    kind: str


class Excerpts:
    def __init__(self, root: Path, store: Store, relations: list[str]) -> None:
        self._root = root
        self._lines = cache(self._read)
        self._spans = defaultdict(list)
        self._starts: defaultdict[str, set[int]] = defaultdict(set)
        for relation, file, line, is_whole, starts in store.rows(_STARTS, relations):
            self._spans[relation].append((file, min(line, *starts), max(starts), is_whole))
            self._starts[file].update(starts)
        query = """
            SELECT c.id, s.file FROM scope c JOIN statement s ON s.id = c.statement
            JOIN writes w ON w.statement = s.id WHERE w.relation IN ?"""
        self._files: dict[str, str] = dict(store.rows(query, relations))

    def of(self, relation: str) -> list[dict[str, object]]:
        """Return each statement that writes `relation`. A dbt model is its whole file."""
        found: dict[tuple[str, int], list[str]] = {}
        for file, first, last, is_whole in self._spans[relation]:
            lines = self._lines(file)
            first = 1 if is_whole else max(first, 1)
            if shown := lines if is_whole else lines[first - 1 : last - 1] + _rest(lines, last):
                found[file, first] = shown[:MAX_LINES]
        return [{"file": f, "first": first, "lines": lines} for (f, first), lines in found.items()]

    def marks(self, pieces: Pieces, column: str) -> list[Mark]:
        """Return the lines that give `column` its value, and those that decide its rows."""
        values = pieces.reads(column)
        for id in values:
            if id in pieces.expressions:
                values += [read for read in dict.fromkeys(pieces.reads(id)) if read not in values]
        kinds = {clause: "rows" for clause, _ in pieces.labels[column]}
        kinds |= {id: "value" for id in values if id in pieces.expressions}
        found: dict[tuple[str, int], str] = {}
        for id, kind in kinds.items():
            expression = pieces.expressions[id]
            if file := self._files.get(expression.scope):
                found |= {(file, line): kind for line in self._extent(file, expression.line)}
        return [Mark(*place, kind) for place, kind in sorted(found.items())]

    def _extent(self, file: str, first: int) -> range:
        """Only an expression's first line is recorded. It goes on while the indentation says so."""
        lines = self._lines(file)
        if not 0 < first <= len(lines):
            return range(0)
        last, own = first, _indent(lines[first - 1])
        while last < len(lines) and last + 1 not in self._starts[file]:
            indent = _indent(lines[last])
            if not (indent > own or (indent == own and _CLOSES.match(lines[last]))):
                break
            last += 1
        return range(first, last + 1)

    def _read(self, file: str) -> list[str]:
        try:
            data = (self._root / file).read_bytes() if _SHOWN.search(file) else b""
        except OSError:
            return []
        text = _SECRET.sub(_hidden, data.decode(json.detect_encoding(data), errors="replace"))
        return re.split(r"\r\n?|\n", text.rstrip()) if text else []


def _hidden(found: re.Match[str]) -> str:
    return f"{found['lead'] or ''}'…'" + "\n" * found[0].count("\n", len(found["lead"] or ""))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip()) if line.strip() else -1


def _rest(lines: list[str], last: int) -> list[str]:
    """Return the end of a statement, from the `last` line on which anything of it starts."""
    found = []
    for line in lines[last - 1 :]:
        if _ENDS_STATEMENT.fullmatch(line):
            break
        end = re.match(rf"(?:{_QUOTED}|[^;'])*+;+", line)
        found.append(end[0] if end else line)
        if end:
            break
    return found
