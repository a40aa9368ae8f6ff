"""Find triggers that are well formed and yet cannot do what their author meant."""

import re

from skillbook.domain.skill import Skill
from skillbook.domain.triggers import Trigger, format_triggers, parse_triggers
from skillbook.errors import InvalidError
from skillbook.text.words import subject_words
from skillbook.triggers.globs import glob_matches
from skillbook.triggers.picking import can_stop

_EVERYDAY_COMMANDS = frozenset(("cd", "ls", "cat", "echo", "git", "bash", "sh"))
_EVERYDAY_OUTPUT = frozenset(("error", "errors", "err", "fail", "failed", "failure", "warning"))
_UNLIKE_FILES = ("a/b/c/main.py", "docs/x/guide.md", "q/7/Z.zz")
_PATTERN_SIGNS = re.compile(r"^\^|\w\$$|(?<![\w:.])\\[bdsw]|\\[bdsw][+*]|\\[.(]|\(\?[a-z:=!]")
# In code and in globs these are everyday text: `import java.util.*`, `main.*`, `(a|b)`.
_PATTERN_SIGNS_IN_WORDS = re.compile(r"\.[*+]|\w\|\w|\][*+]")


def why_unusable(skill: Skill) -> str | None:
    """For one of our own files. Another tool's skill may use the key `when` for prose."""
    try:
        triggers = parse_triggers(skill.trigger_line)
    except InvalidError as error:
        example = "command 'go test' without -race or edit '*.sql'"
        return f"its triggers cannot be read: {error}. They are written as: {example}"
    if skill.stop and not any(map(can_stop, triggers)):
        return (
            "`stop` needs a command or edit trigger that says which calls to deny, and one that is "
            "derived from the text does not count; give one with --on-command or --on-edit"
        )
    return None


def faults_of(trigger: Trigger) -> dict[str, str]:
    """By the name of the lint rule, a phrase that names the trigger and the remedy."""
    shown, faults = format_triggers([trigger]), {}
    if is_too_broad(trigger):
        faults["broad-trigger"] = (
            f"the trigger `{shown}` fires on nearly everything; narrow it, or use `always`"
        )
    if is_regular_expression(trigger):
        faults["regex-trigger"] = (
            f"the trigger `{shown}` looks like a regular expression, but is matched as it stands; "
            "write plain words or a glob, with one trigger for each alternative"
        )
    return faults


def is_too_broad(trigger: Trigger) -> bool:
    kind, text = next(iter(trigger)), str(next(iter(trigger.values())))
    if kind == "always" or "with" in trigger:
        return False
    if kind == "command":
        return text in _EVERYDAY_COMMANDS or not text.strip("* ")
    if kind == "edit":
        return all(glob_matches(text, path) for path in _UNLIKE_FILES)
    if kind == "error":
        too_short = len(text) < 3 and text.isascii()
        return too_short or text.casefold().strip(":!. ") in _EVERYDAY_OUTPUT
    return " " not in text and not subject_words(text)


def is_regular_expression(trigger: Trigger) -> bool:
    for key, value in trigger.items():
        text = str(value)
        if key == "edit":
            found = re.search(r"^\^|\$$|\\\.|^\.\*\.|/\.\*\.|\w\|\w", text)
        elif key in ("with", "without"):
            found = re.search(r"\\[bdsw][+*]|\(\?[a-z:=!]|\.\*\w", text)
        else:
            found = _PATTERN_SIGNS.search(text) or _PATTERN_SIGNS_IN_WORDS.search(text)
        if found:
            return True
    return False
