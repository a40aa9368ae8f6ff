"""Whether a call of a tool that is neither a shell nor an editor follows a lesson.

Such a tool has few, named arguments, so even a first call can show that a lesson was heeded.
"""

import re
from collections.abc import Sequence

from skillbook.delivery.attempts import CallAttempt
from skillbook.delivery.lesson_wording import advice_in, marks_mistake, words_in
from skillbook.domain.skill import Skill
from skillbook.learning.builtin.failures import has_failed, is_own_tool
from skillbook.learning.traces.shell import command_line
from skillbook.triggers.call import ToolCall
from skillbook.triggers.matching import fires, holds


def is_named_tool(attempt: CallAttempt) -> bool:
    """A coding agent's own tools, such as Read, count only where they fire a lesson."""
    is_other = not attempt.paths and command_line(attempt.step) is None
    return is_other and (bool(attempt.fired) or not is_own_tool(attempt.step))


def corrects(skill: Skill, attempt: CallAttempt, other: CallAttempt) -> bool:
    """Whether `other` does what the lesson says, after `attempt` has fired it."""
    if other.step.tool != attempt.step.tool:
        return _advises(skill, other)
    trigger, before, after = attempt.fired[skill.id], attempt.step.arguments, other.step.arguments
    if "without" in trigger or ("with" in trigger and skill.id in attempt.stopped_by):
        return True
    changed = {name for name in (*before, *after) if before.get(name) != after.get(name)}
    return "error" in trigger and bool(changed & words_in([advice_in(skill)]))


def heeds(skill: Skill, attempt: CallAttempt, earlier: Sequence[CallAttempt]) -> bool:
    """Whether the call follows a lesson that the agent had, with no mistake to correct."""
    named = f"{skill.body} {skill.trigger_line}".lower()
    if _name(attempt).lower() not in named and "*" not in skill.trigger_line:
        return False  # Most lessons are about another tool, and this is the quick way to tell.
    if _advises(skill, attempt) and _comes_in_order(skill, attempt, earlier):
        return True
    fired = attempt.fired.get(skill.id)
    if fired and marks_mistake(skill, fired):
        return False
    call = ToolCall(attempt.step.tool, attempt.step.arguments)
    for trigger in (trigger for trigger in skill.when if "without" in trigger):
        wider = {key: value for key, value in trigger.items() if key != "without"}
        if fires(wider, call):
            return holds(call.argument_text, str(trigger["without"]))
    return _advises(skill, attempt) and (
        _replaces_another(skill) or _passes_argument(skill, attempt, call)
    )


def _comes_in_order(skill: Skill, attempt: CallAttempt, earlier: Sequence[CallAttempt]) -> bool:
    """As "Call `verify` before `transfer`" asks, or "Before `transfer`, call `verify`"."""
    text, last = advice_in(skill), _name(attempt)
    done = (each for each in earlier if each.ended < attempt.began and not each.stopped_by)
    firsts = {_name(each) for each in done if _advises(skill, each) and not has_failed(each.step)}
    for first in firsts - {last}:
        either = rf"\b({re.escape(first)}|{re.escape(last)})\b"
        found = re.search(rf"(?i)\b(?:(before|then)|after|once)\b.*?{either}", text)
        if found and found[2] == (last if found[1] else first):
            return True
    return False


def _replaces_another(skill: Skill) -> bool:
    """As "Use `search_fares`, never `list_fares`" asks."""
    barred = [t["command"] for t in skill.when if [*t] == ["command"] and marks_mistake(skill, t)]
    return bool(barred) and words_in([advice_in(skill)]).isdisjoint(barred)


def _passes_argument(skill: Skill, attempt: CallAttempt, call: ToolCall) -> bool:
    """A value's form cannot be checked, except that the lesson's error stays away."""
    text = advice_in(skill)
    if pairs := re.findall(r"`(\w+=[\w.-]+)`", text):
        return all(holds(call.argument_text.casefold(), pair.casefold()) for pair in pairs)
    given = {name for name, value in attempt.step.arguments.items() if value is not None}
    if skill.error_pattern or any("error" in trigger for trigger in skill.when):
        return bool(given & words_in([text])) and skill.id not in attempt.fired
    asked = r"(?i)\b(?:pass|give|include|send) (?:the |an? )?`?(\w+)`? (?:to|when|whenever)\b"
    return not given.isdisjoint(re.findall(asked, text))


def _advises(skill: Skill, attempt: CallAttempt) -> bool:
    """A name that is also a plain word, such as `book`, counts only where it is meant as one."""
    name, text = _name(attempt), advice_in(skill)
    if name not in text:
        return False
    lead = r"(?:`|\b[Cc]all(?:ing|s)? |\b[Uu]se )" if name.isalpha() and name.islower() else ""
    return bool(re.search(rf"{lead}(?:\w+__)?(?<![^\W_]){re.escape(name)}\b", text))


def _name(attempt: CallAttempt) -> str:
    return attempt.step.tool.rpartition("__")[2]
