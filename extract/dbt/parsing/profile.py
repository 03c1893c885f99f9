"""Which warehouse a project is for, and how to reach it."""

import os
import posixpath
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from ...facts import Facts, InputError
from ...files.stamps import SETTINGS_FILE
from ...files.workspace import Workspace
from ...settings import DIALECTS
from ...warehouses.connection import KINDS, Connection
from ..documents import as_dict, read_yaml
from ..jinja.templates import Templates
from ..project import Project
from ..values import Values
from .adapters import dialect_of, infer_adapter

# CI folders keep theirs under names such as sample.profiles.yml.
_PROFILES = re.compile(r"(^|/)[\w.-]*profiles[\w.-]*\.ya?ml[\w.-]*$")
_DATABASE_KEYS = ("database", "dbname", "project", "catalog")


def choose_target(project: Project, workspace: Workspace, values: Values) -> None:
    """Fill `project.target` from the settings, the manifest, the profile and other clues."""
    target, settings = project.target, project.settings
    recorded = project.artifacts.manifest.metadata.adapter_type
    wanted = dialect_of(recorded or "") or settings.dialect
    file, profile = _find_profile(project, workspace, values, wanted)
    outputs = {str(k): as_dict(v) for k, v in as_dict(profile.get("outputs")).items()}
    if settings.dbt.target and outputs and settings.dbt.target not in outputs:
        message = (
            f"{file} has no target '{settings.dbt.target}'. Choose from: {', '.join(outputs)}."
        )
        raise InputError(f"{SETTINGS_FILE}: {message}")

    def rendered(value: Any) -> str:
        return str(values.of(value, project.root, file) or "")

    default = rendered(profile.get("target", "default"))
    target.name = settings.dbt.target or _best_output(outputs, default, wanted) or target.name
    output = outputs.get(target.name, {})
    adapter = rendered(output.get("type")).lower()
    if recorded and not (settings.dbt.target and adapter):
        target.adapter, target.evidence = recorded, project.artifacts.manifest_file
    elif adapter and (dialect_of(adapter) in DIALECTS or not settings.dialect):
        target.adapter, target.evidence = adapter, file
    else:
        target.adapter, target.evidence = infer_adapter(project, workspace, values.facts)
    dialect = dialect_of(target.adapter)
    target.dialect = dialect if dialect in DIALECTS else settings.dialect or ""

    database = next((output[key] for key in _DATABASE_KEYS if output.get(key)), None)
    if adapter == "duckdb":
        path = rendered(output.get("path", ":memory:")).partition("?")[0]
        stem = PurePosixPath(path.removeprefix("md:").replace("\\", "/")).stem.strip(":")
        is_unset = _is_unset(output.get("path"), project, values, file)
        database = database or (None if is_unset else stem)
    schema = (
        output.get("schema") or output.get("dataset") or ("main" if adapter == "duckdb" else "")
    )
    target.database = rendered(database) or target.database
    if _is_unset(database, project, values, file):
        target.unknown_databases.add(target.database)
    if not _is_unset(schema, project, values, file):
        target.schema = rendered(schema) or target.schema
    _adopt_recorded_location(project)
    target.database = settings.dbt.database or target.database
    target.schema = settings.dbt.schema or target.schema


class _Environment(dict[str, str]):
    """Notes which of the real environment's values a profile takes."""

    def __init__(self, given: dict[str, str]) -> None:
        super().__init__(given)
        self.taken: list[str] = []

    def get(self, name: str, default: Any = None, /) -> Any:
        if (value := os.environ.get(name)) is None:
            return super().get(name, default)
        self.taken.append(value)
        return value


