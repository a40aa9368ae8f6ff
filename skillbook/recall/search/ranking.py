"""Rank skills for a query or a prompt. The score is meaning plus exact strings.

Ordinary shared words add nothing, because fusing ranks with BM25 did worse than MiniLM alone.
"""

import math
import re
import threading
from collections.abc import Sequence

import numpy as np

from skillbook.domain.skill import Skill
from skillbook.errors import EmbedderError
from skillbook.recall.search.by_words import WordIndex
from skillbook.recall.search.embedder import Matrix, why_unready
from skillbook.recall.search.index import SearchIndex, document_of
from skillbook.recall.search.literals import LiteralKind, literals_in
from skillbook.recall.search.passages import PassageVectors
from skillbook.recall.search.vectors import VectorCache
from skillbook.text.languages import has_other_script
from skillbook.text.ngrams import ngrams_by_word
from skillbook.text.words import sentences, subject_words

# A query is on topic if one skill is near it, or if three are fairly near. Both bars rise with the
# size of the book, because among many skills some come close by chance.
_NEAR = 0.24
_NEAR_RISE_PER_DOUBLING = 0.015
_FAIRLY_NEAR = 0.21
_FAIRLY_NEAR_RISE_PER_DOUBLING = 0.025
_SMALL_BOOK = 64
_STRICT_MARGIN = 0.025
# Once it is on topic, weaker skills may follow the best.
_WORTH_LISTING = 0.16
_SHARE_OF_BEST = 0.5
_STRICT_SHARE_OF_BEST = 0.75

_PENALTY_PER_DOUBLING_OF_SENTENCES = 0.025
_ONE_WORD_PENALTY = 0.1  # "Undo that" is a little near to everything.

_NAME_BONUS = 2.0
_TAG_BONUS = 0.5
_TAG_IN_QUERY_BONUS = 0.2  # Under the bars, so the meaning must agree a little too.
_LITERAL_BONUS = {LiteralKind.QUERY: 0.7, LiteralKind.DISTINCTIVE: 0.55, LiteralKind.COMMON: 0.08}
_EFFECTIVENESS_WEIGHT = 0.2
# Past the bars, a share of words rises faster than a cosine, and would crowd those out.
_SHARE_COUNTS_HALF_FROM = 0.35

_MAX_QUERY_CHARACTERS = 16_000
_MAX_SENTENCES = 24
_LATIN_PHRASE = re.compile(r"[A-Za-z][ -~]*")


