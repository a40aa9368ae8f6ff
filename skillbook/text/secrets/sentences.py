"""Credentials that a person types in a sentence, as in "the staging password is X"."""

import re
from collections.abc import Iterator

from skillbook.text.secrets.names import is_plain_english
from skillbook.text.secrets.values import Certainty, Span, is_random, judge, looks_made_up

_MENTION = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase|code|wort)|pwd?|pin|kennwort|contraseña|mot de passe"
    r"|senha|пароль|Пароль|密码|パスワード|비밀번호)"
    r"|(?P<login>log ?in|sign in|credentials|creds|authenticate|unlock)"
    r"|pass|token|secret|key)(?:'s)?(?=[ \t,:]|[^\x00-\x7f])".encode()
)
_OTHER_SENSE = re.compile(
    rb"(?:[a-z0-9]|no-|(?:cache|public|primary|foreign|idempotency|page|next|unexpected)[ _-])\Z"
)
_WORD = re.compile(
    r"(?::\s{1,4}|[ \t,:]|：|是|为|は)*+"  # noqa: RUF001
    r"(?:(?:[\"'`]|“|‘)(?P<quoted>[^\n\"'`]{1,100}?)(?:[\"'`]|”|’)"  # noqa: RUF001
    r"|(?P<bare>[!-~]{1,200}+)|[\x80-\xff]{1,40}+)".encode()
)
_CONDITION = re.compile(rb"(?i)\b(?:if|when|unless|whether|until|once|sure|that)\b[^.,;\n]*\Z")
_VERBS = (b"is", b"was", b"are", b"it's", b"its", b"ist", b"es", b"est")
_LINKS = (*_VERBS, b"to", b"be", b"now", b"use", b"try", b"with", b"-", b"=", b"/", b"|")
_AS_THE_PASSWORD = re.compile(
    rb" (?:as|is|for) (?:the|my|our|its|your) (?:\w+ )?pass(?:word|phrase)\b"
)
_LAST_WORD = re.compile(rb"(?:^|\s)[\"'`]?([^\s\"'`]+)[\"'`]?$")


def in_sentences(data: bytes, lowered: bytes) -> Iterator[Span]:
    for mention in _MENTION.finditer(lowered):
        if not _OTHER_SENSE.search(lowered, max(mention.start() - 12, 0), mention.start()):
            yield from _after(data, mention)
    for phrase in _AS_THE_PASSWORD.finditer(lowered):
        word = _LAST_WORD.search(data, max(phrase.start() - 100, 0), phrase.start())
        if word and looks_made_up(word[1]):
            yield Span(*word.span(1), "password", judge(word[1]))


def _after(data: bytes, mention: re.Match[bytes]) -> Iterator[Span]:
    """The first of the next few words of the sentence that can be the credential."""
    position, previous = mention.end(), b""
    for place in range(8):
        if not (word := _WORD.match(data, position)):
            return
        group, position = "quoted" if word["quoted"] else "bare", word.end()
        whole = word[group] or b""
        value = whole if word["quoted"] else whole.rstrip(b".,;:?)\"'`\\")
        start = word.start(group)
        if mention["login"] and (user := re.match(rb"[\w.@-]+[:/](?=[^/])", value)):
            start, value, previous = start + user.end(), value[user.end() :], b"/"
        linked = place == 0 or previous in _LINKS or previous.endswith(b":")
        if value and linked and (certainty := _certainty(mention, value, word, previous, place)):
            yield Span(start, start + len(value), "password", certainty)
            return
        if whole.endswith((b".", b"?", b";")):
            return
        previous = whole.lower()


def _certainty(
    mention: re.Match[bytes], value: bytes, word: re.Match[bytes], previous: bytes, place: int
) -> Certainty:
    made_up = looks_made_up(value)
    if mention[0] == b"pass":  # a verb, unless a user's name came just before
        before = word.string[max(mention.start() - 40, 0) : mention.start()]
        is_noun = previous in _VERBS or re.search(
            rb"(?i)\buser(?:name)?\b:? \S+ (?:and )?$", before
        )
        return judge(value) if made_up and is_noun and place <= 1 else Certainty.NONE
    if not (mention["password"] or mention["login"]):
        named = previous in _VERBS or mention[0] != b"key"
        return (
            judge(value)
            if made_up and named and len(value) >= 12 and (is_random(value) or previous in _VERBS)
            else Certainty.NONE
        )
    if mention["login"]:
        return (
            judge(value)
            if made_up and place and len(value) >= 8 and previous != b"to"
            else Certainty.NONE
        )
    stated = previous in _VERBS and place <= 6
    if mention[0] == b"pin":  # also what one does to a version
        return judge(value) if stated and value.isdigit() else Certainty.NONE
    if made_up:
        return judge(value)
    if word["quoted"]:
        is_sql = place == 0 and word[0].endswith(b"'")
        is_name = b"." in value or value.isupper()
        return judge(value) if (stated or is_sql) and not is_name else Certainty.NONE
    ends = word["bare"] != value or word.string[word.end() : word.end() + 1] in (b"", b"\n", b"\r")
    is_word = re.fullmatch(rb"[A-Za-z]+(?:(?:-[A-Za-z]+){2,})?|\d+", value)
    supposed = _CONDITION.search(word.string, max(mention.start() - 40, 0), mention.start())
    if supposed or is_plain_english(value):
        return Certainty.NONE
    return judge(value) if stated and ends and is_word else Certainty.NONE
