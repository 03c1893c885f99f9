"""A connection, in the keys of any of Airbyte's forms."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ....dbt.documents import as_dict, as_list, line_of
from ....python.text import Place, has_hole, hole
from ... import causes
from ...config.values import at, first, is_off, mappings, text, texts
from ...syncs import Name, Record, Stream, Sync, Wildcard, literal, quoted, source_field
from .raw import PAYLOAD, raw_names

_TYPES = {"string": "TEXT", "integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN"}
_TYPES |= {"date": "DATE", "date-time": "TIMESTAMP", "object": "JSON", "array": "JSON"}
_HASHES = {"MD5": "MD5({})", "SHA-1": "SHA1({})", "SHA-256": "SHA256({})"}
_APPLICATIONS = re.compile(r"\b(?:s3|gcs|sheets|hubspot|salesforce|kafka|pinecone|csv|json|sftp)\b")
_NAMESPACE = "${SOURCE_NAMESPACE}"


class End(NamedTuple):
    """A source or a destination. Only these settings are ever taken from one."""

    name: str
    kind: str = ""
    database: str = ""
    schema: str = hole("schema")


def end(name: str, kind: str, setting: Callable[..., str]) -> End:
    """`setting` gives the first of some keys that its configuration has."""
    kind = re.sub(r"^(?:airbyte[/_])?(?:source|destination)[-_]?", "", kind.lower())
    database, schema = setting("database", "project_id", "catalog"), setting("schema", "dataset_id")
    if re.search("mysql|maria|clickhouse", kind):
        database, schema = "", database
    return End(name, kind, database, schema or hole("schema"))


def connection_sync(name: str, place: Place, config: Any, source: End, destination: End) -> Sync:
    sync = Sync("airbyte", name, place, source.name, source.kind, destination.name)
    sync.is_outward = bool(_APPLICATIONS.search(destination.kind.replace("_", " ")))
    place_of = partial(_destination, config, destination)
    holder = at(config, "configurations") or at(config, "sync_catalog")
    listed = holder if isinstance(holder, str) else at(holder, "streams")
    for item in as_list(listed):
        if isinstance(item, dict):
            sync.streams += _streams(item, source, place_of, max(line_of(item), place.line))
    # With no list, Airbyte syncs every stream.
    if not listed or len(mappings(listed)) < len(as_list(listed)):
        wording = f"every stream into {place_of('', '*')}"
        guess = partial(_guess, place_of, text(at(config, "prefix")), place.line)
        sync.wildcards.append(Wildcard(guess, wording, place.line))
    return sync


def _destination(config: Any, destination: End, namespace: str, stream: str) -> Name:
    definition = first(config, "namespace_definition").lower().replace("_", "")
    schema = ""
    if definition == "source" or has_hole(definition):
        schema = hole("namespace") if has_hole(definition) else namespace
    elif definition == "customformat":
        schema = first(config, "namespace_format").replace(_NAMESPACE, namespace)
    table = text(at(config, "prefix")) + stream
    return Name(destination.database, _spelled(schema) or destination.schema, _spelled(table))


def _guess(
    place_of: Callable[[str, str], Name], prefix: str, line: int, table: Name
) -> Iterator[Stream]:
    if table.table.startswith(prefix.lower()):
        name = table.table[len(prefix) :]
        yield Stream(Name("", "", name), place_of("", name), line)


def _streams(
    item: Any, source: End, place_of: Callable[[str, str], Name], line: int
) -> Iterator[Stream]:
    about, config = at(item, "stream") or item, at(item, "config") or item
    if is_off(at(config, "selected")):
        return
    name, namespace = first(about, "name"), first(about, "namespace")
    # A database gives each stream a namespace, whether or not the connection repeats it.
    is_database = re.search("postgres|mssql|mysql|oracle|mongo|snowflake|redshift", source.kind)
    target = place_of(namespace or (hole("namespace") if is_database else ""), name)
    if alias := first(config, "destination_object_name"):
        target = target._replace(table=alias)
    stream = Stream(Name("", namespace, name), target, line, _selected(about, config))
    for mapper in mappings(at(config, "mappers")):
        _apply(mapper, stream)
    stream.record.respell(_spelled)
    yield stream
    fields = [f"{quoted(name)} := {sql}" for name, sql in stream.record.fields.items() if sql]
    rest = None if stream.record.types else stream.record.get("*")
    fields += [f"others := {rest}"] if fields and rest else []
    payload = f"STRUCT_PACK({', '.join(fields)})" if fields else rest
    for raw in raw_names(target):
        record = Record({PAYLOAD: payload}, filters=stream.record.filters)
        yield Stream(stream.source, raw, line, record, is_optional=True)


def _selected(about: Any, config: Any) -> Record:
    record = Record()
    for name, schema in as_dict(at(about, "json_schema", "properties")).items():
        record.set(str(name), source_field(str(name)))
        kinds = [*texts(at(schema, "format")), *texts(at(schema, "type"))]
        record.types[str(name).lower()] = next((_TYPES[k] for k in kinds if k in _TYPES), "JSON")
    paths = [texts(at(item, "field_path")) for item in mappings(at(config, "selected_fields"))]
    if paths and not is_off(at(config, "field_selection_enabled")):
        paths += [
            texts(at(config, "cursor_field")),
            *map(texts, as_list(at(config, "primary_key"))),
        ]
        names = [path[0] for path in paths if path]
        if not any(map(has_hole, names)):
            record.keep_only(names)
    return record


def _apply(mapper: Any, stream: Stream) -> None:
    kind, config, record = first(mapper, "type"), at(mapper, "mapper_configuration"), stream.record
    # Terraform nests the settings under the type, and those of encryption under the algorithm.
    for key in (kind.replace("-", "_"), "aes", "rsa"):
        config = at(config, key) or config
    field = first(config, "target_field", "original_field_name")
    new = first(config, "new_field_name") or field + first(config, "field_name_suffix")
    if has_hole(field + new):
        kind = ""
    if kind == "field-renaming":
        record.rename(field, new)
    elif kind == "hashing":
        record.rename(field, new, _HASHES.get(first(config, "method").upper(), "HASH({})"))
    elif kind == "encryption":
        record.rename(field, new, "ENCRYPTED({})")
    elif kind == "field-filtering":
        record.set(field, None)
    elif kind == "row-filtering" and (test := _condition(at(config, "conditions"), record)):
        record.filters.append(test)
    else:
        stream.doubts.append((causes.NOT_FOLLOWED, "one of its mappers is not followed"))


def _condition(condition: Any, record: Record) -> str | None:
    if isinstance(condition, str) and condition.startswith("{"):
        with suppress(ValueError, RecursionError):
            condition = json.loads(condition)
    kind = first(condition, "type").upper()
    if kind == "EQUAL" and (field := record.get(first(condition, "field_name"))):
        return f"{field} = {literal(at(condition, 'comparison_value'))}"
    inner = [_condition(item, record) for item in mappings(at(condition, "conditions"))]
    if kind not in ("NOT", "AND", "OR") or not inner or None in inner:
        return None
    tests = [f"{'NOT ' * (kind == 'NOT')}({test})" for test in inner]
    return (" OR " if kind == "OR" else " AND ").join(tests)


def _spelled(name: str) -> str:
    """Destinations differ here. Most put an underscore for each character that needs quotes."""
    return re.sub(r"[^\w\ue000\ue001*]", "_", name)
