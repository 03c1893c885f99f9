"""Gathers the syncs of every loader, and has them bound last, when all columns are known."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from ..facts import Facts
from ..files.workspace import Workspace
from ..inputs import Inputs, Relations, Script, Table
from .config.detection import find_files
from .linking.inserts import Inserts
from .linking.links import Linker
from .linking.starts import record_starts
from .marks.tasks import MarkedTables
from .syncs import Sync, slug

_READ = re.compile(r"""\b(?:from|join)\s+([\w$."`-]+)""", re.IGNORECASE)


def read_loaders(workspace: Workspace, inputs: Inputs) -> None:
    syncs: list[Sync] = []
    unsure: set[str] = set()
    files = find_files(workspace, inputs.claimed)
    if files or any(warehouse.records for warehouse in inputs.warehouses):
        from .config.files import ConfigFiles
        from .tools.dispatch import configured_syncs

        configs = ConfigFiles(workspace, inputs.facts)
        syncs, unsure = configured_syncs(configs, files, inputs), configs.unsure
        _declare_tasks(syncs, inputs.facts)
        _declare_columns(syncs, inputs)
    inputs.closing.append(partial(_close, syncs, unsure, inputs))


def _declare_tasks(syncs: list[Sync], facts: Facts) -> None:
    uses: Counter[str] = Counter()
    for sync in syncs:
        task = f"{sync.tool}.{slug(sync.name) or 'sync'}"
        if not (sync.is_part and uses[task]):
            uses[task] += 1
            task += f"_{uses[task]}" if uses[task] > 1 else ""
            facts.add("declared_task", task, sync.tool, "sync", *sync.place)
        for variant in (sync, *sync.variants):
            variant.task = task


def _declare_columns(syncs: list[Sync], inputs: Inputs) -> None:
    """Let a star over a loaded table expand to the columns that its loader lists."""
    if not any(stream.record.fields for sync in syncs for stream in sync.streams):
        return
    kinds = [(str(id), kind) for id, kind, _, _ in inputs.facts.rows["declared"]]
    built = {id for id, kind in kinds if kind != "source"}
    ids = {id for id, _ in kinds} | set(_read_by_scripts(inputs))
    tables = {table.id: table for table in sorted(inputs.tables, key=lambda t: t.complete)}
    for link in Linker(Relations(ids, built, (), lambda _: []), _files(inputs), Facts()).links(
        syncs
    ):
        record, known = link.stream.record, tables.get(link.target, Table(link.target))
        listed = {n.lower(): record.types.get(n.lower(), "") for n, s in record.fields.items() if s}
        if listed and link.target in ids - built and not known.complete:
            columns = listed | {n: kind or listed.get(n, "") for n, kind in known.columns.items()}
            tables[link.target] = Table(link.target, columns)
            inputs.tables[:] = [table for table in inputs.tables if table.id != link.target]
            inputs.tables.append(tables[link.target])


def _files(inputs: Inputs) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for id, _, file, _ in inputs.facts.rows["declared"]:
        files.setdefault(str(id), []).append(str(file))
    return files


def _read_by_scripts(inputs: Inputs) -> Iterator[str]:
    """SQL is not parsed yet, so this goes by its words. Only the longest spelling counts."""
    text = "\n".join(script.sql for script in inputs.scripts if not script.is_model)
    names = {re.sub('["`]', "", name).lower() for name in _READ.findall(text)}
    known = names | {table.id for table in inputs.tables}
    shorter = {name.partition(".")[2] for name in known}
    return (name for name in names - shorter if "." in name)


def _close(
    syncs: list[Sync], unsure: set[str], inputs: Inputs, relations: Relations
) -> list[Script]:
    facts, loaded = inputs.facts, set()
    scripts: list[Script] = []
    marked = MarkedTables(inputs, relations, {sync.task for sync in syncs})
    if syncs or unsure:
        linker = Linker(relations, _files(inputs), facts, marked.tool_of)
        inserts = Inserts(relations, facts)
        stated = {id for id, name, _ in facts.rows["property"] if name == "loader"}
        for link in linker.links(syncs):
            loaded.add(link.target)
            scripts += filter(None, [inserts.of(link)])
            if link.target not in stated:
                facts.add("property", link.target, "loader", link.sync.tool)
        unloaded = [id for id in relations.ids if id not in relations.built and id not in loaded]
        for file in unsure | linker.unsure:
            for id in unloaded:
                facts.add("may_touch", file, id)
        # "" records that a gap in the file hides nothing else.
        for file in unsure | linker.unsure | {sync.place.file for sync in syncs}:
            facts.add("may_touch", file, "")
    scripts += marked.record(loaded)
    _declare_dags(facts)
    record_starts(inputs.sync_starts, syncs, relations, facts)
    return scripts


def _declare_dags(facts: Facts) -> None:
    """The syncs of one tool are together a DAG of its name."""
    tasks = [row for row in facts.rows["declared_task"] if row[2] in ("sync", "reverse sync")]
    for tool, (_, _, _, file, line) in {row[1]: row for row in reversed(tasks)}.items():
        facts.add("dag", tool, tool, file, line)
