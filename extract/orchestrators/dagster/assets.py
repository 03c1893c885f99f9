"""Assets, their keys and what they depend on."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace
from typing import Any

from ...python import formatting, objects
from ...python.evaluator import Evaluator
from ...python.text import Place
from ...python.values import PASS, Call, Class, Function, Model, Native, Unknown, flattened

DAG = "assets"
Path = tuple[str, ...]
_RESOURCES = ("Resource", "Client", "Config", "IOManager", "Context", "Workspace")


def task_of(key: Path) -> str:
    return f"{DAG}.{'/'.join(key)}"


@dataclass(frozen=True, repr=False)
class Key(Model):
    path: Path

    def attribute(self, name: str) -> Any:
        if name == "with_prefix":
            return Native(
                lambda call: Key((*map(str, flattened(call.get(0, "prefix"))), *self.path))
            )
        if name == "to_user_string":
            return Native(lambda _: "/".join(self.path))
        return list(self.path) if name in ("path", "parts") else PASS


@dataclass(eq=False, repr=False)
class Spec(Model):
    """One asset."""

    key: Path
    deps: list[Path] = field(default_factory=list)
    group: Any = None
    tags: dict[Any, Any] = field(default_factory=dict)
    # Those of `deps` that are only a parameter's name, which Dagster also looks for in the group.
    by_name: list[Path] = field(default_factory=list)

    def attribute(self, name: str) -> Any:
        match name:
            case "key" | "asset_key":
                return Key(self.key)
            case "group_name":
                return self.group
            case "tags":
                return self.tags
            case "replace_attributes" | "_replace":
                return Native(lambda call: self.changed(call.kwargs))
            case "merge_attributes":
                return Native(lambda call: self.changed(call.kwargs, merges=True))
        return PASS

    def changed(self, given: dict[str, Any], merges: bool = False) -> Spec:
        spec = replace(self, group=given.get("group_name", self.group))
        if "key" in given:
            spec.key = path_of(given["key"])
        if "deps" in given:
            spec.deps = self.deps * merges + paths_of(given["deps"])
        if isinstance(tags := given.get("tags"), dict):
            spec.tags = (self.tags if merges else {}) | tags
        return spec


@dataclass(eq=False, repr=False)
class Assets(Model):
    """Assets that one function or graph computes."""

    specs: list[Spec]
    body: Any
    place: Place
    # A copy with other keys has taken its place.
    is_replaced: bool = False

    def attribute(self, name: str) -> Any:
        match name:
            case "key" if self.specs:
                return Key(self.specs[0].key)
            case "keys":
                return [Key(spec.key) for spec in self.specs]
            case "specs":
                return list(self.specs)
            case "to_source_asset" | "to_source_assets" | "with_resources" | "with_attributes":
                return Native(lambda _: self)
        return PASS


def path_of(value: Any) -> Path:
    if isinstance(value, Key | Spec):
        return value.path if isinstance(value, Key) else value.key
    if isinstance(value, Assets) and value.specs:
        return value.specs[0].key
    if isinstance(value, list | tuple):
        return tuple(word for part in value for word in path_of(part))
    # What may be several things is one placeholder.
    return () if value is None else tuple(formatting.plain_text(value).split("/"))


def paths_of(value: Any) -> list[Path]:
    """Return the keys in a list of dependencies, where an inner list of strings is one key."""
    found: list[Path] = []
    for item in value if isinstance(value, list | tuple) else flattened(value):
        if isinstance(item, Assets):
            found += [spec.key for spec in item.specs]
        elif isinstance(item, list | tuple) and not all(isinstance(part, str) for part in item):
            found += paths_of(item)
        elif isinstance(item, Unknown) and item.call and item.last == "AssetDep":
            found += paths_of([item.call.get(0, "asset")])
        else:
            found.append(path_of(item))
    return found


def arguments_of(value: Any) -> Call:
    """Return how a plain Dagster object, such as an `AssetIn`, was made."""
    is_made = isinstance(value, Unknown) and value.call
    return value.call if is_made else Call([], {}, Place("", 1))


def spec_of(name: Any, given: Call, key_at: int | None = None) -> Spec:
    key = given.get(key_at, "key", "asset_key")
    prefix = path_of(given.get(None, "key_prefix"))
    tags = given.get(None, "tags")
    kinds = {f"dagster/kind/{kind}": "" for kind in flattened(given.get(None, "kinds"))}
    return Spec(
        path_of(key) if key is not None else (*prefix, *path_of(name)),
        paths_of(given.get(None, "deps", "non_argument_deps")),
        given.get(None, "group_name"),
        (tags if isinstance(tags, dict) else {}) | kinds,
    )


def inputs_of(ev: Evaluator, function: Any, given: Call) -> dict[str, tuple[Path, bool]]:
    """Return the key of each input, and whether that is only its name."""
    target, ins = objects.function_of(function), given.get(None, "ins", "keys_by_input_name")
    ins = ins if isinstance(ins, dict) else {}
    names = [p.arg for p in target.parameters if _is_input(ev, p, target)] if target else []
    found = {}
    for name in dict.fromkeys([*names, *map(str, ins)]):
        stated = arguments_of(ins.get(name))
        key = ins[name].path if isinstance(ins.get(name), Key) else spec_of(name, stated, 0).key
        found[name] = key, key == (name,)
    return found


def _is_input(ev: Evaluator, parameter: ast.arg, function: Function) -> bool:
    if parameter.arg in ("context", "_context", "_", "config"):
        return False
    written = parameter.annotation
    if isinstance(written, ast.Subscript):
        return "ResourceParam" not in ast.unparse(written.value)
    kind = (
        ev.value(written, function.scope) if isinstance(written, ast.Name | ast.Attribute) else None
    )
    classes = kind.foreign if isinstance(kind, Class) else [kind]
    return not any(isinstance(c, Unknown) and c.last.endswith(_RESOURCES) for c in classes)


def single(ev: Evaluator, function: Any, given: Call) -> list[Spec]:
    """`@asset` and `@graph_asset`."""
    spec = spec_of(given.get(None, "name") or ev.attribute(function, "__name__"), given)
    _add_inputs(spec, inputs_of(ev, function, given))
    return [spec]


def several(ev: Evaluator, function: Any, given: Call) -> list[Spec]:
    """`@multi_asset` and `@graph_multi_asset`."""
    specs = [replace(s) for s in flattened(given.get(None, "specs")) if isinstance(s, Spec)]
    outs, internal = given.get(None, "outs"), given.get(None, "internal_asset_deps")
    for name, out in outs.items() if isinstance(outs, dict) else ():
        spec = spec_of(name, arguments_of(out))
        if isinstance(internal, dict) and name in internal:
            spec.deps = paths_of(internal[name])
        else:
            spec.deps = paths_of(given.get(None, "deps", "non_argument_deps"))
            _add_inputs(spec, inputs_of(ev, function, given))
        specs.append(spec)
    for spec in specs:
        spec.group = spec.group or given.get(None, "group_name")
    return specs


def _add_inputs(spec: Spec, inputs: dict[str, tuple[Path, bool]]) -> None:
    spec.deps += [key for key, _ in inputs.values()]
    spec.by_name += [key for key, is_name in inputs.values() if is_name]


def prefixed(loaded: list[Assets], prefix: Path) -> list[Assets]:
    """Return copies under `prefix`. Their dependencies on each other move with them."""
    moved = {spec.key for assets in loaded for spec in assets.specs}

    def move(key: Path) -> Path:
        return (*prefix, *key) if key in moved else key

    return [
        Assets(
            [replace(s, key=move(s.key), deps=list(map(move, s.deps))) for s in a.specs],
            a.body,
            a.place,
        )
        for a in loaded
    ]


def labels(spec: Spec) -> list[tuple[str, str]]:
    """Return the methods and texts by which a selection can name an asset."""
    key, group, tags = spec.key, spec.group, spec.tags
    return [
        ("all", ""),
        ("key", "/".join(key)),
        ("group", str(group or "default")),
        *(("prefix", "/".join(key[:size])) for size in range(1, len(key) + 1)),
        *(("tag", f"{name}={value}") for name, value in tags.items()),
        *(("kind", str(name)[13:]) for name in tags if str(name).startswith("dagster/kind/")),
    ]
