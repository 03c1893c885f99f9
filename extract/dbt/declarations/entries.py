"""Facts about what a node's config and YAML entry declare."""

from typing import Any

from ...files.workspace import Workspace
from ...inputs import Inputs, Table
from ..documents import Entry, as_dict, as_list, line_of, named
from ..jinja.relations import unquoted
from ..project import Node
from ..references import literal_references
from ..values import Values
from .configured import record_settings
from .data_tests import DataTests
from .hooks import warn_of_hooks
from .seeds import seed_columns


class Declarations:
    def __init__(
        self,
        values: Values,
        workspace: Workspace,
        inputs: Inputs,
        built: set[str],
        tests: DataTests,
    ) -> None:
        self._values = values
        self._project = values.project
        self._workspace = workspace
        self._inputs = inputs
        self._facts = inputs.facts
        # Relations that a project builds. Another's source may be one of them.
        self._built = built
        self.tests = tests

    def declare(self, node: Node) -> None:
        id, add = node.relation.id, self._facts.add
        listed = named(node.properties.get("columns"))
        columns = {unquoted(column["name"]).lower(): column for column in listed}
        if len(columns) < len(listed):
            columns = _without_repeats(listed)
        if node.kind != "source" or id not in self._built:
            add("declared", id, node.kind, node.file, node.line)
            add("property", id, "package", node.package.name)
            if node.kind != "exposure":
                self._inputs.tables.append(self._table(node, columns))
        for name in _aliases(node):
            add("alias", id, name.lower())
        self._describe(id, node.properties, node.config, node)
        for name, value in self._properties(node).items():
            if value:
                add("property", id, name, str(value))
        record_settings(node, columns, self._facts)
        self.tests.declare(node, node.properties)
        for name, column in columns.items():
            text = column.get("description")
            # Most columns have a name and one more thing at most, and there are very many.
            if len(column) == 2 and type(text) is str and "{" not in text and text.strip():
                add("description", f"{id}.{name}", text.strip())
            elif len(column) > 1 + ("data_type" in column):
                self._describe(f"{id}.{name}", column, column, node)
                self._describe(f"{id}.{name}", {}, as_dict(column.get("config")), node)
                if not column.keys().isdisjoint(("tags", "meta", "config")):
                    add("column_entry", f"{id}.{name}", node.properties_file, line_of(column))
                self.tests.declare(node, column, str(column["name"]))
        if node.kind == "exposure":
            for text in as_list(node.properties.get("depends_on")):
                for upstream in literal_references(str(text), node, self._project, self._facts):
                    add("depends_on", id, upstream, node.file, node.line)
        warn_of_hooks(node, self._project.macros, self._facts)

    def _properties(self, node: Node) -> dict[str, Any]:
        entry = node.properties
        if node.kind == "source":
            return {"loader": self._values.of(entry.get("loader"), node.package, node.file)}
        if node.kind == "exposure":
            owner = as_dict(entry.get("owner"))
            found = {key: entry.get(key) for key in ("type", "label", "url", "maturity")}
            found["owner"] = owner.get("name") or owner.get("email")
            return as_dict(self._values.of(found, node.package, node.file, node.line))
        is_incremental = "incremental" in node.materialized
        return {
            "materialized": node.materialized,
            "language": node.language == "python" and "python",
            "version": node.version,
            "access": node.config.get("access") or entry.get("access"),
            "group": node.config.get("group") or entry.get("group"),
            "contract": as_dict(node.config.get("contract")).get("enforced") and "enforced",
            "incremental_strategy": is_incremental and node.config.get("incremental_strategy"),
            "unique_key": ", ".join(map(str, as_list(node.config.get("unique_key")))),
            "fqn": ".".join(node.fqn),
        }

    def _describe(self, id: str, entry: dict[str, Any], config: dict[str, Any], node: Node) -> None:
        def rendered(value: Any) -> Any:
            if node.is_absent:
                return value
            return self._values.of(value, node.package, node.properties_file, line_of(entry))

        if (text := entry.get("description")) and (text := str(rendered(text) or "").strip()):
            self._facts.add("description", id, text)
        if "tags" in config:
            for tag in as_list(rendered(config["tags"])):
                self._facts.add("tag", id, str(tag))
        if "meta" in config:
            for key, value in as_dict(rendered(config["meta"])).items():
                if value is True or (isinstance(value, str) and value.lower() == "true"):
                    self._facts.add("tag", id, str(key))
                elif isinstance(value, str | int | float):
                    self._facts.add("property", id, f"meta.{key}", str(value))

    def _table(self, node: Node, entries: dict[str, dict[str, Any]]) -> Table:
        id = node.relation.id
        listed = self._project.artifacts.catalog.columns(node.unique_id)
        if listed and node.kind != "source":
            self._facts.add(
                "dbt_catalog_entry", id, self._project.root.file, ",".join(sorted(listed))
            )
        if node.kind == "seed" and not node.is_absent:
            stated = {
                str(k).lower(): str(v) for k, v in node.config.get("column_types", {}).items()
            }
            if columns := seed_columns(node, self._workspace, self._facts):
                typed = {n: stated.get(n) or listed.get(n) or t for n, t in columns.items()}
                return Table(id, typed, complete=True)
        if listed:
            return Table(id, listed, complete=True)
        # People document a record's fields as if they were columns.
        documented = {
            name: self._type(entry["data_type"], node) if "data_type" in entry else ""
            for name, entry in entries.items()
            if "." not in name
        }
        is_enforced = bool(as_dict(node.config.get("contract")).get("enforced"))
        return Table(id, documented, complete=is_enforced and bool(documented))

    def _type(self, written: Any, node: Node) -> str:
        return (
            str(self._values.of(written, node.package, node.properties_file) or "")
            if written
            else ""
        )


def _without_repeats(listed: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Merge the entries of a column that is listed twice. dbt runs the tests of both."""
    columns: dict[str, dict[str, Any]] = {}
    for column in listed:
        name = unquoted(column["name"]).lower()
        both = [columns.get(name, {}), column]
        tests = [
            t for entry in both for t in as_list(entry.get("data_tests") or entry.get("tests"))
        ]
        columns[name] = merged = Entry(both[0] | column | {"data_tests": tests})
        merged.line = line_of(column, line_of(both[0]))
    return columns


def _aliases(node: Node) -> list[str]:
    if node.source_name:
        return [f"{node.source_name}.{node.name}"]
    names = [node.name] if node.is_latest else []
    if node.version:
        names += [f"{node.name}.v{node.version}", f"{node.name}_v{node.version}"]
    return names + [f"{node.package.name}.{name}" for name in names]
