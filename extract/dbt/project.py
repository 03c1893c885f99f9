"""A dbt project as it is known while being read."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from ..settings import Settings
from ..work.memo import digest, fingerprint
from .artifacts.files import Artifacts, ManifestNode
from .documents import as_bool, as_dict
from .jinja.macros import Macros
from .jinja.relations import Relation
from .packages import Package

_BACKTICKS = {"bigquery", "databricks", "doris", "hive", "mysql", "spark", "spark2", "starrocks"}

# What templates see of a target's location when the repository does not say. Ids leave them out.
UNKNOWN_DATABASE = "target_database"
UNKNOWN_SCHEMA = "target_schema"


@dataclass
class Target:
    """The part of a profile that is not a secret."""

    name: str = "dev"
    adapter: str = ""
    dialect: str = ""
    evidence: str = ""
    database: str = UNKNOWN_DATABASE
    schema: str = UNKNOWN_SCHEMA
    # Names that stand for a database that the repository does not give.
    # A project may name its database after its schema, so either placeholder can stand here.
    unknown_databases: set[str] = field(default_factory=lambda: {UNKNOWN_DATABASE, UNKNOWN_SCHEMA})

    @property
    def quote(self) -> str:
        return "`" if self.dialect in _BACKTICKS else '"'


@dataclass(eq=False)
class Node:
    """A model, snapshot, seed, source table or exposure."""

    kind: str
    name: str
    package: Package
    file: str
    fqn: list[str]
    line: int = 1
    # None when there is no SQL or Python to read.
    code: str | None = None
    language: str = "sql"
    config: dict[str, Any] = field(default_factory=dict)
    # Its entry in a YAML file.
    properties: dict[str, Any] = field(default_factory=dict)
    properties_file: str = ""
    properties_digest: str = ""
    source_name: str = ""
    version: str = ""
    is_latest: bool = True
    relation: Relation = field(default_factory=Relation)
    # What the manifest says of it.
    recorded: ManifestNode | None = None
    # Its id in the manifest, when that is all there is of it.
    recorded_id: str = ""

    @property
    def is_absent(self) -> bool:
        return bool(self.recorded_id)

    @cached_property
    def unique_id(self) -> str:
        if self.recorded_id:
            return self.recorded_id
        parts = [self.kind, self.package.name, self.source_name, self.name]
        return ".".join(filter(None, parts)) + (f".v{self.version}" if self.version else "")

    def fingerprint(self) -> str:
        """Return a text that changes with all that the node's template can see of it."""
        place = self.unique_id, self.file, self.line, self.fqn
        return fingerprint(place, self._code_digest, self.config, self.properties_digest)

    @cached_property
    def _code_digest(self) -> str | None:
        return self.code and digest(self.code.encode(errors="replace"))

    @property
    def declared_fingerprint(self) -> str:
        """The same for what it declares, once it is configured and named."""
        place = self.unique_id, self.file, self.line, self.fqn, self.language, self.relation.id
        return repr((place, self.config, self.properties_digest))

    @property
    def is_enabled(self) -> bool:
        return as_bool(self.config.get("enabled", True))

    @property
    def materialized(self) -> str:
        default = "view" if self.kind == "model" else self.kind
        return str(self.config.get("materialized") or default)


@dataclass(eq=False)
class Project:
    root: Package
    # The root first.
    packages: list[Package]
    settings: Settings
    artifacts: Artifacts
    # Every project of the build, by name.
    neighbours: dict[str, "Project"]
    target: Target = field(default_factory=Target)
    macros: Macros = field(default_factory=Macros)
    docs: dict[tuple[str, str], str] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    # The YAML files with semantic models or metrics: package, file and document.
    semantic_files: list[tuple[Package, str, dict[str, Any]]] = field(default_factory=list)
    # What templates see as `graph`, once one has asked.
    graph: dict[str, Any] = field(default_factory=dict)
    sources: set[str] = field(default_factory=set)
    disabled: set[str] = field(default_factory=set)
    _by_name: dict[tuple[str, str], list[Node]] = field(default_factory=dict)
    _variables: dict[str, dict[str, Any]] = field(default_factory=dict)

    @cached_property
    def fingerprint(self) -> str:
        """A text that changes with all that templates can see, but for the nodes."""
        packages = [(package.name, package.folder, package.config) for package in self.packages]
        target = vars(self.target) | {"unknown_databases": sorted(self.target.unknown_databases)}
        today = datetime.now(UTC).date()
        return fingerprint(
            packages, self.macros.packages, self.docs, target, self.settings.dbt, today
        )

    @cached_property
    def setting(self) -> str:
        """The same, with what `ref` and `source` give. Ask only once all nodes are named."""
        owners = dict.fromkeys((self, *self.neighbours.values()))
        names = [
            (n.unique_id, n.is_latest, *_place(n.relation)) for owner in owners for n in owner.nodes
        ]
        return fingerprint(self.fingerprint, names, sorted(self.disabled))

    def keep_enabled(self) -> None:
        """Drop disabled nodes, and make the others available to `find`."""
        self.disabled = {node.name for node in self.nodes if not node.is_enabled}
        self.nodes = [node for node in self.nodes if node.is_enabled]
        for node in self.nodes:
            if node.kind != "exposure":
                self._by_name.setdefault((node.source_name, node.name), []).append(node)

    def find(
        self, name: str, caller: str, package: str = "", version: str = "", source: str = ""
    ) -> Node | None:
        """Resolve a `ref` or `source` written in the package `caller`."""
        found = [
            node
            for node in self._by_name.get((source, name), ())
            if (node.version == version if version else node.is_latest)
            and package in ("", node.package.name)
        ]
        if not found and self.neighbours.get(package, self) is not self:
            return self.neighbours[package].find(name, package, package, version)
        if len(found) > 1:
            found.sort(key=lambda n: (n.package.name != caller, n.package is not self.root))
        return found[0] if found else None

    def variables(self, package: Package) -> dict[str, Any]:
        """Return the vars that the nodes of `package` see."""
        if package.name not in self._variables:
            merged: dict[str, Any] = {}
            for owner in (package, self.root):
                declared = as_dict(owner.config.get("vars"))
                merged |= declared | as_dict(declared.get(package.name))
            self._variables[package.name] = merged | self.settings.dbt.vars
        return self._variables[package.name]

    def relation(self, database: object, schema: object, identifier: object) -> Relation:
        return Relation(database, schema, identifier, self.target.quote, self._known_parts)

    def _known_parts(self, database: str, schema: str) -> tuple[str, str]:
        if database in self.target.unknown_databases:
            database = ""
        if not database and schema.lower().startswith(UNKNOWN_SCHEMA):
            schema = schema[len(UNKNOWN_SCHEMA) + 1 :]
        return database, schema


def _place(relation: Relation) -> tuple[object, ...]:
    return relation.database, relation.schema, relation.identifier
