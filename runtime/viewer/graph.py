"""The sections that a build writes: the graph, and what is noted on it."""

from collections import defaultdict
from collections.abc import Collection

from ..answers.listing import PLACES
from ..datalog.engines.tables import listed, unnested
from ..store import Store
from .document import Section, Sections, escaped

# Every edit rewrites this section, so it is compressed only where the page would be too large.
_PACK_COLUMNS_FROM = 7_000_000

# Each is a list of rows. It is kept from the last build unless the table that it reads has changed.
_COPIED = {
    "descriptions": ("description", "node, text"),
    "tags": ("tag", "node, tag"),
    "properties": ("property WHERE name NOT IN ('fqn', 'package')", "node, name, value"),
    "aliases": ("alias", "relation, name"),
    "tests": ("data_test", "node, kind"),
    "tasks": ("task", "id, dag, kind, file, line::VARCHAR"),
    "runs": ("runs", "task, relation"),
    "fills": ("fills", "task, relation"),
    "task_reads": ("task_reads", "task, relation"),
    "takes_whole": ("takes_whole", "task, node"),
    "dbt_tasks": ("runs_dbt", "task"),
    "terms": ("term", "id, name, kind, status"),
    "term_details": ("term_detail", "term, detail, value"),
    "term_filters": ("term_filter", "term, sql"),
    "term_columns": ("term_column", 'term, "column"'),
    "term_inputs": ("term_input", 'term, "column"'),
    "follows": ("follows", "task, upstream"),
}

_RELATIONS = f"""
    SELECT r.id, r.kind, p.file, p.line, c.lineage FROM relation r
    LEFT JOIN ({PLACES}) p ON p.relation = r.id LEFT JOIN coverage c ON c.relation = r.id
    ORDER BY r.id"""

# A line for each relation: [id, [[name, type]], [[upstream, [link]]]]. A link is [source, target,
# flags], then the paths `at` and `lands` if it has any; with no target, it decides rows. The flags
# are those of page/data.js.
_COLUMNS = """
    WITH bits(kind, bit) AS (
        VALUES ('copy', 1), ('modify', 2), ('filter', 4), ('join', 8), ('group', 16), ('unnest', 32)
    ), own AS (FROM "column" WHERE {wanted}), guessed AS (
        SELECT source, target, relation FROM assumed JOIN own ON own.id = target
    ), links AS (
        SELECT own.relation, source, to_json(own.name)::VARCHAR AS target, "at", lands,
            bit_or(bit) + 64 * bool_or(g.source IS NOT NULL)::INT AS flags
        FROM hop JOIN own ON own.id = hop.target
        JOIN value_edge USING (source, target) JOIN bits USING (kind)
        LEFT JOIN guessed g USING (source, target) GROUP BY ALL
        UNION ALL
        SELECT relation, source, 'null', "at", '',
            coalesce(bit_or(bit), 0) + 64 * bool_or(g.source IS NOT NULL)::INT
        FROM decides LEFT JOIN influence USING (source, relation) LEFT JOIN bits USING (kind)
        LEFT JOIN (
            SELECT DISTINCT source, relation
            FROM guessed ANTI JOIN value_edge USING (source, target)
        ) g USING (source, relation)
        WHERE {wanted} GROUP BY ALL
    ), by_upstream AS (
        SELECT l.relation, s.relation AS upstream, list_sort(list(concat(
            '[', to_json(s.name), ',', target, ',', flags,
            CASE WHEN "at" || lands <> '' THEN concat(',', to_json("at"), ',', to_json(lands)) END,
            ']'
        ))) AS links
        FROM links l JOIN "column" s ON s.id = l.source GROUP BY ALL
    ), inward AS (
        SELECT relation, array_to_string(list_sort(list(concat(
            '[', to_json(upstream), ',[', array_to_string(links, ','), ']]'
        ))), ',') AS links
        FROM by_upstream GROUP BY ALL
    ), named AS (
        SELECT relation, to_json(list([name, type] ORDER BY position, name)) AS columns
        FROM has_column WHERE {wanted} GROUP BY ALL
    )
    SELECT concat('[', to_json(relation), ',', coalesce(columns, '[]'), ',[', links, ']]')
    FROM named FULL JOIN inward USING (relation)"""


def sections(
    store: Store,
    project: str,
    last: Sections,
    changed: Collection[str],
    dirty: Collection[str] | None,
) -> Sections:
    """Return the sections, taking from `last` all that rests on no `changed` table.

    Only the `dirty` relations have other columns or edges than before; None stands for all.
    """
    found = {name: last[name] for name in _COPIED if name in last}
    if stale := [
        f"SELECT '{name}', coalesce(to_json(list_sort(list([{columns}]))), '[]') FROM {rows}"
        for name, (rows, columns) in _COPIED.items()
        if name not in last or rows.split()[0] in changed
    ]:
        copied = store.connection.execute(" UNION ALL ".join(stale)).fetchall()
        found |= {name: Section.of_json(json.encode()) for name, json in copied}
    return found | {
        "about": Section.of({"name": project.encode(errors="replace").decode()}),
        "relations": Section.of(_relations(store)),
        "gaps": Section.of(_gaps(store)),
        "columns": _columns(store, last.get("columns"), dirty),
    }


def _relations(store: Store) -> list[tuple[object, ...]]:
    rows = store.rows(_RELATIONS)
    places = {id: place for place, (id, *_) in enumerate(rows)}
    upstream = defaultdict(list)
    for source, relation in store.rows("SELECT upstream, relation FROM feeds"):
        if source in places:
            upstream[relation].append(places[source])
    return [(id, store.short(id), *rest, sorted(upstream[id])) for id, *rest in rows]


def _gaps(store: Store) -> list[tuple[object, ...]]:
    rows = store.rows("SELECT DISTINCT file, line, reason, cause, advice FROM warning ORDER BY ALL")
    hidden = defaultdict(list)
    for file, line, reason, *place in store.ask("hidden")["hidden"] if rows else ():
        hidden[file, line, reason].append(place)
    return [(*row, hidden[row[:3]]) for row in rows]


def _columns(store: Store, last: Section | None, dirty: Collection[str] | None) -> Section:
    def texts(query: str) -> list[bytes]:
        return [escaped(text.encode()) for (text,) in store.connection.execute(query).fetchall()]

    lines, wanted = [], "true"
    if last and dirty is not None:
        if not dirty:
            return last
        wanted = f"relation IN {listed(dirty)}"
        # The store spells them, since it spelled the lines.
        starts = tuple(texts(f"SELECT '[' || to_json(id) FROM {unnested(list(dirty))} t(id)"))
        kept = last.json()[1:-1].split(b",\n")
        lines = [line for line in kept if line and not line.startswith(starts)]
    lines += texts(_COLUMNS.replace("{wanted}", wanted))
    return Section.of_json(b"[%b]" % b",\n".join(sorted(lines)), _PACK_COLUMNS_FROM)
