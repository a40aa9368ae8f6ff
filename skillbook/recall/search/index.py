"""What search derives from the skills' texts, kept in memory while those texts stay the same."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from skillbook.domain.lesson import Lesson
from skillbook.domain.skill import Skill
from skillbook.recall.search.by_words import WordIndex
from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.literals import Document, LiteralIndex
from skillbook.recall.search.vectors import VectorCache
from skillbook.text.words import terms

_OPENING_CHARACTERS = 1000
_LABEL = re.compile(r"[\w-]+")


def document_of(skill: Skill) -> Document:
    return (skill.id, skill.name, skill.description, skill.body, *skill.tags)


class SearchIndex:
    """Each score has one entry for each document, in their order."""

    def __init__(self, documents: list[Document], vectors: VectorCache) -> None:
        self.documents = documents
        self._vectors = vectors

    @cached_property
    def literals(self) -> LiteralIndex:
        return LiteralIndex(self.documents)

    @cached_property
    def readable(self) -> list[int]:
        """The documents that the model can read."""
        can_read = self._vectors.can_read
        return [row for row, text in enumerate(self.documents) if can_read(text[3] or text[2])]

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
        return [row for label in labels for row in self._rows_by_name.get(label, ())]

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
    def _embedded(self) -> tuple[Matrix, list[int]]:
        passages: list[str] = []
        first_rows = []
        for row in self.readable:
            _, name, description, body, *_ = self.documents[row]
            first_rows.append(len(passages))
            passages += _passages(name, description, body)
        return self._vectors.of(passages), first_rows

    @cached_property
    def _rows_by_name(self) -> dict[str, list[int]]:
        return _inverted([{id.lower(), name.lower()} for id, name, *_ in self.documents])

    @cached_property
    def _rows_by_tag(self) -> dict[str, list[int]]:
        return _inverted([{tag.lower() for tag in document[4:]} for document in self.documents])

    @cached_property
    def _rows_by_tag_term(self) -> dict[str, list[int]]:
        one_word = ([tag for tag in document[4:] if tag.isalnum()] for document in self.documents)
        return _inverted([terms(" ".join(tags)) for tags in one_word])


def _wording(document: Document) -> str:
    _, name, description, body, *tags = document
    return " ".join((name, description, body[:_OPENING_CHARACTERS], *tags))


def _passages(name: str, description: str, body: str) -> list[str]:
    """The body's opening, and the description unless it only repeats that."""
    opening = body[:_OPENING_CHARACTERS]
    if "## What" in opening:
        opening = Lesson.from_body(opening).text
    described = description.lower().split()
    lowered = opening.lower()
    if opening and sum(word.strip(".,") in lowered for word in described) >= 0.9 * len(described):
        return [opening]
    return [f"{name.replace('-', ' ')}: {description}", *filter(None, [opening])]


def _inverted(keys_by_row: Sequence[set[str] | frozenset[str]]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, keys in enumerate(keys_by_row):
        for key in keys:
            rows[key].append(row)
    return rows
