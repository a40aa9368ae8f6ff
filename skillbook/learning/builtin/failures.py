"""Tell whether a call failed, and whether its failure is a mistake that could be avoided."""

import re

from skillbook.domain.run import Step
from skillbook.learning.builtin.messages import (
    SETUP_ERROR,
    SHELL_ERROR,
    error_message,
    in_bash_wording,
    reported_error,
    sounds_like_error,
)
from skillbook.learning.builtin.signatures import UNKNOWN_OPTION
from skillbook.learning.traces.outcome import TESTS_FAILED
from skillbook.learning.traces.shell import acts, checks, commands_in
from skillbook.text.shell import Command

_OPENS_WITH_ERROR = re.compile(
    r"(?:\W{0,3}(?:error|fatal|failed|failure|exception|refused|rejected|denied)\W{0,2}[:!\]-]"
    r"|(?:can ?not|can't|could ?n[o']t|unable to|failed to) .{0,300}\Z|(?:permission|access) denied"
    r"|error (?:\d|executing|calling|code)|invalid |[\w.]+(?:Error|Exception):|Traceback \(most"
    r"|(?:HTTP(?:/[\d.]+)? 4\d\d|4\d\d (?:Bad|Un|Forb|Not|Conf))|\d+ validation errors? for)",
    re.I,
)
_PASSING_FAULT = re.compile(
    r"(?i)timed[ -]?out|(?<![\w-])time-?out(?: (?:error|after|exceeded|while|waiting)|\W*$)"
    r"|TimeoutError|\bE(?:TIMEDOUT|CONN\w+|AI_AGAIN|NOTFOUND)|ConnectionError"
    r"|connection (?:was )?(?:reset|refused|closed|aborted|error|lost)|(?:n't|not|to) connect"
    r"|temporar(?:y|ily)|try again (?:later|in)|retry (?:later|after|in)|rate.?limit"
    r"|too many requests|service (?:is )?unavailable|bad gateway|gateway time|internal server"
    r"|overloaded|could not resolve host|name resolution|network (?:is unreachable|error)"
    r"|(?:HTTP|status|code|error)\W{1,3}(?:429|50[0234])\b|^(?:429|50[0234])\b|hung up unexp"
    r"|socket hang up|deadline exceeded|transient|\b50[234]\b.*(?:retry|again)|connect error"
    r"|upstream .*\b50[234]\b|connection (?:failed|dropped)|server (?:is )?busy"
    r"|not respond|no response|unreachable|(?:server|backend|upstream) (?:is )?(?:unavailable|down)"
)
_DECLINED = re.compile(
    r"(?i)user (?:doesn't want|rejected|denied|declined|cancell?ed)|(?:rejected|interrupted|aborted"
    r"|cancell?ed) by (?:the )?user|requested permissions? to|sibling tool call|was not executed"
    r"|permission to use .* denied|KeyboardInterrupt"
)
_UNFINISHED_WORK = re.compile(
    r"AssertionError|(?:Syntax|Indentation|Name|Reference)Error|introduced new syntax error"
    r"|^\S+\.\w+[:(]\d+[:,]\d*\)?:? +(?:error|[A-Z]+\d+|undefined)|^error\[E\d+\]|^Found \d+ error"
    r"|\d+ problems? \(|^CONFLICT \(",
    re.M,
)
_OWN_TOOL = re.compile(
    r"(?i)(?:multi|notebook)?(?:read|edit|write)(?:file|manyfiles|stdin)?|view(?:image)?|create"
    r"|replace|strreplace\w*|applypatch|glob|grep\w*|ls|list(?:dir\w*)?|find|searchfilecontent"
    r"|todo\w+|writetodos|updateplan|\w+planmode|ask\w*user\w*|task(?:output|stop|create|update)?"
    r"|agent|(?:spawn|wait|close)agent|skill|toolsearch|web(?:fetch|search)|(?:bash|kill)\w+|lsp"
)
_CHECKER = re.compile(r"(?i)(?<![a-z])(?:tests?|check|verify|grade|judge)(?![a-z])")
_WRONG_RESULT = re.compile(
    r"(?i)expected\b.*\b(?:got|actual|but)\b|got\b.*\bwant|wrong (?:answer|output|result)"
    r"|not implemented|NotImplementedError|\b(?:tests?|checks?) failed"
)
# What a compiler, linter or formatter prints: a place in a file, a count, or a diff.
_DIAGNOSTIC = re.compile(
    r"^(?:\S+ +){0,2}\S+\.\w+(?::\d+:|:\d+ |\(\d+,\d+\)|:\[\d+)|^ *--> \S+:\d+|^ +\d+:\d+ +\w"
    r"|^@@ |^diff |^Diff in |(?i:would (?:be )?reformat|style issues"
    r"|\b[1-9]\d* (?:issues?|offenses?))"
    r"|^ *(?:--- FAIL|panic:|e: file:)|could not compile",
    re.M,
)
_LINTER = re.compile(
    r"lint|fmt|format|check|\b(?:vet|clippy|ruff|mypy|pyright|flake8|black|isort|prettier|biome"
    r"|rubocop|pre-commit|gcc|clang|javac|rustc|compile|(?:go|cargo) run)\b"
)
# How a machine or a checkout stood at that moment, which says nothing about the next session.
_PASSING_STATE = re.compile(
    r"(?i)no space left|already (?:in use|allocated|exists|running)|EADDRINUSE|resource busy"
    r"|\.lock'?: |could not get lock|database is locked|too many open files|^killed|out of memory"
    r"|non-fast-forward|updates were rejected|local changes|(?:unstaged|uncommitted) changes"
    r"|(?:nothing|no changes)(?: added)? to commit|unmerged|divergent branches|pathspec"
    r"|unknown revision|(?:token|session|credentials?) (?:has |have |is )?expired"
)
_PRINTS_LOGS = re.compile(r"\b(?:logs?|journalctl|dmesg|view|diff|show|describe)\b")
_CANNOT_START = re.compile(r"command not found|Permission denied|\(HTTP 4\d\d\)")
# A quick test, which spares most output the slow patterns.
_MAY_BE_ERROR = re.compile(
    r"err|fatal|traceback|no[t ]|denied|option|\*\*\*|requi|miss|must|exclude|improper"
)
_TESTS_PASSED = re.compile(r"\b[1-9]\d* pass(?:ed|ing)\b|^(?:ok|OK|PASS)\b|result: ok", re.M)


