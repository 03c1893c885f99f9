"""Ranking by words: BM25 on each field, over stems, with slips of spelling put right."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN_PLUS
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA
from Stemmer import Stemmer

from .documents import FIELDS, Document

Scores = NDArray[np.floating[Any]]

_WEIGHTS = {"name": 1.0, "term": 0.9, "relation": 0.45, "description": 0.6, "formula": 0.3}
_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_OPERAND = re.compile(r"\b_k\d+")
_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)
_MAX_SPELLINGS = 5
_stem = lru_cache(maxsize=None)(Stemmer("english").stemWord)


def words(text: str) -> list[str]:
    """Split snake case, camel case and prose alike."""
    return _WORD.findall(_HUMP.sub(" ", text).lower())


class Ranking(NamedTuple):
    scores: Scores
    # The share of the words that each document has.
    coverage: Scores
    # By field, whether it had one of them.
    found_in: dict[str, NDArray[np.bool_]]


class _Field:
    """Copies of a column share their texts, so each text is indexed, and counted, once."""

    def __init__(self, texts: Sequence[str]) -> None:
        numbers: dict[str, int] = {}
        self._texts = np.array([numbers.setdefault(text, len(numbers)) for text in texts], int)
        split = [words(_OPERAND.sub("", text)) for text in numbers]
        self.words = {word for each in split for word in each}
        self._index = bm25s.BM25()
        self._stems = set(map(_stem, self.words))
        if self._stems:
            self._index.index([list(map(_stem, each)) for each in split], show_progress=False)
        # Rarity is measured against the size of the field, which must not make a field count more.
        self._scale = np.log(2 + len(numbers))

    def scores(self, stem: str) -> Scores:
        if stem not in self._stems:
            return np.zeros(len(self._texts), np.float32)
        found: Scores = self._index.get_scores([stem])[self._texts] / self._scale
        return found


class WordIndex:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._size = len(documents)
        self._fields = {name: _Field([getattr(d, name) for d in documents]) for name in FIELDS}
        self._words = sorted({word for field in self._fields.values() for word in field.words})
        self._stems = set(map(_stem, self._words))

    def rank(self, text: str) -> Ranking:
        asked = self._regrouped(words(text))
        telling = [word for word in asked if word not in _STOP_WORDS] or asked
        total, covered = np.zeros((2, self._size), np.float32)
        found_in = {name: np.zeros(self._size, bool) for name in FIELDS}
        for word in dict.fromkeys(telling):
            by_field = np.zeros((len(FIELDS), self._size), np.float32)
            for stem, trust in self._readings(word):
                for at, (name, field) in enumerate(self._fields.items()):
                    by_field[at] = np.maximum(
                        by_field[at], field.scores(stem) * trust * _WEIGHTS[name]
                    )
            for name, scores in zip(FIELDS, by_field, strict=True):
                found_in[name] |= scores > 0
            # A word counts where it counts most, and a little for being elsewhere too.
            best = by_field.max(axis=0, initial=0)
            total += best + 0.3 * (by_field.sum(axis=0) - best)
            covered += best > 0
        # "most" says little, but it tells `most_recent_order` from `recent_order`.
        for word in set(asked) - set(telling):
            total += 0.2 * self._fields["name"].scores(_stem(word)) * (total > 0)
        coverage = covered / max(len(set(telling)), 1)
        return Ranking(total * (0.5 + coverage), coverage, found_in)

    def _regrouped(self, asked: list[str]) -> list[str]:
        """Put right "life time" and "firstname", where the project writes them otherwise."""
        joined = [one + other for one, other in pairwise(asked) if self._has(one + other)]
        found: list[str] = []
        for word in asked:
            cuts = () if self._has(word) else range(3, len(word) - 1)
            halves = ((word[:at], word[at:]) for at in cuts)
            found += next((pair for pair in halves if all(map(self._has, pair))), [word])
        return found + joined

    def _has(self, word: str) -> bool:
        return _stem(word) in self._stems

    def _readings(self, word: str) -> Iterator[tuple[str, float]]:
        """Yield the stems that `word` may stand for, each with how far to trust it."""
        if self._has(word):
            yield _stem(word), 1.0
        if len(word) < 4 or word.isdigit():
            return
        # Names that are run together, as in `customerid`.
        inside = [each for each in self._fields["name"].words if word in each and each != word]
        for each in sorted(inside, key=lambda each: (len(each), each))[:_MAX_SPELLINGS]:
            yield _stem(each), 0.3 if self._has(word) else 0.6
        if not self._has(word):
            slips = 1 if len(word) < 8 else 2
            alike = [each for each in self._words if each[0] == word[0]]
            near = process.extract(word, alike, scorer=OSA.distance, score_cutoff=slips)
            yield from ((_stem(each), 1 - 0.15 * distance) for each, distance, _ in near)
