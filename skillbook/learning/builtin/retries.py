"""Find which command on a line failed, and the later commands that try the same thing again."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from skillbook.learning.builtin.attempt import Attempt
from skillbook.learning.builtin.failures import is_unfinished_work
from skillbook.learning.builtin.incident import Complaint
from skillbook.learning.builtin.invocation import Invocation
from skillbook.learning.builtin.prose import mentions
from skillbook.learning.traces.shell import checks, only_looks
from skillbook.text.shell import Command

_REACH, _SUBSTITUTE_REACH = 10, 3
_PREPARING = ("cd", "export", "source", ".", "pushd", "set")
_CANNOT_START = re.compile(r"(?i)not found|no module named|missing script|no rule to make|no such")
_NO_SUCH_SUBCOMMAND = re.compile(
    r"(?i)unknown|invalid|not a|missing script|no such|no rule|deprecated|renamed|removed|instead"
)


class Retry(NamedTuple):
    attempt: Attempt
    command: Command

    @property
    def got_through(self) -> bool:
        """Tests that run and fail still show that the command is right."""
        return not self.attempt.failed or (
            checks(self.command) and is_unfinished_work(self.attempt.step)
        )


def culprit_in(attempt: Attempt) -> Command:
    """The command that the output names, or else the last one that acts."""
    output = attempt.step.result or ""
    for command in attempt.commands:
        program = re.escape(command.words[0].rpartition("/")[2])
        if re.search(rf"(?m)(?:^|[ /]){program}: |not found: {program}$", output):
            same = [c for c in attempt.commands if c.words[0] == command.words[0]]
            named = [c for c in same if any(mentions(output, word) for word in c.words[1:2])]
            return (named or same)[-1]
    acting = [c for c in attempt.commands if not only_looks(c) and c.words[0] not in _PREPARING]
    return (acting or attempt.commands)[-1]


def is_rehearsal(command: Command) -> bool:
    return "--dry-run" in command.words


def retries_of(refused: Command, complaint: Complaint, later: list[Attempt]) -> list[Retry]:
    """The later tries, up to the first that gets through."""
    retries = _matching(refused, complaint, later[:_REACH], _repeats)
    if not any(retry.got_through for retry in retries):
        substitutes = _matching(refused, complaint, later[:_SUBSTITUTE_REACH], _stands_in)
        retries = substitutes if any(retry.got_through for retry in substitutes) else retries
    return retries


def _matching(
    refused: Command,
    complaint: Complaint,
    later: list[Attempt],
    matches: Callable[[Command, Command, Complaint], bool],
) -> list[Retry]:
    retries = []
    for attempt in later:
        for command in attempt.commands:
            asks = {"--help", "-h", "help"}.intersection(command.words)
            rehearses = is_rehearsal(command) and not is_rehearsal(refused)
            if asks or rehearses or command.words[0] in _PREPARING:
                continue
            if matches(refused, command, complaint):
                retries.append(Retry(attempt, command))
                break
        if retries and retries[-1].got_through:
            break
    return retries


def _repeats(refused: Command, command: Command, complaint: Complaint) -> bool:
    before = Invocation.of(refused)
    after = Invocation.of(command, like=before)
    if before.name == after.name:
        return before.subcommand == after.subcommand or sorted(refused.words) == sorted(
            command.words
        )
    if before.launcher and after.launcher.endswith("-m"):  # A script, run again as a module.
        return before.program.removesuffix(".py").replace("/", ".") == after.program
    return complaint.kind == "no-program" and _alike(refused.words[0], command.words[0])


def _stands_in(refused: Command, command: Command, complaint: Complaint) -> bool:
    """Whether another program or subcommand takes on the refused command's job."""
    before, after, error = Invocation.of(refused), Invocation.of(command), complaint.message
    if checks(refused) and checks(command) and _CANNOT_START.search(error):
        return True
    if before.name == after.name:
        blamed = before.subcommand.rpartition(" ")[2] in error
        suggested = mentions(error, after.subcommand.rpartition(" ")[2])
        same_job = suggested or (before.arguments == after.arguments and not only_looks(command))
        return same_job and (blamed or suggested) and bool(_NO_SUCH_SUBCOMMAND.search(error))
    rest = refused.words[1:]
    same_rest = bool(rest) and command.words[-len(rest) :] == rest
    if complaint.kind == "no-program":
        same_files = bool(before.operands) and before.operands == after.operands
        return (same_rest or same_files) and command.words[0] not in ("ls", "cat", "echo", "which")
    if only_looks(command) or not (before.subcommand and after.subcommand):
        return False
    return same_rest or mentions(error, after.name) or _alike(before.name, after.name)


def _alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one.rpartition("/")[2], other.rpartition("/")[2]).ratio() > 0.8
