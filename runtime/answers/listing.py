"""What a build holds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from ..results import Build, Gap, Model, Source, Task
from ..store import Store

_COLUMNS = "SELECT relation, list(name ORDER BY position) AS columns FROM has_column GROUP BY ALL"
PLACES = """
    SELECT DISTINCT ON (relation) relation, file, line FROM (
        SELECT d.relation, file, line, 1 AS rank
        FROM declared d JOIN relation r ON r.id = d.relation AND r.kind = d.kind
        UNION ALL
        SELECT relation, file, line, 2 FROM writes w JOIN statement s ON s.id = w.statement
        UNION ALL SELECT relation, file, line, 3 FROM attempted
    ) ORDER BY rank, file, line"""

_TASKS = """
    SELECT DISTINCT ON (id) id, dag, kind, file, line,
        array(SELECT relation FROM runs WHERE task = id ORDER BY 1),
        array(SELECT relation FROM (FROM task_reads EXCEPT FROM runs) WHERE task = id ORDER BY 1),
        array(SELECT upstream FROM follows WHERE task = id ORDER BY 1),
        array(SELECT job FROM job_asset WHERE task = id ORDER BY 1),
        array(
            SELECT DISTINCT s.kind || ' ' || s.name FROM started_by s
            WHERE s.dag = t.dag OR s.dag IN (SELECT job FROM job_asset WHERE task = t.id)
            ORDER BY 1
        )
    FROM task t ORDER BY id, file, line"""


def edges_query(condition: str = "true") -> str:
    """The rows of `export csv`, for the edges `e` that meet `condition`."""
    return f"""
        SELECT s.relation AS source_relation, s.name AS source_column,
            t.relation AS target_relation, t.name AS target_column, e.kind
        FROM edge e JOIN "column" s ON s.id = e.source JOIN "column" t ON t.id = e.target
        WHERE {condition} ORDER BY 3, 4, 1, 2, 5"""


def as_gaps(rows: Iterable[tuple[Any, ...]]) -> list[Gap]:
    return [
        Gap(file=file, line=line, reason=reason, advice=advice, relation=relation or None)
        for file, line, reason, advice, relation in rows
    ]


def gaps(store: Store, relations: list[str] | None = None) -> list[Gap]:
    """Return every gap, or those that may hide lineage of `relations`."""
    query = "SELECT DISTINCT file, line, reason, advice, relation FROM warning {} ORDER BY ALL"
    if relations is None:
        return as_gaps(store.rows(query.format("")))
    return as_gaps(store.rows(query.format("WHERE relation IN ?"), relations))


def causes(store: Store) -> list[tuple[str, int, str]]:
    """Return each cause of gaps, commonest first, with their number and the place of one."""
    return store.rows("""
        SELECT cause, count(*), first(file || ':' || line ORDER BY file, line)
        FROM (SELECT DISTINCT cause, file, line, reason, advice, relation FROM warning)
        GROUP BY cause ORDER BY 2 DESC, 1""")


def places(store: Store, relations: list[str]) -> dict[str, tuple[str, int]]:
    """Return where each relation is defined."""
    rows = store.rows(f"FROM ({PLACES}) WHERE relation IN ?", relations)
    return {relation: (file, line) for relation, file, line in rows}


def models(store: Store) -> list[Model]:
    rows = store.rows(f"""
        SELECT r.id, r.kind, p.file, p.line, coalesce(h.columns, []), c.lineage
        FROM coverage c JOIN relation r ON r.id = c.relation
        JOIN ({PLACES}) p ON p.relation = r.id
        LEFT JOIN ({_COLUMNS}) h ON h.relation = r.id""")
    found = [
        Model(
            id=id,
            name=store.short(id),
            kind=kind,
            file=file,
            line=line,
            columns=columns,
            lineage=lineage,
        )
        for id, kind, file, line, columns, lineage in rows
    ]
    return sorted(found, key=lambda model: model.name)


def sources(store: Store) -> list[Source]:
    rows = store.rows(f"""
        SELECT r.id, r.kind, p.file, p.line, coalesce(h.columns, [])
        FROM relation r ANTI JOIN coverage c ON c.relation = r.id
        LEFT JOIN ({PLACES}) p ON p.relation = r.id
        LEFT JOIN ({_COLUMNS}) h ON h.relation = r.id
        WHERE r.kind <> 'exposure' ORDER BY r.id""")
    return [
        Source(id=id, name=store.short(id), kind=kind, file=file, line=line, columns=columns)
        for id, kind, file, line, columns in rows
    ]


def tasks(store: Store, names: list[str] | None = None) -> list[Task]:
    """Return every task, or those of `names`."""
    rows = (
        store.rows(_TASKS) if names is None else store.rows(f"FROM ({_TASKS}) WHERE id IN ?", names)
    )
    keys = [field.name for field in fields(Task)]
    return [Task(**dict(zip(keys, row, strict=True))) for row in sorted(rows)]


def summary(store: Store) -> Build:
    lineage = Counter(store.values("SELECT lineage FROM coverage"))
    relations, columns, edges = store.rows("""
        SELECT (SELECT count(*) FROM relation), (SELECT count(*) FROM "column"),
            (SELECT count(*) FROM edge)""")[0]
    return Build(
        engine=store.about["engine"],
        relations=relations,
        columns=columns,
        edges=edges,
        models=lineage.total(),
        complete=lineage["complete"],
        partial=lineage["partial"],
        none=lineage["none"],
        gaps=gaps(store),
    )


def showcase(store: Store) -> str | None:
    """Return a column that is worth explaining: calculated, and from other calculated ones."""
    found = store.values("""
        SELECT e.target FROM value_edge e
        JOIN "column" c ON c.id = e.target AND c.name <> '*'
        JOIN coverage v ON v.relation = c.relation
        LEFT JOIN value_edge earlier ON earlier.target = e.source AND earlier.keeps_fields = 0
        GROUP BY e.target, v.lineage
        ORDER BY v.lineage <> 'complete', min(e.keeps_fields), count(earlier.source) = 0, e.target
        LIMIT 1""")
    return found[0] if found else None
