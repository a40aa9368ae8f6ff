"""Pick out the parts of a query that are worth finding letter for letter."""

import re
from enum import Enum
from typing import NamedTuple

from skillbook.text.words import subject_words

_MAX_NEEDLES = 12
_MAX_CHARACTERS = 300

_TOKEN = re.compile(r"-{0,2}[A-Za-z0-9_](?:[A-Za-z0-9_.:/=@-]*[A-Za-z0-9_])?")
_IDENTIFIER = re.compile(r"^--|\w[_.:=]+\w|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]{2}|^[A-Z]{4,}$")
_ERROR_NAME = re.compile(r"[A-Z]\w*(?:Error|Exception|Warning)|E[A-Z]{5,}|[A-Z]+[_-]?\d{3,}|0x\w+")
_FILE_NAME = re.compile(r"[\w./-]+\.(?:[a-z]{1,3}|json|yaml|toml|html|java)")
_QUOTED = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|(?<!\w)'([^'\n]+)'(?!\w)")
_MESSAGE_BREAK = re.compile(r"\n|: ")


class Kind(Enum):
    QUERY = "the whole query, which is one identifier or a long phrase"
    DISTINCTIVE = "an error, a message or a long identifier, unlikely to be shared by chance"
    COMMON = "a short identifier or a file name, which unrelated work also mentions"


class Needle(NamedTuple):
    text: str
    kind: Kind


def needles_in(query: str) -> list[Needle]:
    kinds: dict[str, Kind] = {}
    for token in _TOKEN.findall(query):
        if _IDENTIFIER.search(token):
            kinds[token] = _kind_of_identifier(token)
            # A traceback writes "sqlite3.OperationalError" where a skill has the last part.
            if _ERROR_NAME.fullmatch(last := token.rpartition(".")[2]):
                kinds[last] = Kind.DISTINCTIVE
    quoted = ["".join(groups) for groups in _QUOTED.findall(query)]
    for phrase in map(_trimmed, quoted):
        if subject_words(phrase):
            kinds.setdefault(phrase, Kind.DISTINCTIVE if _is_message(phrase) else Kind.COMMON)
    for phrase in map(_trimmed, _MESSAGE_BREAK.split(query)):
        if _is_message(phrase):
            kinds[phrase] = Kind.DISTINCTIVE
    whole = _trimmed(query)
    subject = subject_words(whole)
    if len(subject) >= 3 or (whole in kinds and " " not in whole):
        kinds[whole] = Kind.QUERY
    elif len(subject) == 2 or (subject and " " not in whole):
        kinds[whole] = Kind.DISTINCTIVE
    needles = [Needle(text, kind) for text, kind in kinds.items() if len(text) <= _MAX_CHARACTERS]
    needles.sort(key=lambda needle: (list(Kind).index(needle.kind), " " in needle.text))
    return needles[:_MAX_NEEDLES]


def _kind_of_identifier(token: str) -> Kind:
    # Short capitalised words are mostly products and acronyms, such as JavaScript and README.
    is_name = token.isalpha() and token[0].isupper()
    is_long = len(token) >= (12 if is_name else 8) and not _FILE_NAME.fullmatch(token)
    return Kind.DISTINCTIVE if is_long or _ERROR_NAME.fullmatch(token) else Kind.COMMON


def _is_message(phrase: str) -> bool:
    return len(phrase.split()) >= 3 and len(subject_words(phrase)) >= 2


def _trimmed(phrase: str) -> str:
    return phrase.strip().strip("`\"'").rstrip(".?!:")
