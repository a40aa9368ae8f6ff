"""Choose the tombstones that the judge sees beside a text, however far below their bars."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from skillbook.curation.gate.duplicate_index import IndexedLesson
from skillbook.errors import EmbedderError
from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.vectors import VectorCache
from skillbook.text.words import sentences, terms

_SHOWN = 6
_SHARED_TERMS_WEIGHT = 0.3
_OPENING_CHARACTERS = 1000
_MOST_SENTENCES = 40


class Shortlist:
    def __init__(self, vectors: VectorCache, unwanted: Sequence[IndexedLesson]) -> None:
        self._vectors = vectors
        self.unwanted = sorted(unwanted, key=lambda known: known.id)
        self._texts = [known.lesson.text[:_OPENING_CHARACTERS] for known in self.unwanted]
        self._terms = list(map(terms, self._texts))

    def nearest(self, text: str) -> list[IndexedLesson]:
        """Nearest first. Without the embedder, shared terms alone decide."""
        if len(self.unwanted) < 2:
            return self.unwanted
        found = terms(text)
        shares = np.array([len(wanted & found) / (len(wanted) or 1) for wanted in self._terms])
        scores = _SHARED_TERMS_WEIGHT * shares
        with suppress(EmbedderError):
            passages = dict.fromkeys([text[:_OPENING_CHARACTERS], *sentences(text)])
            cosines = self._vectors.of(list(passages)[:_MOST_SENTENCES]) @ self._matrix.T
            scores += cosines.max(axis=0)
        # Rounded, so that the same texts give the same order whether or not they were cached.
        return [self.unwanted[row] for row in np.argsort(-scores.round(3), kind="stable")[:_SHOWN]]

    @cached_property
    def _matrix(self) -> Matrix:
        return self._vectors.of(self._texts)
