"""Compare texts by their words' n-grams, where no embedding model can read them."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from skillbook.recall.search.embedder import Matrix, unit_rows
from skillbook.text.ngrams import Ngrams, ngrams_by_word, searchable

_WIDTH = 2048
_LEAST_PART_OF_A_WORD = 0.5
_SHORT_QUERY = 6
_MOST_QUERY_WORDS = 64


def word_vectors(texts: Sequence[str]) -> Matrix:
    """One unit row for each text, in which each word weighs the same."""
    rows = np.zeros((len(texts), _WIDTH), np.float32)
    for row, text in zip(rows, texts, strict=True):
        for grams in ngrams_by_word(text):
            weight = 1 / math.sqrt(len(grams))
            for gram in grams:
                # The sign makes n-grams that share a column by chance cancel out.
                sign, column = divmod(zlib.crc32(gram.encode()) % (2 * _WIDTH), _WIDTH)
                row[column] += weight if sign else -weight
    return unit_rows(rows)


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def shares(self, queries: Sequence[str]) -> Matrix:
        """For each query, a row of the shares of its words that each text has."""
        shares = np.zeros((len(queries), len(self._texts)), np.float32)
        found: dict[Ngrams, Matrix] = {}
        for row, query in zip(shares, queries, strict=True):
            words = ngrams_by_word(query)[:_MOST_QUERY_WORDS]
            uses = Counter(gram for grams in words for gram in grams)
            total = 0.0
            for grams in words:
                if grams not in found:
                    found[grams] = self._parts_of(grams)
                parts = found[grams]
                rarity = math.log(1 + max(len(parts), 16) / max(int(np.count_nonzero(parts)), 1))
                row += rarity * parts
                # Of two overlapping pairs of Chinese characters, one is seldom a word.
                overlaps = len(grams[0]) == 1 and any(uses[gram] > 1 for gram in grams)
                total += rarity / 2 if overlaps and not parts.any() else rarity
            # No lesson has most of the words of a long request.
            row /= total / math.sqrt(max(len(words) / _SHORT_QUERY, 1)) or 1
        return shares

    def _parts_of(self, grams: Ngrams) -> Matrix:
        """How much of one word each text has."""
        hits = [[gram in text for text in self._searchable] for gram in grams]
        parts: Matrix = np.mean(hits, axis=0, dtype=np.float32)
        parts[parts < _LEAST_PART_OF_A_WORD] = 0
        return parts

    @cached_property
    def _searchable(self) -> list[str]:
        return [searchable(text) for text in self._texts]
