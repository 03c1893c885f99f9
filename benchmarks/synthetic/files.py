"""The project as dbt would have it on disk, with its manifest and catalog."""

# ruff: noqa: SIM905 (lists of words read better as text)
from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence

from .queries import MACROS
from .relations import DATABASE, PROJECT, SCHEMA, START_DATE, TYPES, Json, Relation


def describe(name: str) -> str:
    return name.replace("_", " ").capitalize() + "."


def properties(relation: Relation, indent: str) -> str:
    """Return a relation's entry in a dbt properties file."""
    lines = [f"- name: {relation.name}", f"  description: {describe(relation.name)}", "  columns:"]
    for column in relation.table.columns:
        lines.append(f"    - name: {column.name}")
        if relation.layer:
            lines.append(f"      description: {describe(column.name)}")
        else:
            lines.append(f"      data_type: {TYPES[column.kind].lower()}")
        if column is relation.table.key:
            lines.append(f"      data_tests: [{', '.join(relation.tests)}]")
    return "".join(f"{indent}{line}\n" for line in lines)


def properties_path(relation: Relation) -> str:
    return f"models/{relation.directory}/{'schema' if relation.layer else 'sources'}.yml"


def project_files(relations: Iterable[Relation]) -> dict[str, str]:
    files = {
        "dbt_project.yml": (
            f"name: {PROJECT}\nversion: '1.0'\nconfig-version: 2\nprofile: {PROJECT}\n"
            f"vars:\n  start_date: '{START_DATE}'\n"
        ),
        "profiles.yml": (
            f"{PROJECT}:\n  target: dev\n  outputs:\n    dev:\n      type: duckdb\n"
            f"      path: {DATABASE}.duckdb\n      schema: {SCHEMA}\n"
        ),
        "macros/arithmetic.sql": MACROS,
    }
    for relation in relations:
        if relation.layer:
            files[f"models/{relation.directory}/{relation.name}.sql"] = relation.raw_code
            header, indent = "models:\n", " " * 2
        else:
            header, indent = f"sources:\n  - name: {relation.schema}\n    tables:\n", " " * 6
        path = properties_path(relation)
        files[path] = files.get(path, f"version: 2\n\n{header}") + properties(relation, indent)
    return files


def manifest_node(relation: Relation) -> Json:
    node: Json = {
        "unique_id": relation.unique_id,
        "name": relation.name,
        "package_name": PROJECT,
        "database": DATABASE,
        "schema": relation.schema,
        "relation_name": relation.quoted,
        "description": describe(relation.name),
        "tags": [],
        "meta": {},
        "columns": {
            column.name: {
                "name": column.name,
                "description": describe(column.name) if relation.layer else "",
                "data_type": None if relation.layer else TYPES[column.kind].lower(),
                "meta": {},
                "constraints": [],
                "quote": None,
                "tags": [],
            }
            for column in relation.table.columns
        },
    }
    if not relation.layer:
        return node | {
            "resource_type": "source",
            "source_name": relation.schema,
            "source_description": "",
            "loader": "",
            "identifier": relation.name,
            "path": properties_path(relation),
            "original_file_path": properties_path(relation),
            "fqn": [PROJECT, relation.schema, relation.name],
            "config": {"enabled": True},
        }
    path = f"{relation.directory}/{relation.name}.sql"
    digest = hashlib.sha256(relation.raw_code.strip().encode()).hexdigest()
    parents = relation.parents
    macros = [key for key, m in manifest_macros().items() if f"{m['name']}(" in relation.raw_code]
    return node | {
        "resource_type": "model",
        "alias": relation.name,
        "path": path,
        "original_file_path": f"models/{path}",
        "patch_path": f"{PROJECT}://{properties_path(relation)}",
        "fqn": [PROJECT, relation.folder, relation.domain, relation.name],
        "checksum": {"name": "sha256", "checksum": digest},
        "config": {"enabled": True, "materialized": relation.materialized},
        "language": "sql",
        "raw_code": relation.raw_code,
        "compiled": True,
        "compiled_code": relation.compiled_code,
        "refs": [{"name": p.name, "package": None, "version": None} for p in parents if p.layer],
        "sources": [[p.schema, p.name] for p in parents if not p.layer],
        "depends_on": {"macros": macros, "nodes": [p.unique_id for p in parents]},
    }


