"""Find the tombstone that a text is close to, or the live skill that it seems to contradict.

Both are reasons to hold a text for a person, never to drop it: a lesson's vector is nearer to its
own negation than to a paraphrase. For the same reason, being nearer to a live skill than to the
tombstone is no excuse, since a rejected lesson is very near its own correction.
"""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillbook.curation.gate.contradiction import ClaimIndex
from skillbook.curation.gate.live_lessons import LiveLessons
from skillbook.errors import EmbedderError
from skillbook.recall.search.by_words import word_vectors
from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.vectors import VectorCache
from skillbook.text.words import sentences, terms

_SHARED_TERMS_WEIGHT = 0.3
# The bar for a tombstone rises with the mean cosine of its nearest neighbours in the book.
_BASE_BAR = 0.185
_NEIGHBOURS_WEIGHT = 1.25
_NEIGHBOURS = 10
_LOWEST_BAR, _HIGHEST_BAR = 0.3, 0.7
# A small book does not show how near unrelated lessons come.
_SMALL_BOOK = 40
_LOWEST_BAR_IN_A_SMALL_BOOK = 0.4
_LOWEST_BAR_IF_MULTILINGUAL = 0.65  # Such a model puts all lessons nearer to each other.
# Among many sentences one comes close by chance, so each must come closer.
_PENALTY_PER_DOUBLING = 0.05

_LIVE_SAMPLE = 64
_SHORTLIST = 8
_MAX_SENTENCES = 16
_OPENING_CHARACTERS = 1000

_NEAREST_PASSAGES = 64

_Embed = Callable[[Sequence[str]], Matrix]


@dataclass(frozen=True, slots=True)
class SimilarSkill:
    id: str
    score: float


class SimilarityCheck:
    """Compares texts with one book. Both mappings go from a skill's ID to its `Lesson.text`."""

    def __init__(
        self, vectors: VectorCache, live: Mapping[str, str], rejected: Mapping[str, Sequence[str]]
    ) -> None:
        self._vectors = vectors
        self._claims = ClaimIndex(live)
        self.live = LiveLessons(vectors, live)
        # Live skills show how alike this book's lessons usually are. IDs are random, so the lowest
        # are a fair sample, and one that seldom changes.
        sample = {id: live[id][:_OPENING_CHARACTERS] for id in heapq.nsmallest(_LIVE_SAMPLE, live)}
        self._by_meaning = _Tombstones(vectors.of, sample, vectors.can_read, model=vectors)
        self._unreadable = _Tombstones(word_vectors, sample, lambda t: not vectors.can_read(t))
        self._by_words = _Tombstones(word_vectors, sample, lambda _: True)
        self._has_tombstones = False
        self._model_failed = False
        for skill_id, texts in rejected.items():
            for text in texts:
                self.add_rejected(skill_id, text)

    def add_live(self, id: str, text: str) -> None:
        """Note a new live skill, or a live skill's new text."""
        self._claims.add(id, text)
        self.live.add(id, text)

    def add_rejected(self, id: str, text: str) -> None:
        """Note a new tombstone, or another wording of one."""
        self._claims.remove(id)
        self._has_tombstones = True
        for tombstones in (self._by_meaning, self._unreadable, self._by_words):
            tombstones.add(id, text)

    def prepare(self, texts: Sequence[str]) -> None:
        """Embed a delta's texts together, which is much faster than one by one."""
        if self._has_tombstones:
            with suppress(EmbedderError):  # The comparison says so.
                self._by_meaning.prepare(list(filter(self._vectors.can_read, texts)))

    def contradicted(self, text: str, *, replacing: str | None = None) -> SimilarSkill | None:
        """The live skill that says the opposite in nearly the same words. Needs no model."""
        opposed = self._claims.opposed_to(text, ignoring=replacing)
        return SimilarSkill(opposed, 1.0) if opposed is not None else None

    def near_rejected(
        self, text: str, *, replacing: str | None = None, ignoring: Container[str] = ()
    ) -> SimilarSkill | None:
        """The tombstone that the text, or one of its sentences, comes closest to restating."""
        if not self._has_tombstones:
            return None
        try:
            if not self._model_failed and self._vectors.can_read(text):
                near = self._by_meaning.nearest(text, replacing, ignoring)
                return near or self._unreadable.nearest(text, replacing, ignoring)
        except EmbedderError as error:
            self._model_failed = True
            self._vectors.warn_of(error)
        return self._by_words.nearest(text, replacing, ignoring)


