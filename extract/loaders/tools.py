"""Hands each file to the reader of its tool. Each is imported only when it is needed."""

from collections.abc import Iterator

from ..inputs import Inputs
from .documents import Documents
from .records import Records
from .syncs import Sync, slug


def configured_syncs(
    documents: Documents, files: dict[str, list[str]], inputs: Inputs
) -> list[Sync]:
    records = [warehouse.records for warehouse in inputs.warehouses if warehouse.records]
    syncs = list(_from_terraform(documents, files.get("terraform", [])))
    syncs += _from_files(documents, files)
    syncs += _from_dlt(documents, files, records)
    # Such a file reads the source system's tables, and not the warehouse's.
    inputs.scripts[:] = [
        s for s in inputs.scripts if s.is_model or s.file not in documents.included
    ]
    return _with_fivetran_lineage(syncs, records)


def _from_terraform(documents: Documents, files: list[str]) -> Iterator[Sync]:
    if files:
        from . import dms, lakeflow
        from .airbyte import resources as airbyte
        from .fivetran import resources as fivetran
        from .terraform.reading import Reader, read_modules

        readers: list[Reader] = [airbyte.read_module, fivetran.read_module]
        yield from read_modules(documents, files, [*readers, dms.read_module, lakeflow.read_module])


def _from_files(documents: Documents, files: dict[str, list[str]]) -> Iterator[Sync]:
    if "octavia" in files or "airbyte" in files:
        from .airbyte.files import read_exports, read_octavia

        yield from read_octavia(documents, files.get("octavia", []))
        yield from read_exports(documents, files.get("airbyte", []))
    for file in files.get("meltano", ()):
        from .meltano.pipelines import read_project

        yield from read_project(documents, file)
    for file in files.get("sling", ()):
        from . import sling

        yield from sling.read_file(documents, file)
    if "sling_code" in files:
        from .sling_assets import read_code

        yield from read_code(documents, files["sling_code"])
    for file in files.get("dms", ()):
        from . import dms

        yield from dms.read_file(documents, file) if file not in documents.included else ()
    if "lakeflow" in files:
        from . import lakeflow

        yield from lakeflow.read_files(documents, files["lakeflow"])


def _from_dlt(
    documents: Documents, files: dict[str, list[str]], records: list[Records]
) -> Iterator[Sync]:
    if records or "dlt" in files or "dlt_schema" in files:
        from .dlt.schemas import exported, stored

        schemas = [schema for rows in records for schema in stored(rows)]
        names = {schema.name for schema in schemas}
        schemas += [
            s for s in exported(documents, files.get("dlt_schema", [])) if s.name not in names
        ]
        if "dlt" in files:
            from .dlt.pipelines import read_pipelines

            yield from read_pipelines(documents, files["dlt"], schemas)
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
