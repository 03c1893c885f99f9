"""`describe`."""

from collections import defaultdict

from ..explain.column_types import Types
from ..explain.grain import keys
from ..explain.local import Locals
from ..explain.pieces import Pieces
from ..results import Column, Description, Task
from ..store import Store
from .listing import gaps, places, tasks


def describe(store: Store, id: str) -> Description:
    kinds = store.values("SELECT kind FROM relation WHERE id IN ?", [id])
    if not kinds and (found_tasks := tasks(store, [id])):
        return _of_task(store, found_tasks[0])
    relation = id if kinds else store.names.split(id)[0]
    query = 'SELECT "column" FROM has_column WHERE relation IN ? ORDER BY position'
    ids = store.values(query, [id]) if kinds else [id]
    nodes = [id, *ids]
    descriptions = dict(store.rows("SELECT node, text FROM description WHERE node IN ?", nodes))
    tags = defaultdict(list)
    for node, tag in store.rows("SELECT node, tag FROM tag WHERE node IN ? ORDER BY ALL", nodes):
        tags[node].append(tag)
    pieces = Pieces(store, nodes, deep=ids)
    types, local = Types(pieces), Locals(pieces).of
    columns = []
    for column in ids:
        found = local(column, with_conditions=False) if pieces.writers[column] else None
        columns.append(
            Column(
                id=column,
                name=store.names.split(column)[1],
                type=types.name(column),
                description=descriptions.get(column) or None,
                tags=tags[column],
                formula=found.formula if found else None,
                parts=found.parts if found else [],
            )
        )
    file, line = places(store, [relation]).get(relation, (None, None))
    lineage = store.values("SELECT lineage FROM coverage WHERE relation IN ?", [relation])
    builders = store.values("SELECT task FROM runs WHERE relation IN ?", [relation])
    return Description(
        id=id,
        kind=kinds[0] if kinds else "column",
        relation=relation,
        file=file,
        line=line,
        description=descriptions.get(id) or None,
        tags=tags[id],
        lineage=lineage[0] if lineage else None,
        columns=columns,
        conditions=local(id).conditions,
        grain=keys(store, [relation]).get(relation, []),
        reads=store.values("SELECT upstream FROM feeds WHERE relation IN ? ORDER BY 1", [relation]),
        read_by=store.values(
            "SELECT relation FROM feeds WHERE upstream IN ? ORDER BY 1", [relation]
        ),
        tests=store.values("SELECT DISTINCT test FROM data_test WHERE node IN ? ORDER BY 1", nodes),
        tasks=tasks(store, builders) if builders else [],
        gaps=gaps(store, [relation]),
    )


def _of_task(store: Store, task: Task) -> Description:
    place = task.file, task.line
    return Description(
        id=task.name,
        kind="task",
        relation="",
        file=task.file,
        line=task.line,
        description=None,
        tags=[],
        lineage=None,
        columns=[],
        conditions=[],
        grain=[],
        reads=task.reads,
        read_by=[],
        tests=[],
        tasks=[task],
        gaps=[g for g in gaps(store) if g.relation in task.runs or (g.file, g.line) == place],
    )
