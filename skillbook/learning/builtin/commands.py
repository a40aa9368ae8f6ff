"""Mistakes in shell commands."""

import re
from collections.abc import Collection
from dataclasses import replace

from skillbook.learning.builtin.attempt import Attempt
from skillbook.learning.builtin.command_changes import command_fixes, essentials
from skillbook.learning.builtin.complaints import complaint_in, signature_of
from skillbook.learning.builtin.failures import is_unfinished_work
from skillbook.learning.builtin.incident import Complaint, Fix, Incident
from skillbook.learning.builtin.invocation import Invocation
from skillbook.learning.builtin.masking import masked
from skillbook.learning.builtin.preparations import overrides_in, preparation_fix
from skillbook.learning.builtin.prose import code, mentions
from skillbook.learning.builtin.retries import Retry, culprit_in, is_rehearsal, retries_of
from skillbook.learning.builtin.values import is_setting
from skillbook.learning.traces.shell import edits_files, only_looks
from skillbook.text.shell import Command

_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b|(?:[A-Z][a-z]+){2,}: ")
_NOT_EXECUTABLE = "<path>: Permission denied"
_WRONG_NAME = re.compile(
    r"(?i)no such (?!option|command)|does not exist|cannot access|did not match any|not found"
)


def command_incident(
    refused: Attempt, later: list[Attempt], names: Collection[str], task: str
) -> Incident | None:
    command = culprit_in(refused)
    before = Invocation.of(command)
    complaint = _complaint(refused, before, names)
    about_usage = complaint.kind != "other" or re.search(
        r"option|(?<!\S)'?--?\w", complaint.message
    )
    exploring = only_looks(command) and (
        not about_usage if before.is_familiar else _names_wrongly(complaint) and not about_usage
    )
    if exploring or is_unfinished_work(refused.step):
        return None
    tool = _tool_name(before, complaint)
    retries = retries_of(command, complaint, later)
    incident = Incident(
        _signature(complaint, before),
        tool=tool,
        medium="shell",
        complaint=complaint,
        resent=any(r.command == command and r.attempt.fails_like(refused) for r in retries),
        general_purpose=before.is_familiar or "<script>" in tool,
    )
    if not retries or not retries[-1].got_through:
        return incident if _speaks_for_itself(before, complaint) else None
    if overrides_in(retries[-1].command) - overrides_in(command):
        return None
    between = later[: later.index(retries[-1].attempt)]
    return _with_cure(incident, Retry(refused, command), between, retries, task)


def _with_cure(
    incident: Incident, refused: Retry, between: list[Attempt], retries: list[Retry], task: str
) -> Incident | None:
    complaint, accepted = incident.complaint, retries[-1]
    before = Invocation.of(refused.command)
    after = Invocation.of(accepted.command, like=before)
    next_try = next((r for r in retries if not r.attempt.fails_like(refused.attempt)), accepted)
    stashing = [a for a in between if any(c.words[1:2] == ("stash",) for c in a.commands)]
    edited = any(edits_files(attempt.step) for attempt in between if attempt not in stashing)
    if edited and not complaint.instructs and _is_a_bug(complaint):
        return None  # The edit may be what cured it.
    at_once = Invocation.of(next_try.command, like=before)
    fixes = command_fixes(before, at_once, after, complaint, task, named_only=edited)
    unchanged = essentials(before) == essentials(after)
    if not fixes and unchanged:  # Otherwise a new target may be the cure.
        done = _done_meanwhile(refused, between, accepted)
        fixes = preparation_fix(incident.tool, done, complaint, task, edited)
    if not fixes:
        # The same command passed, so it was no mistake, unless a file broke a stated rule.
        no_mistake = unchanged and not (edited and complaint.kind == "rule")
        if no_mistake or not _speaks_for_itself(before, complaint):
            return None
        fixes = [Fix("editing a file" if unchanged else "correcting the arguments")]
    reworded = (after.leading, after.arguments) != (before.leading, before.arguments)
    form = after.general_form(complaint.message, task) if reworded else ""
    if len(after.operands) > len(before.operands) and fixes[-1].advice:  # The flag is not all.
        fixes[-1] = replace(fixes[-1], advice=f"{fixes[-1].advice[:-1]}, as in {code(form)}.")
    signature = _signature(complaint, before, fixes[0].label)
    return replace(incident, signature=signature, fixes=tuple(fixes), working_form=form)


def _done_meanwhile(refused: Retry, between: list[Attempt], accepted: Retry) -> list[Command]:
    done = [command for attempt in between if not attempt.failed for command in attempt.commands]
    done += accepted.attempt.commands[: accepted.attempt.commands.index(accepted.command)]
    retried = accepted.command.words[:3]
    done = [c for c in done if c.words[:3] != retried or is_rehearsal(c)]
    return [c for c in done if c not in refused.attempt.commands]


def _complaint(refused: Attempt, before: Invocation, names: Collection[str]) -> Complaint:
    """The complaint, without the prefix that would tie it to one subcommand."""
    own_prefix = rf"(?:\S*/)?{re.escape(before.name)}(?: [a-z-]+){{0,2}}|/\S+/python[\d.]*"
    message = re.sub(rf"^(?:{own_prefix}): (?!(?:command )?not found|Perm)", "", refused.message)
    folders = {word for c in refused.commands if c.words[0] == "cd" for word in c.words[1:]}
    given = (before.values | folders) - {before.program}
    complaint = complaint_in(masked(message, given, names), "shell")
    if not complaint.instructs:
        return complaint
    # In "deploys to prod need --ticket", the value is the rule's condition.
    unblamed = {f: v for f, v in before.options.items() if not mentions(message, f.lstrip("-"))}
    conditions = {v for f, v in unblamed.items() if f not in message and is_setting(f, v)}
    shown = masked(message, given - conditions, names)
    return replace(complaint, message=shown, outline=complaint.message)


def _signature(complaint: Complaint, before: Invocation, cure: str = "") -> str:
    """House rules belong to their program, however it is started. `cure` parts vague errors."""
    if before.is_own_script or complaint.message == _NOT_EXECUTABLE:
        return signature_of(complaint, "script")
    program = before.name.partition(".")[0]
    if before.is_familiar or complaint.kind == "no-program" or _EXCEPTION.match(complaint.message):
        return signature_of(complaint, program)
    return signature_of(complaint, program, cure, owner=program)


def _tool_name(before: Invocation, complaint: Complaint) -> str:
    if complaint.kind == "no-program":
        return complaint.subject
    if complaint.message == _NOT_EXECUTABLE and before.program.startswith("."):
        return "./<script>"
    return before.head


def _names_wrongly(complaint: Complaint) -> bool:
    return bool(_WRONG_NAME.search(complaint.message))


def _is_a_bug(complaint: Complaint) -> bool:
    about_setup = re.match(r"Module|Import|Unicode", complaint.message)
    return bool(_EXCEPTION.match(complaint.message)) and not about_setup


def _speaks_for_itself(before: Invocation, complaint: Complaint) -> bool:
    """Whether the message alone is worth passing on. A crash or a wrong name never is."""
    if complaint.instructs or complaint.kind == "no-program":
        return True
    if _EXCEPTION.match(complaint.message) or _names_wrongly(complaint):
        return False
    return not before.is_familiar
