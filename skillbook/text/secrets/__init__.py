"""Find and redact credentials.

Vendors' key formats come from the Betterleaks and Veles rules that Kingfisher ships, and its scan
never uses the network. Those rules want a whole, well-formed key, so the patterns here add what
they leave out: keys cut short, and values that only the name beside them marks as secret.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

PLACEHOLDER = "[REDACTED]"


@dataclass(frozen=True, slots=True)
class Secret:
    """Where a secret is. Its value is left out, so that no message can repeat it."""

    kind: str
    line: int


class _Span(NamedTuple):
    start: int
    end: int
    kind: str
    certain: bool = True


def find_secrets(text: str) -> list[Secret]:
    """The secrets that are certain enough to block a lesson, in order."""
    data = _encoded(text)
    spans = _merged([span for span in _spans(data) if span.certain])
    breaks = [match.start() for match in re.finditer(b"\n", data)] if spans else []
    return [Secret(span.kind, bisect_left(breaks, span.start) + 1) for span in spans]


def redact(text: str) -> str:
    """Replace every secret, and every value that is likely to be one, with `PLACEHOLDER`."""
    data = _encoded(text)
    kept, position = [], 0
    for span in _merged(list(_spans(data))):
        kept.append(data[position : span.start])
        position = span.end
    return PLACEHOLDER.encode().join([*kept, data[position:]]).decode("utf-8", "surrogatepass")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")  # JSON can hold half a surrogate pair


def _merged(spans: list[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _spans(data: bytes) -> Iterator[_Span]:
    # JSON escapes glue a letter to the start of a key. Each stand-in keeps the offsets.
    data = data.replace(b"\\n", b" \n").replace(b"\\r", b"  ").replace(b"\\t", b"  ")
    data = data.replace(b"\0", b" ").replace(b"\xef\xbb\xbf", b"   ")
    yield from _rule_set_spans(data)
    yield from _partial_keys(data)
    yield from _url_passwords(data)
    yield from _named_values(data)


_TOKEN = re.compile(rb"[\w+/=-]{16,}")
_RANDOM_STRETCH = re.compile(
    rb"[0-9][A-Z]|[a-z][A-Z]{2}|(?=[^\W_]{0,11}[0-9])[^\W_]{12}|[^\W_]{24}"
)
_WINDOW, _OVERLAP = 16_384, 2_048


def _rule_set_spans(data: bytes) -> Iterator[_Span]:
    # Windows bound the scanner's work, which grows faster than its input when matches are dense.
    for offset in range(0, len(data), _WINDOW):
        window = data[offset : offset + _WINDOW + _OVERLAP]
        # Loading the rules takes 0.3 s, and most lessons hold nothing that could be a key.
        if not any(_RANDOM_STRETCH.search(token) for token in _TOKEN.findall(window)):
            continue
        for found in _scanner().scan(window.replace(b'\\"', b'" ')):
            kind = found.rule_id.rpartition(".")[2].rpartition("/")[2]
            # The hidden rules match parts of a credential, most of them harmless: a host, an ID.
            if found.visible or "secret" in kind:
                start, end = found.location["start_offset"], found.location["end_offset"]
                yield _Span(offset + start, offset + end, kind)


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner()  # with no policy, it honours no "ignore this line" comment


_PREFIXED_KEY = re.compile(
    rb"(?:A[KS]IA(?=[A-Z0-9]{16}\b)|AIza|gh[pousr]_|github_pat_|sk-|sk_live_|rk_live_|xox[abprs]-)"
    rb"([\w-]{16,})"
)
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    rb"(?:[\s\\]++(?:Proc-Type|DEK-Info|Version|Comment):[^\n]{0,100}+){0,4}"
    rb"((?:[\s\\]*+[A-Za-z0-9+/=]{16,}+)*+)"
    rb"(?:[\s\\A-Za-z0-9+/=]{0,200}+-----END [A-Z0-9 ]{0,50}-----)?"
)


def _partial_keys(data: bytes) -> Iterator[_Span]:
    for match in _PREFIXED_KEY.finditer(data):
        inside_word = data[max(match.start() - 1, 0) : match.start()].isalnum()
        fills_the_format = len(match[1]) >= 24 and match[1].isalnum() and len(set(match[1])) > 2
        if not inside_word and (fills_the_format or _is_random(match[1])):
            yield _Span(*match.span(), "api-key", not _STAND_IN.search(match[1]))
    for match in _PRIVATE_KEY.finditer(data):
        if match[1]:
            yield _Span(*match.span(), "private-key", len(set(match[1])) > 12)


_URL_PASSWORD = re.compile(rb"://[^\s:/@\"'<>]{0,100}+:([^\s/\"'<>`]{1,200})@([\w.-]{1,100})")
_SAMPLE_HOST = re.compile(rb"localhost|127\.0\.0\.1|(?:.*\.)?example\.\w+")


def _url_passwords(data: bytes) -> Iterator[_Span]:
    for match in _URL_PASSWORD.finditer(data):
        password, host = match.groups()
        if not _REFERENCE.match(password):
            strong = len(password) >= 6 and not password.isalpha()
            real = _is_random(password) or (strong and not _SAMPLE_HOST.fullmatch(host))
            yield _Span(*match.span(1), "url-password", real and not _STAND_IN.search(password))


# Matched against lower-cased text, which is several times faster than IGNORECASE.
_NAMED_VALUE = re.compile(
    rb"(?P<name>password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|secret[_-]?key"
    rb"|private[_-]?key|authorization|bearer(?= ))"
    rb"(?:(?:\\{0,3}[\"'])?[ \t]{0,8}(?P<sign>:=|=>|[:=])[ \t]{0,8}|(?<=bearer) )"
    rb"(?P<quote>\\{0,3}[\"'])?(?P<scheme>(?:bearer|basic|token) )?"
    rb"(?P<value>(?(quote)[^\n\"'\\]++|[^\s\"'\\`,;&]++))"
)
_NOT_A_CREDENTIAL = re.compile(
    rb"(?:page|next|continuation|sync|cursor|request|idempotency|unexpected|invalid)[_ -]?$"
)
_REFERENCE = re.compile(rb"\$[{(]|\$[A-Za-z_]+\d?$|[{<\[]|%[(s]|%\w+%|\*+$|\.\.\.")
_NAME = re.compile(rb"[A-Za-z_]++(?:\.[A-Za-z_]\w*+)*+[)\]}:.]*")
_CALL_OR_PATH = re.compile(rb"[A-Za-z_][\w.]*+[(\[<]|[~.]*+/[a-z_.-]++/")
_STAND_IN = re.compile(
    rb"(?i)example|your|xxxx|\.\.\.|placeholder|change.?me|dummy|sample|fake|redacted"
    rb"|password|secret|^pass\d*$"
)
_UUID = re.compile(rb"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def _named_values(data: bytes) -> Iterator[_Span]:
    lowered = data.lower()
    for match in _NAMED_VALUE.finditer(lowered):
        (start, end), name = match.span("value"), match["name"]
        value, before = data[start:end], lowered[max(match.start() - 16, 0) : match.start()]
        if _REFERENCE.match(value) or (name == b"token" and _NOT_A_CREDENTIAL.search(before)):
            continue
        is_password, is_phrase = name.startswith(b"pass"), b" " in value.strip()
        in_environment = data.startswith(name.upper() + b"=", match.start())
        # `password=word` on a command line or in a URL; an argument in code ends in `,` or `)`.
        on_its_own = data[start - 1 : start] == b"=" and data[end : end + 1] != b","
        is_word = is_password and on_its_own and value.isalpha() and value.lower() != name
        if not match["quote"] and _is_code(value, in_environment or is_word):
            continue
        if not is_phrase and len(value) >= (10 if is_password else 16) and _is_random(value):
            is_sample = _STAND_IN.search(value) or _UUID.fullmatch(value)
            yield _Span(start, end, "password" if is_password else "credential", not is_sample)
        elif is_password:
            if len(value) >= 4 and (match["sign"] == b"=" or not is_phrase):
                yield _Span(start, end, "password", certain=False)
        elif len(value) >= 8 and not is_phrase and (in_environment or _DIGIT.search(value)):
            yield _Span(start, end, "credential", certain=False)


def _is_code(unquoted: bytes, in_environment: bool) -> bool:
    """Whether a value is a call, a path or a variable's name. In `NAME=word`, a word is a value."""
    if _NAME.fullmatch(unquoted):
        is_generated = len(unquoted) >= 16 and b"." not in unquoted and _is_random(unquoted)
        return not (in_environment or is_generated)
    return bool(_CALL_OR_PATH.match(unquoted))


_DIGIT = re.compile(rb"[0-9]")
_SAME_KIND_RUN = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def _is_random(value: bytes) -> bool:
    """Generated keys change between letters, cases and digits far more often than names do."""
    sample = value[:200]
    if len(set(sample)) < 8:
        return False
    if len(sample) >= 16 and sample.isalnum() and (sample.isupper() or _DIGIT.search(sample)):
        return len(set(sample)) >= 10
    pieces = _SAME_KIND_RUN.findall(sample)
    words = sum(len(piece) for piece in pieces if len(piece) >= 4 and piece[1:].islower())
    return len(pieces) > len(re.findall(rb"[^\W_]+", sample)) + 1 and words < len(sample) * 0.55
