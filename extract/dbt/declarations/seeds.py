"""The columns of a seed, from its CSV file."""

import csv
import io
import json
import re
from itertools import islice

from ...facts import Facts
from ...files.workspace import Workspace
from .. import causes
from ..jinja.relations import unquoted
from ..project import Node

SAMPLE_BYTES = 2**18
SAMPLE_ROWS = 200

# A column has the first type that all its values match.
_TYPES = {
    "INTEGER": re.compile(r"[-+]?\d{1,9}"),
    "BIGINT": re.compile(r"[-+]?\d{1,18}"),
    "DOUBLE": re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I),
    "BOOLEAN": re.compile("true|false", re.I),
    "DATE": re.compile(r"\d{4}-\d\d-\d\d"),
    "TIMESTAMP": re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d[\d:.+Z-]*)?"),
}


def seed_columns(node: Node, workspace: Workspace, facts: Facts) -> dict[str, str]:
    """Return each column's name and the type that its first values suggest."""
    try:
        with workspace.path(node.file).open("rb") as stream:
            data = stream.read(SAMPLE_BYTES)
        text = data.decode(json.detect_encoding(data), errors="replace")
        delimiter = str(node.config.get("delimiter") or ",")
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)
        header = next(filter(None, reader), None)
    except (OSError, csv.Error, TypeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        facts.gap(node.file, 1, causes.BAD_SEED, reason, node.relation.id)
        return {}
    try:
        rows = list(islice(reader, SAMPLE_ROWS))
    except csv.Error:
        rows = []
    if problem := _header_problem(header, rows):
        facts.gap(node.file, 1, causes.BAD_SEED, problem, node.relation.id)
        return {}
    if len(data) == SAMPLE_BYTES:
        del rows[-1:]  # It may be cut short.
    return {
        unquoted(name).lower(): _type({row[at].strip() for row in rows if at < len(row)})
        for at, name in enumerate(header or ())
        if name.strip()
    }


def _header_problem(header: list[str] | None, rows: list[list[str]]) -> str:
    if not header:
        return "the file is empty"
    if header[0].startswith("version https://git-lfs"):
        return "the file is a Git LFS pointer"
    if any("\ufffd" in name for name in header):
        return "the header is not UTF-8"
    if len(header) == 1 and re.search("[;\t|]", header[0]):
        return "the header is not separated by the seed's `delimiter`"
    width = max((at for at, name in enumerate(header, 1) if name.strip()), default=0)
    if rows and all(any(row[width:]) for row in rows[-2:]):
        return "the first line is not the header: the rows have more values than it has names"
    return ""


def _type(values: set[str]) -> str:
    values -= {"", "null", "NULL"}
    if not values:
        return ""
    return next((name for name, form in _TYPES.items() if all(map(form.fullmatch, values))), "TEXT")
