"""Compare an agent's text with the nearest tombstones by the judge's rulings."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from skillbook.curation.facts import why_rejected
from skillbook.curation.gate.duplicate_index import DuplicateIndex, IndexedLesson
from skillbook.curation.gate.proposal import Proposal
from skillbook.curation.gate.rulings import Comparison, EarlierLesson, Ruling, Rulings
from skillbook.domain.actor import Audience
from skillbook.errors import EmbedderError
from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.vectors import VectorCache
from skillbook.store.draft import Draft
from skillbook.text.words import sentences, terms

# A longer text would not fit a small model's window, so the bars alone decide it.
_LONGEST_JUDGED = 8000
_SHOWN = 6
_SHARED_TERMS_WEIGHT = 0.3
_OPENING_CHARACTERS = 1000
_MOST_SENTENCES = 40


class Shortlist:
    """The tombstones that the judge sees beside a text, however far below their bars."""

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


class TombstoneRulings:
    def __init__(self, draft: Draft, index: DuplicateIndex, rulings: Rulings) -> None:
        self._draft, self._index, self._rulings = draft, index, rulings
        self._shortlists: dict[Audience, Shortlist] = {}

    def on(self, proposal: Proposal, near: str | None) -> tuple[Ruling, IndexedLesson] | None:
        """The ruling and its tombstone. `near` is the one whose bar the text passed, if any.

        None if the judge has no say: the model is never shown what the writer may not see.
        """
        text = proposal.new_advice
        if not 0 < len(text) <= _LONGEST_JUDGED:
            return None
        shown = self._shortlist(proposal.audience).nearest(text)
        if near and (known := self._index.get(near)) not in shown:
            if not self._draft.actor.sees(known.audience):
                return None
            shown = [known, *shown]
        if not shown:
            return None
        ruling = self._rulings.on(Comparison(text, tuple(map(self._as_shown, shown))))
        return ruling, shown[ruling.about]

    def _shortlist(self, audience: Audience) -> Shortlist:
        if audience not in self._shortlists:
            unwanted = self._index.unwanted(audience)
            visible = [known for known in unwanted if self._draft.actor.sees(known.audience)]
            self._shortlists[audience] = Shortlist(self._index.vectors, visible)
        return self._shortlists[audience]

    def _as_shown(self, known: IndexedLesson) -> EarlierLesson:
        if known.state == "disputed":
            return EarlierLesson(known.lesson.text, "withdrawn, because it did harm")
        why = why_rejected(self._draft, known.id)
        return EarlierLesson(known.lesson.text, f"rejected: {why}" if why else "rejected")
