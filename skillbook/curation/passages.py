"""A growing set of passages from skills, embedded when first compared."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.vectors import VectorCache
from skillbook.text.words import terms

_NEAREST_PASSAGES = 64


class Passages:
    """Row by row: the ID of the skill that a passage is from, its terms and its vector."""

    def __init__(self, vectors: VectorCache) -> None:
        self.ids: list[str] = []
        self.terms: list[frozenset[str]] = []
        self._vectors = vectors
        self._rows_by_term: defaultdict[str, list[int]] = defaultdict(list)
        self._not_embedded: list[str] = []
        self._buffer: Matrix = np.empty((0, 0), np.float32)

    def add(self, skill_id: str, passages: Sequence[str]) -> None:
        for passage in passages:
            self.terms.append(terms(passage))
            for term in self.terms[-1]:
                self._rows_by_term[term].append(len(self.ids))
            self.ids.append(skill_id)
            self._not_embedded.append(passage)

    def matrix(self) -> Matrix:
        count = len(self.ids)
        if self._not_embedded:
            rows = self._vectors.of(self._not_embedded)
            if count > len(self._buffer):  # Doubling keeps a delta of many rejections linear.
                self._buffer = np.resize(self._buffer, (2 * count, rows.shape[1]))
            self._buffer[count - len(rows) : count] = rows
            self._not_embedded.clear()
        return self._buffer[:count]

    def nearest(self, vector: Matrix) -> dict[str, float]:
        """The skills nearest to a vector, each with the cosine of its nearest passage."""
        if not self.ids:
            return {}
        cosines = self.matrix() @ vector
        ascending = np.argsort(cosines)[-_NEAREST_PASSAGES:]
        return {self.ids[row]: float(cosines[row]) for row in ascending}

    def best_term_share(self, text: str) -> float:
        """The largest share of any one passage's terms that the text has. Needs no model."""
        rows = [row for term in terms(text) for row in self._rows_by_term.get(term, ())]
        if not rows:
            return 0.0
        counts = np.bincount(rows)
        most = np.argsort(-counts, kind="stable")[:_NEAREST_PASSAGES]
        return max(float(counts[row]) / (len(self.terms[row]) or 1) for row in most)
