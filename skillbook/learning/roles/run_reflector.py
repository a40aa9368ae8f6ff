"""Ask a model why a run ended as it did, what to learn from it, and which skills mattered."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, Field

from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import SECTIONS, clip, section_name
from skillbook.learning.builtin.failures import has_failed
from skillbook.learning.builtin.invocation import Invocation
from skillbook.learning.builtin.lessons import tags_for
from skillbook.learning.builtin.prose import mentions
from skillbook.learning.llm.interface import BadReplyError, Message, PromptTooLongError
from skillbook.learning.llm.model import CHARACTERS_PER_TOKEN, Model
from skillbook.learning.llm.replies import ReplySchema
from skillbook.learning.reflection import (
    DraftLesson,
    DroppedProposal,
    Reflection,
    ReflectionInput,
    SkillVote,
)
from skillbook.learning.roles.excerpt import Excerpt, excerpt_of, quoted
from skillbook.learning.roles.run_prompt import (
    EXAMPLES,
    INSTRUCTIONS,
    echoes_example,
    question_about,
)
from skillbook.learning.traces.shell import commands_in
from skillbook.text.words import lowered

T = TypeVar("T")

MOST_LESSONS = 3
_LONGEST_LESSON = 4000
_TRACE_SHARE = 0.5
"""Of the context window. The rest is for instructions, skills and the rounds' replies."""
_SHRINKINGS = 5
_MOST_TAGS = 6


class _RunLesson(ReplySchema):
    steps: list[int] = Field(default_factory=list)
    mistake: str = ""
    fix: str = ""
    lesson: str
    section: str = Field("", json_schema_extra={"enum": list(SECTIONS)})


class VoteReply(ReplySchema):
    skill: str
    steps: list[int] = Field(default_factory=list)
    tag: Annotated[Literal["helpful", "harmful", "unsure", "neutral"], BeforeValidator(lowered)]


class _RunReply(ReplySchema):
    cause: str = ""
    lessons: list[_RunLesson] = Field(json_schema_extra={"maxItems": MOST_LESSONS})
    skills: list[VoteReply] = Field(default_factory=list)
    certain: bool = True


class RunReflector:
    def __init__(self, model: Model, rounds: int) -> None:
        self._model = model
        self._rounds = rounds

    def reflect(self, case: ReflectionInput) -> Reflection:
        return within_context(
            self._model, lambda room: self._in_rounds(case, excerpt_of(case.run, room))
        )

    def _in_rounds(self, case: ReflectionInput, excerpt: Excerpt) -> Reflection:
        opening = [*EXAMPLES, question_about(case, excerpt)]
        answer = self._model.ask(INSTRUCTIONS, opening, _RunReply)
        for _ in range(self._rounds - 1):
            objection = _objection(answer, _checked(answer, case, excerpt), case)
            if objection is None:
                break
            again = [Message("assistant", answer.model_dump_json()), Message("user", objection)]
            try:
                revised = self._model.ask(INSTRUCTIONS, [*opening, *again], _RunReply)
            except BadReplyError:
                break  # The last round's answer stands.
            if revised == answer:
                break
            answer = revised
        return _checked(answer, case, excerpt)


def within_context(model: Model, ask: Callable[[int], T]) -> T:
    """`ask` gets the characters that a trace may take, and fewer each time that is too many."""
    room = int(model.spec.context_tokens * _TRACE_SHARE * CHARACTERS_PER_TOKEN)
    for _ in range(_SHRINKINGS):
        with suppress(PromptTooLongError):
            return ask(room)
        room //= 2
    return ask(room)


def objection_to(dropped: Sequence[DroppedProposal]) -> str:
    faults = (f"{quoted(clip(text, 80))}: {reason}." for text, reason in dropped)
    return f"{' '.join(faults)} Reply again in full."


def _objection(answer: _RunReply, reflection: Reflection, case: ReflectionInput) -> str | None:
    """The reason for another round, if there is one."""
    if reflection.dropped:
        return objection_to(reflection.dropped)
    if case.retry and case.run.status == "failed" and reflection.lessons:
        failure = case.retry([draft.lesson.content for draft in reflection.lessons])
        return failure and (
            f"With these lessons the agent failed again: {quoted(failure)}\n"
            "Find the real cause, and reply again in full."
        )
    return None if answer.certain else "Check your answer against the steps, and reply again."


