"""Look up by wording what the book already says, has rejected or is holding."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from skillbook.domain.actor import Audience
from skillbook.domain.contained_wording import WordingIndex, wordings_of
from skillbook.domain.dates import today
from skillbook.domain.ids import name_suffix
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.lesson import Lesson
from skillbook.domain.skill import Skill
from skillbook.domain.wording import wording_key
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.machine import is_for_another_machine

if TYPE_CHECKING:
    from skillbook.curation.gate.similarity import SimilarityCheck
    from skillbook.recall.search.vectors import VectorCache

IndexedState = Literal["live", "expired", "archived", "disputed", "rejected", "held"]


@dataclass(frozen=True, slots=True)
class IndexedLesson:
    id: str
    state: IndexedState
    audience: Audience
    lesson: Lesson
    aliases: tuple[str, ...] = ()
    mistakes: tuple[str, ...] = ()
    title: str = ""

    @classmethod
    def of(cls, entry: CatalogEntry) -> "IndexedLesson":
        skill, derived = entry.skill, entry.derived
        state: IndexedState = skill.state
        if skill.state == "archived" and skill.status == "disputed" and not derived.archivals:
            state = "disputed"
        elif skill.state == "live" and (skill.valid_until or "9999") < today().isoformat():
            state = "expired"
        aliases = derived.aliases if state == "rejected" else ()
        lesson = skill.lesson if skill.body else Lesson(skill.description)
        return cls(
            skill.id, state, Audience.of(skill), lesson, aliases, derived.mistakes, _title(skill)
        )

    @property
    def unwanted(self) -> bool:
        return self.state in ("rejected", "disputed")


class DuplicateIndex:
    def __init__(self, draft: Draft, vectors: "VectorCache") -> None:
        self.vectors = vectors
        self._known: dict[str, IndexedLesson] = {}
        self._by_key: dict[str, list[IndexedLesson]] = {}
        self._unwanted_wording: WordingIndex | None = None
        self._similarity_checks: dict[Audience, SimilarityCheck] = {}
        # What has no ID has not been through the gate itself, so nothing is a duplicate of it.
        for entry in draft.entries():
            if entry.written.id:
                self.add_skill(entry)
        for waiting in draft.inbox.values():
            self.add_waiting(waiting)

    def add_skill(self, entry: CatalogEntry) -> None:
        if entry.skill.state == "rejected" or not is_for_another_machine(entry.skill):
            self._add(IndexedLesson.of(entry))

    def add_waiting(self, entry: InboxEntry) -> None:
        if (op := entry.operation).get("op") == "add":
            parts = (op.get(part) for part in ("error_pattern", "correct_approach"))
            lesson = Lesson.from_body(Lesson(str(op.get("content", "")), *parts).body)
            audience = Audience(op.get("scope", "global"), op.get("namespace"), op.get("owner"))
            mistakes = tuple(op.get("mistakes", ()))
            self._add(IndexedLesson(entry.id, "held", audience, lesson, mistakes=mistakes))

    def _add(self, known: IndexedLesson) -> None:
        if known.id in self._known and self._known[known.id].state != "held":
            self._similarity_checks.clear()
        self._known[known.id] = known
        if known.unwanted:
            self._unwanted_wording = None
        texts = {known.lesson.text, known.lesson.content, *known.aliases}
        for key in (
            *(wording_key(text) for text in texts if text),
            *map(_mistake_key, known.mistakes),
        ):
            self._by_key.setdefault(key, []).append(known)
        for audience, similarity in self._similarity_checks.items():
            if known.audience.overlaps(audience) and known.state == "live":
                similarity.add_live(known.id, known.lesson.text)
            elif known.audience.overlaps(audience) and known.unwanted:
                similarity.add_rejected(known.id, known.lesson.text)

    def forget(self, known_id: str) -> None:
        if (known := self._known.pop(known_id, None)) and known.state != "held":
            self._similarity_checks.clear()

    def get(self, known_id: str) -> IndexedLesson:
        return self._known[known_id]

    def repeated_by(self, text: str, mistakes: Iterable[str] = ()) -> Iterator[IndexedLesson]:
        """What has the same content words in the same order, or is about the same mistake."""
        for key in (*([wording_key(text)] if text else ()), *map(_mistake_key, mistakes)):
            yield from (k for k in self._by_key.get(key, ()) if self._known.get(k.id) is k)

    def unwanted_in(self, texts: Iterable[str]) -> list[IndexedLesson]:
        """The rejected or disputed lessons whose wording stands somewhere in these texts."""
        if self._unwanted_wording is None:
            self._unwanted_wording = WordingIndex()
            for known in self.unwanted(Audience()):
                for text in (*wordings_of(known.lesson), *known.aliases):
                    self._unwanted_wording.add(known.id, text)
        found = map(self._known.get, self._unwanted_wording.found_in(texts))
        return [known for known in found if known and known.unwanted]

    def unwanted(self, audience: Audience) -> list[IndexedLesson]:
        return [k for k in self._known.values() if k.unwanted and k.audience.overlaps(audience)]

    def with_cure_of(self, skill: Skill) -> Iterator[IndexedLesson]:
        """The learned tombstones for the same program and cure, which their titles name.

        One cure can follow several errors, whose signatures then differ.
        """
        for known in self.unwanted(Audience.of(skill)):
            if known.mistakes and known.title == _title(skill):
                yield known

    def about_other_mistakes(self, lesson: Lesson) -> set[str]:
        """Learned lessons share templates, so only their advice tells them apart."""
        return {
            known.id
            for known in self._known.values()
            if known.unwanted and known.mistakes and _advice(known.lesson) != _advice(lesson)
        }

    def similarity(self, audience: Audience) -> "SimilarityCheck":
        from skillbook.curation.gate.similarity import SimilarityCheck

        if audience not in self._similarity_checks:
            shared = [known for known in self._known.values() if known.audience.overlaps(audience)]
            self._similarity_checks[audience] = SimilarityCheck(
                self.vectors,
                live={k.id: k.lesson.text for k in shared if k.state == "live"},
                rejected={k.id: [k.lesson.text, *k.aliases] for k in shared if k.unwanted},
            )
        return self._similarity_checks[audience]


def _title(skill: Skill) -> str:
    title = skill.name.removesuffix(f"-{name_suffix(skill.id)}")
    # Under zsh, the first release put the script's own name there.
    return re.sub(r"(?<=-before-).+-(?:sh|py|m?js)$", "script", title)


def _advice(lesson: Lesson) -> str:
    return wording_key(lesson.content.partition(". ")[0])


def _mistake_key(signature: str) -> str:
    return f"\0{signature}"
