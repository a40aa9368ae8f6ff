"""How much a value looks like a credential, once its place has said that it may be one."""

import re
from enum import IntEnum
from typing import NamedTuple


class Certainty(IntEnum):
    NONE = 0
    """A placeholder, a reference or code."""
    POSSIBLE = 1
    """Probably a sample, such as `changeme`. It is redacted, but blocks nothing."""
    LIKELY = 2
    """Enough to block a lesson."""


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    certainty: Certainty


# One argument of a command, bare or in quotes. The quotes may be escaped, as they are in JSON.
ARGUMENT = (
    rb"(?:\\{0,3}\"(?P<double>(?:[^\n\"\\]|\\++[^\n\"\\]){1,4096}+)\\{0,3}\""
    rb"|'(?P<single>[^\n']{1,4096}+)'"
    rb"|[\"']?(?P<bare>(?:[^\s\"'`\\;&|]|[;&|](?=[^\s\"'`\\;&|])|\\[!$#&@*]){1,4096}+))"
)


def argument_at(match: re.Match[bytes]) -> tuple[int, int]:
    """Where the `ARGUMENT` of a match is, without its quotes or a sentence's punctuation."""
    if match["bare"]:
        return match.start("bare"), match.start("bare") + len(match["bare"].rstrip(b".,:)"))
    return match.span("double" if match["double"] else "single")


_PLACEHOLDER = re.compile(
    rb"\\?\$(?:[{(]|env:|(?:[A-Z_][A-Z0-9_]*+|[A-Za-z_]++\d?|\d)(?:$|[\s:/@.,\\]))"
    rb"|[<\[]|#?\{|%[(]|%[a-z]$|%\w++%|![A-Za-z_]++!$|\.\.\.|\xe2\x80[\xa6\xa2]|[\W_]*+$|[xX]++$"
    rb"|[A-Z]++(?:_[A-Z]++)++$|(?:PASS(?:WORD)?|TOKEN|SECRET|KEY|VALUE)$|[\w-]{0,12}\*{3}"
    rb"|(?i:true|false|null|none|nil|undefined|yes|no|on|off|str|string)$"
    rb"|(?:op|vault|file|env)://|(?:env|file):|arn:|@[\w./-]+\.\w+$|[~.]*+/[a-z_.-]++/|[~.]++/"
)
STAND_IN = re.compile(
    rb"(?i)example|your|xxxx|\.\.\.|placeholder|change.?(?:me|it)|dummy|sample|fake|redacted"
    rb"|^123e4567-|^550e8400-"
)
# Made only of the words that manuals and local test setups use, as in `my-secret-pw`.
_SAMPLE = re.compile(
    rb"(?i)(?:password|passwd|pass|pwd?|secret|token|key|api|access|auth|value|here|my(?:sql)?|the"
    rb"|new|old|some|test|dev|demo|local|db|user(?:name)?|admin|root|guest|postgres|redis|minio|foo"
    rb"|bar|abc(?:def?)?|xyz|sk|jwt|(?:in)?valid|wrong|secure|strong|123(?:4(?:56?)?)?|[_. -])++"
)


def judge(value: bytes) -> Certainty:
    """For a value in a place where only a credential or its placeholder can stand."""
    if _PLACEHOLDER.match(value):
        return Certainty.NONE
    if STAND_IN.search(value) or _SAMPLE.fullmatch(value) or len(value) < 4:
        return Certainty.POSSIBLE
    return Certainty.LIKELY


_LETTER = re.compile(rb"[A-Za-z]")
_DIGIT_OR_SYMBOL = re.compile(rb"[0-9!@#$%^&*+]")


def is_strong(value: bytes) -> bool:
    """Whether it is made as passwords and keys are, and as words are not."""
    if len(value) < 6 or b" " in value or not _LETTER.search(value):
        return False
    return bool(_DIGIT_OR_SYMBOL.search(value)) or (len(value) >= 10 and is_random(value))


# Names of algorithms, versions, amounts, addresses, paths and code hold digits and symbols too.
_TECHNICAL = re.compile(
    rb"(?i)(?:sha|md|aes|rsa|ed|utf|base|argon|pbkdf|oauth|[hre]s|x|v|ipv|tls|ssl|http|pkcs|fido|ec"
    rb"|iso|rfc|python|auth|win|u?int)-?\d[\w.+-]{0,9}$|\d[\d.,+]*-?[a-z-]*$|[-$#@*/.~]|.*[(\[{<=|]"
    rb"|.*://|.*\.[a-z]{1,5}(?::\d+)*$|.*/.*/|[a-z-]+[!*]+$|[\d.:]+/(?:tcp|udp)$"
)


def looks_made_up(value: bytes) -> bool:
    """Whether a value passes for a password even where its place says little."""
    return is_strong(value) and not _TECHNICAL.match(value)


_DIGIT = re.compile(rb"[0-9]")
_SAME_KIND_RUN = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def is_random(value: bytes) -> bool:
    """Generated keys change between letters, cases and digits far more often than names do."""
    sample = value[:200]
    if len(set(sample)) < 8:
        return False
    if len(sample) >= 16 and sample.isalnum() and (sample.isupper() or _DIGIT.search(sample)):
        return len(set(sample)) >= 10
    pieces = _SAME_KIND_RUN.findall(sample)
    words = sum(len(piece) for piece in pieces if len(piece) >= 4 and piece[1:].islower())
    return len(pieces) > len(re.findall(rb"[^\W_]+", sample)) + 1 and words < len(sample) * 0.55