class TriedCall:
    """A tool call with a result, and what has been read from it."""

    __slots__ = ("commands", "failed", "message", "step")

    def __init__(self, step: Step) -> None:
        self.step = step
        self.commands = commands_in(step)
        self.failed = has_failed(step)
        self.message = error_message(step.result or "", bool(self.commands)) if self.failed else ""

    def fails_like(self, other: "TriedCall") -> bool:
        return self.failed and _outline(self.message) == _outline(other.message)


def has_failed(step: Step) -> bool:
    """The trace's own word, unless it has none or a pipe hid the exit status."""
    if step.failed:
        return True
    output, commands = step.result or "", commands_in(step)
    if not commands:
        if step.failed is False and is_own_tool(step):
            return False
        # Many tools return their refusal as an ordinary result.
        refuses = _OPENS_WITH_ERROR.match(output) and (step.failed is None or len(output) < 400)
        return bool(refuses) or reported_error(output) is not None
    unknown = commands if step.failed is None else _with_hidden_status(commands)
    # These exit with 0 when the server refuses.
    fetching = [c for c in commands if c.plain[0] in ("curl", "wget", "http")]
    if any(map(acts, unknown + fetching)) and reported_error(output) is not None:
        return True
    return bool(unknown) and _shows_failure(output, unknown, commands)


