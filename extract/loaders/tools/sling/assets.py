"""Sling replications that are written in Python, for Dagster's `@sling_assets`."""

from collections.abc import Iterator
from typing import Any

from ....python.evaluator import MAX_STEPS, Evaluator
from ....python.files import Files
from ....python.text import hole
from ....python.values import PASS, Call, Library, Unknown, options
from ...config.files import ConfigFiles
from ...config.values import first, text
from ...syncs import Name, Sync
from .replications import Replication


class _Sling(Library):
    def __init__(self) -> None:
        self.replications: list[Call] = []
        self.connections: dict[str, Name] = {}

    def call(self, callee: Unknown, call: Call) -> Any:
        if callee.last == "sling_assets":
            self.replications.append(call)
        elif callee.last == "SlingConnectionResource":
            name = Name(first(call.kwargs, "database"), first(call.kwargs, "schema"), "")
            for option in options(call.kwargs.get("name")):
                self.connections.setdefault(text(option), name)
        return PASS


def read_code(configs: ConfigFiles, entries: list[str]) -> Iterator[Sync]:
    ev = Evaluator(Files(configs.workspace, configs.facts))
    ev.libraries.append(library := _Sling())
    for file in entries:
        with ev.guarded(MAX_STEPS):
            ev.load(file)
    for call in library.replications:
        # One that is given as a path is read as a file of its own.
        given = [c for c in options(call.kwargs.get("replication_config")) if isinstance(c, dict)]
        variants = [
            Replication(
                configs,
                _plain(config) | {"target": target},
                call.place,
                "",
                library.connections.get(target),
            ).sync
            for config in given
            for target in options(config.get("target"))
            if isinstance(config.get("streams"), dict) and isinstance(target, str)
        ]
        if variants:
            variants[0].variants = variants[1:]
            yield variants[0]


def _plain(value: Any, depth: int = 0) -> Any:
    if depth > 6 or isinstance(value, Unknown):
        return hole(getattr(value, "name", "") or "value")
    if isinstance(value, dict):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    return [_plain(item, depth + 1) for item in value] if isinstance(value, list) else value
