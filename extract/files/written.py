"""What a file says, whatever its layout. Only a comparison of two versions asks."""

import ast
import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import yaml

# A comment that holds Jinja is run, and one that holds a quote may be the end of a string.
_SQL_TOKEN = re.compile(
    r"""\{#.*?#\}|--[^\n'"{]*$|/\*[^'"{]*?\*/|('[^']*'|"[^"]*"|--[^\n]*|\w+|\S)""",
    re.DOTALL | re.MULTILINE,
)
_DOCUMENTS = ("description", "docs", "tests", "data_tests", "freshness")


class Argument(NamedTuple):
    code: str
    # It depends on nothing outside its file.
    is_constant: bool
    # Text may be a password.
    has_text: bool


def without_layout(file: str, text: str) -> object:
    """Return something that is equal for two texts that differ only in spacing and comments."""
    if file.endswith(".py"):
        return ast.dump(tree) if (tree := _parsed(text)) else text
    if file.endswith(".sql"):
        return [token for token in _SQL_TOKEN.findall(text) if token]
    return text


def without_documentation(file: str, text: str) -> object:
    """Also leave out what dbt's YAML only describes or tests."""
    if not file.endswith((".yml", ".yaml")):
        return without_layout(file, text)
    try:
        document = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return text
    is_of_sources = isinstance(document, dict) and isinstance(document.get("sources"), list)
    return _undocumented(document, {}) if is_of_sources else text


def _undocumented(node: object, done: dict[int, int]) -> int:
    """Return a hash. An anchor's node is visited once, however often it is used."""
    if not isinstance(node, dict | list):
        return hash(repr(node))
    if id(node) not in done:
        done[id(node)] = 0
        pairs = node.items() if isinstance(node, dict) else enumerate(node)
        kept = [(key, _undocumented(part, done)) for key, part in pairs if key not in _DOCUMENTS]
        done[id(node)] = hash(tuple(kept))
    return done[id(node)]


@lru_cache(maxsize=16)
def _parsed(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def call_arguments(text: str, line: int) -> dict[str, Argument] | None:
    """Return the named arguments of the call or decorator on `line`, if all can be seen."""
    if (tree := _parsed(text)) is None:
        return None
    calls = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and node.lineno == line:
            calls.append(node)
        elif isinstance(node, ast.FunctionDef) and node.lineno == line:
            calls += [call for call in node.decorator_list if isinstance(call, ast.Call)]
    inner = {id(node) for call in calls for node in ast.walk(call) if node is not call}
    calls = [call for call in calls if id(call) not in inner]
    if len(calls) != 1:
        return None
    constants = _assigned_once(tree)
    found = {}
    pending = [(keyword.arg, keyword.value) for keyword in calls[0].keywords]
    for name, value in pending:
        value = constants.get(value.id, value) if isinstance(value, ast.Name) else value
        if name in (None, "default_args") and (keys := _keys(value)) is not None:
            pending += [(f"{name}.{key}" if name else key, item) for key, item in keys]
        elif name is None:
            return None
        else:
            found[name] = _argument(value)
    return found


def _assigned_once(tree: ast.Module) -> dict[str, ast.expr]:
    stored = Counter(
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    )
    return {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        and isinstance(target := node.targets[0], ast.Name)
        and stored[target.id] == 1
    }


def _keys(node: ast.expr) -> list[tuple[str, ast.expr]] | None:
    if not isinstance(node, ast.Dict):
        return None
    keys = [str(key.value) for key in node.keys if isinstance(key, ast.Constant)]
    return list(zip(keys, node.values, strict=True)) if len(keys) == len(node.keys) else None


def _argument(value: ast.expr) -> Argument:
    nodes = list(ast.walk(value))
    called = {id(part) for n in nodes if isinstance(n, ast.Call) for part in ast.walk(n.func)}
    return Argument(
        ast.unparse(value),
        all(id(node) in called for node in nodes if isinstance(node, ast.Name)),
        any(isinstance(n, ast.Constant) and isinstance(n.value, str | bytes) for n in nodes),
    )


def yaml_arguments(text: str) -> dict[str, Argument] | None:
    """Return the keys of a YAML file that describes one task or DAG."""
    try:
        document = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    if not isinstance(document, yaml.MappingNode):
        return None
    found = {}
    for key, node in document.value:
        is_plain = node.tag.endswith((":int", ":float", ":bool"))
        tokens = yaml.scan(yaml.serialize(node, canonical=True))
        words = (token.value for token in tokens if isinstance(token, yaml.ScalarToken))
        found[str(key.value)] = Argument("\n".join(words), True, not is_plain)
    return found
