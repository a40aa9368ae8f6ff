"""Ask a model what a session's digest teaches, and check each lesson against its quote."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import SECTIONS, section_name
from skillbook.domain.run import Step
from skillbook.domain.skill import About
from skillbook.domain.triggers import Trigger, checked_trigger
from skillbook.errors import InvalidError
from skillbook.learning.builtin_reflector import remembered_lessons
from skillbook.learning.llm.interface import BadReplyError, Message
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.replies import ReplySchema
from skillbook.learning.reflection import (
    Basis,
    DraftLesson,
    DroppedProposal,
    Reflection,
    ReflectionInput,
)
from skillbook.learning.roles.digest import digests_of
from skillbook.learning.roles.excerpt import Excerpt, arguments_text
from skillbook.learning.roles.run_reflector import (
    VoteReply,
    checked_votes,
    objection_to,
    text_fault,
    within_context,
)
from skillbook.learning.roles.session_prompt import INSTRUCTIONS, question_about
from skillbook.text.words import lowered

_SHORTEST_QUOTE = 6
_MOST_TRIGGERS = 6
_NAME_WORDS = 5


class TriggerReply(ReplySchema):
    always: bool = False
    command: str = ""
    edit: str = ""
    error: str = ""
    prompt: str = ""
    with_: str = Field("", alias="with")
    without: str = ""
    existing: bool = False


class _SessionLesson(ReplySchema):
    quote: str = ""
    basis: Annotated[Basis, BeforeValidator(lowered)] = "implied"
    lesson: str
    name: str = ""
    about: Annotated[About, BeforeValidator(lowered)] = "project"
    section: str = Field("", json_schema_extra={"enum": list(SECTIONS)})
    when: list[TriggerReply] = Field(default_factory=list)
    steps: SkipJsonSchema[list[int]] = Field(default_factory=list)
    """A `command:` script that was written for runs cites steps, and quotes nothing."""


class _SessionReply(ReplySchema):
    lessons: list[_SessionLesson]
    skills: list[VoteReply] = Field(default_factory=list)


class SessionReflector:
    def __init__(self, model: Model, rounds: int) -> None:
        self._model = model
        self._rounds = rounds

    def reflect(self, case: ReflectionInput) -> Reflection | None:
        new_from = case.part.new_from if case.part else 0

        def read(room: int) -> list[Reflection]:
            return [self._read(case, page) for page in digests_of(case.run.steps, new_from, room)]

        if not (pages := within_context(self._model, read)):
            return None
        lessons = [draft for page in pages for draft in page.lessons]
        # What the person marked with `remember:` is kept even if the model passes over it.
        for marked in remembered_lessons(case):
            same = [i for i, draft in enumerate(lessons) if _overlaps(draft, marked)]
            lessons += [] if same else [marked]
            for index in same:
                about = lessons[index].about if marked.about == "project" else marked.about
                lessons[index] = replace(
                    lessons[index], tags=marked.tags, basis="stated", about=about
                )
        return Reflection(
            lessons=tuple(lessons),
            votes=tuple(vote for page in pages for vote in page.votes),
            dropped=tuple(item for page in pages for item in page.dropped),
        )

    def _read(self, case: ReflectionInput, digest: Excerpt) -> Reflection:
        messages = [question_about(case, digest)]
        reply = self._model.ask(INSTRUCTIONS, messages, _SessionReply)
        faults = [
            DroppedProposal(item.lesson, why)
            for item in reply.lessons
            if (why := _fault(item, digest))
        ]
        if faults and self._rounds > 1:
            said = reply.model_dump_json(by_alias=True, exclude_defaults=True)
            messages += [Message("assistant", said), Message("user", objection_to(faults))]
            with suppress(BadReplyError):  # Then the first reply stands.
                reply = self._model.ask(INSTRUCTIONS, messages, _SessionReply)
        votes, dropped = checked_votes(reply.skills, case, digest)
        lessons = []
        for item in reply.lessons:
            if fault := _fault(item, digest):
                dropped.append(DroppedProposal(item.lesson, fault))
            else:
                lessons.append(_draft(item, digest, dropped))
        return Reflection("", tuple(lessons), votes, tuple(dropped))


def _fault(item: _SessionLesson, digest: Excerpt) -> str | None:
    if fault := text_fault(item.lesson):
        return fault
    sources = _sources(item, digest)
    # A web page or a file can claim to speak for the user.
    needs_user = item.basis != "observed" if item.quote else item.section == "preferences"
    if needs_user and not any(step.kind == "user" for step in sources):
        return "its quote must be copied exactly from one turn that the user typed"
    return None if sources else "its quote must be copied exactly from the failed call or its error"


def _sources(item: _SessionLesson, digest: Excerpt) -> list[Step]:
    """The steps that bear the lesson out: the first turn that holds its quote, else such a call."""
    if not item.quote:
        return [digest.steps[number] for number in item.steps if number in digest.steps]
    quote = _comparable(item.quote)
    for step in sorted(digest.steps.values(), key=lambda step: (step.kind != "user", step.number)):
        call = f"{arguments_text(step)} {step.result or ''}"
        text = _comparable(step.text if step.kind == "user" else call)
        if quote and quote in text and (len(quote) >= _SHORTEST_QUOTE or quote == text):
            return [step]
    return []


def _draft(item: _SessionLesson, digest: Excerpt, dropped: list[DroppedProposal]) -> DraftLesson:
    sources, triggers = _sources(item, digest), list[Trigger]()
    for given in item.when[:_MOST_TRIGGERS]:
        try:
            triggers.append(checked_trigger(given.model_dump(by_alias=True)))
        except InvalidError as error:
            shown = given.model_dump_json(by_alias=True, exclude_defaults=True)
            dropped.append(DroppedProposal(f"the trigger {shown}", str(error)))
    from_user = any(step.kind == "user" for step in sources)
    section = section_name(item.section) if item.section else None
    return DraftLesson(
        Lesson(item.lesson),
        section if section in SECTIONS else "preferences" if from_user else "pitfalls",
        tuple(step.number for step in sources),
        name=" ".join(re.split(r"[\s_]+", item.name)[:_NAME_WORDS]),
        when=tuple(triggers),
        about=item.about,
        # Without a quote, nothing shows that the person stated it.
        basis=item.basis if item.quote else "implied" if from_user else "observed",
        quote=item.quote,
    )


def _overlaps(draft: DraftLesson, marked: DraftLesson) -> bool:
    one, other = _comparable(draft.quote), _comparable(marked.quote)
    return bool(one) and draft.steps == marked.steps and (one in other or other in one)


def _comparable(text: str) -> str:
    """Its words alone, since models tidy quotation marks, capitals and line breaks."""
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold()))
