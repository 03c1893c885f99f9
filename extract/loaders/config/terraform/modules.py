"""Modules, with their variables, locals and resources."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from ....python.text import hole
from ..detection import TERRAFORM, head
from ..files import ConfigFiles
from ..values import is_secret, merged
from .expressions import Scope, entries_of
from .syntax import Block, parse_file, spelled
from .values import FileText, Lazy, Resource, TooLarge, as_text

MAX_STEPS = 2_000_000
MAX_DEPTH = 8
MAX_INSTANCES = 1000

_LOCAL_SOURCE = re.compile(rb'\bsource"?\s*[=:]\s*"(\.[^"\n]*)"')
_Makers = Mapping[str, Callable[[], Any]]


class Configuration:
    """The Terraform files of a repository. Only the folders that lead to `wanted` are parsed."""

    def __init__(self, configs: ConfigFiles, wanted: list[str]) -> None:
        self.configs = configs
        self.files = set(configs.workspace.files)
        self.steps = 0
        self._by_folder = defaultdict(list)
        self._blocks: dict[str, list[Block]] = {}
        self._callers = defaultdict(set)
        for file in configs.workspace.files:
            folder = posixpath.dirname(file)
            if file.endswith((*TERRAFORM, ".tfvars", ".tfvars.json")):
                self._by_folder[folder].append(file)
            if file.endswith(TERRAFORM):
                for source in _LOCAL_SOURCE.findall(head(configs.workspace, file)):
                    self._callers[joined(folder, source.decode(errors="replace"))].add(folder)
        self.folders = {posixpath.dirname(file) for file in wanted}
        while more := {c for folder in self.folders for c in self._callers[folder]} - self.folders:
            self.folders |= more

    def roots(self) -> Iterator["Module"]:
        for folder in sorted(self.folders):
            if not self._callers[folder] - {folder}:
                yield Module(self, folder, folder, self._given(folder), ())

    def blocks(self, folder: str) -> list[Block]:
        if folder not in self._blocks:
            files = [file for file in self._by_folder[folder] if file.endswith(TERRAFORM)]
            self._blocks[folder] = [b for f in files for b in parse_file(self.configs, f).blocks]
        return self._blocks[folder]

    def _given(self, folder: str) -> _Makers:
        """Return the values in the files that Terraform loads unasked, the last one winning."""
        files = [f for f in self._by_folder[folder] if re.search(r"(?:^|/)terraform\.tfvars", f)]
        files += [file for file in self._by_folder[folder] if ".auto.tfvars" in file]
        scope = Scope(Module(self, folder, folder, {}, ()))
        given: dict[str, Callable[[], Any]] = {}
        for file in files:
            if file.endswith(".json"):
                values = merged({}, self.configs.load(file) or {})
                given |= {k: partial(values.get, k) for k in values if isinstance(values, dict)}
            else:
                nodes = parse_file(self.configs, file).attributes
                given |= {name: partial(scope.value, node) for name, node in nodes.items()}
        return given


class Module:
    def __init__(
        self, whole: Configuration, folder: str, root: str, given: _Makers, path: tuple[str, ...]
    ) -> None:
        self._whole = whole
        self._folder, self._root, self._given, self._path = folder, root, given, path
        self._scope = Scope(self)
        self._children: list[Module] = []

    def spend(self) -> None:
        self._whole.steps += 1
        if self._whole.steps > MAX_STEPS:
            raise TooLarge

    def name(self, name: str) -> Any:
        return self._names[name] if name in self._names else hole(name)

    def file(self, path: str) -> str:
        """Ignored and hidden files, where secrets are kept, are not listed and so never read."""
        if (file := joined(self._root, path)) not in self._whole.files:
            return hole(posixpath.basename(path))
        text = FileText(self._whole.configs.text(file))
        text.file = file
        return text

    def resources(self, kinds: tuple[str, ...]) -> Iterator[Resource]:
        """Yield each instance of these kinds, in this module and in those that it calls."""
        for block in self._of("resource"):
            if len(block.labels) == 2 and block.labels[0] in kinds:
                yield from _instances(self._names[block.labels[0]][block.labels[1]])
        for block in self._of("module"):
            if self._source(block) in self._whole.folders:
                self._names["module"][block.labels[0]]
        for child in self._children:
            yield from child.resources(kinds)

    def _of(self, kind: str) -> list[Block]:
        blocks = self._whole.blocks(self._folder)
        return [b for b in blocks if b.kind == kind and (b.labels or kind == "locals")]

    @cached_property
    def _names(self) -> dict[str, Any]:
        value = self._scope.value
        nodes = {name: node for b in self._of("locals") for name, node in b.attributes.items()}
        here = posixpath.relpath(self._folder or ".", self._root or ".")
        return {
            **self._by_kind("resource"),
            "data": self._by_kind("data"),
            "var": Lazy({b.labels[0]: partial(self._variable, b) for b in self._of("variable")}),
            "local": Lazy({name: partial(value, node) for name, node in nodes.items()}),
            "module": Lazy(
                {b.labels[0]: partial(self._repeated, b, self._call) for b in self._of("module")}
            ),
            "path": {"module": here, "root": ".", "cwd": "."},
        }

    def _by_kind(self, kind: str) -> dict[str, Lazy]:
        found: defaultdict[str, dict[str, Callable[[], Any]]] = defaultdict(dict)
        for block in self._of(kind):
            found[block.labels[0]][block.labels[-1]] = partial(
                self._repeated, block, self._resource
            )
        return {name: Lazy(makers) for name, makers in found.items()}

    def _variable(self, block: Block) -> Any:
        name, attributes = block.labels[0], block.attributes
        if is_secret(name) or (
            "sensitive" in attributes and self._scope.value(attributes["sensitive"])
        ):
            return hole(name)
        if name in self._given:
            return self._given[name]()
        return self._scope.value(attributes["default"]) if "default" in attributes else hole(name)

    def _repeated(self, block: Block, make: Callable[[Block, Scope, str], Any]) -> Any:
        scope, label = self._scope, block.labels[-1]
        if "count" in block.attributes:
            count = scope.value(block.attributes["count"])
            numbers = range(min(count, MAX_INSTANCES) if isinstance(count, int) else 1)
            return [
                make(
                    block, scope.with_names({"count": {"index": n}}), f"{label}_{n}" if n else label
                )
                for n in numbers
            ]
        if "for_each" in block.attributes:
            return {
                key: make(block, scope.with_names({"each": each}), f"{label}_{key}")
                for key, each in _each(scope.value(block.attributes["for_each"]), is_set=True)
            }
        return make(block, scope, label)

    def _resource(self, block: Block, scope: Scope, label: str) -> Resource:
        found = Resource(_makers(block, scope), block.place.line)
        found.kind, found.place = block.labels[0], block.place
        # In a module, the one resource of a kind is commonly called `this`.
        is_generic = self._path and label in ("this", "main", "default")
        found.label = "_".join(self._path if is_generic else (*self._path, label))
        return found

    def _source(self, block: Block) -> str | None:
        node = block.attributes.get("source")
        source = spelled(node) if node else ""
        return joined(self._folder, source) if source.startswith(".") else None

    def _call(self, block: Block, scope: Scope, label: str) -> Any:
        if (folder := self._source(block)) is None or len(self._path) >= MAX_DEPTH:
            return hole(label)
        child = Module(self._whole, folder, self._root, _makers(block, scope), (*self._path, label))
        if folder in self._whole.folders:
            self._children.append(child)
        return _Outputs(child)

    @cached_property
    def outputs(self) -> Lazy:
        blocks = [block for block in self._of("output") if "value" in block.attributes]
        return Lazy(
            {b.labels[0]: partial(self._scope.value, b.attributes["value"]) for b in blocks}
        )


class _Outputs(Mapping[str, Any]):
    """A called module is parsed only if something is asked of it."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def __getitem__(self, key: str) -> Any:
        return self._module.outputs[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._module.outputs)

    def __len__(self) -> int:
        return len(self._module.outputs)


