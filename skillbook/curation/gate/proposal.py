"""A new or changed text on its way to the gate, and the gate's answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from skillbook.domain.actor import Actor, Audience
from skillbook.domain.contained_wording import strings_in
from skillbook.domain.holds import HoldCode, HoldReason
from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import generate_description
from skillbook.domain.result import Outcome
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.git.changes import Blob


@dataclass(frozen=True)
class Proposal:
    text: SkillText
    skill: Skill
    author: Actor
    old_text: SkillText | None = None
    """For an edit, the file as it is. Only what the edit adds is judged."""
    replaces: tuple[str, ...] = ()
    """Skills that it replaces, and so are no duplicate or contradiction of it."""
    mistakes: tuple[str, ...] = ()
    files: dict[str, Blob | None] = field(default_factory=dict)
    """Bundled files that it adds, changes or deletes."""
    hold_reasons: Sequence[HoldReason] = ()
    """Those that its source has found already."""
    old_skill: Skill | None = None
    """For an edit, the skill as it is."""
    reason: str | None = None
    runs: Sequence[dict[str, str]] = ()
    """The author's reason and the runs behind it, for its record."""
    as_given: Sequence[str] = ()
    """Fields as they were typed, before they became a slug or were split."""

    @cached_property
    def lesson(self) -> Lesson:
        return self.skill.lesson

    @cached_property
    def old_lesson(self) -> Lesson | None:
        return Lesson.from_body(self.old_text.body) if self.old_text else None

    @property
    def audience(self) -> Audience:
        return Audience.of(self.skill)

    @cached_property
    def new_source(self) -> str:
        """The file's new lines, and the description as an agent reads it."""
        old = self.old_text
        same_description = old and old.front.get("description") == self.text.front.get(
            "description"
        )
        description = "" if same_description else self.skill.description
        return f"{added_lines(old.source if old else '', self.text.source)}\n{description}"

    @cached_property
    def new_wording(self) -> str:
        return added_lines(
            self.old_lesson.text if self.old_lesson else "", self.lesson.text
        ).strip()

    @property
    def new_values(self) -> set[str]:
        """Each new field by itself, because the file's quoting and escapes can hide a secret."""
        old = set(strings_in(self.old_text.front)) if self.old_text else set()
        triggers = self.skill.when if self.skill.trigger_line not in old else ()
        values = strings_in((self.text.front, triggers, self.as_given, self.mistakes))
        return {value for value in values if not value.isalnum()} - old

    @cached_property
    def new_description(self) -> str:
        """Empty unless it is new, and says more than one made from the lesson would."""
        old = self.old_text.front.get("description") if self.old_text else None
        skill = self.skill
        made = skill.body and generate_description(self.lesson, skill.tags)
        return "" if skill.description in (old, made) else skill.description

    @property
    def new_advice(self) -> str:
        """All the new words that an agent would take as advice."""
        return f"{self.new_description}\n{self.new_wording}".strip()


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    reason: str | None = None
    near: str | None = None
    """The tombstone, skill or inbox entry that decided it."""
    codes: tuple[HoldCode, ...] = ()
    """For `held`, the reasons as programs read them."""

    @classmethod
    def held(cls, *reasons: HoldReason) -> "Verdict":
        message = "; ".join(dict.fromkeys(reason.message for reason in reasons))
        near = next((reason.near for reason in reasons if reason.near), None)
        return cls("held", message, near, tuple(dict.fromkeys(reason.code for reason in reasons)))

    def also_held(self, reason: HoldReason) -> "Verdict":
        if reason.code in self.codes:
            return self
        codes = (*self.codes, reason.code)
        return Verdict("held", f"{self.reason}; {reason.message}", self.near, codes)


def added_lines(old: str, new: str) -> str:
    old, new = old.removeprefix("\ufeff"), new.removeprefix("\ufeff")
    known = set(old.splitlines())
    return "\n".join(line if line not in known else "" for line in new.splitlines())
