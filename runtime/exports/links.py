"""The selected graph, with a condition as one link to its relation, as diagrams draw it."""

from collections import defaultdict
from typing import NamedTuple

from ..store import Store
from .selection import Selection

KINDS = ("copy", "modify", "filter", "join", "group")


class End(NamedTuple):
    relation: str
    # None stands for the relation's rows.
    column: str | None = None


class Link(NamedTuple):
    source: End
    target: End
    # With none, all that is known is that the target uses the source.
    kinds: list[str]
    assumed: bool = False


def column_links(store: Store, selection: Selection) -> list[Link]:
    """Return the links from columns."""
    rows = store.connection.execute(f"""
        WITH guessed AS (
            SELECT DISTINCT source, relation
            FROM assumed ANTI JOIN value_edge USING (source, target)
            JOIN "column" c ON c.id = target
        ), links AS (
            SELECT source, t.relation, t.name, kind, a.source IS NOT NULL AS assumed
            FROM value_edge JOIN "column" t ON t.id = target
            LEFT JOIN assumed a USING (source, target)
            WHERE {selection.keeps("source", "target")}
            UNION ALL
            SELECT source, relation, NULL, kind, g.source IS NOT NULL
            FROM influence LEFT JOIN guessed g USING (source, relation)
            WHERE kind <> 'unnest' AND {selection.keeps("source", "relation")}
        )
        SELECT s.relation, s.name, l.relation, l.name, list(kind), bool_or(assumed)
        FROM links l JOIN "column" s ON s.id = l.source GROUP BY ALL ORDER BY 3, 4, 1, 2""")
    return [
        Link(End(*row[:2]), End(*row[2:4]), [kind for kind in KINDS if kind in row[4]], row[5])
        for row in rows.fetchall()
    ]


def table_links(store: Store, selection: Selection) -> list[Link]:
    """Return a link for each two relations that the selected graph connects."""
    rows = store.connection.execute(f"""
        SELECT upstream, relation FROM feeds
        WHERE {selection.keeps("upstream", "relation")} AND upstream <> relation
        UNION
        SELECT s.relation, d.relation FROM decides d JOIN "column" s ON s.id = source
        WHERE {selection.keeps("source", "d.relation")} AND s.relation <> d.relation
        UNION
        SELECT s.relation, t.relation
        FROM hop JOIN "column" s ON s.id = source JOIN "column" t ON t.id = target
        WHERE {selection.keeps("source", "target")} AND s.relation <> t.relation
        ORDER BY 2, 1""")
    return [Link(End(source), End(target), []) for source, target in rows.fetchall()]


class Diagram:
    """`boxes` has the columns to draw in each relation, in the relation's own order."""

    def __init__(self, store: Store, selection: Selection, tables: bool) -> None:
        self.short = store.short
        self.kinds: dict[str, str] = dict(store.rows("SELECT id, kind FROM relation"))
        self.links = [] if tables else column_links(store, selection)
        pairs = {(link.source.relation, link.target.relation) for link in self.links}
        self.links += [
            link
            for link in table_links(store, selection)
            if (link.source.relation, link.target.relation) not in pairs
        ]
        ends = {end for link in self.links for end in (link.source, link.target)}
        named = [*(selection.into or ()), *(selection.out_of or ())] or self.kinds
        relations = {end.relation for end in ends} | (self.kinds.keys() & named)
        columns = defaultdict(list)
        query = "SELECT relation, name FROM has_column GROUP BY ALL ORDER BY min(position), name"
        for relation, name in store.rows(query):
            if End(relation, name) in ends:
                columns[relation].append(name)
        self.boxes: dict[str, list[str]] = {id: columns[id] for id in sorted(relations)}
