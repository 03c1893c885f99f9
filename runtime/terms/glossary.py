"""`define`."""

from collections import defaultdict
from dataclasses import replace
from difflib import get_close_matches

from ..answers.listing import as_gaps, gaps
from ..errors import KonstructError
from ..store import Store
from .results import Term


def key(name: str) -> str:
    """Return a name as the id of a term spells it."""
    return " ".join(name.lower().replace("_", " ").split())


def terms(store: Store) -> dict[str, Term]:
    """Return every term by its id, without the formulas of its columns."""
    if not (rows := store.rows("FROM term ORDER BY id")):
        return {}
    lists: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for id, detail, value in store.rows("""
        SELECT term, detail, value FROM (
            SELECT *, 0 AS line FROM term_detail
            UNION SELECT term, 'columns', "column", 0 FROM term_column
            UNION SELECT term, 'inputs', "column", 0 FROM term_input
            UNION SELECT u.term, 'uses', coalesce(t.name, u.other), 0
                FROM term_uses u LEFT JOIN term t ON t.id = u.other
            UNION SELECT term, 'filters', sql, line FROM term_filter
        ) ORDER BY line, lower(value), value"""):
        lists[id, detail].append(value)
    problems = defaultdict(list)
    for id, *gap in store.rows(
        "SELECT term, file, line, reason, advice, relation "
        "FROM term_gap JOIN warning USING (file, line, reason) ORDER BY ALL"
    ):
        problems[id].append(tuple(gap))

    def one(id: str, detail: str) -> str | None:
        return next(iter(lists[id, detail]), None)

    return {
        id: Term(
            name=name,
            kind=kind,
            definition=one(id, "definition"),
            synonyms=lists[id, "synonym"],
            owner=one(id, "owner"),
            status=status or None,
            approved_on=one(id, "approved_on"),
            grain=one(id, "grain"),
            required_filters=lists[id, "filters"],
            sensitivity=lists[id, "sensitivity"],
            columns=lists[id, "columns"],
            formulas={},
            formula=one(id, "formula"),
            inputs=lists[id, "inputs"],
            uses=lists[id, "uses"],
            file=file,
            line=line,
            gaps=as_gaps(problems[id]),
        )
        for id, name, kind, status, file, line in rows
    }


def define(store: Store, written: str) -> Term:
    from .formulas import composed

    term = _find(store, terms(store), written)
    relations = [store.names.split(column)[0] for column in (*term.columns, *term.inputs)]
    formulas = composed(store, term.columns)
    return replace(term, formulas=formulas, gaps=[*term.gaps, *gaps(store, relations)])


def _find(store: Store, known: dict[str, Term], written: str) -> Term:
    """A name wins over a synonym, that over a plural, and that over a bound column."""
    if not known:
        raise KonstructError(
            "No term is defined: there is no definitions.yml, and no dbt semantic model. "
            "`konstruct search` finds columns by their words."
        )
    name = key(written)
    spellings = [(id, id) for id in known]
    spellings += [(key(synonym), id) for id, term in known.items() for synonym in term.synonyms]
    columns = set(store.names.columns(written.strip().lower()))
    found = (
        [name] * (name in known)
        or [id for spelling, id in spellings if spelling == name]
        or [id for spelling, id in spellings if spelling in (name.removesuffix("s"), f"{name}s")]
        or [id for id, term in known.items() if columns.intersection(term.columns)]
    )
    names = list(dict.fromkeys(known[id].name for id in found))
    if len(names) == 1:
        return known[found[0]]
    if names:
        lines = "".join(f"\n  {each}" for each in names[:10])
        raise KonstructError(f"'{written}' is ambiguous. Write one of:{lines}")
    ids = dict(reversed(spellings))
    close = get_close_matches(name, ids) or [each for each in ids if name and name in each][:3]
    near = " or ".join(dict.fromkeys(f"'{known[ids[each]].name}'" for each in close))
    hint = f"Did you mean {near}?" if near else "`konstruct define` lists the terms."
    raise KonstructError(f"There is no term called '{written}'. {hint}")
