"""The triggers of a skill: its own, or else those that its text plainly shows."""

import re

from skillbook.triggers.picking import Candidate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from skillbook.domain.skill import Skill
    from skillbook.domain.triggers import Trigger


def triggers_of(skill: "Skill") -> "list[Trigger]":
    """A stop acts only on `skill.when`, never on a derived trigger."""
    return skill.when or derived_triggers(skill.body)


def candidate_of(skill: "Skill") -> Candidate:
    worth = skill.effectiveness + skill.pinned
    return Candidate(skill.id, triggers_of(skill), bool(skill.when), skill.stop, worth)


def derived_triggers(text: str) -> "list[Trigger]":
    found: list[Trigger] = []
    for span in re.findall(r"`([^`\n]{1,200})`", text):
        if command := re.match(r"[a-z][\w-]* [a-z][\w:-]*(?= |$)", span):
            found.append({"command": command[0]})
        elif re.fullmatch(r"[\w.*/-]*(?:/|\*)[\w.*/-]*", span):
            found.append({"edit": span})
    return found
