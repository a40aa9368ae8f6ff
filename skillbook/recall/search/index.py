"""What search derives from the skills' texts, kept in memory while those texts stay the same."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skillbook.domain.skill import Skill
from skillbook.recall.search.by_words import WordIndex
from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.literals import Document, LiteralIndex
from skillbook.recall.search.passages import OPENING_CHARACTERS, PassageVectors, key_of
from skillbook.recall.search.vectors import VectorCache
from skillbook.text.words import terms

_LABEL = re.compile(r"[\w-]+")


def document_of(skill: Skill) -> Document:
    return (skill.id, skill.name, skill.description, skill.body, *skill.tags)


class SearchIndex:
    """Each score has one entry for each document, in their order."""

    def __init__(
        self, documents: list[Document], vectors: VectorCache, passages: PassageVectors
    ) -> None:
        self.documents = documents
        self._vectors, self._passages = vectors, passages

    @cached_property
    def literals(self) -> LiteralIndex:
        return LiteralIndex(self.documents)

    @cached_property
    def readable(self) -> list[int]:
        """The documents that the model can read."""
        can_read, known = self._vectors.can_read, self._passages.known_among(self._keys)
        return [
            row
            for row, text in enumerate(self.documents)
            if self._keys[row] in known or can_read(text[3] or text[2])
        ]

    def cosines(self, queries: Matrix) -> Matrix:
        """For each query, a row of cosines with each readable document's nearest passage."""
        matrix, first_rows = self._embedded
        return np.maximum.reduceat(queries @ matrix.T, first_rows, axis=1)

    @cached_property
    def unreadable(self) -> list[int]:
        return sorted(set(range(len(self.documents))).difference(self.readable))

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex([_wording(document) for document in self.documents])

    @cached_property
    def unreadable_words(self) -> WordIndex:
        return WordIndex([_wording(self.documents[row]) for row in self.unreadable])

    def named_in(self, query: str) -> list[int]:
        """The documents whose ID or name is the query, or stands in it and is no plain word."""
        text = query.strip().lower()
        labels = {text, *(label for label in _LABEL.findall(text) if "-" in label)}
        if not labels & self._labels:
            return []
        rows = enumerate(self.documents)
        return [row for row, text in rows if text[0].lower() in labels or text[1].lower() in labels]

    def tagged(self, query: str) -> list[int]:
        return self._rows_by_tag.get(query.strip().lower(), [])

    def tag_shares(self, query: str) -> Matrix:
        """1 for the only document with a tag that is a word of the query; less if many have it."""
        shares = np.zeros(len(self.documents), np.float32)
        for term in terms(query):
            if rows := self._rows_by_tag_term.get(term):
                shares[rows] = np.maximum(shares[rows], 1 / math.sqrt(len(rows)))
        return shares

    @cached_property
    def _keys(self) -> list[bytes]:
        return list(map(key_of, self.documents))

    @cached_property
    def _embedded(self) -> tuple[Matrix, NDArray[np.intp]]:
        keys = [self._keys[row] for row in self.readable]
        matrix, first_rows = self._passages.of(keys, [self.documents[row] for row in self.readable])
        return matrix, np.array(first_rows)

    @cached_property
    def _labels(self) -> set[str]:
        return {label.lower() for document in self.documents for label in document[:2]}

    @cached_property
    def _tags(self) -> dict[int, Document]:
        return {row: tags for row, document in enumerate(self.documents) if (tags := document[4:])}

    @cached_property
    def _rows_by_tag(self) -> dict[str, list[int]]:
        return _inverted({row: set(map(str.lower, tags)) for row, tags in self._tags.items()})

    @cached_property
    def _rows_by_tag_term(self) -> dict[str, list[int]]:
        one_word = {row: filter(str.isalnum, tags) for row, tags in self._tags.items()}
        return _inverted({row: terms(" ".join(tags)) for row, tags in one_word.items()})


def _wording(document: Document) -> str:
    _, name, description, body, *tags = document
    return " ".join((name, description, body[:OPENING_CHARACTERS], *tags))


def _inverted(keys_by_row: Mapping[int, Iterable[str]]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, keys in keys_by_row.items():
        for key in keys:
            rows[key].append(row)
    return rows
