"""Read from a lesson's wording which calls go against it, and which follow it.

A trigger alone does not tell: `git commit` may fire "Write the subject in the imperative". Where
the wording leaves a doubt, a call counts as neither.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from skillbook.domain.skill import Skill
from skillbook.domain.triggers import Trigger
from skillbook.text.negation import NEGATED_CLAUSE

_CONDITION = re.compile(r"(?i)\b(?:if|when|while|after|for|on|to|with|from)\b")
_ENDS_A_COMMAND = r"(?=`|\s*$| (?:here|directly|yourself|or|and|in this)\b)"
_INTRODUCED = re.compile(r"(?i)\b(?:use|using|run|with|via|through|prefer|pass|call)\s+([\w./:-]+)")
_CODE = re.compile(r"`+([^`]+)`+")
_WORD = re.compile(r"[\w.@/:-]*\w")


def marks_mistake(skill: Skill, trigger: Trigger) -> bool:
    """Whether a call that fires this trigger goes against the lesson."""
    if "error" in trigger:
        return False
    if skill.stop or trigger.keys() & {"without", "existing"}:
        return True
    wrong = " ; ".join(_forbidden_outright(skill))
    if "with" in trigger:
        return str(trigger["with"]).rstrip("(") in " ".join(_forbidden(skill))
    if "edit" in trigger:
        return bool(re.search(r"(?i)\b(?:edit|modify|change|touch)\b(?!s)", wrong))
    return any(
        re.search(rf"(?<![\w-]){re.escape(str(trigger['command']))}{_ENDS_A_COMMAND}", clause)
        for clause in _forbidden_outright(skill)
    ) or _forbids_program(skill, str(trigger["command"]))


def advice_in(skill: Skill) -> str:
    """The lesson without what it forbids."""
    return _without_forbidden(skill.content, skill.correct_approach)


def advised_words(skill: Skill) -> set[str]:
    """The programs, subcommands and options that the lesson says to use."""
    text = advice_in(skill)
    options = (word for word in _WORD.findall(text) if word.startswith("-"))
    return words_in((*_CODE.findall(text), *_INTRODUCED.findall(text), *options))


def words_in(texts: Iterable[str]) -> set[str]:
    return {word.removeprefix("./") for text in texts for word in _WORD.findall(text)}


def _forbids_program(skill: Skill, command: str) -> bool:
    """As "Use pnpm, never npm" does for `npm install`."""
    program, _, rest = command.partition(" ")
    return bool(rest) and marks_mistake(skill, {"command": program})


def _forbidden(skill: Skill) -> list[str]:
    text = _text(skill.content, skill.correct_approach)
    return [found[0] for found in NEGATED_CLAUSE.finditer(text) if not found["condition"]]


def _forbidden_outright(skill: Skill) -> list[str]:
    return [c for c in _forbidden(skill) if not _CONDITION.search(_CODE.sub("", c))]


@lru_cache(maxsize=1 << 10)
def _without_forbidden(content: str, approach: str | None) -> str:
    return NEGATED_CLAUSE.sub(" ", _text(content, approach))


def _text(content: str, approach: str | None) -> str:
    return " ".join(f"{content.rstrip('.')}. {approach or ''}".split())
