"""Values that the name beside them marks as secret: variables, options, keys and headers."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from skillbook.text.secrets.values import (
    ARGUMENT,
    Certainty,
    Span,
    argument_at,
    is_random,
    is_strong,
    judge,
)

Kind = Literal["password", "credential", "key"]
"""A `password` can be any word, a `credential` is generated, and a `key` is often no secret."""

_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_KINDS: dict[Kind | None, re.Pattern[bytes]] = {
    None: re.compile(
        rb"^(?:no|ask|use|has|is|show|with|skip|max|min|num) "
        rb"|(?:page|next|continuation|sync|cursor|request|idempotency|eos|bos|pad) token$"
        rb"|(?:public|pub|cache|primary|foreign|sort|partition|idempotency|object|host) key$"
        rb"|(?:first|second|last|single|multi|one|two|tests?|proxy|fastcgi|should|must) pass$"
    ),
    "password": re.compile(
        rb"(?:pass ?(?:word|wd|phrase|code)|(?:\b|db|pg|ssh|store|key|require)pass|\bpwd?|\bpsk"
        rb"|\b(?:card|user|sim|admin) pin|(?:rediscli|master) ?auth)$"
    ),
    "credential": re.compile(
        rb"(?:secret|token|\bauth|authorization|bearer|\bcreds|credentials?|\bpat|sessid"
        rb"|(?:api|access|secret|private|account|auth|master|license|encryption|signing|app"
        rb"|subscription|client|shared) ?key)$"
    ),
    "key": re.compile(rb"\b(?:key|sig|signature)$"),
}
_QUALIFIERS = re.compile(
    rb"(?: (?:prod|production|staging|stage|dev|test|live|ci|old|new|value|base|b|data|plain|text"
    rb"|admin|root|ro|rw|confirm|confirmation|string))+$"
)


@lru_cache(maxsize=4096)
def kind_named(name: bytes) -> Kind | None:
    """What a name such as `DB_PASS`, `--api-key` or `clientSecret` says that its value is."""
    words = _QUALIFIERS.sub(b"", b" ".join(_WORD.findall(name)).lower())
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(words)), None)


# Matched against lower-cased text, which is several times faster than IGNORECASE.
_END_OF_NAME = re.compile(
    rb"(?:pass|pw|psk|pin|pat|secret|token|key|auth|cred|bearer|sig|sessid)[\w-]{0,30}+"
    rb"(?=[\s\\\"'\]}*`:=>])"
)
_START_OF_NAME = re.compile(rb"[\w.-]{0,60}")  # matched backwards
_QUOTE = rb"(?:\\{0,3}[\"'])"
_LINK = re.compile(
    rb"%(q)s?(?:,?\s{1,40}|,)%(q)s?value%(q)s?[ ]?[:=][ ]?(?P<pair>)"
    rb"|%(q)s?[\]}*`]{0,2}(?:: ?(?:str|string)(?= ?=))?[ \t]{0,40}"
    rb"(?P<sign>:-(?=[^\s}]{1,100}\})|:=|=>|\?=|=(?!=)|:(?![:/]))(?:\*\*(?= ))?(?P<gap>[ \t]{0,40})"
    rb"(?:[|>]-?\s{1,40}(?<=[ ]{2}))?"
    rb"|(?P<tag>>)(?=[^<\n]{1,200}</)"
    rb"|(?P<comma>%(q)s,\s{0,40})(?=%(q)s)"
    rb"|%(q)s?[ \t]{1,8}(?:\\\s{1,40})?(?:-value )?(?![-|>&;#])" % {b"q": _QUOTE}
)
_VALUE = re.compile(rb"(?P<tick>`(?=[^\s`]{1,200}`))?" + ARGUMENT)
_ENOUGH = 160  # bytes to judge a value by, which bounds the work for each name
_REST_OF_VALUE = re.compile(rb"[\w+/=.%~-]++")
_SCHEME = re.compile(rb"(?i)(?:bearer|basic|token|api-?key|bot|negotiate|ntlm) +")
_NEXT_FIELD = re.compile(rb"[;&,][\w .-]{1,40}=|[;&]$|</|&&|\|\||[}\]]+[,;]?$")
_SETTER = re.compile(
    rb"(?:\b(?:set|setx|setenv|env|config|arg)(?: +(?:-[\w-]+|global|set)){0,3} +[\"']?(?:\S*[:/])?"
    rb"|(?:env|variable|set|add|put|header|property|define|fill|type)\( ?[\"']#?)$"
)
_CODE = re.compile(rb"[&*!(]*[A-Za-z_][\w.?:-]*?(?:[(\[<{]|\.[A-Za-z_]+[!?]?$)|[(/]\W|\(\w+[:,)]")
_LOOK_UP = re.compile(rb"(?:os|process|env|settings|config|self|args|secrets|vars)[.\[]|[a-z_.]+\(")
_IDENTIFIER = re.compile(rb"[&*!]?[A-Za-z_]+")
_FILE = re.compile(rb"[\w./~-]+\.(?:pem|key|json|txt|ya?ml|env|crt|p12|go|py|[jt]s|md)(?::\d+)*")
_LINE_END = re.compile(rb"[ \t]*(?:[\r\n#]|$)")


def beside_names(data: bytes, lowered: bytes) -> Iterator[Span]:
    covered = 0
    for match in _END_OF_NAME.finditer(lowered):
        at, end = match.span()
        if at < covered or not (link := _LINK.match(lowered, end)):
            continue
        head = _START_OF_NAME.match(data[max(at - 60, 0) : at][::-1])
        start = at - (head.end() if head else 0)
        name, before = data[start:end], lowered[max(start - 60, 0) : start]
        if before.endswith((b" /", b"api ", b"access ", b"secret ", b"license ")):
            # An option on Windows, or a name of two words.
            name = b"-" + name if before.endswith(b"/") else before.split()[-1] + b" " + name
        kind = kind_named(name)
        if kind == "key" and before.endswith((b"?", b"&")):
            kind = "credential"
        if kind and _gives_a_value(name, before, link):
            span = _value_after(data, link, name, kind, before)
            if span and span.certainty:
                covered = span.end
                yield span
    yield from _cookies(data, lowered)


def _gives_a_value(name: bytes, before: bytes, link: re.Match[bytes]) -> bool:
    if link["sign"]:
        if link[0].startswith(b"`") and name.startswith(b"-"):
            return False  # an option and what it is for, in a manual
        if before.endswith(b"${"):
            return link["sign"] in (b":-", b":=")  # the variable's default
        return not before.endswith((b"unexpected ", b"invalid ", b"--- "))
    if link["tag"] or link["pair"] is not None or name.startswith(b"-"):
        return True
    return name.lower() in (b"bearer", b"requirepass", b"masterauth") or bool(
        _SETTER.search(before)
    )


def _value_after(
    data: bytes, link: re.Match[bytes], name: bytes, kind: Kind, before: bytes
) -> Span | None:
    scheme = _SCHEME.match(data, link.end())
    at = scheme.end() if scheme else link.end()
    match = _VALUE.match(data, at, at + _ENOUGH)
    if not match:
        return None
    start, end = argument_at(match)
    if inner := _SCHEME.match(data, start, end):
        start = inner.end()
    quoted = not match["bare"]
    if not quoted and (field := _NEXT_FIELD.search(data, start, end)):
        end = field.start()
    value = data[start:end]
    certainty = judge(value)
    if not certainty or _FILE.fullmatch(value):
        return None
    generated = len(value) >= 16 and b" " not in value and is_random(value)
    # `NAME=word` and `--name=word` in a shell. In code, a bare word is a variable.
    in_shell = (
        link["sign"] in (b"=", b":-")
        and not link["gap"]
        and data[end : end + 1] not in (b",", b")")
    )
    is_argument = name.startswith(b"-") or (in_shell and name.isupper())
    code = _LOOK_UP if is_argument else _CODE
    if not quoted and code.match(value) and not (generated and b"(" not in value):
        return None
    if kind == "password":
        alone = not before.rpartition(b"\n")[2].strip(b" \t-*") and _LINE_END.match(data, end)
        in_config = (alone and b"_" not in value) or not link["sign"]
        literal = quoted or in_shell or link["tag"] or link["pair"] is not None
        ceiling = _password_ceiling(name, value, bool(literal), bool(in_config))
    else:
        ceiling = _token_ceiling(name, value, kind, generated, in_shell)
    if ceiling and end >= at + _ENOUGH - 2 and (rest := _REST_OF_VALUE.match(data, end)):
        end = rest.end()
    return Span(
        start, end, "password" if kind == "password" else "credential", min(certainty, ceiling)
    )


def _password_ceiling(name: bytes, value: bytes, literal: bool, in_config: bool) -> Certainty:
    """The most that this name and place can say about this value."""
    if name in (b"PWD", b"OLDPWD", b"pwd") and re.match(rb"/|\w:\\", value):
        return Certainty.NONE
    if name.lower() == b"pass":  # more often a test's result
        is_result = not is_strong(value) or re.match(rb"(?i)test|[\d.]+m?s$", value)
        return Certainty.NONE if is_result else Certainty.LIKELY
    if value.count(b" ") > 4 or (b" " in value and re.search(rb"(?i)pass|^ | $", value)):
        return Certainty.NONE  # a label or a message
    if literal or (is_strong(value) and not _IDENTIFIER.fullmatch(value)):
        return Certainty.LIKELY
    if is_plain_english(value) or b"pass" in value.lower():
        return Certainty.NONE
    is_set = in_config or name.startswith(b"-") or value.isdigit() or b"_" in name
    return Certainty.LIKELY if is_set and len(value) >= 4 else Certainty.NONE


def _token_ceiling(
    name: bytes, value: bytes, kind: Kind, generated: bool, in_shell: bool
) -> Certainty:
    if kind == "key":
        in_environment = name.isupper() and b"_" in name and len(value) >= 8 and is_strong(value)
        if not (in_environment or (generated and len(value) >= 20 and b"/" not in value[:12])):
            return Certainty.NONE
        return Certainty.LIKELY if in_environment and generated else Certainty.POSSIBLE
    if generated:
        return Certainty.LIKELY
    if b" " in value or len(value) < 6 or b"://" in value:
        return Certainty.NONE
    if is_strong(value) and not _IDENTIFIER.fullmatch(value):
        return Certainty.LIKELY if len(value) >= 8 else Certainty.POSSIBLE
    return Certainty.LIKELY if in_shell and name.isupper() and len(value) >= 8 else Certainty.NONE


_ENGLISH = re.compile(
    rb"(?i)[a-z-]+(?:ed|ing|ly|[ai]ble|al|ive|less|ory|ent|ion|ure)|[a-z]{1,3}"
    rb"|wrong|(?:in)?correct|(?:in)?valid|empty|blank|unset|unknown|weak|short|long|fine|good|okay"
    rb"|right|safe|same|there|here|hidden|kept|shown|given|gone|lost|reset|stale|default|random"
    rb"|private|public|unique|plaintext|flag|options?|arguments?|parameters?|prompts?|field|from"
    rb"|with|when|that|this|then|only|instead|because|since|unless|will|would|does|must|should"
    rb"|never|always|leaks|shows|puts|takes|works|fails|needs|exposes|switch|text|varchar|bytes"
    rb"|[a-z]+case|numeric|ascii|static|fresh|ready|enough|known|taken|stolen|written|forgotten"
)


def is_plain_english(word: bytes) -> bool:
    """Whether a sentence about a password would go on with this word."""
    return bool(_ENGLISH.fullmatch(word))


_COOKIE_HEADER = re.compile(
    rb"cookies?\\?[\"']?(?: ?[:=] ?| )\\?[\"']?((?:[\w.-]{1,80}=[^\n\"'`]++))"
)
_COOKIE = re.compile(rb"(?:^|; ?)([\w.-]++)=([^;\s\\]++)")
_COOKIE_SETTINGS = (b"path", b"domain", b"expires", b"max-age", b"samesite", b"priority")


def _cookies(data: bytes, lowered: bytes) -> Iterator[Span]:
    for header in _COOKIE_HEADER.finditer(lowered):
        yield from cookie_values(data, *header.span(1))


def cookie_values(data: bytes, start: int, end: int) -> Iterator[Span]:
    for match in _COOKIE.finditer(data[start:end]):
        if match[1].lower() not in _COOKIE_SETTINGS and len(match[2]) >= 8:
            ceiling = Certainty.LIKELY if is_strong(match[2]) else Certainty.POSSIBLE
            certainty = min(judge(match[2]), ceiling)
            yield Span(start + match.start(2), start + match.end(2), "cookie", certainty)