def manifest_macros() -> dict[str, Json]:
    return {
        f"macro.{PROJECT}.{name}": {
            "unique_id": f"macro.{PROJECT}.{name}",
            "name": name,
            "resource_type": "macro",
            "package_name": PROJECT,
            "path": "macros/arithmetic.sql",
            "original_file_path": "macros/arithmetic.sql",
            "macro_sql": text,
            "depends_on": {"macros": []},
        }
        for text, name in re.findall(r"({% macro (\w+).*?endmacro %})", MACROS, re.DOTALL)
    }


def manifest_test(relation: Relation, test: str) -> Json:
    column = relation.table.key.name
    name = f"{test}_{relation.name}_{column}"
    return {
        "unique_id": f"test.{PROJECT}.{name}",
        "name": name,
        "alias": name,
        "resource_type": "test",
        "package_name": PROJECT,
        "database": DATABASE,
        "schema": f"{SCHEMA}_dbt_test__audit",
        "path": f"{name}.sql",
        "original_file_path": properties_path(relation),
        "fqn": [PROJECT, name],
        "checksum": {"name": "none", "checksum": ""},
        "config": {"enabled": True, "materialized": "test", "severity": "ERROR"},
        "columns": {},
        "column_name": column,
        "attached_node": relation.unique_id if relation.layer else None,
        "test_metadata": {"name": test, "kwargs": {"column_name": column}, "namespace": None},
        "depends_on": {"macros": [], "nodes": [relation.unique_id]},
    }


def artifact_metadata(schema: str) -> Json:
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "dbt_version": "1.9.0",
        "generated_at": "2025-01-01T00:00:00Z",
        "env": {},
    }


def manifest(relations: Sequence[Relation]) -> Json:
    sources = {r.unique_id: manifest_node(r) for r in relations if not r.layer}
    nodes = {r.unique_id: manifest_node(r) for r in relations if r.layer}
    tests = (manifest_test(r, test) for r in relations for test in r.tests)
    nodes |= {test["unique_id"]: test for test in tests}
    parents: dict[str, list[str]] = {key: [] for key in sources}
    parents |= {key: node["depends_on"]["nodes"] for key, node in nodes.items()}
    children: dict[str, list[str]] = {key: [] for key in parents}
    for child, keys in parents.items():
        for key in keys:
            children[key].append(child)
    empty = """docs exposures metrics groups selectors disabled group_map
    saved_queries semantic_models unit_tests""".split()
    return {
        "metadata": artifact_metadata("manifest/v12")
        | {"project_name": PROJECT, "adapter_type": "duckdb"},
        "nodes": nodes,
        "sources": sources,
        "macros": manifest_macros(),
        "parent_map": parents,
        "child_map": children,
        **{section: {} for section in empty},
    }


def catalog(relations: Iterable[Relation]) -> Json:
    result: Json = {"metadata": artifact_metadata("catalog/v1"), "nodes": {}, "sources": {}}
    for relation in relations:
        view = relation.layer and relation.materialized == "view"
        result["nodes" if relation.layer else "sources"][relation.unique_id] = {
            "unique_id": relation.unique_id,
            "metadata": {
                "type": "VIEW" if view else "BASE TABLE",
                "database": DATABASE,
                "schema": relation.schema,
                "name": relation.name,
                "comment": None,
                "owner": None,
            },
            "columns": {
                c.name: {"name": c.name, "type": TYPES[c.kind], "index": i, "comment": None}
                for i, c in enumerate(relation.table.columns, 1)
            },
            "stats": {},
        }
    return result
