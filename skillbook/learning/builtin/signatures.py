"""Name a kind of mistake, so that it is known again in other runs and on other machines.

Tombstones hold signatures, so a change to what they are made from needs a new version, and
findings must go on carrying the old one: see `first_signatures`.
"""

import hashlib
import re
from collections.abc import Iterable

from skillbook.learning.builtin.incident import ClassifiedError
from skillbook.learning.builtin.prose import FILLER, stems_in, words_in

_VERSION = "2"
UNKNOWN_OPTION = re.compile(
    r"(?i)(?:(?:invalid|illegal|unrecogni[sz]ed|unknown|unexpected|bad|no such) (?:shorthand )?"
    r"(?:option|flag|switch|arguments?(?=:? ['`]?-))|flag provided but not defined"
    r"|parameter cannot be found that matches parameter name)(?::| --| -)? ['\"`\u2018]?"
    r"(?P<option>/?[\w-]+)"
)
# The system's own errors, which GNU, BSD and Windows programs each put in a sentence of their own.
_SYSTEM_ERRORS = {
    "no-permission": r"permission denied(?! \()|access (?:to the path .*)?is denied",
    "no-file": r"no such file or directory|cannot find (?:the (?:file|path) specified|path )",
}
_VAGUE = stems_in(
    "not no found invalid bad request failed failure input value argument parameter unknown such "
    "id exist format wrong malformed illegal unsupported unable denied permission forbidden access "
    "something went file directory"
)


def signature_of(error: ClassifiedError, scope: str, parameter: str = "", form: str = "") -> str:
    """Equal for one mistake through any tool, unless the message is too vague to tell."""
    return _versioned([error.kind, *identifying_words(error, scope, parameter, form)])


def command_signature(error: ClassifiedError, program: str, cure: str, is_common: bool) -> str:
    """`is_common` says that the error may be the same through another program."""
    if error.kind == "no-program":
        return _versioned([error.kind, error.subject])
    if error.option:
        return _versioned([program, "no-option", error.option])
    for name, pattern in _SYSTEM_ERRORS.items():
        if re.search(pattern, error.message, re.I):
            return _versioned([program, name, cure])
    words = identifying_words(error, program, cure)
    return _versioned(["" if is_common else program, error.kind, *words])


def route_signature(program: str, route: str) -> str:
    """For a path that a server does not have. Its start may name a project, and is left out."""
    return _versioned([program, "no-route", *route.split("/")[-4:]])


def is_vague(message: str) -> bool:
    return len(set(_essence(message)) - _VAGUE) < 2


def identifying_words(
    error: ClassifiedError, scope: str, parameter: str = "", form: str = ""
) -> list[str]:
    """`scope` is a program or a tool, and `form` the respelling that cured the error.

    An ID that is written wrongly and one that is guessed are both "not found".
    """
    subject = [word.removesuffix("s") for word in error.subject.split()]
    match error.kind:
        case "no-program":
            return [error.subject]
        case "shortage" | "unavailable":
            return subject[-1:]  # "free disk space" and "space" are one thing.
        case "state":
            return subject
        case "not-found":
            words = subject or [w.removesuffix("s") for w in words_in(parameter) if w[:2] != "id"]
            return [*(words or [scope]), *([form] if form else [])]
        case "mismatch" | "forbidden":
            return [*subject, *error.detail.split()]
    message = error.outline or error.message
    return [*_essence(message), *([scope, parameter] if is_vague(message) else [])]


def hashed(words: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


def _versioned(words: list[str]) -> str:
    return f"{_VERSION}-{hashed(words)}"


def _essence(message: str) -> list[str]:
    """The words that stay from one incident to the next. Suggestions depend on the typo."""
    message = re.split(r"(?i)did you mean|\W+(?:but )?(?:got|received)\b", message)[0]
    words = re.findall(r"(?:--?)?[^\W\d][\w-]*", re.sub(r"<\w+>|\[REDACTED\]", " ", message))
    return [word.lower().removesuffix("s") for word in words if word.lower() not in FILLER]
