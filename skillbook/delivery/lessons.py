"""Skills as tool calls need them, and the lessons for a prompt."""

from collections.abc import Callable, Container, Iterable, Sequence

from skillbook.delivery.lesson_text import lesson_line
from skillbook.domain.skill import Skill
from skillbook.recall.context import entry_text
from skillbook.stale.checkout import ProjectCheckout
from skillbook.text.tokens import count_tokens
from skillbook.triggers.derived import candidate_of
from skillbook.triggers.index import TriggeredLesson, file_state
from skillbook.triggers.picking import MOST_SKILLS, pick

_MOST_TOKENS = 1_800
_PREFACE = "These lessons from earlier work may bear on this request."
_TRUST = {
    "verified": "",
    "candidate": " A candidate is unproven.",
    "disputed": " A disputed one has done harm, and waits for review.",
}


def triggered_lessons(
    skills: Iterable[Skill], checkout: ProjectCheckout | None = None
) -> list[TriggeredLesson]:
    """Those that have triggers, with what is stale in the checkout marked."""
    lessons = []
    for skill in skills:
        if (c := candidate_of(skill)).triggers:
            line = lesson_line(checkout.marked(skill) if checkout else skill)
            files = [file_state(*file) for file in checkout.looked_at.items()] if checkout else []
            lessons.append(TriggeredLesson(line, c.id, c.triggers, c.own, c.stop, c.worth, files))
    return lessons


def lessons_for_prompt(
    prompt: str,
    skills: Sequence[Skill],
    search: Callable[[str, int], Sequence[Skill]],
    had: Container[str],
    known: Container[Skill] = (),
) -> list[Skill]:
    """Those that its words trigger come before those that a search finds."""
    by_id = {s.id: s for s in skills if "prompt" in s.trigger_line and s.id not in had}
    triggered = [by_id[firing.id] for firing in pick(map(candidate_of, by_id.values()), prompt)]
    found = {skill.id: skill for skill in (*triggered, *search(prompt, MOST_SKILLS))}
    return [s for s in found.values() if s.id not in had and s not in known][:MOST_SKILLS]


def prompt_text(skills: Sequence[Skill]) -> str:
    """Each lesson is whole, or else only named."""
    entries = []
    room = _MOST_TOKENS
    for skill in skills:
        text = entry_text(skill)
        if count_tokens(text) > room:
            text = f"{lesson_line(skill)}\n\n"
        entries.append(text)
        room -= count_tokens(text)
    legend = "".join(dict.fromkeys(_TRUST[skill.status] for skill in skills))
    return f"{_PREFACE}{legend}\n\n{''.join(entries)}" if entries else ""
