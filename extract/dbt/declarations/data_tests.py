"""Data tests and constraints, and the keys that they declare."""

import posixpath
import re
from collections import Counter
from typing import Any

from ...files.workspace import Workspace
from ..documents import Items, as_bool, as_dict, as_list, line_of
from ..jinja.adapter import relation_id
from ..jinja.relations import unquoted
from ..project import Node
from ..references import literal_references
from ..values import Values

# Tests that say that columns are unique together, and the argument that lists them.
_KEY_TESTS = {
    "unique": "column_name",
    "unique_where": "column_name",
    "unique_key": "column_names",
    "primary_key": "column_names",
    "expect_column_values_to_be_unique": "column_name",
    "unique_combination_of_columns": "combination_of_columns",
    "expect_compound_columns_to_be_unique": "column_list",
}
_KEY_CONSTRAINTS = {"primary_key": "the primary key on {}", "unique": "the unique constraint on {}"}
_ANY_FAILURE = (None, "!=0", "!= 0", ">0", "> 0")
_NAME = re.compile(r"""[^\W\d][\w$]*|"[^"]+"|`[^`]+`""")
_CONCATENATION = re.compile(r"'[^']*'|\|\||concat(?:_ws)?\(|[(),\s]", re.I)
_TARGET = re.compile(r"(.*)\(([^()]*)\)\s*", re.DOTALL)


class DataTests:
    def __init__(self, values: Values, taken: Counter[str]) -> None:
        self._values = values
        self._project = values.project
        self._facts = values.facts
        # How often each id has been given out.
        self._taken = taken

    def declare_singular(self, workspace: Workspace) -> None:
        for package in self._project.packages:
            for file, path in package.files.get("test", ()):
                if path.endswith(".sql") and not path.startswith(("generic/", "fixtures/")):
                    node = Node("test", posixpath.basename(path)[:-4], package, file, [])
                    text, test = workspace.read(file, self._facts) or "", self._id(node.name)
                    for relation, line in literal_references(text, node, self._project).items():
                        self._facts.add("data_test", test, "singular", relation, file, line)

    def declare(self, node: Node, entry: dict[str, Any], column: str = "") -> None:
        """Record the tests and constraints in the entry of a node, or of one of its columns."""
        if tests := entry.get("data_tests") or entry.get("tests"):
            for at, test in enumerate(as_list(tests)):
                line = tests.lines[at] if isinstance(tests, Items) else line_of(entry)
                self._test(node, column, test, line)
        if "constraints" in entry:
            for constraint in map(as_dict, as_list(entry["constraints"])):
                self._constraint(node, column, constraint, line_of(constraint, line_of(entry)))

    def _test(self, node: Node, column: str, test: Any, line: int) -> None:
        if isinstance(test, dict) and "test_name" in test:
            name, given = test["test_name"], test
        elif isinstance(test, dict) and test:
            name, given = next(iter(test.items()))
        else:
            name, given = test, {}
        file, given = node.properties_file, as_dict(given)
        options = {"column_name": column} | given | as_dict(given.get("arguments"))
        options |= as_dict(given.get("config"))
        defaults = self._defaults(node)

        def option(key: str) -> Any:
            value = options.get(key, defaults.get(key))
            return value and self._values.of(value, node.package, file, line)

        if not name or (option("enabled") is not None and not as_bool(option("enabled"))):
            return
        kind = str(name).rpartition(".")[2]
        checked = _columns(option(_KEY_TESTS.get(kind, "column_name")) or options["column_name"])
        words = [kind, node.source_name, node.name, node.version, *checked]
        id = self._id(str(options.get("name") or "_".join(filter(None, words))))
        relation = node.relation.id
        for target in [f"{relation}.{part}" for part in checked] or [relation]:
            self._facts.add("data_test", id, kind, target, file, line)
        if kind in _KEY_TESTS and checked:
            self._key(id, node, checked, "the unique test on {}", line)
            if option("where") or options.get("row_condition") or kind == "unique_where":
                self._facts.add("lenient", id, "where")
            if str(option("severity")).lower() == "warn" or option("error_if") not in _ANY_FAILURE:
                self._facts.add("lenient", id, "warn")
        elif kind in ("relationships", "relationships_where"):
            self._foreign_key(node, checked, options.get("to"), options.get("field"), line)

    def _defaults(self, node: Node) -> dict[str, Any]:
        """Return what dbt_project.yml says of the tests in the folder of the node's YAML file."""
        found: dict[str, Any] = {}
        for owner in dict.fromkeys((node.package, self._project.root)):
            level = as_dict(owner.config.get("data_tests") or owner.config.get("tests"))
            if level:
                for part in (node.package.name, *owner.folders_of(node.properties_file), None):
                    found |= {str(k).lstrip("+"): v for k, v in level.items() if not as_dict(v)}
                    level = as_dict(level.get(part))
        return found

    def _constraint(self, node: Node, column: str, entry: dict[str, Any], line: int) -> None:
        kind, columns = str(entry.get("type")), _columns(column or entry.get("columns"))
        if kind in _KEY_CONSTRAINTS and columns:
            id = self._id("_".join(["constraint", kind, node.name, *columns]))
            self._key(id, node, columns, _KEY_CONSTRAINTS[kind], line)
        elif kind == "foreign_key" and "to" in entry:
            self._foreign_key(node, columns, entry["to"], entry.get("to_columns"), line)
        elif kind == "foreign_key" and (old := _TARGET.fullmatch(str(entry.get("expression")))):
            self._foreign_key(node, columns, old[1], old[2].split(","), line)

    def _key(self, basis: str, node: Node, columns: list[str], claim: str, line: int) -> None:
        relation, file = node.relation.id, node.properties_file
        self._facts.add("declared_key", basis, relation, len(columns), claim, file, line)
        for position, column in enumerate(columns, 1):
            self._facts.add("declared_key_part", basis, position, f"{relation}.{column}")

    def _foreign_key(self, node: Node, columns: list[str], to: Any, fields: Any, line: int) -> None:
        file = node.properties_file
        parents = list(literal_references(str(to), node, self._project))
        if not re.search(r"\b(ref|source)\s*\(", str(to)):
            parents = [relation_id(self._values.of(to, node.package, file, line))] if to else []
        for parent in parents[:1]:
            for column, field in zip(columns, _columns(fields), strict=False):
                child = f"{node.relation.id}.{column}"
                self._facts.add("refers_to", child, f"{parent}.{field}", file, line)

    def _id(self, name: str) -> str:
        id = f"test.{self._project.root.name}.{name}".lower()
        self._taken[id] += 1
        return id if self._taken[id] == 1 else f"{id}_{self._taken[id]}"


def _columns(written: Any) -> list[str]:
    """Return the columns that a test names. There are none if any is a calculation."""
    if isinstance(written, str) and written.isidentifier():
        return [written.lower()]
    columns = []
    for text in map(str, filter(None, as_list(written))):
        # If `a || '-' || b` is unique, so are `a` and `b` together.
        is_joined = "||" in text or text.lower().startswith("concat")
        parts = _CONCATENATION.sub(" ", text).split() if is_joined else [text.strip()]
        if not all(map(_NAME.fullmatch, parts)) or (
            is_joined and re.search(r"(?<!concat)(?<!_ws)\b\(", text, re.I)
        ):
            return []
        columns += [unquoted(part).lower() for part in parts]
    return list(dict.fromkeys(columns))
