"""Split text into sentences and words, drop stop words, and reduce words to their stems."""

import re
from functools import lru_cache

_STOP_WORDS = """
    a about after again all already also always am an and any anything are as at be because been
    before being both but by can cannot could did didn do does doesn doing don done each either else
    even ever every for from get gets go going got had has have he her here him his how i if in
    instead into is isn it its just let like ll make makes many may me might more most much must my
    need needs never no nor not now of off on once one only onto or other our out over own per
    rather re s same shall she should since so some something still such t than that the their them
    then there these they this those though through to too under unless until up upon us use used
    uses using ve very via want was we were what when whenever where whether which while who why
    will with within without won would yet you your
"""
# Words that steer a conversation and name no subject.
_SMALL_TALK_WORDS = """
    afternoon ahead alright awesome bye carry cheers continue cool evening explain fine finish fix
    good goodbye great hello help hey hi hmm keep later lgtm look looks morning next nice nope oh ok
    okay perfect please proceed right see sorry sounds stop sure thank thanks think try wait well
    work worked works wrong yeah yep yes
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_SMALL_TALK = frozenset(_SMALL_TALK_WORDS.split())

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+|\d+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_STEM_LENGTH = 6
_PLURAL = re.compile(r"(?<=ss|sh|ch)es?$|(?<=x)es?$|(?<![sui])s$")
# Here the last letter is no plural. In some it marks the encrypted form of a protocol.
_NOT_PLURALS = frozenset(("amqps", "imaps", "ldaps", "sips", "always", "news", "windows"))
_SENTENCE_END = re.compile(
    r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n(?=[ \t]*(?:\n|[-*+#|>`]|\d+[.)] ))"
)


def words(text: str) -> list[str]:
    """Lower-case runs of letters or digits, without stop words."""
    return [word for word in _WORD.findall(text.lower()) if word not in STOP_WORDS]


def subject_words(text: str) -> set[str]:
    """The words that name a subject. "Thanks, go on" has none."""
    return set(words(text)) - _SMALL_TALK


def terms(text: str) -> frozenset[str]:
    """Rough stems of the words, so that "caching" meets "caches"."""
    return frozenset(map(stem, words(text)))


def one_line(text: str) -> str:
    return " ".join(text.split())


def sentences(text: str) -> list[str]:
    """Sentences, list items and headings. A line that is merely wrapped stays whole."""
    return [one_line(part) for part in _SENTENCE_END.split(text) if part.strip()]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A rough stem of a lower-case word, for matching. It is not always a word itself."""
    return _ENDING.sub("", word)[:_STEM_LENGTH]


def singular(word: str) -> str:
    """Drop a plural or third-person ending. Others stay: "called" is not "calling"."""
    if len(word) < 4 or word in _NOT_PLURALS or not (word.isascii() and word.isalpha()):
        return word
    if word == "does":
        return "do"
    if not set(word) & set("aeiouy"):
        return word  # "https"
    if len(word) > 4 and word.endswith(("ies", "ie")):
        return word[: word.rindex("ie")] + "y"
    return _PLURAL.sub("", word)


def lowered(value: object) -> object:
    """For a validator that accepts a keyword in any letter case, and leaves other values."""
    return value.strip().lower() if isinstance(value, str) else value
