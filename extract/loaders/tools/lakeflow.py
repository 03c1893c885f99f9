"""Lakeflow Connect's ingestion pipelines, in Databricks bundles, API requests and Terraform."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ...dbt.documents import as_dict, line_of
from ...python.files import ancestors
from ...python.text import Place, has_hole
from .. import causes
from ..config import queries
from ..config.files import ConfigFiles
from ..config.values import at, expanded, first, is_on, mappings, merged, text, texts
from ..syncs import Name, Stream, Sync, Wildcard, is_given

if TYPE_CHECKING:
    from ..config.terraform.modules import Module

_BUNDLE_FILES = ("databricks.yml", "databricks.yaml", "bundle.yml", "bundle.yaml")
_GATEWAY = re.compile(r"\$\{resources\.pipelines\.([\w-]+)\.id\}")
_Fill = Callable[[Any], str]


def read_files(configs: ConfigFiles, files: list[str]) -> Iterator[Sync]:
    listed = set(configs.workspace.files)
    bundles: dict[str, dict[Any, Any]] = {}
    for file in files:
        document = as_dict(configs.load(file))
        if "ingestion_definition" in document:
            name = first(document, "name") or posixpath.basename(file).partition(".")[0]
            yield _sync(name, Place(file, line_of(document)), document, None, text)
            continue
        roots = (posixpath.join(f, name) for f in ancestors(file) for name in _BUNDLE_FILES)
        root = next((root for root in roots if root in listed), file)
        if root not in bundles:
            bundles[root] = _bundle(configs, root)
        bundle = merged(_for_target(document, bundles[root]), bundles[root])
        pipelines = as_dict(at(bundle, "resources", "pipelines"))
        fill = partial(expanded, variables=partial(_variable, bundle))
        for key, own in as_dict(
            at(_for_target(document, bundle), "resources", "pipelines")
        ).items():
            if at(own, "ingestion_definition"):
                link = _GATEWAY.search(
                    first(at(own, "ingestion_definition"), "ingestion_gateway_id")
                )
                gateway = pipelines.get(link[1]) if link else None
                yield _sync(str(key), Place(file, line_of(own)), pipelines[key], gateway, fill)


def _bundle(configs: ConfigFiles, root: str) -> dict[Any, Any]:
    """Return the bundle with what it includes, as its default target has it."""
    bundle = as_dict(configs.load(root))
    for file in configs.matching(posixpath.dirname(root), texts(bundle.get("include"))):
        bundle = merged(bundle, as_dict(configs.load(file)))
    return _for_target(bundle, bundle)


def _target(bundle: dict[Any, Any]) -> str:
    targets = as_dict(bundle.get("targets"))
    chosen = [name for name, target in targets.items() if is_on(at(target, "default"))]
    return str(next(iter(chosen or targets), ""))


def _for_target(document: dict[Any, Any], bundle: dict[Any, Any]) -> dict[Any, Any]:
    target = as_dict(as_dict(document.get("targets")).get(_target(bundle)))
    return as_dict(
        merged(document, {k: target[k] for k in ("resources", "variables") if k in target})
    )


def _variable(bundle: dict[Any, Any], name: str) -> Any:
    if name == "bundle.target":
        return _target(bundle) or None
    path = name.removesuffix(".value").split(".")
    if path[0] not in ("var", "variables"):
        return text(at(bundle, *path)) or None
    given = at(bundle, "variables", *path[1:2])
    return text(at(at(given, "default") if isinstance(given, dict) else given, *path[2:])) or None


def read_module(configs: ConfigFiles, module: "Module") -> Iterator[Sync]:
    from ..config.terraform.reading import owner
    from ..config.terraform.values import plain

    for pipeline in module.resources(("databricks_pipeline",)):
        if "ingestion_definition" in pipeline:
            config = {
                k: plain(pipeline.get(k)) for k in ("ingestion_definition", "catalog", "schema")
            }
            gateway = owner(at(config, "ingestion_definition", "ingestion_gateway_id"))
            found = gateway and {"gateway_definition": plain(gateway.get("gateway_definition"))}
            yield _sync(pipeline.label, pipeline.place, config, found, text)


def _sync(name: str, place: Place, pipeline: Any, gateway: Any, fill: _Fill) -> Sync:
    definition = at(pipeline, "ingestion_definition")
    connection = fill(
        at(definition, "connection_name") or at(gateway, "gateway_definition", "connection_name")
    )
    system = connection if is_given(connection) else name
    sync = Sync("lakeflow", name, place, system, first(definition, "source_type").lower())
    for item in mappings(at(definition, "objects")):
        line = max(line_of(item), place.line)
        for kind in ("table", "report", "schema"):
            if entry := at(item, kind):
                stream = partial(_stream, pipeline, entry, fill, line)
                if kind == "schema":
                    wording = f"every table into {stream('*').destination}"
                    sync.wildcards.append(Wildcard(partial(_guess, stream), wording, line))
                else:
                    table = at(entry, "source_table" if kind == "table" else "destination_table")
                    sync.streams.append(stream(fill(table)))
    return sync


def _guess(stream: Callable[[str], Stream], table: Name) -> list[Stream]:
    return [stream(table.table)]


def _stream(pipeline: Any, entry: Any, fill: _Fill, line: int, table: str) -> Stream:
    destination = Name(
        fill(at(entry, "destination_catalog") or at(pipeline, "catalog")),
        fill(at(entry, "destination_schema") or at(pipeline, "schema") or at(pipeline, "target")),
        fill(at(entry, "destination_table")) or table,
    )
    stream = Stream(Name("", fill(at(entry, "source_schema")), table), destination, line)

    def setting(key: str) -> Any:
        shared = at(pipeline, "ingestion_definition", "table_configuration", key)
        return at(entry, "table_configuration", key) or shared

    included = list(map(fill, texts(setting("include_columns"))))
    if any(map(has_hole, included)):
        stream.doubts.append((causes.UNKNOWN_NAME, "its `include_columns` are not known"))
    elif included:
        stream.record.keep_only(included)
    for name in texts(setting("exclude_columns")):
        stream.record.set(fill(name), None)
    if written := fill(setting("row_filter")):
        if test := queries.expression(written, "databricks"):
            stream.record.filters.append(test)
        else:
            stream.doubts.append((causes.NOT_FOLLOWED, "its `row_filter` could not be parsed"))
    return stream
