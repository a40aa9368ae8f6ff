"""Mistakes in shell commands."""

import re
from collections.abc import Collection
from dataclasses import replace

from skillbook.learning.builtin.command_changes import command_fixes, essentials
from skillbook.learning.builtin.errors import SHELL_GRAMMAR, classify
from skillbook.learning.builtin.failures import TriedCall, is_unfinished_work
from skillbook.learning.builtin.first_signatures import first_command_signatures
from skillbook.learning.builtin.incident import ClassifiedError, Cure, Incident
from skillbook.learning.builtin.invocation import Invocation
from skillbook.learning.builtin.masking import masked_command_error
from skillbook.learning.builtin.preparations import overrides_in, preparation_fix
from skillbook.learning.builtin.prose import code
from skillbook.learning.builtin.retries import Retry, culprit_in, is_rehearsal, retries_of
from skillbook.learning.builtin.signatures import UNKNOWN_OPTION, command_signature, route_signature
from skillbook.learning.traces.shell import edits_files, only_looks
from skillbook.text.shell import Command

_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b|(?:[A-Z][a-z]+){2,}: ")
_NO_ROUTE = re.compile(r"(?i)(?:HTTP\S*|error:|status\W*) 40[45]\b|\b404 (?:page )?not found")
_SCRATCH = re.compile(r"(?:/private)?/tmp/|/var/folders/")
_NOT_EXECUTABLE = "<path>: Permission denied"
_WRONG_NAME = re.compile(
    r"(?i)no such (?!option|command)|does not exist|cannot access|did not match any|not found"
)


def command_incident(
    refused: TriedCall, later: list[TriedCall], names: Collection[str], task: str, in_session: bool
) -> Incident | None:
    command = culprit_in(refused, later)
    before = Invocation.of(command)
    error = _classified(refused, before, names)
    incident = _incident(Retry(refused, command), error, later, task, in_session)
    if incident is None:
        return None
    cure = incident.fixes[0].label if incident.fixes else ""
    # A trigger has to fire on the very command that it was drawn from.
    fixes = (
        fix if command.runs(dict(fix.trigger).get("command", "")) else replace(fix, trigger=())
        for fix in incident.fixes
    )
    return replace(
        incident,
        signature=_signature(error, before, cure),
        old_signatures=first_command_signatures(refused, command, names, cure),
        fixes=tuple(fixes),
    )


def _incident(
    first_try: Retry, error: ClassifiedError, later: list[TriedCall], task: str, in_session: bool
) -> Incident | None:
    refused, command = first_try
    before = Invocation.of(command)
    if in_session and _SCRATCH.match(command.started[0]):
        return None  # A trial build of the program that is being worked on.
    about_usage = (
        error.kind != "other" or error.option or re.search(r"option|(?<!\S)'?--?\w", error.message)
    )
    exploring = only_looks(command) and (
        not about_usage if before.is_familiar else _names_wrongly(error) and not about_usage
    )
    if exploring or is_unfinished_work(refused.step):
        return None
    tool = _tool_name(before, error)
    retries = retries_of(command, error, later)
    incident = Incident(
        signature="",  # It depends on the cure.
        tool=tool,
        medium="shell",
        error=error,
        resent=any(r.command == command and r.attempt.fails_like(refused) for r in retries),
        general_purpose=before.is_familiar or "<script>" in tool,
    )
    if not retries or not retries[-1].got_through:
        # In a session it teaches nothing yet, but counts when another session shows the cure.
        return incident if in_session or _speaks_for_itself(before, error) else None
    if in_session and retries[-1].is_filtered:
        return incident
    if overrides_in(retries[-1].command) - overrides_in(command):
        return None
    between = later[: later.index(retries[-1].attempt)]
    return _with_cure(incident, first_try, between, retries, task)


