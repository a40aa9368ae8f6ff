"""Find the error message in a failed call's output."""

import re
from collections.abc import Sequence
from typing import Any

from skillbook.learning.traces.text import decoded, mapping, printed_fields

_MESSAGE_LIMIT = 400
SHELL_ERROR = re.compile(
    r"^(?:[\w./ -]+: )*(?:error|fatal)(?:\[\w+\])?:|^Traceback \(most|^npm (?:ERR!|error)"
    r"|command not found|: not found$|: No such file or directory|: Permission denied"
    r"|No module named|^make: \*\*\*|: (?:unrecognized|invalid|unknown) option|^[^\S\n]*ERR_[A-Z_]+"
    r"|^no(?:thing| changes) added to commit",
    re.I | re.M,
)
_LABELLED = re.compile(r"(?i)^(?:[\w./ -]+: )*\W{0,3}(?:error|fatal)(?:\[\w+\])?\W?:")
_EXCEPTION = re.compile(r"(?:E +)?((?:\w+\.)*[A-Z]\w+(?:: .*|(?<=Error)))")
_COMPLAINS = re.compile(
    r"(?i)error|fatal|fail|cannot|can't|could ?n[o']t|\bnot\b|\bno\b|invalid|unknown|unrecog"
    r"|denied|missing|require|must|refus|reject|expect|unable|unsupported|\bneed|only"
)
_HINTS = re.compile(
    r"(?i)\b(?:hint|tip|help:|did you mean|use|try|run|pass|set|add|must|should|expected|allowed"
    r"|valid|choose|one of|example|e\.g|format|required?|specify|instead|first|supported"
    r"|available|because)\b"
)
_UNFINISHED_SENTENCE = re.compile(r"(?:[:,?]|\b(?:use|run|try|is))$|validation errors? for")
_CHATTER = re.compile(
    r"(?i)^(?:try|see|run|use) .*(?:--help|-h\b|\bhelp\b)|complete log|^(?:warning|warn)\b|^at "
    r"|^(?:code|errno|syscall|path) \S+$|^\W*$|^File \"|exiting now"
    r"|^To have this happen|^(?:command )?failed\.?$|^For further information|^To see a list"
)
_WRAPPED_HINT = re.compile(r"(?<=[\w,])\nhint: (?=[a-z])")
_LISTED_CHOICES = re.compile(r"(?<=:)(?:\n +(?:[-*] )?\w[\w:-]*$){2,12}", re.M)
_VALIDATOR_DETAIL = re.compile(r" \[type=\w+, input_value=.*")
_LABELS = re.compile(
    r"(?i)^(?:npm (?:ERR!|error)(?: enoent)?|\W{0,3}(?:error|fatal|hint)(?:\[\w+\])?\W?[:\]]"
    r"|(?:\S*/)?(?:ba|z|da)?sh: (?:(?:line )?\d+: )?|[\w./ -]+: error:|Error executing tool \S+:"
    r"|\[?\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]+Z?\]?|[\u2716-\u2718\u274c]|MCP error -?\d+:"
    r"|(?-i:ERR(?:OR)? ))\s*"
)
_REFUSES = re.compile(
    r"(?i)illegal|\bbad\b|deprecat|renamed|replaced|mandatory|conflict|\b(?:use|pass|run|set) "
)
HEADLINES = (_LABELLED, SHELL_ERROR, _COMPLAINS)
# The command could not start its work, however many tests the output then counts as failed.
SETUP_ERROR = re.compile(
    r"No module named|ImproperlyConfigured|KeyError: '[A-Z]+_[A-Z_]+'|build constraints exclude"
    r"|\b[A-Z]+_[A-Z_]+\b.{0,30}\b(?:not set|must be set|is required|is missing)"
    r"|[Ee]nvironment variable (?:not found|\S+ (?:is )?not)|requires the features?:"
    r"|^(?:Error(?: \[\w+\])?: )Cannot find (?:module|package) '[@\w]",
    re.M,
)
_SHELL_PREFIX = r"(?:-?(?:\S*/)?(?:ba|z|da)?sh|\(eval\))(?::\w+)*: (?:eval: )?(?:(?:line )?\d+: )?"
# Each shell has its own words for the same fault. These patterns turn them into bash's.
_SHELL_WORDINGS = tuple(
    (re.compile(pattern, re.M), wording)
    for pattern, wording in (
        (rf"^{_SHELL_PREFIX}", ""),
        (r"^(?:command not found|fish: Unknown command): (\S+)", r"\1: command not found"),
        (r"^([\w.+-]+): not found$", r"\1: command not found"),
        (r"^(?:/usr/bin/)?env: \W?([\w.+-]+)\W?: No such file.*", r"\1: command not found"),
        (
            r"^(?:\S+ ?: The term )?'(\S+?)(?:\.exe)?' is not recognized as (?s:.*)",
            r"\1: command not found",
        ),
        (r"^permission denied: (\S+)", r"\1: Permission denied"),
        (r"^no such file or directory: (\S+)", r"\1: No such file or directory"),
        (r"^(\S*/\S+): not found$", r"\1: No such file or directory"),
    )
)


