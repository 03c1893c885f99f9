"""`search`."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from ..errors import KonstructError
from ..store import Store
from .documents import documents
from .results import Match, Search
from .words import Scores, WordIndex, words

if TYPE_CHECKING:
    from .meaning import MeaningIndex

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_CHARACTERS = 1000
_EXTRA = ("onnxruntime", "tokenizers", "huggingface_hub")
# Unrelated texts seldom have a higher cosine.
_ALIKE = 0.3
# What the best match of words adds to a cosine, if it has every word.
_WORDS_SHARE = 0.5
_BY_WORDS = (
    "Nothing has all of these words, and the ranking is by words, not meaning. "
    "Try other words, or --embeddings."
)
_DOTTED = re.compile(r"[\w$#]+(?:\.[\w$#]+)+")

# Whether to rank by meaning, or with which model. None is: if the extra is installed.
Embeddings = bool | str | os.PathLike[str] | None


class _Index:
    def __init__(self, store: Store) -> None:
        self.documents = documents(store)
        self.weights = np.array([each.weight for each in self.documents], np.float32)
        self.by_words = WordIndex(self.documents)
        # By model; or why it cannot be used.
        self.by_meaning: dict[str, MeaningIndex | str] = {}


_indexes: WeakKeyDictionary[Store, _Index] = WeakKeyDictionary()


def search(store: Store, text: str, limit: int | None, embeddings: Embeddings) -> Search:
    if len(text) > MAX_CHARACTERS:
        raise KonstructError(f"A search may have at most {MAX_CHARACTERS:,} characters.")
    if not words(text):
        raise KonstructError('Give some words to look for, such as "lifetime value".')
    if limit is not None and limit < 1:
        raise KonstructError("The limit must be at least 1.")
    text = text.encode(errors="replace").decode()
    if store not in _indexes:
        _indexes[store] = _Index(store)
    index, notes = _indexes[store], []
    scores, coverage, found_in = index.by_words.rank(text)
    scores = scores / max(scores.max(initial=0), 1e-9)
    try:
        cosines = _cosines(store, index, text, embeddings)
    except KonstructError as error:
        if embeddings:
            raise
        cosines, notes = None, [f"{error} The ranking is by words alone."]
    if cosines is not None:
        found_in["meaning"] = cosines >= _ALIKE
        is_match = (scores > 0) | found_in["meaning"]
        scores = (np.maximum(cosines, 0.01) + _WORDS_SHARE * scores * coverage) * is_match
    scores = scores * index.weights
    named = _named(store, text)
    for at, document in enumerate(index.documents if named else ()):
        scores[at] += 2 * (document.id in named and document.kind != "term")
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    if cosines is None and not (named or notes) and coverage.max(initial=0) < 1:
        notes.append(_BY_WORDS)
    matches = []
    for at in order[:limit]:
        each = index.documents[at]
        matches.append(
            Match(
                id=each.id,
                name=each.name if each.kind == "term" else store.short(each.id),
                kind=each.kind,
                description=each.description or None,
                score=round(float(scores[at]), 3),
                found_in=[field for field, has in found_in.items() if has[at]],
            )
        )
    return Search(matches=matches, total=len(order), by_meaning=cosines is not None, notes=notes)


def _named(store: Store, text: str) -> set[str]:
    """Return what `text` names outright, as in "orders.revenue"."""
    found = set()
    for name in _DOTTED.findall(text):
        with suppress(KonstructError):
            found.add(store.resolve(name))
    return found


def _cosines(store: Store, index: _Index, text: str, embeddings: Embeddings) -> Scores | None:
    if embeddings is False or not index.documents:
        return None
    if not all(map(find_spec, _EXTRA)):
        if embeddings is None:
            return None
        raise KonstructError(
            "Ranking by meaning needs an extra: "
            "run `pip install '.[embeddings]'` in Konstruct's folder."
        )
    from .meaning import Encoder, MeaningIndex

    model = DEFAULT_MODEL if isinstance(embeddings, bool | None) else os.fspath(embeddings)
    if model not in index.by_meaning:
        try:
            folder = store.path.parent if store.path else None
            index.by_meaning[model] = MeaningIndex(index.documents, Encoder(model), folder)
        except KonstructError as error:
            index.by_meaning[model] = str(error)
    if isinstance(found := index.by_meaning[model], str):
        raise KonstructError(found)
    return found.rank(text)
