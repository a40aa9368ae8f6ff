"""What every reflector is given, what it gives back, and what is decided of its lessons."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from skillbook.domain.lesson import Lesson
from skillbook.domain.run import Run, Step
from skillbook.domain.skill import About, Skill
from skillbook.domain.triggers import Trigger
from skillbook.learning.builtin import Incident
from skillbook.learning.session_parts import SessionPart

Basis = Literal["stated", "implied", "observed"]
Action = Literal["add", "confirm", "update", "supersede", "drop"]

_MOST_USED = 12


class UsedSkill(NamedTuple):
    """A skill as the agent saw it."""

    id: str
    text: str


@dataclass(frozen=True, slots=True)
class ReflectionInput:
    """One run to reflect on."""

    key: str
    """The same for all parts of one session, and for its subagents."""
    run: Run
    """With its secrets redacted."""
    used: tuple[UsedSkill, ...] = ()
    truth: str | None = None
    task_key: str | None = None
    """Attempts at one task cast one vote between them."""
    retry: Callable[[Sequence[str]], str | None] | None = None
    """Does the task again with some draft lessons. Says what went wrong, or None if it passed."""
    part: SessionPart | None = None
    """For a session, the steps that have not been read yet."""


@dataclass(frozen=True, slots=True)
class DraftLesson:
    lesson: Lesson
    section: str
    steps: tuple[int, ...]
    tags: tuple[str, ...] = ()
    name: str = ""
    when: tuple[Trigger, ...] = ()
    about: About = "project"
    basis: Basis | None = None
    """None for a run with an outcome, whose lessons need no second run."""
    quote: str = ""

    @property
    def is_inferred(self) -> bool:
        return self.basis in ("implied", "observed")


class SkillVote(NamedTuple):
    skill: str
    vote: Literal["helpful", "harmful"]
    steps: tuple[int, ...]


class DroppedProposal(NamedTuple):
    """Something that a model proposed and that never reached the gate."""

    text: str
    reason: str


@dataclass(frozen=True, slots=True)
class Reflection:
    cause: str = ""
    lessons: tuple[DraftLesson, ...] = ()
    votes: tuple[SkillVote, ...] = ()
    dropped: tuple[DroppedProposal, ...] = ()
    incidents: tuple[Incident, ...] = ()
    """Mistakes, which become lessons only when they are counted with those of other runs."""


@dataclass(frozen=True, slots=True)
class Decision:
    """What the book should do with a lesson."""

    draft: DraftLesson
    action: Action = "add"
    skill: Skill | None = None
    """The live skill concerned, or for `drop` the unwanted one."""
    text: str = ""
    """For `update`, the skill's whole new text."""


class Reflector(Protocol):
    @property
    def name(self) -> str:
        """What the book's note of a run calls it."""

    def reflect(self, case: ReflectionInput) -> Reflection | None:
        """None if the run holds nothing to read. It may be called from several threads."""


def skills_named(texts: Sequence[str], skills: Sequence[Skill]) -> list[Skill]:
    """In the order of their mention. A name of one word could be any word, so it does not count."""
    by_ref = {skill.name: skill for skill in skills if "-" in skill.name}
    by_ref |= {skill.id: skill for skill in skills}
    words = (word for text in texts for word in re.findall(r"\w+(?:-\w+)+", text))
    return list({by_ref[word].id: by_ref[word] for word in words if word in by_ref}.values())


def used_in(steps: Sequence[Step], skills: Sequence[Skill]) -> tuple[UsedSkill, ...]:
    """Those that the agent named come before those that it was only shown."""
    if not skills:
        return ()
    texts = [*map(_own_words, steps), *(step.result or step.text for step in steps)]
    return as_used(skills_named(texts, skills))


def as_used(skills: Sequence[Skill]) -> tuple[UsedSkill, ...]:
    return tuple(UsedSkill(s.id, s.content or s.lesson.text) for s in skills[:_MOST_USED])


def _own_words(step: Step) -> str:
    return "" if step.kind == "user" else f"{step.text} {dict(step.arguments)}"
