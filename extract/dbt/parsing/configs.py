"""A node's config, from dbt_project.yml, its YAML entry and its own `config()` calls."""

from contextlib import suppress
from functools import partial
from typing import Any

from ...work.memo import Job, Memo, fingerprint
from ..documents import as_dict, as_list, line_of
from ..jinja.rendering import Rendering
from ..packages import Package
from ..project import Node
from ..values import Values

# Without a "+", any other key that holds a mapping is a folder.
_MAPPINGS = {"meta", "docs", "persist_docs", "partition_by", "column_types", "labels", "contract"}
_MAPPINGS |= {"grants", "quoting", "snapshot_meta_column_names"}
_SYNONYMS = {
    "project": "database",
    "catalog": "database",
    "dataset": "schema",
    "target_project": "target_database",
    "target_dataset": "target_schema",
    "pre-hook": "pre_hook",
    "post-hook": "post_hook",
}


class Configurer:
    def __init__(self, values: Values, memo: Memo) -> None:
        self._values = values
        self._memo = memo
        self._levels: dict[int, dict[str, Any]] = {}

    def configure(self, nodes: list[Node]) -> None:
        project = self._values.project
        calling, jobs = [], []
        for node in nodes:
            first, last = self._layers(node)
            node.config = merged(*first, *last)
            if node.code and node.language == "sql" and project.macros.may_configure(node.code):
                calling.append((node, first, last))
                key = fingerprint("config", project.fingerprint, node.fingerprint())
                jobs.append(Job(key, 0.04 + node.code.count("{%") / 5, partial(self._calls, node)))
        results = self._memo.results(jobs, list[dict[str, Any]])
        for (node, first, last), calls in zip(calling, results, strict=True):
            node.config = merged(*first, *calls, *last)

    def _layers(self, node: Node) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Return the settings that `config()` overrides, and those that override it."""
        root = self._values.project.root
        line = line_of(node.properties)
        own = {key: node.properties[key] for key in ("meta", "tags") if key in node.properties}
        stated = [
            self._values.of(layer, node.package, node.properties_file, line)
            for layer in (own, as_dict(node.properties.get("config")))
        ]
        # The root project has the last word on a package's nodes.
        last = self._inherited(root, node) if node.package is not root else []
        return [*self._inherited(node.package, node), node.config, *stated], last

    def _inherited(self, owner: Package, node: Node) -> list[dict[str, Any]]:
        layers = []
        level = owner.config.get(f"{node.kind}s")
        for part in (*node.fqn, None):
            if not isinstance(level, dict):
                break
            if id(level) not in self._levels:
                settings = {
                    key.removeprefix("+").strip(): value
                    for key, value in level.items()
                    if isinstance(key, str)
                    and (key.startswith("+") or key in _MAPPINGS or not isinstance(value, dict))
                }
                rendered = self._values.of(settings, owner, owner.file, line_of(level))
                self._levels[id(level)] = rendered
            layers.append(self._levels[id(level)])
            level = level.get(part)
        return layers

    def _calls(self, node: Node) -> list[dict[str, Any]]:
        project = self._values.project
        rendering = Rendering(self._values.templates, project, node.package, node)
        # The real rendering meets any error again, and reports it.
        with suppress(Exception), rendering.active() as templates:
            templates.run(node.code or "", project.macros.may_configure)
        return rendering.configs


def merged(*layers: dict[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for layer in layers:
        for written, value in layer.items():
            key = _SYNONYMS.get(written, written)
            if key in ("tags", "pre_hook", "post_hook"):
                value = config.get(key, []) + as_list(value)
            elif key in ("meta", "column_types"):
                value = config.get(key, {}) | as_dict(value)
            config[key] = value
    return config
