"""Walk a run and note each mistake in it once."""

import re
from collections.abc import Iterator
from dataclasses import replace

from skillbook.domain.run import REPLY_TOOL, Run
from skillbook.learning.builtin.calls import call_incident
from skillbook.learning.builtin.commands import command_incident
from skillbook.learning.builtin.errors import classify
from skillbook.learning.builtin.failures import TriedCall, is_mistake, is_passing_or_declined
from skillbook.learning.builtin.first_signatures import first_call_signature
from skillbook.learning.builtin.incident import Cure, Incident
from skillbook.learning.builtin.masking import masked, names_met
from skillbook.learning.builtin.prose import sentences_in
from skillbook.learning.builtin.signatures import is_vague, signature_of

# How many calls before and after an error can still bear on it.
_REACH, _COMMAND_REACH = 25, 100
_SHORTEST_TRIGGER, _LONGEST_TRIGGER = 20, 120


def find_incidents(run: Run) -> list[Incident]:
    """One incident for each kind of mistake and tool, with a fix if the run shows one."""
    kept: dict[tuple[str, str], Incident] = {}
    for incident in _incidents(run):
        earlier = kept.get(kind := (incident.signature, incident.tool), incident)
        best = incident if incident.fixes else earlier  # The last try is nearest to the cure.
        kept[kind] = replace(best, resent=earlier.resent or incident.resent)
    key, failed = run.key if kept else "", run.status == "failed" and not run.is_session
    return [
        replace(incident, run_key=key, run_failed=failed, in_session=run.is_session)
        for incident in kept.values()
    ]


def _incidents(run: Run) -> Iterator[Incident]:
    names = names_met(run.steps)
    attempts = [TriedCall(step) for step in run.steps if step.result is not None]
    for index, attempt in enumerate(attempts):
        if not attempt.message or is_passing_or_declined(attempt.message):
            continue
        if run.is_session and not is_mistake(attempt.step):
            continue
        earlier = attempts[max(0, index - _REACH) : index]
        later = attempts[index + 1 : index + 1 + _REACH]
        if attempt.step.tool == REPLY_TOOL:
            incident: Incident | None = _reply_incident(attempt, later)
        elif attempt.commands:
            later = attempts[index + 1 : index + 1 + _COMMAND_REACH]
            incident = command_incident(attempt, later, names, run.task, run.is_session)
        else:
            incident = call_incident(attempt, earlier, later, names)
        if not incident or not incident.tool.strip():  # A command may be an empty string.
            continue
        # Between two tries, a session does much that has nothing to do with the error.
        if run.is_session and any(fix.guessed for fix in incident.fixes):
            incident = replace(incident, fixes=(), working_form="")
        text = _error_text(incident.error.message, attempt.step.result or "")
        yield replace(incident, error_text=text)


def _reply_incident(attempt: TriedCall, later: list[TriedCall]) -> Incident:
    error = classify(masked(attempt.message, ()), ())
    recovered = any(each.step.tool != REPLY_TOOL for each in later)
    fixes = (Cure("sending the reply again in the required form"),) if recovered else ()
    old = (first_call_signature(error.message, "reply"),)
    return Incident(
        signature_of(error, "reply"), "reply", "reply", error, fixes, old_signatures=old
    )


def _error_text(message: str, output: str) -> str:
    """The longest stretch of the error that is the same each time, if it is telling enough."""
    pieces = re.split(r"['\"`]?(?:<[\w -]+>|\[REDACTED\])['\"`]?|\. ", sentences_in(message)[0])
    fitting = [
        piece
        for piece in (piece.strip(" .,:;(") for piece in pieces)
        if _SHORTEST_TRIGGER <= len(piece) <= _LONGEST_TRIGGER and piece in output
        if not is_vague(piece)
        and not re.fullmatch(r"\w+(?:Error|Exception)|(?:\w+ ){2}Error", piece)
        and not piece.startswith("An error occurred while")  # Whatever the tool and the cause.
    ]
    return max(fitting, key=len, default="")
