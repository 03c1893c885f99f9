"""The filters that terms require of their columns, with each name bound to a column."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from .. import extraction
from ..store import Store


@dataclass(frozen=True)
class Required:
    """The term called `term` requires `sql` of the rows behind `column`."""

    term: str
    column: str
    sql: str
    tree: exp.Expr
    # The columns that each name in `tree` may mean.
    meanings: dict[str, list[str]]

    def filled(self, value_of: Callable[[str], exp.Expr]) -> exp.Expr:
        """Return the filter with the value of each name's first meaning in its place."""
        holder = exp.Paren(this=self.tree.copy())
        for node in list(holder.find_all(exp.Column)):
            if meanings := self.meanings.get(_name(node)):
                node.replace(value_of(meanings[0]))
        tree: exp.Expr = holder.this.pop()
        return tree


def required_filters(
    store: Store, dialect_of: Callable[[str], str], column: str = ""
) -> list[Required]:
    """Return those of every bound column, or of one."""
    rows = store.rows("""
        SELECT t.id, t.name, c."column", f.sql FROM term t
        JOIN term_column c ON c.term = t.id JOIN term_filter f ON f.term = t.id
        ORDER BY t.id, c."column", f.line, f.sql""")
    rows = [row for row in rows if column in ("", row[2])]
    if not rows:
        return []
    parsed = extraction.glossary.parsed
    trees = [
        parsed(sql, (dialect_of(bound),)) or parsed(sql) or exp.var(sql) for *_, bound, sql in rows
    ]
    bare = {
        (bound, _name(node))
        for (_, _, bound, _), tree in zip(rows, trees, strict=True)
        for node in tree.find_all(exp.Column)
        if not node.table
    }
    nearest: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for bound, name, meant in store.ask("filter_columns", asked=sorted(bare))["meaning"]:
        nearest[bound][name].append(meant)
    qualified: defaultdict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for id, sql, written, meant in store.rows("FROM term_filter_column"):
        qualified[id, sql][written] = [meant]
    found = []
    for (id, name, bound, sql), tree in zip(rows, trees, strict=True):
        known = nearest[bound] | qualified[id, sql]
        meanings = {n: known.get(n, []) for n in map(_name, tree.find_all(exp.Column))}
        found.append(Required(name, bound, sql, tree, meanings))
    return found


def _name(column: exp.Column) -> str:
    return ".".join(part.name.lower() for part in column.parts)
