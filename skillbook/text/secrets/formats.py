"""Credentials that their own form gives away: vendors' keys, private keys and URLs.

Vendors' formats come from the Betterleaks and Veles rules that Kingfisher ships, and its scan never
uses the network. Those rules want a whole, well-formed key, so keys cut short are added here.
"""

import logging
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from skillbook.text.secrets.values import STAND_IN, Certainty, Span, is_random, is_strong, judge

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner


def in_known_formats(data: bytes) -> Iterator[Span]:
    yield from _rule_set_spans(data)
    yield from _partial_keys(data)
    yield from _url_passwords(data)


_TOKEN = re.compile(rb"[\w+/=-]{16,}")
_RANDOM_STRETCH = re.compile(
    rb"[0-9][A-Z]|[a-z][A-Z]{2}|(?=[^\W_]{0,11}[0-9])[^\W_]{12}|[^\W_]{24}"
)
_WINDOW, _OVERLAP = 16_384, 2_048


def _rule_set_spans(data: bytes) -> Iterator[Span]:
    # Windows bound the scanner's work, which grows faster than its input when matches are dense.
    for offset in range(0, len(data), _WINDOW):
        window = data[offset : offset + _WINDOW + _OVERLAP]
        # Loading the rules takes 0.3 s, and most lessons hold nothing that could be a key.
        if not any(_RANDOM_STRETCH.search(token) for token in _TOKEN.findall(window)):
            continue
        if not (scanner := _scanner()):
            return
        for found in scanner.scan(window.replace(b'\\"', b'" ')):
            kind = found.rule_id.rpartition(".")[2].rpartition("/")[2]
            # The hidden rules match parts of a credential, most of them harmless: a host, an ID.
            if found.visible or "secret" in kind:
                start, end = found.location["start_offset"], found.location["end_offset"]
                yield Span(offset + start, offset + end, kind, Certainty.LIKELY)


@cache
def _scanner() -> "Scanner | None":
    try:
        from kingfisher_sdk import Scanner
    except ModuleNotFoundError:  # It has no wheel for Alpine.
        logging.getLogger("skillbook").warning(
            "kingfisher-secret-scanner is not installed, so only the commonest vendors' keys are "
            "known by their form. `pip install 'skillbook[key-formats]'` adds it."
        )
        return None
    return Scanner()  # with no policy, it honours no "ignore this line" comment


_PREFIXED_KEY = re.compile(
    rb"(?:A[KS]IA(?=[A-Z0-9]{16}\b)|AIza|gh[pousr]_|github_pat_|sk-|sk_live_|rk_live_|xox[abprs]-"
    rb"|(?:gh[pousr]-|github-pat-|[sr]k-live-|akia)(?=[a-z0-9]{16}))"  # as a folder's name has them
    rb"([\w-]{16,})"
)
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    rb"(?:[\s\\]++(?:Proc-Type|DEK-Info|Version|Comment):[^\n]{0,100}+){0,4}"
    rb"((?:[\s\\]*+[A-Za-z0-9+/=]{16,}+)*+)"
    rb"(?:[\s\\A-Za-z0-9+/=]{0,200}+-----END [A-Z0-9 ]{0,50}-----)?"
)


def _partial_keys(data: bytes) -> Iterator[Span]:
    for match in _PREFIXED_KEY.finditer(data):
        inside_word = data[max(match.start() - 1, 0) : match.start()].isalnum()
        fills_the_format = len(match[1]) >= 24 and match[1].isalnum() and len(set(match[1])) > 2
        if not inside_word and (fills_the_format or is_random(match[1])):
            yield Span(*match.span(), "api-key", _likely_if(not STAND_IN.search(match[1])))
    for match in _PRIVATE_KEY.finditer(data):
        if match[1]:
            yield Span(*match.span(), "private-key", _likely_if(len(set(match[1])) > 12))


def _likely_if(real: bool) -> Certainty:
    return Certainty.LIKELY if real else Certainty.POSSIBLE


_URL_PASSWORD = re.compile(rb"://[^\s:/\"'<>]{0,100}+:([^\s/\"'<>`]{1,200})@([\w.-]{1,100})")
_URL_TOKEN = re.compile(rb"://([\w-]{20,200}+)(?::x-oauth-basic|:)?@")
_GO_DSN = re.compile(rb":([^\s:/\"'`]{1,100})@(?:tcp|unix)\(")
_SAMPLE_HOST = re.compile(rb"localhost|127\.0\.0\.1|(?:.*\.)?example\.\w+")


def _url_passwords(data: bytes) -> Iterator[Span]:
    if b"@" not in data:
        return
    for match in _URL_PASSWORD.finditer(data):
        password, host = match.groups()
        certainty = judge(password)
        if certainty and _SAMPLE_HOST.fullmatch(host) and not is_strong(password):
            certainty = Certainty.POSSIBLE
        yield Span(*match.span(1), "url-password", certainty)
    for match in _GO_DSN.finditer(data):
        yield Span(*match.span(1), "url-password", judge(match[1]))
    for match in _URL_TOKEN.finditer(data):
        if is_random(match[1]):
            yield Span(*match.span(1), "url-password", judge(match[1]))
