"""How a run ended, and how that is known."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from skillbook.domain.run import RunStatus, Step
from skillbook.learning.traces.shell import checks, command_line, commands_in, edits, edits_files

_SPELLINGS: dict[RunStatus, str] = {
    "success": "success successful succeeded succeed passed pass ok resolved completed complete "
    "done true",
    "failed": "failed failure fail error errored unresolved unsuccessful false",
    "running": "running inprogress started active",
    "pending": "pending queued waiting notstarted todo",
}
_STATUSES = {word: status for status, words in _SPELLINGS.items() for word in words.split()}

TESTS_FAILED = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?)\b|^FAILED\b|^(?:--- )?FAIL\b|test result: FAILED"
    r"|BUILD FAIL(?:ED|URE)|^(?:#|\u2139) fail [1-9]|\b[1-9]\d* errors? in [\d.]+s|error TS\d+",
    re.M,
)
_TESTS_PASSED = re.compile(
    r"\b[1-9]\d* (?:passed|passing)\b|^OK\b|^ok\s|test result: ok|BUILD SUCCESS", re.M
)


class Outcome(NamedTuple):
    status: RunStatus | None = None
    source: str | None = None


def status_named(value: Any) -> RunStatus | None:
    return _STATUSES.get(re.sub(r"[\s_-]", "", str(value).casefold()))


def last_check(steps: Sequence[Step]) -> Outcome:
    """The result of the last test or build, unless files were edited after it."""
    for step in reversed(steps):
        commands = commands_in(step)
        found = [index for index, command in enumerate(commands) if checks(command)]
        if found:
            later = commands[found[-1] + 1 :]
            if any(edits(command) for command in later):
                break
            return _verdict(step, exit_code_is_its_own=not later)
        if edits_files(step) and (command_line(step) is not None or not step.failed):
            break
    return Outcome()


def _verdict(step: Step, exit_code_is_its_own: bool) -> Outcome:
    output = step.result or ""
    if TESTS_FAILED.search(output):
        return Outcome("failed", "last-test")
    # A check that was refused, cut short or sent to the background says nothing of the work.
    if re.search(r"(?i)command not found|doesn't want to|timed out|in (?:the )?background", output):
        return Outcome()
    if exit_code_is_its_own and step.failed is not None:
        return Outcome("failed" if step.failed else "success", "last-test")
    return Outcome("success", "last-test") if _TESTS_PASSED.search(output) else Outcome()