def connection_of(project: Project, workspace: Workspace) -> Connection:
    """Return the connection of the project's target.

    Only when asked to connect does this read the environment, or dbt's own profiles folder.
    """
    settings, target, root = project.settings, project.target, project.root
    environment = _Environment(settings.dbt.env)
    if settings.connect:
        project = replace(
            project, settings=replace(settings, dbt=replace(settings.dbt, env=environment))
        )
    values = Values(Templates(), project, Facts())
    file, profile = _find_profile(project, workspace, values, target.dialect)
    name = target.name
    if settings.connect and (own := _users_profile(project, values, bool(profile))):
        file, profile = root.file, own
        name = settings.dbt.target or values.of(own.get("target", "default"), root, file)
    output = as_dict(as_dict(profile.get("outputs")).get(name))
    kind = str(values.of(output.get("type"), root, file)).lower()
    connection = Connection(
        root.name, kind * (kind in KINDS), file or root.file, workspace.root / root.folder, {}
    )
    is_known = target.database not in target.unknown_databases
    connection.known_as = target.database if is_known else ""
    if not (settings.connect or connection.is_local):
        return connection

    def rendered(value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): rendered(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(rendered, value))
        if not isinstance(value, str) or "{" not in value:
            return value
        result, rendering = values.traced(value, root, file, 1)
        connection.unset += rendering.unset_environment
        return value if result is None else result

    # DuckDB's other options are for the extensions that a run loads.
    wanted = ("path", "database", "schema", "attach") if connection.is_local else output
    connection.options = rendered({key: output[key] for key in wanted if key in output})
    connection.options.pop("timeout", None)
    connection.from_environment = environment.taken
    return connection


def _users_profile(project: Project, values: Values, has_other: bool) -> dict[str, Any]:
    """dbt looks in DBT_PROFILES_DIR, then in the project's folder, then in ~/.dbt."""
    root, folder = project.root, os.environ.get("DBT_PROFILES_DIR")
    if not folder and has_other:
        return {}
    home = Workspace(Path(folder or "~/.dbt").expanduser(), exclude=["*"])
    name = values.of(root.config.get("profile"), root, root.file)
    return as_dict(read_yaml(home, "profiles.yml", Facts()).get(name))


def _best_output(outputs: dict[str, dict[str, Any]], default: str, dialect: str | None) -> str:
    """Choose the default target, unless it is not for the warehouse that the SQL is written for."""

    def rank(name: str) -> tuple[bool, ...]:
        own = dialect_of(str(outputs[name].get("type")))
        is_production = name.lower().startswith("prod")
        # Teams try out on DuckDB what they write for their production warehouse.
        is_trial = own == "duckdb" or not (is_production or name == default)
        return bool(dialect) and own != dialect, is_trial, name != default, not is_production

    return min(outputs, key=rank, default="")


def _is_unset(value: Any, project: Project, values: Values, file: str) -> bool:
    if not isinstance(value, str) or "{" not in value:
        return False
    return bool(values.traced(value, project.root, file, 1)[1].unset_environment)


def _find_profile(
    project: Project, workspace: Workspace, values: Values, dialect: str | None
) -> tuple[str, dict[str, Any]]:
    root = project.root
    name = values.of(root.config.get("profile"), root, root.file)

    def distance(file: str) -> tuple[bool, int]:
        steps = posixpath.relpath(workspace.root / file, workspace.root / root.folder).count("/")
        return posixpath.basename(file) != "profiles.yml", steps

    # People keep a profile out of git, or in a hidden folder, so the workspace may not list it.
    usual = [root.at("profiles.yml"), root.at(".dbt/profiles.yml"), ".dbt/profiles.yml"]
    listed = [file for file in workspace.files if "profiles" in file and _PROFILES.search(file)]
    found = []
    for file in dict.fromkeys([*usual, *sorted(listed, key=distance)]):
        if isinstance(name, str) and os.path.isfile(workspace.path(file)):
            facts = values.facts if file in usual else Facts()  # Others may be templates.
            if profile := as_dict(read_yaml(workspace, file, facts).get(name)):
                found.append((file, profile))
                types = [as_dict(o).get("type") for o in as_dict(profile.get("outputs")).values()]
                if not dialect or dialect in [dialect_of(str(type)) for type in types]:
                    return file, profile
    return found[0] if found else ("", {})


def _adopt_recorded_location(project: Project) -> None:
    """A manifest does not name its target, but its nodes show where that target builds."""
    if project.settings.dbt.target:
        return
    databases: Counter[str] = Counter()
    schemas: Counter[str] = Counter()
    for node in project.artifacts.manifest.nodes.values():
        if node.resource_type not in ("model", "seed") or not node.schema:
            continue
        if node.database and not node.config.get("database"):
            databases[node.database] += 1
        custom = node.config.get("schema")
        if not custom or node.schema.endswith(f"_{custom}"):
            schemas[node.schema.removesuffix(f"_{custom}")] += 1
    target = project.target
    target.database = max(databases, key=databases.__getitem__, default=target.database)
    target.schema = max(schemas, key=schemas.__getitem__, default=target.schema)
