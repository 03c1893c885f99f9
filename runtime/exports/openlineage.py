"""OpenLineage run events, one on each line, with the column lineage and schema facets."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import groupby
from typing import Any
from uuid import uuid4

from ..store import Store
from .links import Link, column_links, table_links
from .selection import Selection

_EVENT = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"
_FACET = "https://openlineage.io/spec/facets/1-2-0/{0}DatasetFacet.json#/$defs/{0}DatasetFacet"
_INDIRECT = {"filter": "FILTER", "join": "JOIN", "group": "GROUP_BY"}

Json = dict[str, Any]


class Events:
    def __init__(self, store: Store, selection: Selection, namespace: str) -> None:
        self._namespace = namespace
        self._producer = f"urn:konstruct:{version('konstruct')}"
        self._links = defaultdict(list)
        for link in [*table_links(store, selection), *column_links(store, selection)]:
            self._links[link.target.relation].append(link)
        self._transformed = set(store.ask("transformations")["transformed"])
        self._fields: defaultdict[str, list[Json]] = defaultdict(list)
        query = "SELECT relation, name, type FROM has_column ORDER BY relation, position, name"
        for relation, name, type in store.rows(query):
            self._fields[relation].append({"name": name, **({"type": type} if type else {})})

    def lines(self) -> Iterator[str]:
        """The specification asks for a START and a COMPLETE of each run."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        for relation, links in sorted(self._links.items()):
            inputs = sorted({link.source.relation for link in links})
            event = {
                "eventTime": now,
                "producer": self._producer,
                "schemaURL": _EVENT,
                "run": {"runId": str(uuid4())},
                "job": self._named(relation),
                "inputs": [self._dataset(id) for id in inputs],
                "outputs": [self._dataset(relation, columnLineage=self._lineage(links))],
            }
            for kind in ("START", "COMPLETE"):
                yield json.dumps({"eventType": kind, **event}, separators=(",", ":"))

    def _named(self, id: str) -> Json:
        return {"namespace": self._namespace, "name": id}

    def _facet(self, name: str, **content: object) -> Json:
        return {"_producer": self._producer, "_schemaURL": _FACET.format(name), **content}

    def _dataset(self, id: str, **facets: Json) -> Json:
        if self._fields[id]:
            facets["schema"] = self._facet("Schema", fields=self._fields[id])
        return {**self._named(id), "facets": facets}

    def _lineage(self, links: list[Link]) -> Json:
        by_column = groupby((link for link in links if link.kinds), lambda link: link.target.column)
        inputs = {column: [self._input(link) for link in group] for column, group in by_column}
        whole = inputs.pop(None, [])
        fields = {column: {"inputFields": found} for column, found in inputs.items()}
        return self._facet("ColumnLineage", fields=fields, dataset=whole)

    def _input(self, link: Link) -> Json:
        ways = dict.fromkeys(self._way(link, kind) for kind in link.kinds)
        remark = {"description": "assumed"} if link.assumed else {}
        return {
            **self._named(link.source.relation),
            "field": link.source.column,
            "transformations": [{"type": type, "subtype": sub, **remark} for type, sub in ways],
        }

    def _way(self, link: Link, kind: str) -> tuple[str, str]:
        if kind in _INDIRECT:
            return "INDIRECT", _INDIRECT[kind]
        source, target = (f"{end.relation}.{end.column}" for end in (link.source, link.target))
        # To OpenLineage, a value that is only renamed is the same value.
        if kind == "copy" or (source, target, "calculated") not in self._transformed:
            return "DIRECT", "IDENTITY"
        is_aggregated = (source, target, "aggregated") in self._transformed
        return "DIRECT", "AGGREGATION" if is_aggregated else "TRANSFORMATION"
