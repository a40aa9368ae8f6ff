"""Build the playbook for a prompt within a token budget. No lesson is cut short."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any

from skillbook.domain.naming import SECTIONS, generate_description
from skillbook.domain.skill import PROJECT, Skill
from skillbook.text.tokens import count_tokens
from skillbook.text.words import one_line

LONG_LESSON_CHARACTERS = 700
_PRECEDENCE = "Lessons that name no layer are the project's, and win where two disagree.\n"
_WORD = re.compile(r"\w{3,}")

if TYPE_CHECKING:
    from skillbook.recall.search.ranking import Searcher


class Context(str):
    """The text itself, which also knows what went into it."""

    skills: tuple[Skill, ...] = ()
    complete: bool = True
    """Every lesson that the reader may follow is in it."""

    @property
    def tokens(self) -> int:
        return count_tokens(self)

    def to_dict(self) -> dict[str, Any]:
        skills = [skill.summary() for skill in self.skills]
        return {"text": self, "tokens": self.tokens, "complete": self.complete, "skills": skills}


def context_for(
    task: str | None, skills: Sequence[Skill], budget: int, searcher: Callable[[], "Searcher"]
) -> Context:
    """Over budget, the best match for the task comes first, then what is pinned, then the rest."""

    def ranked() -> list[Skill]:
        if not task:
            return best_first(skills)
        relevant = searcher().rank(task, skills, len(skills))
        return [*relevant[:1], *best_first(s for s in skills if s.pinned), *relevant[1:]]

    return build_context(skills, budget, ranked)


def build_context(
    skills: Sequence[Skill], budget: int, ranked: Callable[[], Iterable[Skill]]
) -> Context:
    """All of `skills` if they fit; else, in the order of `ranked`, each one that still does."""
    budget -= count_tokens(precedence_note(skills))
    chosen = list(skills) if fits(skills, budget) else _filled(ranked(), budget)
    # Votes move no lesson, so a prompt cache holds up to the first counter that has changed.
    chosen.sort(key=lambda skill: (_section_rank(skill.section), skill.section, skill.id))
    context = Context(
        precedence_note(chosen)
        + "".join(
            _heading(section) + "".join(map(entry_text, group))
            for section, group in groupby(chosen, key=lambda skill: skill.section)
        ).rstrip()
    )
    context.skills, context.complete = tuple(chosen), len(chosen) == len(skills)
    return context


def precedence_note(skills: Sequence[Skill]) -> str:
    """Empty unless the project's own lessons stand beside those of another layer."""
    layers = {skill.layer for skill in skills}
    return _PRECEDENCE if PROJECT in layers and len(layers) > 1 else ""


def entry_text(skill: Skill) -> str:
    """One lesson as an agent is shown it. Indenting keeps its own headings inside it."""
    counters = f"helpful={skill.helpful} harmful={skill.harmful} {skill.status}"
    counters += "" if skill.layer == PROJECT else f" layer={skill.layer}"
    text = f"{skill.description}\n{skill.body}" if needs_description(skill) else skill.body
    lines = (f"  {line}" if line else "" for line in text.strip().splitlines())
    return (
        f"[{one_line(skill.id)}] {counters} :: {skill.stale_note}"
        + "\n".join(lines).lstrip()
        + "\n\n"
    )


@lru_cache(maxsize=1 << 14)
def entry_tokens(skill: Skill) -> int:
    return count_tokens(entry_text(skill))


def heading_tokens(section: str) -> int:
    return count_tokens(_heading(section))


def best_first(skills: Iterable[Skill]) -> list[Skill]:
    """Pinned first, then what has helped most."""
    return sorted(
        skills, key=lambda s: (not s.pinned, -s.effectiveness, s.status != "verified", s.id)
    )


def fits(skills: Sequence[Skill], budget: int) -> bool:
    budget -= sum(map(heading_tokens, {skill.section for skill in skills}))
    return all(used <= budget for used in accumulate(map(entry_tokens, skills)))


def _filled(ranked: Iterable[Skill], budget: int) -> list[Skill]:
    chosen: dict[tuple[str, str], Skill] = {}
    sections: set[str] = set()
    for skill in ranked:
        heading = 0 if skill.section in sections else heading_tokens(skill.section)
        place = skill.layer, skill.path
        if place not in chosen and (cost := heading + entry_tokens(skill)) <= budget:
            chosen[place] = skill
            sections.add(skill.section)
            budget -= cost
    return list(chosen.values())


def is_long(skill: Skill) -> bool:
    """Too long for a line of the playbook that a hook gives."""
    return len(skill.body) > LONG_LESSON_CHARACTERS


def needs_description(skill: Skill) -> bool:
    """Only the description may say when a lesson applies. Most just repeat the body."""
    if not skill.body:
        return True
    if skill.description == generate_description(skill.lesson, skill.tags):
        return False
    words = {*_WORD.findall(skill.description.casefold())}
    return 3 * len(words - {*_WORD.findall(skill.body.casefold())}) > len(words)


def _heading(section: str) -> str:
    return f"## {one_line(section)}\n"


def _section_rank(section: str) -> int:
    return SECTIONS.index(section) if section in SECTIONS else len(SECTIONS)
