"""Everything that the book already says, has rejected or is holding, by its wording."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from skillbook.domain.actor import Audience
from skillbook.domain.dates import today
from skillbook.domain.lesson import Lesson
from skillbook.domain.wording import wording_key
from skillbook.store.catalog import CatalogEntry

if TYPE_CHECKING:
    from skillbook.curation.resemblance import Resemblance
    from skillbook.recall.search.vectors import VectorCache

Kind = Literal["live", "expired", "archived", "disputed", "rejected", "held"]


@dataclass(frozen=True, slots=True)
class Known:
    id: str
    kind: Kind
    audience: Audience
    lesson: Lesson
    aliases: tuple[str, ...] = ()
    mistakes: tuple[str, ...] = ()

    @classmethod
    def of(cls, entry: CatalogEntry) -> "Known":
        skill, standing = entry.skill, entry.standing
        kind: Kind = skill.state
        if skill.state == "archived" and skill.status == "disputed" and not standing.archivals:
            kind = "disputed"
        elif skill.state == "live" and (skill.valid_until or "9999") < today().isoformat():
            kind = "expired"
        aliases = standing.aliases if kind == "rejected" else ()
        lesson = skill.lesson if skill.body else Lesson(skill.description)
        return cls(skill.id, kind, Audience.of(skill), lesson, aliases, standing.mistakes)

    @property
    def unwanted(self) -> bool:
        return self.kind in ("rejected", "disputed")


class Memory:
    def __init__(self, known: Iterable[Known], vectors: "VectorCache") -> None:
        self._vectors = vectors
        self._known: dict[str, Known] = {}
        self._by_key: dict[str, list[Known]] = {}
        self._resemblances: dict[Audience, Resemblance] = {}
        for item in known:
            self.remember(item)

    def remember(self, known: Known) -> None:
        if known.id in self._known and self._known[known.id].kind != "held":
            self._resemblances.clear()
        self._known[known.id] = known
        texts = {known.lesson.text, known.lesson.content, *known.aliases}
        for key in (
            *(wording_key(text) for text in texts if text),
            *map(_mistake_key, known.mistakes),
        ):
            self._by_key.setdefault(key, []).append(known)
        for audience, resemblance in self._resemblances.items():
            if known.audience.overlaps(audience) and known.kind == "live":
                resemblance.admit(known.id, known.lesson.text)
            elif known.audience.overlaps(audience) and known.unwanted:
                resemblance.reject(known.id, known.lesson.text)

    def forget(self, known_id: str) -> None:
        if (known := self._known.pop(known_id, None)) and known.kind != "held":
            self._resemblances.clear()

    def get(self, known_id: str) -> Known:
        return self._known[known_id]

    def repeated_by(self, text: str, mistakes: Iterable[str] = ()) -> Iterator[Known]:
        """What has the same content words in the same order, or is about the same mistake."""
        for key in (*([wording_key(text)] if text else ()), *map(_mistake_key, mistakes)):
            yield from (k for k in self._by_key.get(key, ()) if self._known.get(k.id) is k)

    def about_other_mistakes(self, lesson: Lesson) -> set[str]:
        """Learned lessons share templates, so only their advice tells them apart."""
        return {
            known.id
            for known in self._known.values()
            if known.unwanted and known.mistakes and _advice(known.lesson) != _advice(lesson)
        }

    def resemblance(self, audience: Audience) -> "Resemblance":
        from skillbook.curation.resemblance import Resemblance

        if audience not in self._resemblances:
            shared = [known for known in self._known.values() if known.audience.overlaps(audience)]
            self._resemblances[audience] = Resemblance(
                self._vectors,
                live={k.id: k.lesson.text for k in shared if k.kind == "live"},
                rejected={k.id: [k.lesson.text, *k.aliases] for k in shared if k.unwanted},
            )
        return self._resemblances[audience]


def _advice(lesson: Lesson) -> str:
    return wording_key(lesson.content.partition(". ")[0])


def _mistake_key(signature: str) -> str:
    return f"\0{signature}"
