"""What the Curator is shown of the book: the skills and the tombstones near a new lesson."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from skillbook.curation.writer import Writer
from skillbook.model.actor import Audience
from skillbook.model.dates import today
from skillbook.model.skill import Skill
from skillbook.model.standing import in_force
from skillbook.recall.lookup import current_skills
from skillbook.recall.search.ranking import Searcher

ROLLED_BACK = "validation"
"""The cause that an archive record gives for a lesson that lowered the validation score."""

_MOST_SKILLS, _MOST_TOMBSTONES = 3, 2


@dataclass(frozen=True, slots=True)
class Unwanted:
    skill: Skill
    reason: str


class Neighbours:
    def __init__(self, writer: Writer) -> None:
        self._catalog, self._actor = writer.store.catalog(), writer.actor()
        self.live: Sequence[Skill] = current_skills(self._catalog, self._actor, today())
        """Takes in the lessons of the delta that is being drafted, so that none is added twice."""
        self._among_live = Searcher(writer.vectors())
        self._among_unwanted = Searcher(writer.vectors())

    def skills_near(self, text: str) -> list[Skill]:
        return self._among_live.rank(text, self.live, _MOST_SKILLS, strict=True)

    def unwanted_near(self, text: str) -> list[Unwanted]:
        skills = [item.skill for item in self._unwanted.values()]
        ranked = self._among_unwanted.rank(text, skills, _MOST_TOMBSTONES, strict=True)
        return [self._unwanted[skill.id] for skill in ranked]

    @cached_property
    def _unwanted(self) -> dict[str, Unwanted]:
        catalog, found = self._catalog, {}
        for entry in catalog.entries.values():
            skill = entry.skill
            if skill.state == "live" or not self._actor.sees(Audience.of(skill)):
                continue
            for record in in_force(catalog.ledger.records(skill.id)):
                rejected = record.kind == "reject" and skill.state == "rejected"
                if rejected or record.get("cause") == ROLLED_BACK:
                    found[skill.id] = Unwanted(skill, record.get("reason") or "no reason was given")
            if skill.state == "rejected" or skill.status == "disputed":
                why = "no reason was given" if skill.state == "rejected" else "it proved harmful"
                found.setdefault(skill.id, Unwanted(skill, why))
        return found
