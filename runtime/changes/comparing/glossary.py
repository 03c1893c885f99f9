"""What a change does to business terms."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..results import Place, SettingChange
from ..versions.sides import Side
from .comparison import Comparison
from .settings import collected, differing

_SAID = """
    SELECT id, '', kind FROM term
    UNION ALL SELECT id, 'status', status FROM term WHERE status <> ''
    UNION ALL FROM term_detail
    UNION ALL SELECT term, 'required filter', sql FROM term_filter
    UNION ALL SELECT term, 'uses', other FROM term_uses"""
_BOUND = """
    SELECT term, 'columns', "column" FROM term_column
    UNION ALL SELECT term, 'reads', "column" FROM term_input"""
# These say how a term is calculated.
OF_FORMULAS = ("formula", "required filter", "uses", "columns", "reads")


def term_changes(comparison: Comparison) -> Iterator[SettingChange]:
    base, head = comparison.base, comparison.head
    names = dict(
        row for side in (base, head) for row in side.store.rows("SELECT id, name FROM term")
    )
    files = {file for side in (base, head) for file in side.store.values("SELECT file FROM term")}
    if not names or files & comparison.doubts.broken:
        return
    # A binding that no longer resolves has not been edited: it is broken.
    unbound = {
        term for side in (base, head) for term in side.store.values("SELECT term FROM term_gap")
    }

    def said(side: Side) -> list[tuple[str, str, str]]:
        found = side.store.rows(_SAID)
        for term, role, column in side.store.rows(_BOUND):
            id = comparison.in_head(column) if side is base else column
            if term not in unbound or _is_in_both(comparison, side, column):
                found.append((term, role, id))
        return found

    for id, name, was, now in differing(collected(said(base)), collected(said(head))):
        yield SettingChange(id=id, name=names[id], kind="term", setting=name, was=was, now=now)


def _is_in_both(comparison: Comparison, side: Side, column: str) -> bool:
    other = comparison.head if side is comparison.base else comparison.base
    relation, name = side.store.names.split(column)
    return name in other.columns[relation]


def broken_bindings(comparison: Comparison) -> defaultdict[tuple[str, str], list[Place]]:
    """Return, by relation and column of the base, the terms that name it and no longer find it."""
    base, found = comparison.base, defaultdict(list)
    gaps = comparison.head.store.rows(
        "SELECT id, name, g.file, g.line, reason FROM term_gap g JOIN term t ON t.id = g.term"
    )
    query = f"""SELECT term, "column" FROM ({_BOUND})
        UNION SELECT term, "column" FROM term_key
        UNION SELECT term, "column" FROM term_filter_column"""
    bound = base.grouped(query) if gaps else defaultdict(list)
    for term, called, file, line, reason in gaps:
        for relation, name in map(base.store.names.split, bound[term]):
            if re.search(rf"\b(names|reads) (\S+\.)?\W?{re.escape(name)}\W?, ", reason, re.I):
                found[relation, name].append(
                    Place(file=file, line=line, reason=f"the term {called}")
                )
    return found
