"""Who is reading or writing, and which skills are theirs to see."""

from dataclasses import dataclass
from typing import NamedTuple

from skillbook.domain.skill import Scope, Skill
from skillbook.errors import InvalidError


@dataclass(frozen=True, slots=True)
class Actor:
    name: str
    is_agent: bool
    namespace: str | None = None

    def __str__(self) -> str:
        return f"{'agent' if self.is_agent else 'person'}:{self.name}"

    @classmethod
    def parse(cls, text: str) -> "Actor":
        kind, _, name = text.partition(":")
        return cls(name or kind, is_agent=kind != "person")

    def require_person(self, action: str) -> None:
        if self.is_agent:
            raise InvalidError(f"only a person can {action}; ask one")

    def sees(self, audience: "Audience") -> bool:
        if audience.scope == "global":
            return True
        if not self.is_agent:
            return self.namespace in (None, audience.namespace)
        if audience.scope == "agent-private":
            return audience.owner == self.name and audience.namespace in (None, self.namespace)
        return audience.namespace == self.namespace


class Audience(NamedTuple):
    """The agents that a skill is for."""

    scope: Scope = "global"
    namespace: str | None = None
    owner: str | None = None

    @classmethod
    def of(cls, skill: Skill) -> "Audience":
        return cls(skill.scope, skill.namespace, skill.owner)

    def covers(self, other: "Audience") -> bool:
        """Whether every agent in the other audience is in this one."""
        if self.scope == "global" or other.scope == "global":
            return self.scope == "global"
        if self.scope == "agent-private":
            return other == self
        return self.namespace == other.namespace

    def overlaps(self, other: "Audience") -> bool:
        return self.covers(other) or other.covers(self)


def are_shown_together(one: Skill, other: Skill) -> bool:
    """Whether some agent is shown both on some day."""
    start = max(one.valid_from or "0000", other.valid_from or "0000")
    end = min(one.valid_until or "9999", other.valid_until or "9999")
    return start <= end and Audience.of(one).overlaps(Audience.of(other))
