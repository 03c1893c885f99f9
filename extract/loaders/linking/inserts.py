"""Writes a linked stream as the INSERT that it amounts to."""

from ...facts import Facts
from ...inputs import Relations, Script
from ...python.text import shown
from .. import causes
from ..marks.signatures import is_mark
from ..syncs import ROW, dotted, is_analytic, quoted, source_field
from .links import Link
from .matching import Tables

STAR = "*"


class Inserts:
    def __init__(self, relations: Relations, facts: Facts) -> None:
        self._relations = relations
        self._facts = facts
        self._built = Tables(relations.built)

    def of(self, link: Link) -> Script | None:
        """Return None when no column is known, and the tables alone are linked."""
        sync, stream, target, _ = link
        add, place = self._facts.add, link.place
        source = self._source(link)
        if target not in self._relations.ids:
            add("declared", target, "source", *place)
        add("task_names", sync.task, "writes", target)
        doubts = [(cause, shown(reason)) for cause, reason in stream.doubts]
        if link.doubt:
            reason = f"{stream.destination} is taken to be {target}, though {link.doubt}"
            doubts.append((causes.ASSUMED_TABLE, reason))
        columns = self._columns(link, source)
        if not (columns or stream.query or stream.record.filters):
            add("depends_on", target, source, *place)
            add("task_names", sync.task, "reads", source)
            for cause, reason in doubts:
                self._facts.gap(*place, cause, reason, target)
            return None
        columns = columns or {STAR: source_field(STAR)}
        items = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in columns.items())
        names = ", ".join(map(quoted, columns))
        origin = f"({stream.query})" if stream.query else dotted(source)
        sql = f"INSERT INTO {dotted(target)} ({names}) SELECT {items}"
        sql += f" FROM {origin} AS {quoted(ROW)} {stream.joins}"
        if stream.record.filters:
            sql += " WHERE " + " AND ".join(f"({test})" for test in stream.record.filters)
        return Script(
            place[0],
            shown(sql),
            "duckdb",
            target,
            lines=[place[1]],
            tasks=(sync.task,),
            doubts=tuple(doubts),
        )

    def _source(self, link: Link) -> str:
        sync, stream = link.sync, link.stream
        if is_analytic(sync.kind) and not stream.query:
            ids, doubt = self._built.find(stream.source)
            if len(ids) == 1 and not doubt:
                return ids[0]
        id = sync.source_id(stream.source)
        if not stream.query:
            self._facts.add("declared", id, "source", *link.place)
            self._facts.add("property", id, "system", shown(sync.kind or sync.system))
        return id

    def _columns(self, link: Link, source: str) -> dict[str, str]:
        record, relations = link.stream.record, self._relations
        known = relations.columns(link.target) if link.target in relations.ids else []
        passed = relations.columns(source) if source in relations.built else []
        columns = {}
        for name in dict.fromkeys([*map(str.lower, record.fields), *known, *passed]):
            if is_mark(name) and not any(name == field.lower() for field in record.fields):
                continue
            if sql := record.get(name):
                columns[name] = sql
            elif name in known and name != STAR:
                reason = (
                    f"{link.sync.task} does not load {name}, which {link.target} is said to have"
                )
                self._facts.gap(*link.place, causes.NOT_LOADED, reason, link.target)
        return columns
