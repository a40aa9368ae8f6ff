"""Tell whether a call failed, find the message in its output, and sort out the noise."""

import re
from typing import Any

from skillbook.learning.traces.outcome import TESTS_FAILED
from skillbook.learning.traces.shell import commands_in, only_looks
from skillbook.learning.traces.text import decoded, mapping
from skillbook.model.run import Step

_MESSAGE_LIMIT = 400
_OPENS_WITH_ERROR = re.compile(
    r"(?:\W{0,3}(?:error|fatal|failed|failure|exception|refused|rejected|denied)\W{0,2}[:!\]-]"
    r"|(?:can ?not|can't|could ?n[o']t|unable to|failed to) .{0,300}\Z|(?:permission|access) denied"
    r"|error (?:\d|executing|calling|code)|invalid |[\w.]+(?:Error|Exception):|Traceback \(most"
    r"|(?:HTTP(?:/[\d.]+)? 4\d\d|4\d\d (?:Bad|Un|Forb|Not|Conf))|\d+ validation errors? for)",
    re.I,
)
_SHELL_ERROR = re.compile(
    r"^(?:[\w./ -]+: )*(?:error|fatal)(?:\[\w+\])?:|^Traceback \(most|^npm (?:ERR!|error)"
    r"|command not found|: not found$|: No such file or directory|: Permission denied"
    r"|No module named|^make: \*\*\*|: (?:unrecognized|invalid|unknown) option|^\s*ERR_[A-Z_]+"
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


def has_failed(step: Step) -> bool:
    """The trace's own word if it has one, and otherwise the look of the output."""
    output, commands = step.result or "", commands_in(step)
    if step.failed or _reported_error(output) is not None:
        return bool(step.failed) or not commands or not all(only_looks(c) for c in commands)
    if not commands:
        # Many tools return their refusal as an ordinary result.
        return bool(_OPENS_WITH_ERROR.match(output)) and (step.failed is None or len(output) < 400)
    if all(only_looks(command) for command in commands):
        return False
    if step.failed is False and not only_looks(commands[-1]):  # Otherwise a pipe hides the code.
        return False
    return bool(_OPENS_WITH_ERROR.match(output) or _SHELL_ERROR.search(output))


def is_mistake(step: Step) -> bool:
    """Whether a call failed for a reason that another session could avoid.

    Unfinished work, the mechanics of the agent's own tools, a passing fault and a person's
    refusal are no mistakes.
    """
    if not has_failed(step) or is_own_tool(step) or is_unfinished_work(step):
        return False
    message = error_message(step)
    return bool(message) and not is_no_mistake(message)


def is_own_tool(step: Step) -> bool:
    """Whether a step uses a tool that a coding agent brings along to read, edit or plan."""
    return bool(_OWN_TOOL.fullmatch(step.tool.replace("_", ""))) and not commands_in(step)


def is_unfinished_work(step: Step) -> bool:
    """Tests, a compiler or a linter ran as they should, and found the work wanting."""
    output = step.result or ""
    if re.search(r"No module named|ImproperlyConfigured", output):
        return False
    is_checker = any(_CHECKER.search(" ".join(c.words[:2])) for c in commands_in(step))
    if (is_checker or _CHECKER.search(step.tool)) and _WRONG_RESULT.search(output):
        return True
    return bool(TESTS_FAILED.search(output) or _UNFINISHED_WORK.search(output))


def is_no_mistake(message: str) -> bool:
    """The network faltered, or a person said no."""
    return bool(_PASSING_FAULT.search(message) or _DECLINED.search(message))


def error_message(step: Step) -> str:
    """The line that says what is wrong, with the hints that follow it."""
    output = step.result or ""
    output = _reported_error(output) or output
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
    start = _headline_index(lines) if commands_in(step) else 0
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


def _headline_index(lines: list[str]) -> int:
    candidates = [i for i, line in enumerate(lines) if not line.lower().startswith("usage")]
    for pattern in (_LABELLED, _SHELL_ERROR, _COMPLAINS):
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


def _reported_error(output: str) -> str | None:
    """The message of a JSON result that declares itself an error."""
    body = mapping(decoded(output))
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
