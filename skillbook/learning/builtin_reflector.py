"""The reflector that needs no model. It takes `remember:` rules, and mistakes with their cures."""

from collections.abc import Iterator
from dataclasses import replace

from skillbook.domain.lesson import Lesson
from skillbook.domain.skill import About
from skillbook.learning.builtin import find_incidents
from skillbook.learning.reflection import DraftLesson, Reflection, ReflectionInput
from skillbook.text.remember import REMEMBERED, remembered_rules

_ABOUT: dict[str, About] = {"for me": "person", "on this machine": "machine"}


class BuiltInReflector:
    name = "built-in"

    def reflect(self, case: ReflectionInput) -> Reflection:
        # All of a resumed session is read again, because a cure can come a part after its error.
        own_from = case.part.own_from if case.part else 0
        run = replace(case.run, steps=tuple(s for s in case.run.steps if s.number >= own_from))
        incidents = tuple(replace(each, run_key=case.key) for each in find_incidents(run))
        return Reflection(lessons=tuple(remembered_lessons(case)), incidents=incidents)


def remembered_lessons(case: ReflectionInput) -> Iterator[DraftLesson]:
    """Only in a session: in a benchmark's run, the user is a script or a simulation."""
    for step in case.run.steps:
        if case.part and step.kind == "user" and step.number >= case.part.new_from:
            for rule, scope in remembered_rules(step.text).items():
                draft = DraftLesson(Lesson(rule), "preferences", (step.number,), (REMEMBERED,))
                yield replace(draft, basis="stated", quote=rule, about=_ABOUT.get(scope, "project"))
