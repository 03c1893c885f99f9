"""The Platform Connector's record of which source column each column came from."""

from collections import defaultdict
from collections.abc import Iterator

from ....python.text import Place
from ...syncs import Name, Record, Stream, Sync, source_field
from ...warehouse_records import Records

_Row = dict[str, str]


class _Tables:
    def __init__(self, records: Records, owner: str) -> None:
        self._records, self._owner = records, owner

    def rows(self, *names: str) -> list[_Row]:
        """Return the rows under the first of `names` that exists: the later ones are older."""
        return next(filter(None, (self._records.get(f"{self._owner}.{n}") for n in names)), [])

    def by_id(self, name: str) -> dict[str, _Row]:
        return {row.get("id", ""): row for row in self.rows(name, f"{name}_metadata")}

    def names(self, end: str) -> dict[str, Name]:
        schemas = self.by_id(f"{end}_schema")
        return {
            id: Name(
                "", schemas.get(row.get("schema_id", ""), {}).get("name", ""), row.get("name", "")
            )
            for id, row in self.by_id(f"{end}_table").items()
        }


def read_lineage(records: Records) -> Iterator[Sync]:
    for key in records:
        owner, _, table = key.rpartition(".")
        if table == "table_lineage":
            yield from _syncs(_Tables(records, owner), Place(f"warehouse:{key.lstrip('.')}", 1))


def _syncs(tables: _Tables, place: Place) -> Iterator[Sync]:
    sources, destinations = tables.names("source"), tables.names("destination")
    connections = {_either(row, "id"): row for row in tables.rows("connection", "connector")}
    owners = {id: _either(row, "id") for id, row in tables.by_id("source_table").items()}
    fields = _fields(tables)
    syncs: dict[str, Sync] = {}
    for row in tables.rows("table_lineage"):
        pair = row.get("source_table_id", ""), row.get("destination_table_id", "")
        if pair[0] in sources and pair[1] in destinations:
            id, destination = owners[pair[0]], destinations[pair[1]]
            about = connections.get(id, {})
            name = _either(about, "name") or destination.schema
            new = Sync("fivetran", name, place, name, about.get("connector_type_id", ""), ids=[id])
            # The lineage covers the whole account, whose other warehouses are not this one.
            stream = Stream(sources[pair[0]], destination, 1, is_optional=True)
            if pair in fields:
                stream.record = Record({c: _one(names) for c, names in fields[pair].items()})
            syncs.setdefault(name, new).streams.append(stream)
    yield from syncs.values()


def _fields(tables: _Tables) -> dict[tuple[str, str], dict[str, list[str]]]:
    sources, destinations = tables.by_id("source_column"), tables.by_id("destination_column")
    found: defaultdict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for row in tables.rows("column_lineage"):
        source = sources.get(row.get("source_column_id", ""))
        destination = destinations.get(row.get("destination_column_id", ""))
        if source and destination and source.get("name") and destination.get("name"):
            columns = found[source.get("table_id", ""), destination.get("table_id", "")]
            columns.setdefault(destination["name"], []).append(source["name"])
    return found


def _one(names: list[str]) -> str | None:
    """The tables do not say how several fields make one column."""
    fields = sorted({source_field(name.lower()) for name in names})
    return fields[0] if len(fields) == 1 else f"FIVETRAN({', '.join(fields)})"


def _either(row: _Row, what: str) -> str:
    return row.get(f"connection_{what}") or row.get(f"connector_{what}", "")
