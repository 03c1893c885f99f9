"""Declares nodes one YAML file at a time, so that an edit to SQL redoes none of it."""

from collections import Counter, defaultdict
from functools import partial

import msgspec

from ...facts import Row
from ...files.workspace import Workspace
from ...inputs import Inputs, Table
from ...work.memo import Job, Memo, fingerprint
from ..jinja.templates import Templates
from ..project import Node, Project
from ..values import Values
from .data_tests import DataTests
from .entries import Declarations

# There are many of these, and no extractor looks at them.
_PASSED_ON = ("description", "configured")
_NODES_PER_MILLISECOND = 4


class _Declared(msgspec.Struct, array_like=True):
    rows: dict[str, list[Row]]
    packed: dict[str, bytes]
    tables: list[Table]
    test_names: dict[str, int]


class Declaring:
    def __init__(
        self, templates: Templates, project: Project, workspace: Workspace, built: set[str]
    ) -> None:
        self._templates = templates
        self._project = project
        self._workspace = workspace
        self._built = built

    def declare(self, nodes: list[Node], inputs: Inputs, memo: Memo) -> None:
        groups = defaultdict(list)
        for node in nodes:
            if node.kind != "seed":
                groups[node.properties_file or node.file.rpartition("/")[0]].append(node)
        jobs = [
            Job(self._key(group), len(group) / _NODES_PER_MILLISECOND, partial(self._run, group))
            for group in groups.values()
        ]
        taken: Counter[str] = Counter()
        results = memo.results(jobs, _Declared)
        # A seed's columns are in its own file, which is read afresh.
        seeds = [node for node in nodes if node.kind == "seed"]
        for group, found in zip([*groups.values(), seeds], [*results, None], strict=True):
            if found is None or not taken.keys().isdisjoint(found.test_names):
                found = self._run(group, taken)
            else:
                taken.update(found.test_names)
            inputs.tables += found.tables
            for relation, rows in found.rows.items():
                inputs.facts.rows[relation] += rows
            for relation, lines in found.packed.items():
                inputs.facts.lines[relation].append(lines)
        values = Values(self._templates, self._project, inputs.facts)
        DataTests(values, taken).declare_singular(self._workspace)

    def _key(self, nodes: list[Node]) -> str:
        artifacts = self._project.artifacts
        stamps = artifacts.manifest_stamp, artifacts.catalog_stamp
        own = [
            (node.declared_fingerprint, node.kind == "source" and node.relation.id in self._built)
            for node in nodes
        ]
        return fingerprint("declared", self._project.setting, stamps, own)

    def _run(self, nodes: list[Node], taken: Counter[str] | None = None) -> _Declared:
        inputs, names = Inputs(), Counter[str]() if taken is None else taken
        values = Values(self._templates, self._project, inputs.facts)
        tests = DataTests(values, names)
        declarations = Declarations(values, self._workspace, inputs, self._built, tests)
        for node in nodes:
            declarations.declare(node)
        packed = inputs.facts.packed(_PASSED_ON)
        rows = {name: found for name, found in inputs.facts.rows.items() if name not in packed}
        return _Declared(rows, packed, inputs.tables, names)
