"""Pick out the parts of a query that are worth matching exactly, and find skills that have them."""

import re
from collections.abc import Callable, Sequence
from enum import Enum
from itertools import islice
from typing import NamedTuple

from skillbook.text.words import subject_words

_MAX_LITERALS = 12
_MAX_CHARACTERS = 300

_TOKEN = re.compile(r"-{0,2}[A-Za-z0-9_](?:[A-Za-z0-9_.:/=@-]*[A-Za-z0-9_])?")
_IDENTIFIER = re.compile(r"^--|\w[_.:=]+\w|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]{2}|^[A-Z]{4,}$")
_ERROR_NAME = re.compile(r"[A-Z]\w*(?:Error|Exception|Warning)|E[A-Z]{5,}|[A-Z]+[_-]?\d{3,}|0x\w+")
_FILE_NAME = re.compile(r"[\w./-]+\.(?:[a-z]{1,3}|json|yaml|toml|html|java)")
_QUOTED = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|(?<!\w)'([^'\n]+)'(?!\w)")
_MESSAGE_BREAK = re.compile(r"\n|: ")

Document = tuple[str, ...]

_MAX_HITS = 25
_GAP = rb"[\s`'\"*]+"


class LiteralKind(Enum):
    QUERY = "the whole query, which is one identifier or a long phrase"
    DISTINCTIVE = "an error, a message or a long identifier, unlikely to be shared by chance"
    COMMON = "a short identifier or a file name, which unrelated work also mentions"


class QueryLiteral(NamedTuple):
    text: str
    kind: LiteralKind


def literals_in(query: str) -> list[QueryLiteral]:
    kinds: dict[str, LiteralKind] = {}
    for token in _TOKEN.findall(query):
        if _IDENTIFIER.search(token):
            kinds[token] = _kind_of_identifier(token)
            # A traceback writes "sqlite3.OperationalError" where a skill has the last part.
            if _ERROR_NAME.fullmatch(last := token.rpartition(".")[2]):
                kinds[last] = LiteralKind.DISTINCTIVE
    quoted = ["".join(groups) for groups in _QUOTED.findall(query)]
    for phrase in map(_trimmed, quoted):
        if subject_words(phrase):
            kinds.setdefault(
                phrase, LiteralKind.DISTINCTIVE if _is_message(phrase) else LiteralKind.COMMON
            )
    for phrase in map(_trimmed, _MESSAGE_BREAK.split(query)):
        if _is_message(phrase):
            kinds[phrase] = LiteralKind.DISTINCTIVE
    whole = _trimmed(query)
    subject = subject_words(whole)
    if len(subject) >= 3 or (whole in kinds and " " not in whole):
        kinds[whole] = LiteralKind.QUERY
    elif len(subject) == 2 or (subject and " " not in whole):
        kinds[whole] = LiteralKind.DISTINCTIVE
    literals = [
        QueryLiteral(text, kind) for text, kind in kinds.items() if len(text) <= _MAX_CHARACTERS
    ]
    literals.sort(key=lambda literal: (list(LiteralKind).index(literal.kind), " " in literal.text))
    return literals[:_MAX_LITERALS]


def _kind_of_identifier(token: str) -> LiteralKind:
    # Short capitalised words are mostly products and acronyms, such as JavaScript and README.
    is_name = token.isalpha() and token[0].isupper()
    is_long = len(token) >= (12 if is_name else 8) and not _FILE_NAME.fullmatch(token)
    return (
        LiteralKind.DISTINCTIVE if is_long or _ERROR_NAME.fullmatch(token) else LiteralKind.COMMON
    )


def _is_message(phrase: str) -> bool:
    return len(phrase.split()) >= 3 and len(subject_words(phrase)) >= 2


def _trimmed(phrase: str) -> str:
    return phrase.strip().strip("`\"'").rstrip(".?!:")


class LiteralIndex:
    """Finds exact strings in documents, ignoring case, and spacing and quotes between words."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._texts = [_folded(*document) for document in documents]

    def find(self, literal: str, rank: Callable[[int], float]) -> list[int]:
        """The rows that have the string: up to 25, those of the highest rank."""
        pattern, texts = _Pattern(literal), self._texts
        rows: Sequence[int] = range(len(texts))
        for part in pattern.parts:
            rows = [row for row in rows if texts[row].find(part) >= 0]  # `in` is slow on bytes.
        best_first = sorted(rows, key=rank, reverse=True)
        return list(islice((row for row in best_first if pattern.is_in(texts[row])), _MAX_HITS))


class _Pattern:
    def __init__(self, literal: str) -> None:
        folded = _folded(literal)
        parts = [part for part in re.split(_GAP, folded) if part] or [folded]
        self.parts = sorted(set(parts), key=len, reverse=True)
        ending = rb"(?![a-z0-9_])" if parts[-1][-1:].isalnum() else b""
        self._expression = _GAP.join(map(re.escape, parts)) + ending  # Seldom needs compiling.

    def is_in(self, text: bytes) -> bool:
        # A look-behind for the word's start would stop `re` from skipping to its first letters.
        return any(
            not (text[match.start() - 1 : match.start()].isalnum() and match[0][:1].isalnum())
            for match in re.finditer(self._expression, text)
        )


def _folded(*texts: str) -> bytes:
    return "\0".join(texts).encode(errors="replace").lower()