def error_message(output: str, is_shell: bool) -> str:
    """The line that says what is wrong, with the hints that follow it."""
    if not is_shell:
        return extract_message(output, ())
    output = re.sub(r"(?im)^error: (?=usage:)", "", in_bash_wording(output))  # As pytest writes.
    return extract_message(output, (*HEADLINES[:2], SETUP_ERROR, HEADLINES[2]))


def in_bash_wording(output: str) -> str:
    output = output.replace("\r\n", "\n")
    for pattern, wording in _SHELL_WORDINGS:
        output = pattern.sub(wording, output)
    return output


def sounds_like_error(message: str) -> bool:
    """False for a line that was taken only because the output has no better one."""
    return any(pattern.search(message) for pattern in (*HEADLINES, SETUP_ERROR, _REFUSES))


def extract_message(output: str, headlines: Sequence[re.Pattern[str]]) -> str:
    """`headlines` find the message's first line, the surest first. With none, it is the top one."""
    output = reported_error(output) or output
    output = _WRAPPED_HINT.sub(" ", _VALIDATOR_DETAIL.sub("", output))
    output = _LISTED_CHOICES.sub(_on_one_line, output)
    lines = [line.strip()[:1000] for line in output.splitlines() if line.strip()]
    if "Traceback (most recent call last)" in output or re.search(r"^E   ", output, re.M):
        raised = [found[1] for line in lines if (found := _EXCEPTION.fullmatch(line))]
        if raised:
            return _shortened(re.sub(r"^(?:\w+\.)+", "", raised[-1]))  # Modules move.
    lines = [line for line in lines if not _CHATTER.search(_unlabelled(line))]
    if not lines:
        return ""
    start = _headline_index(lines, headlines) if headlines else 0
    message = _unlabelled(lines[start])
    for line in map(_unlabelled, lines[start + 1 : start + 5]):
        continues = _UNFINISHED_SENTENCE.search(message)
        if continues or (_HINTS.search(line) and not line.lower().startswith("usage")):
            message += (" " if continues or message[-1:] in ".!" else ". ") + line
        else:
            break
    return _shortened(message)


def _on_one_line(choices: re.Match[str]) -> str:
    return " " + ", ".join(re.findall(r"\w[\w:-]*", choices[0]))


def _headline_index(lines: list[str], headlines: Sequence[re.Pattern[str]]) -> int:
    candidates = [i for i, line in enumerate(lines) if not line.lower().startswith("usage")]
    for pattern in headlines:
        for index in candidates:
            if pattern.search(lines[index]):
                return index
    return 0 if len(lines) <= 3 or not candidates else candidates[-1]


def _unlabelled(line: str) -> str:
    for _ in range(3):  # Such as a time, a level and the program's name.
        line = _LABELS.sub("", line)
    return line


def _shortened(message: str) -> str:
    if len(message) <= _MESSAGE_LIMIT:
        return message
    return message[:_MESSAGE_LIMIT].rpartition(" ")[0] + " ..."


def reported_error(output: str) -> str | None:
    """The message of a result in JSON, or as Python prints it, that declares itself an error."""
    body = mapping(decoded(output)) or printed_fields(output)
    status = str(body.get("status", body.get("status_code", body.get("statusCode"))))
    refused = body.get("ok") is False or body.get("success") is False
    if (
        body.get("error")
        or body.get("errors")
        or refused
        or re.fullmatch(r"error|[45]\d\d", status)
    ):
        return "\n".join(dict.fromkeys(_messages_in(body))) or status
    return None


def _messages_in(value: Any) -> list[str]:
    if isinstance(value, list):
        return [message for item in value[:3] for message in _messages_in(item)]
    if not isinstance(value, dict):
        return [value] if isinstance(value, str) and value else []
    keys = ("error", "errors", "message", "msg", "detail", "error_description", "reason", "hint")
    found = [message for key in keys for message in _messages_in(value.get(key))]
    # A bare code such as "invalid_request" says less than the sentence beside it.
    return [message for message in found if " " in message] or found
