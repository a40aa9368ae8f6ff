"""A lesson in a line, as the playbook and a tool call show it."""

from skillbook.domain.naming import clip
from skillbook.domain.skill import PROJECT, Skill
from skillbook.recall.context import LONG_LESSON_CHARACTERS, is_long, needs_description


def lesson_line(skill: Skill) -> str:
    """A long lesson is only described, and never cut short."""
    if is_long(skill):
        described = clip(skill.description, LONG_LESSON_CHARACTERS)
        text = f"{described} (It is long; get_skill has its text.)"
    else:
        text = f"{skill.description} {_rule(skill)}" if needs_description(skill) else _rule(skill)
    # Line breaks are part of what a block of code means.
    text = "\n  ".join(text.splitlines()) if "```" in text else " ".join(text.split())
    doubt = "(disputed) " if skill.status == "disputed" else ""
    layer = "" if skill.layer == PROJECT else f"(layer: {skill.layer}) "
    return f"[{' '.join(skill.id.split())}] {layer}{doubt}{skill.stale_note}{text}"


def _rule(skill: Skill) -> str:
    lesson = skill.lesson
    if not lesson.correct_approach:
        return lesson.text
    return f"{lesson.content or lesson.error_pattern or ''} What works: {lesson.correct_approach}"
