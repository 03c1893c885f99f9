"""graph.json: the whole graph, for programs that have no DuckDB."""

import shutil
from pathlib import Path

from duckdb import DuckDBPyConnection

from ..datalog.engines.tables import literal
from ..store import FORMAT_VERSION

GRAPH_TABLES = (
    *("relation", "declared", "coverage", "has_column", "value_edge", "assumed"),
    *("influence", "feeds", "warning"),
)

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


def write_graph(connection: DuckDBPyConnection, path: Path) -> None:
    section = path.with_suffix(".section")
    with path.open("wb") as file:
        file.write(f'{{"format_version": {FORMAT_VERSION}'.encode())
        for name, query in _SECTIONS.items():
            rows, place = f"FROM ({query}) ORDER BY ALL", literal(str(section))
            connection.execute(f"COPY ({rows}) TO {place} (FORMAT json, ARRAY)")
            file.write(f',\n"{name}": '.encode())
            with section.open("rb") as written:
                shutil.copyfileobj(written, file)
            section.unlink()
        file.write(b"}\n")