class _Tombstones:
    """Those that one kind of vector `suits`. None is read until a text is compared with them."""

    def __init__(
        self,
        embed: _Embed,
        live_sample: Mapping[str, str],
        suits: Callable[[str], bool],
        *,
        model: VectorCache | None = None,
    ) -> None:
        self._vectors_of, self._suits = embed, suits
        self._unread: deque[tuple[str, str]] = deque()
        self._live_texts = live_sample
        self._tombstones = _Passages(embed)
        self._prepared: dict[str, Matrix] = {}
        self._model = model

    def add(self, id: str, text: str) -> None:
        self._unread.append((id, text))

    def prepare(self, texts: Sequence[str]) -> None:
        if self._has_any():
            passages = [part for text in texts for part in self._passages(text, _statements(text))]
            self._prepared = dict(zip(passages, self._vectors_of(passages), strict=True))

    def _has_any(self) -> bool:
        while self._unread:
            id, text = self._unread[0]
            if self._suits(text):
                self._tombstones.add(id, _key_passages(text))
            self._unread.popleft()  # Only now, because `suits` may fail to load the model.
        return bool(self._tombstones.ids)

    @cached_property
    def _live_sample(self) -> "_Passages":
        sample = _Passages(self._vectors_of)
        for id, text in self._live_texts.items():
            if self._suits(text):
                sample.add(id, [text])
        return sample

    def nearest(
        self, text: str, replacing: str | None, ignoring: Container[str]
    ) -> SimilarSkill | None:
        if not self._has_any():
            return None
        statements = _statements(text)
        passages = self._passages(text, statements)
        cosines = self._embed(passages) @ self._tombstones.matrix().T
        cosines -= _PENALTY_PER_DOUBLING * math.log2(max(len(statements) / 3, 1))
        cosines[:, [id in ignoring for id in self._tombstones.ids]] = -1
        passage_terms = [terms(passage) for passage in passages]
        weight = _SHARED_TERMS_WEIGHT if self._model else 0  # Vectors of words count them already.
        scores = {}
        for row in np.argsort(-cosines.max(axis=0), kind="stable")[:_SHORTLIST]:
            wanted = self._tombstones.terms[row]
            shared = np.array([len(wanted & found) for found in passage_terms]) / (len(wanted) or 1)
            scores[row] = float((cosines[:, row] + weight * shared).max())
        for row, score in sorted(scores.items(), key=lambda item: -item[1]):
            if score >= _HIGHEST_BAR or (
                score >= _LOWEST_BAR and score >= self._bar(row, replacing)
            ):
                return SimilarSkill(self._tombstones.ids[row], min(score, 1.0))
        return None

    def _bar(self, row: int, replacing: str | None) -> float:
        """Higher for a tombstone on a subject that many of the book's lessons touch."""
        vector = self._tombstones.matrix()[row]
        neighbours = self._live_sample.nearest(vector) | self._tombstones.nearest(vector)
        left_out = (self._tombstones.ids[row], replacing)
        cosines = [cosine for id, cosine in neighbours.items() if id not in left_out]
        crowding = sum(heapq.nlargest(_NEIGHBOURS, cosines)) / _NEIGHBOURS
        bar = _BASE_BAR + _NEIGHBOURS_WEIGHT * crowding
        if not self._model:  # By words, unrelated lessons are far apart in a book of any size.
            return bar
        if self._model.is_multilingual:
            return max(bar, _LOWEST_BAR_IF_MULTILINGUAL)
        is_small = len(self._tombstones.ids) + len(self._live_sample.ids) < _SMALL_BOOK
        return max(bar, _LOWEST_BAR_IN_A_SMALL_BOOK) if is_small else bar

    def _passages(self, text: str, statements: list[str]) -> list[str]:
        """The text's opening, and the sentences in which a rejected lesson could stand."""
        if len(statements) > _MAX_SENTENCES:
            share = self._tombstones.best_term_share
            statements = heapq.nlargest(_MAX_SENTENCES, statements, key=share)
        return list(dict.fromkeys([text[:_OPENING_CHARACTERS], *statements]))

    def _embed(self, passages: Sequence[str]) -> Matrix:
        if all(passage in self._prepared for passage in passages):
            return np.stack([self._prepared[passage] for passage in passages])
        return self._vectors_of(passages)


def _key_passages(text: str) -> list[str]:
    """A lesson's opening and first sentence. Later sentences are often shared by a template."""
    return list(dict.fromkeys([text[:_OPENING_CHARACTERS], *_statements(text)[:1]]))


def _statements(text: str) -> list[str]:
    """The sentences that are long enough to say something by themselves."""
    return [part for part in sentences(text) if len(terms(part)) >= 3 and part[0] != "#"]


class _Passages:
    """Row by row: the ID of the skill that a passage is from, its terms and its vector."""

    def __init__(self, embed: _Embed) -> None:
        self.ids: list[str] = []
        self.terms: list[frozenset[str]] = []
        self._embed = embed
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
            rows = self._embed(self._not_embedded)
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
