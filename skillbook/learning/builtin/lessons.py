"""Turn incidents into one lesson for each kind of mistake that has earned one."""

import re
from collections.abc import Mapping, Sequence

from skillbook.domain.lesson import Lesson
from skillbook.learning.builtin.advice import advice_for, best_cure, commonest
from skillbook.learning.builtin.incident import ClassifiedError, DrawnLesson, Incident
from skillbook.learning.builtin.preparations import is_reckless
from skillbook.learning.builtin.prose import FILLER, code, listed, quoted, stems_in

_RUNS_TO_RECUR = 2
_DESCRIPTION_LIMIT, _NAME_WORDS = 600, 5
_SUSPECTS_TYPO = re.compile(r"(?i)did you mean|similar|perhaps you meant")
_CHECKS = ("shortage", "unavailable", "state", "mismatch")
_SAYS_NOTHING = stems_in("something went wrong failed failure internal unexpected unknown occurred")


def draw_lessons(
    incidents: Sequence[Incident], seen_before: Mapping[str, int]
) -> list[DrawnLesson]:
    """`seen_before` counts, by signature, the earlier runs that showed a mistake."""
    groups: dict[str, list[Incident]] = {}
    for incident in incidents:
        groups.setdefault(incident.signature, []).append(incident)
    by_advice: dict[str, list[Incident]] = {}
    for _, group in sorted(groups.items()):
        if _teaches(group, _recurs(group, seen_before)):
            # Different errors that call for the very same advice are one lesson.
            by_advice.setdefault(advice_for(group, _error(group)).text, []).extend(group)
    findings = (_finding(group, _waits(group, seen_before)) for group in by_advice.values())
    return sorted(findings, key=lambda finding: (-len(finding.run_keys), finding.name))


def _recurs(group: list[Incident], seen_before: Mapping[str, int]) -> bool:
    earlier = max(seen_before.get(signature, 0) for signature in _signatures(group))
    return len({incident.run_key for incident in group}) + earlier >= _RUNS_TO_RECUR


def _signatures(group: list[Incident]) -> tuple[str, ...]:
    return tuple(sorted({name for i in group for name in (i.signature, *i.old_signatures)}))


def _waits(group: list[Incident], seen_before: Mapping[str, int]) -> bool:
    """What one session shows may be chance, unless the error itself names the cure."""
    if not all(incident.in_session for incident in group) or _recurs(group, seen_before):
        return False
    cure = best_cure(group) or max(group, key=lambda incident: len(incident.fixes))
    is_named = bool(cure.fixes) and all(fix.named for fix in cure.fixes)
    return not is_named or bool(_SUSPECTS_TYPO.search(cure.error.message))


def _teaches(group: list[Incident], recurs: bool) -> bool:
    """A cure was seen, the error spells out its rule, or the mistake recurs."""
    error = _error(group)
    if any(incident.advice for incident in group):
        return True
    if not stems_in(error.message) - _SAYS_NOTHING or is_reckless(error.message):
        return False
    if all(incident.in_session for incident in group):  # There, an error alone teaches nothing.
        return any(i.fixes and (i.lookup or i.fixes[0].named) for i in group)
    return any(incident.fixes for incident in group) or error.instructs or recurs


def _error(group: list[Incident]) -> ClassifiedError:
    return commonest(incident.error for incident in group)[0]


def _finding(group: list[Incident], waits: bool) -> DrawnLesson:
    error, medium = _error(group), group[0].medium
    advice = advice_for(group, error)
    tools = commonest(incident.tool for incident in group)
    label = advice.label or _label_from(tools[0], error)
    if error.kind == "mismatch":
        label = f"{error.subject} must add up"
    section = "checks" if error.kind in _CHECKS else "apis" if medium == "tool" else "pitfalls"
    return DrawnLesson(
        signatures=_signatures(group),
        lesson=Lesson(advice.text, _what_goes_wrong(group, tools), _what_works(group)),
        name=_name(label, tools[0]) or "avoid-tool-error",
        description=_description(advice.text),
        section=section,
        tags=tags_for(tools, medium),
        run_keys=tuple(sorted({incident.run_key for incident in group})),
        when=_triggers(group),
        waits=waits,
    )


