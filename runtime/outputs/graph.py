"""graph.json: the whole graph, for programs that have no DuckDB."""

from pathlib import Path

from ..store import FORMAT_VERSION, Store

_SECTIONS = {
    "relations": """
        SELECT r.id, r.kind, d.file, d.line, c.lineage, coalesce(h.columns, []) AS columns
        FROM relation r
        LEFT JOIN (SELECT DISTINCT ON (relation, kind) * FROM declared ORDER BY file, line) d
            ON d.relation = r.id AND d.kind = r.kind
        LEFT JOIN coverage c ON c.relation = r.id
        LEFT JOIN (
            SELECT relation,
                list({'name': name, 'type': nullif(type, '')} ORDER BY position) AS columns
            FROM has_column GROUP BY ALL
        ) h ON h.relation = r.id""",
    "edges": """
        SELECT DISTINCT source, target, kind, a.source IS NOT NULL AS assumed,
            nullif(rtrim(source_path, '.'), '') AS source_field,
            nullif(rtrim(target_path, '.'), '') AS target_field
        FROM value_edge LEFT JOIN assumed a USING (source, target)""",
    "influences": "SELECT DISTINCT source, relation, kind FROM influence",
    "dependencies": "SELECT upstream, relation FROM feeds",
    "gaps": "SELECT DISTINCT file, line, reason, nullif(relation, '') AS relation FROM warning",
}


def write_graph(store: Store, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f'{{"format_version": {FORMAT_VERSION}')
        for name, query in _SECTIONS.items():
            # Merging a null into an object drops its key.
            rows = store.values(
                f"SELECT json_merge_patch('{{}}', to_json(t)) FROM ({query}) t ORDER BY 1"
            )
            file.write(f',\n"{name}": [\n' + ",\n".join(rows) + "\n]")
        file.write("}\n")
