"""A report is an exposure whose columns are the fields that its visuals and filters use."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..bi.output import Field, Output
from ..bi.sql import quoted
from ..inputs import Table as Columns
from . import causes
from .model import Model, Table, relation_id
from .tmdl import unquoted


def write_report(
    name: str, entry: str, texts: dict[str, str], model: Model, output: Output
) -> None:
    """`entry` is the report's definition.pbir, and `texts` are its JSON files."""
    id = relation_id(model.name, f"{name}__report")
    output.declare(id, "Power BI report", entry, 1, "exposure")
    fields: dict[tuple[str, str], Field] = {}
    for file, text in texts.items():
        try:
            used = list(dict.fromkeys(_used(json.loads(text), {}, model)))
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1)
            output.gap(file, line, causes.SYNTAX, "this is not valid JSON", id)
            continue
        known: list[tuple[Table, str, int]] = []
        for owner, field in used:
            named = re.search(rf'"{re.escape(field)}\\*"', text)
            line = text.count("\n", 0, named.start() if named else 0) + 1
            if table := model.tables.get(owner.lower()):
                known.append((table, field.lower(), line))
            else:
                output.gap(file, line, causes.UNDEFINED, f"there is no table {owner}", id)
        source = model.joined({table for table, _, _ in known})
        for table, field, line in known:
            column = f"{table.name.lower()}__{field}"
            found = Field(column, f"{table.alias}.{quoted(field)}", source, file, line)
            fields.setdefault((column, source), found)
    output.tables.append(Columns(id, {column: "" for column, _ in fields}, complete=True))
    output.fields(id, fields.values(), "")


def _used(value: Any, aliases: dict[str, str], model: Model) -> Iterator[tuple[str, str]]:
    """Yield the table and name of each field. The older format keeps JSON inside strings."""
    if isinstance(value, str) and value[:2] in ('{"', "[{"):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, list):
        for item in value:
            yield from _used(item, aliases, model)
    if not isinstance(value, dict):
        return
    if isinstance(entries := value.get("From"), list):
        own = {_at(e, "Name"): "" if _at(e, "Schema") else _at(e, "Entity") for e in entries}
        aliases = aliases | own
    for key in ("Column", "Measure", "PropertyVariationSource"):
        if (owner := _owner(value.get(key), aliases)) and (name := _at(value, key, "Property")):
            yield owner, name
    level = value.get("HierarchyLevel")
    hierarchy = level.get("Expression", {}).get("Hierarchy") if isinstance(level, dict) else None
    if table := model.tables.get(_owner(hierarchy, aliases).lower()):
        named = [h for h in table.all("hierarchy") if h.name == _at(hierarchy, "Hierarchy")]
        for found in (f for h in named for f in h.all("level") if f.name == _at(level, "Level")):
            yield table.name, unquoted(found.properties.get("column", found.name))
    # A measure of the report's own lists the model's measures that it uses.
    references = value.get("references")
    for measure in references.get("measures", ()) if isinstance(references, dict) else ():
        if not _at(measure, "schema") and _at(measure, "entity"):
            yield _at(measure, "entity"), _at(measure, "name")
    for key, item in value.items():
        # A selector says which points a format is for, and stays behind when its field goes.
        yield from _used(item, aliases, model) if key != "selector" else ()


def _at(value: Any, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def _owner(field: Any, aliases: dict[str, str]) -> str:
    source = "Expression", "SourceRef"
    if _at(field, *source, "Schema"):
        return ""
    return _at(field, *source, "Entity") or aliases.get(_at(field, *source, "Source"), "")


def model_reference(text: str) -> tuple[str, str]:
    """Return the path of a report's semantic model, or else its name in the service."""
    reference = json.loads(text)
    connection = _at(reference, "datasetReference", "byConnection", "connectionString")
    name = re.search(r'(?i)initial catalog="?([^;"]+)', connection)
    return _at(reference, "datasetReference", "byPath", "path"), name[1] if name else ""
