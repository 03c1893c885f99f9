"""One rendering of one template: dbt's context, and a record of what the template asked of it."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple

from jinja2.utils import missing

from ...facts import Cause
from ...inputs import Lookup, Table
from .. import causes
from ..documents import as_dict, as_list
from ..packages import Package
from ..project import Node, Project
from .adapter import Adapter, Config, EmptyTable, api, relation_id
from .graph import graph_view, linked_view
from .library import LIBRARY, Clock, Returned, Zone
from .limits import Budget, LimitExceeded
from .macros import BUILT_IN, Macro, stand_ins
from .relations import Column, PartialColumns, Relation
from .sandbox import BoundMacro
from .templates import Templates
from .unknown import Missing, Unset, unknown_call

MAX_MACRO_DEPTH = 60
_PARENT_ADAPTERS = {"redshift": "postgres", "databricks": "spark", "synapse": "fabric"}


class Gap(NamedTuple):
    line: int
    cause: Cause
    reason: str


class Namespace:
    """A package's name in a template."""

    def __init__(self, rendering: "Rendering", package: str) -> None:
        self._rendering, self._package = rendering, package

    def __getitem__(self, name: str) -> Any:
        found = self.get(name)
        return Missing(name=f"{self._package}.{name}") if found is None else found

    def get(self, name: str, default: Any = None) -> Any:
        macros = self._rendering.project.macros
        macro = macros.get(self._package, name)
        # An override calls `default__name` to reach the version that it overrides.
        prefix, _, plain = name.partition("__")
        if prefix in ("default", self._rendering.project.target.adapter):
            macro = macro or stand_ins().get(self._package, {}).get(plain)
        if macro:
            return self._rendering.bound(macro)
        is_built_in = self._package == BUILT_IN and name in _MEMBERS
        return _MEMBERS[name](self._rendering) if is_built_in else default

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None


class Names:
    """`context` and `builtins`."""

    def __init__(self, lookup: Callable[[str], Any]) -> None:
        self._lookup = lookup

    def __getitem__(self, name: str) -> Any:
        return self.get(name, Missing(name=name))

    def get(self, name: str, default: Any = None) -> Any:
        return default if (found := self._lookup(name)) is missing else found

    def __contains__(self, name: str) -> bool:
        return self._lookup(name) is not missing


