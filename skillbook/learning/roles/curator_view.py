"""What the Curator is shown of the book: the skills and the tombstones near a new lesson."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from skillbook.curation.operations.inbox import preview
from skillbook.curation.writer import Writer
from skillbook.domain.actor import Audience
from skillbook.domain.dates import today
from skillbook.domain.derived_state import in_force
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.lesson import Lesson
from skillbook.domain.record import Cause
from skillbook.domain.skill import Skill
from skillbook.learning.reflection import DraftLesson
from skillbook.recall.lookup import current_skills
from skillbook.store.draft import Draft

if TYPE_CHECKING:
    from skillbook.recall.search.ranking import Searcher

ROLLED_BACK: Cause = "validation"
"""The cause that an archive record gives for a lesson that lowered the validation score."""

_MOST_SKILLS, _MOST_TOMBSTONES = 3, 2
_MOST_FOR_SESSIONS = 8
_SMALL_BOOK_CHARACTERS = 6000


@dataclass(frozen=True, slots=True)
class UnwantedSkill:
    skill: Skill
    reason: str


class CuratorView:
    def __init__(self, writer: Writer) -> None:
        store, self._actor = writer.store, writer.actor()
        self._catalog = store.layered_catalog() if writer.personal else store.catalog()
        self._vectors = writer.vectors
        self._searchers: dict[str, Searcher] = {}

    @cached_property
    def live(self) -> Sequence[Skill]:
        return current_skills(self._catalog, self._actor, today())

    @cached_property
    def unconfirmed(self) -> dict[str, InboxEntry]:
        inboxes = (layer.inbox for layer in self._catalog.layers)
        return {key: entry for inbox in inboxes for key, entry in inbox.items() if entry.lapses}

    def has(self, skill: Skill) -> bool:
        return skill.id in self._shown

    def show(self, skill: Skill, lesson: Lesson | None) -> None:
        """Change or remove a skill, so that the decisions on later runs build on this one."""
        if lesson:
            self._shown[skill.id] = replace(skill, description=lesson.content, body=lesson.body)
        else:
            del self._shown[skill.id]

    def skills_near(self, draft: DraftLesson) -> list[Skill]:
        """People say one rule in very different words, so a session's lesson gets a wider view."""
        text, skills = draft.lesson.content, tuple(self._shown.values())
        if draft.basis is None:
            return self._searcher("live").rank(text, skills, _MOST_SKILLS, strict=True)
        if sum(len(skill.content) for skill in skills) <= _SMALL_BOOK_CHARACTERS:
            return list(skills)
        return self._searcher("live").rank(text, skills, _MOST_FOR_SESSIONS)

    def _searcher(self, among: str) -> "Searcher":
        from skillbook.recall.search.ranking import Searcher  # Only a Curator needs the embedder.

        return self._searchers.setdefault(among, Searcher(self._vectors()))

    @cached_property
    def _shown(self) -> dict[str, Skill]:
        """The live skills, the unconfirmed lessons, and those of the delta that is being built."""
        drafts = (Draft(layer, self._actor) for layer in self._catalog.layers)
        previews = (preview(d, e)[1] for d in drafts for e in d.inbox.values() if e.lapses)
        waiting = (skill for skill in previews if skill and self._actor.sees(Audience.of(skill)))
        return {skill.id: skill for skill in (*self.live, *waiting)}

    def unwanted_near(self, text: str) -> list[UnwantedSkill]:
        skills = [item.skill for item in self._unwanted.values()]
        ranked = self._searcher("unwanted").rank(text, skills, _MOST_TOMBSTONES, strict=True)
        return [self._unwanted[skill.id] for skill in ranked]

    @cached_property
    def _unwanted(self) -> dict[str, UnwantedSkill]:
        catalog, found = self._catalog, {}
        for entry in catalog.entries.values():
            skill = entry.skill
            if skill.state == "live" or not self._actor.sees(Audience.of(skill)):
                continue
            for record in in_force(catalog.ledger.records(skill.id)):
                rejected = record.kind == "reject" and skill.state == "rejected"
                if rejected or record.get("cause") == ROLLED_BACK:
                    found[skill.id] = UnwantedSkill(
                        skill, record.get("reason") or "no reason was given"
                    )
            if skill.state == "rejected" or skill.status == "disputed":
                why = "no reason was given" if skill.state == "rejected" else "it proved harmful"
                found.setdefault(skill.id, UnwantedSkill(skill, why))
        return found
