"""Every setting and test of a node, as `diff` compares them."""

import json
from collections.abc import Iterator
from typing import Any

from ...facts import Facts
from ..documents import as_dict, as_list, plain
from ..project import Node

# Other facts hold these, or each of their parts is a setting of its own.
_ELSEWHERE = {"name", "description", "columns", "tests", "data_tests", "config", "versions"}
_ELSEWHERE |= {"depends_on", "enabled"}
_NESTING = ("arguments", "config")
_ENCODER = json.JSONEncoder(sort_keys=True)


def record_settings(node: Node, columns: dict[str, dict[str, Any]], facts: Facts) -> None:
    id = node.relation.id
    own = {"materialized": node.materialized} if node.kind == "model" else {}
    for name, value in _settings(node.properties, node.config | own):
        facts.add("configured", id, name, value)
    for name, entry in columns.items():
        if node.kind == "source":
            facts.add("configured", f"{id}.{name}", "listed", "true")
        if len(entry) > 1 + ("description" in entry):
            for setting, value in _settings(entry, as_dict(entry.get("config"))):
                facts.add("configured", f"{id}.{name}", setting, value)


def _settings(entry: dict[str, Any], config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    found = entry | config
    if "tags" in found:
        tags = [*as_list(entry.get("tags")), *as_list(config.get("tags"))]
        found["tags"] = sorted(set(map(str, tags)))
    if "meta" in found:
        meta = as_dict(entry.get("meta")) | as_dict(config.get("meta"))
        found |= {"meta": None} | {f"meta.{key}": value for key, value in meta.items()}
    for name, value in found.items():
        if name not in _ELSEWHERE and value not in (None, [], {}):
            yield str(name), _json(value)
    for test in as_list(entry.get("data_tests") or entry.get("tests")):
        if isinstance(test, str):
            yield f"test {test}", "{}"
            continue
        if isinstance(test, dict) and "test_name" in test:
            kind, given = test["test_name"], {k: v for k, v in test.items() if k != "test_name"}
        else:
            kind, given = next(iter(as_dict(test).items()), (test, {}))
        given = as_dict(given)
        options = given | as_dict(given.get("arguments")) | as_dict(given.get("config"))
        yield f"test {kind}", _json({k: v for k, v in options.items() if k not in _NESTING})


def _json(value: Any) -> str:
    return _ENCODER.encode(plain(value))