def joined(folder: str, path: str) -> str:
    return "" if (found := posixpath.normpath(posixpath.join(folder, path))) == "." else found


def _instances(value: Any) -> list[Resource]:
    items = value if isinstance(value, list) else value.values() if type(value) is dict else [value]
    return [item for item in items if isinstance(item, Resource)]


def _each(collection: Any, is_set: bool) -> list[tuple[str, dict[str, Any]]]:
    pairs = entries_of(collection)[:MAX_INSTANCES]
    if is_set and isinstance(collection, list):
        pairs = [(item, item) for _, item in pairs]
    return [(as_text(key), {"key": key, "value": item}) for key, item in pairs]


def _makers(block: Block, scope: Scope) -> dict[str, Callable[[], Any]]:
    kinds = {b.labels[0] if b.kind == "dynamic" and b.labels else b.kind for b in block.blocks}
    nested = {kind: partial(_nested, block, kind, scope) for kind in sorted(kinds)}
    return {**nested, **{name: partial(scope.value, n) for name, n in block.attributes.items()}}


def _nested(parent: Block, kind: str, scope: Scope) -> list[Lazy]:
    found = []
    for block in parent.blocks:
        if block.kind == kind:
            found.append(Lazy(_makers(block, scope), block.place.line))
        elif block.kind == "dynamic" and block.labels == [kind] and "for_each" in block.attributes:
            name = spelled(block.attributes["iterator"]) if "iterator" in block.attributes else kind
            for _, each in _each(scope.value(block.attributes["for_each"]), is_set=False):
                inner = scope.with_names({name: each})
                found += [Lazy(_makers(b, inner), b.place.line) for b in block.blocks]
    return found