def _with_cure(
    incident: Incident, refused: Retry, between: list[TriedCall], retries: list[Retry], task: str
) -> Incident | None:
    error, accepted = incident.error, retries[-1]
    before = Invocation.of(refused.command)
    after = Invocation.of(accepted.command, like=before)
    next_try = next((r for r in retries if not r.attempt.fails_like(refused.attempt)), accepted)
    stashing = [a for a in between if any(c.words[1:2] == ("stash",) for c in a.commands)]
    edited = any(edits_files(attempt.step) for attempt in between if attempt not in stashing)
    if edited and not error.instructs and _is_a_bug(error):
        return None  # The edit may be what cured it.
    at_once = Invocation.of(next_try.command, like=before)
    fixes = command_fixes(before, at_once, after, error, task, named_only=edited)
    unchanged = essentials(before) == essentials(after)
    if not fixes and unchanged:  # Otherwise a new target may be the cure.
        done = _done_meanwhile(refused, between, accepted)
        fixes = preparation_fix(incident.tool, done, error, task, edited)
    if not fixes:
        # The same command passed, so it was no mistake, unless a file broke a stated rule.
        no_mistake = unchanged and not (edited and error.kind == "rule")
        if no_mistake or not _speaks_for_itself(before, error):
            return None
        obeyed = error.instructs and not (edited or unchanged or before.is_familiar or error.option)
        fixes = [Cure("editing a file" if unchanged else "correcting the arguments", named=obeyed)]
    reworded = (after.leading, after.arguments) != (before.leading, before.arguments)
    form = after.general_form(error.message, task) if reworded else ""
    if error.instructs:  # It spells out the form that it wants.
        fixes = [replace(fix, named=True) if fix.form else fix for fix in fixes]
    more_operands = len(after.operands) > len(before.operands)  # Then the flag is not all.
    if more_operands and fixes[-1].advice and error.kind != "no-program":
        fixes[-1] = replace(fixes[-1], advice=f"{fixes[-1].advice[:-1]}, as in {code(form)}.")
    return replace(incident, fixes=tuple(fixes), working_form=form)


def _done_meanwhile(refused: Retry, between: list[TriedCall], accepted: Retry) -> list[Command]:
    done = [command for attempt in between if not attempt.failed for command in attempt.commands]
    done += accepted.attempt.commands[: accepted.attempt.commands.index(accepted.command)]
    retried = accepted.command.words[:3]
    done = [c for c in done if c.words[:3] != retried or is_rehearsal(c)]
    return [c for c in done if c not in refused.attempt.commands]


def _classified(refused: TriedCall, before: Invocation, names: Collection[str]) -> ClassifiedError:
    outline, shown = masked_command_error(refused.message, before, refused.commands, names)
    if outline == "Access is denied." and before.program.startswith("."):
        outline = _NOT_EXECUTABLE  # Windows does not say to what.
    error = classify(outline, SHELL_GRAMMAR)
    if before.route and _NO_ROUTE.search(refused.message):
        return replace(error, kind="no-route")
    if found := UNKNOWN_OPTION.search(refused.message):
        # BSD programs report any long option as the option `-`.
        first_long = next((flag for flag in before.options if flag.startswith("--")), "")
        error = replace(error, option=found["option"].lstrip("-/") or first_long.lstrip("-"))
    return replace(error, message=shown, outline=outline) if error.instructs else error


def _signature(error: ClassifiedError, before: Invocation, cure: str) -> str:
    """House rules belong to their program, however it is started. `cure` parts vague errors."""
    if before.is_own_script or error.message == _NOT_EXECUTABLE:
        return command_signature(error, "script", cure, is_common=True)
    if error.kind == "no-route":
        return route_signature(before.name, before.route)
    is_common = before.is_familiar or bool(_EXCEPTION.match(error.message))
    return command_signature(error, before.name.partition(".")[0], cure, is_common)


def _tool_name(before: Invocation, error: ClassifiedError) -> str:
    if error.kind == "no-program":
        return error.subject
    if error.message == _NOT_EXECUTABLE and before.program.startswith("."):
        return "./<script>"
    return before.head


def _names_wrongly(error: ClassifiedError) -> bool:
    return bool(_WRONG_NAME.search(error.message))


def _is_a_bug(error: ClassifiedError) -> bool:
    about_setup = re.match(r"Module|Import|Unicode", error.message)
    return bool(_EXCEPTION.match(error.message)) and not about_setup


def _speaks_for_itself(before: Invocation, error: ClassifiedError) -> bool:
    """Whether the message alone is worth passing on. A crash or a wrong name never is."""
    if error.instructs or error.kind == "no-program":
        return True
    if _EXCEPTION.match(error.message) or _names_wrongly(error):
        return False
    return not before.is_familiar
