"""Find which command on a line failed, and the later commands that try the same thing again."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from skillbook.learning.builtin.failures import TriedCall, inspects_code, is_unfinished_work
from skillbook.learning.builtin.incident import ClassifiedError
from skillbook.learning.builtin.invocation import Invocation
from skillbook.learning.builtin.prose import mentions, words_in
from skillbook.learning.traces.shell import SHELL_SETUP, acts, checks, only_looks
from skillbook.text.shell import Command

_REACH, _SUBSTITUTE_REACH = 10, 3
_SENDS_DATA = {"-X", "--method", "--request", "-d", "--data", "--json", "-f", "-F", "--field"}
_SAME_JOB = (
    {"test", "tests", "spec", "unit", "verify"},
    {"lint", "check", "vet", "typecheck", "tsc"},
    {"fmt", "format", "prettier"},
    {"dev", "start", "serve"},
    {"build", "compile"},
    {"ls", "list"},
)
_CANNOT_START = re.compile(
    r"(?i)not found|no module named|missing script|no rule to make|no such|no task"
)
_NO_SUCH_SUBCOMMAND = re.compile(
    r"(?i)unknown|invalid|not a|missing script|no such|no rule|no task|deprecated"
    r"|renamed|removed|instead"
)


class Retry(NamedTuple):
    attempt: TriedCall
    command: Command

    @property
    def got_through(self) -> bool:
        """Tests that run and fail still show that the command is right."""
        return not self.attempt.failed or (
            inspects_code(self.command) and is_unfinished_work(self.attempt.step)
        )

    @property
    def is_filtered(self) -> bool:
        """Whether the line may have thrown an error away, so that its success proves nothing."""
        rest = self.attempt.commands[self.attempt.commands.index(self.command) :]
        pipeline = rest[: 1 + next((at for at, c in enumerate(rest) if c.then != "|"), len(rest))]
        silenced = "/dev/null" in self.command.writes_to and self.command.then in ("|", "||")
        return silenced or any(c.plain[0] in ("grep", "rg", "wc") for c in pipeline[1:])


def culprit_in(attempt: TriedCall, later: list[TriedCall]) -> Command:
    """The command of a line that failed: the one that the error is about, or that was changed."""
    commands, message = attempt.commands, attempt.message
    for command in commands:
        if message.startswith((f"{command.started[0]}: ", f"{command.plain[0]}: command not")):
            same = [c for c in commands if c.started[0] == command.started[0]]
            if len(same) == 1:
                return command
    flagged = [
        command
        for command in commands
        if any(mentions(message, w.partition("=")[0]) for w in command.words if w[:2] == "--")
    ]
    if len(flagged) == 1:
        return flagged[0]
    acting = list(filter(acts, commands))
    for other in later[:_SUBSTITUTE_REACH]:
        again = [(c.env, c.words) for c in other.commands if acts(c)]
        changed = [c for c in acting if (c.env, c.words) not in again]
        if len(again) == len(acting) > 1 and len(changed) == 1:
            return changed[0]
    return named_or_last(attempt)


def named_or_last(attempt: TriedCall) -> Command:
    """The command that the output names, or else the last one that acts."""
    output = attempt.step.result or ""
    for command in attempt.commands:
        program = re.escape(command.words[0].rpartition("/")[2])
        if re.search(rf"(?m)(?:^|[ /]){program}: |not found: {program}$", output):
            same = [c for c in attempt.commands if c.words[0] == command.words[0]]
            named = [c for c in same if any(mentions(output, word) for word in c.words[1:2])]
            return (named or same)[-1]
    acting = list(filter(acts, attempt.commands))
    return (acting or attempt.commands)[-1]


def is_rehearsal(command: Command) -> bool:
    return "--dry-run" in command.words


def retries_of(refused: Command, error: ClassifiedError, later: list[TriedCall]) -> list[Retry]:
    """The later tries, up to the first that gets through."""
    # The same request with another path is a retry, however much later it comes.
    near = later if error.kind == "no-route" else later[:_REACH]
    retries = _matching(refused, error, near, _repeats)
    if not any(retry.got_through for retry in retries):
        substitutes = _matching(refused, error, later[:_SUBSTITUTE_REACH], _stands_in)
        retries = substitutes if any(retry.got_through for retry in substitutes) else retries
    return retries


def _matching(
    refused: Command,
    error: ClassifiedError,
    later: list[TriedCall],
    matches: Callable[[Command, Command, ClassifiedError], bool],
) -> list[Retry]:
    retries = []
    for attempt in later:
        for command in attempt.commands:
            asks = {"--help", "-h", "help"}.intersection(command.words)
            rehearses = is_rehearsal(command) and not is_rehearsal(refused)
            if asks or rehearses or command.words[0] in SHELL_SETUP:
                continue
            if matches(refused, command, error):
                retries.append(Retry(attempt, command))
                break
        if retries and retries[-1].got_through:
            break
    return retries


def _repeats(refused: Command, command: Command, error: ClassifiedError) -> bool:
    before = Invocation.of(refused)
    after = Invocation.of(command, like=before)
    if error.kind == "no-route" and not _same_request(before, command):
        return False
    if before.name == after.name:
        return before.subcommand == after.subcommand or sorted(refused.words) == sorted(
            command.words
        )
    if before.launcher and after.launcher.endswith("-m"):  # A script, run again as a module.
        return before.program.removesuffix(".py").replace("/", ".") == after.program
    return error.kind == "no-program" and _alike(refused.words[0], command.words[0])


def _same_request(before: Invocation, command: Command) -> bool:
    """Whether a command asks a server for the same record, in the same way."""
    after, route = Invocation.of(command), before.route.split("/")
    ids = [part for part in before.path_parts if part not in route]
    same_record = mentions(command.line, (ids or before.path_parts)[-1])
    same_kind = route[-1] == "<id>" and after.route.split("/")[-2:] == route[-2:]
    same_method = _SENDS_DATA & before.options.keys() == _SENDS_DATA & after.options.keys()
    return same_method and (same_record or (same_kind and after.route != before.route))


def _stands_in(refused: Command, command: Command, error: ClassifiedError) -> bool:
    """Whether another program or subcommand takes on the refused command's job."""
    before, after, message = Invocation.of(refused), Invocation.of(command), error.message
    if checks(refused) and checks(command) and _CANNOT_START.search(message):
        return ("build" in before.subcommand) == ("build" in after.subcommand)
    if before.name == after.name:
        blamed = before.subcommand.rpartition(" ")[2] in message
        suggested = mentions(message, after.subcommand.rpartition(" ")[2])
        same_job = suggested or (before.arguments == after.arguments and not only_looks(command))
        if not (suggested or before.arguments):  # Then only their names can show it.
            same_job = same_job and bool(_jobs(before.subcommand) & _jobs(after.subcommand))
        return same_job and (blamed or suggested) and bool(_NO_SUCH_SUBCOMMAND.search(message))
    rest = refused.words[1:]
    same_rest = bool(rest) and command.words[-len(rest) :] == rest
    if error.kind == "no-program":
        same_files = bool(before.operands) and before.operands == after.operands
        return (same_rest or same_files) and command.words[0] not in ("ls", "cat", "echo", "which")
    if only_looks(command) or not (before.subcommand and after.subcommand):
        return False
    return same_rest or mentions(message, after.name) or _alike(before.name, after.name)


def _jobs(subcommand: str) -> set[str]:
    """The words of a task's name, and their usual synonyms."""
    words = set(words_in(subcommand.rpartition(" ")[2]))
    return words.union(*(group for group in _SAME_JOB if words & group))


def _alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one.rpartition("/")[2], other.rpartition("/")[2]).ratio() > 0.8
