"""Formulas, English and SQL for the side panel, packed a relation at a time."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..answers.explanation import Shared, explain
from ..extraction import with_room
from ..results import Part
from ..store import Store
from .document import packed
from .excerpts import Excerpts

# From each relation to the names of some of its columns.
Wanted = Mapping[str, list[str]]

# Columns that are explained together share the work on what they come from.
_BATCH_COLUMNS = 600


class Piece(NamedTuple):
    relation: str
    columns: list[str]
    packed: str


def batches(wanted: Wanted, at_least: int) -> Iterator[Wanted]:
    size = min(_BATCH_COLUMNS, sum(map(len, wanted.values())) // at_least + 1)
    batch: dict[str, list[str]] = {}
    for relation, names in wanted.items():
        batch[relation] = names
        if sum(map(len, batch.values())) >= size:
            yield batch
            batch = {}
    if batch:
        yield batch


def compose(root: Path, store: Store, wanted: Wanted) -> list[Piece]:
    return with_room(lambda: list(_pieces(root, store, wanted)))


def _pieces(root: Path, store: Store, wanted: Wanted) -> Iterator[Piece]:
    ids = [f"{relation}.{name}" for relation, names in wanted.items() for name in names]
    shared, excerpts = Shared(store, [*ids, *wanted]), Excerpts(root, store, list(wanted))
    for relation, names in wanted.items():
        texts: dict[object, int] = {}
        columns = [
            (name, _column(store, shared, excerpts, f"{relation}.{name}", texts)) for name in names
        ]
        content = {
            "grain": [key.sentence for key in shared.narrator.keys.get(relation, ())],
            "conditions": _conditions(shared, relation),
            "sql": excerpts.of(relation),
            "columns": columns,
            "texts": list(texts),
        }
        yield Piece(relation, names, packed(msgspec.json.encode(content), level=9).decode())


def _column(
    store: Store, shared: Shared, excerpts: Excerpts, id: str, texts: dict[object, int]
) -> dict[str, object]:
    """A relation's columns have most conditions in common, so each is a place in `texts`."""

    def place(text: object) -> int:
        return texts.setdefault(text, len(texts))

    try:
        found = explain(store, id, english=True, shared=shared)
    except Exception as error:  # One column must not cost the page, or the build, all the others.
        return {"problem": f"Its formula could not be composed: {error}"}
    if not (found.steps and found.english):
        return {"type": found.type}
    own, english = found.steps[0], found.english
    said = " ".join([english.sentence, *english.parts])
    return {
        "type": found.type,
        "formula": found.formula,
        "parts": _named(own.parts),
        "conditions": [place((condition.label, condition.sql)) for condition in own.conditions],
        "file": own.file,
        "line": own.line,
        "composed": found.composed,
        "composedParts": _named(found.parts),
        "sentence": english.sentence,
        "sentenceParts": english.parts,
        "wordings": [(name, list(map(place, each))) for name, each in english.conditions.items()],
        "names": [pair for pair in english.names.items() if pair[0] in said],
        "grain": english.grain,
        "marks": excerpts.marks(shared.pieces, id),
    }


def _conditions(shared: Shared, relation: str) -> list[tuple[str, str]]:
    try:
        return [(each.label, each.sql) for each in shared.local(relation).conditions]
    except Exception as error:
        return [("They could not be composed:", str(error))]


def _named(parts: list[Part]) -> list[tuple[str, str]]:
    return [(part.name, part.formula) for part in parts]
