"""Hands each file to the reader of its tool. Each is imported only when it is needed."""

from collections.abc import Iterator

from ...inputs import Inputs
from ..config.files import ConfigFiles
from ..syncs import Sync, slug
from ..warehouse_records import Records


def configured_syncs(
    configs: ConfigFiles, files: dict[str, list[str]], inputs: Inputs
) -> list[Sync]:
    records = [warehouse.records for warehouse in inputs.warehouses if warehouse.records]
    syncs = list(_from_terraform(configs, files.get("terraform", [])))
    syncs += _from_files(configs, files)
    syncs += _from_dlt(configs, files, records)
    # Such a file reads the source system's tables, and not the warehouse's.
    inputs.scripts[:] = [s for s in inputs.scripts if s.is_model or s.file not in configs.included]
    return _with_fivetran_lineage(syncs, records)


def _from_terraform(configs: ConfigFiles, files: list[str]) -> Iterator[Sync]:
    if files:
        from ..config.terraform.reading import Reader, read_modules
        from . import dms, lakeflow
        from .airbyte import resources as airbyte
        from .fivetran import resources as fivetran

        readers: list[Reader] = [airbyte.read_module, fivetran.read_module]
        yield from read_modules(configs, files, [*readers, dms.read_module, lakeflow.read_module])


def _from_files(configs: ConfigFiles, files: dict[str, list[str]]) -> Iterator[Sync]:
    if "octavia" in files or "airbyte" in files:
        from .airbyte.files import read_exports, read_octavia

        yield from read_octavia(configs, files.get("octavia", []))
        yield from read_exports(configs, files.get("airbyte", []))
    for file in files.get("meltano", ()):
        from .meltano.pipelines import read_project

        yield from read_project(configs, file)
    for file in files.get("sling", ()):
        from .sling import replications as sling

        yield from sling.read_file(configs, file)
    if "sling_code" in files:
        from .sling.assets import read_code

        yield from read_code(configs, files["sling_code"])
    for file in files.get("dms", ()):
        from . import dms

        yield from dms.read_file(configs, file) if file not in configs.included else ()
    if "lakeflow" in files:
        from . import lakeflow

        yield from lakeflow.read_files(configs, files["lakeflow"])


def _from_dlt(
    configs: ConfigFiles, files: dict[str, list[str]], records: list[Records]
) -> Iterator[Sync]:
    if records or "dlt" in files or "dlt_schema" in files:
        from .dlt.schemas import exported, stored

        schemas = [schema for rows in records for schema in stored(rows)]
        names = {schema.name for schema in schemas}
        schemas += [
            s for s in exported(configs, files.get("dlt_schema", [])) if s.name not in names
        ]
        if "dlt" in files:
            from .dlt.pipelines import read_pipelines

            yield from read_pipelines(configs, files["dlt"], schemas)
        yield from (schema.sync() for schema in schemas)


def _with_fivetran_lineage(syncs: list[Sync], records: list[Records]) -> list[Sync]:
    """What Fivetran recorded wins over what Terraform implies, but for the hashing of columns."""
    from .fivetran.lineage import read_lineage

    configured = {slug(sync.name): sync for sync in syncs if sync.tool == "fivetran"}
    for recorded in (sync for rows in records for sync in read_lineage(rows)):
        if (sync := configured.get(slug(recorded.name))) is None:
            syncs.append(recorded)
            continue
        written = {stream.source.table.lower(): stream for stream in sync.streams}
        for stream in recorded.streams:
            stream.file = recorded.place.file
            if own := written.get(stream.source.table.lower()):
                sync.streams = [other for other in sync.streams if other is not own]
                for name, sql in stream.record.fields.items():
                    hashed = own.record.get(name) or ""
                    stream.record.fields[name] = hashed if hashed.startswith("SHA") else sql
        sync.streams += recorded.streams
    return syncs