class Rendering:
    """Never handed to a template, which sees only its bound methods."""

    def __init__(
        self,
        templates: Templates,
        project: Project,
        package: Package,
        node: Node | None = None,
        *,
        execute: bool = False,
        incremental: bool = False,
        tables: Lookup = Table,
    ) -> None:
        self.templates = templates
        self.project = project
        self.package = package
        self.node = node
        self.execute = execute
        self._incremental = incremental
        self._tables = tables
        self.budget = Budget()
        self.line = 1
        self._names: dict[str, Any] = {}
        self._stack: list[Macro] = []

        self.gaps: list[Gap] = []
        self.configs: list[dict[str, Any]] = []
        self.references: dict[str, int] = {}
        self.macros: set[Macro] = set()
        self.variables: dict[str, Any] = {}
        self.unset_environment: dict[str, int] = {}
        # Relations whose columns it asked for.
        self.inspected: set[str] = set()
        self.has_branches = False
        # Whether it went through a list that is really longer, so may have left columns out.
        self.is_open = False
        # Whether it used anything that differs from one run of dbt to another.
        self.depends_on_run = False

    @contextmanager
    def active(self) -> Iterator[Templates]:
        sandbox = self.templates.sandbox
        outer = getattr(sandbox, "scope", self)
        sandbox.scope = self
        try:
            yield self.templates
        finally:
            sandbox.scope = outer

    def gap(self, cause: Cause, reason: str) -> None:
        self.gaps.append(Gap(self.line, cause, reason))

    def lookup(self, name: str) -> Any:
        if name not in self._names:
            self._names[name] = self._resolve(name)
        found = self._names[name]
        # Packages call their own macros without their name.
        if found is missing and self._stack:
            sibling = self.project.macros.get(self._stack[-1].package, name)
            return self.bound(sibling) if sibling else missing
        return found

    def _resolve(self, name: str) -> Any:
        macros = self.project.macros
        macro = macros.get(self.package.name, name) or macros.get(self.project.root.name, name)
        if macro:
            return self.bound(macro)
        if (member := self._built_in(name)) is not missing:
            return member
        if macros.has_package(name):
            return Namespace(self, name)
        return Namespace(self, BUILT_IN).get(name, missing)

    def _built_in(self, name: str) -> Any:
        return _MEMBERS[name](self) if name in _MEMBERS else LIBRARY.get(name, missing)

    def bound(self, macro: Macro) -> Callable[..., Any]:
        return BoundMacro(self._call, macro)

    def _call(self, macro: Macro, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if len(self._stack) > MAX_MACRO_DEPTH:
            raise LimitExceeded(f"its macros nest deeper than the limit of {MAX_MACRO_DEPTH}")
        self.macros.add(macro)
        arguments = [*args, *kwargs.values()]
        self.macros.add(macro := self._implementation(macro, arguments))
        self._stack.append(macro)
        try:
            return self.templates.sandbox.macro(macro.text)(*args, **kwargs)
        except Returned as returned:
            return returned.args[0]
        except LimitExceeded:
            raise
        except Exception as error:
            if len(self._stack) > 1 or not self.execute:
                raise
            self.gap(causes.NOT_RENDERED, f"the macro {macro.name} failed: {describe(error)}")
            return unknown_call(macro.name, arguments, self.project.target.dialect)
        finally:
            self._stack.pop()

    def _implementation(self, macro: Macro, arguments: list[Any]) -> Macro:
        """Choose between a macro, our stand-in for it and the project's own version of it."""
        stand_in = stand_ins().get(macro.package, {}).get(macro.name)
        if stand_in is None:
            return macro
        own = self._dispatched(macro.name, macro.package)
        if own and own.package != macro.package and own not in self._stack:
            return own if macro is stand_in else macro
        # A package takes what is known of a relation's columns for all of them, and asks the
        # warehouse how long a date spine is. Ours do neither.
        if macro.name == "date_spine" or any(map(self._is_partly_known, arguments)):
            return stand_in
        return macro

    def _is_partly_known(self, value: Any) -> bool:
        if isinstance(value, Relation):
            return not self._is_complete(self._tables(value.id))
        if isinstance(value, PartialColumns):
            return True
        is_flat = isinstance(value, list) and all(isinstance(item, Relation) for item in value)
        return is_flat and any(map(self._is_partly_known, value))

    def dispatch(self, macro_name: str, macro_namespace: Any = None, packages: Any = None) -> Any:
        macro = self._dispatched(macro_name, macro_namespace or packages)
        # A stand-in has no `default__` version, but serves as one.
        for package in (macro_namespace, BUILT_IN):
            macro = macro or stand_ins().get(str(package), {}).get(macro_name)
        return self.bound(macro) if macro else Missing(name=macro_name)

    def _dispatched(self, macro_name: str, macro_namespace: Any) -> Macro | None:
        project = self.project
        root, adapter = project.root.name, project.target.adapter
        if isinstance(macro_namespace, str) and project.macros.has_package(macro_namespace):
            order = [root, macro_namespace]
        else:
            callers = [macro.package for macro in self._stack[-1:]]
            order = [*as_list(macro_namespace), self.package.name, root, *callers]
        for entry in map(as_dict, as_list(project.root.config.get("dispatch"))):
            if entry.get("macro_namespace") == macro_namespace:
                order = as_list(entry.get("search_order"))
        for package in order:
            for prefix in (adapter, _PARENT_ADAPTERS.get(adapter), "default"):
                if macro := project.macros.get(package, f"{prefix}__{macro_name}"):
                    return macro
        return None

    def unknown_value(self, name: str) -> None:
        if self.execute:
            self.gap(causes.NOT_RENDERED, f"{name} is not defined, and was left out")

    def unknown_macro(self, name: str, arguments: list[Any]) -> str:
        self.gap(causes.UNKNOWN_MACRO, f"the macro {name} is not defined")
        return unknown_call(name, arguments, self.project.target.dialect)

    def ref(self, *names: Any, **options: Any) -> Relation:
        *packages, name = map(str, names or [options["model_name"]])
        package = packages[0] if packages else ""
        version = options.get("version", options.get("v"))
        wanted = "" if version is None or isinstance(version, Missing) else str(version)
        found = self.project.find(name, self.package.name, package, wanted)
        return self._referred(found, package, name)

    def source(self, source_name: Any, table_name: Any) -> Relation:
        source, name = str(source_name), str(table_name)
        return self._referred(
            self.project.find(name, self.package.name, source=source), source, name
        )

    def _referred(self, node: Node | None, owner: str, name: str) -> Relation:
        relation = node.relation if node else self.project.relation(None, owner, name)
        if node is None:
            state = "disabled" if name in self.project.disabled else "not found"
            self.gap(causes.UNKNOWN_NODE, f"{relation.id} is {state}")
        self.references.setdefault(relation.id, self.line)
        return relation

    def var(self, name: str, default: Any = missing) -> Any:
        variables = self.project.variables(self.package)
        value = variables.get(name, default)
        if value is missing:
            self.gap(causes.UNSET_VARIABLE, f"the var {name} has no value")
            value = Unset(unknown_call(f"var.{name}"))
        elif name in variables and isinstance(value, str):
            value = self.templates.text(value) if "{" in value else value
        elif name in variables:
            value = copy.deepcopy(value)  # Templates append to lists.
        self.variables[name] = value
        return value

    def env_var(self, var: str, default: Any = None) -> Any:
        """The real environment is never read. A variable with no default gives its own name."""
        value = self.project.settings.dbt.env.get(var)
        if value is not None:
            return value
        self.depends_on_run = True
        if default is None:
            self.unset_environment.setdefault(var, self.line)
        return var if default is None else default

    def _var(self) -> Callable[..., Any]:
        def var(var_name: str, default: Any = missing) -> Any:
            return self.var(var_name, default)

        vars(var)["has_var"] = lambda name: name in self.project.variables(self.package)
        return var

    def _target(self) -> dict[str, Any]:
        self.depends_on_run = True
        target = self.project.target
        return {
            **dict.fromkeys(("name", "target_name"), target.name),
            **dict.fromkeys(("database", "dbname", "project", "catalog"), target.database),
            **dict.fromkeys(("schema", "dataset"), target.schema),
            **{key: key for key in ("user", "role", "warehouse", "account", "host", "path")},
            "type": target.adapter,
            "profile_name": self.project.root.config.get("profile"),
            "threads": 1,
        }

    def _doc(self, *names: str) -> str:
        docs, name = self.project.docs, names[-1]
        packages = names[:-1] or [self.package.name, *(p.name for p in self.project.packages)]
        return next((docs[package, name] for package in packages if (package, name) in docs), "")

    def is_incremental(self) -> bool:
        if self.node is None or "incremental" not in self.node.materialized:
            return False
        self.has_branches = True
        return self._incremental

    def existing(self, relation: Relation) -> Relation | None:
        """Every relation exists, but for the model's own before its first run."""
        is_own = self.node is not None and relation == self.node.relation
        return None if is_own and not self.is_incremental() else relation

    def columns(self, relation: object) -> tuple[list[Column], bool]:
        """Return the known columns of a relation, and whether those are all."""
        self.inspected.add(id := relation_id(relation))
        table, target = self._tables(id), self.project.target
        spelt = str.upper if target.dialect == "snowflake" else str
        columns = [
            Column(spelt(name), type or "text", quote=target.quote)
            for name, type in table.columns.items()
            if name != "*"
        ]
        return columns, self._is_complete(table)

    def _is_complete(self, table: Table) -> bool:
        """A source whose YAML gives every column a type is taken to be fully listed."""
        is_typed = bool(table.columns) and all(table.columns.values())
        return table.complete or (is_typed and table.id in self.project.sources)

    def lacks_columns(self, relation: object) -> None:
        reason = f"a macro lists the columns of {relation_id(relation)}, which are not all known"
        self.gap(causes.UNKNOWN_COLUMNS, reason)
        self._open()

    def _open(self) -> None:
        self.is_open = True

    def query(self, name: str) -> EmptyTable:
        asker = self._stack[0].name if self._stack else name
        self.gap(causes.WAREHOUSE_QUERY, f"{asker} queries the warehouse, so it gave no rows")
        return EmptyTable(unknown_call(asker), self._open)

    def _statement(self, *_: Any, **options: Any) -> str:
        options["caller"]()
        return ""

    def _load_result(self, name: str) -> dict[str, Any]:
        table = self.query("statement")
        return {"table": table, "data": table.rows, "response": "OK"}

    def _helpers(self) -> SimpleNamespace:
        """What our stand-ins need beyond dbt's context."""
        return SimpleNamespace(
            dialect=self.project.target.dialect,
            columns=self.columns,
            is_partial=lambda columns: isinstance(columns, PartialColumns),
            no_values=lambda *_, **__: self.query("a macro").column_names,
            unknown=unknown_call,
        )

    def _this(self) -> Any:
        return self.node.relation if self.node else missing


def describe(error: BaseException) -> str:
    return " ".join(str(getattr(error, "message", None) or error).split())[:200] or "an error"


_MEMBERS: dict[str, Callable[[Rendering], Any]] = {
    "ref": lambda r: r.ref,
    "source": lambda r: r.source,
    "function": lambda r: lambda *names: str(names[-1]),
    "var": Rendering._var,
    "env_var": lambda r: r.env_var,
    "doc": lambda r: r._doc,
    "config": Config,
    "target": Rendering._target,
    "this": Rendering._this,
    "database": lambda r: r.node.relation.database if r.node else missing,
    "schema": lambda r: r.node.relation.schema if r.node else missing,
    "model": lambda r: linked_view(r.node, r.project) if r.node else missing,
    "graph": lambda r: graph_view(r.project) if r.execute else {},
    "execute": lambda r: r.execute,
    "project_name": lambda r: r.project.root.name,
    "run_started_at": lambda r: Clock.now(Zone()),
    "invocation_args_dict": lambda r: {"which": "run", "vars": {}},
    "dbt_metadata_envs": lambda r: {},
    "adapter": Adapter,
    "api": api,
    "is_incremental": lambda r: r.is_incremental,
    "load_relation": lambda r: r.existing,
    "load_cached_relation": lambda r: r.existing,
    "run_query": lambda r: lambda *_, **__: r.query("run_query"),
    "statement": lambda r: r._statement,
    "load_result": lambda r: r._load_result,
    "render": lambda r: lambda text: r.templates.text(str(text)),
    "context": lambda r: Names(r.lookup),
    "builtins": lambda r: Names(r._built_in),
    "konstruct": Rendering._helpers,
}