def is_mistake(step: Step) -> bool:
    """Whether a call failed for a reason that another session could avoid.

    Unfinished work, looking around, the mechanics of the agent's own tools, a passing fault and a
    person's refusal are no mistakes.
    """
    attempt = TriedCall(step)
    message = attempt.message
    if not message or is_own_tool(step) or is_unfinished_work(step):
        return False
    if is_passing_or_declined(message) or _PASSING_STATE.search(message):
        return False
    if attempt.commands and not any(map(acts, attempt.commands)):
        return bool(re.search(r"option|flag|argument|command|syntax|usage", message))
    # A label such as `error:` is no part of the message, but vouches for it.
    labelled = SHELL_ERROR.search(step.result or "")
    return not attempt.commands or bool(labelled) or sounds_like_error(message)


def is_own_tool(step: Step) -> bool:
    """Whether a step uses a tool that a coding agent brings along to read, edit or plan."""
    return bool(_OWN_TOOL.fullmatch(step.tool.replace("_", ""))) and not commands_in(step)


def is_unfinished_work(step: Step) -> bool:
    """Tests, a compiler or a linter ran as they should, and found the work wanting."""
    output, commands = step.result or "", commands_in(step)
    if SETUP_ERROR.search(output):
        return False
    is_checker = any(_CHECKER.search(" ".join(c.words[:2])) for c in commands)
    if (is_checker or _CHECKER.search(step.tool)) and _WRONG_RESULT.search(output):
        return True
    if any(map(inspects_code, commands)) and _DIAGNOSTIC.search(output):
        return True
    return bool(TESTS_FAILED.search(output) or _UNFINISHED_WORK.search(output))


def inspects_code(command: Command) -> bool:
    """Whether it runs tests, a build, a linter or a formatter."""
    words = " ".join(word for word in command.plain[:3] if "/" not in word)
    return checks(command) or (command.plain[0] != "git" and bool(_LINTER.search(words)))


def is_passing_or_declined(message: str) -> bool:
    """The network faltered, or a person said no."""
    return bool(_PASSING_FAULT.search(message) or _DECLINED.search(message))


def _with_hidden_status(commands: list[Command]) -> list[Command]:
    """Only a chain of `&&` hands a command's failure on to the end of the line."""
    breaks = [at for at, command in enumerate(commands[:-1]) if command.then != "&&"]
    return commands[: breaks[-1] + 1] if breaks else []


def _shows_failure(output: str, suspects: list[Command], commands: list[Command]) -> bool:
    """Whether the output holds a suspect's own error, and not a text that was printed."""
    names = tuple(f"{word}: " for c in suspects for word in (c.started[0], c.plain[0]))
    ends = output if len(output) < 4000 else f"{output[:2000]}\n{output[-2000:]}"
    for line in (in_bash_wording(line) for line in ends.splitlines() if ": " in line):
        if line.startswith(names) and (_CANNOT_START.search(line) or UNKNOWN_OPTION.search(line)):
            return True
    sources = [c for at, c in enumerate(commands) if at == 0 or commands[at - 1].then != "|"]
    acting = [command for command in suspects if acts(command) and command in sources]
    if not acting:
        return False
    if any(map(inspects_code, acting)):
        if TESTS_FAILED.search(output) or _UNFINISHED_WORK.search(output):
            return True
        if _TESTS_PASSED.search(output):
            return False  # Tests that pass may still log errors.
    opens_with_error = _OPENS_WITH_ERROR.match(output) or UNKNOWN_OPTION.match(output)
    if opens_with_error and not _prints_text(sources[0]):
        return True
    if any(map(_prints_text, sources)) or not _MAY_BE_ERROR.search(output.lower()):
        return False
    return bool(SHELL_ERROR.search(output) or SETUP_ERROR.search(output))


def _prints_text(command: Command) -> bool:
    program = command.plain[0]
    if program in ("cat", "head", "tail", "grep", "rg", "sed", "ls") or command.runs("git status"):
        return not command.writes_to and not acts(command)
    return program != "echo" and bool(_PRINTS_LOGS.search(" ".join(command.plain[:3])))


def _outline(message: str) -> str:
    return re.sub(r"\S*\d\S*|(['\"])[^-'\"][^'\"]*\1", "", message)