class Searcher:
    """Keep one for a book: it remembers what it derives from the skills. Threads may share it."""

    def __init__(self, vectors: VectorCache) -> None:
        self._vectors = vectors
        self._lock = threading.Lock()
        self._skills: tuple[Skill, ...] = ()
        self._passages = PassageVectors(vectors)
        self._index = SearchIndex([], vectors, self._passages)
        self._embedded: dict[str, Matrix] = {}
        self.expected: Sequence[str] = ()
        """Queries that will come next. Embedding them together takes a third of the time."""

    def load_model_for(self, query: str) -> None:
        """On a thread, since another core can do that while the skills are read."""
        if subject_words(_both_ends(query)):
            threading.Thread(target=why_unready, args=[self._vectors.embedder.model]).start()

    def rank(
        self, query: str, skills: Sequence[Skill], limit: int, *, strict: bool = False
    ) -> list[Skill]:
        """The skills that bear on the query, best first; empty if it is about something else.

        `strict` wants a nearer skill, for prompts: most are no request for advice.
        """
        if not skills or limit <= 0:
            return []
        with self._lock:
            self._update_index(skills)
            scores = self._scores(_both_ends(query))
        if not _is_on_topic(scores, strict):
            return []
        share = _STRICT_SHARE_OF_BEST if strict else _SHARE_OF_BEST
        rows = np.flatnonzero(scores >= max(_WORTH_LISTING, share * min(scores.max(), 1)))
        # Votes order the relevant skills; they never make a skill relevant.
        effectiveness = np.array([skills[row].effectiveness for row in rows.tolist()])
        weighted = scores[rows] * (1 + _EFFECTIVENESS_WEIGHT * effectiveness)
        return [skills[row] for row in rows[np.argsort(-weighted, kind="stable")[:limit]].tolist()]

    def _update_index(self, skills: Sequence[Skill]) -> None:
        if skills is self._skills:
            return
        is_same = len(skills) == len(self._skills) and all(
            new is old or document_of(new) == document_of(old)
            for new, old in zip(skills, self._skills, strict=True)
        )
        if not is_same:
            self._index = SearchIndex(list(map(document_of, skills)), self._vectors, self._passages)
        self._skills = tuple(skills)

    def _scores(self, query: str) -> Matrix:
        index = self._index
        subject = subject_words(query)
        scores = np.zeros(len(self._skills), np.float32)
        if subject and ngrams_by_word(query):
            scores = self._nearness(query)
        if len(subject) == 1:
            scores -= _ONE_WORD_PENALTY
        scores += self._exact_bonus(query, scores)
        scores += _TAG_IN_QUERY_BONUS * index.tag_shares(query)
        scores[index.tagged(query)] += _TAG_BONUS
        scores[index.named_in(query)] += _NAME_BONUS
        return scores

    def _nearness(self, query: str) -> Matrix:
        """By meaning where the model can read both the query and the skill, else by words."""
        index, texts = self._index, _with_sentences(query)
        scores = np.zeros(len(self._skills), np.float32)
        try:
            if self._vectors.can_read(query):
                scores[index.readable] = self._by_meaning(texts)
                if index.unreadable:
                    scores[index.unreadable] = _by_words(index.unreadable_words, texts)
                return scores
            if english := _english_within(query):
                scores[index.readable] = self._by_meaning([english])
        except EmbedderError as error:
            self._vectors.warn_of(error)
        return np.maximum(scores, _by_words(index.words, texts))

    def _by_meaning(self, texts: Sequence[str]) -> Matrix:
        if not self._index.readable:
            return np.empty(0, np.float32)
        if not (self.expected and all(text in self._embedded for text in texts)):
            later = (text for query in self.expected for text in _with_sentences(_both_ends(query)))
            batch = list(dict.fromkeys((*texts, *later)))
            self._embedded = dict(zip(batch, self._vectors.embedder.embed(batch), strict=True))
        return _best_of(self._index.cosines(np.stack([self._embedded[text] for text in texts])))

    def _exact_bonus(self, query: str, meaning: Matrix) -> Matrix:
        bonus = np.zeros_like(meaning)
        for literal in literals_in(query):
            rows = self._index.literals.find(literal.text, meaning.item)
            # A string that many skills hold says little about any of them.
            sharing = 1 if literal.kind is LiteralKind.QUERY else math.sqrt(len(rows) or 1)
            bonus[rows] = np.maximum(bonus[rows], _LITERAL_BONUS[literal.kind] / sharing)
        return bonus


def _with_sentences(query: str) -> list[str]:
    """A long prompt blurs its requests, so its sentences count by themselves too."""
    parts = [part for part in sentences(query) if len(subject_words(part)) >= 3]
    if len(parts) > _MAX_SENTENCES:
        parts = parts[: _MAX_SENTENCES // 2] + parts[-_MAX_SENTENCES // 2 :]
    return list(dict.fromkeys([" ".join(query.split()), *(part[:300] for part in parts)]))


def _best_of(scores: Matrix) -> Matrix:
    """The first row is for the whole query, and the others are for its sentences."""
    scores[1:] -= _PENALTY_PER_DOUBLING_OF_SENTENCES * math.log2(len(scores))
    best: Matrix = scores.max(axis=0)
    return best


def _by_words(index: WordIndex, texts: Sequence[str]) -> Matrix:
    # In a sentence of one or two words, one shared word would be a large share.
    texts = [texts[0], *(text for text in texts[1:] if len(ngrams_by_word(text)) >= 4)]
    shares = _best_of(index.shares(texts))
    return np.minimum(shares, (shares + np.float32(_SHARE_COUNTS_HALF_FROM)) / 2)


def _english_within(query: str) -> str:
    """The terms and messages that stand in Latin letters in a query in another script."""
    latin = " ".join(_LATIN_PHRASE.findall(query))
    return latin if has_other_script(query) and len(subject_words(latin)) >= 2 else ""


def _is_on_topic(scores: Matrix, strict: bool) -> bool:
    doublings = math.log2(len(scores))
    best_three = np.sort(scores)[-3:]
    near = _NEAR + _NEAR_RISE_PER_DOUBLING * doublings
    if strict:
        return bool(best_three[-1] >= near + _STRICT_MARGIN)
    if best_three[-1] >= near:
        return True
    rise = _FAIRLY_NEAR_RISE_PER_DOUBLING * max(doublings - math.log2(_SMALL_BOOK), 0)
    return bool(best_three[-1] >= _NEAR and best_three.sum() / 3 >= _FAIRLY_NEAR + rise)


def _both_ends(query: str) -> str:
    """A request stands before or after what is pasted with it."""
    half = _MAX_QUERY_CHARACTERS // 2
    return query if len(query) <= _MAX_QUERY_CHARACTERS else f"{query[:half]}\n\n{query[-half:]}"
