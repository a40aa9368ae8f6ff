"""Find the live skill that a text may repeat or correct.

A correction in other words looks like a repeat, and neither should be served beside its lesson.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from skillbook.curation.gate.choices import alternatives_to, choose_differently
from skillbook.curation.gate.contradiction import name_different_things
from skillbook.errors import EmbedderError
from skillbook.recall.search.by_words import word_vectors
from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.vectors import VectorCache
from skillbook.text.words import terms

_BAR = 0.73
_BAR_BY_WORDS = 0.55
# Only these few are embedded, so that one write never waits for the vectors of a whole book.
_SHORTLIST = 16
_LEAST_SHARED_TERMS = 0.2
_OPENING_CHARACTERS = 1000
_HEADINGS = re.compile(r"\A(?:(?:#+ .*|\*\*.*:\*\*)\n+)+(?=\S)")

_terms = lru_cache(maxsize=1 << 14)(terms)

Counts = Callable[[str], bool]
"""Whether the skill with this ID is to be compared."""


def _opening(text: str) -> str:
    """Without headings, which all the rules from one section of a file share."""
    return _HEADINGS.sub("", text)[:_OPENING_CHARACTERS]


class LiveLessons:
    def __init__(self, vectors: VectorCache, live: Mapping[str, str]) -> None:
        self._vectors = vectors
        self._unread = dict(live)
        self._ids: list[str] = []
        self._texts: list[str] = []
        self._sizes = array("i")
        self._rows_by_term: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._model_failed = False

    def add(self, skill_id: str, text: str) -> None:
        self._unread[skill_id] = text

    def choosing_otherwise(self, text: str, replaced: Sequence[str], counts: Counts) -> str | None:
        """The skill that gives the same job to another tool, unless a `replaced` text did too."""
        rows = (*self._like(text, counts), *self._sharing(alternatives_to(text), counts, 0))
        for row in rows:
            other = self._texts[row]
            did_before = any(choose_differently(old, other) for old in replaced)
            if choose_differently(text, other) and not did_before:
                return self._ids[row]
        return None

    def nearest(self, text: str, replaced: Sequence[str], counts: Counts) -> str | None:
        """The closest skill over the bar, unless a `replaced` text was over it too."""
        rows = [
            r for r in self._like(text, counts) if not name_different_things(text, self._texts[r])
        ]
        if not rows:
            return None
        own = [_opening(each) for each in (text, *replaced)]
        margins = self._margins(own, [self._texts[row] for row in rows])
        new = np.where((margins[1:] >= 0).any(axis=0), -1, margins[0])
        return self._ids[rows[new.argmax()]] if new.max() >= 0 else None

    def _margins(self, own: list[str], others: list[str]) -> Matrix:
        """By how much each pair is over its bar. Words stand in where the model cannot read."""
        margins = word_vectors(own) @ word_vectors(others).T - _BAR_BY_WORDS
        try:
            if not self._model_failed and self._vectors.can_read(own[0]):
                columns = [at for at, other in enumerate(others) if self._vectors.can_read(other)]
                matrix = self._vectors.of([*own, *(others[at] for at in columns)])
                margins[:, columns] = matrix[: len(own)] @ matrix[len(own) :].T - _BAR
        except EmbedderError as error:
            self._model_failed = True
            self._vectors.warn_of(error)
        return margins.astype(np.float32)

    def _like(self, text: str, counts: Counts) -> Iterator[int]:
        return self._sharing(_opening(text), counts, _LEAST_SHARED_TERMS)

    def _sharing(self, text: str, counts: Counts, least: float) -> Iterator[int]:
        """The rows that share most terms with the text, and over `least` of the shorter one's."""
        self._read()
        wanted = terms(text)
        if not (found := [self._rows_by_term[t] for t in wanted if t in self._rows_by_term]):
            return iter(())
        shared = np.bincount(np.concatenate(found), minlength=len(self._ids))
        sizes = np.array(self._sizes)
        rows = np.flatnonzero(shared > least * np.minimum(sizes, len(wanted)))
        best_first = rows[np.argsort(-shared[rows] / np.sqrt(sizes[rows]), kind="stable")]
        return islice((int(row) for row in best_first if counts(self._ids[row])), _SHORTLIST)

    def _read(self) -> None:
        for skill_id, text in self._unread.items():
            opening = _opening(text)
            for term in (found := _terms(opening)):
                self._rows_by_term[term].append(len(self._ids))
            self._ids.append(skill_id)
            self._texts.append(opening)
            self._sizes.append(len(found))
        self._unread.clear()