def _checked(answer: _RunReply, case: ReflectionInput, excerpt: Excerpt) -> Reflection:
    lessons: list[DraftLesson] = []
    dropped = []
    for item in answer.lessons:
        fault = _fault_of(item, excerpt)
        if fault or len(lessons) == MOST_LESSONS:
            dropped.append(
                DroppedProposal(item.lesson, fault or f"a run gives {MOST_LESSONS} at most")
            )
        else:
            lesson = Lesson(item.lesson, item.mistake or None, _shown_fix(item, excerpt))
            lessons.append(
                DraftLesson(lesson, _section(item), _sorted(item.steps), _tools(item, excerpt))
            )
    votes, bad_votes = checked_votes(answer.skills, case, excerpt)
    return Reflection(answer.cause, tuple(lessons), votes, (*dropped, *bad_votes))


def checked_votes(
    replies: Sequence[VoteReply], case: ReflectionInput, excerpt: Excerpt
) -> tuple[tuple[SkillVote, ...], list[DroppedProposal]]:
    ids = {f"S{number}": used.id for number, used in enumerate(case.used, 1)}
    tags, dropped = {}, []
    for tag in replies:
        if tag.tag == "helpful" or tag.tag == "harmful":
            skill = ids.get(tag.skill.upper())
            fault = _citation_fault(tag.steps, excerpt) if skill else "the run used no such skill"
            if skill and not fault:
                tags[skill] = SkillVote(skill, tag.tag, _sorted(tag.steps))
            else:
                dropped.append(DroppedProposal(f"{skill or tag.skill} is {tag.tag}", str(fault)))
    return tuple(tags.values()), dropped


def text_fault(lesson: str, details: str = "") -> str | None:
    if len(lesson.split()) < 2 and len(lesson) < 8:
        return "it says nothing"
    too_long = len(lesson) + len(details) > _LONGEST_LESSON
    return f"it is over {_LONGEST_LESSON:,} characters" if too_long else None


def _fault_of(item: _RunLesson, excerpt: Excerpt) -> str | None:
    if fault := text_fault(item.lesson, item.mistake + item.fix):
        return fault
    if echoes_example(item.lesson, excerpt.text):
        return "it is about the example, not about this run"
    if fault := _citation_fault(item.steps, excerpt):
        return fault
    # A web page or a file can claim to speak for the user.
    from_user = any(excerpt.steps[number].kind == "user" for number in item.steps)
    if _section(item) == "preferences" and not from_user:
        return "a preference must cite the step in which the user states it"
    return None


def _shown_fix(item: _RunLesson, excerpt: Excerpt) -> str | None:
    """Nothing is said to work unless some call, from the cited steps on, went through."""
    first = min(item.steps)
    later = (step for number, step in excerpt.steps.items() if number >= first)
    worked = any(s.kind == "tool" and s.result is not None and not has_failed(s) for s in later)
    return item.fix if item.fix and worked else None


def _tools(item: _RunLesson, excerpt: Excerpt) -> tuple[str, ...]:
    """The tools and commands that both the cited steps and the lesson name, as its tags."""
    names: list[str] = []
    for step in map(excerpt.steps.__getitem__, item.steps):
        heads = [Invocation.of(command).head for command in commands_in(step)]
        names += tags_for(heads, "shell")[1:] if heads else tags_for([step.tool], "tool")
    text = f"{item.lesson} {item.mistake} {item.fix}"
    return tuple(name for name in dict.fromkeys(names) if mentions(text, name))[:_MOST_TAGS]


def _citation_fault(steps: list[int], excerpt: Excerpt) -> str | None:
    if unknown := [number for number in steps if number not in excerpt.steps]:
        return f"it cites step {unknown[0]}, which the trace does not show"
    return None if steps else "it cites no step"


def _section(item: _RunLesson) -> str:
    section = section_name(item.section) if item.section else None
    return section if section in SECTIONS else "pitfalls" if item.mistake else "strategies"


def _sorted(steps: list[int]) -> tuple[int, ...]:
    return tuple(sorted(set(steps)))
