"""All that can be found, and the texts that each is found by."""

from collections import defaultdict
from typing import NamedTuple

from ..store import Store
from ..terms.glossary import terms

FIELDS = ("name", "term", "relation", "description", "formula")


class Document(NamedTuple):
    id: str
    kind: str
    name: str
    # The names and synonyms of its terms, one a line.
    term: str
    relation: str
    description: str
    formula: str
    # Among equal matches, what people work with comes before what it is made from.
    weight: float


def documents(store: Store) -> list[Document]:
    described = dict(store.rows("SELECT node, min(text) FROM description GROUP BY ALL"))
    tagged = dict(
        store.rows("SELECT node, string_agg(tag, ' ' ORDER BY tag) FROM tag GROUP BY ALL")
    )
    formulas = defaultdict(list)
    names: defaultdict[str, list[str]] = defaultdict(list)
    for column, text in store.ask("search")["formula_text"]:
        formulas[column].append(text)
    found = []
    for term in terms(store).values():
        weight = 0.7 if term.status == "deprecated" else 1.0
        synonyms, definition = "\n".join(term.synonyms), term.definition or ""
        found.append(
            Document(
                term.name, "term", term.name, synonyms, "", definition, term.formula or "", weight
            )
        )
        for column in term.columns:
            names[column] += [term.name, *term.synonyms]
            described.setdefault(column, definition)
    relations = {}
    for id, kind, readers in store.rows("""
        SELECT id, kind, count(relation) FROM relation r LEFT JOIN feeds ON upstream = id
        GROUP BY ALL ORDER BY id"""):
        name = store.short(id)
        is_raw = kind in ("source", "seed", "temp")
        is_step = name.rpartition(".")[2].startswith(("stg_", "int_", "base_", "tmp_"))
        weight = 0.85 if is_raw else 0.9 if is_step else 0.99 if readers else 1.0
        relations[id] = name, weight
        text = described.get(id, "")
        found.append(Document(id, kind, name, tagged.get(id, ""), "", text, "", weight))
    for id, relation, name in store.rows("""FROM "column" WHERE name <> '*' ORDER BY id"""):
        owner, weight = relations[relation]
        labels = "\n".join([*names.get(id, ()), tagged.get(id, "")]).strip()
        formula = " ".join(formulas.get(id, ()))
        weight *= 1.05 if id in names else 1
        found.append(
            Document(id, "column", name, labels, owner, described.get(id, ""), formula, weight)
        )
    return found
