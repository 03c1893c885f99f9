"""The formulas of each measure's columns, compared whatever grain each is added up to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from ...answers.listing import places
from ...changes.conflicts import Formula, Formulas
from ...datalog.language.syntax import Row
from ...extraction import with_room
from ...store import Store

_BOUND = """
    SELECT t.id, c."column" FROM term t JOIN term_column c ON c.term = t.id
    WHERE t.kind = 'measure' ORDER BY ALL"""
_NAMESAKES = """
    SELECT DISTINCT t.id, c.id FROM term t
    JOIN (SELECT id, name FROM term UNION SELECT term, value FROM term_detail
          WHERE detail = 'synonym') n USING (id)
    JOIN "column" c ON c.name = replace(lower(n.name), ' ', '_')
    SEMI JOIN assigns a ON a."column" = c.id
    WHERE t.kind = 'measure' ORDER BY ALL"""
_FILTERS = ("WHERE ", "PREWHERE ")


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    pairs = store.rows(_BOUND) + (store.rows(_NAMESAKES) if inputs["namesakes"] else [])
    columns = defaultdict(list)
    for term, column in dict.fromkeys(pairs):
        columns[term].append(column)
    return with_room(lambda: _compared(store, columns))


def _compared(store: Store, columns: Mapping[str, list[str]]) -> dict[str, list[Row]]:
    reader = Formulas(store, [column for bound in columns.values() for column in bound])
    found: dict[str, list[Row]] = {"calculated": [], "departs": []}
    for term, bound in columns.items():
        formulas = [reader.formula(column) for column in bound]
        found["calculated"] += [
            (term, f.column, f.sql, *_place(reader, f.column)) for f in formulas
        ]
        cores = [_core(reader, formula) for formula in formulas]
        usual = max(
            cores, key=lambda one: (sum(not _differences(c, one) for c in cores), bool(one.rows))
        )
        for core in cores:
            if differences := _differences(core, usual):
                found["departs"].append((term, core.column, usual.column, "; ".join(differences)))
    return found


def _place(reader: Formulas, column: str) -> tuple[str, int]:
    if writers := reader.pieces.writers[column]:
        return writers[0].file, reader.pieces.expressions[writers[0].projection].line
    relation = reader.store.names.split(column)[0]
    return places(reader.store, [relation]).get(relation, ("", 0))


def _core(reader: Formulas, formula: Formula) -> Formula:
    """Return a formula without the outer SUM, and COALESCE with 0, that roll a measure up."""
    tree = formula.tree
    while True:
        is_sum = isinstance(tree, exp.Sum) and not isinstance(tree.this, exp.Distinct)
        is_padding = isinstance(tree, exp.Coalesce) and tree.expressions == [exp.Literal.number(0)]
        if not (is_sum or is_padding or isinstance(tree, exp.Paren)):
            break
        tree = tree.this
    key = (reader.term(tree, reader.pieces.dialect_of(formula.column)), *formula.key[1:])
    return replace(formula, key=key)


def _differences(own: Formula, usual: Formula) -> list[str]:
    if own.key != usual.key:
        return [" ".join(f"it is {own.sql}, and not {usual.sql}".split("\n"))]
    # Only a total takes in other rows.
    pairs = (("has", own, usual), ("lacks", usual, own)) if own.rows and usual.rows else ()
    return [
        f"it {verb} {said}"
        for verb, one, other in pairs
        for key, said in one.rows.items()
        if key not in other.rows and said.startswith(_FILTERS)
    ]
