"""Format skills as one text: an ACE playbook, JSON, or a list for an agent's rules file."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from skillbook.domain.naming import SECTIONS
from skillbook.domain.skill import Skill
from skillbook.exchange.marked_section import marked
from skillbook.exchange.readers.ace_text import OUR_ID

# ACE's curator files a new bullet under these headings, so its code can carry on from an export.
_ACE_HEADINGS = {
    "strategies": "STRATEGIES & INSIGHTS",
    "pitfalls": "COMMON MISTAKES TO AVOID",
    "snippets": "CODE SNIPPETS & TEMPLATES",
    "formulas": "FORMULAS & CALCULATIONS",
    "apis": "APIs TO USE FOR SPECIFIC INFORMATION",
    "checks": "VERIFICATION CHECKLIST",
    "context-clues-and-indicators": "CONTEXT CLUES & INDICATORS",
}


def in_order(skills: Sequence[Skill]) -> list[Skill]:
    """No vote moves a lesson, so exports of one book differ only where it has changed."""
    rank = {section: number for number, section in enumerate(SECTIONS)}
    return sorted(skills, key=lambda s: (rank.get(s.section, len(rank)), s.section, s.name, s.id))


def ace_text(skills: Sequence[Skill]) -> str:
    lines = []
    for section, group in _sections(skills):
        words = re.sub(r"[-\s]+", " ", section)
        lines.append(
            f"## {_ACE_HEADINGS.get(section, words.upper() if words.isascii() else words)}"
        )
        lines += map(_bullet, group)
        lines.append("")
    return "\n".join(lines or [f"## {heading}\n" for heading in _ACE_HEADINGS.values()])


def json_text(skills: Sequence[Skill]) -> str:
    # The parts of a body, and what only locates a skill in this book, would repeat or mislead.
    derived = ("content", "error_pattern", "correct_approach", "path", "state", "version")
    items = [{k: v for k, v in skill.to_dict().items() if k not in derived} for skill in skills]
    return json.dumps({"skillbook": 1, "skills": items}, indent=2, ensure_ascii=False) + "\n"


def rules_section(skills: Sequence[Skill]) -> str:
    """Without counters, so that votes leave the project's file unchanged."""
    lines = ["## Lessons from earlier work", ""] if skills else []
    for section, group in _sections(skills):
        lines += [f"### {title_of(section)}", "", *map(list_item, group), ""]
    return marked("\n".join(lines) + "\n")


def list_item(skill: Skill, *, with_id: bool = True) -> str:
    # A heading or a code block counts as one only at the start of a line.
    opens_block = re.match(r"#|```|~~~|[-*+>|] |\d+[.)] ", skill.body)
    return (f"- [{skill.id}]" if with_id else "-") + ("\n  " if opens_block else " ") + _text(skill)


def title_of(topic: str) -> str:
    return "APIs" if topic == "apis" else re.sub(r"[-\s]+", " ", topic).capitalize()


def _bullet(skill: Skill) -> str:
    # An adopted skill may have kept an ID of another form, under which an indent would be text.
    text = _text(skill) if OUR_ID.fullmatch(skill.id) else skill.body or skill.description
    return f"[{skill.id}] helpful={skill.helpful} harmful={skill.harmful} :: {text}"


def _text(skill: Skill) -> str:
    """Later lines are indented, which keeps a lesson's headings and bullets inside it."""
    return re.sub(r"(\n|\r)(?=[^\n])", r"\1  ", skill.body or skill.description)


def _sections(skills: Sequence[Skill]) -> Iterator[tuple[str, Iterator[Skill]]]:
    return groupby(skills, key=lambda skill: skill.section)
