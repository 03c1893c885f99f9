"""The YAML files that describe a package's nodes. They are most of a large project's text."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import msgspec

from ...facts import Facts
from ...files.workspace import Workspace
from ...work.memo import Job, Memo, digest
from .. import causes
from ..documents import Entry, Items, Later, named, parse_mapping, plain

_SECTIONS = ("models", "seeds", "snapshots", "sources", "exposures", "semantic_models", "metrics")
_BARE_KEYS = {"name", "description", "data_type"}
_LINE = "\0"  # YAML cannot hold this character unescaped.


class PropertyFile(NamedTuple):
    file: str
    digest: str
    document: dict[str, Any]


def read_properties(
    files: list[str], workspace: Workspace, memo: Memo, facts: Facts
) -> Iterator[PropertyFile]:
    texts = [workspace.read(file, facts) or "" for file in files]
    jobs = [Job(digest(f"yaml {t}".encode()), len(t) / 10_000, partial(_parsed, t)) for t in texts]
    results = memo.results(jobs, tuple[dict[str, Any], int, str])
    for file, job, (document, line, problem) in zip(files, jobs, results, strict=True):
        if problem:
            facts.gap(file, line, causes.BAD_YAML, problem)
        yield PropertyFile(file, job.key, {key: _unpacked(v) for key, v in document.items()})


def _parsed(text: str) -> tuple[dict[str, Any], int, str]:
    document, line, problem = parse_mapping(text)
    tables = [t for source in named(document.get("sources")) for t in named(source.get("tables"))]
    for entry in [*named(document.get("models")), *tables]:
        if type(columns := entry.get("columns")) is Items:
            packed = [column if _is_bare(column) else _packed(column) for column in columns]
            entry["columns"] = msgspec.msgpack.encode([*packed, columns.lines])
    return {key: _packed(document[key]) for key in _SECTIONS if key in document}, line, problem


def _is_bare(column: Any) -> bool:
    """Most columns are only described. No fact or warning points at such a one's line."""
    try:
        return _BARE_KEYS.issuperset(column) and "{" not in "".join(column.values())
    except (AttributeError, TypeError):
        return False


def _packed(value: Any) -> Any:
    if type(value) is Entry:
        packed = {str(k): v if type(v) in (str, bytes) else _packed(v) for k, v in value.items()}
        packed[_LINE] = value.line
        return packed
    return [*map(_packed, value), value.lines] if type(value) is Items else plain(value)


def _unpacked(value: Any) -> Any:
    if type(value) is dict and _LINE in value:
        entry = Entry(value)
        entry.line = entry.pop(_LINE)
        for key, item in entry.items():
            if type(item) is not str:
                entry[key] = _unpacked(item)
        return entry
    if type(value) is list:
        lines = value.pop()
        items = Items([v if type(v) is dict and _LINE not in v else _unpacked(v) for v in value])
        items.lines = lines
        return items
    if type(value) is bytes:
        return Later(lambda: _unpacked(msgspec.msgpack.decode(value)))
    return value