def _label_from(tool: str, error: ClassifiedError) -> str:
    message = error.message
    flags = re.findall(r"--[a-z][\w-]*|\b[A-Z]+_[A-Z_]+\b", message)
    return (
        f"{tool} {flags[-1]} rule" if flags else message if len(tool) > 16 else f"{tool} {message}"
    )


def _what_goes_wrong(group: list[Incident], tools: list[str]) -> str:
    errors = listed(map(quoted, commonest(incident.error.message for incident in group)))
    if group[0].medium == "reply":
        return f"The harness runs nothing and answers {errors}."
    text = f"{listed(map(code, tools), 'and')} can fail with {errors}."
    if any(incident.resent for incident in group):
        text += " Trying again unchanged gives the same error."
    return text


def _what_works(group: list[Incident]) -> str | None:
    cured = [incident for incident in group if incident.fixes]
    if not cured:
        return None
    # What a successful run did is better evidence than what was merely accepted.
    trusted = [incident for incident in cured if not incident.run_failed] or cured
    changes = commonest(listed((fix.observed for fix in i.fixes), "and") for i in trusted)
    text = f"It went through after {listed(changes)}."
    if forms := commonest(incident.working_form for incident in trusted):
        text += f" The command that worked: {code(forms[0])}."
    judgement_call = not any(incident.advice for incident in trusted)
    if trusted[0].run_failed and judgement_call and group[0].medium == "tool":
        text += (
            " That cleared the error but the task still failed, so check that it fits the request."
        )
    return text


def _triggers(group: list[Incident]) -> tuple[dict[str, str], ...]:
    """The command that is bound to fail if that is known, or else the error's words."""
    cure = best_cure(group)
    if cure and (on_commands := [dict(fix.trigger) for fix in cure.fixes if fix.trigger]):
        return tuple(on_commands)
    if (error := _error(group)).kind == "no-program":  # In bash's words, and in zsh's.
        missing = (f"{error.subject}: command not found", f"command not found: {error.subject}")
        return tuple({"error": text} for text in missing)
    return tuple({"error": text} for text in commonest(i.error_text for i in group))


def _description(advice: str) -> str:
    """The whole rule, for an agent that is shown nothing else."""
    if len(advice) > _DESCRIPTION_LIMIT:
        advice = advice.partition(" Otherwise it can fail")[0]
    # Some hosts refuse angle brackets in a description.
    text = re.sub(r"<([\w -]+)>", lambda placeholder: placeholder[1].upper(), advice)
    if len(text) > _DESCRIPTION_LIMIT:
        text = text[: _DESCRIPTION_LIMIT - 5].rpartition(" ")[0] + " ..."
        text += "`" * (text.count("`") % 2)
    return text


def tags_for(tools: list[str], medium: str) -> tuple[str, ...]:
    """A subcommand is often the one word that a task shares with its lesson."""
    if medium == "shell":
        words = (word for tool in tools for word in tool.split() if word[0] not in "-<")
        tools = ["shell", *(word.rpartition("/")[2] for word in words)]
    return tuple(dict.fromkeys(filter(None, (re.sub(r"[^\w.-]", "", t)[:60] for t in tools))))


def _name(label: str, tool: str) -> str:
    """A few words. A long tool name gives way to those that tell its lessons apart."""

    def words_of(text: str) -> list[str]:
        text = re.sub(r"<[\w -]+>|mcp__\S+?__", " ", text)
        words = dict.fromkeys(re.findall(r"[a-z0-9]+", text.lower()))
        return [word[:20] for word in words if word not in FILLER]

    words = words_of(label)
    for word in reversed(words_of(tool)[2:]):
        if len(words) > _NAME_WORDS and word in words:
            words.remove(word)
    return "-".join(words[:_NAME_WORDS])
